// <wherry/native.h> beside a real driver.
#include "raw.h"
#include "runtime/support.h"

#define DESC(...) (&(whr_native_desc){.struct_size = sizeof(whr_native_desc), __VA_ARGS__})

static const raw_driver *raw;
static const char *backend;

static void *native_context(whr_context *context) {
  void *handle = NULL;
  OK(whr_context_get_native(context, 0, &handle));
  return handle;
}

static void *native_queue(whr_queue *queue) {
  void *handle = NULL;
  OK(whr_queue_get_native(queue, 0, &handle));
  return handle;
}

static int find_driver(void **state) {
  (void)state;
  whr_device_info info = info_of(device_at(0));
  backend = info.backend;
  raw = strcmp(backend, "opencl") == 0 ? &raw_opencl : &raw_level_zero;
  void *platform = NULL, *device = NULL;
  OK(whr_platform_get_native(info.platform, &platform));
  OK(whr_device_get_native(device_at(0), 0, &device));
  raw->start(platform, device);
  return 0;
}

DEFINE_TEST(own_handles_give_the_same_objects_back) {
  void *handle = NULL;
  whr_platform *platform;
  OK(whr_platform_get_native(info_of(here.device).platform, &handle));
  OK(whr_platform_import(backend, handle, &platform));
  assert_ptr_equal(platform, info_of(here.device).platform);
  whr_device *device;
  OK(whr_device_get_native(here.device, 0, &handle));
  OK(whr_device_import(backend, handle, &device));
  assert_ptr_equal(device, here.device);
  whr_context *context;
  OK(whr_context_import(
      backend, DESC(.handle = native_context(here.context), .device_count = 1, .devices = &device),
      &context));
  assert_ptr_equal(context, here.context);
  whr_context_release(context);
}

// Each step is ours or the driver's in turn, and moves one slot's count on to the next.
static void relay(const station *at, void *handle) {
  enum { STEPS = 100 };
  whr_kernel *add = kept_basic("add");
  for (uint32_t i = 0; i < STEPS; i++) {
    OK(launch_add(at->queue, add, at->slots + i, 1, NULL, NULL));
    raw->copy(handle, at->slots + i + 1, at->slots + i, sizeof *at->slots);
  }
  assert_int_equal(read_slot(at, STEPS), STEPS);

  // Nothing of ours is unfinished, and the wait still covers this.
  uint32_t last = 0;
  raw->copy(handle, &last, at->slots + STEPS, sizeof last);
  OK(whr_queue_wait(at->queue));
  assert_int_equal(last, STEPS);
}

DEFINE_TEST(native_work_keeps_its_place_in_a_shared_queue) {
  relay(&here, native_queue(here.queue));
}

DEFINE_TEST(sharing_joins_the_streams_of_an_out_of_order_queue) {
  station loose = kept_station(&here, here.device, WHR_QUEUE_OUT_OF_ORDER);
  uint32_t *far = loose.slots + 1000, seen[8] = {0};
  whr_kernel *add = kept_basic("add");
  for (int i = 0; i < 8; i++) OK(launch_add(loose.queue, add, far + i, i + 1, NULL, NULL));
  void *handle = native_queue(loose.queue);
  raw->copy(handle, seen, far, sizeof seen);
  relay(&loose, handle);
  for (int i = 0; i < 8; i++) assert_int_equal(seen[i], i + 1);
}

DEFINE_TEST(native_work_follows_a_copy_that_was_held_back) {
  void *handle = native_queue(here.queue);
  uint32_t on_host = 0, seen = 0;
  OK(launch_add(here.queue, kept_basic("add"), here.slots, 7, NULL, NULL));
  OK(whr_queue_copy(here.queue, &on_host, here.slots, sizeof on_host, 0, NULL, NULL));
  OK(whr_queue_copy(here.queue, here.slots + 1, &on_host, sizeof on_host, 0, NULL, NULL));
  raw->copy(handle, &seen, here.slots + 1, sizeof seen);
  OK(whr_queue_barrier(here.queue, 0, NULL, kept_event()));
  OK(whr_queue_wait(here.queue));
  assert_int_equal(seen, 7);
}

