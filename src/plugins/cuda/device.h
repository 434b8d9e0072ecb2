// What the GPUs are and can do.
#ifndef WHR_CUDA_DEVICE_H
#define WHR_CUDA_DEVICE_H

#include "driver.h"

#include <stdatomic.h>

enum { NV_WARP_SIZE = 32, NV_MAX_PATTERN = 16 };

// Constant once described, but for `kept`.
struct whr_plugin_device {
  whr_plugin_device_desc desc;
  whr_device_info info;
  CUdevice handle;
  size_t max_grid[3]; ///< groups in one launch of the hardware
  /// The primary context takes long to make, so the plugin keeps a reference between users.
  atomic_bool kept;
  char name[256], architecture[16], version[16], unusable[160];
};

/// Starts the driver, and lists its devices in `table`.
whr_status nv_discover(whr_plugin *table);

whr_status nv_device_identify(whr_plugin_device *device, whr_plugin_identity *identity);

#endif
