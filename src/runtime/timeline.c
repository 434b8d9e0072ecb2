#include "runtime/timeline.h"

#include "image/titles.h"
#include "runtime/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/// A command that the driver has been given. Guarded by its queue's lock.
struct whr_timed {
  uint64_t position, flow, issued;
  whr_event *owner; ///< of the two below, or NULL if they are ours
  whr_plugin_event *first, *last;
  const char *category;
  whr_trace_arg size;
  whr_timed *prev, *next;
  char name[];
};

static whr_trace_slice describe(const whr_command *command) {
  if (!command->instance)
    return (whr_trace_slice){command->name, command->name,
                             .args = {{command->size ? "bytes" : NULL, NULL, command->size}}};
  const whr_range *range = command->data;
  uint64_t items = 1;
  for (uint32_t d = 0; d < range->dimensions; d++) items *= range->global[d];
  return (whr_trace_slice){"kernel", whr_signature_title(command->instance->checker.signature),
                           .args = {{"work-items", NULL, items}}};
}

static void free_timed(const whr_queue *queue, whr_timed *timed) {
  if (timed->owner) {
    timed->owner->timed = NULL;
  } else {
    if (timed->first) queue->context->plugin->event_destroy(timed->first);
    if (timed->last) queue->context->plugin->event_destroy(timed->last);
  }
  free(timed);
}

static whr_status issue_timed(whr_queue *queue, whr_stream *stream, const whr_command *command,
                              whr_event *event, whr_trace_slice *slice) {
  static _Atomic uint64_t last_flow;
  size_t name_size = strlen(slice->name) + 1;
  whr_timed *timed = malloc(sizeof *timed + name_size);
  if (!timed) return whr_fail_no_memory();
  *timed = (whr_timed){.owner = event, .category = slice->category, .size = slice->args[0]};
  memcpy(timed->name, slice->name, name_size);
  whr_command_events events = event ? (whr_command_events){&event->handle, &event->first}
                                    : (whr_command_events){&timed->last, &timed->first};
  timed->issued = whr_nanoseconds();
  whr_status status = command->issue(queue, stream, command, events);
  if (status != WHR_OK) {
    free_timed(queue, timed);
    return status;
  }
  timed->first = *events.first;
  timed->last = *events.last;
  timed->position = stream->submitted;
  timed->flow = slice->flow_out = atomic_fetch_add(&last_flow, 1) + 1;
  if (event) event->timed = timed;
  DL_APPEND(stream->timed, timed);
  // A checkpoint inside the command may have seen it end.
  whr_timeline_reached(queue, stream);
  return WHR_OK;
}

whr_status whr_timeline_issue(whr_queue *queue, whr_stream *stream, const whr_command *command,
                              whr_event *event) {
  whr_trace_slice slice = describe(command);
  slice.start = whr_nanoseconds();
  WHR_TRY(whr_queue_is_timed(queue)
              ? issue_timed(queue, stream, command, event, &slice)
              : command->issue(queue, stream, command, whr_submit_events(queue, stream, event)));
  slice.end = whr_nanoseconds();
  slice.category = "submit";
  whr_trace_write(&slice);
  return WHR_OK;
}

void whr_timeline_inherit(whr_event *event) {
  event->timed->owner = NULL;
  event->handle = event->first = NULL;
}

static uint64_t track_of(const whr_queue *queue, whr_stream *stream) {
  if (stream->track) return stream->track;
  char name[256];
  (void)snprintf(name, sizeof name, "%s %" PRIu64 ".%td on " WHR_DEVICE_FORMAT,
                 whr_queue_is_side(queue) ? "buffer moves" : "queue", queue->streams->id,
                 stream - queue->streams, WHR_DEVICE_ARGS(queue->device));
  return stream->track = whr_trace_add_track(name);
}

// The device has its own clock, so each command is placed by how long after its submit it ran.
static void write_run(whr_queue *queue, whr_stream *stream, const whr_timed *timed) {
  whr_context *context = queue->context;
  whr_plugin_times first, last;
  if (atomic_load(&context->lost) ||
      whr_call(context, event_get_times, timed->last, &last) != WHR_OK)
    return;
  first = last;
  if (timed->first && whr_call(context, event_get_times, timed->first, &first) != WHR_OK) return;
  uint64_t start = timed->issued + (first.start - first.submit);
  // That is a little uncertain, and a viewer drops slices that overlap.
  if (start < stream->track_end) start = stream->track_end;
  stream->track_end = start + (last.end > first.start ? last.end - first.start : 1);
  whr_trace_write(&(whr_trace_slice){timed->category, timed->name, track_of(queue, stream), start,
                                     stream->track_end, .flow_in = timed->flow,
                                     .args = {timed->size}});
}

static void take_oldest(whr_queue *queue, whr_stream *stream, bool has_run) {
  whr_timed *timed = stream->timed;
  DL_DELETE(stream->timed, timed);
  if (has_run) write_run(queue, stream, timed);
  free_timed(queue, timed);
}

void whr_timeline_reached(whr_queue *queue, whr_stream *stream) {
  while (stream->timed && stream->timed->position <= stream->finished)
    take_oldest(queue, stream, true);
}

void whr_timeline_poll(whr_queue *queue, whr_stream *stream) {
  if (atomic_load(&queue->context->lost) || whr_stream_flush(queue, stream) != WHR_OK) return;
  while (stream->timed) {
    bool finished = false;
    (void)whr_call(queue->context, event_query, stream->timed->last, &finished);
    if (!finished) return;
    take_oldest(queue, stream, true);
  }
}

void whr_timeline_close(whr_queue *queue, whr_stream *stream) {
  bool has_run = !atomic_load(&queue->context->lost) && whr_stream_flush(queue, stream) == WHR_OK &&
                 whr_call(queue->context, event_wait, stream->timed->prev->last) == WHR_OK;
  while (stream->timed) take_oldest(queue, stream, has_run);
}

void whr_timeline_waited(whr_context *context, const char *name, uint64_t start) {
  whr_trace_write(&(whr_trace_slice){"wait", name, .start = start, .end = whr_nanoseconds()});
  if (!context) return;
  // Nobody waits for the queues that it followed, such as the one that moves buffers.
  whr_lock_take(&context->queues_lock);
  for (whr_queue *queue = context->queues; queue; queue = queue->next) {
    whr_lock_take(&queue->lock);
    for (size_t i = 0; i < queue->stream_count; i++)
      if (queue->streams[i].timed) whr_timeline_poll(queue, &queue->streams[i]);
    whr_lock_drop(&queue->lock);
  }
  whr_lock_drop(&context->queues_lock);
}
