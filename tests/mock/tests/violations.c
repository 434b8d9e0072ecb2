// Each of the mock's checks, firing.
#include "mock/tests/fixture.h"

static void check_violation(const char *text) {
  if (control->violations() != 1 || !strstr(control->last_violation(), text))
    fail_msg("wanted one violation with '%s'; got %zu, the last '%s'", text, control->violations(),
             control->last_violation());
  control->reset();
}

#define VIOLATES(text, call) ((call), check_violation(text))
#define REFUSED(text, call) VIOLATES(text, FAILS(WHR_ERROR_DRIVER, call))

static whr_status try_launch(lane *on, instance *kernel, const whr_range *range,
                             const whr_arg *args) {
  return plugin->stream_launch(on->stream, kernel->kernel, range, args, NULL);
}

static whr_status try_add(lane *on, const whr_range *range, const void *pointer) {
  return try_launch(on, the.add, range, ARGS(POINTER(pointer), VALUE(int, 1), VALUE(int, 0)));
}

static whr_status try_context(size_t count, size_t first, size_t second) {
  whr_plugin_device *devices[] = {plugin->devices[first]->handle, plugin->devices[second]->handle};
  return plugin->context_create(count, devices, &(whr_plugin_context *){0});
}

TEST(context_needs_distinct_usable_devices_of_one_platform) {
  REFUSED("no devices", try_context(0, 0, 0));
  REFUSED("twice", try_context(2, 1, 1));
  REFUSED("unusable", try_context(1, 2, 0));
  REFUSED("two platforms", try_context(2, 0, 3));
  REFUSED("is no device",
          plugin->context_create(1, &(whr_plugin_device *){0}, &(whr_plugin_context *){0}));
}

TEST(bad_and_dead_handles_are_refused) {
  REFUSED("is no stream", plugin->stream_flush(NULL));
  REFUSED("is no stream", plugin->stream_flush((void *)the.add->kernel));
  REFUSED("is no stream", plugin->stream_flush((void *)the.memory));
  whr_plugin_stream *dead = the.cpu->stream;
  lane_destroy(the.cpu);
  REFUSED("was destroyed", plugin->stream_flush(dead));
  VIOLATES("was destroyed", plugin->stream_destroy(dead));
}

TEST(foreign_handles_are_refused) {
  REFUSED("kernel is of another context", try_add(the.foreign, ITEMS(1), the.memory));
  REFUSED("kernel is of another device", try_add(the.cpu, ITEMS(1), the.memory));
  REFUSED("not in the context",
          plugin->stream_create(scope_context(the.other), the.cpu->device->handle, 0,
                                &(whr_plugin_stream *){0}));
  whr_plugin_event **event = event_slot(the.both);
  mark(the.gpu, event);
  flush(the.gpu);
  REFUSED("event is of another context", plugin->stream_wait_event(the.foreign->stream, *event));
  REFUSED("same stream", plugin->stream_wait_event(the.gpu->stream, *event));
}

TEST(objects_go_in_order) {
  VIOLATES("still has kernels", plugin->program_destroy(the.program));
  VIOLATES("of type allocation", plugin->context_destroy(the.context));
  VIOLATES("of type stream", plugin->context_destroy(scope_context(the.other)));
  mark(the.gpu, event_slot(the.both));
  VIOLATES("still has events", plugin->stream_destroy(the.gpu->stream));
}

TEST(nothing_goes_while_in_flight) {
  add_one(the.gpu, NULL);
  flush(the.gpu);
  VIOLATES("'add' is in flight", plugin->kernel_destroy(the.add->kernel));
  VIOLATES("memory is in flight", plugin->memory_free(the.context, the.memory));

  void *source = zeroed(the.gpu, 8), *filled = zeroed(the.gpu, 8), *boxed = zeroed(the.gpu, 8);
  copy(the.gpu, the.memory, source, 8, NULL);
  fill(the.gpu, filled, "", 1, 8, NULL);
  launch(the.gpu, basic_kernel(the.gpu, "indirect"), ITEMS(1),
         ARGS(VALUE(test_box, (uintptr_t)boxed, 1)), NULL);
  void *used[] = {the.memory, source, filled, boxed};
  for (size_t i = 0; i < COUNT(used); i++)
    VIOLATES("memory is in flight", plugin->memory_free(the.context, used[i]));
}

static whr_status list_nothing(void *kernel) {
  return plugin->kernel_set_allocations(kernel, 0, NULL);
}

