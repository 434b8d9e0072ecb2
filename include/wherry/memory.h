/// Device, host and shared memory, from a context's pools.
#ifndef WHERRY_MEMORY_H
#define WHERRY_MEMORY_H

#include <wherry/status.h>

typedef struct whr_memory_info {
  size_t struct_size;
  whr_memory_kind kind; ///< if `WHR_MEMORY_UNKNOWN`, the fields below are zero
  whr_device *device;   ///< NULL for host memory
  void *base;
  size_t size; ///< as it was asked for
} whr_memory_info;

typedef struct whr_memory_stats {
  size_t struct_size;
  size_t allocations;     ///< not yet freed
  size_t allocated_bytes; ///< the sum of their sizes
  size_t slabs;           ///< allocations that the pools hold from the driver
  size_t slab_bytes;
} whr_memory_stats;

/// Allocates `size` uninitialized bytes; a size of 0 gives NULL. `device` may be NULL in a context
/// of one device, and for host memory. `alignment` is a power of two or 0, and the result is
/// aligned to at least 128. `WHR_ERROR_UNSUPPORTED` if the device lacks this kind of memory.
WHR_API whr_status whr_memory_alloc(whr_context *context, whr_device *device, whr_memory_kind kind,
                                    size_t size, size_t alignment, void **out_pointer);

/// Frees an allocation, or nothing if `pointer` is NULL. Commands submitted earlier may still use
/// it: this does not wait for them, and the block is not reused before they have finished.
WHR_API whr_status whr_memory_free(whr_context *context, void *pointer);

/// Describes the live allocation that holds the byte at `pointer`. Any pointer may be asked about.
WHR_API whr_status whr_memory_get_info(whr_context *context, const void *pointer,
                                       whr_memory_info *out_info);

/// Gives the driver back every slab that neither an allocation nor an unfinished command needs.
WHR_API whr_status whr_memory_trim(whr_context *context);

WHR_API whr_status whr_memory_get_stats(whr_context *context, whr_memory_stats *out_stats);

#endif
