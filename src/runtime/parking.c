#include "runtime/parking.h"

#include "base/clock.h"
#include "base/trace.h"
#include "runtime/native.h"

#include <stdlib.h>
#include <string.h>

// One allocation, with what `command` and `deps` point to.
struct whr_parked {
  whr_job job;
  whr_queue *queue; // a reference
  uint64_t serial;
  whr_command command;
  whr_deps deps;
  bool needs_host;    // it is a host task, or follows what is parked elsewhere or foreign; fixed
  size_t deps_passed; // how many are known not to be parked

  // Guarded by the queue's lock.
  whr_event *event;   // NULL once the user has released it
  bool waits_for_all; // it is posted when it becomes the queue's oldest
  whr_job *followers; // of a barrier
  whr_hold *holds;
  whr_parked *prev, *next;
};

void whr_parking_add_hold(whr_queue *queue, whr_hold *hold) {
  DL_APPEND(queue->parked->prev->holds, hold);
}

static _Thread_local const whr_parked *own_task; // the one that this thread is running

static whr_status fail_deadlock(const char *what) {
  return whr_fail(WHR_ERROR_DEADLOCK, "a host task cannot wait for %s: that would never end", what);
}

whr_status whr_parking_wait(whr_queue *queue) {
  for (uint64_t end = queue->parked_total; queue->parked && queue->parked->serial < end;) {
    if (own_task && own_task->queue == queue) return fail_deadlock("its own queue");
    whr_signal_wait(&queue->unparked, &queue->lock);
  }
  return WHR_OK;
}

static whr_status check_wait(const whr_parked *parked) {
  if (!parked || !own_task || own_task->queue != parked->queue) return WHR_OK;
  if (parked == own_task) return fail_deadlock("itself");
  bool in_order = !(parked->queue->flags & WHR_QUEUE_OUT_OF_ORDER) || parked->command.is_barrier;
  return in_order && parked->serial > own_task->serial
             ? fail_deadlock("a command that follows it in its queue")
             : WHR_OK;
}

whr_status whr_parking_await(whr_event *event) {
  WHR_TRY(check_wait(event->parked));
  while (event->parked) whr_signal_wait(&event->queue->unparked, &event->queue->lock);
  return WHR_OK;
}

whr_status whr_parking_check_wait(const whr_event *event, bool *out_is_own) {
  *out_is_own = false;
  if (!own_task || own_task->queue != event->queue) return WHR_OK;
  whr_lock_take(&event->queue->lock);
  *out_is_own = event->parked == own_task;
  whr_status status = check_wait(event->parked);
  whr_lock_drop(&event->queue->lock);
  return status;
}

void whr_parking_settle(whr_queue *queue) {
  for (const whr_parked *parked = queue->parked; parked; parked = parked->next)
    if (parked->needs_host) return;
  (void)whr_parking_wait(queue); // with no task among them, it cannot fail
}

bool whr_parking_has_task_in(const whr_queue *queue, uintptr_t start, uintptr_t end) {
  for (const whr_parked *parked = queue->parked; parked; parked = parked->next) {
    const whr_host_task *task = parked->command.is_host_task ? parked->command.data : NULL;
    if (task && ((uintptr_t)task->run - start < end - start ||
                 (uintptr_t)task->dispose - start < end - start))
      return true;
  }
  return false;
}

void whr_parking_forget_event(whr_parked *parked) { parked->event = NULL; }

static whr_parked *copy_command(const whr_command *command, const whr_deps *deps) {
  size_t deps_size = deps->count * sizeof(whr_event *);
  whr_parked *parked =
      whr_command_clone(command, sizeof *parked + deps_size, offsetof(whr_parked, command));
  if (!parked) return NULL;
  parked->deps = *deps;
  parked->deps.events = (whr_event **)(parked + 1);
  if (deps_size) memcpy(parked + 1, (const void *)deps->events, deps_size);
  return parked;
}

// False if the command has joined the waiters of a parked dependency, and is no longer ours.
static bool pass_parked_deps(whr_parked *parked) {
  for (; parked->deps_passed < parked->deps.count; parked->deps_passed++) {
    whr_event *event = parked->deps.events[parked->deps_passed];
    whr_queue *owner = event->queue;
    whr_lock_take(&owner->lock);
    bool is_parked = event->parked != NULL;
    if (is_parked) DL_APPEND(event->waiters, &parked->job);
    whr_lock_drop(&owner->lock);
    if (is_parked) return false;
  }
  return true;
}

