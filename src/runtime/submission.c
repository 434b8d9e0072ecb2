// Several steps as one command, with the buffers that they use.
#include "runtime/buffer.h"
#include "runtime/steps.h"

static whr_status submit_step(whr_queue *queue, const whr_step *step, const whr_deps *deps,
                              whr_event **out_event) {
  switch (step->kind) {
  case WHR_STEP_LAUNCH: return whr_step_launch(queue, step->as.launch, deps, out_event);
  case WHR_STEP_COPY:
    return whr_step_copy(queue, step->as.copy.destination, step->as.copy.source, step->as.copy.size,
                         deps, out_event);
  case WHR_STEP_FILL:
    return whr_step_fill(queue, step->as.fill.destination, step->as.fill.pattern,
                         step->as.fill.pattern_size, step->as.fill.count, deps, out_event);
  case WHR_STEP_HOST_TASK: return whr_step_host_task(queue, step->as.host_task, deps, out_event);
  }
  return whr_fail(WHR_ERROR_INVALID_VALUE, "%d is no kind of step", (int)step->kind);
}

// `*out_last` gets the event of the last step that was accepted, after a failure too.
static whr_status submit_steps(whr_queue *queue, const whr_submission *submission, whr_deps deps,
                               whr_event **out_last) {
  if (!submission->step_count) return whr_submit(queue, &(whr_command){0}, &deps, out_last);
  for (size_t i = 0; i < submission->step_count; i++) {
    whr_event *event = NULL;
    WHR_TRY(submit_step(queue, &submission->steps[i], &deps, &event));
    if (queue->flags & WHR_QUEUE_PROFILING)
      event->previous_step = *out_last;
    else
      whr_event_release(*out_last);
    *out_last = event;
    deps = (whr_deps){.count = 1, .events = out_last};
  }
  return WHR_OK;
}

static whr_status check(const whr_submission *submission) {
  if (submission->step_count) WHR_CHECK_POINTER(submission->steps);
  if (submission->access_count) WHR_CHECK_POINTER(submission->accesses);
  if (submission->dep_count) WHR_CHECK_POINTER(submission->deps);
  // Else a failed submit could not say whether the task's `dispose` will be called.
  for (size_t i = 0; i + 1 < submission->step_count; i++)
    if (submission->steps[i].kind == WHR_STEP_HOST_TASK)
      return whr_fail(WHR_ERROR_INVALID_VALUE, "step %zu is a host task, and not the last", i);
  for (size_t i = 0; i < submission->access_count; i++) {
    whr_status status = whr_access_check(&submission->accesses[i]);
    if (status != WHR_OK) return whr_fail_in(status, "access %zu", i);
  }
  return WHR_OK;
}

// The submission's buffer with the lowest address above `after`, or NULL.
static whr_buffer *next_buffer(const whr_submission *submission, const whr_buffer *after) {
  whr_buffer *next = NULL;
  for (size_t i = 0; i < submission->access_count; i++) {
    whr_buffer *buffer = submission->accesses[i].buffer;
    if ((uintptr_t)buffer > (uintptr_t)after && (!next || (uintptr_t)buffer < (uintptr_t)next))
      next = buffer;
  }
  return next;
}

static whr_status gather(whr_queue *queue, const whr_submission *submission, whr_list *events,
                         whr_deps *out_deps) {
  const whr_access *accesses = submission->accesses;
  size_t count = submission->access_count;
  for (size_t i = 0; i < count; i++) WHR_TRY(whr_access_prepare(&accesses[i], queue, count));
  for (size_t i = 0; i < submission->dep_count; i++)
    WHR_TRY(whr_list_push(events, submission->deps[i]));
  for (size_t i = 0; i < count; i++) WHR_TRY(whr_access_gather(&accesses[i], true, events));
  size_t for_data = events->count;
  for (size_t i = 0; i < count; i++) WHR_TRY(whr_access_gather(&accesses[i], false, events));
  *out_deps = (whr_deps){.count = events->count,
                         .events = (whr_event *const *)events->items,
                         .order_only = events->count - for_data};
  return WHR_OK;
}

static void record(whr_queue *queue, const whr_submission *submission, whr_event *event) {
  for (int writes = 0; writes < 2; writes++)
    for (size_t i = 0; i < submission->access_count; i++)
      if ((submission->accesses[i].mode != WHR_ACCESS_READ) == writes)
        whr_access_record(&submission->accesses[i], queue, event);
}

static whr_status submit(whr_queue *queue, const whr_submission *submission,
                         whr_event **out_event) {
  WHR_CHECK_HANDLE(queue, QUEUE);
  WHR_CHECK_POINTER(submission);
  whr_submission wanted;
  WHR_READ_STRUCT(wanted, submission);
  WHR_TRY(check(&wanted));

  void *storage[32];
  whr_list events = WHR_LIST_IN(storage);
  whr_deps deps;
  whr_event *last = NULL;
  for (whr_buffer *each = next_buffer(&wanted, NULL); each; each = next_buffer(&wanted, each))
    whr_lock_take(&each->lock);
  whr_status status = gather(queue, &wanted, &events, &deps);
  if (status == WHR_OK) status = submit_steps(queue, &wanted, deps, &last);
  if (last) record(queue, &wanted, last);
  for (size_t i = 0; i < wanted.access_count; i++) whr_access_merge(&wanted.accesses[i]);
  for (whr_buffer *each = next_buffer(&wanted, NULL); each; each = next_buffer(&wanted, each))
    whr_lock_drop(&each->lock);
  whr_list_free(&events);
  if (status == WHR_OK && out_event)
    *out_event = last;
  else
    whr_event_release(last);
  return status;
}

whr_status whr_queue_submit(whr_queue *queue, const whr_submission *submission,
                            whr_event **out_event) {
  return whr_submit_result(submit(queue, submission, out_event), out_event);
}

whr_status whr_step_host_task(whr_queue *queue, const whr_host_task *task, const whr_deps *deps,
                              whr_event **out_event) {
  WHR_CHECK_HANDLE(queue, QUEUE);
  WHR_CHECK_POINTER(task);
  whr_host_task wanted;
  WHR_READ_STRUCT(wanted, task);
  if (!wanted.run) return whr_fail(WHR_ERROR_INVALID_VALUE, "task->run is NULL");
  whr_command command = {.is_host_task = true, .data_size = sizeof wanted, .data = &wanted};
  return whr_submit(queue, &command, deps, out_event);
}

whr_status whr_queue_host_task(whr_queue *queue, const whr_host_task *task, size_t dep_count,
                               whr_event *const *deps, whr_event **out_event) {
  return whr_submit_result(whr_step_host_task(queue, task, WHR_DEPS(dep_count, deps), out_event),
                           out_event);
}
