// The instances that a queue has borrowed, by kernel id. They are the cache's fast path: a launch
// that finds its instance here touches no lock but the queue's. An eviction sweeps them out.
#ifndef WHR_RUNTIME_BINDING_H
#define WHR_RUNTIME_BINDING_H

#include "runtime/program.h"
#include "runtime/queue.h"

/// These need the queue's lock, unless they say otherwise. This one may give NULL.
whr_instance *whr_binding_search(whr_queue *queue, uint64_t kernel_id);

/// The same, sooner for a kernel that was used lately. Ids are consecutive, so few of those
/// collide.
static inline whr_instance *whr_binding_find(whr_queue *queue, uint64_t kernel_id) {
  whr_instance *recent = queue->recent[kernel_id & queue->recent_mask];
  if (WHR_UNLIKELY(!recent || recent->kernel_id != kernel_id))
    return whr_binding_search(queue, kernel_id);
  return recent;
}

/// Counts a use of a bound instance as a hit.
static inline void whr_binding_hit(whr_context *context, whr_queue *queue,
                                   const whr_instance *instance) {
  whr_lru_touch(&context->cache, instance->entry);
  queue->hits++;
}

/// Gives a bound instance of `launch->kernel` that is ready for it: one of `*borrowed`, if that is
/// not NULL and has one. On a miss this drops the lock while it builds. The caller ends its use
/// with `whr_binding_done`, under the same hold of the lock.
whr_status whr_binding_get(whr_queue *queue, const whr_launch *launch, whr_instance **borrowed,
                           whr_instance **out_instance);
void whr_binding_done(whr_queue *queue, whr_instance *instance);

/// Whether that would build nothing.
bool whr_binding_is_ready(whr_queue *queue, const whr_kernel *kernel);

/// For a caller that is about to take locks, and holds none: adds to the list `*borrowed` what
/// `whr_binding_get` would build. A failure is left for that to meet again, and to report.
void whr_binding_borrow_ahead(whr_queue *queue, const whr_launch *launch, whr_instance **borrowed);

/// Gives back what is left of such a list. The caller holds no lock.
void whr_binding_return_unused(whr_instance *borrowed);

/// Tells an instance of the context's slabs, if they have changed. If its program was built before
/// an allocation that needs other build flags, its epoch becomes 0.
whr_status whr_binding_refresh(whr_queue *queue, whr_instance *instance);

void whr_binding_drop_all(whr_queue *queue);

/// Takes evicted programs' instances from every queue. The caller holds no lock.
void whr_binding_sweep(whr_context *context);

/// The same for the instances of `count` kernels that have died, with ids from `first_id` on.
void whr_binding_forget(whr_context *context, uint64_t first_id, size_t count);
void whr_binding_forget_everywhere(uint64_t first_id, size_t count);

#endif
