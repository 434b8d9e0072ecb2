// Several steps as one command, with the buffers that they use.
#include "runtime/binding.h"
#include "runtime/buffer.h"
#include "runtime/graph.h"
#include "runtime/steps.h"

static whr_status submit_step(whr_queue *queue, const whr_step *step, const whr_deps *deps,
                              whr_instance **borrowed, whr_event **out_event) {
  switch (step->kind) {
  case WHR_STEP_LAUNCH:
    return borrowed && *borrowed
               ? whr_step_launch_generally(queue, step->as.launch, deps, out_event, borrowed)
               : whr_step_launch(queue, step->as.launch, deps, out_event);
  case WHR_STEP_COPY:
    return whr_step_copy(queue, step->as.copy.destination, step->as.copy.source, step->as.copy.size,
                         deps, out_event);
  case WHR_STEP_FILL:
    return whr_step_fill(queue, step->as.fill.destination, step->as.fill.pattern,
                         step->as.fill.pattern_size, step->as.fill.count, deps, out_event);
  case WHR_STEP_HOST_TASK: return whr_step_host_task(queue, step->as.host_task, deps, out_event);
  case WHR_STEP_REPLAY:
    return whr_fail(WHR_ERROR_INVALID_VALUE, "a replay goes with no other step, access or scratch");
  }
  return whr_fail(WHR_ERROR_INVALID_VALUE, "%d is no kind of step", (int)step->kind);
}

static whr_status submit_steps(whr_queue *queue, const whr_submission *submission,
                               const whr_command *commands, whr_deps deps, whr_instance **borrowed,
                               whr_event **out_last) {
  if (!submission->step_count) return whr_submit(queue, &(whr_command){0}, &deps, out_last);
  for (size_t i = 0; i < submission->step_count; i++) {
    whr_event *event = NULL;
    WHR_TRY(commands ? whr_submit(queue, &commands[i], &deps, &event)
                     : submit_step(queue, &submission->steps[i], &deps, borrowed, &event));
    if (queue->flags & WHR_QUEUE_PROFILING)
      event->previous_step = *out_last;
    else
      whr_event_release(*out_last);
    *out_last = event;
    deps = (whr_deps){.count = 1, .events = out_last, .runs = true};
  }
  return WHR_OK;
}

static whr_status check(const whr_submission *submission) {
  if (submission->step_count) WHR_CHECK_POINTER(submission->steps);
  if (submission->access_count) WHR_CHECK_POINTER(submission->accesses);
  if (submission->dep_count) WHR_CHECK_POINTER(submission->deps);
  if (submission->scratch_count) WHR_CHECK_POINTER(submission->scratch);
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
  for (size_t i = 0; i < count; i++) WHR_TRY(whr_access_gather(&accesses[i], queue, true, events));
  size_t for_data = events->count;
  for (size_t i = 0; i < count; i++) WHR_TRY(whr_access_gather(&accesses[i], queue, false, events));
  *out_deps = (whr_deps){.count = events->count,
                         .events = (whr_event *const *)events->items,
                         .order_only = events->count - for_data,
                         .runs = true};
  return WHR_OK;
}

static void record(whr_queue *queue, const whr_submission *submission, whr_event *event) {
  for (int writes = 0; writes < 2; writes++)
    for (size_t i = 0; i < submission->access_count; i++)
      if ((submission->accesses[i].mode != WHR_ACCESS_READ) == writes)
        whr_access_record(&submission->accesses[i], queue, event);
}

whr_status whr_submission_run(whr_queue *queue, const whr_submission *submission,
                              const whr_command *commands, whr_event **out_last) {
  void *storage[32];
  whr_list events = WHR_LIST_IN(storage);
  whr_deps deps;
  whr_instance *borrowed = NULL;
  for (size_t i = 0; !commands && submission->access_count && i < submission->step_count; i++)
    if (submission->steps[i].kind == WHR_STEP_LAUNCH)
      whr_step_borrow_ahead(queue, submission->steps[i].as.launch, &borrowed);
  for (whr_buffer *each = next_buffer(submission, NULL); each; each = next_buffer(submission, each))
    whr_lock_take(&each->lock);
  whr_status status = gather(queue, submission, &events, &deps);
  if (status == WHR_OK)
    status = submit_steps(queue, submission, commands, deps, &borrowed, out_last);
  if (*out_last) record(queue, submission, *out_last);
  for (size_t i = 0; i < submission->access_count; i++) whr_access_merge(&submission->accesses[i]);
  for (whr_buffer *each = next_buffer(submission, NULL); each; each = next_buffer(submission, each))
    whr_lock_drop(&each->lock);
  whr_list_free(&events);
  if (borrowed) whr_binding_return_unused(borrowed);
  return status;
}

// All of it becomes one node, or nothing does.
static whr_status add_to_graph(whr_graph *graph, whr_queue *queue, const whr_submission *submission,
                               const whr_deps *deps, whr_event **out_event) {
  if (submission->unrecordable)
    return whr_fail(WHR_ERROR_RECORDING, "the command cannot be recorded: %s",
                    submission->unrecordable);
  whr_work *work;
  WHR_TRY(whr_work_create(queue->context, submission, &work));
  whr_status status = WHR_OK;
  for (size_t i = 0; i < submission->step_count && status == WHR_OK; i++)
    status = submit_step(queue, &submission->steps[i], &(whr_deps){.draft = work}, NULL, NULL);
  if (status == WHR_OK) {
    whr_lock_take(&queue->lock);
    status = whr_graph_add(graph, queue, NULL, work, deps, out_event);
    whr_lock_drop(&queue->lock);
  }
  whr_work_release(work);
  return status;
}

static whr_status submit(whr_queue *queue, const whr_submission *submission,
                         whr_event **out_event) {
  WHR_CHECK_HANDLE(queue, QUEUE);
  WHR_CHECK_POINTER(submission);
  whr_submission wanted;
  WHR_READ_STRUCT(wanted, submission);
  WHR_TRY(check(&wanted));
  const whr_deps *deps = WHR_DEPS(wanted.dep_count, wanted.deps);
  if (wanted.step_count == 1 && wanted.steps->kind == WHR_STEP_REPLAY && !wanted.access_count &&
      !wanted.scratch_count)
    return whr_step_replay(queue, wanted.steps->as.replay, deps, out_event);
  whr_graph *graph = NULL;
  if (deps->count || queue->recording) WHR_TRY(whr_graph_of_submit(queue, deps, &graph));
  if (graph) {
    whr_status status = add_to_graph(graph, queue, &wanted, deps, out_event);
    whr_graph_release(graph);
    return status;
  }

  whr_event *last = NULL;
  whr_status status = whr_submission_run(queue, &wanted, NULL, &last);
  if (status == WHR_OK && out_event)
    *out_event = last;
  else
    whr_event_release(last);
  // The command was taken, so a bad pointer here is no longer a reason to refuse it.
  for (size_t i = 0; status == WHR_OK && i < wanted.scratch_count; i++)
    (void)whr_memory_free(queue->context, wanted.scratch[i]);
  return status;
}

whr_status whr_submission_take(whr_queue *queue, const whr_submission *submission,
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
