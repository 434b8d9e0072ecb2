#include "runtime/parking.h"
#include "runtime/timeline.h"

#include <stdlib.h>

// Enough that a program which keeps a batch of events allocates none once warm.
enum { MAX_SPARE_EVENTS = 1024 };

static void add_spare(whr_queue *queue, whr_event *event) {
  event->tag = WHR_TAG_DEAD;
  event->next_spare = queue->spare_events;
  queue->spare_events = event;
  queue->spare_count++;
}

whr_status whr_event_create(whr_queue *queue, whr_event **out_event) {
  if (!queue->spare_events) {
    whr_event *event = whr_calloc_lines(sizeof *event);
    if (!event) return whr_fail_no_memory();
    event->queue = queue;
    queue->event_count++;
    add_spare(queue, event);
  }
  *out_event = whr_event_take_spare(queue);
  (*out_event)->stream = NULL;
  return WHR_OK;
}

void whr_event_discard(whr_event *event) {
  whr_queue *queue = event->queue;
  if (event->timed) whr_timeline_inherit(event);
  if (event->handle) queue->context->plugin->event_destroy(event->handle);
  if (event->first) queue->context->plugin->event_destroy(event->first);
  if (event->failure.status != WHR_OK) whr_failure_clear(&event->failure);
  if (queue->spare_count < MAX_SPARE_EVENTS) {
    *event = (whr_event){.queue = queue};
    add_spare(queue, event);
  } else {
    queue->event_count--;
    free(event);
  }
}

void whr_events_free_spares(whr_queue *queue) {
  whr_event *event, *next;
  LL_FOREACH_SAFE2 (queue->spare_events, event, next, next_spare) free(event);
}

whr_status whr_event_expose(whr_event *event) {
  WHR_TRY(whr_context_check_alive(event->queue->context));
  WHR_TRY(whr_event_materialize(event));
  return whr_stream_flush(event->queue, event->stream);
}

bool whr_event_follows(const whr_event *later, const whr_event *earlier) {
  whr_queue *queue = later->queue;
  if (earlier->queue != queue || !queue->context) return false;
  if (!(queue->flags & WHR_QUEUE_OUT_OF_ORDER)) return true;
  whr_lock_take(&queue->lock);
  bool follows =
      later->stream && later->stream == earlier->stream && later->position >= earlier->position;
  whr_lock_drop(&queue->lock);
  return follows;
}

void whr_event_retain(whr_event *event) {
  if (whr_is(event, WHR_TAG_EVENT)) whr_refs_add(&event->refs);
}

// Needs the queue's lock, and drops it.
__attribute__((noinline)) static void end_generally(whr_event *event) {
  whr_queue *queue = event->queue;
  whr_event *previous_step = event->previous_step;
  if (event->parked) whr_parking_forget_event(event->parked);
  if (event->stream && event->stream->tail == event) {
    event->stream->tail = NULL;
    event->stream->eager = event->needed || whr_queue_is_timed(queue);
  }
  whr_event_discard(event);
  bool was_last = queue->kept_by_events && queue->spare_count == queue->event_count;
  if (was_last) queue->kept_by_events = false;
  whr_lock_drop(&queue->lock);
  whr_event_release(previous_step);
  if (was_last) whr_queue_release(queue);
}

// Likewise, for a command that the driver was given, on a user's queue that goes on and does not
// profile.
static void end_plainly(whr_queue *queue, whr_event *event) {
  whr_stream *stream = event->stream;
  whr_plugin_event *handle = event->handle;
  if (stream->tail == event) {
    stream->tail = NULL;
    stream->eager = event->needed;
  }
  event->needed = false;
  event->handle = NULL;
  add_spare(queue, event);
  if (handle) queue->context->plugin->event_destroy(handle);
  whr_lock_drop(&queue->lock);
}

void whr_event_release(whr_event *event) {
  if (!whr_is(event, WHR_TAG_EVENT) || !whr_refs_drop_owned(&event->refs)) return;
  whr_queue *queue = event->queue;
  whr_lock_take(&queue->lock);
  if (WHR_UNLIKELY(!event->stream || event->first ||
                   (queue->flags & (WHR_QUEUE_TIMED | WHR_QUEUE_SIDE)) || queue->kept_by_events ||
                   queue->spare_count >= MAX_SPARE_EVENTS))
    end_generally(event);
  else
    end_plainly(queue, event);
}

