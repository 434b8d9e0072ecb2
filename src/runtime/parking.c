#include "runtime/parking.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

// One allocation, with what `command` and `deps` point to.
struct whr_parked {
  whr_command command;
  whr_deps deps;

  // Guarded by the queue's lock.
  whr_event *event; // NULL once the user has released it
  whr_hold *holds;
  whr_parked *prev, *next;
};

void whr_parking_add_hold(whr_queue *queue, whr_hold *hold) {
  DL_APPEND(queue->parked->prev->holds, hold);
}

void whr_parking_forget_event(whr_parked *parked) { parked->event = NULL; }

static size_t padded(size_t size) {
  return (size + _Alignof(max_align_t) - 1) & ~(_Alignof(max_align_t) - 1);
}

static void *append(char **end, const void *data, size_t size) {
  void *copy = *end;
  if (size) memcpy(copy, data, size);
  *end += padded(size);
  return copy;
}

static whr_parked *copy_command(const whr_command *command, const whr_deps *deps) {
  size_t deps_size = deps->count * sizeof(whr_event *);
  size_t args_size = command->arg_count * sizeof(whr_arg);
  size_t size = padded(sizeof(whr_parked)) + padded(deps_size) + padded(args_size) +
                padded(command->data_size);
  for (size_t i = 0; i < command->arg_count; i++)
    if (command->args[i].kind == WHR_ARG_VALUE) size += padded(command->args[i].size);
  char *end = malloc(size);
  if (!end) return NULL;

  whr_parked *parked = append(&end, &(whr_parked){.command = *command}, sizeof *parked);
  parked->deps = (whr_deps){deps->count, append(&end, deps->events, deps_size), false};
  parked->command.data = append(&end, command->data, command->data_size);
  whr_arg *args = append(&end, command->args, args_size);
  for (size_t i = 0; i < command->arg_count; i++)
    if (args[i].kind == WHR_ARG_VALUE) args[i].data = append(&end, args[i].data, args[i].size);
  parked->command.args = args;
  return parked;
}

// Waits until the driver can be told of each dependency, or with `all` until each has finished.
static whr_status await_deps(whr_queue *queue, whr_deps *deps, bool all) {
  for (size_t i = 0; i < deps->count; i++) {
    whr_event *event = deps->events[i];
    if (all || event->queue->context != queue->context) {
      whr_status status = whr_event_wait(event);
      if (status != WHR_OK) return whr_fail_in(status, "dependency %zu", i);
      continue;
    }
    whr_lock_take(&event->queue->lock);
    while (event->parked) whr_signal_wait(&event->queue->unparked, &event->queue->lock);
    whr_lock_drop(&event->queue->lock);
  }
  return whr_deps_prepare(queue, deps->count, deps->events, deps);
}

// Waits for all that the command follows. Needs the lock, and drops it meanwhile.
static whr_status await_on_host(whr_queue *queue, whr_deps *deps) {
  bool out_of_order = queue->flags & WHR_QUEUE_OUT_OF_ORDER;
  WHR_TRY(out_of_order ? whr_stream_flush(queue, queue->streams) : whr_queue_finish(queue));
  // Barriers park behind this command, so none replaces this one.
  whr_plugin_event *barrier = queue->barrier;
  whr_lock_drop(&queue->lock);
  whr_status status = await_deps(queue, deps, true);
  if (status == WHR_OK && barrier) status = whr_call(queue->context, event_wait, barrier);
  whr_lock_take(&queue->lock);
  return status;
}

static whr_status order(whr_queue *queue, whr_parked *parked, whr_stream **out_stream) {
  WHR_TRY(await_deps(queue, &parked->deps, false));
  whr_status status = WHR_OK;
  whr_lock_take(&queue->lock);
  if (whr_submit_must_wait_on_host(queue, &parked->command, &parked->deps))
    status = await_on_host(queue, &parked->deps);
  if (status == WHR_OK)
    status = whr_submit_order(queue, &parked->command, &parked->deps, out_stream);
  whr_lock_drop(&queue->lock);
  return status;
}