TEST(two_threads_may_not_be_in_one_stream_or_kernel) {
  errand first;
  control->stall(MOCK_STREAM_FLUSH, 1);
  errand_start(&first, flush_stream, the.gpu->stream);
  control->await_stalled(MOCK_STREAM_FLUSH, 1);
  OK(plugin->stream_finish(the.gpu->stream));
  REFUSED("two threads are in one stream", try_add(the.gpu, ITEMS(1), the.memory));
  OK(errand_join(&first));

  control->stall(MOCK_KERNEL_SET_ALLOCATIONS, 1);
  errand_start(&first, list_nothing, the.add->kernel);
  control->await_stalled(MOCK_KERNEL_SET_ALLOCATIONS, 1);
  REFUSED("two threads are in one kernel", try_add(the.gpu, ITEMS(1), the.memory));
  OK(errand_join(&first));
}

TEST(destroy_comes_after_other_calls) {
  whr_plugin_event **event = event_slot(the.both);
  mark(the.gpu, event);
  flush(the.gpu);
  errand waiter;
  control->hold(NULL);
  errand_start(&waiter, wait_for, *event);
  control->await_blocked(1);
  VIOLATES("still using the event", plugin->event_destroy(*event));
  OK(errand_join(&waiter));
}

TEST(flushes_are_required) {
  whr_plugin_event **event = event_slot(the.both);
  mark(the.gpu, event);
  REFUSED("not been flushed", plugin->event_wait(*event));
  REFUSED("not been flushed", plugin->event_query(*event, &(bool){0}));
  REFUSED("not been flushed", plugin->stream_wait_event(the.cpu->stream, *event));
  for (int i = 1; i < 64; i++) OK(try_add(the.gpu, ITEMS(1), the.memory));
  REFUSED("more than 64 commands", try_add(the.gpu, ITEMS(1), the.memory));
}

TEST(times_need_a_finished_event_of_a_profiling_stream) {
  whr_plugin_event **plain = event_slot(the.both), **unfinished = event_slot(the.both);
  mark(the.gpu, plain);
  finish(the.gpu);
  REFUSED("does not profile", plugin->event_get_times(*plain, &(whr_plugin_times){0}));
  mark(lane_create(the.both, the.gpu->device, WHR_PLUGIN_STREAM_PROFILING), unfinished);
  REFUSED("has not finished", plugin->event_get_times(*unfinished, &(whr_plugin_times){0}));
  REFUSED("has no event", plugin->stream_mark(the.gpu->stream, NULL));
  REFUSED("unknown flags", plugin->stream_create(the.context, the.gpu->device->handle, 2,
                                                 &(whr_plugin_stream *){0}));
}

static whr_status allocate_more(void *out_pointer) {
  return try_allocate(the.both, the.gpu->device, WHR_MEMORY_DEVICE, 8, out_pointer);
}

TEST(kernel_must_be_told_of_changed_allocations) {
  instance *fresh = instance_create(the.both, the.program, "ids");
  REFUSED("never called", try_launch(the.gpu, fresh, ITEMS(1), ARGS(POINTER(the.memory))));

  void *more = zeroed(the.gpu, 8);
  REFUSED("this thread has changed", try_add(the.gpu, ITEMS(1), the.memory));
  list_allocations(the.gpu, the.add);
  deallocate(the.both, more);
  REFUSED("this thread has changed", try_add(the.gpu, ITEMS(1), the.memory));
  list_allocations(the.gpu, the.add);

  errand other;
  errand_start(&other, allocate_more, &more);
  OK(errand_join(&other));
  OK(try_add(the.gpu, ITEMS(1), the.memory));
  REFUSED("is newer", try_add(the.gpu, ITEMS(1), more));
}

TEST(indirect_memory_must_be_listed_where_the_device_asks) {
  void *listed = zeroed(the.cpu, 8), *unlisted = zeroed(the.cpu, 8);
  instance *indirect = basic_kernel(the.cpu, "indirect");
  REFUSED("takes no list", plugin->kernel_set_allocations(the.add->kernel, 1, &listed));
  REFUSED("not the start",
          plugin->kernel_set_allocations(indirect->kernel, 1, &(void *){(char *)listed + 1}));
  OK(plugin->kernel_set_allocations(indirect->kernel, 1, &listed));
  OK(try_launch(the.cpu, indirect, ITEMS(1), ARGS(VALUE(test_box, (uintptr_t)listed, 1))));
  REFUSED("is not listed",
          try_launch(the.cpu, indirect, ITEMS(1), ARGS(VALUE(test_box, (uintptr_t)unlisted, 1))));
}

