#include "runtime/exit.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/log.h"
#include "base/settings.h"
#include "runtime/queue.h"
#include "runtime/registry.h"

#include <wherry/process.h>

#include <stdlib.h>
#include <unistd.h>

// The C library never frees a handler, and a compiler has registered its own long before this many.
enum { MAX_WATCHED_BUILDS = 64 };

typedef enum exit_stage { WHOLE, NO_COMPILERS, NO_DRIVERS } exit_stage;

static _Atomic exit_stage stage;
static atomic_bool has_drivers, has_begun;
static _Thread_local bool is_exiting;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; // guards all below, and writes of `stage`
static pthread_cond_t progressed = PTHREAD_COND_INITIALIZER;
static uint64_t builds_begun, builds_ended;
static uint64_t awaited_below, awaited; // the builds that were under way when `exit` last looked
static _Thread_local uint64_t own_build;
static bool finishing;      // a thread is waiting for the devices
static struct timespec end; // by when the process should be gone, once `exit` has begun

static struct timespec new_deadline(void) {
  return whr_in_seconds(whr_setting_get(WHR_SETTING_EXIT_WAIT)->number);
}

// `exit` may have been called by a signal handler, in the middle of a call that holds the lock.
static bool is_idle(whr_queue *queue) {
  if (!whr_lock_try(&queue->lock)) return false;
  bool idle = true;
  for (size_t i = 0; i < queue->stream_count; i++) idle &= whr_stream_is_idle(&queue->streams[i]);
  whr_lock_drop(&queue->lock);
  return idle;
}

static void look_for_work(whr_context *context, void *any) {
  bool idle = whr_lock_try(&context->queues_lock);
  if (idle) {
    for (whr_queue *queue = context->queues; queue; queue = queue->next) idle &= is_idle(queue);
    whr_lock_drop(&context->queues_lock);
  }
  *(bool *)any |= !idle;
}

static void collect(whr_context *context, void *contexts) {
  if (whr_list_reserve(contexts, 1) == WHR_OK && whr_refs_try_add(&context->refs))
    (void)whr_list_push(contexts, context);
}

static void *finish_contexts(void *unused) {
  whr_list contexts = {0};
  whr_registry_visit(collect, &contexts);
  for (size_t i = 0; i < contexts.count; i++) {
    whr_context_finish(contexts.items[i]);
    whr_context_release(contexts.items[i]);
  }
  whr_list_free(&contexts);
  pthread_mutex_lock(&mutex);
  finishing = false;
  pthread_cond_broadcast(&progressed);
  pthread_mutex_unlock(&mutex);
  return unused;
}

// A driver's wait has no deadline, so another thread does it.
static bool await_devices(const struct timespec *deadline) {
  bool busy = false;
  whr_registry_visit(look_for_work, &busy);
  pthread_mutex_lock(&mutex);
  finishing = busy && whr_thread_start(finish_contexts, NULL) == 0;
  while (finishing && whr_wait_until(&progressed, &mutex, deadline)) continue;
  busy = finishing;
  pthread_mutex_unlock(&mutex);
  return !busy;
}

static bool await_builds(const struct timespec *deadline) {
  pthread_mutex_lock(&mutex);
  awaited_below = builds_begun;
  awaited = builds_begun - builds_ended;
  while (awaited && whr_wait_until(&progressed, &mutex, deadline)) continue;
  bool ended = !awaited;
  pthread_mutex_unlock(&mutex);
  return ended;
}

// Each kind of work can lead to the next.
static struct work {
  const char *name;
  bool (*await)(const struct timespec *deadline);
  atomic_bool given_up; // so that no later handler waits again
} works[] = {{.name = "a host task, or a command behind one,", whr_workers_await},
             {.name = "a build", await_builds},
             {.name = "a device's work", await_devices}};

bool whr_exit_has_begun(void) { return has_begun; }

static void await_first(size_t count) {
  has_begun = true;
  if (whr_forked || !has_drivers) return;
  struct timespec deadline = new_deadline();
  for (struct work *each = works; each < works + count; each++) {
    if (each->given_up || each->await(&deadline)) continue;
    each->given_up = true;
    whr_log(WHR_LOG_WARNING, "%s is unfinished at exit (see WHERRY_EXIT_WAIT)", each->name);
  }
}

static void put_off_end(void) {
  if (whr_forked || !has_drivers) return;
  pthread_mutex_lock(&mutex);
  end = new_deadline();
  pthread_mutex_unlock(&mutex);
}

// A compiler that ran after this would register destructors ahead of all our handlers. So until
// `end` other threads give it nothing new, once the host tasks, which may need it, have run.
static void settle(void) {
  is_exiting = true;
  await_first(1);
  put_off_end();
  await_first(sizeof works / sizeof *works);
  put_off_end();
}

static bool must_stand_aside(void) { return !is_exiting && !whr_has_passed(&end); }

