// Positions in streams: flushing, learning what has finished, and ending holds.
#include "runtime/parking.h"
#include "runtime/timeline.h"

#include <time.h>

// With a mark before its last command, a stream is still flushed within the plugin ABI's 64.
enum { CHECKPOINT_INTERVAL = 62 };

whr_status whr_stream_open(whr_queue *queue, const whr_native_desc *native) {
  whr_context *context = queue->context;
  uint64_t flags = whr_queue_is_timed(queue) ? WHR_PLUGIN_STREAM_PROFILING : 0;
  whr_stream *stream = &queue->streams[queue->stream_count];
  whr_plugin_device *device = queue->device->desc.handle;
  if (native)
    WHR_CALL(context, stream_import, context->handle, device, flags, native->handle,
             native->flags & WHR_NATIVE_TRANSFER, &stream->handle);
  else
    WHR_CALL(context, stream_create, context->handle, device, flags, &stream->handle);
  static _Atomic uint64_t last_id;
  stream->id = atomic_fetch_add(&last_id, 1) + 1;
  stream->budget = CHECKPOINT_INTERVAL;
  stream->eager = flags != 0;
  stream->behind_barrier = queue->barrier != NULL;
  queue->stream_count++;
  return WHR_OK;
}

whr_status whr_stream_admit_native(whr_queue *queue) {
  whr_context *context = queue->context;
  WHR_TRY(whr_context_check_alive(context));
  if (context->plugin->stream_fence) WHR_CALL(context, stream_fence, queue->streams[0].handle);
  whr_stream_advance(queue, queue->streams);
  return WHR_OK;
}

static void drop_fence(whr_queue *queue, whr_stream *stream) {
  if (stream->fence) queue->context->plugin->event_destroy(stream->fence);
  stream->fence = NULL;
}

void whr_streams_close(whr_queue *queue) {
  const whr_plugin *plugin = queue->context->plugin;
  // The plugin waits too, but could not say that the driver refused.
  whr_lock_take(&queue->lock);
  (void)whr_queue_finish(queue);
  whr_lock_drop(&queue->lock);
  if (queue->barrier) plugin->event_destroy(queue->barrier);
  for (size_t i = 0; i < queue->stream_count; i++) {
    whr_stream *stream = &queue->streams[i];
    drop_fence(queue, stream);
    if (stream->timed) whr_timeline_close(queue, stream);
    plugin->stream_destroy(stream->handle);
    whr_stream_reached(queue, stream, stream->submitted);
  }
}

whr_status whr_stream_mark(whr_queue *queue, whr_stream *stream, whr_plugin_event **out_event) {
  whr_plugin_event *event = NULL;
  WHR_CALL(queue->context, stream_mark, stream->handle, &event);
  *out_event = event;
  if (stream->budget > 1) stream->budget--;
  stream->flushed = WHR_UNFLUSHED_MARK;
  return WHR_OK;
}

whr_status whr_stream_flush(whr_queue *queue, whr_stream *stream) {
  if (stream->flushed == stream->submitted) return WHR_OK;
  WHR_CALL(queue->context, stream_flush, stream->handle);
  stream->flushed = stream->submitted;
  return WHR_OK;
}

void whr_stream_checkpoint(whr_queue *queue, whr_stream *stream) {
  stream->budget = CHECKPOINT_INTERVAL;
  // The command was taken, so this failure is not its own. The next wait flushes again and sees it.
  (void)whr_stream_flush(queue, stream);
  if (stream->timed) whr_timeline_poll(queue, stream);
  whr_queue_poll(queue);
}

static bool can_end(const whr_queue *queue, const whr_hold *hold) {
  for (size_t i = 0; i < queue->stream_count; i++)
    if (queue->streams[i].finished < hold->until[i]) return false;
  return true;
}

static void end_holds(whr_queue *queue) {
  while (queue->holds && can_end(queue, queue->holds)) {
    whr_hold *hold = queue->holds;
    DL_DELETE(queue->holds, hold);
    hold->end(queue, hold);
  }
}

void whr_stream_reached(whr_queue *queue, whr_stream *stream, uint64_t position) {
  if (position <= stream->finished) return;
  stream->finished = position;
  if (WHR_UNLIKELY(stream->timed)) whr_timeline_reached(queue, stream);
  if (stream->fence_position <= position) drop_fence(queue, stream);
  if (stream->host_write && stream->host_write <= position) {
    stream->host_write = 0;
    atomic_fetch_sub(&queue->context->host_writers, 1);
  }
  end_holds(queue);
}

void whr_stream_note_host_write(whr_queue *queue, whr_stream *stream) {
  if (whr_stream_is_idle(stream)) return;
  if (!stream->host_write) atomic_fetch_add(&queue->context->host_writers, 1);
  stream->host_write = stream->submitted;
}

