// Whether modules can share a fat binary.
#ifndef WHR_TOOLS_AGREE_H
#define WHR_TOOLS_AGREE_H

#include "image/fatbin.h"

/// Fails if a device could not choose between two of the variants for some kernel, or if a launch
/// that suits one would not suit another. Each has a path for the message.
whr_status agree_check(const whr_fatbin *fatbin, const char *const *paths);

/// Source and native code take their kernels from their siblings. Fails if that made `packed`
/// differ from what the same code says `alone`.
whr_status agree_with_siblings(const whr_variant *alone, const whr_variant *packed,
                               const char *path);

#endif
