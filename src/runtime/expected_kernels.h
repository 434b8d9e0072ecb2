// The kernels that a build's modules define, which a binary from disk must have too.
#ifndef WHR_RUNTIME_EXPECTED_KERNELS_H
#define WHR_RUNTIME_EXPECTED_KERNELS_H

#include <wherry/plugin.h>

/// Fails, naming the kernel, if `program` lacks one.
whr_status whr_expected_kernels_check(const whr_plugin *plugin, whr_plugin_program *program,
                                      const whr_plugin_build *build);

#endif
