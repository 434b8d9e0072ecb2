// A queue's life, and the calls on a whole queue.
#include "base/log.h"
#include "runtime/binding.h"
#include "runtime/parking.h"
#include "runtime/timeline.h"

#include <inttypes.h>
#include <stdlib.h>

// A program that never takes its errors must not grow for ever.
enum { MAX_KEPT_ERRORS = 1024 };

struct whr_queue_error {
  whr_failure failure;
  whr_queue_error *prev, *next;
};

void whr_queue_keep_error(whr_queue *queue, whr_status status) {
  whr_log(WHR_LOG_ERROR, "%s", whr_error_message());
  whr_queue_error *error = queue->error_count < MAX_KEPT_ERRORS ? calloc(1, sizeof *error) : NULL;
  if (!error) {
    queue->unkept_error = status;
    return;
  }
  whr_failure_keep(&error->failure, status);
  DL_APPEND(queue->errors, error);
  queue->error_count++;
}

static whr_failure pop_error(whr_queue *queue) {
  whr_queue_error *error = queue->errors;
  whr_failure failure = error ? error->failure : (whr_failure){queue->unkept_error, NULL};
  if (error) {
    DL_DELETE(queue->errors, error);
    queue->error_count--;
    free(error);
  } else {
    queue->unkept_error = WHR_OK;
  }
  return failure;
}

whr_status whr_queue_take_error(whr_queue *queue) {
  WHR_CHECK_HANDLE(queue, QUEUE);
  whr_lock_take(&queue->lock);
  whr_failure failure = pop_error(queue);
  whr_lock_drop(&queue->lock);
  return whr_failure_take(&failure);
}

static whr_status check_desc(whr_context *context, whr_queue_desc *desc) {
  WHR_TRY(whr_context_resolve_device(context, &desc->device));
  uint64_t unknown = desc->flags & ~(uint64_t)(WHR_QUEUE_OUT_OF_ORDER | WHR_QUEUE_PROFILING);
  if (unknown) return whr_fail(WHR_ERROR_INVALID_VALUE, "unknown queue flags %#" PRIx64, unknown);
  if ((desc->flags & WHR_QUEUE_PROFILING) && !(desc->device->info.features & WHR_FEATURE_PROFILING))
    return whr_fail(WHR_ERROR_UNSUPPORTED, WHR_DEVICE_FORMAT " has no profiling",
                    WHR_DEVICE_ARGS(desc->device));
  return whr_context_check_alive(context);
}

whr_status whr_queue_create(whr_context *context, const whr_queue_desc *desc,
                            whr_queue **out_queue) {
  return whr_queue_open(context, desc, NULL, out_queue);
}

static whr_status open_queue(whr_context *context, const whr_queue_desc *desc,
                             const whr_native_desc *native, uint64_t own_flags,
                             whr_queue **out_queue) {
  WHR_CLEAR_OUT(out_queue);
  WHR_CHECK_HANDLE(context, CONTEXT);
  whr_queue_desc wanted;
  WHR_READ_STRUCT(wanted, desc);
  WHR_TRY(check_desc(context, &wanted));

  whr_queue *queue = whr_calloc_lines(sizeof *queue);
  if (!queue) return whr_fail_no_memory();
  queue->tag = WHR_TAG_QUEUE;
  queue->context = context;
  queue->device = wanted.device;
  queue->flags = wanted.flags | own_flags;
  if ((wanted.flags & WHR_QUEUE_PROFILING) ||
      (whr_tracing && !native && (wanted.device->info.features & WHR_FEATURE_PROFILING)))
    queue->flags |= WHR_QUEUE_TIMED;
  queue->launch = context->plugin->stream_launch;
  queue->shared = queue->imported = native != NULL;
  queue->recent = queue->few;
  queue->recent_mask = WHR_FEW_INSTANCES - 1;
  whr_queue_choose_path(queue);
  atomic_init(&queue->refs, 1);
  whr_status status;
  whr_with_room(context, status, whr_stream_open(queue, native));
  if (status != WHR_OK) {
    free(queue);
    return whr_fail_in(status, "cannot create a queue on " WHR_DEVICE_FORMAT,
                       WHR_DEVICE_ARGS(wanted.device));
  }
  whr_refs_add(&context->refs);
  whr_lock_take(&context->queues_lock);
  DL_APPEND(context->queues, queue);
  whr_lock_drop(&context->queues_lock);
  *out_queue = queue;
  return WHR_OK;
}

