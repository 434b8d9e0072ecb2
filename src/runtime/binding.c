#include "runtime/binding.h"

#include "runtime/exit.h"
#include "runtime/registry.h"
#include "runtime/variant.h"

#include <stdlib.h>

static void return_instance(whr_queue *queue, whr_hold *hold) {
  (void)queue;
  whr_instance_return((whr_instance *)((char *)hold - offsetof(whr_instance, hold)));
}

whr_instance *whr_binding_search(whr_queue *queue, uint64_t kernel_id) {
  whr_instance *instance;
  HASH_FIND_BYHASHVALUE(hh, queue->instances, &kernel_id, sizeof kernel_id, (unsigned)kernel_id,
                        instance);
  queue->recent[kernel_id & queue->recent_mask] = instance;
  return instance;
}

static void unbind(whr_queue *queue, whr_instance *instance) {
  queue->recent[instance->kernel_id & queue->recent_mask] = NULL;
  HASH_DEL(queue->instances, instance);
  whr_queue_hold(queue, &instance->hold, return_instance);
}

static bool is_evicted(const whr_instance *instance) {
  return atomic_load(&instance->entry->dropped);
}

static bool has_old_flags(const whr_instance *instance) {
  const whr_program *program = instance->program;
  return program->build_flags != atomic_load(&program->context->build_flags);
}

void whr_binding_drop_all(whr_queue *queue) {
  while (queue->instances) unbind(queue, queue->instances);
}

void whr_binding_forget(whr_context *context, uint64_t first_id, size_t count) {
  whr_lock_take(&context->queues_lock);
  for (whr_queue *queue = context->queues; queue; queue = queue->next) {
    whr_instance *instance, *next;
    whr_lock_take(&queue->lock);
    HASH_ITER (hh, queue->instances, instance, next) {
      if (is_evicted(instance) || instance->kernel_id - first_id < count) unbind(queue, instance);
    }
    whr_lock_drop(&queue->lock);
  }
  // Programs evicted earlier may be waiting on a queue that gets no more commands.
  whr_queues_poll(context);
  whr_lock_drop(&context->queues_lock);
}

typedef struct id_span {
  uint64_t first;
  size_t count;
} id_span;

static void forget_in(whr_context *context, void *argument) {
  const id_span *ids = argument;
  whr_binding_forget(context, ids->first, ids->count);
}

void whr_binding_forget_everywhere(uint64_t first_id, size_t count) {
  whr_registry_visit(forget_in, &(id_span){first_id, count});
}

void whr_binding_sweep(whr_context *context) { whr_binding_forget(context, 0, 0); }

whr_status whr_binding_refresh(whr_queue *queue, whr_instance *instance) {
  whr_context *context = queue->context;
  if (instance->epoch == whr_context_epoch(context)) return WHR_OK;
  WHR_TRY(whr_slab_view_update(&queue->slabs, context, queue->device));
  // After the epoch was read: a loss moves that last, so it cannot slip between the two.
  WHR_TRY(whr_context_check_alive(context));
  WHR_TRY(whr_exit_check_launch(queue->device));
  bool lists = instance->checker.signature->indirect &&
               (queue->device->desc.flags & WHR_PLUGIN_DEVICE_LISTS_ALLOCATIONS);
  WHR_CALL(context, kernel_set_allocations, instance->handle, lists ? queue->slabs.count : 0,
           queue->slabs.bases);
  whr_checker_forget_args(&instance->checker);
  // The flags change before the epoch, so a change is seen now or at the next launch.
  instance->epoch = has_old_flags(instance) ? 0 : queue->slabs.epoch;
  return WHR_OK;
}

// A build can take seconds, so a launch that cannot be right is refused before it.
static whr_status borrow(whr_queue *queue, const whr_launch *launch, whr_instance **out_instance) {
  const whr_definition *definition;
  WHR_TRY(whr_variant_choose(launch->kernel, queue->device, &definition));
  WHR_TRY(whr_check_signature(definition->signature, launch));
  return whr_instance_borrow(queue->context, queue->device, launch->kernel, false, out_instance);
}

