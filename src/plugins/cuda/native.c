#include "native.h"

#include "kernel.h"

whr_status nv_native_get(whr_native_kind kind, void *object, void **out_handle) {
  switch (kind) {
  case WHR_NATIVE_PLATFORM: *out_handle = NULL; return WHR_OK;
  case WHR_NATIVE_DEVICE:
    *out_handle = (void *)(intptr_t)((whr_plugin_device *)object)->handle;
    return WHR_OK;
  case WHR_NATIVE_CONTEXT:
    *out_handle = ((whr_plugin_context *)object)->sites->handle;
    return WHR_OK;
  case WHR_NATIVE_QUEUE: *out_handle = ((whr_plugin_stream *)object)->handle; return WHR_OK;
  case WHR_NATIVE_EVENT: *out_handle = ((whr_plugin_event *)object)->handle; return WHR_OK;
  case WHR_NATIVE_PROGRAM: *out_handle = ((whr_plugin_program *)object)->handle; return WHR_OK;
  case WHR_NATIVE_KERNEL: *out_handle = ((whr_plugin_kernel *)object)->launch.func; return WHR_OK;
  default: return nv_fail(WHR_ERROR_UNSUPPORTED, "CUDA has no handle for that kind of object");
  }
}

static whr_status describe_context(CUcontext handle, whr_plugin_native_info *info) {
  CUdevice device = 0;
  NV_TRY(cuCtxPushCurrent, handle);
  whr_status status = NV_CHECK(cuCtxGetDevice, &device);
  nv_leave(&(bool){true});
  if (info->device_capacity) info->devices[0] = (void *)(intptr_t)device;
  info->device_count = 1;
  return status;
}

whr_status nv_native_describe(whr_native_kind kind, void *handle, whr_plugin_native_info *info) {
  if (kind == WHR_NATIVE_CONTEXT) return describe_context(handle, info);
  // Nothing is known of an event, and the default streams are of whichever context is current.
  if (kind != WHR_NATIVE_QUEUE || (uintptr_t)handle <= (uintptr_t)CU_STREAM_PER_THREAD)
    return WHR_OK;
  CUcontext context;
  NV_TRY(cuStreamGetCtx, handle, &context);
  info->context = context;
  return describe_context(context, info);
}
