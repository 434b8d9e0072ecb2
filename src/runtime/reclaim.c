// Freed memory comes back in batches. Sealing a batch puts a hold on every busy queue, and the
// batch is done when the last of them lets go. One batch is sealed at a time: a later one would
// wait for the same commands anyway, and this way a queue needs just one hold, which it embeds.
#include "base/settings.h"
#include "runtime/queue.h"

static void let_go(whr_queue *queue, whr_hold *hold) {
  (void)hold;
  atomic_fetch_sub(&queue->context->memory.busy_queues, 1);
}

// Recycles the sealed batch and seals the open one. False if that was empty.
static bool rotate(whr_context *context, size_t keep_idle) {
  whr_memory *memory = &context->memory;
  whr_lock_take(&memory->lock);
  whr_batch done = memory->sealed;
  whr_block *block, *next;
  LL_FOREACH_SAFE (done.blocks, block, next) whr_pool_recycle(&memory->pool, block);

  // An empty slab waits for a batch too: launches since its blocks were freed have listed it.
  whr_pool_shed(&memory->pool, keep_idle, &memory->open.slabs);
  if (memory->open.slabs) whr_context_advance_epoch(context);
  memory->sealed = memory->open;
  memory->open = (whr_batch){0};
  bool any = memory->sealed.blocks || memory->sealed.slabs;
  atomic_store_explicit(&memory->any_retired, any, memory_order_relaxed);
  whr_lock_drop(&memory->lock);
  whr_memory_free_slabs(context, done.slabs);
  if (done.slabs) whr_context_advance_epoch(context);
  return any;
}

static void hold_queues(whr_context *context) {
  for (whr_queue *queue = context->queues; queue; queue = queue->next) {
    whr_lock_take(&queue->lock);
    if (!whr_queue_is_idle(queue)) {
      atomic_fetch_add(&context->memory.busy_queues, 1);
      whr_queue_hold(queue, &queue->memory_hold, let_go);
    }
    whr_lock_drop(&queue->lock);
  }
}

void whr_memory_reclaim(whr_context *context, size_t keep_idle) {
  // An older batch, the open one, and then the slabs that these left empty.
  enum { ROUNDS = 4 };
  atomic_size_t *busy = &context->memory.busy_queues;
  whr_lock_take(&context->queues_lock);
  if (atomic_load(busy)) whr_queues_poll(context);
  for (int round = 0; round < ROUNDS && !atomic_load(busy) && rotate(context, keep_idle); round++)
    hold_queues(context);
  whr_lock_drop(&context->queues_lock);
}

void whr_memory_tend(whr_context *context) {
  if (atomic_load_explicit(&context->memory.any_retired, memory_order_relaxed))
    whr_memory_reclaim(context, whr_setting_get(WHR_SETTING_POOL_MAX_IDLE_BYTES)->number);
}