static void stand_aside(void) {
  for (struct timespec until = end; must_stand_aside(); until = end)
    whr_wait_until(&progressed, &mutex, &until);
}

static void stop_shortcuts(whr_context *context, void *unused) {
  (void)unused;
  whr_context_advance_epoch(context);
}

static void reach(exit_stage next) {
  if (whr_forked) return;
  pthread_mutex_lock(&mutex);
  if (stage < next) stage = next;
  end = new_deadline();
  pthread_mutex_unlock(&mutex);
  if (next == NO_DRIVERS) whr_registry_visit(stop_shortcuts, NULL);
  settle();
}

static void before_compilers_end(void) { reach(NO_COMPILERS); }
static void before_drivers_end(void) { reach(NO_DRIVERS); }

// `exit` destroys its thread's C++ objects before it runs any handler, even one that a build under
// way has only just registered. The main thread's are destroyed at no other time.
int register_thread_destructor(void (*destroy)(void *), void *object,
                               void *library) __asm__("__cxa_thread_atexit_impl");

static void at_start_of_exit(void *unused) {
  (void)unused;
  settle();
}

__attribute__((constructor)) static void watch_main_thread(void) {
  static _Thread_local bool watched;
  if (watched || gettid() != getpid()) return;
  watched = true;
  register_thread_destructor(at_start_of_exit, NULL, &mutex);
}

// For the host tasks of destructors that ran after the last handler.
__attribute__((destructor)) static void at_end_of_exit(void) { await_first(1); }

// If a handler cannot be registered, the exit is only less safe.
void whr_exit_note_drivers(void) {
  has_drivers = true;
  (void)atexit(before_drivers_end);
}

static const uint64_t fragile =
    WHR_PLUGIN_DEVICE_COMPILES_NOTHING_NEW_AT_EXIT | WHR_PLUGIN_DEVICE_STOPS_AT_EXIT;

void whr_exit_note_context(const whr_device *device) {
  watch_main_thread();
  if (device->desc.flags & fragile && !atomic_exchange(&device->info.platform->had_context, true))
    (void)atexit(before_compilers_end);
}

whr_status whr_process_check(void) {
  WHR_CHECK_PROCESS();
  if (stage < NO_DRIVERS) return WHR_OK;
  return whr_fail(WHR_ERROR_EXITING, "the process is exiting, and its drivers are shutting down");
}

static whr_status refuse(const whr_device *device, const char *what, const char *way_out) {
  return whr_fail(WHR_ERROR_EXITING,
                  "the process is exiting, and the driver of " WHR_DEVICE_FORMAT
                  " has destroyed its %s: %s",
                  WHR_DEVICE_ARGS(device), what, way_out);
}

static whr_status refuse_to_compile(const whr_device *device) {
  return refuse(device, "compiler",
                "launch the kernel once before main returns, on a queue that lasts");
}

whr_status whr_exit_check_launch(const whr_device *device) {
  if (stage < NO_DRIVERS || !(device->desc.flags & WHR_PLUGIN_DEVICE_STOPS_AT_EXIT)) return WHR_OK;
  return refuse(device, "means to run kernels",
                "launch from an object that is constructed after the first queue");
}

whr_status whr_exit_check_new_kernel(const whr_device *device) {
  if (!(device->desc.flags & fragile) || (stage == WHOLE && !has_begun)) return WHR_OK;
  pthread_mutex_lock(&mutex);
  bool refused = stage != WHOLE || must_stand_aside();
  pthread_mutex_unlock(&mutex);
  return refused ? refuse_to_compile(device) : WHR_OK;
}

whr_status whr_exit_begin_build(const whr_device *device, bool is_repeat) {
  pthread_mutex_lock(&mutex);
  if (device->desc.flags & fragile) stand_aside();
  bool refused = stage != WHOLE &&
                 device->desc.flags & (is_repeat ? WHR_PLUGIN_DEVICE_STOPS_AT_EXIT : fragile);
  if (!refused) own_build = builds_begun++;
  pthread_mutex_unlock(&mutex);
  return refused ? refuse_to_compile(device) : WHR_OK;
}

void whr_exit_end_build(const whr_device *device) {
  bool is_first =
      device->desc.flags & fragile && !atomic_exchange(&device->info.platform->had_build, true);
  pthread_mutex_lock(&mutex);
  if (is_first)
    (void)atexit(before_compilers_end);
  else if (builds_ended < MAX_WATCHED_BUILDS)
    (void)atexit(settle);
  builds_ended++;
  awaited -= own_build < awaited_below;
  pthread_cond_broadcast(&progressed);
  pthread_mutex_unlock(&mutex);
}

void whr_exit_step_aside(void) {
  pthread_mutex_lock(&mutex);
  stand_aside();
  pthread_mutex_unlock(&mutex);
}
