// Launching a kernel: a shortcut for the warm, plain case, and the general path behind it.
#include "runtime/binding.h"
#include "runtime/steps.h"

static whr_status issue(whr_queue *queue, whr_stream *stream, const whr_command *command,
                        whr_command_events events) {
  whr_instance *instance = command->instance;
  // The slabs may have changed while the command was parked.
  if (WHR_UNLIKELY(queue->parked)) WHR_TRY(whr_binding_refresh(queue, instance));
  WHR_CALL(queue->context, stream_launch, stream->handle, instance->handle, command->data,
           command->args, events.last);
  whr_stream_advance(queue, stream);
  return WHR_OK;
}

static whr_status check_and_submit(whr_queue *queue, whr_instance *instance,
                                   const whr_launch *launch, const whr_deps *deps,
                                   whr_event **out_event) {
  whr_checker *checker = &instance->checker;
  whr_command command = {.issue = issue,
                         .arg_count = launch->arg_count,
                         .args = launch->args,
                         .data_size = sizeof launch->range,
                         .data = &launch->range,
                         .instance = instance};
  if (!whr_checker_knows_args(checker, launch))
    WHR_TRY(whr_checker_check_args(checker, &queue->slabs, launch));
  whr_range completed;
  if (!whr_checker_knows_range(checker, &launch->range)) {
    bool empty;
    completed = launch->range;
    WHR_TRY(whr_checker_check_range(checker, &completed, &empty));
    command.data = &completed;
    if (empty) command = (whr_command){0};
  }
  return whr_submit_locked(queue, &command, deps, out_event);
}

static whr_status launch_once(whr_queue *queue, const whr_launch *launch, whr_deps prepared,
                              whr_event **out_event) {
  if (prepared.count) WHR_TRY(whr_deps_prepare(queue, &prepared));
  whr_instance *instance = NULL;
  whr_lock_take(&queue->lock);
  whr_status status = whr_binding_get(queue, launch, &instance);
  if (status == WHR_OK) {
    status = check_and_submit(queue, instance, launch, &prepared, out_event);
    whr_binding_done(queue, instance);
  }
  whr_lock_drop(&queue->lock);
  return status;
}

// Takes the outcome of a first try, and makes a second if that may help.
WHR_COLD static whr_status recover(whr_status status, whr_queue *queue, const whr_launch *launch,
                                   const whr_deps *deps, whr_event **out_event) {
  if (whr_context_made_room(queue->context, status))
    status = launch_once(queue, launch, *deps, out_event);
  if (status == WHR_OK) return status;
  return whr_fail_in(status, WHR_KERNEL_FORMAT, WHR_KERNEL_ARGS(launch->kernel));
}

whr_status whr_step_launch(whr_queue *queue, const whr_launch *launch, const whr_deps *deps,
                           whr_event **out_event) {
  WHR_CHECK_HANDLE(queue, QUEUE);
  WHR_CHECK_POINTER(launch);
  whr_launch resized;
  if (WHR_UNLIKELY(launch->struct_size != sizeof *launch)) {
    WHR_READ_STRUCT(resized, launch);
    launch = &resized;
  }
  WHR_CHECK_HANDLE(launch->kernel, KERNEL);
  whr_status status = launch_once(queue, launch, *deps, out_event);
  return status == WHR_OK ? status : recover(status, queue, launch, deps, out_event);
}

// Out of line, so that the shortcut saves few registers.
__attribute__((noinline)) static whr_status
launch_generally(whr_queue *queue, const whr_launch *launch, size_t dep_count,
                 whr_event *const *deps, whr_event **out_event) {
  return whr_submit_result(whr_step_launch(queue, launch, WHR_DEPS(dep_count, deps), out_event),
                           out_event);
}

WHR_COLD static whr_status leave_shortcut(whr_status status, whr_queue *queue,
                                          const whr_launch *launch, whr_event *event,
                                          whr_event **out_event) {
  if (event) whr_event_discard(event);
  whr_lock_drop(&queue->lock);
  status = recover(whr_context_note(queue->context, status), queue, launch, WHR_DEPS(0, NULL),
                   out_event);
  return whr_submit_result(status, out_event);
}

// What the general path comes to for a bound kernel that fits its memos, on an in-order queue with
// no dependency. It is inlined twice, so that a launch without an event pays nothing for them.
__attribute__((always_inline)) static inline whr_status
shortcut(whr_queue *queue, const whr_launch *launch, whr_event **out_event) {
  if (WHR_UNLIKELY(!whr_is(queue, WHR_TAG_QUEUE) || !launch ||
                   launch->struct_size != sizeof *launch ||
                   !whr_is(launch->kernel, WHR_TAG_KERNEL)))
    return launch_generally(queue, launch, 0, NULL, out_event);

  whr_lock_take(&queue->lock);
  whr_stream *stream = queue->streams;
  whr_instance *instance = whr_binding_find(queue, launch->kernel->id);
  if (WHR_UNLIKELY(!instance || !queue->direct || stream->tail ||
                   (out_event && !queue->spare_events) ||
                   instance->epoch != whr_context_epoch(queue->context) ||
                   !whr_checker_knows_args(&instance->checker, launch) ||
                   !whr_checker_knows_range(&instance->checker, &launch->range))) {
    whr_lock_drop(&queue->lock);
    return launch_generally(queue, launch, 0, NULL, out_event);
  }
  whr_binding_hit(queue, instance);
  whr_event *event = out_event ? whr_event_take_spare(queue) : NULL;
  whr_status status = queue->launch(stream->handle, instance->handle, &launch->range, launch->args,
                                    out_event && stream->eager ? &event->handle : NULL);
  if (WHR_UNLIKELY(status != WHR_OK))
    return leave_shortcut(status, queue, launch, event, out_event);
  whr_stream_advance(queue, stream);
  if (out_event) {
    whr_event_place(event, stream);
    whr_refs_add(&queue->refs);
    *out_event = event;
  }
  whr_lock_drop(&queue->lock);
  return WHR_OK;
}

__attribute__((noinline)) static whr_status
launch_with_more(whr_queue *queue, const whr_launch *launch, size_t dep_count,
                 whr_event *const *deps, whr_event **out_event) {
  if (dep_count || !out_event) return launch_generally(queue, launch, dep_count, deps, out_event);
  return shortcut(queue, launch, out_event);
}

whr_status whr_queue_launch(whr_queue *queue, const whr_launch *launch, size_t dep_count,
                            whr_event *const *deps, whr_event **out_event) {
  if (dep_count || out_event) return launch_with_more(queue, launch, dep_count, deps, out_event);
  return shortcut(queue, launch, NULL);
}
