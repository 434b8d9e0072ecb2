#include "native.h"

#include "kernel.h"
#include "program.h"
#include "stream.h"

whr_status lz_native_get(whr_native_kind kind, void *object, void **out_handle) {
  switch (kind) {
  case WHR_NATIVE_PLATFORM: *out_handle = ((whr_plugin_device *)object)->driver->handle; break;
  case WHR_NATIVE_DEVICE: *out_handle = ((whr_plugin_device *)object)->handle; break;
  case WHR_NATIVE_CONTEXT: *out_handle = ((whr_plugin_context *)object)->handle; break;
  case WHR_NATIVE_QUEUE: *out_handle = ((whr_plugin_stream *)object)->list; break;
  case WHR_NATIVE_EVENT: *out_handle = ((whr_plugin_event *)object)->handle; break;
  case WHR_NATIVE_KERNEL: *out_handle = lz_kernel_handle(object); break;
  case WHR_NATIVE_PROGRAM:
    if (((whr_plugin_program *)object)->module_count > 1)
      return lz_host->fail(
          WHR_ERROR_UNSUPPORTED,
          "a linked program is several modules on a driver that lacks " ZE_MODULE_PROGRAM_EXP_NAME);
    *out_handle = ((whr_plugin_program *)object)->modules[0];
    break;
  default: return lz_host->fail(WHR_ERROR_UNSUPPORTED, "there is no handle of kind %d", (int)kind);
  }
  return WHR_OK;
}

whr_status lz_native_memory_get_size(whr_plugin_context *context, void *handle, size_t *out_size) {
  ze_memory_allocation_properties_t memory = {.stype =
                                                  ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  void *base = NULL;
  whr_status status = LZ_CHECK(zeMemGetAllocProperties, context->handle, handle, &memory, NULL);
  if (status == WHR_OK && memory.type != ZE_MEMORY_TYPE_UNKNOWN)
    status = LZ_CHECK(zeMemGetAddressRange, context->handle, handle, &base, out_size);
  if (status != WHR_OK || base == handle) return status;
  return lz_host->fail(WHR_ERROR_INVALID_POINTER,
                       "%p is not the start of an allocation of the ze_context_handle_t", handle);
}

whr_status lz_native_memory_copy(whr_plugin_context *context, whr_plugin_device *device,
                                 void *handle, void *pointer, size_t size, bool to_native) {
  whr_plugin_stream *stream;
  whr_plugin_event *done = NULL;
  whr_status status = lz_stream_create(context, device, 0, &stream);
  if (status != WHR_OK) return status;
  status = lz_stream_copy(stream, to_native ? handle : pointer, to_native ? pointer : handle, size,
                          &done);
  if (status == WHR_OK) status = lz_event_wait(done);
  lz_event_release(done);
  lz_stream_destroy(stream);
  return status;
}