DEFINE_TEST(an_event_has_one_handle_whenever_it_is_asked) {
  uint32_t seen = 0;
  whr_event **early = kept_event(), **late = kept_event();
  void *handle = NULL, *again = NULL;
  OK(launch_add(here.queue, kept_basic("add"), here.slots, 5, NULL, NULL));
  OK(whr_queue_copy(here.queue, &seen, here.slots, sizeof seen, 0, NULL, early));
  OK(whr_event_get_native(*early, 0, &handle));
  raw->wait(handle);
  assert_int_equal(seen, 5);

  station other = kept_station(&here, here.device, 0);
  OK(launch_add(other.queue, kept_basic("add"), other.slots, 5, NULL, late));
  OK(whr_queue_wait(other.queue));
  OK(whr_event_get_native(*late, 0, &handle));
  OK(whr_event_get_native(*late, 0, &again));
  assert_ptr_equal(handle, again);
  raw->wait(handle);
}

typedef struct errand {
  const station *at;
  uint32_t before[2], after[2];
} errand;

// It starts the driver's work, and does not wait for it.
static const char *swap_slots(void *argument) {
  errand *task = argument;
  void *queue, *memory;
  if (whr_queue_get_native(task->at->queue, 0, &queue) != WHR_OK ||
      whr_queue_get_native_memory(task->at->queue, task->at->slots + 2, sizeof task->before, true,
                                  &memory) != WHR_OK)
    return whr_last_error();
  raw->read(queue, task->before, memory, sizeof task->before);
  if (whr_queue_get_native_memory(task->at->queue, task->at->slots + 4, sizeof task->after, true,
                                  &memory) != WHR_OK)
    return whr_last_error();
  raw->write(queue, memory, task->after, sizeof task->after);
  return NULL;
}

DEFINE_TEST(a_host_task_ends_when_its_native_work_has) {
  station loose = kept_station(&here, here.device, WHR_QUEUE_OUT_OF_ORDER);
  errand task = {&loose, {1, 1}, {40, 50}};
  whr_event **added = kept_event(), **done = kept_event();
  OK(launch_add(loose.queue, kept_basic("add"), loose.slots + 3, 9, NULL, added));
  OK(whr_queue_host_task(loose.queue,
                         &(whr_host_task){sizeof(whr_host_task), swap_slots, NULL, &task}, 1, added,
                         done));
  OK(whr_event_wait(*done));
  assert_memory_equal(task.before, ((uint32_t[]){0, 9}), sizeof task.before);
  assert_int_equal(read_slot(&loose, 5), 50);
  void *memory;
  FAILS(whr_queue_get_native_memory(loose.queue, loose.slots, 4, true, &memory), INVALID_VALUE,
        "host task");
}

static void work_on_imports(uint64_t flags) {
  void *context = raw->new_context(), *queue = raw->new_queue(context);
  station theirs = {.device = here.device};
  OK(whr_context_import(backend, DESC(context, flags, 1, &here.device), &theirs.context));
  OK(whr_queue_import(theirs.context, DESC(.handle = queue, .flags = flags), &theirs.queue));
  assert_ptr_equal(native_context(theirs.context), context);
  assert_ptr_equal(native_queue(theirs.queue), queue);
  theirs.slots = new_memory(&theirs, WHR_MEMORY_DEVICE, SLOTS * sizeof *theirs.slots);
  // A pattern of three bytes takes several commands of the driver's.
  OK(whr_queue_fill(theirs.queue, theirs.slots, "\0\0", 3, 1000, 0, NULL, NULL));
  relay(&theirs, queue);
  close_station(&theirs);
  if (flags & WHR_NATIVE_TRANSFER) return;
  raw->release(WHR_NATIVE_QUEUE, queue, context);
  raw->release(WHR_NATIVE_CONTEXT, context, NULL);
}

// The strict layer and the test driver report a handle that is leaked, or released twice.
DEFINE_TEST(borrowed_handles_outlive_their_objects) { work_on_imports(0); }
DEFINE_TEST(transferred_handles_end_with_their_objects) { work_on_imports(WHR_NATIVE_TRANSFER); }

