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

/// Facts about a device that no kernel can depend on. Each is one bit.
typedef enum whr_device_trait {
  WHR_TRAIT_ERROR_CORRECTION = 1 << 0,
  WHR_TRAIT_INTEGRATED = 1 << 1,             ///< its memory is the host's
  WHR_TRAIT_DEDICATED_LOCAL_MEMORY = 1 << 2, ///< else local memory is a part of global memory
  WHR_TRAIT_READ_CACHE = 1 << 3,             ///< of global memory
  WHR_TRAIT_WRITE_CACHE = 1 << 4,
  WHR_TRAIT_ATOMIC_HOST_MEMORY = 1 << 5, ///< host and device may both use atomics there at once
  WHR_TRAIT_ATOMIC_SHARED_MEMORY = 1 << 6,
  WHR_TRAIT_EMBEDDED_PROFILE = 1 << 7,       ///< OpenCL's
  WHR_TRAIT_PREFERS_USER_SYNC = 1 << 8,      ///< OpenCL's, for memory shared with other APIs
  WHR_TRAIT_INDEPENDENT_SUB_GROUPS = 1 << 9, ///< each makes progress whatever the others do
  WHR_TRAIT_TELLS_FREE_MEMORY = 1 << 10      ///< see `whr_device_get_free_memory`
} whr_device_trait;

/// What the arithmetic of one floating-point type offers. Each is one bit.
typedef enum whr_float_trait {
  WHR_FLOAT_DENORMALS = 1 << 0,
  WHR_FLOAT_INF_NAN = 1 << 1,
  WHR_FLOAT_ROUND_TO_NEAREST = 1 << 2,
  WHR_FLOAT_ROUND_TO_ZERO = 1 << 3,
  WHR_FLOAT_ROUND_TO_INF = 1 << 4,
  WHR_FLOAT_FMA = 1 << 5,
  WHR_FLOAT_ROUNDED_DIVIDE_SQRT = 1 << 6,
  WHR_FLOAT_IN_SOFTWARE = 1 << 7
} whr_float_trait;

/// The orders above relaxed, and the scopes above a group, of atomics or fences. Each is one bit.
typedef enum whr_atomic_trait {
  WHR_ATOMIC_ACQUIRE_RELEASE = 1 << 0,
  WHR_ATOMIC_SEQUENTIAL = 1 << 1,
  WHR_ATOMIC_DEVICE_SCOPE = 1 << 2,
  WHR_ATOMIC_SYSTEM_SCOPE = 1 << 3
} whr_atomic_trait;

/// Indexes `whr_device_info.scalars`.
typedef enum whr_scalar {
  WHR_SCALAR_INT8,
  WHR_SCALAR_INT16,
  WHR_SCALAR_INT32,
  WHR_SCALAR_INT64,
  WHR_SCALAR_FP16,
  WHR_SCALAR_FP32,
  WHR_SCALAR_FP64,
  WHR_SCALAR_COUNT
} whr_scalar;

/// All zero for a type that the device lacks.
typedef struct whr_scalar_info {
  uint32_t preferred_width; ///< of a vector in a kernel's source; 1 if the driver has no preference
  uint32_t native_width;    ///< of the hardware's vectors
  uint32_t float_traits;    ///< `whr_float_trait`s
} whr_scalar_info;

/// The ways to split a device into sub-devices. Each is one bit.
typedef enum whr_partition_kind {
  WHR_PARTITION_EQUALLY = 1 << 0,
  WHR_PARTITION_BY_COUNTS = 1 << 1,
  WHR_PARTITION_BY_DOMAIN = 1 << 2
} whr_partition_kind;

/// What the compute units of one sub-device share. Each is one bit.
typedef enum whr_domain {
  WHR_DOMAIN_NUMA = 1 << 0,
  WHR_DOMAIN_L4_CACHE = 1 << 1,
  WHR_DOMAIN_L3_CACHE = 1 << 2,
  WHR_DOMAIN_L2_CACHE = 1 << 3,
  WHR_DOMAIN_L1_CACHE = 1 << 4,
  WHR_DOMAIN_NEXT = 1 << 5 ///< the first of those that divides the device
} whr_domain;

typedef struct whr_partition {
  size_t struct_size;
  whr_partition_kind kind;
  whr_domain domain;    ///< by domain
  size_t units;         ///< equally: the compute units of each sub-device
  size_t count;         ///< by counts: how many sub-devices
  const size_t *counts; ///< and the compute units of each
} whr_partition;

typedef struct whr_platform_info {
  size_t struct_size;
  const char *backend; ///< the plugin's name, such as "opencl"
  const char *name;
  const char *vendor;
  const char *version;
  const char *extensions; ///< the driver's names for them, with spaces between
  const char *profile;    ///< OpenCL's; else ""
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

  // From here on, what the driver does not say is 0 or "".
  const char *version;    ///< of the back end's API, as the device supports it
  const char *extensions; ///< the driver's names for them, with spaces between
  uint64_t traits;        ///< `whr_device_trait`s
  uint32_t atomic_traits; ///< `whr_atomic_trait`s
  uint32_t fence_traits;
  uint32_t max_sub_groups; ///< in one group
  uint32_t cache_line_size;
  uint64_t cache_size;
  uint64_t printf_buffer_size;
  uint64_t max_constant_size; ///< of the memory behind one constant pointer
  uint32_t max_constant_args;
  uint32_t timer_resolution; ///< of profiles, in nanoseconds
  whr_scalar_info scalars[WHR_SCALAR_COUNT];
  uint32_t partition_kinds; ///< the `whr_partition_kind`s that it offers
  uint32_t domains;         ///< the `whr_domain`s that it can be split by
  uint32_t max_sub_devices;
  uint32_t made_by;        ///< a sub-device's `whr_partition_kind`
  uint32_t made_in_domain; ///< and its `whr_domain`, which is never `WHR_DOMAIN_NEXT`
  whr_device *parent;      ///< of a sub-device
  const char *language;    ///< the version of OpenCL C, in the driver's words
  uint32_t base_alignment; ///< in bytes, that the driver asks of a buffer's start
  uint32_t device_id;      ///< the model's, on the PCI bus
  uint32_t memory_clock_mhz;
  uint32_t memory_bus_width; ///< in bits
  char pci_address[16];      ///< such as "0000:3b:00.0"
  /// What the driver's OpenCL C compiler has, as words NAME=VERSION: see `whr_device_has_opencl_c`.
  const char *opencl_c;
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

/// The bytes of the device's memory that are free now. Few drivers tell: with the others this is
/// `WHR_ERROR_UNSUPPORTED`.
WHR_API whr_status whr_device_get_free_memory(whr_device *device, uint64_t *out_size);

/// Lists the sub-devices that `how` splits `device` into. They last as long as the process, and an
/// equal request gives the same ones. No other list has them, and their `index` is their root's. A
/// way that the device does not offer is `WHR_ERROR_UNSUPPORTED`, and more compute units or
/// sub-devices than it has `WHR_ERROR_INVALID_VALUE`.
///
/// A sub-device may be given wherever a context has it or an ancestor of it, and it reaches the
/// memory of every device with the same root.
WHR_API whr_status whr_device_partition(whr_device *device, const whr_partition *how,
                                        size_t capacity, whr_device **out_devices,
                                        size_t *out_count);

WHR_API whr_status whr_skipped_list(size_t capacity, whr_skipped *out_skipped, size_t *out_count);

#endif
