// The driver's handles, given to the program and taken from it.
#include "wait.h"

static whr_status checked(const char *call, cl_int code) {
  return code == CL_SUCCESS ? WHR_OK : ocl_fail_handle(call, code);
}

#define CHECKED(call, ...) checked(#call, call(__VA_ARGS__))

static whr_status refuse_kind(whr_native_kind kind) {
  return ocl_host->fail(WHR_ERROR_UNSUPPORTED, "the call is not for handles of kind %d", (int)kind);
}

whr_status ocl_native_get(whr_native_kind kind, void *object, void **out_handle) {
  switch (kind) {
  case WHR_NATIVE_PLATFORM: *out_handle = ((whr_plugin_device *)object)->platform->id; break;
  case WHR_NATIVE_DEVICE: *out_handle = ((whr_plugin_device *)object)->id; break;
  case WHR_NATIVE_CONTEXT: *out_handle = ((whr_plugin_context *)object)->handle; break;
  case WHR_NATIVE_QUEUE:
    *out_handle = ((whr_plugin_stream *)object)->queue;
    return ocl_stream_expose(object);
  case WHR_NATIVE_EVENT: *out_handle = object; break;
  case WHR_NATIVE_PROGRAM: *out_handle = ((whr_plugin_program *)object)->handle; break;
  case WHR_NATIVE_KERNEL: *out_handle = ocl_kernel_handle(object); break;
  default: return refuse_kind(kind);
  }
  return WHR_OK;
}

whr_status ocl_native_retain(whr_native_kind kind, void *handle) {
  switch (kind) {
  case WHR_NATIVE_PLATFORM: return WHR_OK;
  case WHR_NATIVE_DEVICE: return CHECKED(clRetainDevice, handle);
  case WHR_NATIVE_CONTEXT: return CHECKED(clRetainContext, handle);
  case WHR_NATIVE_QUEUE: return CHECKED(clRetainCommandQueue, handle);
  case WHR_NATIVE_EVENT: return CHECKED(clRetainEvent, handle);
  case WHR_NATIVE_PROGRAM: return CHECKED(clRetainProgram, handle);
  case WHR_NATIVE_KERNEL: return CHECKED(clRetainKernel, handle);
  case WHR_NATIVE_MEMORY: return CHECKED(clRetainMemObject, handle);
  }
  return refuse_kind(kind);
}

static whr_status describe_context(cl_context handle, whr_plugin_native_info *info) {
  size_t size = 0;
  cl_int code = clGetContextInfo(handle, CL_CONTEXT_DEVICES, 0, NULL, &size);
  info->device_count = size / sizeof(cl_device_id);
  if (code == CL_SUCCESS && info->device_count <= info->device_capacity)
    code = clGetContextInfo(handle, CL_CONTEXT_DEVICES, size, info->devices, NULL);
  return checked("clGetContextInfo", code);
}

static whr_status describe_queue(cl_command_queue handle, whr_plugin_native_info *info) {
  cl_command_queue_properties properties = 0;
  cl_int code =
      clGetCommandQueueInfo(handle, CL_QUEUE_CONTEXT, sizeof(cl_context), &info->context, NULL);
  if (code == CL_SUCCESS && info->device_capacity)
    code =
        clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof(cl_device_id), info->devices, NULL);
  if (code == CL_SUCCESS)
    code = clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
  info->device_count = 1;
  info->stream_flags = properties & CL_QUEUE_PROFILING_ENABLE ? WHR_PLUGIN_STREAM_PROFILING : 0;
  info->out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  return checked("clGetCommandQueueInfo", code);
}

whr_status ocl_native_describe(whr_native_kind kind, void *handle, whr_plugin_native_info *info) {
  void *context = &info->context;
  switch (kind) {
  case WHR_NATIVE_CONTEXT: return describe_context(handle, info);
  case WHR_NATIVE_QUEUE: return describe_queue(handle, info);
  case WHR_NATIVE_EVENT:
    return CHECKED(clGetEventInfo, handle, CL_EVENT_CONTEXT, sizeof(cl_context), context, NULL);
  case WHR_NATIVE_PROGRAM:
    return CHECKED(clGetProgramInfo, handle, CL_PROGRAM_CONTEXT, sizeof(cl_context), context, NULL);
  case WHR_NATIVE_KERNEL:
    return CHECKED(clGetKernelInfo, handle, CL_KERNEL_CONTEXT, sizeof(cl_context), context, NULL);
  case WHR_NATIVE_MEMORY:
    return CHECKED(clGetMemObjectInfo, handle, CL_MEM_CONTEXT, sizeof(cl_context), context, NULL);
  default: return refuse_kind(kind);
  }
}

