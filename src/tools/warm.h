// wherry cache warm
#ifndef WHR_TOOLS_WARM_H
#define WHR_TOOLS_WARM_H

#include <wherry/status.h>

/// Gives the exit code.
int tool_warm(size_t count, char *const *paths, bool json);

/// The caller frees the list. The library's message becomes the tool's.
whr_status tool_list_devices(whr_device ***out_devices, size_t *out_count);

#endif
