// Launching a kernel: a shortcut for the warm, plain case, and the general path behind it.
#include "runtime/binding.h"
#include "runtime/exit.h"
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
                              whr_instance **borrowed, whr_event **out_event) {
  if (prepared.count) WHR_TRY(whr_deps_prepare(queue, &prepared));
  whr_instance *instance = NULL;
  whr_lock_take(&queue->lock);
  whr_status status = prepared.only_ready && !whr_binding_is_ready(queue, launch->kernel)
                          ? WHR_ERROR_NO_KERNEL
                          : whr_binding_get(queue, launch, borrowed, &instance);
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
  if (status == WHR_ERROR_EXITING) whr_exit_step_aside();
  if (status == WHR_ERROR_EXITING || whr_context_made_room(queue->context, status))
    status = launch_once(queue, launch, *deps, NULL, out_event);
  if (status == WHR_OK || (status == WHR_ERROR_NO_KERNEL && deps->only_ready)) return status;
  if (status == WHR_ERROR_EXITING) whr_exit_step_aside();
  return whr_fail_in(status, WHR_KERNEL_FORMAT, WHR_KERNEL_ARGS(launch->kernel));
}

// A launch of another release's size is copied to `resized`.
static whr_status read_launch(const whr_launch **launch, whr_launch *resized) {
  if (!*launch) return whr_fail(WHR_ERROR_INVALID_VALUE, "launch is NULL");
  if (WHR_UNLIKELY((*launch)->struct_size != sizeof *resized)) {
    WHR_TRY(whr_struct_read(resized, sizeof *resized, *launch, "launch"));
    *launch = resized;
  }
  WHR_CHECK_TAG((*launch)->kernel, KERNEL);
  return WHR_OK;
}

void whr_step_borrow_ahead(whr_queue *queue, const whr_launch *launch, whr_instance **borrowed) {
  whr_launch resized;
  if (read_launch(&launch, &resized) == WHR_OK) whr_binding_borrow_ahead(queue, launch, borrowed);
}

// Out of line, so that the shortcut saves few registers.
__attribute__((noinline)) whr_status whr_step_launch_generally(whr_queue *queue,
                                                               const whr_launch *launch,
                                                               const whr_deps *deps,
                                                               whr_event **out_event,
                                                               whr_instance **borrowed) {
  WHR_CHECK_HANDLE(queue, QUEUE);
  whr_launch resized;
  WHR_TRY(read_launch(&launch, &resized));
  whr_status status = launch_once(queue, launch, *deps, borrowed, out_event);
  return status == WHR_OK ? status : recover(status, queue, launch, deps, out_event);
}

static whr_status launch_generally(whr_queue *queue, const whr_launch *launch, const whr_deps *deps,
                                   whr_event **out_event) {
  return whr_step_launch_generally(queue, launch, deps, out_event, NULL);
}

static whr_status launch_with_more(whr_queue *queue, const whr_launch *launch, size_t dep_count,
                                   whr_event *const *deps, whr_event **out_event);

// Where the shortcut has been called from. It is inlined for each, so that none pays for another.
typedef struct caller {
  size_t dep_count;
  whr_event *const *deps;
  whr_event **out_event;
  const whr_deps *step; ///< the same dependencies; NULL for a call of the public function
} caller;

// `status` is that of a try in the shortcut, if there was one.
__attribute__((noinline)) static whr_status go_around(whr_queue *queue, const whr_launch *launch,
                                                      size_t dep_count, whr_event *const *deps,
                                                      whr_event **out_event, whr_status status) {
  const whr_deps *all = WHR_DEPS(dep_count, deps);
  return whr_submit_result(status == WHR_OK ? launch_generally(queue, launch, all, out_event)
                                            : recover(status, queue, launch, all, out_event),
                           out_event);
}

__attribute__((always_inline)) static inline whr_status
leave(whr_status status, whr_queue *queue, const whr_launch *launch, caller from) {
  if (!from.step)
    return go_around(queue, launch, from.dep_count, from.deps, from.out_event, status);
  return status == WHR_OK ? launch_generally(queue, launch, from.step, from.out_event)
                          : recover(status, queue, launch, from.step, from.out_event);
}

WHR_COLD static whr_status give_up(whr_queue *queue, whr_event *event, whr_status status) {
  if (event) whr_event_discard(event);
  whr_lock_drop(&queue->lock);
  return whr_context_note(queue->context, status);
}

