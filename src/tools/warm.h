// wherry cache warm
#ifndef WHR_TOOLS_WARM_H
#define WHR_TOOLS_WARM_H

#include <wherry/status.h>

/// Gives the exit code.
int tool_warm(size_t count, char *const *paths, bool json);

#endif
