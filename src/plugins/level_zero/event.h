// Pooled events.
//
// An event may be reset only when it has been signalled and every command that waits for it has
// finished. So it is counted: the stream that signals it, the runtime, and each command of another
// stream that waits for it hold a reference, and the last to let go resets it. The pools belong to
// the context, because an event may outlive its stream.
#ifndef WHERRY_LEVEL_ZERO_EVENT_H
#define WHERRY_LEVEL_ZERO_EVENT_H

#include "device.h"

typedef struct lz_pool lz_pool;

/// A context's events of one kind.
typedef struct lz_shelf {
  whr_plugin_context *context;
  bool timed;
  pthread_mutex_t lock; // guards the two below, and so the creation of events
  lz_pool *pools;
  whr_plugin_event *idle; // reset, and held by no stream
} lz_shelf;

struct whr_plugin_event {
  ze_event_handle_t handle;
  lz_shelf *shelf;
  bool imported, borrowed; // the first is in no pool, and the program destroys the second

  // These belong to the stream that has the event; `next` to the shelf while it is idle.
  whr_plugin_event *next;
  bool counted;              // false if it only links a chain: no field below is then in use
  whr_plugin_event *awaited; // another stream's event, held while the command waits for it
  void *staging;             // freed when the command has finished

  atomic_uint references;
  atomic_bool finished; // some thread has seen it signalled

  // Set before the event is shared.
  lz_clock *clock;
  uint64_t submit_ticks;
  whr_plugin_event *opening; // where the times start, if the command is made of several; held

  // The specification does not say when a driver reads a fill's pattern.
  _Alignas(16) unsigned char pattern[LZ_MAX_PATTERN];
};

void lz_shelf_init(lz_shelf *shelf, whr_plugin_context *context, bool timed);
void lz_shelf_destroy(lz_shelf *shelf);

/// Gives a list of a few unsignalled events, from a new pool if none is idle.
whr_status lz_shelf_take(lz_shelf *shelf, whr_plugin_event **out_list);

/// Takes back a list of unsignalled events.
void lz_shelf_put(lz_shelf *shelf, whr_plugin_event *list);

static inline void lz_event_retain(whr_plugin_event *event) {
  atomic_fetch_add_explicit(&event->references, 1, memory_order_relaxed);
}

/// Drops a reference. True if it was the last, and the event is now reset and the caller's to
/// reuse.
bool lz_event_drop(whr_plugin_event *event);

/// Drops a reference, and shelves the event if it was the last. Accepts NULL.
void lz_event_release(whr_plugin_event *event);

whr_status lz_event_import(whr_plugin_context *context, void *handle, bool owned,
                           whr_plugin_event **out_event);
whr_status lz_event_wait(whr_plugin_event *event);

/// The same before something is destroyed, when the runtime cannot be left to ask again.
whr_status lz_event_wait_last(whr_plugin_event *event);
enum { LZ_LAST_TRIES = 16 };

whr_status lz_event_query(whr_plugin_event *event, bool *out_finished);
whr_status lz_event_get_times(whr_plugin_event *event, whr_plugin_times *out_times);

#endif
