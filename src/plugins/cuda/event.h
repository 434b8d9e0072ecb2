// Pooled events, and their times.
//
// A wait captures an event's state at the call, so an event can be recorded again at once.
#ifndef WHR_CUDA_EVENT_H
#define WHR_CUDA_EVENT_H

#include "context.h"

/// A stream's idle events, which spare it the site's lock.
typedef struct nv_event_cache {
  whr_plugin_event *idle;             ///< the stream's alone
  whr_plugin_event *_Atomic returned; ///< by any thread
} nv_event_cache;

// Constant while the runtime has it.
struct whr_plugin_event {
  CUevent handle; ///< after the command
  CUevent start;  ///< before it, if the stream profiles
  nv_site *site;
  nv_event_cache *cache; ///< of its stream
  nv_anchor *anchor;     ///< a reference, if the stream profiles
  uint64_t submitted;    ///< on the host's clock
  bool imported, borrowed;
  whr_plugin_event *next; ///< while idle
};

/// These two need the site's context to be current.
whr_status nv_event_take_from_site(nv_site *site, nv_event_cache *cache, bool timed,
                                   whr_plugin_event **out_event);
void nv_events_clear(nv_site *site);

/// NULL if the stream has no idle event.
static inline whr_plugin_event *nv_event_take(nv_event_cache *cache) {
  whr_plugin_event *event = cache->idle ? cache->idle : atomic_exchange(&cache->returned, NULL);
  if (event) cache->idle = event->next;
  return event;
}

/// Gives the events of a stream that ends to its site.
void nv_event_cache_close(nv_site *site, nv_event_cache *cache);

whr_status nv_event_import(whr_plugin_context *context, void *handle, bool owned,
                           whr_plugin_event **out_event);
whr_status nv_event_wait(whr_plugin_event *event);
whr_status nv_event_query(whr_plugin_event *event, bool *out_finished);
void nv_event_destroy(whr_plugin_event *event);

/// Whatever the code, a failure is a loss.
whr_status nv_check_outcome(const char *call, CUresult result);

/// For what a wait or a query gave.
whr_status nv_check_wait(const char *call, CUresult result);

// ---- clock.c

/// Gives a timed event its anchor and its time of submission. It and `nv_clock_clear` need the
/// site's context to be current.
whr_status nv_clock_stamp(whr_plugin_event *event);
void nv_clock_unstamp(whr_plugin_event *event);
void nv_clock_clear(nv_site *site);

whr_status nv_event_get_times(whr_plugin_event *event, whr_plugin_times *out_times);

#endif
