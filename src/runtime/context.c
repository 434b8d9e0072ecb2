#include "runtime/context.h"

#include "base/log.h"
#include "runtime/binding.h"
#include "runtime/exit.h"
#include "runtime/registry.h"
#include "runtime/saving.h"

#include <stdlib.h>

static whr_status check_devices(const whr_context_desc *desc) {
  WHR_CHECK_POINTER(desc->devices);
  for (size_t i = 0; i < desc->device_count; i++) {
    const whr_device *device = desc->devices[i], *first = desc->devices[0];
    WHR_CHECK_HANDLE(device, DEVICE);
    if (device->info.platform != first->info.platform)
      return whr_fail(WHR_ERROR_INVALID_HANDLE,
                      WHR_DEVICE_FORMAT " and " WHR_DEVICE_FORMAT
                                        " are of different platforms: give each a context",
                      WHR_DEVICE_ARGS(first), WHR_DEVICE_ARGS(device));
    for (size_t earlier = 0; earlier < i; earlier++)
      if (desc->devices[earlier] == device)
        return whr_fail(WHR_ERROR_INVALID_VALUE, WHR_DEVICE_FORMAT " is listed twice",
                        WHR_DEVICE_ARGS(device));
  }
  return WHR_OK;
}

static whr_status open_context(whr_context *context, const whr_context_desc *desc,
                               const whr_native_desc *native) {
  context->plugin = desc->devices[0]->plugin;
  context->device_count = desc->device_count;
  context->devices = calloc(desc->device_count, sizeof(whr_device *));
  whr_plugin_device **handles = calloc(desc->device_count, sizeof(whr_plugin_device *));
  whr_status status = context->devices && handles ? WHR_OK : whr_fail_no_memory();
  for (size_t i = 0; status == WHR_OK && i < desc->device_count; i++) {
    context->devices[i] = desc->devices[i];
    handles[i] = desc->devices[i]->desc.handle;
  }
  if (status == WHR_OK) whr_memory_init(context);
  if (status == WHR_OK && native)
    status = context->plugin->context_import(native->handle, native->flags & WHR_NATIVE_TRANSFER,
                                             desc->device_count, handles, &context->handle);
  else if (status == WHR_OK)
    status = context->plugin->context_create(desc->device_count, handles, &context->handle);
  free(handles);
  return status;
}

static void free_context(whr_context *context) {
  whr_failure_clear(&context->loss);
  free(context->devices);
  free(context);
}

static void release_program(void *program) { whr_program_release(program); }
static void note_eviction(const void *program) { whr_program_note_eviction(program); }
static void unbind_dropped(void *context) { whr_binding_sweep(context); }

whr_status whr_context_create(const whr_context_desc *desc, whr_context **out_context) {
  return whr_context_open(desc, NULL, out_context);
}

whr_status whr_context_open(const whr_context_desc *desc, const whr_native_desc *native,
                            whr_context **out_context) {
  WHR_CLEAR_OUT(out_context);
  whr_context_desc wanted;
  WHR_READ_STRUCT(wanted, desc);
  whr_device *best;
  if (!wanted.device_count) {
    WHR_TRY(whr_device_select(NULL, &best));
    wanted.device_count = 1;
    wanted.devices = &best;
  }
  WHR_TRY(check_devices(&wanted));

  whr_context *context = whr_calloc_lines(sizeof *context);
  if (!context) return whr_fail_no_memory();
  whr_status status = open_context(context, &wanted, native);
  if (status != WHR_OK) {
    whr_memory_destroy(context);
    free_context(context);
    return whr_fail_in(status, "cannot create a context on " WHR_DEVICE_FORMAT,
                       WHR_DEVICE_ARGS(wanted.devices[0]));
  }
  context->tag = WHR_TAG_CONTEXT;
  atomic_init(&context->refs, 1);
  atomic_init(&context->epoch, 1);
  whr_cache_limits limits = whr_cache_limits_or_defaults((whr_cache_limits){0});
  whr_lru_init(&context->cache,
               &(whr_lru_hooks){release_program, note_eviction, unbind_dropped, context}, &limits);
  whr_registry_add(context);
  whr_exit_note_context(context->devices[0]);
  *out_context = context;
  return WHR_OK;
}

