// What a host task borrows of the driver: a stream, and memory in the driver's own form.
#include "runtime/native.h"

#include <stdlib.h>

struct whr_loan {
  void *pointer, *handle;
  size_t size;
  bool writes;
  whr_loan *next;
};

static _Thread_local whr_native_task *running;

void whr_native_task_begin(whr_native_task *task) { running = task; }

// Other threads go on using the queue's streams while the task runs.
static bool needs_own_stream(const whr_queue *queue) {
  return queue->device->desc.flags & WHR_PLUGIN_DEVICE_EXCLUSIVE_STREAMS;
}

whr_status whr_native_task_get_stream(whr_queue *queue, whr_plugin_stream **out_stream) {
  *out_stream = NULL;
  if (!running || running->queue != queue) return WHR_OK;
  if (!needs_own_stream(queue))
    running->stream = queue->streams[0].handle;
  else if (!running->stream)
    WHR_CALL(queue->context, stream_create, queue->context->handle, queue->device->desc.handle, 0,
             &running->stream);
  *out_stream = running->stream;
  return WHR_OK;
}

static whr_status finish_own(whr_context *context, whr_plugin_stream *stream) {
  whr_plugin_event *mark;
  if (context->plugin->stream_fence) WHR_CALL(context, stream_fence, stream);
  WHR_CALL(context, stream_mark, stream, &mark);
  whr_status status = whr_call(context, stream_flush, stream);
  if (status == WHR_OK) status = whr_call(context, event_wait, mark);
  context->plugin->event_destroy(mark);
  return status;
}

static whr_status finish(whr_queue *queue, whr_plugin_stream *stream) {
  whr_status status;
  if (needs_own_stream(queue)) {
    status = finish_own(queue->context, stream);
    queue->context->plugin->stream_destroy(stream);
  } else {
    whr_lock_take(&queue->lock);
    status = whr_stream_admit_native(queue);
    if (status == WHR_OK) status = whr_stream_finish(queue, queue->streams);
    whr_lock_drop(&queue->lock);
  }
  return status;
}

static whr_status copy(whr_queue *queue, const whr_loan *loan, bool to_native) {
  return whr_call(queue->context, native_memory_copy, queue->context->handle,
                  queue->device->desc.handle, loan->handle, loan->pointer, loan->size, to_native);
}

static void drop(whr_context *context, whr_loan *loan) {
  if (loan->handle) context->plugin->native_memory_release(context->handle, loan->handle);
  free(loan);
}

whr_status whr_native_task_end(whr_native_task *task) {
  running = NULL;
  whr_queue *queue = task->queue;
  // A task that borrows only memory may use a handle that the program got before.
  if (task->loans && !needs_own_stream(queue)) task->stream = queue->streams[0].handle;
  whr_status status = task->stream ? finish(queue, task->stream) : WHR_OK;
  whr_loan *loan, *next;
  LL_FOREACH_SAFE (task->loans, loan, next) {
    if (status == WHR_OK && loan->writes) status = copy(queue, loan, false);
    drop(queue->context, loan);
  }
  return status == WHR_OK ? status : whr_fail_in(status, "a host task's native work");
}

static whr_status lend(whr_queue *queue, void *pointer, size_t size, whr_loan **out_loan) {
  whr_loan *loan = running->loans;
  while (loan && (loan->pointer != pointer || loan->size != size)) loan = loan->next;
  if (!loan) {
    loan = calloc(1, sizeof *loan);
    if (!loan) return whr_fail_no_memory();
    *loan = (whr_loan){.pointer = pointer, .size = size};
    whr_context *context = queue->context;
    whr_status status =
        whr_call(context, native_memory_create, context->handle, size, &loan->handle);
    if (status == WHR_OK) status = copy(queue, loan, true);
    if (status != WHR_OK) {
      drop(context, loan);
      return status;
    }
    LL_APPEND(running->loans, loan);
  }
  *out_loan = loan;
  return WHR_OK;
}

whr_status whr_queue_get_native_memory(whr_queue *queue, void *pointer, size_t size, bool writes,
                                       void **out_handle) {
  WHR_CLEAR_OUT(out_handle);
  WHR_CHECK_HANDLE(queue, QUEUE);
  WHR_NEED_ENTRY(queue->device, native_get);
  if (!running || running->queue != queue)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "memory is lent only to a host task of the queue");
  if (!size) return WHR_OK;
  // It is not looked up, since a block may be freed as soon as the task has been submitted.
  WHR_CHECK_POINTER(pointer);
  if (!queue->context->plugin->native_memory_create) {
    *out_handle = pointer;
    return WHR_OK;
  }
  whr_loan *loan = NULL;
  WHR_TRY(lend(queue, pointer, size, &loan));
  loan->writes |= writes;
  *out_handle = loan->handle;
  return WHR_OK;
}
