#include "runtime/submit.h"

#include "runtime/graph.h"
#include "runtime/parking.h"
#include "runtime/timeline.h"

whr_status whr_deps_judge(const whr_deps *deps, size_t index, whr_status status) {
  if (status == WHR_OK) return status;
  // A failed event has ended, and so has all work of a lost context. After any other failure of
  // the driver the order is not known to hold.
  if (index >= deps->count - deps->order_only &&
      (status == WHR_ERROR_DEVICE_LOST || whr_event_has_failed(deps->events[index])))
    return WHR_OK;
  return whr_fail_in(status, "dependency %zu", index);
}

static whr_status prepare_sibling(whr_event *event, bool *must_park) {
  whr_status status = WHR_OK;
  whr_lock_take(&event->queue->lock);
  if (event->parked)
    *must_park = true;
  else if (!event->stream)
    status = whr_failure_raise(&event->failure);
  else if (!whr_event_is_finished(event))
    status = whr_event_expose(event);
  else if (event->handle && event->stream->flushed == WHR_UNFLUSHED_MARK)
    status = whr_stream_flush(event->queue, event->stream); // marked while a wait was under way
  whr_lock_drop(&event->queue->lock);
  return status;
}

static whr_status prepare_one(whr_queue *queue, whr_event *event, bool *must_park) {
  WHR_CHECK_TAG(event, EVENT);
  if (WHR_UNLIKELY(event->recorded)) return whr_graph_spread(queue, event);
  if (event->queue == queue) return WHR_OK;
  if (event->queue->context == queue->context) return prepare_sibling(event, must_park);
  bool finished;
  WHR_TRY(whr_event_query(event, &finished));
  *must_park |= !finished;
  return WHR_OK;
}

whr_status whr_deps_prepare(whr_queue *queue, whr_deps *deps) {
  if (deps->count && !deps->events) return whr_fail(WHR_ERROR_INVALID_VALUE, "deps is NULL");
  for (size_t i = 0; i < deps->count; i++)
    WHR_TRY(whr_deps_judge(deps, i, prepare_one(queue, deps->events[i], &deps->must_park)));
  return WHR_OK;
}

static whr_status wait_for(whr_queue *queue, whr_stream *stream, whr_plugin_event *event) {
  WHR_TRY(whr_stream_close_tail(stream));
  WHR_CALL(queue->context, stream_wait_event, stream->handle, event);
  whr_stream_advance(queue, stream);
  return WHR_OK;
}

static whr_status choose_stream(whr_queue *queue, const whr_deps *deps, whr_stream **out_stream) {
  *out_stream = whr_submit_pick_stream(queue, deps->count, deps->events);
  if (*out_stream) return WHR_OK;
  *out_stream = &queue->streams[queue->stream_count];
  return whr_stream_open(queue, NULL);
}

static whr_status wait_for_dep(whr_queue *queue, whr_stream *stream, whr_event *event) {
  if (event->queue->context != queue->context) return WHR_OK; // the host has seen it finish
  if (event->queue == queue) {
    if (!event->stream) return whr_failure_raise(&event->failure);
    if (event->stream == stream || whr_event_is_finished(event)) return WHR_OK;
    WHR_TRY(whr_event_expose(event));
  }
  // Another queue's event was prepared: it has its handle, or had finished and never gets one.
  if (!event->handle || !event->stream) return WHR_OK;
  // Every reader of a buffer follows its upload, and only the first needs to say so.
  struct whr_known_wait *known = &stream->waits[event->stream->id % WHR_KNOWN_WAITS];
  if (known->stream_id == event->stream->id && known->position >= event->position) return WHR_OK;
  WHR_TRY(wait_for(queue, stream, event->handle));
  *known = (struct whr_known_wait){event->stream->id, event->position};
  return WHR_OK;
}

static whr_status join_streams(whr_queue *queue) {
  for (size_t i = 1; i < queue->stream_count; i++) {
    whr_stream *other = &queue->streams[i];
    if (whr_stream_is_idle(other)) continue;
    whr_plugin_event *mark;
    WHR_TRY(whr_stream_mark(queue, other, &mark));
    whr_status status = whr_stream_flush(queue, other);
    if (status == WHR_OK) status = wait_for(queue, queue->streams, mark);
    queue->context->plugin->event_destroy(mark);
    WHR_TRY(status);
  }
  return WHR_OK;
}

// Each other stream waits for the barrier when it next gets a command.
static whr_status raise_barrier(whr_queue *queue) {
  whr_plugin_event *mark;
  WHR_TRY(whr_stream_mark(queue, queue->streams, &mark));
  if (queue->barrier) queue->context->plugin->event_destroy(queue->barrier);
  queue->barrier = mark;
  queue->barrier_position = queue->streams[0].submitted;
  for (size_t i = 1; i < queue->stream_count; i++) queue->streams[i].behind_barrier = true;
  return whr_stream_flush(queue, queue->streams);
}

whr_status whr_submit_share(whr_queue *queue) {
  if (queue->shared) return WHR_OK;
  WHR_TRY(whr_context_check_alive(queue->context));
  WHR_TRY(join_streams(queue));
  WHR_TRY(whr_stream_close_tail(queue->streams));
  WHR_TRY(whr_stream_admit_native(queue));
  queue->shared = true;
  whr_queue_choose_path(queue);
  return WHR_OK;
}

static bool is_barrier_up(const whr_queue *queue) {
  return queue->barrier_position > queue->streams[0].finished;
}