whr_status whr_queue_open(whr_context *context, const whr_queue_desc *desc,
                          const whr_native_desc *native, whr_queue **out_queue) {
  return open_queue(context, desc, native, 0, out_queue);
}

whr_status whr_queue_get_side(whr_queue *queue, whr_queue **out_side) {
  whr_context *context = queue->context;
  whr_lock_take(&context->queues_lock);
  whr_queue *side = context->queues;
  while (side && !(whr_queue_is_side(side) && side->device == queue->device)) side = side->next;
  // `queue` keeps the context alive, even while the side queue's last user is letting go of it.
  if (side && atomic_fetch_add(&side->refs, 1) == 0) whr_refs_add(&context->refs);
  whr_lock_drop(&context->queues_lock);
  if (!side) {
    whr_queue_desc desc = {sizeof desc, queue->device, WHR_QUEUE_OUT_OF_ORDER};
    WHR_TRY(open_queue(context, &desc, NULL, WHR_QUEUE_SIDE, &side));
  }
  *out_side = side;
  return WHR_OK;
}

bool whr_context_is_abandoned(whr_context *context) {
  whr_lock_take(&context->queues_lock);
  // First, since side queues can be let go of meanwhile, and not taken up.
  size_t others = atomic_load(&context->refs);
  for (const whr_queue *queue = context->queues; queue; queue = queue->next)
    others -= whr_queue_is_side(queue) && atomic_load(&queue->refs);
  whr_lock_drop(&context->queues_lock);
  return others == 0;
}

void whr_queue_destroy(whr_queue *queue) {
  whr_context *context = queue->context;
  DL_DELETE(context->queues, queue);
  context->dead_queue_hits += queue->hits;
  whr_streams_close(queue);
  whr_events_free_spares(queue);
  whr_slab_view_free(&queue->slabs);
  if (queue->recent != queue->few) free((void *)queue->recent);
  while (queue->errors) free(pop_error(queue).message);
  free(queue);
}

void whr_queues_poll(whr_context *context) {
  whr_queue *queue, *next;
  DL_FOREACH_SAFE (context->queues, queue, next) {
    whr_lock_take(&queue->lock);
    whr_queue_poll(queue);
    bool is_over = queue->released && !queue->waiters && whr_queue_is_idle(queue);
    whr_lock_drop(&queue->lock);
    if (is_over) whr_queue_destroy(queue);
  }
}

void whr_queue_retain(whr_queue *queue) {
  if (whr_is(queue, WHR_TAG_QUEUE)) whr_refs_add(&queue->refs);
}

static void do_nothing(whr_queue *queue, whr_hold *hold) { (void)queue, (void)hold; }

void whr_queue_take_user_data(whr_queue *queue, whr_disposal *out_disposal) {
  whr_disposal_begin(out_disposal, queue->dispose, queue->user_data);
  queue->user_data = NULL;
  queue->dispose = NULL;
}

static void retire(whr_queue *queue) {
  whr_context *context = queue->context;
  whr_disposal disposal;
  whr_lock_take(&queue->lock);
  whr_queue_take_user_data(queue, &disposal);
  whr_lock_drop(&queue->lock);
  whr_disposal_finish(&disposal);

  whr_lock_take(&queue->lock);
  // The program may destroy its handle next, so the stream must not linger. It has no user to tell
  // of a failure.
  if (queue->imported && !whr_queue_is_idle(queue)) (void)whr_stream_finish(queue, queue->streams);
  queue->tag = WHR_TAG_DEAD;
  queue->released = true;
  whr_binding_drop_all(queue);
  // Only for its fences, which start the last commands and let a poll see them end.
  whr_queue_hold(queue, &queue->last_hold, do_nothing);
  whr_lock_drop(&queue->lock);

  whr_lock_take(&context->queues_lock);
  whr_queues_poll(context);
  whr_lock_drop(&context->queues_lock);
}

