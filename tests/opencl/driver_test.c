// Places where real drivers need the plugin's help to keep the contract.
#include "harness.h"

#include <sched.h>
#include <stdatomic.h>

static scope *all;
static lane *on;

static int start_group(void **state) {
  (void)state;
  OK(start_plugin(WHR_PLUGIN_ABI_VERSION));
  const whr_plugin_device_desc *devices[8];
  size_t count = 0;
  for (size_t i = 0; i < plugin->device_count && count < COUNT(devices); i++) {
    const whr_plugin_device_desc *device = plugin->devices[i];
    if (!device->unusable && (!count || device->platform == devices[0]->platform))
      devices[count++] = device;
  }
  if (!count) return 1;
  all = scope_create(count, devices);
  // The last, so that in a context of several it is not the driver's default.
  on = lane_create(all, devices[count - 1], 0);
  return 0;
}

static int end_group(void **state) {
  (void)state;
  scope_destroy(all);
  return 0;
}

static whr_plugin_module text_module(const char *text) {
  return (whr_plugin_module){WHR_FORMAT_OPENCL_C, text, strlen(text)};
}

static void binary_is_that_of_the_programs_own_device(void **state) {
  (void)state;
  void *data = NULL;
  size_t size = 0;
  whr_plugin_program *program =
      build_module(on, text_module("kernel void k(global int *p) { *p = 42; }"));
  OK(plugin->program_get_binary(program, &data, &size));
  program = build_module(on, (whr_plugin_module){WHR_FORMAT_NATIVE, data, size});
  free(data);
  void *out = zeroed(on, sizeof(int));
  launch(on, instance_create(all, program, "k"), ITEMS(1), ARGS(POINTER(out)), NULL);
  assert_int_equal(read_u32(on, out), 42);
}

static void undefined_function_is_named(void **state) {
  (void)state;
  whr_plugin_program *program;
  whr_plugin_module modules[2];
  modules[0] = text_module(
      "int defined_nowhere(void); kernel void k(global int *p) { *p = defined_nowhere(); }");
  whr_plugin_build build = {.module_count = 1, .modules = modules};
  FAILS_SAYING(try_build(on, build, &program), WHR_ERROR_BUILD, "defined_nowhere");
  if (!(on->device->info->formats & WHR_FORMAT_SPIRV)) {
    print_message("not applicable: the device links no SPIR-V\n");
    return;
  }
  modules[0] = spirv_module(all, TEST_MODULE_UNRESOLVED, 0);
  modules[1] = spirv_module(all, TEST_MODULE_SPECIALIZED, 0);
  build.module_count = 2;
  FAILS_SAYING(try_build(on, build, &program), WHR_ERROR_BUILD, "defined_nowhere");
}

enum { BACKLOG = 8, MOST_LAUNCHES = 2000, ROUNDS = 1 << 20 };

typedef struct race {
  instance *spin;
  void *counter;
  whr_plugin_event *events[BACKLOG];
  size_t launches;
  atomic_bool waited;
} race;

/// Keeps `BACKLOG` kernels in the stream: each new one waits for the oldest.
static void feed_one(race *both) {
  whr_plugin_event **slot = &both->events[both->launches++ % BACKLOG];
  if (*slot) {
    OK(plugin->event_wait(*slot));
    plugin->event_destroy(*slot);
  }
  launch(on, both->spin, ITEMS(1), ARGS(POINTER(both->counter), VALUE(int, ROUNDS)), slot);
  flush(on);
}

static void feed_or_wait(size_t index, void *data) {
  race *both = data;
  if (index == 0) {
    OK(plugin->stream_finish(on->stream));
    both->waited = true;
  }
  while (index == 1 && !both->waited && both->launches < MOST_LAUNCHES) feed_one(both);
}

