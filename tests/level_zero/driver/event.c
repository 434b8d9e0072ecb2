#include "event.h"

bool zt_event_counter_based(const zt_event *event) {
  return event->pool && event->pool->counter_based;
}

ze_result_t zt_event_check_pooled_state(const zt_event *event) {
  ZT_REQUIRE(!zt_event_counter_based(event), INVALID_SYNCHRONIZATION_OBJECT, "counter-based",
             "a counter-based event is neither reset nor signalled by the host");
  return ZE_RESULT_SUCCESS;
}

zt_signal *zt_event_renew(zt_event *event) {
  zt_signal *old = event->signal;
  event->signal = zt_signal_create(false);
  return old;
}

ze_result_t zeEventPoolCreate(ze_context_handle_t hContext, const ze_event_pool_desc_t *desc,
                              uint32_t numDevices, ze_device_handle_t *phDevices,
                              ze_event_pool_handle_t *phEventPool) {
  ZT_ENTER;
  ZT_GET(context, context, hContext);
  ZT_STRUCT(desc, EVENT_POOL_DESC);
  ZT_POINTER(phEventPool);
  ZT_REQUIRE(desc->count, INVALID_SIZE, "argument", "the pool has no room for an event");
  unsigned devices;
  ZT_TRY(zt_device_set(numDevices, phDevices, context->devices, &devices));
  ZT_TRY(zt_context_status(context));
  zt_pool *pool = zt_object_create(ZT_KIND_pool, sizeof *pool, &context->object);
  pool->count = desc->count;
  pool->taken = zt_alloc(desc->count * sizeof *pool->taken);
  pool->devices = devices;
  pool->host_visible = desc->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE;
  pool->timestamps = desc->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
  // An old driver skips an extension that it does not know.
  pool->counter_based =
      zt_config.current && zt_find_next(desc->pNext, ZT_STYPE_COUNTER_BASED_POOL_DESC);
  *phEventPool = (ze_event_pool_handle_t)pool;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolDestroy(ze_event_pool_handle_t hEventPool) {
  ZT_ENTER;
  ZT_GET(pool, pool, hEventPool);
  ZT_TRY(zt_check_destroy(&pool->object));
  free(pool->taken);
  zt_object_destroy(&pool->object);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventCreate(ze_event_pool_handle_t hEventPool, const ze_event_desc_t *desc,
                          ze_event_handle_t *phEvent) {
  ZT_ENTER;
  ZT_CLAIM(pool, pool, hEventPool);
  ZT_STRUCT(desc, EVENT_DESC);
  ZT_POINTER(phEvent);
  ZT_REQUIRE(desc->index < pool->count && !pool->taken[desc->index], INVALID_ARGUMENT, "event-slot",
             "index %u is taken, or is outside a pool of %u", desc->index, pool->count);
  zt_event *event = zt_object_create(ZT_KIND_event, sizeof *event, &pool->object);
  pool->taken[desc->index] = true;
  event->pool = pool;
  event->index = desc->index;
  event->host_scope = desc->signal & ZE_EVENT_SCOPE_FLAG_HOST;
  event->signal = zt_signal_create(pool->counter_based);
  *phEvent = (ze_event_handle_t)event;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy(zt_event *event) {
  ZT_TRY(zt_check_destroy(&event->object));
  ZT_REQUIRE(zt_event_counter_based(event) || (!event->signal->by && !event->signal->waiters),
             HANDLE_OBJECT_IN_USE, "in-flight", "an unfinished command signals or waits for it");
  if (event->pool) event->pool->taken[event->index] = false;
  zt_signal_release(event->signal);
  zt_object_destroy(&event->object);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t check_host_visible(const zt_event *event) {
  ZT_REQUIRE(!event->pool || event->pool->host_visible, INVALID_SYNCHRONIZATION_OBJECT,
             "host-scope", "the event's pool is not host visible");
  ZT_REQUIRE(!event->signal->reset, INVALID_SYNCHRONIZATION_OBJECT, "event-reset",
             "an appended reset has not run, so the host would see the event's last use");
  return ZE_RESULT_SUCCESS;
}

static ze_result_t reset(zt_event *event) {
  ZT_TRY(zt_event_check_pooled_state(event));
  ZT_REQUIRE(!event->signal->by && !event->signal->reset, HANDLE_OBJECT_IN_USE, "event-reset",
             "an unfinished command signals or resets it");
  ZT_REQUIRE(!event->signal->waiters, HANDLE_OBJECT_IN_USE, "event-reset",
             "%zu commands or threads still wait for it", event->signal->waiters);
  zt_signal_release(zt_event_renew(event));
  return ZE_RESULT_SUCCESS;
}

static ze_result_t synchronize(zt_event *event, uint64_t timeout) {
  ZT_TRY(check_host_visible(event));
  ZT_TRY(zt_wait_signal(&event->object, event->signal, timeout));
  // A query may only be after completion, but a wait is taken to be after the results.
  ZT_REQUIRE(!timeout || !event->signal->unflushed, INVALID_SYNCHRONIZATION_OBJECT, "host-scope",
             "the event follows writes to host-readable memory, and its signal scope is not "
             "ZE_EVENT_SCOPE_FLAG_HOST");
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventDestroy(ze_event_handle_t hEvent) {
  ZT_ENTER;
  ZT_GET(event, event, hEvent);
  return destroy(event);
}

ze_result_t zeEventHostSignal(ze_event_handle_t hEvent) {
  ZT_ENTER;
  ZT_GET(event, event, hEvent);
  ZT_TRY(zt_event_check_pooled_state(event));
  ZT_TRY(check_host_visible(event));
  ZT_REQUIRE(!event->signal->by, HANDLE_OBJECT_IN_USE, "event-reuse",
             "an unfinished command signals this event too");
  event->signal->fired = true;
  zt_wake();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventHostSynchronize(ze_event_handle_t hEvent, uint64_t timeout) {
  ZT_ENTER;
  ZT_GET(event, event, hEvent);
  return synchronize(event, timeout);
}

ze_result_t zeEventQueryStatus(ze_event_handle_t hEvent) {
  ZT_ENTER;
  ZT_GET(event, event, hEvent);
  return synchronize(event, 0);
}

ze_result_t zeEventHostReset(ze_event_handle_t hEvent) {
  ZT_ENTER;
  ZT_GET(event, event, hEvent);
  return reset(event);
}

ze_result_t zeEventQueryKernelTimestamp(ze_event_handle_t hEvent,
                                        ze_kernel_timestamp_result_t *dstptr) {
  ZT_ENTER;
  ZT_GET(event, event, hEvent);
  ZT_POINTER(dstptr);
  ZT_REQUIRE(event->pool->timestamps, INVALID_SYNCHRONIZATION_OBJECT, "timestamp",
             "the event's pool lacks ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP");
  ZT_TRY(synchronize(event, 0));
  *dstptr = (ze_kernel_timestamp_result_t){event->signal->stamps, event->signal->stamps};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeFenceCreate(ze_command_queue_handle_t hCommandQueue, const ze_fence_desc_t *desc,
                          ze_fence_handle_t *phFence) {
  ZT_ENTER;
  ZT_GET(queue, queue, hCommandQueue);
  ZT_STRUCT(desc, FENCE_DESC);
  ZT_POINTER(phFence);
  zt_event *fence = zt_object_create(ZT_KIND_fence, sizeof *fence, (zt_object *)queue);
  fence->host_scope = true;
  fence->signal = zt_signal_create(desc->flags & ZE_FENCE_FLAG_SIGNALED);
  *phFence = (ze_fence_handle_t)fence;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeFenceDestroy(ze_fence_handle_t hFence) {
  ZT_ENTER;
  ZT_GET(fence, fence, hFence);
  return destroy((zt_event *)fence);
}

ze_result_t zeFenceHostSynchronize(ze_fence_handle_t hFence, uint64_t timeout) {
  ZT_ENTER;
  ZT_GET(fence, fence, hFence);
  return synchronize((zt_event *)fence, timeout);
}

ze_result_t zeFenceQueryStatus(ze_fence_handle_t hFence) {
  ZT_ENTER;
  ZT_GET(fence, fence, hFence);
  return synchronize((zt_event *)fence, 0);
}

ze_result_t zeFenceReset(ze_fence_handle_t hFence) {
  ZT_ENTER;
  ZT_GET(fence, fence, hFence);
  return reset((zt_event *)fence);
}
