// Where the device memory of all contexts lies. A driver takes another context's for host memory,
// and crashes, so a copy asks here. The lock is taken last.
#ifndef WHR_RUNTIME_DEVICE_RANGES_H
#define WHR_RUNTIME_DEVICE_RANGES_H

#include <wherry/status.h>

whr_status whr_device_ranges_add(const void *base, size_t size);

/// Does nothing if no range begins at `base`.
void whr_device_ranges_remove(const void *base);

bool whr_device_ranges_hold(const void *pointer);

#endif
