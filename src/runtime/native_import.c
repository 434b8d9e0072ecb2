// Wherry's objects over the program's own handles.
#include "runtime/native.h"
#include "runtime/registry.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

whr_status whr_native_find_backend(const char *name, const whr_inventory **out_inventory,
                                   const whr_backend **out_backend) {
  if (!name) return whr_fail(WHR_ERROR_INVALID_VALUE, "backend is NULL");
  WHR_TRY(whr_discover(out_inventory));
  const whr_device *device = (*out_inventory)->devices;
  while (device && strcmp(device->info.backend, name) != 0) device = device->next;
  if (!device)
    return whr_fail(WHR_ERROR_NO_DEVICE, "there is no usable device of back end '%s'", name);
  WHR_NEED_ENTRY(device, native_get);
  for (*out_backend = (*out_inventory)->backends; &(*out_backend)->plugin != device->plugin;)
    *out_backend = (*out_backend)->next;
  return WHR_OK;
}

whr_status whr_native_read_desc(const whr_native_desc *desc, whr_native_desc *out_desc) {
  WHR_CHECK_POINTER(desc);
  WHR_READ_STRUCT(*out_desc, desc);
  if (out_desc->flags & ~(uint64_t)WHR_NATIVE_TRANSFER)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "%#" PRIx64 " are no flags for an import",
                    out_desc->flags);
  if (out_desc->device_count) WHR_CHECK_POINTER(desc->devices);
  for (size_t i = 0; i < out_desc->device_count; i++)
    WHR_CHECK_HANDLE(out_desc->devices[i], DEVICE);
  return WHR_OK;
}

whr_status whr_native_describe(whr_context *context, whr_native_kind kind, void *handle,
                               whr_plugin_native_info *info) {
  whr_plugin_native_info unwanted = {.struct_size = sizeof unwanted};
  if (!info) info = &unwanted;
  if (context->plugin->native_describe) WHR_CALL(context, native_describe, kind, handle, info);
  // A context of several devices may be one for each to the driver, so the plugin judges a queue.
  if (!info->context || (kind == WHR_NATIVE_QUEUE && context->device_count > 1) ||
      whr_native_is(context->plugin, WHR_NATIVE_CONTEXT, context->handle, info->context))
    return WHR_OK;
  return whr_fail(WHR_ERROR_INVALID_HANDLE, "the handle %p is of another context", handle);
}

whr_status whr_platform_import(const char *backend, void *handle, whr_platform **out_platform) {
  WHR_CLEAR_OUT(out_platform);
  const whr_inventory *inventory;
  const whr_backend *owner;
  WHR_TRY(whr_native_find_backend(backend, &inventory, &owner));
  for (const whr_device *device = inventory->devices; device; device = device->next) {
    if (device->plugin != &owner->plugin ||
        !whr_native_is(device->plugin, WHR_NATIVE_PLATFORM, device->desc.handle, handle))
      continue;
    *out_platform = device->info.platform;
    return WHR_OK;
  }
  return whr_fail(
      WHR_ERROR_NO_DEVICE,
      "%p is no %s platform with a usable device, or the device selector setting hides it", handle,
      backend);
}

typedef struct context_search {
  const whr_native_desc *desc;
  whr_context *found; // retained
} context_search;

static void match_context(whr_context *context, void *argument) {
  context_search *search = argument;
  const whr_native_desc *desc = search->desc;
  if (search->found || context->plugin != desc->devices[0]->plugin ||
      !whr_native_is(context->plugin, WHR_NATIVE_CONTEXT, context->handle, desc->handle))
    return;
  for (size_t i = 0; i < desc->device_count; i++)
    if (!whr_context_has_device(context, desc->devices[i])) return;
  if (whr_refs_try_add(&context->refs)) search->found = context;
}

static whr_status import_context(const whr_backend *owner, const whr_native_desc *desc,
                                 whr_context **out_context) {
  if (desc->devices[0]->plugin != &owner->plugin)
    return whr_fail(WHR_ERROR_INVALID_HANDLE, WHR_DEVICE_FORMAT " is not of back end '%s'",
                    WHR_DEVICE_ARGS(desc->devices[0]), owner->name);
  context_search search = {desc, NULL};
  if (!(desc->flags & WHR_NATIVE_TRANSFER)) whr_registry_visit(match_context, &search);
  *out_context = search.found;
  if (search.found) return WHR_OK;
  WHR_NEED_ENTRY(desc->devices[0], context_import);
  whr_context_desc plain = {sizeof plain, desc->device_count, desc->devices};
  return whr_context_open(&plain, desc, out_context);
}

// Those that Wherry cannot use, or cannot use together with the first, are left out.
static whr_status import_devices(const whr_backend *owner, size_t count, void **handles,
                                 whr_device **devices, size_t *out_count) {
  whr_status status = WHR_OK;
  for (size_t i = 0; i < count && (status == WHR_OK || status == WHR_ERROR_NO_DEVICE); i++) {
    whr_device **next = &devices[*out_count];
    status = whr_device_import(owner->name, handles[i], next);
    if (status == WHR_OK && (*next)->info.platform == devices[0]->info.platform) ++*out_count;
  }
  return status == WHR_ERROR_NO_DEVICE && *out_count ? WHR_OK : status;
}