whr_status whr_event_get_queue(whr_event *event, whr_queue **out_queue) {
  WHR_CLEAR_OUT(out_queue);
  WHR_CHECK_TAG(event, EVENT);
  *out_queue = event->queue;
  return WHR_OK;
}

// Needs the queue's lock, and drops it while the driver waits.
static whr_status wait_in_driver(whr_event *event) {
  whr_queue *queue = event->queue;
  if (whr_event_is_finished(event)) return WHR_OK;
  whr_status status = whr_event_expose(event);
  // With no mark to be had, it is still its stream's last command, and that wait may need none.
  if (WHR_UNLIKELY(status != WHR_OK))
    return event->handle ? status : whr_stream_finish(queue, event->stream);
  whr_lock_drop(&queue->lock);
  status = whr_call(queue->context, event_wait, event->handle);
  whr_lock_take(&queue->lock);
  if (status == WHR_OK) whr_stream_reached(queue, event->stream, event->position);
  return status;
}

static whr_status wait_locked(whr_event *event) {
  if (event->parked) WHR_TRY(whr_parking_await(event));
  if (!event->stream) return whr_failure_raise(&event->failure);
  whr_status status;
  whr_insisting(event->queue, status, wait_in_driver(event));
  return status;
}

static inline whr_status wait_for(whr_event *event) {
  whr_lock_take(&event->queue->lock);
  whr_status status = wait_locked(event);
  whr_lock_drop(&event->queue->lock);
  return status;
}

WHR_COLD static whr_status wait_and_trace(whr_event *event) {
  uint64_t start = whr_nanoseconds();
  whr_status status = wait_for(event);
  whr_timeline_waited(event->queue->context, "wait for event", start);
  return status;
}

whr_status whr_event_wait(whr_event *event) {
  WHR_CHECK_HANDLE(event, EVENT);
  return WHR_UNLIKELY(whr_tracing) ? wait_and_trace(event) : wait_for(event);
}

static whr_status query_locked(whr_event *event, bool *out_finished) {
  if (event->parked) return WHR_OK;
  if (!event->stream) {
    *out_finished = true;
    return whr_failure_raise(&event->failure);
  }
  if (!whr_event_is_finished(event)) {
    bool finished = false;
    WHR_TRY(whr_event_expose(event));
    WHR_CALL(event->queue->context, event_query, event->handle, &finished);
    if (finished) whr_stream_reached(event->queue, event->stream, event->position);
  }
  *out_finished = whr_event_is_finished(event);
  return WHR_OK;
}

whr_status whr_event_query(whr_event *event, bool *out_finished) {
  WHR_CLEAR_OUT(out_finished);
  WHR_CHECK_HANDLE(event, EVENT);
  whr_lock_take(&event->queue->lock);
  whr_status status = query_locked(event, out_finished);
  whr_lock_drop(&event->queue->lock);
  return status;
}

static whr_status get_times(const whr_event *event, whr_plugin_event *handle,
                            whr_plugin_times *out_times) {
  *out_times = event->task_times;
  return handle ? whr_call(event->queue->context, event_get_times, handle, out_times) : WHR_OK;
}

whr_status whr_event_get_profile(whr_event *event, whr_event_profile *out_profile) {
  WHR_CHECK_HANDLE(event, EVENT);
  if (!(event->queue->flags & WHR_QUEUE_PROFILING))
    return whr_fail(WHR_ERROR_INVALID_VALUE,
                    "the event has no profile: create its queue with WHR_QUEUE_PROFILING");
  WHR_TRY(whr_event_wait(event));
  // A host task after device steps is left out, as it is on another clock.
  const whr_event *closing = !event->handle && event->previous_step ? event->previous_step : event;
  whr_event *opening = event;
  while (opening->previous_step) WHR_TRY(whr_event_wait(opening = opening->previous_step));
  whr_plugin_times first, last;
  WHR_TRY(get_times(opening, opening->handle && opening->first ? opening->first : opening->handle,
                    &first));
  WHR_TRY(get_times(closing, closing->handle, &last));
  whr_event_profile profile = {sizeof profile, first.submit, first.start, last.end};
  return whr_write_struct(out_profile, profile);
}