// One fence a stream is enough: when it has passed, the next goes in at the stream's end.
static whr_status poll_stream(whr_queue *queue, size_t index, bool for_all) {
  whr_stream *stream = &queue->streams[index];
  if (stream->fence) {
    bool finished = false;
    WHR_TRY(whr_stream_flush(queue, stream));
    WHR_CALL(queue->context, event_query, stream->fence, &finished);
    if (finished) whr_stream_reached(queue, stream, stream->fence_position);
  }
  uint64_t wanted = for_all        ? stream->submitted
                    : queue->holds ? queue->holds->prev->until[index]
                                   : 0;
  if (stream->fence || wanted <= stream->finished) return WHR_OK;
  WHR_TRY(whr_stream_mark(queue, stream, &stream->fence));
  stream->fence_position = stream->submitted;
  return whr_stream_flush(queue, stream);
}

void whr_queue_poll(whr_queue *queue) {
  // After a failure the holds just last longer: until a later poll, a wait, or the queue's end.
  for (size_t i = 0; queue->holds && i < queue->stream_count; i++)
    if (!atomic_load(&queue->context->lost)) (void)poll_stream(queue, i, false);
}

whr_status whr_queue_poll_all(whr_queue *queue) {
  WHR_TRY(whr_context_check_alive(queue->context));
  for (size_t i = 0; i < queue->stream_count; i++) WHR_TRY(poll_stream(queue, i, true));
  return WHR_OK;
}

void whr_queue_hold_issued(whr_queue *queue, whr_hold *hold) {
  for (size_t i = 0; i < WHR_MAX_STREAMS; i++) hold->until[i] = queue->streams[i].submitted;
  DL_APPEND(queue->holds, hold);
  end_holds(queue);
  whr_queue_poll(queue);
}

void whr_queue_hold(whr_queue *queue, whr_hold *hold, whr_hold_end end) {
  hold->end = end;
  if (queue->parked)
    whr_parking_add_hold(queue, hold);
  else
    whr_queue_hold_issued(queue, hold);
}

bool whr_queue_is_idle(const whr_queue *queue) {
  for (size_t i = 0; i < queue->stream_count; i++)
    if (!whr_stream_is_idle(&queue->streams[i])) return false;
  return !queue->parked;
}

bool whr_queue_insist(whr_queue *queue, whr_status *status, unsigned *tries) {
  // Each nap is twice the last, which comes to 1.3 s in all.
  enum { MAX_TRIES = 17, FIRST_NAP_NS = 10000 };
  // The second is the program's own doing: it is having the driver record a graph.
  if (*status == WHR_ERROR_DEVICE_LOST || *status == WHR_ERROR_RECORDING) return false;
  if (*tries == MAX_TRIES) {
    *status = whr_context_note(queue->context,
                               whr_fail_in(WHR_ERROR_DEVICE_LOST, "the driver will not wait"));
    return false;
  }
  whr_lock_drop(&queue->lock);
  nanosleep(&(struct timespec){.tv_nsec = (long)FIRST_NAP_NS << (*tries)++}, NULL);
  whr_lock_take(&queue->lock);
  return true;
}

static whr_status try_finish(whr_queue *queue, whr_stream *stream) {
  whr_context *context = queue->context;
  uint64_t position = stream->submitted;
  whr_plugin_event *mark = NULL;
  WHR_TRY(whr_context_check_alive(context));
  bool can_finish = context->plugin->stream_finish != NULL;
  if (!can_finish) WHR_TRY(whr_stream_mark(queue, stream, &mark));
  whr_status status = mark ? whr_stream_flush(queue, stream) : WHR_OK;
  if (status == WHR_OK) {
    whr_lock_drop(&queue->lock);
    status = can_finish ? whr_call(context, stream_finish, stream->handle)
                        : whr_call(context, event_wait, mark);
    whr_lock_take(&queue->lock);
  }
  if (mark) context->plugin->event_destroy(mark);
  if (status == WHR_OK) whr_stream_reached(queue, stream, position);
  return status;
}

whr_status whr_stream_finish(whr_queue *queue, whr_stream *stream) {
  whr_status status;
  whr_insisting(queue, status, try_finish(queue, stream));
  return status;
}

whr_status whr_queue_finish(whr_queue *queue) {
  // All streams start before any is waited for, so that they overlap. Its wait flushes one again.
  for (size_t i = 1; i < queue->stream_count; i++)
    (void)whr_stream_flush(queue, &queue->streams[i]);
  for (size_t i = 0; i < queue->stream_count; i++)
    if (!whr_stream_is_idle(&queue->streams[i]))
      WHR_TRY(whr_stream_finish(queue, &queue->streams[i]));
  return WHR_OK;
}