DEFINE_TEST(commands_wait_for_an_imported_event) {
  station own = open_station(0, 1);
  void *gate = raw->new_event(native_context(own.context)), *handle = NULL;
  whr_event *event, *added;
  OK(whr_event_import(own.context, DESC(.handle = gate), &event));
  OK(whr_event_get_native(event, 0, &handle));
  assert_ptr_equal(handle, gate);
  OK(launch_add(own.queue, kept_basic("add"), own.slots, 3, event, &added));
  for (int i = 0; i < 10; i++) assert_false(has_finished(event) || has_finished(added));
  bool idle = true;
  OK(whr_queue_query(own.queue, &idle));
  assert_false(idle);
  raw->signal(gate);
  OK(whr_event_wait(event));
  while (!idle) OK(whr_queue_query(own.queue, &idle));
  assert_true(has_finished(added));
  assert_int_equal(read_slot(&own, 0), 3);
  whr_event_release(event);
  whr_event_release(added);
  whr_queue_release(own.queue);
  raw->release(WHR_NATIVE_EVENT, gate, NULL);
  whr_context_release(own.context);
}

DEFINE_TEST(imported_memory_is_copied_both_ways) {
  const uint32_t first[64] = {11, [63] = 12};
  uint32_t seen[64] = {0};
  void *context = native_context(here.context), *queue = native_queue(here.queue);
  void *handle = raw->new_memory(context, sizeof first);
  raw->write(queue, handle, first, sizeof first);
  OK(whr_queue_wait(here.queue));
  whr_native_memory *memory;
  size_t size;
  OK(whr_native_memory_import(here.context, DESC(.handle = handle), &memory, &size));
  assert_int_equal(size, sizeof first);
  OK(whr_native_memory_read(memory, here.slots));
  OK(launch_add(here.queue, kept_basic("add"), here.slots + 63, 1, NULL, NULL));
  OK(whr_queue_wait(here.queue));
  OK(whr_native_memory_write(memory, here.slots));
  whr_native_memory_destroy(memory);
  raw->read(queue, seen, handle, sizeof seen);
  OK(whr_queue_wait(here.queue));
  assert_memory_equal(seen, ((uint32_t[64]){11, [63] = 13}), sizeof seen);
  raw->release(WHR_NATIVE_MEMORY, handle, context);
}

DEFINE_TEST(bad_imports_name_their_cause) {
  whr_platform *platform;
  whr_device *device;
  whr_context *context;
  whr_queue *queue;
  whr_event *event;
  void *handle;
  FAILS(whr_platform_import(backend, NULL, &platform), NO_DEVICE, "platform");
  FAILS(whr_device_import(backend, NULL, &device), NO_DEVICE, "no usable");
  FAILS(whr_device_import("none", NULL, &device), NO_DEVICE, "'none'");
  FAILS(whr_context_import(backend, DESC(.handle = NULL), &context), INVALID_VALUE, "NULL");
  FAILS(whr_event_import(here.context, DESC(.flags = WHR_NATIVE_RETAIN), &event), INVALID_VALUE,
        "flags");
  FAILS(whr_queue_get_native(here.queue, WHR_NATIVE_TRANSFER, &handle), INVALID_VALUE, "flags");
  station other = open_station(0, 1);
  if (raw == &raw_opencl)
    FAILS(whr_queue_import(here.context, DESC(.handle = native_queue(other.queue)), &queue),
          INVALID_HANDLE, "another context");
  else
    FAILS(whr_context_import(backend, DESC(.handle = native_context(other.context)), &context),
          INVALID_VALUE, "list them");
  close_station(&other);
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(own_handles_give_the_same_objects_back),
                                     TEST(native_work_keeps_its_place_in_a_shared_queue),
                                     TEST(sharing_joins_the_streams_of_an_out_of_order_queue),
                                     TEST(native_work_follows_a_copy_that_was_held_back),
                                     TEST(an_event_has_one_handle_whenever_it_is_asked),
                                     TEST(a_host_task_ends_when_its_native_work_has),
                                     TEST(borrowed_handles_outlive_their_objects),
                                     TEST(transferred_handles_end_with_their_objects),
                                     TEST(commands_wait_for_an_imported_event),
                                     TEST(imported_memory_is_copied_both_ways),
                                     TEST(bad_imports_name_their_cause)};
  return cmocka_run_group_tests(tests, find_driver, NULL);
}