void whr_context_retain(whr_context *context) {
  if (whr_is(context, WHR_TAG_CONTEXT)) whr_refs_add(&context->refs);
}

void whr_context_release(whr_context *context) {
  if (!whr_is(context, WHR_TAG_CONTEXT) || whr_refs_try_drop(&context->refs)) return;
  if (!(context->is_default ? whr_default_context_drop(context) : whr_refs_drop(&context->refs)))
    return;
  whr_registry_remove(context);
  context->tag = WHR_TAG_DEAD;
  while (context->queues) whr_queue_destroy(context->queues);
  whr_lru_discard(&context->cache, NULL, NULL);
  whr_program_destroy_abandoned(context);
  whr_memory_destroy(context);
  whr_saving_destroy_context(context->plugin, context->handle);
  free_context(context);
}

whr_status whr_context_get_devices(whr_context *context, size_t capacity, whr_device **out_devices,
                                   size_t *out_count) {
  WHR_CHECK_LIST(capacity, out_devices, out_count);
  WHR_CHECK_TAG(context, CONTEXT);
  for (size_t i = 0; i < context->device_count && i < capacity; i++)
    out_devices[i] = context->devices[i];
  *out_count = context->device_count;
  return WHR_OK;
}

bool whr_context_has_device(const whr_context *context, const whr_device *device) {
  for (; device; device = device->info.parent)
    for (size_t i = 0; i < context->device_count; i++)
      if (context->devices[i] == device) return true;
  return false;
}

whr_status whr_context_resolve_device(whr_context *context, whr_device **device) {
  if (!*device && context->device_count > 1)
    return whr_fail(WHR_ERROR_INVALID_HANDLE, "the device is NULL, and the context has %zu",
                    context->device_count);
  if (!*device) *device = context->devices[0];
  WHR_CHECK_HANDLE(*device, DEVICE);
  if (whr_context_has_device(context, *device)) return WHR_OK;
  return whr_fail(WHR_ERROR_INVALID_HANDLE, WHR_DEVICE_FORMAT " is not a device of the context",
                  WHR_DEVICE_ARGS(*device));
}

void whr_context_lose(whr_context *context) {
  whr_lock_take(&context->loss_lock);
  if (!atomic_load(&context->lost)) {
    whr_error_prefix("the context has lost its device");
    whr_log(WHR_LOG_ERROR, "%s", whr_error_message());
    whr_failure_keep(&context->loss, WHR_ERROR_DEVICE_LOST);
    atomic_store(&context->lost, true);
    whr_context_advance_epoch(context);
  }
  whr_lock_drop(&context->loss_lock);
}

void whr_context_finish(whr_context *context) {
  whr_lock_take(&context->queues_lock);
  for (whr_queue *queue = context->queues; queue; queue = queue->next) {
    // Frees and releases need the list's lock, and must not wait for the device.
    queue->waiters++;
    whr_lock_drop(&context->queues_lock);
    whr_lock_take(&queue->lock);
    // A failure here is found again by the user's own wait.
    (void)whr_queue_finish(queue);
    whr_lock_drop(&queue->lock);
    whr_lock_take(&context->queues_lock);
    queue->waiters--;
  }
  whr_lock_drop(&context->queues_lock);
}

void whr_context_make_room(whr_context *context) {
  whr_log(WHR_LOG_WARNING, "evicting programs and trimming pools: %s", whr_error_message());
  whr_lru_evict(&context->cache, NULL, NULL);
  whr_program_destroy_abandoned(context);
  whr_context_finish(context);
  whr_memory_reclaim(context, 0);
}

whr_cache_stats whr_context_stats(whr_context *context) {
  whr_cache_stats stats = whr_lru_get_stats(&context->cache);
  whr_lock_take(&context->queues_lock);
  stats.hits += context->dead_queue_hits;
  for (whr_queue *queue = context->queues; queue; queue = queue->next) {
    whr_lock_take(&queue->lock);
    stats.hits += queue->hits;
    whr_lock_drop(&queue->lock);
  }
  whr_lock_drop(&context->queues_lock);
  return stats;
}
