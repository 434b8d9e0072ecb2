#include "core.h"

#include "faults/hook.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

enum { NS_PER_SECOND = 1000000000 };

zt_settings zt_config = {
    .seed = 1, .polls = 3, .stuck_ms = 60000, .wrap_us = 100000, .memory = 16ULL << 30, .leaks = 1};
wherry_ze_test_counters zt_counters;
bool zt_held;
uint64_t zt_lose_at;

static const char *const kind_names[ZT_KINDS] = {
    "driver",       "device",     "context", "allocation", "command queue", "fence",
    "command list", "event pool", "event",   "module",     "build log",     "kernel"};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static zt_object *live_objects;
static uint64_t live[ZT_KINDS], created[ZT_KINDS];
static uint64_t last_serial, threads_seen, claims, random_state;
static bool configured;

static _Thread_local struct {
  uint64_t id;
  const char *call;
  zt_object *claim;
} thread;

static bool read_number(const char *name, uint64_t *value) {
  const char *text = getenv(name);
  if (!text || !*text) return true;
  char *end;
  errno = 0;
  *value = strtoull(text, &end, 10);
  if (*text >= '0' && *text <= '9' && !*end && !errno) return true;
  zt_note("%s is '%s', which is not a whole number", name, text);
  return false;
}

static void read_settings(void) {
  const char *api = getenv("WHERRY_ZE_TEST_API");
  zt_config.current = !api || !*api || strcmp(api, "current") == 0;
  if (!zt_config.current && strcmp(api, "1.3") != 0) {
    zt_note("WHERRY_ZE_TEST_API is '%s', which is neither '1.3' nor 'current'", api);
    return;
  }
  configured = read_number("WHERRY_ZE_TEST_SEED", &zt_config.seed) &&
               read_number("WHERRY_ZE_TEST_POLLS", &zt_config.polls) &&
               read_number("WHERRY_ZE_TEST_LOSE_AT", &zt_config.lose_at) &&
               read_number("WHERRY_ZE_TEST_STUCK_MS", &zt_config.stuck_ms) &&
               read_number("WHERRY_ZE_TEST_WRAP_US", &zt_config.wrap_us) &&
               read_number("WHERRY_ZE_TEST_MEMORY", &zt_config.memory) &&
               read_number("WHERRY_ZE_TEST_LEAKS", &zt_config.leaks) &&
               read_number("WHERRY_ZE_TEST_PEER", &zt_config.peer);
  random_state = zt_config.seed;
  zt_lose_at = zt_config.lose_at;
}

bool zt_configure(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_settings);
  return configured;
}

void zt_lock(void) { pthread_mutex_lock(&lock); }
void zt_unlock(void) { pthread_mutex_unlock(&lock); }
void zt_wake(void) { pthread_cond_broadcast(&changed); }

void zt_sleep(uint64_t deadline) {
  struct timespec until = {(time_t)(deadline / NS_PER_SECOND), (long)(deadline % NS_PER_SECOND)};
  pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &until);
}

uint64_t zt_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

size_t zt_random(size_t bound) {
  random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (random_state >> 33) % bound;
}

void zt_shuffle(void **items, size_t count) {
  for (; count > 1; count--) {
    size_t pick = zt_random(count);
    void *last = items[count - 1];
    items[count - 1] = items[pick];
    items[pick] = last;
  }
}

static void *allocated(void *memory) {
  if (memory) return memory;
  zt_note("out of host memory");
  abort();
}

void *zt_alloc(size_t size) { return allocated(calloc(1, size ? size : 1)); }
void *zt_resize(void *memory, size_t size) { return allocated(realloc(memory, size ? size : 1)); }

void *zt_copy(const void *bytes, size_t size) {
  void *copy = zt_alloc(size);
  if (size) memcpy(copy, bytes, size);
  return copy;
}

void zt_note(const char *format, ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  fprintf(stderr, "ze-test-driver: %s\n", text);
}

void zt_report(const char *rule, const char *format, ...) {
  char text[768];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  zt_counters.violations++;
  zt_note("violation: %s: %s: %s", rule, thread.call, text);
}

int zt_enter(const char *call) {
  zt_lock();
  if (!thread.id) thread.id = ++threads_seen;
  thread.call = call;
  return 0;
}

ze_result_t zt_fault(const char *call) {
  static const ze_result_t codes[] = {[FAULT_HOST_MEMORY] = ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
                                      [FAULT_DEVICE_MEMORY] = ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
                                      [FAULT_REFUSAL] = ZE_RESULT_ERROR_UNKNOWN};
  fault planned = fault_at(call);
  // The thread gives its launch up, so the arguments that it has set are no longer its own.
  if (planned) thread.id = ++threads_seen;
  return codes[planned];
}

void zt_leave(const int *entered) {
  (void)entered;
  if (thread.claim) thread.claim->claimed = false;
  thread.claim = NULL;
  zt_unlock();
}

uint64_t zt_thread(void) { return thread.id; }
uint64_t zt_serial(void) { return ++last_serial; }

static zt_object *find(const void *handle) {
  zt_object *object;
  HASH_FIND_PTR(live_objects, &handle, object);
  return object;
}

void *zt_get(const void *handle, zt_kind kind) {
  zt_object *object = find(handle);
  if (object && object->kind == kind) return object;
  zt_report("handle", "%p is not a live %s", handle, kind_names[kind]);
  return NULL;
}

