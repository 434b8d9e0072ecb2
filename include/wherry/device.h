/// Platforms, devices and device selection.
///
/// The first of these calls reads the settings and loads the plugins. Platforms and devices, with
/// their strings, then last as long as the process. Only devices that WHERRY_DEVICE_SELECTOR
/// accepts are seen.
///
/// Each `list` call stores at most `capacity` items and sets `*out_count` to how many there are.
#ifndef WHERRY_DEVICE_H
#define WHERRY_DEVICE_H

#include <wherry/status.h>

typedef enum whr_device_type {
  WHR_DEVICE_CPU = 1,
  WHR_DEVICE_GPU = 2,
  WHR_DEVICE_ACCELERATOR = 3
} whr_device_type;

typedef struct whr_platform_info {
  size_t struct_size;
  const char *backend; ///< the plugin's name, such as "opencl"
  const char *name;
  const char *vendor;
  const char *version;
} whr_platform_info;

typedef struct whr_device_info {
  size_t struct_size;
  whr_platform *platform;
  const char *backend;
  uint32_t index; ///< among the back end's usable devices: "backend:index" selects this one
  whr_device_type type;
  const char *name;
  const char *vendor;
  const char *driver_version;
  const char *architecture; ///< the `arch` that a native variant must carry, such as "sm_90"
  uint32_t vendor_id;
  uint32_t formats;       ///< the `whr_format`s that the driver takes
  uint32_t spirv_version; ///< the newest taken, as in a module's header (0x00010400), or 0
  uint32_t ptx_target;    ///< 90 for sm_90, or 0
  uint64_t features;      ///< `whr_feature` bits
  uint32_t compute_units;
  uint32_t clock_mhz;
  uint64_t global_memory_size;
  uint64_t local_memory_size;
  uint64_t max_allocation_size;
  size_t max_argument_size;  ///< of all of a kernel's arguments together
  size_t max_group_size;     ///< work-items in one group
  size_t max_local_size[3];  ///< and in each dimension of it
  size_t max_group_count[3]; ///< groups in each dimension of a launch
  size_t max_offset;         ///< 0 if launches cannot have an offset
  uint64_t sub_group_sizes;  ///< the powers of two that it offers, or-ed together
  uint8_t uuid[16];          ///< all zero if the driver gives none
} whr_device_info;

/// A plugin or device that cannot be used.
typedef struct whr_skipped {
  const char *backend;
  const char *device; ///< NULL if the whole back end was skipped
  const char *reason;
} whr_skipped;

WHR_API whr_status whr_platform_list(size_t capacity, whr_platform **out_platforms,
                                     size_t *out_count);
WHR_API whr_status whr_platform_get_info(whr_platform *platform, whr_platform_info *out_info);

/// Lists the usable devices of `platform`, or of all platforms if it is NULL.
WHR_API whr_status whr_device_list(whr_platform *platform, size_t capacity,
                                   whr_device **out_devices, size_t *out_count);

/// Gives the best device that `selector` accepts: a GPU before an accelerator before a CPU, then
/// any other back end before OpenCL, then one that takes SPIR-V. `selector` has the syntax of
/// WHERRY_DEVICE_SELECTOR and narrows it; NULL or "" accepts all. With no match the message lists
/// the devices, and what was skipped.
WHR_API whr_status whr_device_select(const char *selector, whr_device **out_device);

WHR_API whr_status whr_device_get_info(whr_device *device, whr_device_info *out_info);

WHR_API whr_status whr_skipped_list(size_t capacity, whr_skipped *out_skipped, size_t *out_count);

#endif