TEST(large_allocation_needs_its_build_flag) {
  void *large = allocate(the.gpu, WHR_MEMORY_DEVICE, the.gpu->device->large_allocation_size + 1);
  list_allocations(the.gpu, the.add);
  REFUSED("program lacks LARGE_ALLOCATIONS", try_add(the.gpu, ITEMS(1), large));
  whr_plugin_module module = spirv_module(the.both, TEST_MODULE_EXPORTER, 1);
  REFUSED("build lacks LARGE_ALLOCATIONS",
          try_build(the.gpu, (whr_plugin_build){.module_count = 1, .modules = &module},
                    &(whr_plugin_program *){0}));
}

TEST(pointers_must_be_reachable) {
  void *of_cpu = zeroed(the.cpu, 8), *foreign = zeroed(the.foreign, 8), *gone = zeroed(the.gpu, 8);
  deallocate(the.both, gone);
  list_allocations(the.gpu, the.add);
  REFUSED("another device's memory", try_add(the.gpu, ITEMS(1), of_cpu));
  REFUSED("another context's memory", try_add(the.gpu, ITEMS(1), foreign));
  REFUSED("freed memory", try_add(the.gpu, ITEMS(1), gone));
  REFUSED("in no allocation", try_add(the.gpu, ITEMS(1), &(int){0}));
  VIOLATES("freed memory", plugin->memory_free(the.context, gone));
  VIOLATES("not the start", plugin->memory_free(the.context, the.memory + 1));
}

TEST(allocation_requests_are_checked) {
  whr_plugin_device *gpu = the.gpu->device->handle;
  size_t most = the.gpu->device->info->max_allocation_size;
  void *p;
  REFUSED("out of range", plugin->memory_alloc(the.context, gpu, WHR_MEMORY_DEVICE, 0, &p));
  REFUSED("out of range", plugin->memory_alloc(the.context, gpu, WHR_MEMORY_DEVICE, most + 1, &p));
  REFUSED("given a device", plugin->memory_alloc(the.context, gpu, WHR_MEMORY_HOST, 1, &p));
  REFUSED("not in the context", plugin->memory_alloc(the.context, NULL, WHR_MEMORY_SHARED, 1, &p));
  REFUSED("lacks memory", plugin->memory_alloc(the.context, gpu, WHR_MEMORY_UNKNOWN, 1, &p));
}

TEST(copies_and_fills_are_checked) {
  whr_plugin_stream *stream = the.gpu->stream;
  char *p = (char *)the.memory, host[512] = {0};
  REFUSED("size is 0", plugin->stream_copy(stream, p, host, 0, NULL));
  REFUSED("overlap", plugin->stream_copy(stream, p, p + 7, 8, NULL));
  REFUSED("cross the end", plugin->stream_copy(stream, p + 1, host, 256, NULL));
  REFUSED("cross the end", plugin->stream_copy(stream, host, p - 1, 2, NULL));
  REFUSED("is NULL", plugin->stream_copy(stream, p, NULL, 1, NULL));
  REFUSED("size is 0", plugin->stream_fill(stream, p, host, 1, 0, NULL));
  REFUSED("has 3 bytes", plugin->stream_fill(stream, p, host, 3, 6, NULL));
  REFUSED("has 256 bytes", plugin->stream_fill(stream, p, host, 256, 256, NULL));
  REFUSED("does not divide", plugin->stream_fill(stream, p, host, 4, 6, NULL));
  REFUSED("does not divide", plugin->stream_fill(stream, p + 2, host, 4, 8, NULL));
  REFUSED("in no allocation", plugin->stream_fill(stream, host, "", 1, 8, NULL));
}

TEST(ranges_are_checked) {
  static const struct {
    const char *text;
    whr_range range;
  } cases[] = {{"has 4 dimensions", {.dimensions = 4}},
               {"is empty", {2, {1, 0}, {0}, {0}}},
               {"only some", {2, {2, 2}, {0, 2}, {0}}},
               {"does not divide", {1, {1}, {2}, {0}}},
               {"group is too large", {2, {32, 32}, {32, 32}, {0}}},
               {"group is too large", {3, {1, 1, 128}, {1, 1, 128}, {0}}},
               {"too many groups", {2, {1, 65536}, {1, 1}, {0}}},
               {"offset is too large", {1, {1}, {1}, {(size_t)1 << 32}}}};
  for (size_t i = 0; i < COUNT(cases); i++)
    REFUSED(cases[i].text, try_add(the.gpu, &cases[i].range, the.memory));
  instance *fixed = basic_kernel(the.gpu, "fixed");
  list_allocations(the.gpu, fixed);
  REFUSED("requires another", try_launch(the.gpu, fixed, ITEMS(8), ARGS(POINTER(the.memory))));
}

