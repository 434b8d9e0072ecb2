#include "list.h"

#include "allocation.h"
#include "event.h"

#include <utlist.h>

typedef struct zt_queue {
  zt_object object;
  const zt_queue_group *group;
  zt_timeline timeline;
} zt_queue;

static ze_result_t check_engine(const zt_context *context, const zt_device *device,
                                uint32_t ordinal, uint32_t index) {
  ZT_REQUIRE(ordinal < ZT_QUEUE_GROUPS && index < zt_device_queue_group(device, ordinal)->queues,
             INVALID_ARGUMENT, "engine", "there is no queue %u in group %u", index, ordinal);
  return zt_context_admits(context, device);
}

static zt_list *list_create(zt_context *context, zt_device *device, uint32_t ordinal,
                            bool asks_in_order) {
  zt_list *list = zt_object_create(ZT_KIND_list, sizeof *list, &context->object);
  list->device = device;
  list->group = zt_device_queue_group(device, ordinal);
  list->in_order = asks_in_order && zt_config.current; // API 1.3 takes the flag and ignores it.
  return list;
}

ze_result_t zeCommandListCreate(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                const ze_command_list_desc_t *desc,
                                ze_command_list_handle_t *phCommandList) {
  ZT_ENTER;
  ZT_GET(context, context, hContext);
  ZT_GET(device, device, hDevice);
  ZT_STRUCT(desc, COMMAND_LIST_DESC);
  ZT_POINTER(phCommandList);
  ZT_TRY(check_engine(context, device, desc->commandQueueGroupOrdinal, 0));
  *phCommandList = (ze_command_list_handle_t)list_create(
      context, device, desc->commandQueueGroupOrdinal, desc->flags & ZT_LIST_FLAG_IN_ORDER);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListCreateImmediate(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                         const ze_command_queue_desc_t *altdesc,
                                         ze_command_list_handle_t *phCommandList) {
  ZT_ENTER;
  ZT_GET(context, context, hContext);
  ZT_GET(device, device, hDevice);
  ZT_STRUCT(altdesc, COMMAND_QUEUE_DESC);
  ZT_POINTER(phCommandList);
  ZT_TRY(check_engine(context, device, altdesc->ordinal, altdesc->index));
  zt_list *list =
      list_create(context, device, altdesc->ordinal, altdesc->flags & ZT_QUEUE_FLAG_IN_ORDER);
  list->immediate = true;
  zt_timeline_init(&list->timeline, &list->object, device,
                   altdesc->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
  *phCommandList = (ze_command_list_handle_t)list;
  return ZE_RESULT_SUCCESS;
}

static void list_clear(zt_list *list) {
  zt_work *work, *next;
  DL_FOREACH_SAFE (list->recorded, work, next) zt_work_free(work);
  list->recorded = NULL;
  list->closed = false;
}

ze_result_t zeCommandListDestroy(ze_command_list_handle_t hCommandList) {
  ZT_ENTER;
  ZT_GET(list, list, hCommandList);
  ZT_TRY(zt_check_destroy(&list->object));
  list_clear(list);
  if (list->immediate) zt_timeline_remove(&list->timeline);
  zt_object_destroy(&list->object);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListClose(ze_command_list_handle_t hCommandList) {
  ZT_ENTER;
  ZT_CLAIM(list, list, hCommandList);
  list->closed = !list->immediate;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListReset(ze_command_list_handle_t hCommandList) {
  ZT_ENTER;
  ZT_CLAIM(list, list, hCommandList);
  ZT_TRY(zt_check_idle(&list->object));
  list_clear(list);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zt_list_synchronize(ze_command_list_handle_t handle, uint64_t timeout) {
  ZT_ENTER_AS("zeCommandListHostSynchronize");
  ZT_GET(list, list, handle);
  ZT_REQUIRE(list->immediate, INVALID_ARGUMENT, "list-state", "the list is not immediate");
  return zt_wait_timeline(&list->timeline, timeout);
}

zt_work *zt_work_create(zt_operation operation) {
  zt_work *work = zt_alloc(sizeof *work);
  work->operation = operation;
  work->recorded_at = zt_serial();
  return work;
}

ze_result_t zt_list_check_event(const zt_list *list, ze_event_handle_t handle) {
  ZT_GET(event, event, handle);
  ZT_TRY(zt_check_context(&event->object, list->object.context));
  ZT_REQUIRE(event->pool->devices & 1U << list->device->index || event->pool->counter_based,
             INVALID_ARGUMENT, "device", "the event's pool was not made for device %u",
             list->device->index);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zt_list_use_memory(const zt_list *list, zt_work *work, const void *pointer, size_t size,
                               unsigned access) {
  ZT_POINTER(pointer);
  zt_allocation *allocation = zt_allocation_find(pointer);
  if (access & ZT_WRITES)
    work->writes_host |= !allocation || allocation->type != ZE_MEMORY_TYPE_DEVICE;
  if (!allocation && access & ZT_PAGEABLE_TOO) return ZE_RESULT_SUCCESS;
  ZT_REQUIRE(allocation, INVALID_ARGUMENT, "memory", "%p is in no live allocation", pointer);
  zt_work_use(work, &allocation->object);
  return zt_allocation_check(allocation, list->object.context, list->device, pointer, size);
}

static ze_result_t add_events(const zt_list *list, zt_work *work, zt_sync sync) {
  ZT_POINTER(sync.waits || !sync.wait_count);
  if (sync.wait_count) work->waits = zt_alloc(sync.wait_count * sizeof(zt_event *));
  for (uint32_t i = 0; i < sync.wait_count; i++) {
    ZT_TRY(zt_list_check_event(list, sync.waits[i]));
    work->waits[work->wait_count++] = (zt_event *)sync.waits[i];
  }
  if (!sync.signal) return ZE_RESULT_SUCCESS;
  ZT_TRY(zt_list_check_event(list, sync.signal));
  work->signal = (zt_event *)sync.signal;
  ZT_REQUIRE(list->in_order || !zt_event_counter_based(work->signal), INVALID_ARGUMENT,
             "counter-based", "only an in-order list can signal a counter-based event");
  return ZE_RESULT_SUCCESS;
}

static ze_result_t take(zt_list *list, zt_work *work, zt_sync sync) {
  ZT_REQUIRE(!list->closed, INVALID_ARGUMENT, "list-state", "the list is closed");
  ZT_TRY(add_events(list, work, sync));
  ZT_TRY(zt_context_status(list->object.context));
  work->after_all |= list->in_order;
  if (list->immediate) return zt_submit(&list->timeline, work, NULL);
  DL_APPEND(list->recorded, work);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zt_list_append(zt_list *list, zt_work *work, ze_result_t described, zt_sync sync) {
  ze_result_t result = described ? described : take(list, work, sync);
  if (result) zt_work_free(work);
  return result || !list->immediate ? result : zt_after_submit(&list->timeline);
}

ze_result_t zeCommandQueueCreate(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                 const ze_command_queue_desc_t *desc,
                                 ze_command_queue_handle_t *phCommandQueue) {
  ZT_ENTER;
  ZT_GET(context, context, hContext);
  ZT_GET(device, device, hDevice);
  ZT_STRUCT(desc, COMMAND_QUEUE_DESC);
  ZT_POINTER(phCommandQueue);
  ZT_TRY(check_engine(context, device, desc->ordinal, desc->index));
  zt_queue *queue = zt_object_create(ZT_KIND_queue, sizeof *queue, &context->object);
  queue->group = zt_device_queue_group(device, desc->ordinal);
  zt_timeline_init(&queue->timeline, &queue->object, device,
                   desc->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
  *phCommandQueue = (ze_command_queue_handle_t)queue;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandQueueDestroy(ze_command_queue_handle_t hCommandQueue) {
  ZT_ENTER;
  ZT_GET(queue, queue, hCommandQueue);
  ZT_TRY(zt_check_destroy(&queue->object));
  zt_timeline_remove(&queue->timeline);
  zt_object_destroy(&queue->object);
  return ZE_RESULT_SUCCESS;
}

static bool references_survive(const zt_work *work) {
  bool alive = !work->signal || zt_object_survives((zt_object *)work->signal, work->recorded_at);
  for (uint32_t i = 0; i < work->wait_count; i++)
    alive &= zt_object_survives((zt_object *)work->waits[i], work->recorded_at);
  for (size_t i = 0; i < work->use_count; i++)
    alive &= zt_object_survives(work->uses[i], work->recorded_at);
  return alive;
}

static ze_result_t check_executable(const zt_queue *queue, ze_command_list_handle_t handle) {
  ZT_GET(list, list, handle);
  ZT_TRY(zt_check_context(&list->object, queue->object.context));
  ZT_REQUIRE(list->closed, INVALID_COMMAND_LIST_TYPE, "list-state",
             "the list is immediate, or is not closed");
  ZT_REQUIRE(list->device == queue->timeline.device && list->group == queue->group,
             INVALID_COMMAND_LIST_TYPE, "engine", "the list is for another device or queue group");
  ZT_TRY(zt_check_unclaimed(&list->object));
  ZT_TRY(zt_check_idle(&list->object));
  for (const zt_work *work = list->recorded; work; work = work->next)
    ZT_REQUIRE(references_survive(work), INVALID_ARGUMENT, "handle",
               "the list refers to an event, kernel, module or allocation that is gone");
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandQueueExecuteCommandLists(ze_command_queue_handle_t hCommandQueue,
                                              uint32_t numCommandLists,
                                              ze_command_list_handle_t *phCommandLists,
                                              ze_fence_handle_t hFence) {
  ZT_ENTER;
  ZT_GET(queue, queue, hCommandQueue);
  ZT_POINTER(numCommandLists && phCommandLists);
  for (uint32_t i = 0; i < numCommandLists; i++) ZT_TRY(check_executable(queue, phCommandLists[i]));
  zt_event *fence = hFence ? zt_get(hFence, ZT_KIND_fence) : NULL;
  if (hFence && !fence) return ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
  ZT_REQUIRE(!fence || fence->object.parent == &queue->object, INVALID_SYNCHRONIZATION_OBJECT,
             "engine", "the fence belongs to another queue");
  ZT_TRY(zt_context_status(queue->object.context));

  for (uint32_t i = 0; i < numCommandLists; i++) {
    zt_list *list = (zt_list *)phCommandLists[i];
    for (zt_work *work = list->recorded; work; work = work->next)
      ZT_TRY(zt_submit(&queue->timeline, work, &list->object));
  }
  if (fence) {
    zt_work *work = zt_work_create(ZT_MARK);
    work->after_all = true;
    work->signal = fence;
    ze_result_t result = zt_submit(&queue->timeline, work, NULL);
    if (result) zt_work_free(work);
    ZT_TRY(result);
  }
  return zt_after_submit(&queue->timeline);
}

ze_result_t zeCommandQueueSynchronize(ze_command_queue_handle_t hCommandQueue, uint64_t timeout) {
  ZT_ENTER;
  ZT_GET(queue, queue, hCommandQueue);
  return zt_wait_timeline(&queue->timeline, timeout);
}
