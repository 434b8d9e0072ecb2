#include "runtime/callbacks.h"

#include "runtime/exit.h"
#include "runtime/parking.h"
#include "runtime/registry.h"

#include <time.h>

whr_lock whr_callbacks_lock; // guards the lists and the count
static whr_signal finished;
static whr_disposal *disposals;
static whr_deferral *deferrals;
static uint64_t begun;

void whr_disposal_begin(whr_disposal *disposal, void (*dispose)(void *data), void *data) {
  *disposal = (whr_disposal){.dispose = dispose, .data = data, .thread = pthread_self()};
  if (!dispose) return;
  whr_lock_take(&whr_callbacks_lock);
  disposal->serial = begun++;
  DL_APPEND(disposals, disposal);
  whr_lock_drop(&whr_callbacks_lock);
}

void whr_disposal_finish(whr_disposal *disposal) {
  if (!disposal->dispose) return;
  disposal->dispose(disposal->data);
  whr_lock_take(&whr_callbacks_lock);
  DL_DELETE(disposals, disposal);
  whr_signal_broadcast(&finished);
  whr_lock_drop(&whr_callbacks_lock);
}

void whr_deferral_begin(whr_deferral *deferral) {
  whr_lock_take(&whr_callbacks_lock);
  DL_APPEND(deferrals, deferral);
  whr_lock_drop(&whr_callbacks_lock);
}

void whr_deferral_end(whr_deferral *deferral) {
  whr_lock_take(&whr_callbacks_lock);
  DL_DELETE(deferrals, deferral);
  whr_lock_drop(&whr_callbacks_lock);
}

typedef struct closing {
  uintptr_t start, end;
  whr_disposal found;
  bool has_task;
} closing;

static bool is_within(const closing *code, void (*function)(void *)) {
  return (uintptr_t)function >= code->start && (uintptr_t)function < code->end;
}

static void look_for_task(whr_context *context, void *argument) {
  closing *code = argument;
  whr_lock_take(&context->queues_lock);
  for (whr_queue *queue = context->queues; queue; queue = queue->next) {
    whr_lock_take(&queue->lock);
    code->has_task |= whr_parking_has_task_in(queue, code->start, code->end);
    whr_lock_drop(&queue->lock);
  }
  whr_lock_drop(&context->queues_lock);
}

static bool has_deferral(const closing *code) {
  whr_lock_take(&whr_callbacks_lock);
  const whr_deferral *each = deferrals;
  while (each && (each->high < code->start || each->low >= code->end)) each = each->next;
  whr_lock_drop(&whr_callbacks_lock);
  return each != NULL;
}

// It polls, since a task may need any lock. At exit nothing is unmapped, and tasks have had their
// time.
static void await_tasks(closing *code) {
  while (!whr_exit_has_begun()) {
    code->has_task = false;
    whr_registry_visit(look_for_task, code);
    if (!code->has_task && !has_deferral(code)) return;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  }
}

static void take_one(whr_context *context, void *argument) {
  closing *code = argument;
  whr_lock_take(&context->queues_lock);
  for (whr_queue *queue = context->queues; queue && !code->found.dispose; queue = queue->next) {
    whr_lock_take(&queue->lock);
    if (is_within(code, queue->dispose)) whr_queue_take_user_data(queue, &code->found);
    whr_lock_drop(&queue->lock);
  }
  whr_lock_drop(&context->queues_lock);
}

// Wherever its function lies: that may be another library's copy of an inline one, which goes on to
// call this library's.
static bool is_any_before(uint64_t serial) {
  for (const whr_disposal *each = disposals; each && each->serial < serial; each = each->next)
    if (!pthread_equal(each->thread, pthread_self())) return true;
  return false;
}

void whr_callbacks_close(uintptr_t start, uintptr_t end) {
  closing code = {.start = start, .end = end};
  await_tasks(&code);
  // One at a time, since a disposal may release a context.
  do {
    code.found.dispose = NULL;
    whr_registry_visit(take_one, &code);
    whr_disposal_finish(&code.found);
  } while (code.found.dispose);

  whr_lock_take(&whr_callbacks_lock);
  for (uint64_t now = begun; is_any_before(now);) whr_signal_wait(&finished, &whr_callbacks_lock);
  whr_lock_drop(&whr_callbacks_lock);
}