whr_status whr_submit_order(whr_queue *queue, const whr_command *command, const whr_deps *deps,
                            whr_stream **out_stream) {
  bool out_of_order = queue->flags & WHR_QUEUE_OUT_OF_ORDER;
  whr_stream *stream = queue->streams;
  WHR_TRY(whr_context_check_alive(queue->context));
  if (WHR_UNLIKELY(queue->shared))
    WHR_TRY(whr_stream_admit_native(queue));
  else if (out_of_order && !command->is_barrier)
    WHR_TRY(choose_stream(queue, deps, &stream));
  if (stream->behind_barrier && is_barrier_up(queue)) {
    WHR_TRY(whr_stream_flush(queue, queue->streams));
    WHR_TRY(wait_for(queue, stream, queue->barrier));
  }
  stream->behind_barrier = false;
  for (size_t i = 0; i < deps->count; i++)
    WHR_TRY(whr_deps_judge(deps, i, wait_for_dep(queue, stream, deps->events[i])));
  if (out_of_order && command->is_barrier) {
    WHR_TRY(join_streams(queue));
    WHR_TRY(raise_barrier(queue));
  }
  *out_stream = stream;
  return WHR_OK;
}

whr_status whr_submit_issue(whr_queue *queue, whr_stream *stream, const whr_command *command,
                            whr_event *event) {
  WHR_TRY(whr_stream_close_tail(stream));
  whr_command_events events = whr_submit_events(queue, stream, event);
  if (command->issue) {
    WHR_TRY(WHR_UNLIKELY(whr_tracing) ? whr_timeline_issue(queue, stream, command, event)
                                      : command->issue(queue, stream, command, events));
  } else if (events.last) {
    WHR_TRY(whr_stream_mark(queue, stream, events.last));
    whr_stream_advance(queue, stream);
  }
  if (command->writes_host) whr_stream_note_host_write(queue, stream);
  if (event) whr_event_place(event, stream);
  // The command was taken, so this failure is not its own. The next wait fences again and sees it.
  if (WHR_UNLIKELY(queue->shared) && queue->context->plugin->stream_fence)
    (void)whr_call(queue->context, stream_fence, stream->handle);
  return WHR_OK;
}

bool whr_submit_must_wait_on_host(const whr_queue *queue, const whr_command *command,
                                  const whr_deps *deps) {
  if (command->is_host_task) return true;
  // Only a copy writes ordinary memory, so with none unfinished an early read is harmless.
  if (!command->reads_host || !(queue->device->desc.flags & WHR_PLUGIN_DEVICE_READS_HOST_EARLY) ||
      !atomic_load(&queue->context->host_writers))
    return false;
  if (queue->flags & WHR_QUEUE_OUT_OF_ORDER) return deps->count || is_barrier_up(queue);
  return deps->count || !whr_stream_is_idle(queue->streams);
}

static bool must_park(const whr_queue *queue, const whr_command *command, const whr_deps *deps) {
  if (deps->must_park || whr_submit_must_wait_on_host(queue, command, deps)) return true;
  if (!queue->parked) return false;
  if (!(queue->flags & WHR_QUEUE_OUT_OF_ORDER) || command->is_barrier || queue->parked_barrier)
    return true;
  for (size_t i = 0; i < deps->count; i++)
    if (deps->events[i]->queue == queue && deps->events[i]->parked) return true;
  return false;
}

whr_status whr_submit_locked(whr_queue *queue, const whr_command *command, const whr_deps *deps,
                             whr_event **out_event) {
  if (WHR_UNLIKELY(deps->draft || (queue->recording && !deps->runs)))
    return whr_graph_record(queue, command, deps, out_event);
  whr_event *event = NULL;
  if (out_event) WHR_TRY(whr_event_create(queue, &event));
  whr_status status;
  if (WHR_UNLIKELY(must_park(queue, command, deps))) {
    status = whr_parking_add(queue, command, deps, event);
  } else {
    whr_stream *stream = NULL;
    status = whr_submit_order(queue, command, deps, &stream);
    if (status == WHR_OK) status = whr_submit_issue(queue, stream, command, event);
  }
  if (event && status == WHR_OK)
    *out_event = event;
  else if (event)
    whr_event_discard(event);
  return status;
}

static whr_status submit_once(whr_queue *queue, const whr_command *command, whr_deps deps,
                              whr_event **out_event) {
  WHR_TRY(whr_deps_prepare(queue, &deps));
  whr_lock_take(&queue->lock);
  whr_status status = whr_submit_locked(queue, command, &deps, out_event);
  if (WHR_UNLIKELY(queue->shared) && status == WHR_OK) whr_parking_settle(queue);
  whr_lock_drop(&queue->lock);
  return status;
}

whr_status whr_submit(whr_queue *queue, const whr_command *command, const whr_deps *deps,
                      whr_event **out_event) {
  whr_status status;
  return whr_with_room(queue->context, status, submit_once(queue, command, *deps, out_event));
}

static whr_status barrier(whr_queue *queue, const whr_deps *deps, whr_event **out_event) {
  WHR_CHECK_HANDLE(queue, QUEUE);
  return whr_submit(queue, &(whr_command){.is_barrier = true}, deps, out_event);
}

whr_status whr_queue_barrier(whr_queue *queue, size_t dep_count, whr_event *const *deps,
                             whr_event **out_event) {
  return whr_submit_result(barrier(queue, WHR_DEPS(dep_count, deps), out_event), out_event);
}
