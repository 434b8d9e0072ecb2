#include "event.h"

#include "context.h"

#include <stdlib.h>

enum { POOL_SIZE = 128, BATCH_SIZE = 16 };

// A wait looks up this often, in case it is behind a command of another device that was lost.
#define WAIT_SLICE_NS UINT64_C(200000000)

struct lz_pool {
  lz_pool *next;
  ze_event_pool_handle_t handle;
  uint32_t count;
  whr_plugin_event events[POOL_SIZE];
};

static void destroy_pool(lz_pool *pool) {
  for (uint32_t i = 0; i < pool->count; i++) LZ_RELEASE(zeEventDestroy, pool->events[i].handle);
  LZ_RELEASE(zeEventPoolDestroy, pool->handle);
  free(pool);
}

static whr_status add_pool(lz_shelf *shelf) {
  whr_plugin_context *context = shelf->context;
  lz_pool *pool = calloc(1, sizeof *pool);
  if (!pool) return lz_out_of_memory("an event pool");
  const ze_event_pool_desc_t pool_desc = {
      .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
      .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE |
               (shelf->timed ? ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP : 0),
      .count = POOL_SIZE};
  whr_status status = LZ_CHECK(zeEventPoolCreate, context->handle, &pool_desc,
                               context->device_count, context->handles, &pool->handle);
  if (status != WHR_OK) {
    free(pool);
    return status;
  }
  for (; pool->count < POOL_SIZE; pool->count++) {
    whr_plugin_event *event = &pool->events[pool->count];
    // Host scope is the widest, so it serves the host, other streams and other devices.
    const ze_event_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                  .index = pool->count,
                                  .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                  .wait = ZE_EVENT_SCOPE_FLAG_HOST};
    status = LZ_CHECK(zeEventCreate, pool->handle, &desc, &event->handle);
    if (status != WHR_OK) {
      destroy_pool(pool);
      return status;
    }
    event->shelf = shelf;
    event->next = pool->count + 1 < POOL_SIZE ? event + 1 : NULL;
  }
  pool->next = shelf->pools;
  shelf->pools = pool;
  shelf->idle = pool->events;
  return WHR_OK;
}

