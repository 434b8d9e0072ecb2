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

whr_status nv_event_take(nv_site *site, bool timed, whr_plugin_event **out_event) {
  pthread_mutex_lock(&site->lock);
  whr_plugin_event *event = site->idle_events[timed];
  if (event) site->idle_events[timed] = event->next;
  pthread_mutex_unlock(&site->lock);
  if (!event) return create_event(site, timed, out_event);
  *out_event = event;
  return WHR_OK;
}

void nv_event_destroy(whr_plugin_event *event) {
  nv_site *site = event->site;
  if (event->imported) {
    NV_ENTER(site->handle);
    free_event(event);
    return;
  }
  if (event->anchor) nv_clock_unstamp(event);
  whr_plugin_event **idle = &site->idle_events[event->start != NULL];
  pthread_mutex_lock(&site->lock);
  event->next = *idle;
  *idle = event;
  pthread_mutex_unlock(&site->lock);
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
  nv_fail_call(call, result);
  return WHR_ERROR_DEVICE_LOST;
}

whr_status nv_event_wait(whr_plugin_event *event) {
  NV_ENTER(event->site->handle);
  return nv_check_outcome("cuEventSynchronize", nv.cuEventSynchronize(event->handle));
}

whr_status nv_event_query(whr_plugin_event *event, bool *out_finished) {
  NV_ENTER(event->site->handle);
  CUresult result = nv.cuEventQuery(event->handle);
  *out_finished = result == CUDA_SUCCESS;
  return result == CUDA_ERROR_NOT_READY ? WHR_OK : nv_check_outcome("cuEventQuery", result);
}
