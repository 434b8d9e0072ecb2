// Copies and fills.
//
// A list may touch only memory that its device can reach. Other memory is left to a helper stream
// on the device that owns it, and a copy between two devices that are not peers stops on the host.
#include "stream.h"

#include <stdlib.h>
#include <string.h>

typedef struct transfer {
  void *destination;
  const void *source;
  size_t size;
  size_t pattern_size; // of `source`, for a fill; 0 for a copy
} transfer;

static whr_status append(whr_plugin_stream *stream, transfer what, whr_plugin_event **out_event) {
  // A fill's event holds its pattern.
  bool signals = out_event || stream->chained || what.pattern_size;
  whr_status status = signals ? lz_stream_prepare(stream, out_event != NULL) : WHR_OK;
  if (status != WHR_OK) return status;
  ze_event_handle_t signal = signals ? stream->spare->handle : NULL;
  ze_event_handle_t *waits = stream->wait_count ? &stream->previous : NULL;
  const char *call;
  ze_result_t result;
  if (what.pattern_size) {
    const void *pattern = memcpy(stream->spare->pattern, what.source, what.pattern_size);
    call = "zeCommandListAppendMemoryFill";
    result = LZ_CALL(zeCommandListAppendMemoryFill, stream->list, what.destination, pattern,
                     what.pattern_size, what.size, signal, stream->wait_count, waits);
  } else {
    call = "zeCommandListAppendMemoryCopy";
    result = LZ_CALL(zeCommandListAppendMemoryCopy, stream->list, what.destination, what.source,
                     what.size, signal, stream->wait_count, waits);
  }
  if (result != ZE_RESULT_SUCCESS) return lz_context_fail(stream->context, call, result);
  if (signals) lz_stream_commit(stream, out_event);
  return WHR_OK;
}

// Gives the device that has to touch `pointer`, or NULL if any can.
static whr_status find_toucher(const whr_plugin_stream *stream, const void *pointer,
                               whr_plugin_device **out_device) {
  const whr_plugin_context *context = stream->context;
  ze_memory_allocation_properties_t memory = {.stype =
                                                  ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ze_device_handle_t owner = NULL;
  ze_bool_t reachable = false;
  *out_device = NULL;
  whr_status status = LZ_CHECK(zeMemGetAllocProperties, context->handle, pointer, &memory, &owner);
  if (status != WHR_OK) return status;
  if (memory.type != ZE_MEMORY_TYPE_DEVICE && memory.type != ZE_MEMORY_TYPE_SHARED) return WHR_OK;
  reachable = stream->device->handle == owner;
  for (const whr_plugin_device *each = stream->device->parent; each; each = each->parent)
    reachable |= each->handle == owner;
  if (memory.type == ZE_MEMORY_TYPE_DEVICE && !reachable)
    status = LZ_CHECK(zeDeviceCanAccessPeer, stream->device->handle, owner, &reachable);
  if (reachable) *out_device = stream->device;
  for (uint32_t i = 0; !*out_device && i < context->device_count; i++)
    *out_device = lz_device_find(context->devices[i], owner);
  return status;
}

// Runs a transfer on `device`, in its turn in the stream, whose newest event then follows it.
static whr_status append_on(whr_plugin_stream *stream, whr_plugin_device *device, transfer what) {
  whr_plugin_event *before = NULL, *after = NULL;
  whr_status status;
  if (device == stream->device) {
    status = append(stream, what, &after);
  } else {
    whr_plugin_stream **link = &stream->helper;
    while (*link && (*link)->device != device) link = &(*link)->helper;
    status = *link ? WHR_OK : lz_stream_create(stream->context, device, 0, link);
    if (status == WHR_OK) status = lz_stream_mark(stream, &before);
    if (status == WHR_OK) status = lz_stream_wait_event(*link, before);
    if (status == WHR_OK) status = append(*link, what, &after);
    if (status == WHR_OK) status = lz_stream_wait_event(stream, after);
    // A failed command leaves nothing behind, such as a part that the stream does not wait for.
    if (status != WHR_OK && after) lz_event_wait(after);
  }
  lz_event_release(before);
  lz_event_release(after);
  return status;
}

// For a failure with a part of the command in the stream. The caller may now free its memory.
static whr_status undo_by_waiting(whr_plugin_stream *stream, whr_status status) {
  whr_status waited = status == WHR_OK ? WHR_OK : lz_event_wait(stream->newest);
  return waited == WHR_OK ? status : waited;
}

static whr_status copy_through_host(whr_plugin_stream *stream, whr_plugin_device *writer,
                                    whr_plugin_device *reader, transfer what) {
  // Ordinary memory, because any kernel in flight may be using all of the driver's.
  void *staging = malloc(what.size);
  if (!staging) return lz_out_of_memory("a copy between two devices");
  whr_status status = append_on(stream, reader, (transfer){staging, what.source, what.size, 0});
  if (status != WHR_OK) {
    free(staging);
    return status;
  }
  status = append_on(stream, writer, (transfer){what.destination, staging, what.size, 0});
  stream->newest->staging = staging;
  return undo_by_waiting(stream, status);
}

static whr_status route(whr_plugin_stream *stream, transfer what, whr_plugin_event **out_event) {
  const whr_plugin_context *context = stream->context;
  if (context->device_count == 1 && !context->devices[0]->first_child)
    return append(stream, what, out_event);
  whr_plugin_device *writer = NULL, *reader = NULL;
  whr_status status = find_toucher(stream, what.destination, &writer);
  if (status == WHR_OK && !what.pattern_size) status = find_toucher(stream, what.source, &reader);
  if (status != WHR_OK) return status;
  if (!writer) writer = reader ? reader : stream->device;
  if (!reader) reader = writer;
  if (writer == stream->device && reader == stream->device) return append(stream, what, out_event);

  whr_plugin_event *opening = NULL;
  if (out_event && stream->shelf->timed) status = lz_stream_mark(stream, &opening);
  if (status == WHR_OK)
    status = writer == reader ? append_on(stream, writer, what)
                              : copy_through_host(stream, writer, reader, what);
  if (status == WHR_OK && out_event)
    status = undo_by_waiting(stream, lz_stream_mark(stream, out_event));
  if (status == WHR_OK && out_event)
    (*out_event)->opening = opening;
  else
    lz_event_release(opening);
  return status;
}

whr_status lz_stream_copy(whr_plugin_stream *stream, void *destination, const void *source,
                          size_t size, whr_plugin_event **out_event) {
  return route(stream, (transfer){destination, source, size, 0}, out_event);
}

whr_status lz_stream_fill(whr_plugin_stream *stream, void *destination, const void *pattern,
                          size_t pattern_size, size_t size, whr_plugin_event **out_event) {
  return route(stream, (transfer){destination, pattern, size, pattern_size}, out_event);
}
