// Streams, which are in-order command queues, and their events.
#include "wait.h"

#include <stdlib.h>

static whr_plugin_stream *new_stream(whr_plugin_context *context, const whr_plugin_device *device) {
  whr_plugin_stream *stream = calloc(1, sizeof *stream);
  if (!stream) return NULL;
  stream->context = context;
  // A mark adds little to a wait on PoCL, so there `stream_finish` always takes one.
  atomic_init(&stream->feeder, device->pocl ? OCL_SEVERAL_FEEDERS : 0);
  stream->borrows_waiters = device->borrows_waiters;
  atomic_init(&stream->tail, device->borrows_waiters ? OCL_TAIL_IDLE : OCL_TAIL_UNKNOWN);
  return stream;
}

whr_status ocl_stream_create(whr_plugin_context *context, whr_plugin_device *device, uint64_t flags,
                             whr_plugin_stream **out_stream) {
  whr_plugin_stream *stream = new_stream(context, device);
  if (!stream) return ocl_fail_memory("a stream");
  cl_device_id target = ocl_context_target(context, device);
  if (target != device->id)
    ocl_host->log(WHR_LOG_WARNING,
                  "a queue on a sub-device of '%s' runs on its ancestor in the context. To keep it "
                  "to its own compute units, make the context with the sub-device",
                  device->info.name);
  const cl_queue_properties profiling[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
  cl_int code;
  stream->queue = clCreateCommandQueueWithProperties(
      context->handle, target, flags & WHR_PLUGIN_STREAM_PROFILING ? profiling : NULL, &code);
  if (code != CL_SUCCESS) {
    free(stream);
    return ocl_fail("clCreateCommandQueueWithProperties", code);
  }
  *out_stream = stream;
  return WHR_OK;
}

whr_status ocl_stream_import(whr_plugin_context *context, whr_plugin_device *device, uint64_t flags,
                             void *handle, bool owned, whr_plugin_stream **out_stream) {
  whr_plugin_native_info info = {.struct_size = sizeof info};
  whr_status status = ocl_native_describe(WHR_NATIVE_QUEUE, handle, &info);
  if (status != WHR_OK) return status;
  if (info.context != context->handle)
    return ocl_host->fail(WHR_ERROR_INVALID_HANDLE, "the cl_command_queue is of another context");
  if (flags & ~info.stream_flags)
    return ocl_host->fail(WHR_ERROR_INVALID_VALUE,
                          "the cl_command_queue was made without CL_QUEUE_PROFILING_ENABLE");
  whr_plugin_stream *stream = new_stream(context, device);
  if (!stream) return ocl_fail_memory("a stream");
  stream->queue = handle;
  stream->unordered = info.out_of_order;
  status = owned ? WHR_OK : ocl_native_retain(WHR_NATIVE_QUEUE, handle);
  if (status == WHR_OK) {
    status = ocl_stream_expose(stream);
    if (status != WHR_OK && !owned) clReleaseCommandQueue(handle);
  }
  if (status == WHR_OK)
    *out_stream = stream;
  else
    free(stream);
  return status;
}

void ocl_stream_destroy(whr_plugin_stream *stream) {
  ocl_stream_drain(stream);
  clReleaseCommandQueue(stream->queue);
  free(stream);
}

whr_status ocl_stream_fence(whr_plugin_stream *stream) {
  if (!stream->unordered) return WHR_OK;
  cl_int code = clEnqueueBarrierWithWaitList(stream->queue, 0, NULL, NULL);
  return code == CL_SUCCESS ? WHR_OK
                            : ocl_fail_submit(stream->queue, "clEnqueueBarrierWithWaitList", code);
}

// One command of the runtime's may be several copies and fills, with no fence between them.
static whr_status begin_transfer(whr_plugin_stream *stream) {
  whr_status status = ocl_stream_fence(stream);
  return status == WHR_OK ? ocl_command_begin(stream) : status;
}

whr_status ocl_stream_copy(whr_plugin_stream *stream, void *destination, const void *source,
                           size_t size, whr_plugin_event **out_event) {
  const ocl_pointer_calls *calls = &stream->context->calls;
  whr_status status = begin_transfer(stream);
  if (status != WHR_OK) return status;
  cl_int code = calls->copy(stream->queue, CL_FALSE, destination, source, size, 0, NULL,
                            (cl_event *)out_event);
  return ocl_command_result(stream, calls->copy_name, code, out_event);
}

whr_status ocl_stream_fill(whr_plugin_stream *stream, void *destination, const void *pattern,
                           size_t pattern_size, size_t size, whr_plugin_event **out_event) {
  const ocl_pointer_calls *calls = &stream->context->calls;
  whr_status status = begin_transfer(stream);
  if (status != WHR_OK) return status;
  cl_int code = calls->fill(stream->queue, destination, pattern, pattern_size, size, 0, NULL,
                            (cl_event *)out_event);
  return ocl_command_result(stream, calls->fill_name, code, out_event);
}

whr_status ocl_stream_mark(whr_plugin_stream *stream, whr_plugin_event **out_event) {
  whr_status status = ocl_command_begin(stream);
  if (status != WHR_OK) return status;
  cl_int code = clEnqueueMarkerWithWaitList(stream->queue, 0, NULL, (cl_event *)out_event);
  return ocl_command_result(stream, "clEnqueueMarkerWithWaitList", code, out_event);
}

whr_status ocl_stream_wait_event(whr_plugin_stream *stream, whr_plugin_event *event) {
  cl_event handle = (cl_event)event;
  whr_status status = ocl_command_begin(stream);
  if (status != WHR_OK) return status;
  cl_int code = clEnqueueBarrierWithWaitList(stream->queue, 1, &handle, NULL);
  return ocl_command_result(stream, "clEnqueueBarrierWithWaitList", code, NULL);
}

static cl_int read_time(whr_plugin_event *event, cl_profiling_info which, uint64_t *out_time) {
  return clGetEventProfilingInfo((cl_event)event, which, sizeof *out_time, out_time, NULL);
}

whr_status ocl_event_get_times(whr_plugin_event *event, whr_plugin_times *out_times) {
  whr_plugin_times times;
  cl_int code = read_time(event, CL_PROFILING_COMMAND_QUEUED, &times.submit);
  if (code == CL_SUCCESS) code = read_time(event, CL_PROFILING_COMMAND_START, &times.start);
  if (code == CL_SUCCESS) code = read_time(event, CL_PROFILING_COMMAND_END, &times.end);
  if (code != CL_SUCCESS) return ocl_fail("clGetEventProfilingInfo", code);

  // A marker never runs, so a driver may leave its stamps at zero. And the first stamp is taken on
  // the host, so it may be off from the two that the device takes: they are the ones to keep.
  if (!times.end) times.end = times.start ? times.start : times.submit;
  if (!times.start || times.start > times.end) times.start = times.end;
  if (!times.submit || times.submit > times.start) times.submit = times.start;
  *out_times = times;
  return WHR_OK;
}

void ocl_event_destroy(whr_plugin_event *event) { clReleaseEvent((cl_event)event); }