TEST(arguments_are_checked) {
  whr_arg p = POINTER(the.memory), one = VALUE(int, 1);
  REFUSED("wrong kind", try_launch(the.gpu, the.add, ITEMS(1), ARGS(p, p, one)));
  REFUSED("wrong size", try_launch(the.gpu, the.add, ITEMS(1), ARGS(p, one, VALUE(char, 1))));
  instance *reverse = basic_kernel(the.gpu, "reverse");
  list_allocations(the.gpu, reverse);
  REFUSED("malformed", try_launch(the.gpu, reverse, ITEMS(1), ARGS(p, LOCAL(0))));
  REFUSED("too much local", try_launch(the.gpu, reverse, ITEMS(1), ARGS(p, LOCAL(1 << 20))));
  whr_plugin_kernel_info info = {.struct_size = sizeof info, .arg_count = 1};
  REFUSED("not zeroed",
          plugin->kernel_create(the.program, "add", &(whr_plugin_kernel *){0}, &info));

  _Alignas(8) static const char text[] =
      "typedef struct { char bytes[4096]; } big; kernel void k(big value) {}";
  instance *wide = instance_create(
      the.both,
      build_module(the.gpu, (whr_plugin_module){WHR_FORMAT_OPENCL_C, text, sizeof text - 1}), "k");
  list_allocations(the.gpu, wide);
  REFUSED(
      "arguments are too large",
      try_launch(the.gpu, wide, ITEMS(1), ARGS({WHR_ARG_VALUE, 4096, host_block(the.both, 4096)})));
}

static whr_status try_modules(size_t count, whr_plugin_module module) {
  whr_plugin_build build = {.module_count = count,
                            .modules = (whr_plugin_module[]){module, module}};
  return try_build(the.gpu, build, &(whr_plugin_program *){0});
}

TEST(builds_are_checked) {
  _Alignas(8) static const char text[] = "\x07\x23\x02\x03 text";
  const whr_plugin_module spirv = spirv_module(the.both, TEST_MODULE_SPECIALIZED, 0);
  const whr_plugin_module source = {WHR_FORMAT_OPENCL_C, text, sizeof text - 1};
  REFUSED("no modules", try_modules(0, spirv));
  REFUSED("does not take", try_modules(1, (whr_plugin_module){WHR_FORMAT_PTX, text, 9}));
  REFUSED("not aligned", try_modules(1, (whr_plugin_module){source.format, text + 4, 5}));
  REFUSED("lacks its NUL", try_modules(1, (whr_plugin_module){source.format, text, 5}));
  REFUSED("byte order", try_modules(1, (whr_plugin_module){spirv.format, text, 8}));
  REFUSED("can be linked", try_modules(2, source));
  REFUSED("two modules define", try_modules(2, spirv));

  whr_plugin_device *gpu = the.gpu->device->handle;
  whr_plugin_program *program;
  whr_plugin_build build = {.module_count = 1, .modules = &spirv};
  size_t size = 0;
  REFUSED("struct_size", plugin->program_build(the.context, gpu, &build, &program, &size));
  build.struct_size = sizeof build;
  REFUSED("options are NULL", plugin->program_build(the.context, gpu, &build, &program, &size));
  build.options = "";
  REFUSED("*out_size", plugin->program_build(the.context, gpu, &build, &program, &size));
}

int test_violations(void) {
  const struct CMUnitTest tests[] = {CASE(context_needs_distinct_usable_devices_of_one_platform),
                                     CASE(bad_and_dead_handles_are_refused),
                                     CASE(foreign_handles_are_refused),
                                     CASE(objects_go_in_order),
                                     CASE(nothing_goes_while_in_flight),
                                     CASE(two_threads_may_not_be_in_one_stream_or_kernel),
                                     CASE(destroy_comes_after_other_calls),
                                     CASE(flushes_are_required),
                                     CASE(times_need_a_finished_event_of_a_profiling_stream),
                                     CASE(kernel_must_be_told_of_changed_allocations),
                                     CASE(indirect_memory_must_be_listed_where_the_device_asks),
                                     CASE(large_allocation_needs_its_build_flag),
                                     CASE(pointers_must_be_reachable),
                                     CASE(allocation_requests_are_checked),
                                     CASE(copies_and_fills_are_checked),
                                     CASE(ranges_are_checked),
                                     CASE(arguments_are_checked),
                                     CASE(builds_are_checked)};
  return cmocka_run_group_tests_name("violations", tests, NULL, NULL);
}
