// Times for profiles.
//
// CUDA tells only the distance between two events, as a float of milliseconds, which an hour after
// a fixed origin would be good to 0.2 ms. So commands are timed from an anchor that is at most a
// second older than their submission, and each anchor from the one before.
#include "event.h"

#include <stdlib.h>
#include <time.h>

static const uint64_t anchor_life = 1000000000;

struct nv_anchor {
  CUevent handle;
  size_t references;
  uint64_t made;       ///< on the host's clock
  uint64_t time;       ///< on the device's, once `previous` is NULL
  nv_anchor *previous; ///< a reference; its own `time` is known
};

static uint64_t host_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void release(nv_anchor *anchor) {
  while (anchor && --anchor->references == 0) {
    nv_anchor *previous = anchor->previous;
    NV_RELEASE(cuEventDestroy, anchor->handle);
    free(anchor);
    anchor = previous;
  }
}

// Moves `*time` on by the distance, which may be negative.
static whr_status add_distance(CUevent from, CUevent to, uint64_t *time) {
  float milliseconds = 0;
  NV_TRY(cuEventElapsedTime, &milliseconds, from, to);
  *time += (uint64_t)(int64_t)((double)milliseconds * 1e6);
  return WHR_OK;
}

static whr_status resolve(nv_anchor *anchor) {
  NV_TRY(cuEventSynchronize, anchor->handle);
  if (!anchor->previous) return WHR_OK;
  uint64_t time = anchor->previous->time;
  WHR_TRY(add_distance(anchor->previous->handle, anchor->handle, &time));
  anchor->time = time;
  release(anchor->previous);
  anchor->previous = NULL;
  return WHR_OK;
}

static whr_status renew(nv_site *site) {
  if (site->anchor) {
    // Its stream may share a channel with a busy one, and a submit must not wait.
    if (nv.cuEventQuery(site->anchor->handle) == CUDA_ERROR_NOT_READY) return WHR_OK;
    WHR_TRY(resolve(site->anchor));
  }
  if (!site->clock_stream) NV_TRY(cuStreamCreate, &site->clock_stream, CU_STREAM_NON_BLOCKING);
  CUevent handle;
  NV_TRY(cuEventCreate, &handle, CU_EVENT_DEFAULT);
  nv_anchor *anchor = malloc(sizeof *anchor);
  whr_status status =
      anchor ? NV_CHECK(cuEventRecord, handle, site->clock_stream) : nv_out_of_memory("a profile");
  if (status != WHR_OK) {
    NV_RELEASE(cuEventDestroy, handle);
    free(anchor);
    return status;
  }
  uint64_t now = host_time();
  *anchor = (nv_anchor){handle, 1, now, now, site->anchor};
  site->anchor = anchor;
  return WHR_OK;
}

whr_status nv_clock_stamp(whr_plugin_event *event) {
  nv_site *site = event->site;
  pthread_mutex_lock(&site->clock_lock);
  bool fresh = site->anchor && host_time() - site->anchor->made < anchor_life;
  whr_status status = fresh ? WHR_OK : renew(site);
  if (status == WHR_OK) {
    event->anchor = site->anchor;
    event->anchor->references++;
    event->submitted = host_time();
  }
  pthread_mutex_unlock(&site->clock_lock);
  return status;
}

void nv_clock_unstamp(whr_plugin_event *event) {
  NV_ENTER(event->site->handle);
  pthread_mutex_lock(&event->site->clock_lock);
  release(event->anchor);
  pthread_mutex_unlock(&event->site->clock_lock);
  event->anchor = NULL;
}

void nv_clock_clear(nv_site *site) {
  release(site->anchor);
  if (site->clock_stream) NV_RELEASE(cuStreamDestroy, site->clock_stream);
}

whr_status nv_event_get_times(whr_plugin_event *event, whr_plugin_times *out_times) {
  nv_anchor *anchor = event->anchor;
  if (!anchor) return nv_fail(WHR_ERROR_UNSUPPORTED, "a CUevent of the program's has no start");
  NV_ENTER(event->site->handle);
  NV_TRY(cuEventSynchronize, anchor->handle); // before the lock, which submits take
  pthread_mutex_lock(&event->site->clock_lock);
  whr_status status = resolve(anchor);
  pthread_mutex_unlock(&event->site->clock_lock);
  WHR_TRY(status);

  uint64_t start = anchor->time, submit = anchor->time + (event->submitted - anchor->made);
  WHR_TRY(add_distance(anchor->handle, event->start, &start));
  uint64_t end = start;
  WHR_TRY(add_distance(event->start, event->handle, &end));
  *out_times = (whr_plugin_times){submit < start ? submit : start, start, end};
  return WHR_OK;
}
