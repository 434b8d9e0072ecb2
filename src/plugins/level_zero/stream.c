#include "stream.h"

#include <stdlib.h>

// From API 1.7, and the headers may be older.
enum { QUEUE_FLAG_IN_ORDER = 1 << 1, IN_ORDER_API_VERSION = 0x00010007 };

static whr_status create_list(whr_plugin_stream *stream) {
  whr_plugin_context *context = stream->context;
  ze_device_handle_t device = stream->device->handle;
  ze_command_queue_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                  .ordinal = stream->device->compute_ordinal,
                                  .flags = QUEUE_FLAG_IN_ORDER,
                                  .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
                                  .priority = ZE_COMMAND_QUEUE_PRIORITY_NORMAL};
  // The version decides, because an older driver takes the flag and ignores it. An older loader's
  // validation refuses it, whatever the driver.
  ze_result_t result = ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  if (context->driver->api_version >= IN_ORDER_API_VERSION)
    result = LZ_CALL(zeCommandListCreateImmediate, context->handle, device, &desc, &stream->list);
  stream->chained = result != ZE_RESULT_SUCCESS && lz_result_status(result) == WHR_ERROR_DRIVER;
  if (stream->chained) {
    desc.flags = 0;
    result = LZ_CALL(zeCommandListCreateImmediate, context->handle, device, &desc, &stream->list);
  }
  if (result != ZE_RESULT_SUCCESS)
    return lz_context_fail(context, "zeCommandListCreateImmediate", result);
  // The loader's lifetime checker takes a new immediate list for closed until it has been reset.
  whr_status status = LZ_CHECK(zeCommandListReset, stream->list);
  if (status != WHR_OK) LZ_RELEASE(zeCommandListDestroy, stream->list);
  return status;
}

// Intel's driver calls it a loss when it cannot read the clock, which must not cost the context.
static whr_status check_clock(const whr_plugin_context *context, whr_plugin_device *device) {
  uint64_t ticks = 0;
  whr_status status = lz_clock_read(&device->clock, &ticks);
  if (status != WHR_ERROR_DEVICE_LOST ||
      LZ_CALL(zeContextGetStatus, context->handle) != ZE_RESULT_SUCCESS)
    return status;
  return lz_host->fail(WHR_ERROR_UNSUPPORTED,
                       "'%s' cannot profile: zeDeviceGetGlobalTimestamps cannot read its clock",
                       device->name);
}

// With a NULL `handle` it makes a list.
static whr_status open_stream(whr_plugin_context *context, whr_plugin_device *device,
                              uint64_t flags, void *handle, bool owned,
                              whr_plugin_stream **out_stream) {
  bool timed = flags & WHR_PLUGIN_STREAM_PROFILING;
  whr_status status = timed ? check_clock(context, device) : WHR_OK;
  if (status != WHR_OK) return status;
  whr_plugin_stream *stream = calloc(1, sizeof *stream);
  if (!stream) return lz_out_of_memory("a stream");
  stream->context = context;
  stream->device = device;
  stream->newest = stream->flushed = &stream->origin;
  stream->shelf = timed ? &context->timed_events : &context->plain_events;
  status = lz_shelf_take(stream->shelf, &stream->farewell);
  stream->list = handle;
  stream->borrowed = !owned;
  stream->chained = true; // a list cannot be asked whether it is in order
  if (status == WHR_OK && !handle) status = create_list(stream);
  if (status != WHR_OK) {
    lz_shelf_put(stream->shelf, stream->farewell);
    free(stream);
    return status;
  }
  stream->spare = stream->farewell->next;
  lz_host->log(WHR_LOG_DEBUG, "a stream on '%s' is %s", device->name,
               stream->chained ? "chained by events" : "an in-order list");
  *out_stream = stream;
  return WHR_OK;
}

whr_status lz_stream_create(whr_plugin_context *context, whr_plugin_device *device, uint64_t flags,
                            whr_plugin_stream **out_stream) {
  return open_stream(context, device, flags, NULL, true, out_stream);
}

whr_status lz_stream_import(whr_plugin_context *context, whr_plugin_device *device, uint64_t flags,
                            void *handle, bool owned, whr_plugin_stream **out_stream) {
  if (!handle)
    return lz_host->fail(WHR_ERROR_INVALID_VALUE, "the ze_command_list_handle_t is NULL");
  return open_stream(context, device, flags, handle, owned, out_stream);
}

// Lets go of what a finished command needed.
static void settle(whr_plugin_event *event) {
  lz_event_release(event->awaited);
  free(event->staging);
  event->awaited = NULL;
  event->staging = NULL;
}

// Lets go of the events before `finished`, which itself stays: the next command may wait for it.
static void retire_before(whr_plugin_stream *stream, whr_plugin_event *finished) {
  whr_plugin_event *spare = stream->spare;
  for (whr_plugin_event *event = stream->origin.next, *next; event != finished; event = next) {
    next = event->next;
    if (LZ_UNLIKELY(event->counted)) {
      settle(event);
      if (!lz_event_drop(event)) continue;
    } else {
      // What `lz_event_drop` would do, for less: this is part of each launch's cost.
      atomic_store_explicit(&event->finished, false, memory_order_relaxed);
      if (LZ_UNLIKELY(lz.zeEventHostReset(event->handle) != ZE_RESULT_SUCCESS)) continue;
    }
    event->next = spare;
    spare = event;
  }
  stream->spare = spare;
  stream->origin.next = finished;
  if (finished->counted) settle(finished);
}