static void finish_returns_while_another_thread_keeps_the_stream_busy(void **state) {
  (void)state;
  const code basic = {WHR_FORMAT_OPENCL_C, test_basic, test_basic_size};
  race both = {.spin = instance_create(all, build_code(on, basic, 0), "spin"),
               .counter = zeroed(on, sizeof(int))};
  while (both.launches < BACKLOG) feed_one(&both);
  run_threads(2, feed_or_wait, &both);
  finish(on);
  for (size_t i = 0; i < BACKLOG; i++) plugin->event_destroy(both.events[i]);
  assert_true(both.launches < MOST_LAUNCHES);
}

// Intel's CPU runtime runs commands on a thread that waits. These tests need that driver to fail.

enum { RELEASED, STARTED, GAVE_UP, FLAGS };

/// A kernel that runs until the host releases it, or gives up after many seconds.
static const char hold_source[] = "kernel void hold(volatile global int *flags) {\n"
                                  "  flags[1] = 1;\n"
                                  "  for (long left = 1L << 36; !flags[0]; left--)\n"
                                  "    if (!left) { flags[2] = 1; return; }\n"
                                  "}";

typedef struct intrusion {
  instance *hold;
  _Atomic int *early, *late; ///< the flags of the kernel that is waited for, and of a later one
  whr_plugin_event **event;
  lane *other;
  void (*intrude)(struct intrusion *);
  atomic_bool waiting;
} intrusion;

static void wait_or_intrude(size_t index, void *data) {
  intrusion *both = data;
  if (index == 0) {
    both->waiting = true;
    OK(plugin->event_wait(*both->event));
    both->late[RELEASED] = 1;
    return;
  }
  while (!both->waiting || !both->early[STARTED]) sched_yield();
  sched_yield();
  both->intrude(both);
  both->early[RELEASED] = 1;
}

static void intrude_during_a_wait(lane *other, void (*intrude)(intrusion *)) {
  static instance *hold;
  if (!strstr(on->device->platform->name, "Intel") || on->device->info->type != WHR_DEVICE_CPU) {
    print_message("not applicable: the driver runs no command on a waiting thread\n");
    return;
  }
  if (!hold) hold = instance_create(all, build_module(on, text_module(hold_source)), "hold");
  _Atomic int *flags = allocate(on, WHR_MEMORY_HOST, sizeof *flags * 2 * FLAGS);
  for (int i = 0; i < 2 * FLAGS; i++) flags[i] = 0;
  // After an intrusion the plugin avoids the driver's wait for a while.
  for (int i = 0; i < 300; i++) finish(on);
  intrusion both = {hold, flags, flags + FLAGS, event_slot(all), other, intrude, false};
  launch(on, hold, ITEMS(1), ARGS(POINTER(both.early)), both.event);
  flush(on);
  run_threads(2, wait_or_intrude, &both);
  finish(other);
  assert_false(both.early[GAVE_UP]);
  assert_false(both.late[GAVE_UP]);
}

static void hold_other(intrusion *both) {
  launch(both->other, both->hold, ITEMS(1), ARGS(POINTER(both->late)), NULL);
  flush(both->other);
}

static void hold_other_after_the_event(intrusion *both) {
  wait_event(both->other, *both->event);
  hold_other(both);
}

static void event_wait_ignores_commands_that_come_during_it(void **state) {
  (void)state;
  lane *other = lane_create(all, on->device, 0);
  intrude_during_a_wait(on, hold_other);
  intrude_during_a_wait(other, hold_other);
  intrude_during_a_wait(other, hold_other_after_the_event);
}

static void run_other(intrusion *both) {
  both->late[RELEASED] = 1;
  hold_other(both);
  OK(plugin->stream_finish(both->other->stream));
}

static void event_wait_lets_other_streams_finish(void **state) {
  (void)state;
  intrude_during_a_wait(lane_create(all, on->device, 0), run_other);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(binary_is_that_of_the_programs_own_device),
      cmocka_unit_test(undefined_function_is_named),
      cmocka_unit_test(finish_returns_while_another_thread_keeps_the_stream_busy),
      cmocka_unit_test(event_wait_ignores_commands_that_come_during_it),
      cmocka_unit_test(event_wait_lets_other_streams_finish),
  };
  return cmocka_run_group_tests(tests, start_group, end_group);
}
