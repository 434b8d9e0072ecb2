/// A context's cache of programs and kernels, keyed by (context, device, image, kernel name).
///
/// A program is a module of an image, with all that it imports, built for one device with one set
/// of options and constants. It owns its kernels, so they are cached, pinned and evicted together.
/// Eviction never harms a launch in flight; the next launch builds again. In these calls a NULL
/// `device` means every device of the context.
#ifndef WHERRY_CACHE_H
#define WHERRY_CACHE_H

#include <wherry/status.h>

#define WHR_UNLIMITED SIZE_MAX

/// Past either limit the least recently used programs go. Pinned programs count but stay, and so
/// does the one used last.
typedef struct whr_cache_limits {
  size_t struct_size;
  size_t max_programs; ///< 0 for WHERRY_CACHE_MAX_PROGRAMS or its default
  size_t max_bytes;    ///< 0 for WHERRY_CACHE_MAX_BYTES or its default
} whr_cache_limits;

typedef struct whr_cache_stats {
  size_t struct_size;
  uint64_t hits;      ///< launches and other uses that found their program, built or being built
  uint64_t misses;    ///< those that did not
  uint64_t builds;    ///< programs that the driver was asked to build
  uint64_t disk_hits; ///< misses that the disk cache served
  uint64_t evictions; ///< by the limits, by request, or to make room in a full device
  size_t programs;    ///< cached now
  size_t bytes;       ///< their size
  size_t pinned;      ///< how many of them are pinned
  size_t peak_programs;
} whr_cache_stats;

/// What is known of a kernel once it is built for a device.
typedef struct whr_kernel_build_info {
  size_t struct_size;
  whr_format format; ///< of the variant that was chosen
  size_t max_group_size;
  size_t preferred_group_multiple;
  size_t local_memory_size; ///< without its `WHR_ARG_LOCAL` arguments
  // From here on, what the driver does not say is 0.
  size_t private_memory_size;  ///< of one work-item
  uint32_t max_sub_group_size; ///< in a group of `max_group_size` items
  uint32_t max_sub_groups;     ///< in one group
  uint32_t required_sub_group_size;
  uint32_t required_sub_groups;
} whr_kernel_build_info;

/// Takes effect at once.
WHR_API whr_status whr_context_set_cache_limits(whr_context *context,
                                                const whr_cache_limits *limits);
WHR_API whr_status whr_context_get_cache_limits(whr_context *context, whr_cache_limits *out_limits);
WHR_API whr_status whr_context_get_cache_stats(whr_context *context, whr_cache_stats *out_stats);

/// Builds ahead of use, on the calling thread: one kernel, or every kernel of an image.
WHR_API whr_status whr_context_warm_kernel(whr_context *context, whr_device *device,
                                           whr_kernel *kernel);
WHR_API whr_status whr_context_warm_image(whr_context *context, whr_device *device,
                                          whr_image *image);

/// Warms `kernel` and describes the result. `device` may be NULL only in a context of one device.
WHR_API whr_status whr_context_get_build_info(whr_context *context, whr_device *device,
                                              whr_kernel *kernel, whr_kernel_build_info *out_info);

/// Warms `kernel` and keeps its program from every kind of eviction. Pins nest: each needs an
/// unpin.
WHR_API whr_status whr_context_pin_kernel(whr_context *context, whr_device *device,
                                          whr_kernel *kernel);
WHR_API whr_status whr_context_unpin_kernel(whr_context *context, whr_device *device,
                                            whr_kernel *kernel);

/// Drop the unpinned programs that hold `kernel` (however specialized), that `image` is part of, or
/// all of them, and forget their failed builds. `out_count`, which may be NULL, gets how many
/// programs went.
WHR_API whr_status whr_context_evict_kernel(whr_context *context, whr_device *device,
                                            whr_kernel *kernel, size_t *out_count);
WHR_API whr_status whr_context_evict_image(whr_context *context, whr_image *image,
                                           size_t *out_count);
WHR_API whr_status whr_context_evict_all(whr_context *context, size_t *out_count);

/// The same for the programs that hold a kernel called `name`, whatever its image.
WHR_API whr_status whr_context_evict_name(whr_context *context, whr_device *device,
                                          const char *name, size_t *out_count);

#endif