ze_result_t zt_check_unclaimed(const zt_object *object) {
  ZT_REQUIRE(!object->claimed, HANDLE_OBJECT_IN_USE, "threads",
             "another thread is in a call on this %s", kind_names[object->kind]);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zt_claim(zt_object *object) {
  ZT_TRY(zt_check_unclaimed(object));
  object->claimed = true;
  thread.claim = object;
  if (threads_seen == 1) return ZE_RESULT_SUCCESS;
  // Our own lock would hide the client's race, so let another thread in.
  bool linger = ++claims % 61 == 0;
  zt_unlock();
  if (linger) sched_yield();
  zt_lock();
  return ZE_RESULT_SUCCESS;
}

void *zt_object_create(zt_kind kind, size_t size, zt_object *parent) {
  zt_object *object = zt_alloc(size);
  *object = (zt_object){.self = object, .kind = kind, .serial = zt_serial(), .parent = parent};
  if (parent) {
    object->context = parent->context;
    parent->children++;
  }
  HASH_ADD_PTR(live_objects, self, object);
  live[kind]++;
  created[kind]++;
  return object;
}

bool zt_object_survives(const zt_object *object, uint64_t serial) {
  const zt_object *found = find(object);
  return found && found->serial < serial;
}

ze_result_t zt_check_idle(const zt_object *object) {
  ZT_REQUIRE(!object->users, HANDLE_OBJECT_IN_USE, "in-flight",
             "%zu unfinished commands or waits use this %s", object->users,
             kind_names[object->kind]);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zt_check_destroy(const zt_object *object) {
  ZT_TRY(zt_check_unclaimed(object));
  ZT_TRY(zt_check_idle(object));
  ZT_REQUIRE(!object->children, HANDLE_OBJECT_IN_USE, "destroy-order",
             "%zu objects made from this %s are still alive", object->children,
             kind_names[object->kind]);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zt_check_context(const zt_object *object, const struct zt_context *context) {
  ZT_REQUIRE(object->context == context, INVALID_ARGUMENT, "context",
             "the %s belongs to another context", kind_names[object->kind]);
  return ZE_RESULT_SUCCESS;
}

void zt_object_destroy(zt_object *object) {
  HASH_DEL(live_objects, object);
  live[object->kind]--;
  object->self = NULL;
  while (object && !object->self && !object->children) {
    zt_object *parent = object->parent;
    free(object);
    if (parent) parent->children--;
    object = parent;
  }
}

void zt_describe_contents(const struct zt_context *context, char *text, size_t size) {
  size_t counts[ZT_KINDS] = {0}, used = 0;
  for (const zt_object *object = live_objects; object; object = object->hh.next)
    counts[object->kind] += object->context == context;
  for (int kind = ZT_KIND_context + 1; kind < ZT_KINDS && used < size; kind++)
    if (counts[kind])
      used += (size_t)snprintf(text + used, size - used, "%s%zu %s", used ? ", " : "", counts[kind],
                               kind_names[kind]);
}

void *zt_find_next(const void *next, uint32_t stype) {
  for (const ze_base_desc_t *link = next; link; link = link->pNext)
    if ((uint32_t)link->stype == stype) return (void *)link;
  return NULL;
}

uint32_t zt_enumerate(uint32_t *count, const void *items, uint32_t available) {
  bool asks_count = *count == 0;
  if (asks_count || *count > available) *count = available;
  return items && !asks_count ? *count : 0;
}

ze_result_t zt_return_bytes(size_t *size, void *out, const void *bytes, size_t available) {
  ZT_POINTER(size);
  if (out && *size) {
    ZT_REQUIRE(*size >= available, INVALID_SIZE, "argument", "%zu bytes do not fit in %zu",
               available, *size);
    memcpy(out, bytes, available);
  }
  *size = available;
  return ZE_RESULT_SUCCESS;
}

static wherry_ze_test_counters read_counters(void) {
  ZT_LOCK_AS(__func__);
  wherry_ze_test_counters now = zt_counters;
  now.contexts = live[ZT_KIND_context];
  now.allocations = live[ZT_KIND_allocation];
  now.queues = live[ZT_KIND_queue];
  now.fences = live[ZT_KIND_fence];
  now.lists = live[ZT_KIND_list];
  now.event_pools = live[ZT_KIND_pool];
  now.events = live[ZT_KIND_event];
  now.modules = live[ZT_KIND_module];
  now.build_logs = live[ZT_KIND_log];
  now.kernels = live[ZT_KIND_kernel];
  now.allocations_created = created[ZT_KIND_allocation];
  now.event_pools_created = created[ZT_KIND_pool];
  now.events_created = created[ZT_KIND_event];
  now.modules_created = created[ZT_KIND_module];
  now.kernels_created = created[ZT_KIND_kernel];
  return now;
}

static void hold(bool held) {
  ZT_LOCK_AS(__func__);
  zt_held = held;
  zt_wake();
}

static void lose_device_at(uint64_t nth) {
  zt_configure(); // Or the environment would overwrite this later.
  ZT_LOCK_AS(__func__);
  zt_lose_at = nth ? zt_counters.launches_executed + nth : 0;
}

__attribute__((visibility("default")))
const wherry_ze_test_control wherry_ze_test_controls = {read_counters, hold, lose_device_at};