void lz_shelf_init(lz_shelf *shelf, whr_plugin_context *context, bool timed) {
  *shelf = (lz_shelf){.context = context, .timed = timed, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void lz_shelf_destroy(lz_shelf *shelf) {
  while (shelf->pools) {
    lz_pool *pool = shelf->pools;
    shelf->pools = pool->next;
    destroy_pool(pool);
  }
  pthread_mutex_destroy(&shelf->lock);
}

whr_status lz_shelf_take(lz_shelf *shelf, whr_plugin_event **out_list) {
  pthread_mutex_lock(&shelf->lock);
  whr_status status = shelf->idle ? WHR_OK : add_pool(shelf);
  if (status == WHR_OK) {
    whr_plugin_event *last = *out_list = shelf->idle;
    for (int taken = 1; taken < BATCH_SIZE && last->next; taken++) last = last->next;
    shelf->idle = last->next;
    last->next = NULL;
  }
  pthread_mutex_unlock(&shelf->lock);
  return status;
}

void lz_shelf_put(lz_shelf *shelf, whr_plugin_event *list) {
  if (!list) return;
  whr_plugin_event *last = list;
  while (last->next) last = last->next;
  pthread_mutex_lock(&shelf->lock);
  last->next = shelf->idle;
  shelf->idle = list;
  pthread_mutex_unlock(&shelf->lock);
}

bool lz_event_drop(whr_plugin_event *event) {
  if (event->counted) {
    if (atomic_fetch_sub_explicit(&event->references, 1, memory_order_acq_rel) != 1) return false;
    if (event->imported) {
      if (!event->borrowed) LZ_RELEASE(zeEventDestroy, event->handle);
      free(event);
      return false;
    }
    lz_event_release(event->opening);
    event->opening = NULL;
    event->counted = false;
  }
  atomic_store_explicit(&event->finished, false, memory_order_relaxed);
  // An event that is not reset is never used again, and goes with its pool.
  return !atomic_load_explicit(&event->shelf->context->lost, memory_order_relaxed) &&
         LZ_CALL(zeEventHostReset, event->handle) == ZE_RESULT_SUCCESS;
}

void lz_event_release(whr_plugin_event *event) {
  if (!event || !lz_event_drop(event)) return;
  event->next = NULL;
  lz_shelf_put(event->shelf, event);
}

whr_status lz_event_import(whr_plugin_context *context, void *handle, bool owned,
                           whr_plugin_event **out_event) {
  whr_plugin_event *event = malloc(sizeof *event);
  if (!event) return lz_out_of_memory("an event");
  *event = (whr_plugin_event){.handle = handle,
                              .shelf = &context->plain_events,
                              .imported = true,
                              .borrowed = !owned,
                              .counted = true,
                              .references = 1};
  *out_event = event;
  return WHR_OK;
}

// Whatever the code, a command that did not finish leaves its stream's order broken.
static whr_status lose(whr_plugin_context *context, const char *call, ze_result_t result) {
  atomic_store(&context->lost, true);
  if (lz_result_status(result) == WHR_ERROR_DEVICE_LOST) return lz_fail(call, result);
  return lz_host->fail(WHR_ERROR_DEVICE_LOST, "a command failed: %s gave %s (0x%x)", call,
                       lz_result_name(result), (unsigned)result);
}

// Takes the driver's answer about an event. One that is not ready may never be, if the context is
// lost, and only a loss of its own device would show in the answer.
static whr_status take_answer(whr_plugin_event *event, const char *call, ze_result_t result,
                              bool *out_finished) {
  whr_plugin_context *context = event->shelf->context;
  *out_finished = result == ZE_RESULT_SUCCESS;
  if (*out_finished) {
    atomic_store_explicit(&event->finished, true, memory_order_release);
    return WHR_OK;
  }
  // That is about the call: the command may still be running.
  if (result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY) return lz_fail(call, result);
  if (result != ZE_RESULT_NOT_READY) return lose(context, call, result);
  if (atomic_load(&context->lost))
    return lz_host->fail(WHR_ERROR_DEVICE_LOST, "a device of the context has been lost");
  if (context->device_count == 1) return WHR_OK;
  result = LZ_CALL(zeContextGetStatus, context->handle);
  if (lz_result_status(result) != WHR_ERROR_DEVICE_LOST) return WHR_OK;
  return lose(context, "zeContextGetStatus", result);
}

whr_status lz_event_wait(whr_plugin_event *event) {
  bool finished = atomic_load_explicit(&event->finished, memory_order_acquire);
  whr_status status = WHR_OK;
  while (status == WHR_OK && !finished)
    status = take_answer(event, "zeEventHostSynchronize",
                         LZ_CALL(zeEventHostSynchronize, event->handle, WAIT_SLICE_NS), &finished);
  return status;
}

whr_status lz_event_wait_last(whr_plugin_event *event) {
  whr_status status = WHR_ERROR_OUT_OF_HOST_MEMORY;
  for (int tries = 0; status == WHR_ERROR_OUT_OF_HOST_MEMORY && tries < LZ_LAST_TRIES; tries++)
    status = lz_event_wait(event);
  return status;
}

whr_status lz_event_query(whr_plugin_event *event, bool *out_finished) {
  *out_finished = atomic_load_explicit(&event->finished, memory_order_acquire);
  if (*out_finished) return WHR_OK;
  return take_answer(event, "zeEventQueryStatus", LZ_CALL(zeEventQueryStatus, event->handle),
                     out_finished);
}

whr_status lz_event_get_times(whr_plugin_event *event, whr_plugin_times *out_times) {
  const whr_plugin_event *opening = event->opening ? event->opening : event;
  ze_kernel_timestamp_result_t last = {0};
  whr_status status = LZ_CHECK(zeEventQueryKernelTimestamp, event->handle, &last);
  ze_kernel_timestamp_result_t first = last;
  if (status == WHR_OK && opening != event)
    status = LZ_CHECK(zeEventQueryKernelTimestamp, opening->handle, &first);
  if (status != WHR_OK) return status;
  // The `context` stamps stop while another process has the device, so they fit no time line.
  *out_times = lz_clock_times(opening->clock, opening->submit_ticks, first.global.kernelStart,
                              last.global.kernelEnd);
  return WHR_OK;
}