static whr_status import_with_its_devices(const whr_backend *owner, whr_native_desc desc,
                                          whr_context **out_context) {
  const whr_plugin *plugin = &owner->plugin;
  whr_plugin_native_info info = {.struct_size = sizeof info};
  if (plugin->native_describe)
    WHR_TRY(plugin->native_describe(WHR_NATIVE_CONTEXT, desc.handle, &info));
  size_t count = info.device_count;
  if (!count)
    return whr_fail(WHR_ERROR_INVALID_VALUE,
                    "the %s driver does not tell a context's devices: list them", owner->name);
  void **handles = calloc(count, sizeof *handles);
  whr_device **devices = calloc(count, sizeof(whr_device *));
  info = (whr_plugin_native_info){
      .struct_size = sizeof info, .device_capacity = count, .devices = handles};
  whr_status status = WHR_ERROR_OUT_OF_HOST_MEMORY;
  if (handles && devices)
    status = plugin->native_describe(WHR_NATIVE_CONTEXT, desc.handle, &info);
  else
    (void)whr_fail_no_memory();
  if (status == WHR_OK) status = import_devices(owner, count, handles, devices, &desc.device_count);
  desc.devices = devices;
  if (status == WHR_OK) status = import_context(owner, &desc, out_context);
  free(handles);
  free(devices);
  return status;
}

whr_status whr_context_import(const char *backend, const whr_native_desc *desc,
                              whr_context **out_context) {
  WHR_CLEAR_OUT(out_context);
  const whr_inventory *inventory;
  const whr_backend *owner;
  whr_native_desc wanted;
  WHR_TRY(whr_native_find_backend(backend, &inventory, &owner));
  WHR_TRY(whr_native_read_desc(desc, &wanted));
  if (!wanted.handle) return whr_fail(WHR_ERROR_INVALID_VALUE, "the context's handle is NULL");
  return wanted.device_count ? import_context(owner, &wanted, out_context)
                             : import_with_its_devices(owner, wanted, out_context);
}

whr_status whr_queue_import(whr_context *context, const whr_native_desc *desc,
                            whr_queue **out_queue) {
  WHR_CLEAR_OUT(out_queue);
  WHR_CHECK_HANDLE(context, CONTEXT);
  whr_native_desc wanted;
  WHR_TRY(whr_native_read_desc(desc, &wanted));
  WHR_NEED_ENTRY(context->devices[0], stream_import);
  if (wanted.device_count > 1)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "a queue has one device, not %zu",
                    wanted.device_count);
  void *device_handle = NULL;
  whr_plugin_native_info info = {
      .struct_size = sizeof info, .device_capacity = 1, .devices = &device_handle};
  WHR_TRY(whr_native_describe(context, WHR_NATIVE_QUEUE, wanted.handle, &info));

  whr_queue_desc plain = {sizeof plain, wanted.device_count ? wanted.devices[0] : NULL,
                          wanted.queue_flags};
  if (info.device_count && !plain.device)
    WHR_TRY(whr_device_import(context->devices[0]->info.backend, device_handle, &plain.device));
  else if (info.device_count && !whr_native_is(context->plugin, WHR_NATIVE_DEVICE,
                                               plain.device->desc.handle, device_handle))
    return whr_fail(WHR_ERROR_INVALID_HANDLE, "the queue %p is not on " WHR_DEVICE_FORMAT,
                    wanted.handle, WHR_DEVICE_ARGS(plain.device));
  if (info.stream_flags & WHR_PLUGIN_STREAM_PROFILING) plain.flags |= WHR_QUEUE_PROFILING;
  if (info.out_of_order) plain.flags |= WHR_QUEUE_OUT_OF_ORDER;
  return whr_queue_open(context, &plain, &wanted, out_queue);
}

// The event is the only command of a stream that is never opened, so nothing is ever asked of that
// stream, and the queue does not wait for it at its end.
static whr_status place(whr_queue *queue, const whr_native_desc *desc, whr_event **out_event) {
  whr_context *context = queue->context;
  whr_event *event;
  WHR_TRY(whr_event_create(queue, &event));
  whr_status status = whr_call(context, event_import, context->handle, desc->handle,
                               desc->flags & WHR_NATIVE_TRANSFER, &event->handle);
  if (status != WHR_OK) {
    whr_event_discard(event);
    return status;
  }
  whr_stream *stream = &queue->streams[1];
  stream->id = ~queue->streams[0].id;
  event->stream = stream;
  event->position = stream->submitted = stream->flushed = 1;
  *out_event = event;
  return WHR_OK;
}

whr_status whr_event_import(whr_context *context, const whr_native_desc *desc,
                            whr_event **out_event) {
  WHR_CLEAR_OUT(out_event);
  WHR_CHECK_HANDLE(context, CONTEXT);
  whr_native_desc wanted;
  WHR_TRY(whr_native_read_desc(desc, &wanted));
  WHR_NEED_ENTRY(context->devices[0], event_import);
  if (!wanted.handle) return whr_fail(WHR_ERROR_INVALID_VALUE, "the event's handle is NULL");
  WHR_TRY(whr_native_describe(context, WHR_NATIVE_EVENT, wanted.handle, NULL));
  whr_queue *queue;
  WHR_TRY(whr_queue_create(
      context, &(whr_queue_desc){sizeof(whr_queue_desc), context->devices[0], 0}, &queue));
  whr_lock_take(&queue->lock);
  whr_status status = place(queue, &wanted, out_event);
  whr_lock_drop(&queue->lock);
  whr_queue_release(queue);
  return status;
}