static whr_status recycle(whr_plugin_stream *stream) {
  whr_plugin_event *flushed = stream->flushed, *reached = NULL;
  whr_status status = WHR_OK;
  // After a wait this is known without asking the driver.
  if (stream->checkpoint && atomic_load_explicit(&flushed->finished, memory_order_acquire))
    stream->checkpoint = flushed;
  while (stream->checkpoint) {
    bool finished = false;
    status = lz_event_query(stream->checkpoint, &finished);
    if (!finished) break;
    reached = stream->checkpoint;
    stream->checkpoint = reached == flushed ? NULL : flushed;
  }
  if (reached && status == WHR_OK && !lz_gone()) retire_before(stream, reached);
  return status;
}

// An immediate list needs no push.
whr_status lz_stream_flush(whr_plugin_stream *stream) {
  whr_status status = WHR_OK;
  for (; stream && status == WHR_OK; stream = stream->helper) {
    status = recycle(stream);
    if (stream->flushed == stream->newest) continue;
    stream->flushed = stream->newest;
    if (!stream->checkpoint) stream->checkpoint = stream->newest;
  }
  return status;
}

whr_status lz_stream_prepare(whr_plugin_stream *stream, bool for_caller) {
  whr_status status = stream->spare ? WHR_OK : recycle(stream);
  if (status == WHR_OK && !stream->spare) status = lz_shelf_take(stream->shelf, &stream->spare);
  if (status != WHR_OK || !for_caller || !stream->shelf->timed) return status;
  stream->spare->clock = &stream->device->clock;
  return lz_clock_read(stream->spare->clock, &stream->spare->submit_ticks);
}

// A barrier, as the plain signal of an event would neither wait nor have valid times.
static whr_status append_barrier(whr_plugin_stream *stream, const whr_plugin_event *awaited) {
  ze_event_handle_t waits[2] = {stream->previous};
  uint32_t count = stream->wait_count;
  if (awaited) waits[count++] = awaited->handle;
  ze_result_t result = LZ_CALL(zeCommandListAppendBarrier, stream->list, stream->spare->handle,
                               count, count ? waits : NULL);
  if (result == ZE_RESULT_SUCCESS) return WHR_OK;
  return lz_context_fail(stream->context, "zeCommandListAppendBarrier", result);
}

whr_status lz_stream_join(whr_plugin_stream *stream, whr_plugin_event *awaited,
                          whr_plugin_event **out_event) {
  whr_status status = lz_stream_prepare(stream, out_event != NULL);
  if (status == WHR_OK) status = append_barrier(stream, awaited);
  if (status != WHR_OK) return status;
  if (awaited) {
    lz_event_retain(awaited);
    lz_event_count(stream->spare, 1);
    stream->spare->awaited = awaited;
  }
  lz_stream_commit(stream, out_event);
  return WHR_OK;
}

whr_status lz_stream_mark(whr_plugin_stream *stream, whr_plugin_event **out_event) {
  return lz_stream_join(stream, NULL, out_event);
}

whr_status lz_stream_wait_event(whr_plugin_stream *stream, whr_plugin_event *event) {
  return lz_stream_join(stream, event, NULL);
}

// The program's commands are no part of the chain. Only a barrier without events waits for them.
whr_status lz_stream_fence(whr_plugin_stream *stream) {
  if (!stream->chained) return WHR_OK;
  uint32_t wait_count = stream->wait_count;
  stream->wait_count = 0;
  whr_status status = lz_stream_mark(stream, NULL);
  if (status != WHR_OK) stream->wait_count = wait_count;
  return status;
}

static void drain(whr_plugin_stream *stream) {
  stream->farewell->next = stream->spare;
  stream->spare = stream->farewell;
  // Without the mark, the newest event is the best that is left. On a chain it is the last command.
  // It waits for no event, so that it covers the program's commands too.
  stream->wait_count = 0;
  bool marked = !stream->borrowed && lz_stream_mark(stream, NULL) == WHR_OK;
  if (stream->newest != &stream->origin) lz_event_wait_last(stream->newest);
  if (!marked && !stream->chained && !atomic_load(&stream->context->lost))
    lz_host->log(WHR_LOG_WARNING,
                 "a stream is destroyed without a last wait: its mark was refused");
}

void lz_stream_destroy(whr_plugin_stream *stream) {
  for (whr_plugin_stream *each = stream; each; each = each->helper) drain(each);
  while (stream) {
    if (!stream->borrowed) LZ_RELEASE(zeCommandListDestroy, stream->list);
    stream->newest->next = NULL;
    for (whr_plugin_event *event = stream->origin.next, *next; event; event = next) {
      next = event->next;
      settle(event);
      lz_event_release(event);
    }
    lz_shelf_put(stream->shelf, stream->spare);
    whr_plugin_stream *helper = stream->helper;
    free(stream);
    stream = helper;
  }
}
