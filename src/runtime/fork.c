#include "runtime/fork.h"

#include "runtime/queue.h"
#include "runtime/registry.h"
#include "runtime/units.h"

#include <pthread.h>

bool whr_forked;
static atomic_bool used;
static _Thread_local bool holds_locks;

void whr_fork_note_use(void) {
  if (!atomic_load_explicit(&used, memory_order_relaxed)) atomic_store(&used, true);
}

void whr_fork_explain(void) {
  whr_error_set("this process was forked after its parent had used a device, and no driver "
                "survives that: fork before the first use, or exec in the child");
}

// In the order in which they nest.
static void each_lock(void (*apply)(whr_lock *lock)) {
  apply(&whr_units_lock);
  apply(&whr_images_lock);
  apply(&whr_callbacks_lock);
  apply(whr_gates_lock);
}

// Once a driver is loaded this takes nothing, so a fork never waits for a build or a device.
static void before_fork(void) {
  holds_locks = !atomic_load(&used);
  if (holds_locks) each_lock(whr_lock_take);
}

static void after_fork(void) {
  if (holds_locks) each_lock(whr_lock_drop);
}

static void keep_event(whr_plugin_event *event) { (void)event; }

// Launching and releasing an event are too hot to look at `whr_forked`. The first is stopped by its
// queue's tag. The second goes through, so it must find the lock free and reach no driver.
static void disarm(whr_context *context) {
  static const whr_plugin no_driver = {.event_destroy = keep_event};
  context->plugin = &no_driver;
  for (whr_queue *queue = context->queues; queue; queue = queue->next) {
    if (queue->tag == WHR_TAG_QUEUE) queue->tag = WHR_TAG_INHERITED_QUEUE;
    atomic_store(&queue->lock.state, WHR_LOCK_FREE);
  }
}

static void in_child(void) {
  after_fork();
  whr_forked = atomic_load(&used);
  whr_registry_inherit(disarm);
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(before_fork, after_fork, in_child);
}
