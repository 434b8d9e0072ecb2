// What every entry goes through: counts, handle checks, stalls, injected failures, violations.
#include "faults/hook.h"
#include "mock/state.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>

mock_state mock = {.lock = PTHREAD_MUTEX_INITIALIZER,
                   .changed = PTHREAD_COND_INITIALIZER,
                   .memory_cap = MOCK_UNLIMITED,
                   .program_cap = MOCK_UNLIMITED};

static mock_object *objects; // all that ever were, by address
static mock_object *spares[MOCK_TYPE_COUNT];

static const char *const entry_names[] = {
#define NAME(upper, lower) #lower,
    MOCK_ENTRIES(NAME)
#undef NAME
};

const char *mock_type_name(mock_type type) {
  static const char *const names[] = {"context", "allocation", "program",
                                      "kernel",  "stream",     "event"};
  return names[type];
}

void *mock_object_create(mock_type type, size_t size, whr_plugin_context *context) {
  mock_object *object = spares[type];
  if (object) {
    spares[type] = object->next_spare;
    memset(object + 1, 0, size - sizeof *object);
  } else {
    object = calloc(1, size);
    if (!object) return NULL;
    object->address = object;
    HASH_ADD_PTR(objects, address, object);
    if (!object->hh.tbl) {
      free(object);
      return NULL;
    }
  }
  object->type = type;
  object->serial = ++mock.serial;
  object->context = context;
  mock.live[type]++;
  if (context) context->live[type]++;
  return object;
}

void mock_object_destroy(mock_object *object) {
  mock.live[object->type]--;
  if (object->context) object->context->live[object->type]--;
  object->serial = 0;
  object->next_spare = spares[object->type];
  spares[object->type] = object;
}

void mock_report(const mock_call *call, const char *format, ...) {
  char *text = mock.last_violation;
  int length = snprintf(text, sizeof mock.last_violation, "%s: ", entry_names[call->entry]);
  va_list args;
  va_start(args, format);
  vsnprintf(text + length, sizeof mock.last_violation - (size_t)length, format, args);
  va_end(args);
  mock.violations++;
  fprintf(stderr, "mock: violation: %s\n", text);
  mock.host->fail(WHR_ERROR_DRIVER, "mock: %s", text);
}

mock_call mock_call_begin(mock_entry entry) {
  unseen_begin();
  pthread_mutex_lock(&mock.lock);
  mock.entries[entry].calls++;
  mock.entries[MOCK_ANY_ENTRY].calls++;
  return (mock_call){.entry = entry};
}

void mock_call_end(mock_call *call) {
  mock_shuffle();
  for (size_t i = 0; i < call->object_count; i++) {
    call->objects[i]->callers--;
    if (call->took[i]) call->objects[i]->taken = false;
  }
  pthread_mutex_unlock(&mock.lock);
  unseen_end();
}

whr_status mock_use(mock_call *call, void *handle, mock_type type, mock_access access) {
  const char *name = mock_type_name(type);
  mock_object *object;
  HASH_FIND_PTR(objects, &handle, object);
  MOCK_REQUIRE(call, handle && object && object->type == type, "%p is no %s", handle, name);
  MOCK_REQUIRE(call, object->serial, "the %s was destroyed", name);
  MOCK_REQUIRE(call, access != ACCESS_ALONE || !object->taken, "two threads are in one %s", name);
  MOCK_REQUIRE(call, access != ACCESS_DESTROY || !object->callers,
               "another call is still using the %s", name);
  object->callers++;
  object->taken |= access != ACCESS_SHARED;
  call->took[call->object_count] = access != ACCESS_SHARED;
  call->objects[call->object_count++] = object;
  return WHR_OK;
}

static bool take_one(size_t *count) {
  if (*count == 0) return false;
  if (*count != MOCK_UNLIMITED) --*count;
  return true;
}

void mock_pause(const mock_call *call) {
  mock_entry_state *entry = &mock.entries[call->entry];
  if (take_one(&entry->stalls)) {
    entry->stalled++;
    pthread_cond_broadcast(&mock.changed);
    for (uint64_t resumes = entry->resumes; resumes == entry->resumes;)
      pthread_cond_wait(&mock.changed, &mock.lock);
    entry->stalled--;
  } else if (!mock.shuffle_odds && entry->calls % 61 == 0) {
    // The lock hides calls that overlap, so now and then others are let in. That takes long
    // on a busy machine, and the tests that shuffle make many calls.
    pthread_mutex_unlock(&mock.lock);
    sched_yield();
    pthread_mutex_lock(&mock.lock);
  }
}

static whr_status injected(mock_entry_state *entry) {
  if (entry->failures == 0 || take_one(&entry->skip)) return WHR_OK;
  take_one(&entry->failures);
  return entry->status;
}

whr_status mock_admit(const mock_call *call, whr_plugin_context *context) {
  mock_pause(call);
  whr_status status = injected(&mock.entries[call->entry]);
  if (status == WHR_OK) status = injected(&mock.entries[MOCK_ANY_ENTRY]);
  static const whr_status faults[] = {[FAULT_HOST_MEMORY] = WHR_ERROR_OUT_OF_HOST_MEMORY,
                                      [FAULT_DEVICE_MEMORY] = WHR_ERROR_OUT_OF_DEVICE_MEMORY,
                                      [FAULT_REFUSAL] = WHR_ERROR_DRIVER,
                                      [FAULT_LOSS] = WHR_ERROR_DEVICE_LOST};
  if (status == WHR_OK) status = faults[fault_at(entry_names[call->entry])];
  if (status == WHR_ERROR_DEVICE_LOST && context) mock_lose(context);
  if (status != WHR_OK) return mock_fail(status, "%s: injected failure", entry_names[call->entry]);
  return context && context->lost ? mock_lost() : WHR_OK;
}
