// Discovery: drivers, their devices, and what each can do.
#ifndef WHERRY_LEVEL_ZERO_DEVICE_H
#define WHERRY_LEVEL_ZERO_DEVICE_H

#include "clock.h"

/// The largest fill pattern that the plugin offers, as it keeps a copy of each.
#define LZ_MAX_PATTERN 128

/// A pointer argument may be the end of an allocation, and Intel's driver refuses one that is not
/// inside. So each allocation is this much larger than asked, and the limits this much smaller.
#define LZ_ALLOCATION_TAIL 1

/// Above it Intel's compiler must be told to use 64-bit offsets.
#define LZ_LARGE_ALLOCATION (UINT64_C(1) << 32)

// Both structs are constant after discovery, apart from the clock, which has its own lock.
typedef struct lz_driver {
  ze_driver_handle_t handle;
  uint32_t api_version;
  bool has_global_offset, has_module_program, has_relaxed_limits, has_float_atomics;
  whr_platform_info platform;
  char version[32], api_text[32];
  char *extensions; // their names, with spaces between
} lz_driver;

struct whr_plugin_device {
  ze_device_handle_t handle;
  lz_driver *driver;
  uint32_t compute_ordinal;        // the queue group that streams use
  uint64_t plain_allocation_limit; // above it an allocation needs the relaxed limits
  lz_clock clock;
  whr_plugin_device_desc desc;
  whr_device_info info;
  char name[ZE_MAX_DEVICE_NAME], vendor[24], architecture[24], unusable[128];
  whr_plugin_device *parent;
  // Made when first asked for, which the runtime does one call at a time.
  whr_plugin_device *_Atomic first_child;
  whr_plugin_device *next_sibling;
};

/// Fills in the table's devices, which are never freed.
whr_status lz_discover(whr_plugin *table);

/// A described device, which may be unusable. NULL if host memory ran out.
whr_plugin_device *lz_device_create(lz_driver *driver, ze_device_handle_t handle);

/// The device with this handle among `root` and the sub-devices made of it so far, or NULL.
whr_plugin_device *lz_device_find(whr_plugin_device *root, ze_device_handle_t handle);

/// The root devices.
const whr_plugin_device_desc *const *lz_devices(size_t *out_count);

whr_status lz_device_partition(whr_plugin_device *device, const whr_partition *how,
                               const whr_plugin_device_desc ***out_devices, size_t *out_count);
whr_status lz_device_import(void *handle, const whr_plugin_device_desc **out_device,
                            void **out_parent);

#endif
