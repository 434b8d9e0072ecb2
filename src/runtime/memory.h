// A context's memory: its pool, and freed memory on its way back to that pool or to the driver.
#ifndef WHR_RUNTIME_MEMORY_H
#define WHR_RUNTIME_MEMORY_H

#include "base/lock.h"
#include "runtime/pool.h"

/// Memory that was given up, but that unfinished commands may still use.
typedef struct whr_batch {
  whr_block *blocks;
  whr_slab *slabs;
  size_t block_count, block_bytes;
} whr_batch;

/// The heaps of one device. They are added when it first asks for memory, and stay.
typedef struct whr_device_heaps {
  whr_heap device, shared;
  struct whr_device_heaps *next;
} whr_device_heaps;

typedef struct whr_memory {
  whr_lock lock; // guards all but the atomics, and is taken last
  whr_pool pool;
  whr_heap host_heap;
  whr_device_heaps *_Atomic device_heaps; ///< may be walked without the lock
  whr_batch open;                         ///< collects what is freed
  whr_batch sealed;          ///< waits for the commands that were unfinished when it was sealed
  atomic_size_t busy_queues; ///< that `sealed` still waits for
  atomic_bool any_retired;   ///< either batch holds something
} whr_memory;

/// The slabs that one device can reach, as of one epoch. A queue keeps its own copy, so that a
/// launch checks its pointers without a shared lock.
typedef struct whr_slab_view {
  uint64_t epoch;
  size_t count, capacity;
  void **bases; ///< ascending
  size_t *sizes;
} whr_slab_view;

/// Where some bytes lie.
typedef struct whr_place {
  whr_memory_kind kind; ///< `WHR_MEMORY_UNKNOWN` for ordinary host memory
  whr_device *device;
} whr_place;

void whr_memory_init(whr_context *context);

/// No command is left.
void whr_memory_destroy(whr_context *context);

/// Checks that `size` bytes lie within one live allocation of the context, or outside its memory
/// and other contexts' device memory. The caller holds no lock.
whr_status whr_memory_locate(whr_context *context, const void *pointer, size_t size,
                             whr_place *out_place);

/// Reuses what is no longer in use, without waiting, and keeps at most `keep_idle` bytes of empty
/// slabs. The caller holds no lock.
void whr_memory_reclaim(whr_context *context, size_t keep_idle);

/// The same with the usual amount, if anything was freed.
void whr_memory_tend(whr_context *context);

/// Gives a batch's slabs back to the driver.
void whr_memory_free_slabs(whr_context *context, whr_slab *slabs);

whr_status whr_slab_view_update(whr_slab_view *view, whr_context *context,
                                const whr_device *device);

/// The index of the slab that holds `pointer` or ends at it; `view->count` if there is none.
size_t whr_slab_view_find(const whr_slab_view *view, const void *pointer);
void whr_slab_view_free(whr_slab_view *view);

#endif