whr_status ocl_event_import(whr_plugin_context *context, void *handle, bool owned,
                            whr_plugin_event **out_event) {
  (void)context;
  // Neither a poll nor another queue's wait would start its command. A user event has no queue.
  cl_command_queue queue = NULL;
  cl_int state = CL_COMPLETE;
  whr_status status = CHECKED(clGetEventInfo, handle, CL_EVENT_COMMAND_QUEUE,
                              sizeof(cl_command_queue), &queue, NULL);
  if (status == WHR_OK)
    status = CHECKED(clGetEventInfo, handle, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                     &state, NULL);
  cl_int code = status == WHR_OK && queue && state == CL_QUEUED ? clFlush(queue) : CL_SUCCESS;
  // The program may have released the queue, which has flushed it.
  if (code != CL_SUCCESS && code != CL_INVALID_COMMAND_QUEUE) status = ocl_fail("clFlush", code);
  if (status == WHR_OK && !owned) status = CHECKED(clRetainEvent, handle);
  if (status == WHR_OK) *out_event = handle;
  return status;
}

whr_status ocl_native_memory_get_size(whr_plugin_context *context, void *handle, size_t *out_size) {
  (void)context;
  cl_mem_object_type type = 0;
  whr_status status = CHECKED(clGetMemObjectInfo, handle, CL_MEM_TYPE, sizeof type, &type, NULL);
  if (status != WHR_OK) return status;
  if (type != CL_MEM_OBJECT_BUFFER)
    return ocl_host->fail(WHR_ERROR_UNSUPPORTED, "the cl_mem is an image or a pipe, not a buffer");
  return CHECKED(clGetMemObjectInfo, handle, CL_MEM_SIZE, sizeof *out_size, out_size, NULL);
}

whr_status ocl_native_memory_create(whr_plugin_context *context, size_t size, void **out_handle) {
  cl_int code;
  *out_handle = clCreateBuffer(context->handle, CL_MEM_READ_WRITE, size, NULL, &code);
  return checked("clCreateBuffer", code);
}

void ocl_native_memory_release(whr_plugin_context *context, void *handle) {
  (void)context;
  clReleaseMemObject(handle);
}

// No call copies between a cl_mem and a pointer to device memory, but a mapping is a pointer too.
static whr_status copy_mapped(whr_plugin_stream *stream, cl_mem buffer, void *pointer, size_t size,
                              bool to_native) {
  cl_int code;
  void *mapped = clEnqueueMapBuffer(stream->queue, buffer, CL_TRUE,
                                    to_native ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_READ, 0,
                                    size, 0, NULL, NULL, &code);
  if (code != CL_SUCCESS) return ocl_fail("clEnqueueMapBuffer", code);
  whr_status status = WHR_OK;
  if (mapped != pointer)
    status = ocl_stream_copy(stream, to_native ? mapped : pointer, to_native ? pointer : mapped,
                             size, NULL);
  code = clEnqueueUnmapMemObject(stream->queue, buffer, mapped, 0, NULL, NULL);
  if (status == WHR_OK && code != CL_SUCCESS) status = ocl_fail("clEnqueueUnmapMemObject", code);
  return status == WHR_OK ? ocl_stream_finish(stream) : status;
}

/// The host may not map a buffer that was made with CL_MEM_HOST_NO_ACCESS or the like.
static whr_status copy_staged(whr_plugin_context *context, whr_plugin_stream *stream, cl_mem buffer,
                              void *pointer, size_t size, bool to_native) {
  void *stage;
  whr_status status = ocl_native_memory_create(context, size, &stage);
  if (status != WHR_OK) return status;
  if (to_native) status = copy_mapped(stream, stage, pointer, size, true);
  if (status == WHR_OK)
    status = CHECKED(clEnqueueCopyBuffer, stream->queue, to_native ? stage : buffer,
                     to_native ? buffer : stage, 0, 0, size, 0, NULL, NULL);
  if (status == WHR_OK)
    status =
        to_native ? ocl_stream_finish(stream) : copy_mapped(stream, stage, pointer, size, false);
  clReleaseMemObject(stage);
  return status;
}

whr_status ocl_native_memory_copy(whr_plugin_context *context, whr_plugin_device *device,
                                  void *handle, void *pointer, size_t size, bool to_native) {
  cl_mem_flags flags = 0;
  whr_plugin_stream *stream;
  whr_status status = CHECKED(clGetMemObjectInfo, handle, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
  if (status == WHR_OK) status = ocl_stream_create(context, device, 0, &stream);
  if (status != WHR_OK) return status;
  // Not all that follows goes through `ocl_command_begin`.
  status = ocl_stream_expose(stream);
  if (status == WHR_OK)
    status = flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY)
                 ? copy_staged(context, stream, handle, pointer, size, to_native)
                 : copy_mapped(stream, handle, pointer, size, to_native);
  ocl_stream_destroy(stream);
  return status;
}
