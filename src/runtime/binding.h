// The instances that a queue has borrowed, by kernel id. They are the cache's fast path: a launch
// that finds its instance here touches no lock but the queue's. An eviction sweeps them out.
#ifndef WHR_RUNTIME_BINDING_H
#define WHR_RUNTIME_BINDING_H

#include "runtime/program.h"
#include "runtime/queue.h"

/// All but the sweep need the queue's lock. Ids are consecutive, so they are their own hash.
static inline whr_instance *whr_binding_find(const whr_queue *queue, uint64_t kernel_id) {
  if (!queue->instances) return NULL;
  const UT_hash_table *table = queue->instances->hh.tbl;
  const UT_hash_handle *link = table->buckets[kernel_id & (table->num_buckets - 1)].hh_head;
  // Not HASH_FIND, which also compares the hash and the key's length, and costs twice as much.
  for (; link; link = link->hh_next) {
    whr_instance *instance = (whr_instance *)((char *)link - offsetof(whr_instance, hh));
    if (instance->kernel_id == kernel_id) return instance;
  }
  return NULL;
}

/// Counts a use of a bound instance as a hit.
static inline void whr_binding_hit(whr_queue *queue, const whr_instance *instance) {
  whr_lru_touch(&queue->context->cache, instance->entry);
  // Only the lock's holder writes it, so this needs no atomic addition.
  atomic_store_explicit(&queue->hits, atomic_load_explicit(&queue->hits, memory_order_relaxed) + 1,
                        memory_order_relaxed);
}

/// Gives a bound instance of `launch->kernel` that is ready for it. On a miss this drops the lock
/// while it builds. The caller ends its use with `whr_binding_done`, under the same hold of the
/// lock.
whr_status whr_binding_get(whr_queue *queue, const whr_launch *launch, whr_instance **out_instance);
void whr_binding_done(whr_queue *queue, whr_instance *instance);

/// Tells an instance of the context's slabs, if they have changed. If its program was built before
/// an allocation that needs other build flags, its epoch becomes 0.
whr_status whr_binding_refresh(whr_queue *queue, whr_instance *instance);

void whr_binding_drop_all(whr_queue *queue);

/// Takes evicted programs' instances from every queue. The caller holds no lock.
void whr_binding_sweep(whr_context *context);

#endif
