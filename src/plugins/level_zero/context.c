#include "context.h"

#include <stdlib.h>

whr_status lz_context_create(size_t device_count, whr_plugin_device *const *devices,
                             whr_plugin_context **out_context) {
  const ze_context_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_context_handle_t handle = NULL;
  whr_status status = LZ_CHECK(zeContextCreate, devices[0]->driver->handle, &desc, &handle);
  if (status != WHR_OK) return status;
  status = lz_context_import(handle, true, device_count, devices, out_context);
  if (status != WHR_OK) LZ_RELEASE(zeContextDestroy, handle);
  return status;
}

whr_status lz_context_import(void *handle, bool owned, size_t device_count,
                             whr_plugin_device *const *devices, whr_plugin_context **out_context) {
  whr_plugin_context *context = calloc(1, sizeof *context + device_count * sizeof(void *));
  ze_device_handle_t *handles = calloc(device_count, sizeof(ze_device_handle_t));
  if (!context || !handles) {
    free(handles);
    free(context);
    return lz_out_of_memory("a context");
  }
  context->handle = handle;
  context->borrowed = !owned;
  context->driver = devices[0]->driver;
  context->device_count = (uint32_t)device_count;
  context->handles = handles;
  for (size_t i = 0; i < device_count; i++) {
    context->devices[i] = devices[i];
    handles[i] = devices[i]->handle;
  }
  lz_shelf_init(&context->plain_events, context, false);
  lz_shelf_init(&context->timed_events, context, true);
  *out_context = context;
  return WHR_OK;
}

void lz_context_destroy(whr_plugin_context *context) {
  lz_shelf_destroy(&context->plain_events);
  lz_shelf_destroy(&context->timed_events);
  if (!context->borrowed) LZ_RELEASE(zeContextDestroy, context->handle);
  free(context->handles);
  free(context);
}

whr_status lz_context_fail(whr_plugin_context *context, const char *call, ze_result_t result) {
  if (lz_result_status(result) == WHR_ERROR_DEVICE_LOST) atomic_store(&context->lost, true);
  return lz_fail(call, result);
}

static bool needs_relaxed_limits(const whr_plugin_context *context, const whr_plugin_device *device,
                                 size_t size) {
  for (uint32_t i = 0; context->driver->has_relaxed_limits && i < context->device_count; i++) {
    const whr_plugin_device *user = device ? device : context->devices[i];
    if (size > lz_min(user->plain_allocation_limit, LZ_LARGE_ALLOCATION)) return true;
  }
  return false;
}

whr_status lz_memory_alloc(whr_plugin_context *context, whr_plugin_device *device,
                           whr_memory_kind kind, size_t size, void **out_pointer) {
  size += LZ_ALLOCATION_TAIL;
  const ze_relaxed_allocation_limits_exp_desc_t relaxed = {
      .stype = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
      .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
  const void *limits = needs_relaxed_limits(context, device, size) ? &relaxed : NULL;
  const ze_device_mem_alloc_desc_t on_device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
                                                .pNext = limits};
  const ze_host_mem_alloc_desc_t on_host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
                                            .pNext = kind == WHR_MEMORY_HOST ? limits : NULL};
  const char *call;
  ze_result_t result;
  if (kind == WHR_MEMORY_HOST) {
    call = "zeMemAllocHost";
    result =
        LZ_CALL(zeMemAllocHost, context->handle, &on_host, size, WHR_PLUGIN_ALIGNMENT, out_pointer);
  } else if (kind == WHR_MEMORY_SHARED) {
    call = "zeMemAllocShared";
    result = LZ_CALL(zeMemAllocShared, context->handle, &on_device, &on_host, size,
                     WHR_PLUGIN_ALIGNMENT, device->handle, out_pointer);
  } else {
    call = "zeMemAllocDevice";
    result = LZ_CALL(zeMemAllocDevice, context->handle, &on_device, size, WHR_PLUGIN_ALIGNMENT,
                     device->handle, out_pointer);
  }
  if (result == ZE_RESULT_SUCCESS) return WHR_OK;
  // The size is within what was reported, so this says that the memory is not there.
  if (result == ZE_RESULT_ERROR_UNSUPPORTED_SIZE)
    return lz_host->fail(device ? WHR_ERROR_OUT_OF_DEVICE_MEMORY : WHR_ERROR_OUT_OF_HOST_MEMORY,
                         "%s failed with %s for %zu bytes", call, lz_result_name(result), size);
  return lz_context_fail(context, call, result);
}

void lz_memory_free(whr_plugin_context *context, void *pointer) {
  LZ_RELEASE(zeMemFree, context->handle, pointer);
}
