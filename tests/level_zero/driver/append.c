// Every append but a launch.
#include "event.h"
#include "list.h"

static ze_result_t append_barrier(ze_command_list_handle_t handle, zt_sync sync) {
  ZT_CLAIM(list, list, handle);
  zt_work *work = zt_work_create(ZT_MARK);
  work->after_all = !sync.wait_count; // Given events, a barrier waits for those alone.
  return zt_list_append(list, work, ZE_RESULT_SUCCESS, sync);
}

ze_result_t zeCommandListAppendBarrier(ze_command_list_handle_t hCommandList,
                                       ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                       ze_event_handle_t *phWaitEvents) {
  ZT_ENTER;
  return append_barrier(hCommandList, (zt_sync){hSignalEvent, numWaitEvents, phWaitEvents});
}

ze_result_t zeCommandListAppendMemoryRangesBarrier(ze_command_list_handle_t hCommandList,
                                                   uint32_t numRanges, const size_t *pRangeSizes,
                                                   const void **pRanges,
                                                   ze_event_handle_t hSignalEvent,
                                                   uint32_t numWaitEvents,
                                                   ze_event_handle_t *phWaitEvents) {
  ZT_ENTER;
  ZT_POINTER(!numRanges || (pRangeSizes && pRanges));
  return append_barrier(hCommandList, (zt_sync){hSignalEvent, numWaitEvents, phWaitEvents});
}

ze_result_t zeCommandListAppendWaitOnEvents(ze_command_list_handle_t hCommandList,
                                            uint32_t numEvents, ze_event_handle_t *phEvents) {
  ZT_ENTER;
  ZT_CLAIM(list, list, hCommandList);
  return zt_list_append(list, zt_work_create(ZT_MARK), ZE_RESULT_SUCCESS,
                        (zt_sync){NULL, numEvents, phEvents});
}

// Unlike a barrier, this does not wait for earlier commands to complete.
ze_result_t zeCommandListAppendSignalEvent(ze_command_list_handle_t hCommandList,
                                           ze_event_handle_t hEvent) {
  ZT_ENTER;
  ZT_CLAIM(list, list, hCommandList);
  ZT_POINTER(hEvent);
  return zt_list_append(list, zt_work_create(ZT_MARK), ZE_RESULT_SUCCESS,
                        (zt_sync){.signal = hEvent});
}

ze_result_t zeCommandListAppendEventReset(ze_command_list_handle_t hCommandList,
                                          ze_event_handle_t hEvent) {
  ZT_ENTER;
  ZT_CLAIM(list, list, hCommandList);
  ZT_TRY(zt_list_check_event(list, hEvent));
  zt_work *work = zt_work_create(ZT_RESET);
  work->reset = (zt_event *)hEvent;
  zt_work_use(work, &work->reset->object);
  return zt_list_append(list, work, zt_event_check_pooled_state(work->reset), (zt_sync){0});
}

static size_t extent(const zt_work *work, const zt_box *box) {
  if (!work->copy.width || !work->copy.height) return 0;
  return (work->copy.depth - 1) * box->slice_pitch + (work->copy.height - 1) * box->row_pitch +
         work->copy.width;
}