// The stream on which the launch follows its dependencies with no word to the driver, or NULL.
__attribute__((always_inline)) static inline whr_stream *find_stream(whr_queue *queue,
                                                                     caller from) {
  if (!from.dep_count && queue->path == WHR_PATH_IN_ORDER) return queue->streams;
  if (queue->path == WHR_PATH_GENERAL || (from.dep_count && !from.deps)) return NULL;
  for (size_t i = 0; i < from.dep_count; i++)
    if (!whr_is(from.deps[i], WHR_TAG_EVENT) || from.deps[i]->queue != queue) return NULL;
  whr_stream *stream = queue->path == WHR_PATH_IN_ORDER
                           ? queue->streams
                           : whr_submit_pick_stream(queue, from.dep_count, from.deps);
  if (!stream || stream->behind_barrier) return NULL;
  for (size_t i = 0; i < from.dep_count; i++)
    if (from.deps[i]->stream != stream && !whr_event_is_finished(from.deps[i])) return NULL;
  return stream;
}

__attribute__((always_inline)) static inline bool
is_warm(const whr_context *context, const whr_instance *instance, const whr_launch *launch) {
  return instance && instance->epoch == whr_context_epoch(context) &&
         whr_checker_knows_args(&instance->checker, launch) &&
         whr_checker_knows_range(&instance->checker, &launch->range);
}

// What the general path comes to for a bound kernel that fits its memos, if its stream need not be
// made to wait. A launch that is `bare` has no event or dependency, and an in-order queue.
__attribute__((always_inline)) static inline whr_status
shortcut(whr_queue *queue, const whr_launch *launch, caller from, bool bare) {
  if (WHR_UNLIKELY(!whr_is(queue, WHR_TAG_QUEUE) || !launch ||
                   launch->struct_size != sizeof *launch ||
                   !whr_is(launch->kernel, WHR_TAG_KERNEL)))
    return leave(WHR_OK, queue, launch, from);

  whr_lock_take(&queue->lock);
  whr_instance *instance = whr_binding_find(queue, launch->kernel->id);
  whr_context *context = queue->context;
  whr_stream *stream = bare ? queue->streams : find_stream(queue, from);
  if (WHR_UNLIKELY((bare ? queue->path != WHR_PATH_IN_ORDER || stream->tail : !stream) ||
                   (from.out_event && !queue->spare_events) ||
                   !is_warm(context, instance, launch))) {
    whr_lock_drop(&queue->lock);
    return bare ? launch_with_more(queue, launch, 0, NULL, NULL)
                : leave(WHR_OK, queue, launch, from);
  }
  whr_binding_hit(context, queue, instance);
  whr_event *event = from.out_event ? whr_event_take_spare(queue) : NULL;
  whr_status status = bare ? WHR_OK : whr_stream_close_tail(stream);
  if (!WHR_UNLIKELY(status != WHR_OK))
    status = queue->launch(stream->handle, instance->handle, &launch->range, launch->args,
                           from.out_event && stream->eager ? &event->handle : NULL);
  if (WHR_UNLIKELY(status != WHR_OK))
    return leave(give_up(queue, event, status), queue, launch, from);
  whr_stream_advance(queue, stream);
  if (from.out_event) {
    whr_event_place(event, stream);
    *from.out_event = event;
  }
  whr_lock_drop(&queue->lock);
  return WHR_OK;
}

whr_status whr_step_launch(whr_queue *queue, const whr_launch *launch, const whr_deps *deps,
                           whr_event **out_event) {
  if (deps->draft || !out_event) return launch_generally(queue, launch, deps, out_event);
  return shortcut(queue, launch, (caller){deps->count, deps->events, out_event, deps}, false);
}

__attribute__((noinline)) static whr_status
launch_with_more(whr_queue *queue, const whr_launch *launch, size_t dep_count,
                 whr_event *const *deps, whr_event **out_event) {
  return shortcut(queue, launch, (caller){dep_count, deps, out_event, NULL}, false);
}

__attribute__((noinline, nonnull(3))) static whr_status
launch_with_event(whr_queue *queue, const whr_launch *launch, whr_event **out_event) {
  return shortcut(queue, launch, (caller){.out_event = out_event}, false);
}

__attribute__((noinline)) static whr_status launch_bare(whr_queue *queue,
                                                        const whr_launch *launch) {
  return shortcut(queue, launch, (caller){0}, true);
}

whr_status whr_queue_launch(whr_queue *queue, const whr_launch *launch, size_t dep_count,
                            whr_event *const *deps, whr_event **out_event) {
  if (dep_count) return launch_with_more(queue, launch, dep_count, deps, out_event);
  return out_event ? launch_with_event(queue, launch, out_event) : launch_bare(queue, launch);
}