// Issues the oldest parked command. Called without the lock, and returns with it.
static void issue_oldest(whr_queue *queue, whr_parked *parked) {
  whr_stream *stream = NULL;
  whr_status status;
  whr_with_room(queue->context, status, order(queue, parked, &stream));
  whr_failure failure = {0};
  whr_failure_keep(&failure, status);
  // Before the command is seen to be issued, so that after a wait the user holds every reference.
  for (size_t i = 0; i < parked->deps.count; i++) whr_event_release(parked->deps.events[i]);

  whr_lock_take(&queue->lock);
  for (int attempt = 0; failure.status == WHR_OK; attempt++) {
    status = whr_submit_issue(queue, stream, &parked->command, parked->event);
    if (status == WHR_OK) break;
    whr_lock_drop(&queue->lock);
    if (attempt || !whr_context_made_room(queue->context, status))
      whr_failure_keep(&failure, status);
    whr_lock_take(&queue->lock);
  }
  if (failure.status == WHR_OK) {
    // No call of the user's may come to start it. A failure shows again at the next wait.
    (void)whr_stream_flush(queue, stream);
    return;
  }
  status = whr_failure_raise(&failure);
  whr_error_prefix("a command could not start");
  whr_failure_keep(&queue->failure, status);
  if (parked->event) whr_failure_keep(&parked->event->failure, status);
  whr_failure_clear(&failure);
}

static void remove_oldest(whr_queue *queue, whr_parked *parked) {
  DL_DELETE(queue->parked, parked);
  if (parked->event) parked->event->parked = NULL;
  if (parked->command.is_barrier) queue->parked_barriers--;
  queue->direct = !queue->parked && !(queue->flags & WHR_QUEUE_OUT_OF_ORDER);
  whr_hold *hold, *next;
  DL_FOREACH_SAFE (parked->holds, hold, next) whr_queue_hold_issued(queue, hold);
  queue->unparked_total++;
  whr_signal_broadcast(&queue->unparked);
  free(parked);
}

static void *serve(void *argument) {
  whr_queue *queue = argument;
  whr_lock_take(&queue->lock);
  for (whr_parked *parked = queue->parked; parked; parked = queue->parked) {
    whr_lock_drop(&queue->lock);
    issue_oldest(queue, parked);
    remove_oldest(queue, parked);
  }
  // Under the lock, so that a user who has waited is the one whose release ends the queue.
  bool dropped = whr_refs_try_drop(&queue->refs);
  whr_lock_drop(&queue->lock);
  if (!dropped) whr_queue_release(queue);
  return NULL;
}

static whr_status start_thread(whr_queue *queue) {
  // The program's signals are not for this thread.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  int error = pthread_create(&thread, NULL, serve, queue);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (error)
    return whr_fail(WHR_ERROR_OUT_OF_HOST_MEMORY, "cannot start a thread: %s", strerror(error));
  pthread_detach(thread);
  whr_refs_add(&queue->refs);
  return WHR_OK;
}

whr_status whr_parking_add(whr_queue *queue, const whr_command *command, const whr_deps *deps,
                           whr_event *event) {
  WHR_TRY(whr_context_check_alive(queue->context));
  whr_parked *parked = copy_command(command, deps);
  if (!parked) return whr_fail_no_memory();
  whr_status status = queue->parked ? WHR_OK : start_thread(queue);
  if (status != WHR_OK) {
    free(parked);
    return status;
  }
  for (size_t i = 0; i < deps->count; i++) whr_refs_add(&deps->events[i]->refs);
  parked->event = event;
  if (event) event->parked = parked;
  if (command->is_barrier) queue->parked_barriers++;
  DL_APPEND(queue->parked, parked);
  queue->parked_total++;
  queue->direct = false;
  return WHR_OK;
}