bool whr_queue_try_release(whr_queue *queue) {
  if (whr_refs_try_drop(&queue->refs)) return true;
  queue->kept_by_events = queue->event_count != queue->spare_count;
  return queue->kept_by_events;
}

void whr_queue_release(whr_queue *queue) {
  if (!whr_is(queue, WHR_TAG_QUEUE) || whr_refs_try_drop(&queue->refs)) return;
  whr_context *context = queue->context;
  whr_lock_take(&queue->lock);
  // A side queue may be taken up again at any moment.
  bool was_last = !whr_queue_try_release(queue) && whr_refs_drop(&queue->refs);
  whr_lock_drop(&queue->lock);
  if (!was_last) return;
  if (!whr_queue_is_side(queue)) retire(queue);
  whr_context_release(context);
}

whr_status whr_queue_get_info(whr_queue *queue, whr_queue_info *out_info) {
  if (WHR_UNLIKELY(!whr_is(queue, WHR_TAG_QUEUE)) && !whr_has_tag(queue, WHR_TAG_INHERITED_QUEUE))
    WHR_CHECK_HANDLE(queue, QUEUE);
  whr_queue_info info = {sizeof info, queue->context, queue->device,
                         queue->flags & ~WHR_QUEUE_TIMED};
  return whr_write_struct(out_info, info);
}

whr_status whr_queue_set_user_data(whr_queue *queue, void *data, void (*dispose)(void *data)) {
  WHR_CHECK_HANDLE(queue, QUEUE);
  WHR_CHECK_POINTER(data);
  whr_lock_take(&queue->lock);
  bool vacant = !queue->user_data || (queue->user_data == data && !queue->dispose);
  if (vacant) {
    queue->user_data = data;
    queue->dispose = dispose;
  }
  whr_lock_drop(&queue->lock);
  return vacant ? WHR_OK : whr_fail(WHR_ERROR_INVALID_VALUE, "the queue already has user data");
}

whr_status whr_queue_get_user_data(whr_queue *queue, void **out_data) {
  WHR_CLEAR_OUT(out_data);
  WHR_CHECK_HANDLE(queue, QUEUE);
  whr_lock_take(&queue->lock);
  *out_data = queue->user_data;
  whr_lock_drop(&queue->lock);
  return WHR_OK;
}

whr_status whr_queue_flush(whr_queue *queue) {
  WHR_CHECK_HANDLE(queue, QUEUE);
  whr_status status = whr_context_check_alive(queue->context);
  whr_lock_take(&queue->lock);
  if (status == WHR_OK && queue->shared) status = whr_stream_admit_native(queue);
  for (size_t i = 0; status == WHR_OK && i < queue->stream_count; i++)
    status = whr_stream_flush(queue, &queue->streams[i]);
  if (status == WHR_OK) whr_queue_poll(queue);
  whr_lock_drop(&queue->lock);
  return status;
}

whr_status whr_queue_query(whr_queue *queue, bool *out_idle) {
  WHR_CLEAR_OUT(out_idle);
  WHR_CHECK_HANDLE(queue, QUEUE);
  whr_lock_take(&queue->lock);
  whr_status status = whr_queue_poll_all(queue);
  *out_idle = status == WHR_OK && whr_queue_is_idle(queue);
  whr_lock_drop(&queue->lock);
  return status;
}

whr_status whr_queue_wait(whr_queue *queue) {
  WHR_CHECK_HANDLE(queue, QUEUE);
  if (WHR_UNLIKELY(queue->recording))
    return whr_fail(WHR_ERROR_RECORDING, "a queue cannot be waited for while it records a graph");
  uint64_t start = WHR_UNLIKELY(whr_tracing) ? whr_nanoseconds() : 0;
  whr_lock_take(&queue->lock);
  whr_status status = queue->parked ? whr_parking_wait(queue) : WHR_OK;
  if (status == WHR_OK && queue->shared)
    whr_insisting(queue, status, whr_stream_admit_native(queue));
  if (status == WHR_OK) status = whr_queue_finish(queue);
  whr_lock_drop(&queue->lock);
  if (WHR_UNLIKELY(start)) whr_timeline_waited(queue->context, "wait for queue", start);
  WHR_TRY(status);
  whr_memory_tend(queue->context);
  return whr_queue_take_error(queue);
}