// It stays at most half full, so that a launch costs the same however many kernels take turns.
static void grow_recent(whr_queue *queue) {
  size_t size = queue->recent_mask + 1;
  if (HASH_COUNT(queue->instances) <= size / 2) return;
  // Without it a launch only searches more often.
  whr_instance **larger = (whr_instance **)whr_calloc_lines(4 * size * sizeof *larger);
  if (!larger) return;
  if (queue->recent != queue->few) free((void *)queue->recent);
  queue->recent = larger;
  queue->recent_mask = 4 * size - 1;
}

bool whr_binding_is_ready(whr_queue *queue, const whr_kernel *kernel) {
  const whr_instance *instance = whr_binding_find(queue, kernel->id);
  return instance && !has_old_flags(instance);
}

// The link of the list that leads to the kernel's instance, or else its last.
static whr_instance **find_borrowed(whr_instance **link, const whr_kernel *kernel) {
  while (*link && (*link)->kernel_id != kernel->id) link = &(*link)->next_idle;
  return link;
}

void whr_binding_borrow_ahead(whr_queue *queue, const whr_launch *launch, whr_instance **borrowed) {
  whr_lock_take(&queue->lock);
  bool is_ready = whr_binding_is_ready(queue, launch->kernel);
  whr_lock_drop(&queue->lock);
  whr_instance **link = find_borrowed(borrowed, launch->kernel), *instance = NULL;
  if (is_ready || *link || borrow(queue, launch, &instance) != WHR_OK) return;
  instance->next_idle = NULL;
  *link = instance;
}

void whr_binding_return_unused(whr_instance *borrowed) {
  whr_instance *instance, *next;
  LL_FOREACH_SAFE2 (borrowed, instance, next, next_idle) whr_instance_return(instance);
}

static whr_status bind(whr_queue *queue, const whr_launch *launch, whr_instance **ahead,
                       whr_instance **out_instance) {
  whr_instance *instance = ahead ? *ahead : NULL;
  if (instance) {
    *ahead = instance->next_idle;
  } else {
    whr_lock_drop(&queue->lock);
    whr_status status = borrow(queue, launch, &instance);
    whr_lock_take(&queue->lock);
    WHR_TRY(status);
  }

  // Another thread may have bound the kernel to this queue meanwhile.
  *out_instance = whr_binding_find(queue, instance->kernel_id);
  if (*out_instance && has_old_flags(*out_instance)) {
    unbind(queue, *out_instance);
    *out_instance = NULL;
  }
  if (!*out_instance) {
    HASH_ADD_BYHASHVALUE(hh, queue->instances, kernel_id, sizeof instance->kernel_id,
                         (unsigned)instance->kernel_id, instance);
    if (instance->hh.tbl) *out_instance = instance;
    grow_recent(queue);
  }
  if (*out_instance != instance) whr_instance_return(instance);
  return *out_instance ? WHR_OK : whr_fail_no_memory();
}

// Under the queue's lock, so that `exit` either stops the launch or waits for it.
static whr_status admit(const whr_queue *queue, whr_kernel *kernel) {
  if (kernel->was_launched) return WHR_OK;
  WHR_TRY(whr_exit_check_new_kernel(queue->device));
  kernel->was_launched = true;
  return WHR_OK;
}

whr_status whr_binding_get(whr_queue *queue, const whr_launch *launch, whr_instance **borrowed,
                           whr_instance **out_instance) {
  for (;;) {
    whr_instance **ahead = borrowed ? find_borrowed(borrowed, launch->kernel) : NULL;
    whr_instance *instance = whr_binding_find(queue, launch->kernel->id);
    // The cache has counted a borrowing, so that launch is no hit here.
    bool was_bound = instance && !(ahead && *ahead);
    if (!was_bound) WHR_TRY(bind(queue, launch, ahead, &instance));
    whr_status status = was_bound ? WHR_OK : admit(queue, launch->kernel->origin);
    if (status == WHR_OK) status = whr_binding_refresh(queue, instance);
    if (status == WHR_OK && instance->epoch) {
      if (was_bound) whr_binding_hit(queue->context, queue, instance);
      *out_instance = instance;
      return WHR_OK;
    }
    unbind(queue, instance);
    WHR_TRY(status);
  }
}

void whr_binding_done(whr_queue *queue, whr_instance *instance) {
  // If it was evicted before it was bound, the sweep has missed it.
  if (WHR_UNLIKELY(is_evicted(instance))) unbind(queue, instance);
}