static ze_result_t describe_copy(const zt_list *list, zt_work *work) {
  const zt_box *to = &work->copy.to, *from = &work->copy.from;
  ZT_TRY(zt_list_use_memory(list, work, to->origin, extent(work, to), ZT_WRITES | ZT_PAGEABLE_TOO));
  ZT_TRY(zt_list_use_memory(list, work, from->origin, extent(work, from), ZT_PAGEABLE_TOO));
  uintptr_t a = (uintptr_t)to->origin, b = (uintptr_t)from->origin;
  ZT_REQUIRE((a > b ? a - b : b - a) >= work->copy.width, OVERLAPPING_REGIONS, "memory",
             "the source and the destination overlap");
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendMemoryCopy(ze_command_list_handle_t hCommandList, void *dstptr,
                                          const void *srcptr, size_t size,
                                          ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                          ze_event_handle_t *phWaitEvents) {
  ZT_ENTER;
  ZT_CLAIM(list, list, hCommandList);
  zt_work *work = zt_work_create(ZT_COPY);
  work->copy.to.origin = dstptr;
  work->copy.from.origin = (char *)srcptr;
  work->copy.width = size;
  work->copy.height = work->copy.depth = 1;
  return zt_list_append(list, work, describe_copy(list, work),
                        (zt_sync){hSignalEvent, numWaitEvents, phWaitEvents});
}

// A depth of 0 makes a region flat, and its slice pitch is then ignored.
static zt_box box_of(const void *base, const ze_copy_region_t *region, size_t row_pitch,
                     size_t slice_pitch) {
  if (!region->depth) slice_pitch = 0;
  size_t offset = region->originX + region->originY * row_pitch + region->originZ * slice_pitch;
  return (zt_box){(char *)base + offset, row_pitch, slice_pitch};
}

ze_result_t zeCommandListAppendMemoryCopyRegion(
    ze_command_list_handle_t hCommandList, void *dstptr, const ze_copy_region_t *dstRegion,
    uint32_t dstPitch, uint32_t dstSlicePitch, const void *srcptr,
    const ze_copy_region_t *srcRegion, uint32_t srcPitch, uint32_t srcSlicePitch,
    ze_event_handle_t hSignalEvent, uint32_t numWaitEvents, ze_event_handle_t *phWaitEvents) {
  ZT_ENTER;
  ZT_CLAIM(list, list, hCommandList);
  ZT_POINTER(dstptr && dstRegion && srcptr && srcRegion);
  ZT_REQUIRE(dstRegion->width == srcRegion->width && dstRegion->height == srcRegion->height &&
                 dstRegion->depth == srcRegion->depth,
             INVALID_ARGUMENT, "memory", "the regions differ in shape");
  zt_work *work = zt_work_create(ZT_COPY);
  work->copy.to = box_of(dstptr, dstRegion, dstPitch, dstSlicePitch);
  work->copy.from = box_of(srcptr, srcRegion, srcPitch, srcSlicePitch);
  work->copy.width = dstRegion->width;
  work->copy.height = dstRegion->height;
  work->copy.depth = dstRegion->depth ? dstRegion->depth : 1;
  return zt_list_append(list, work, describe_copy(list, work),
                        (zt_sync){hSignalEvent, numWaitEvents, phWaitEvents});
}

ze_result_t zeCommandListAppendMemoryFill(ze_command_list_handle_t hCommandList, void *ptr,
                                          const void *pattern, size_t pattern_size, size_t size,
                                          ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                          ze_event_handle_t *phWaitEvents) {
  ZT_ENTER;
  ZT_CLAIM(list, list, hCommandList);
  ZT_POINTER(pattern);
  ZT_REQUIRE(pattern_size && !(pattern_size & (pattern_size - 1)) &&
                 pattern_size <= list->group->max_fill_pattern,
             INVALID_SIZE, "fill-pattern", "%zu bytes is not a power of two up to %zu",
             pattern_size, list->group->max_fill_pattern);
  ZT_REQUIRE(size % pattern_size == 0 && (uintptr_t)ptr % pattern_size == 0, INVALID_SIZE,
             "fill-pattern",
             "%zu bytes at %p do not start and end on a multiple of the pattern's %zu", size, ptr,
             pattern_size);
  zt_work *work = zt_work_create(ZT_FILL);
  work->fill.to = ptr;
  work->fill.size = size;
  work->fill.pattern = zt_copy(pattern, pattern_size);
  work->fill.pattern_size = pattern_size;
  return zt_list_append(list, work, zt_list_use_memory(list, work, ptr, size, ZT_WRITES),
                        (zt_sync){hSignalEvent, numWaitEvents, phWaitEvents});
}

// A hint moves nothing here, but its memory is checked like any other.
static ze_result_t append_hint(zt_list *list, const void *pointer, size_t size) {
  zt_work *work = zt_work_create(ZT_MARK);
  return zt_list_append(list, work, zt_list_use_memory(list, work, pointer, size, 0), (zt_sync){0});
}

ze_result_t zeCommandListAppendMemoryPrefetch(ze_command_list_handle_t hCommandList,
                                              const void *ptr, size_t size) {
  ZT_ENTER;
  ZT_CLAIM(list, list, hCommandList);
  return append_hint(list, ptr, size);
}

ze_result_t zeCommandListAppendMemAdvise(ze_command_list_handle_t hCommandList,
                                         ze_device_handle_t hDevice, const void *ptr, size_t size,
                                         ze_memory_advice_t advice) {
  (void)advice;
  ZT_ENTER;
  ZT_CLAIM(list, list, hCommandList);
  ZT_GET(device, device, hDevice);
  return append_hint(list, ptr, size);
}

ze_result_t zeCommandListAppendWriteGlobalTimestamp(ze_command_list_handle_t hCommandList,
                                                    uint64_t *dstptr,
                                                    ze_event_handle_t hSignalEvent,
                                                    uint32_t numWaitEvents,
                                                    ze_event_handle_t *phWaitEvents) {
  ZT_ENTER;
  ZT_CLAIM(list, list, hCommandList);
  zt_work *work = zt_work_create(ZT_WRITE_CLOCK);
  work->clock = dstptr;
  return zt_list_append(
      list, work,
      zt_list_use_memory(list, work, dstptr, sizeof *dstptr, ZT_WRITES | ZT_PAGEABLE_TOO),
      (zt_sync){hSignalEvent, numWaitEvents, phWaitEvents});
}

static ze_result_t describe_stamps(const zt_list *list, zt_work *work,
                                   const ze_event_handle_t *events, char *to,
                                   const size_t *offsets) {
  const size_t size = sizeof(ze_kernel_timestamp_result_t);
  for (uint32_t i = 0; i < work->stamps.count; i++) {
    ZT_TRY(zt_list_check_event(list, events[i]));
    zt_event *event = (zt_event *)events[i];
    ZT_REQUIRE(event->pool->timestamps, INVALID_SYNCHRONIZATION_OBJECT, "timestamp",
               "the pool of event %u lacks ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP", i);
    zt_work_use(work, &event->object);
  }
  for (uint32_t i = 0; i < work->stamps.count; i++) {
    work->stamps.to[i] = to + (offsets ? offsets[i] : i * size);
    ZT_TRY(zt_list_use_memory(list, work, work->stamps.to[i], size, ZT_WRITES));
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t
zeCommandListAppendQueryKernelTimestamps(ze_command_list_handle_t hCommandList, uint32_t numEvents,
                                         ze_event_handle_t *phEvents, void *dstptr,
                                         const size_t *pOffsets, ze_event_handle_t hSignalEvent,
                                         uint32_t numWaitEvents, ze_event_handle_t *phWaitEvents) {
  ZT_ENTER;
  ZT_CLAIM(list, list, hCommandList);
  ZT_POINTER(phEvents && dstptr);
  zt_work *work = zt_work_create(ZT_READ_STAMPS);
  work->stamps.count = numEvents;
  work->stamps.to = zt_alloc(numEvents * sizeof(char *));
  return zt_list_append(list, work, describe_stamps(list, work, phEvents, dstptr, pOffsets),
                        (zt_sync){hSignalEvent, numWaitEvents, phWaitEvents});
}
