#include "event.h"

#include <stdlib.h>

static void free_event(whr_plugin_event *event) {
  if (event->handle && !event->borrowed) NV_RELEASE(cuEventDestroy, event->handle);
  if (event->start) NV_RELEASE(cuEventDestroy, event->start);
  free(event);
}

static whr_status create_event(nv_site *site, bool timed, whr_plugin_event **out_event) {
  whr_plugin_event *event = calloc(1, sizeof *event);
  if (!event) return nv_out_of_memory("an event");
  event->site = site;
  whr_status status =
      NV_CHECK(cuEventCreate, &event->handle, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
  if (status == WHR_OK && timed) status = NV_CHECK(cuEventCreate, &event->start, CU_EVENT_DEFAULT);
  if (status == WHR_OK)
    *out_event = event;
  else
    free_event(event);
  return status;
}

whr_status nv_event_take_from_site(nv_site *site, nv_event_cache *cache, bool timed,
                                   whr_plugin_event **out_event) {
  pthread_mutex_lock(&site->lock);
  whr_plugin_event *event = site->idle_events[timed];
  if (event) site->idle_events[timed] = event->next;
  pthread_mutex_unlock(&site->lock);
  if (!event) WHR_TRY(create_event(site, timed, &event));
  event->cache = cache;
  *out_event = event;
  return WHR_OK;
}

void nv_event_cache_close(nv_site *site, nv_event_cache *cache) {
  whr_plugin_event *lists[] = {cache->idle, cache->returned};
  pthread_mutex_lock(&site->lock);
  for (size_t i = 0; i < 2; i++)
    for (whr_plugin_event *event = lists[i], *next; event; event = next) {
      whr_plugin_event **idle = &site->idle_events[event->start != NULL];
      next = event->next;
      event->next = *idle;
      *idle = event;
    }
  pthread_mutex_unlock(&site->lock);
}

static void give_back(whr_plugin_event *event) {
  nv_event_cache *cache = event->cache;
  event->next = atomic_load_explicit(&cache->returned, memory_order_relaxed);
  while (!atomic_compare_exchange_weak(&cache->returned, &event->next, event)) continue;
}

static __attribute__((noinline)) void destroy_generally(whr_plugin_event *event) {
  if (event->imported) {
    NV_ENTER(event->site->handle);
    free_event(event);
  } else {
    nv_clock_unstamp(event);
    give_back(event);
  }
}

void nv_event_destroy(whr_plugin_event *event) {
  if (event->imported || event->anchor)
    destroy_generally(event);
  else
    give_back(event);
}

void nv_events_clear(nv_site *site) {
  for (int timed = 0; timed < 2; timed++)
    for (whr_plugin_event *event = site->idle_events[timed], *next; event; event = next) {
      next = event->next;
      free_event(event);
    }
}

whr_status nv_event_import(whr_plugin_context *context, void *handle, bool owned,
                           whr_plugin_event **out_event) {
  whr_plugin_event *event = malloc(sizeof *event);
  if (!event) return nv_out_of_memory("an event");
  *event = (whr_plugin_event){
      .handle = handle, .site = context->sites, .imported = true, .borrowed = !owned};
  *out_event = event;
  return WHR_OK;
}

whr_status nv_check_outcome(const char *call, CUresult result) {
  if (result == CUDA_SUCCESS) return WHR_OK;
  return nv_fail_as(WHR_ERROR_DEVICE_LOST, call, result);
}

whr_status nv_check_wait(const char *call, CUresult result) {
  // The program is capturing a graph, which forbids waits. No command has failed.
  if (result >= CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
      result <= CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD)
    return nv_fail_as(WHR_ERROR_RECORDING, call, result);
  return nv_check_outcome(call, result);
}

whr_status nv_event_wait(whr_plugin_event *event) {
  NV_ENTER(event->site->handle);
  return nv_check_wait("cuEventSynchronize", nv.cuEventSynchronize(event->handle));
}

whr_status nv_event_query(whr_plugin_event *event, bool *out_finished) {
  NV_ENTER(event->site->handle);
  CUresult result = nv.cuEventQuery(event->handle);
  *out_finished = result == CUDA_SUCCESS;
  return result == CUDA_ERROR_NOT_READY ? WHR_OK : nv_check_wait("cuEventQuery", result);
}
