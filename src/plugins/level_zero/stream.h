// A stream is one immediate command list.
//
// From API 1.7 the driver keeps it in order. Before that a list orders only the starts of its
// commands, so the stream is chained: each command signals an event that the next one waits for.
//
// The stream holds the events that it signals, oldest first. When one has been signalled, the
// commands that signal or wait for the earlier ones have finished, and the stream lets those go.
// To keep that cheap it asks about one checkpoint, and once that has passed, moves it to the end.
#ifndef WHERRY_LEVEL_ZERO_STREAM_H
#define WHERRY_LEVEL_ZERO_STREAM_H

#include "context.h"

// No lock: the runtime makes one call at a time.
struct whr_plugin_stream {
  ze_command_list_handle_t list;
  bool chained;
  bool borrowed;                // the program destroys the list
  uint32_t wait_count;          // 1 once a chained stream has a command, else 0
  ze_event_handle_t previous;   // that of the newest event
  whr_plugin_event *spare;      // unsignalled, for the next commands
  whr_plugin_event *newest;     // `&origin` at first
  whr_plugin_event origin;      // no real event: its `next` is the oldest one held
  whr_plugin_event *flushed;    // the newest at the last flush
  whr_plugin_event *checkpoint; // that of some flush, not yet seen to finish; or NULL
  whr_plugin_event *farewell;   // set aside, so that the last wait needs no memory
  whr_plugin_context *context;
  whr_plugin_device *device;
  lz_shelf *shelf;
  whr_plugin_stream
      *helper; // a list of streams on other devices, for memory that this cannot reach
};

whr_status lz_stream_create(whr_plugin_context *context, whr_plugin_device *device, uint64_t flags,
                            whr_plugin_stream **out_stream);
whr_status lz_stream_import(whr_plugin_context *context, whr_plugin_device *device, uint64_t flags,
                            void *handle, bool owned, whr_plugin_stream **out_stream);
whr_status lz_stream_fence(whr_plugin_stream *stream);
void lz_stream_destroy(whr_plugin_stream *stream);
whr_status lz_stream_mark(whr_plugin_stream *stream, whr_plugin_event **out_event);
whr_status lz_stream_wait_event(whr_plugin_stream *stream, whr_plugin_event *event);
whr_status lz_stream_flush(whr_plugin_stream *stream);

/// A mark that also waits for `awaited`, an event of another stream. Either event may be NULL.
whr_status lz_stream_join(whr_plugin_stream *stream, whr_plugin_event *awaited,
                          whr_plugin_event **out_event);

// A command is appended in three steps. `lz_stream_prepare` makes `stream->spare` the event that it
// will signal. The driver's call signals that and waits for `wait_count` events at `&previous`. If
// it succeeds, `lz_stream_commit` follows; if not, nothing needs undoing.

whr_status lz_stream_prepare(whr_plugin_stream *stream, bool for_caller);

static inline void lz_event_count(whr_plugin_event *event, unsigned references) {
  event->counted = true;
  atomic_store_explicit(&event->references, references, memory_order_relaxed);
}

static inline void lz_stream_commit(whr_plugin_stream *stream, whr_plugin_event **out_event) {
  whr_plugin_event *event = stream->spare;
  stream->spare = event->next;
  stream->newest->next = event;
  stream->newest = event;
  stream->previous = event->handle;
  stream->wait_count = stream->chained;
  if (out_event) {
    lz_event_count(event, 2);
    *out_event = event;
  }
}

whr_status lz_stream_copy(whr_plugin_stream *stream, void *destination, const void *source,
                          size_t size, whr_plugin_event **out_event);
whr_status lz_stream_fill(whr_plugin_stream *stream, void *destination, const void *pattern,
                          size_t pattern_size, size_t size, whr_plugin_event **out_event);

#endif