// Waits for the dependencies of other contexts, or with `all` for each.
static whr_status await_deps(whr_queue *queue, whr_deps *deps, bool all) {
  for (size_t i = 0; i < deps->count; i++)
    if (all || deps->events[i]->queue->context != queue->context)
      WHR_TRY(whr_deps_judge(deps, i, whr_event_wait(deps->events[i])));
  return whr_deps_prepare(queue, deps);
}

// Waits for all that the command follows. Needs the lock, and drops it meanwhile.
static whr_status await_on_host(whr_queue *queue, whr_deps *deps) {
  bool out_of_order = queue->flags & WHR_QUEUE_OUT_OF_ORDER;
  // Later barriers wait for this command, so none replaces this one.
  whr_plugin_event *barrier = queue->barrier;
  if (!out_of_order && queue->shared) WHR_TRY(whr_stream_admit_native(queue));
  if (!out_of_order) WHR_TRY(whr_queue_finish(queue));
  if (barrier) WHR_TRY(whr_stream_flush(queue, queue->streams));
  whr_lock_drop(&queue->lock);
  whr_status status = await_deps(queue, deps, true);
  if (status == WHR_OK && barrier) status = whr_call(queue->context, event_wait, barrier);
  whr_lock_take(&queue->lock);
  return status;
}

// Leaves `*out_stream` alone for a host task.
static whr_status order(whr_parked *parked, whr_stream **out_stream) {
  whr_queue *queue = parked->queue;
  const whr_command *command = &parked->command;
  WHR_TRY(await_deps(queue, &parked->deps, false));
  whr_status status = WHR_OK;
  whr_lock_take(&queue->lock);
  if (whr_submit_must_wait_on_host(queue, command, &parked->deps))
    status = await_on_host(queue, &parked->deps);
  if (status == WHR_OK && !command->is_host_task)
    status = whr_submit_order(queue, command, &parked->deps, out_stream);
  whr_lock_drop(&queue->lock);
  return status;
}

// These two are called without the lock, and return with it.
static whr_status run_task(whr_parked *parked) {
  const whr_host_task *task = parked->command.data;
  uint64_t start = whr_nanoseconds();
  whr_native_task native = {.queue = parked->queue};
  whr_native_task_begin(&native);
  own_task = parked;
  const char *reason = task->run(task->argument);
  own_task = NULL;
  // The task has forked, and this is its child, which has nothing to go back to.
  if (whr_forked) pthread_exit(NULL);
  whr_status status =
      reason ? whr_fail(WHR_ERROR_HOST_TASK, "a host task failed: %s", reason) : WHR_OK;
  whr_status ended = whr_native_task_end(&native);
  uint64_t end = whr_nanoseconds();
  if (whr_tracing)
    whr_trace_write(&(whr_trace_slice){"host", "host task", .start = start, .end = end});
  whr_lock_take(&parked->queue->lock);
  if (parked->event) {
    parked->event->task_times.start = start;
    parked->event->task_times.end = end;
  }
  return ended == WHR_OK ? status : ended;
}

static whr_status issue(whr_parked *parked, whr_stream *stream) {
  whr_queue *queue = parked->queue;
  whr_lock_take(&queue->lock);
  whr_status status = whr_submit_issue(queue, stream, &parked->command, parked->event);
  if (status != WHR_OK) {
    whr_lock_drop(&queue->lock);
    bool again = whr_context_made_room(queue->context, status);
    whr_lock_take(&queue->lock);
    if (again) status = whr_submit_issue(queue, stream, &parked->command, parked->event);
  }
  WHR_TRY(status);
  // No call of the user's may come to start it. A failure shows again at the next wait.
  (void)whr_stream_flush(queue, stream);
  return WHR_OK;
}

// Called without the lock, and returns with it. A command that fails still ends after all that it
// follows, since later ones count on that for their own order.
static whr_status carry_out(whr_parked *parked) {
  whr_queue *queue = parked->queue;
  whr_stream *stream = NULL;
  whr_status status;
  whr_failure failure = {0};
  whr_failure_keep(&failure, whr_with_room(queue->context, status, order(parked, &stream)));
  for (size_t i = 0; i < parked->deps.count; i++) {
    if (status != WHR_OK) (void)whr_event_wait(parked->deps.events[i]);
    // Before the command is seen to leave, so that after a wait the user holds every reference.
    whr_event_release(parked->deps.events[i]);
  }
  if (status == WHR_OK && !stream) return run_task(parked);
  if (status == WHR_OK)
    whr_failure_keep(&failure, issue(parked, stream));
  else
    whr_lock_take(&queue->lock);
  if (failure.status == WHR_OK) return WHR_OK;
  (void)whr_queue_finish(queue);
  status = whr_failure_take(&failure);
  return whr_fail_in(status, "a command could not start");
}

