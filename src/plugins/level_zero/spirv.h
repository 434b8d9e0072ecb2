// The little that the plugin has to read from a SPIR-V module.
#ifndef WHERRY_LEVEL_ZERO_SPIRV_H
#define WHERRY_LEVEL_ZERO_SPIRV_H

#include <wherry/plugin.h>

/// Lists what the modules import and none of them exports, as text for the caller to free. NULL if
/// there is nothing, or no memory.
char *lz_spirv_missing_imports(const whr_plugin_build *build);

#endif
