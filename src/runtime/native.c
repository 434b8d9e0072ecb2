// The driver's handles of Wherry's objects.
#include "runtime/native.h"

#include "runtime/parking.h"

#include <inttypes.h>

whr_status whr_native_give(const whr_device *device, whr_native_kind kind, void *handle,
                           uint64_t flags, void **out_handle) {
  if (flags & ~(uint64_t)WHR_NATIVE_RETAIN)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "%#" PRIx64 " are no flags for getting a handle",
                    flags);
  if (flags && device->plugin->native_retain) WHR_TRY(device->plugin->native_retain(kind, handle));
  *out_handle = handle;
  return WHR_OK;
}

whr_status whr_native_get(const whr_device *device, whr_native_kind kind, void *object,
                          uint64_t flags, void **out_handle) {
  WHR_NEED_ENTRY(device, native_get);
  void *handle = NULL;
  WHR_TRY(device->plugin->native_get(kind, object, &handle));
  return whr_native_give(device, kind, handle, flags, out_handle);
}

bool whr_native_is(const whr_plugin *plugin, whr_native_kind kind, void *object, void *handle) {
  void *own = NULL;
  return plugin->native_get(kind, object, &own) == WHR_OK && own == handle;
}

whr_status whr_platform_get_native(whr_platform *platform, void **out_handle) {
  WHR_CLEAR_OUT(out_handle);
  WHR_CHECK_HANDLE(platform, PLATFORM);
  whr_device *first;
  size_t count;
  WHR_TRY(whr_device_list(platform, 1, &first, &count));
  return whr_native_get(first, WHR_NATIVE_PLATFORM, first->desc.handle, 0, out_handle);
}

whr_status whr_device_get_native(whr_device *device, uint64_t flags, void **out_handle) {
  WHR_CLEAR_OUT(out_handle);
  WHR_CHECK_HANDLE(device, DEVICE);
  return whr_native_get(device, WHR_NATIVE_DEVICE, device->desc.handle, flags, out_handle);
}

whr_status whr_context_get_native(whr_context *context, uint64_t flags, void **out_handle) {
  WHR_CLEAR_OUT(out_handle);
  WHR_CHECK_HANDLE(context, CONTEXT);
  return whr_native_get(context->devices[0], WHR_NATIVE_CONTEXT, context->handle, flags,
                        out_handle);
}

whr_status whr_queue_get_native(whr_queue *queue, uint64_t flags, void **out_handle) {
  WHR_CLEAR_OUT(out_handle);
  WHR_CHECK_HANDLE(queue, QUEUE);
  WHR_NEED_ENTRY(queue->device, native_get);
  whr_plugin_stream *stream;
  WHR_TRY(whr_native_task_get_stream(queue, &stream));
  if (!stream) {
    whr_lock_take(&queue->lock);
    whr_parking_settle(queue);
    whr_status status = whr_submit_share(queue);
    whr_lock_drop(&queue->lock);
    WHR_TRY(status);
    stream = queue->streams[0].handle;
  }
  return whr_native_get(queue->device, WHR_NATIVE_QUEUE, stream, flags, out_handle);
}

static whr_status find_driver_event(whr_event *event, whr_plugin_event **out_event) {
  whr_queue *queue = event->queue;
  WHR_TRY(whr_parking_await(event));
  WHR_TRY(whr_failure_raise(&event->failure));
  whr_stream *stream = event->stream ? event->stream : queue->streams;
  if (event->stream && !whr_event_is_finished(event)) WHR_TRY(whr_event_expose(event));
  // Other queues count on a finished event never getting a `handle`.
  if (!event->handle && !event->first) WHR_TRY(whr_stream_mark(queue, stream, &event->first));
  *out_event = event->handle ? event->handle : event->first;
  return whr_stream_flush(queue, stream);
}

whr_status whr_event_get_native(whr_event *event, uint64_t flags, void **out_handle) {
  WHR_CLEAR_OUT(out_handle);
  WHR_CHECK_HANDLE(event, EVENT);
  whr_queue *queue = event->queue;
  WHR_NEED_ENTRY(queue->device, native_get);
  whr_plugin_event *found = NULL;
  whr_lock_take(&queue->lock);
  whr_status status = find_driver_event(event, &found);
  whr_lock_drop(&queue->lock);
  WHR_TRY(status);
  return whr_native_get(queue->device, WHR_NATIVE_EVENT, found, flags, out_handle);
}
