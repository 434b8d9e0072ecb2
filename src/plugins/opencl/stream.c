// Streams, which are in-order command queues, and their events.
#include "error.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

#define SEVERAL_FEEDERS ((uintptr_t)1)

static whr_plugin_stream *new_stream(whr_plugin_context *context, const whr_plugin_device *device) {
  whr_plugin_stream *stream = calloc(1, sizeof *stream);
  if (!stream) return NULL;
  stream->context = context;
  // A mark adds little to a wait on PoCL, so there `stream_finish` always takes one.
  atomic_init(&stream->feeder, device->pocl ? SEVERAL_FEEDERS : 0);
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
  status = owned ? WHR_OK : ocl_native_retain(WHR_NATIVE_QUEUE, handle);
  if (status != WHR_OK) {
    free(stream);
    return status;
  }
  stream->queue = handle;
  stream->unordered = info.out_of_order;
  *out_stream = stream;
  return WHR_OK;
}

void ocl_stream_destroy(whr_plugin_stream *stream) {
  clFinish(stream->queue);
  clReleaseCommandQueue(stream->queue);
  free(stream);
}

static whr_status submitted(const whr_plugin_stream *stream, const char *call, cl_int code) {
  return code == CL_SUCCESS ? WHR_OK : ocl_fail_submit(stream->queue, call, code);
}

static whr_status waited(const char *call, cl_int code) {
  return code == CL_SUCCESS ? WHR_OK : ocl_fail_wait(call, code);
}

whr_status ocl_stream_fence(whr_plugin_stream *stream) {
  if (!stream->unordered) return WHR_OK;
  return submitted(stream, "clEnqueueBarrierWithWaitList",
                   clEnqueueBarrierWithWaitList(stream->queue, 0, NULL, NULL));
}

// One command of the runtime's may be several copies and fills, with no fence between them.
whr_status ocl_stream_copy(whr_plugin_stream *stream, void *destination, const void *source,
                           size_t size, whr_plugin_event **out_event) {
  const ocl_pointer_calls *calls = &stream->context->calls;
  whr_status status = ocl_stream_fence(stream);
  if (status != WHR_OK) return status;
  return submitted(stream, calls->copy_name,
                   calls->copy(stream->queue, CL_FALSE, destination, source, size, 0, NULL,
                               (cl_event *)out_event));
}

whr_status ocl_stream_fill(whr_plugin_stream *stream, void *destination, const void *pattern,
                           size_t pattern_size, size_t size, whr_plugin_event **out_event) {
  const ocl_pointer_calls *calls = &stream->context->calls;
  whr_status status = ocl_stream_fence(stream);
  if (status != WHR_OK) return status;
  return submitted(stream, calls->fill_name,
                   calls->fill(stream->queue, destination, pattern, pattern_size, size, 0, NULL,
                               (cl_event *)out_event));
}

whr_status ocl_stream_mark(whr_plugin_stream *stream, whr_plugin_event **out_event) {
  return submitted(stream, "clEnqueueMarkerWithWaitList",
                   clEnqueueMarkerWithWaitList(stream->queue, 0, NULL, (cl_event *)out_event));
}

whr_status ocl_stream_wait_event(whr_plugin_stream *stream, whr_plugin_event *event) {
  cl_event handle = (cl_event)event;
  return submitted(stream, "clEnqueueBarrierWithWaitList",
                   clEnqueueBarrierWithWaitList(stream->queue, 1, &handle, NULL));
}

static bool has_other_feeder(const whr_plugin_stream *stream) {
  uintptr_t feeder = atomic_load_explicit(&stream->feeder, memory_order_relaxed);
  return feeder && feeder != (uintptr_t)pthread_self();
}

whr_status ocl_stream_flush(whr_plugin_stream *stream) {
  uintptr_t feeder = has_other_feeder(stream) ? SEVERAL_FEEDERS : (uintptr_t)pthread_self();
  atomic_store_explicit(&stream->feeder, feeder, memory_order_relaxed);
  return waited("clFlush", clFlush(stream->queue));
}

whr_status ocl_stream_finish(whr_plugin_stream *stream) {
  // clFinish is the quickest wait, but it returns only when the queue is empty, which another
  // thread can put off for ever.
  if (!has_other_feeder(stream)) return waited("clFinish", clFinish(stream->queue));
  whr_plugin_event *mark;
  whr_status status = ocl_stream_mark(stream, &mark);
  if (status != WHR_OK) return status;
  status = waited("clFlush", clFlush(stream->queue));
  if (status == WHR_OK) status = ocl_event_wait(mark);
  ocl_event_destroy(mark);
  return status;
}

whr_status ocl_event_query(whr_plugin_event *event, bool *out_finished) {
  cl_int state;
  cl_int code = clGetEventInfo((cl_event)event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                               &state, NULL);
  if (code != CL_SUCCESS) return ocl_fail_wait("clGetEventInfo", code);
  if (state < 0)
    return ocl_host->fail(WHR_ERROR_DEVICE_LOST, "clGetEventInfo says that a command ended with %s",
                          ocl_name(state).text);
  *out_finished = state == CL_COMPLETE;
  return WHR_OK;
}

static void CL_CALLBACK wake(cl_event event, cl_int state, void *ended) {
  (void)event, (void)state;
  sem_post(ended);
}

/// Waits outside the driver, where the thread cannot be handed a later command.
static whr_status sleep_on(cl_event event) {
  sem_t ended;
  sem_init(&ended, 0, 0);
  cl_int code = clSetEventCallback(event, CL_COMPLETE, wake, &ended);
  while (code == CL_SUCCESS && sem_wait(&ended) != 0 && errno == EINTR) continue;
  sem_destroy(&ended);
  if (code != CL_SUCCESS) return ocl_fail("clSetEventCallback", code);
  // The callback may come just before the state changes, and a query must not then say "running".
  bool finished = false;
  whr_status status;
  while ((status = ocl_event_query((whr_plugin_event *)event, &finished)) == WHR_OK && !finished)
    sched_yield();
  return status;
}

whr_status ocl_event_wait(whr_plugin_event *event) {
  cl_event handle = (cl_event)event;
  if (ocl_event_borrows_waiters(handle)) return sleep_on(handle);
  return waited("clWaitForEvents", clWaitForEvents(1, &handle));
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