static void post_all(whr_job **list) {
  whr_job *job, *next;
  DL_FOREACH_SAFE (*list, job, next) whr_workers_post(job);
  *list = NULL;
}

static void unpark_event(whr_event *event) {
  event->parked = NULL;
  post_all(&event->waiters);
}

static void leave(whr_parked *parked) {
  whr_queue *queue = parked->queue;
  if (parked != queue->parked) {
    DL_CONCAT(parked->prev->holds, parked->holds);
    parked->holds = NULL;
  }
  DL_DELETE(queue->parked, parked);
  whr_hold *hold, *next;
  DL_FOREACH_SAFE (parked->holds, hold, next) whr_queue_hold_issued(queue, hold);
  if (queue->parked_barrier == parked) queue->parked_barrier = NULL;
  whr_queue_choose_path(queue);

  if (parked->event) unpark_event(parked->event);
  post_all(&parked->followers);
  if (queue->parked && queue->parked->waits_for_all) {
    queue->parked->waits_for_all = false;
    whr_workers_post(&queue->parked->job);
  }
  whr_signal_broadcast(&queue->unparked);
}

static void serve(whr_job *job) {
  whr_parked *parked = (whr_parked *)job;
  whr_queue *queue = parked->queue;
  if (!pass_parked_deps(parked)) return;
  whr_status status = carry_out(parked);
  if (status != WHR_OK) {
    if (parked->event) whr_failure_keep(&parked->event->failure, status);
    whr_queue_keep_error(queue, status);
  }
  const whr_host_task *task = parked->command.is_host_task ? parked->command.data : NULL;
  whr_disposal disposal;
  whr_disposal_begin(&disposal, task ? task->dispose : NULL, task ? task->argument : NULL);
  leave(parked);
  // Under the lock, so that a user who has waited is the one whose release ends the queue.
  bool dropped = whr_queue_try_release(queue);
  whr_lock_drop(&queue->lock);
  if (!dropped) whr_queue_release(queue);

  // Last, since what it lets go of may wait for this very task.
  whr_disposal_finish(&disposal);
  free(parked);
  whr_workers_unreserve();
}

whr_status whr_parking_add(whr_queue *queue, const whr_command *command, const whr_deps *deps,
                           whr_event *event) {
  WHR_TRY(whr_context_check_alive(queue->context));
  WHR_TRY(whr_workers_reserve());
  whr_parked *parked = copy_command(command, deps);
  if (!parked) {
    whr_workers_unreserve();
    return whr_fail_no_memory();
  }
  for (size_t i = 0; i < deps->count; i++) whr_refs_add(&deps->events[i]->refs);
  whr_refs_add(&queue->refs);
  parked->job.run = serve;
  parked->queue = queue;
  parked->serial = queue->parked_total++;
  parked->needs_host = command->is_host_task || deps->must_park;
  parked->event = event;
  if (event) event->parked = parked;
  if (event && command->is_host_task) event->task_times.submit = whr_nanoseconds();

  bool out_of_order = queue->flags & WHR_QUEUE_OUT_OF_ORDER;
  if (queue->parked && (!out_of_order || command->is_barrier))
    parked->waits_for_all = true;
  else if (queue->parked_barrier)
    DL_APPEND(queue->parked_barrier->followers, &parked->job);
  else
    whr_workers_post(&parked->job);
  DL_APPEND(queue->parked, parked);
  if (command->is_barrier) queue->parked_barrier = parked;
  queue->path = WHR_PATH_GENERAL;
  return WHR_OK;
}

// Gates are events of a queue that has no context, so to every real queue they are foreign work.
static whr_queue gates;
static whr_parked closed;
whr_lock *const whr_gates_lock = &gates.lock;

whr_status whr_gate_create(whr_event **out_gate) {
  whr_lock_take(&gates.lock);
  whr_status status = whr_event_create(&gates, out_gate);
  if (status == WHR_OK) (*out_gate)->parked = &closed;
  whr_lock_drop(&gates.lock);
  return status;
}

void whr_gate_open(whr_event *gate, whr_status status) {
  whr_lock_take(&gates.lock);
  whr_failure_keep(&gate->failure, status);
  unpark_event(gate);
  whr_signal_broadcast(&gates.unparked);
  whr_lock_drop(&gates.lock);
}
