// What the plugin tells the driver, and what it makes of each refusal.
#include "fake_driver.h"
#include "harness.h"

#include <dlfcn.h>
#include <stdlib.h>

static fake_control *fake;
static whr_plugin_device *device;
static whr_plugin_context *context;
static whr_plugin_stream *stream;
static whr_plugin_program *program;
static whr_plugin_kernel *kernel;
static whr_plugin_kernel_info kernel_info;
static int memory[2];
static whr_range range;
static whr_arg args[3];

static const whr_plugin_module source = {WHR_FORMAT_OPENCL_C, "text", 4};
static const whr_plugin_module spirv[] = {{WHR_FORMAT_SPIRV, "code", 4},
                                          {WHR_FORMAT_SPIRV, "code", 4}};

static int start_group(void **state) {
  (void)state;
  if (start_plugin(WHR_PLUGIN_ABI_VERSION) != WHR_OK) return 1;
  fake = dlsym(dlopen(FAKE_DRIVER, RTLD_NOW), "fake_opencl");
  return !fake;
}

static whr_status build(size_t count, const whr_plugin_module *modules, const char *options,
                        whr_plugin_program **out_program) {
  const whr_plugin_build request = {sizeof request, count, modules, options, 0};
  size_t size = 4;
  return plugin->program_build(context, device, &request, out_program, &size);
}

static int start_with(void **state, size_t device_count) {
  *fake = (fake_control){0};
  device = device_named(*state)->handle;
  range = (whr_range){.dimensions = 1, .global = {1024}};
  args[0] = (whr_arg){WHR_ARG_POINTER, 0, memory};
  args[1] = (whr_arg){WHR_ARG_LOCAL, 16, NULL};
  args[2] = (whr_arg){WHR_ARG_VALUE, sizeof *memory, memory};
  whr_plugin_device *devices[] = {device, device_named("fine")->handle};
  OK(plugin->context_create(device_count, devices, &context));
  OK(plugin->stream_create(context, device, 0, &stream));
  OK(build(1, &source, "", &program));
  OK(plugin->kernel_create(program, "k", &kernel, &kernel_info));
  return 0;
}

static int start_test(void **state) { return start_with(state, 1); }
static int start_pair(void **state) { return start_with(state, 2); }

static int end_test(void **state) {
  (void)state;
  plugin->stream_destroy(stream);
  plugin->kernel_destroy(kernel);
  plugin->program_destroy(program);
  plugin->context_destroy(context);
  assert_int_equal(fake->live_objects, 0);
  return 0;
}

static void fail_on(const char *call, cl_int result) {
  fake->failing_call = call;
  fake->code = result;
}

static whr_status try_launch(void) {
  return plugin->stream_launch(stream, kernel, &range, args, NULL);
}

static void expect_sets(int pointers, int locals, int values) {
  fake->pointer_sets = fake->local_sets = fake->value_sets = 0;
  OK(try_launch());
  assert_int_equal(fake->pointer_sets, pointers);
  assert_int_equal(fake->local_sets, locals);
  assert_int_equal(fake->value_sets, values);
}

static void unchanged_pointers_and_local_sizes_are_not_set_again(void **state) {
  (void)state;
  expect_sets(1, 1, 1);
  expect_sets(0, 0, 1);
  args[0].data = NULL; // it goes as a buffer, to a new kernel
  expect_sets(0, 1, 2);
  args[1].size = 0;
  expect_sets(0, 1, 1);
  args[0] = args[2];
  expect_sets(0, 0, 2);
  args[0] = (whr_arg){WHR_ARG_POINTER, 0, NULL};
  expect_sets(0, 0, 2);
}

static void null_after_an_address_takes_a_new_kernel_with_the_same_state(void **state) {
  (void)state;
  args[1] = args[0];
  OK(plugin->kernel_set_allocations(kernel, 1, (void *[]){memory}));
  expect_sets(2, 0, 1);
  args[1].data = NULL;
  expect_sets(1, 0, 2); // the pointer before it is set again
  assert_int_equal(fake->listed, 1);
  expect_sets(0, 0, 1);
}

static void kernel_handle_that_was_lent_outlives_a_new_kernel(void **state) {
  (void)state;
  void *before, *after;
  OK(plugin->native_get(WHR_NATIVE_KERNEL, kernel, &before));
  int objects = fake->live_objects;
  for (int i = 0; i < 4; i++) {
    args[0].data = i % 2 ? NULL : memory;
    OK(try_launch());
  }
  OK(plugin->native_get(WHR_NATIVE_KERNEL, kernel, &after));
  assert_ptr_equal(after, before);
  assert_int_equal(fake->live_objects, objects + 1);
}

static void closure_is_set_each_time_and_its_local_size_when_it_changes(void **state) {
  (void)state;
  plugin->kernel_destroy(kernel);
  fake->arg_count = 2;
  OK(plugin->kernel_create(program, "k", &kernel, &kernel_info));
  args[0] = args[2];
  expect_sets(0, 1, 1);
  expect_sets(0, 0, 1);
  args[1].size++;
  expect_sets(0, 1, 1);
  fail_on("clSetKernelArg", CL_INVALID_ARG_SIZE);
  FAILS_SAYING(try_launch(), WHR_ERROR_INVALID_ARGUMENT, "argument 0: clSetKernelArg");
}

static void bad_queue_of_the_programs_is_no_loss(void **state) {
  (void)state;
  void *queue;
  whr_plugin_stream *refused;
  OK(plugin->native_get(WHR_NATIVE_QUEUE, stream, &queue));
  FAILS_SAYING(plugin->stream_import(context, device, 0, queue, false, &refused),
               WHR_ERROR_INVALID_HANDLE, "CL_INVALID_COMMAND_QUEUE");
  whr_plugin_event *event, *imported = NULL;
  OK(plugin->stream_mark(stream, &event));
  fake->event_queue = queue;
  fake->event_state = CL_QUEUED;
  fake->flush_code = CL_INVALID_COMMAND_QUEUE;
  OK(plugin->event_import(context, event, true, &imported));
  plugin->event_destroy(imported);
}

static void end_of_an_allocation_is_inside_it_unless_the_driver_does_not_mind(void **state) {
  const size_t limit = device_named(*state)->info->max_allocation_size;
  const size_t sizes[] = {64, limit};
  for (size_t i = 0; i < COUNT(sizes); i++) {
    void *pointer;
    OK(plugin->memory_alloc(context, device, WHR_MEMORY_DEVICE, sizes[i], &pointer));
    assert_int_equal(fake->allocated,
                     sizes[i] + (sizes[i] < limit && strcmp(*state, "nvidia") != 0));
    plugin->memory_free(context, pointer);
  }
}

static void arguments_are_set_again_after_new_allocations_or_a_failure(void **state) {
  (void)state;
  expect_sets(1, 1, 1);
  OK(plugin->kernel_set_allocations(kernel, 0, NULL));
  expect_sets(1, 1, 1);

  args[0].data = memory + 1;
  fail_on("clSetKernelArgSVMPointer", CL_INVALID_ARG_VALUE);
  FAILS_SAYING(try_launch(), WHR_ERROR_INVALID_ARGUMENT,
               "argument 0: clSetKernelArgSVMPointer failed with CL_INVALID_ARG_VALUE (-50)");
  fail_on(NULL, 0);
  expect_sets(1, 1, 1);

  fail_on("clEnqueueNDRangeKernel", CL_INVALID_OPERATION);
  FAILS_SAYING(try_launch(), WHR_ERROR_DRIVER, "CL_INVALID_OPERATION");
  fail_on(NULL, 0);
  expect_sets(1, 1, 1);
}

static void lone_nvidia_device_is_given_no_list(void **state) {
  (void)state;
  OK(plugin->kernel_set_allocations(kernel, 2, (void *[]){memory, memory + 1}));
  assert_int_equal(fake->listed, 0);
}

static void list_of_allocations_can_be_emptied(void **state) {
  (void)state;
  OK(plugin->kernel_set_allocations(kernel, 2, (void *[]){memory, memory + 1}));
  assert_int_equal(fake->listed, 2);
  fail_on("clCreateKernel", CL_OUT_OF_HOST_MEMORY);
  FAILS_SAYING(plugin->kernel_set_allocations(kernel, 0, NULL), WHR_ERROR_OUT_OF_HOST_MEMORY,
               "clCreateKernel");
  fail_on(NULL, 0);
  OK(plugin->kernel_set_allocations(kernel, 0, NULL));
  assert_int_equal(fake->listed, 0);
  expect_sets(1, 1, 1);
}

static void usm_kernel_may_reach_every_kind_of_memory(void **state) {
  (void)state;
  assert_int_equal(fake->indirect_flags, 3);
  assert_int_equal(kernel_info.max_group_size, 256);
}

static void nvidia_kernel_limits_are_corrected(void **state) {
  (void)state;
  assert_int_equal(kernel_info.max_group_size, 1024);
  assert_int_equal(kernel_info.local_memory_size, 0);
}

static void required_group_size_is_used_when_none_is_given(void **state) {
  (void)state;
  OK(try_launch());
  assert_int_equal(fake->launched_local, 0);
  plugin->kernel_destroy(kernel);
  OK(plugin->kernel_create(program, "fixed_group", &kernel, &kernel_info));
  OK(try_launch());
  assert_int_equal(fake->launched_local, 8);
}

static void launch_refused_for_resources_is_neither_out_of_memory_nor_a_loss(void **state) {
  (void)state;
  fail_on("clEnqueueNDRangeKernel", CL_OUT_OF_RESOURCES);
  range.local[0] = 1024;
  FAILS_SAYING(try_launch(), WHR_ERROR_INVALID_RANGE, "groups of at most 256");
  range.local[0] = 64;
  FAILS_SAYING(try_launch(), WHR_ERROR_DRIVER, "local memory");
  fail_on("clEnqueueNDRangeKernel", CL_MEM_OBJECT_ALLOCATION_FAILURE);
  FAILS_SAYING(try_launch(), WHR_ERROR_OUT_OF_DEVICE_MEMORY, "CL_MEM_OBJECT_ALLOCATION_FAILURE");
}

static void submission_to_a_dead_queue_is_a_loss(void **state) {
  (void)state;
  fail_on("clEnqueueSVMMemcpy", CL_OUT_OF_RESOURCES);
  FAILS_SAYING(plugin->stream_copy(stream, memory, memory + 1, 4, NULL),
               WHR_ERROR_OUT_OF_DEVICE_MEMORY, "clEnqueueSVMMemcpy");
  fake->flush_code = CL_OUT_OF_RESOURCES;
  FAILS_SAYING(plugin->stream_copy(stream, memory, memory + 1, 4, NULL), WHR_ERROR_DEVICE_LOST,
               "clEnqueueSVMMemcpy");
  fail_on("clEnqueueNDRangeKernel", CL_OUT_OF_RESOURCES);
  FAILS_SAYING(try_launch(), WHR_ERROR_DEVICE_LOST, "clEnqueueNDRangeKernel");
  fail_on("clEnqueueSVMMemFill", CL_INVALID_COMMAND_QUEUE);
  FAILS_SAYING(plugin->stream_fill(stream, memory, "x", 1, 4, NULL), WHR_ERROR_DEVICE_LOST,
               "clEnqueueSVMMemFill");
  FAILS_SAYING(plugin->stream_flush(stream), WHR_ERROR_DEVICE_LOST, "clFlush");
}

static void command_that_fails_while_it_runs_is_a_loss(void **state) {
  (void)state;
  whr_plugin_event *event;
  bool finished;
  OK(plugin->stream_mark(stream, &event));
  fake->event_state = CL_RUNNING;
  OK(plugin->event_query(event, &finished));
  assert_false(finished);
  fake->event_state = CL_OUT_OF_RESOURCES;
  FAILS_SAYING(plugin->event_query(event, &finished), WHR_ERROR_DEVICE_LOST, "CL_OUT_OF_RESOURCES");
  fail_on("clWaitForEvents", -9999);
  FAILS_SAYING(plugin->event_wait(event), WHR_ERROR_DEVICE_LOST, "a fault in a kernel (-9999)");
  fail_on("clFinish", CL_OUT_OF_RESOURCES);
  FAILS_SAYING(plugin->stream_finish(stream), WHR_ERROR_DEVICE_LOST, "clFinish");
  plugin->event_destroy(event);
}

static void flush_stream(size_t index, void *data) {
  (void)index, (void)data;
  OK(plugin->stream_flush(stream));
}

static void finish_waits_on_a_mark_once_another_thread_feeds_the_stream(void **state) {
  (void)state;
  fail_on("clWaitForEvents", CL_OUT_OF_RESOURCES);
  OK(plugin->stream_flush(stream));
  OK(plugin->stream_finish(stream));
  run_threads(1, flush_stream, NULL);
  OK(plugin->stream_flush(stream));
  FAILS_SAYING(plugin->stream_finish(stream), WHR_ERROR_DEVICE_LOST, "clWaitForEvents");
  fail_on("clFinish", CL_OUT_OF_RESOURCES);
  OK(plugin->stream_finish(stream));
}

static void times_are_in_order_whatever_the_driver_says(void **state) {
  (void)state;
  static const whr_plugin_times cases[][2] = {{{1, 2, 3}, {1, 2, 3}}, {{5, 0, 0}, {5, 5, 5}},
                                              {{5, 0, 9}, {5, 9, 9}}, {{0, 7, 0}, {7, 7, 7}},
                                              {{9, 4, 6}, {4, 4, 6}}, {{1, 8, 6}, {1, 6, 6}}};
  whr_plugin_event *event;
  OK(plugin->stream_mark(stream, &event));
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    whr_plugin_times times;
    fake->queued = cases[i][0].submit;
    fake->start = cases[i][0].start;
    fake->end = cases[i][0].end;
    OK(plugin->event_get_times(event, &times));
    assert_memory_equal(&times, &cases[i][1], sizeof times);
  }
  plugin->event_destroy(event);
}

static void refused_svm_allocation_is_out_of_memory(void **state) {
  (void)state;
  void *pointer;
  fail_on("clSVMAlloc", CL_OUT_OF_RESOURCES);
  FAILS_SAYING(plugin->memory_alloc(context, device, WHR_MEMORY_DEVICE, 64, &pointer),
               WHR_ERROR_OUT_OF_DEVICE_MEMORY, "clSVMAlloc refused 64 bytes");
  FAILS_SAYING(plugin->memory_alloc(context, device, WHR_MEMORY_SHARED, 64, &pointer),
               WHR_ERROR_UNSUPPORTED, "fine-grained");
}

static void refused_usm_allocation_is_out_of_memory(void **state) {
  (void)state;
  void *pointer;
  fail_on("clDeviceMemAllocINTEL", CL_OUT_OF_RESOURCES);
  FAILS_SAYING(plugin->memory_alloc(context, device, WHR_MEMORY_DEVICE, 64, &pointer),
               WHR_ERROR_OUT_OF_DEVICE_MEMORY, "clDeviceMemAllocINTEL");
  fail_on("clHostMemAllocINTEL", CL_INVALID_BUFFER_SIZE);
  FAILS_SAYING(plugin->memory_alloc(context, NULL, WHR_MEMORY_HOST, 64, &pointer),
               WHR_ERROR_OUT_OF_HOST_MEMORY, "clHostMemAllocINTEL");
  fail_on("clHostMemAllocINTEL", CL_OUT_OF_RESOURCES);
  FAILS(WHR_ERROR_OUT_OF_HOST_MEMORY,
        plugin->memory_alloc(context, NULL, WHR_MEMORY_HOST, 64, &pointer));
}

static void expect_options(const whr_plugin_module *module, const char *given, const char *sent) {
  whr_plugin_program *built;
  OK(build(1, module, given, &built));
  assert_string_equal(fake->options, sent);
  plugin->program_destroy(built);
}

static void source_gets_the_newest_language_unless_one_is_named(void **state) {
  (void)state;
  expect_options(&source, "-DX", "-cl-std=CL2.0 -DX");
  expect_options(&source, "-DX -cl-std=CL1.2", "-DX -cl-std=CL1.2");
  expect_options(spirv, "", "-cl-std=CL2.0 ");
}

static void nvidia_gets_opencl_c_3_though_it_reports_less(void **state) {
  (void)state;
  expect_options(&source, "", "-cl-std=CL3.0 ");
}

static void each_refusal_of_code_is_a_build_error_with_the_log(void **state) {
  (void)state;
  whr_plugin_program *built;
  fail_on("clBuildProgram", CL_BUILD_PROGRAM_FAILURE);
  FAILS_SAYING(build(1, &source, "", &built), WHR_ERROR_BUILD, "(-11):\n100%s the log");
  fail_on("clCompileProgram", CL_COMPILE_PROGRAM_FAILURE);
  FAILS_SAYING(build(2, spirv, "", &built), WHR_ERROR_BUILD, "the log");
  fail_on("clLinkProgram", CL_LINK_PROGRAM_FAILURE);
  FAILS_SAYING(build(2, spirv, "", &built), WHR_ERROR_BUILD, "the log");
  fail_on("clCreateProgramWithIL", CL_INVALID_VALUE);
  FAILS_SAYING(build(2, spirv, "", &built), WHR_ERROR_BUILD, "clCreateProgramWithIL");
  fail_on("clBuildProgram", CL_OUT_OF_HOST_MEMORY);
  FAILS_SAYING(build(1, &source, "", &built), WHR_ERROR_OUT_OF_HOST_MEMORY, "clBuildProgram");
}

static void driver_without_binaries_says_so(void **state) {
  (void)state;
  void *data;
  size_t size;
  FAILS_SAYING(plugin->program_get_binary(program, &data, &size), WHR_ERROR_UNSUPPORTED,
               "no binary");
}

static void failed_creation_leaves_nothing_behind(void **state) {
  (void)state;
  whr_plugin_context *no_context;
  whr_plugin_stream *no_stream;
  whr_plugin_kernel *no_kernel;
  fail_on("clCreateContext", -4321);
  FAILS_SAYING(plugin->context_create(1, &device, &no_context), WHR_ERROR_DRIVER,
               "clCreateContext failed with an unknown code (-4321)");
  fail_on("clCreateCommandQueueWithProperties", CL_OUT_OF_RESOURCES);
  FAILS_SAYING(plugin->stream_create(context, device, 0, &no_stream),
               WHR_ERROR_OUT_OF_DEVICE_MEMORY, fake->failing_call);
  const char *steps[] = {"clCreateKernel", "clSetKernelExecInfo", "clGetKernelInfo",
                         "clGetKernelWorkGroupInfo"};
  for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
    fail_on(steps[i], CL_OUT_OF_HOST_MEMORY);
    FAILS_SAYING(plugin->kernel_create(program, "k", &no_kernel, &kernel_info),
                 WHR_ERROR_OUT_OF_HOST_MEMORY, steps[i]);
  }
}

#define TEST(on, name) cmocka_unit_test_prestate_setup_teardown(name, start_test, end_test, on)
#define PAIR_TEST(on, name) cmocka_unit_test_prestate_setup_teardown(name, start_pair, end_test, on)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST("nvidia", unchanged_pointers_and_local_sizes_are_not_set_again),
      TEST("nvidia", kernel_handle_that_was_lent_outlives_a_new_kernel),
      TEST("usm", closure_is_set_each_time_and_its_local_size_when_it_changes),
      TEST("usm", bad_queue_of_the_programs_is_no_loss),
      TEST("usm", end_of_an_allocation_is_inside_it_unless_the_driver_does_not_mind),
      TEST("fine", end_of_an_allocation_is_inside_it_unless_the_driver_does_not_mind),
      TEST("nvidia", end_of_an_allocation_is_inside_it_unless_the_driver_does_not_mind),
      TEST("nvidia", arguments_are_set_again_after_new_allocations_or_a_failure),
      PAIR_TEST("nvidia", null_after_an_address_takes_a_new_kernel_with_the_same_state),
      PAIR_TEST("nvidia", list_of_allocations_can_be_emptied),
      TEST("nvidia", lone_nvidia_device_is_given_no_list),
      TEST("usm", usm_kernel_may_reach_every_kind_of_memory),
      TEST("nvidia", nvidia_kernel_limits_are_corrected),
      TEST("fine", required_group_size_is_used_when_none_is_given),
      TEST("nvidia", launch_refused_for_resources_is_neither_out_of_memory_nor_a_loss),
      TEST("nvidia", submission_to_a_dead_queue_is_a_loss),
      TEST("nvidia", command_that_fails_while_it_runs_is_a_loss),
      TEST("fine", finish_waits_on_a_mark_once_another_thread_feeds_the_stream),
      TEST("fine", times_are_in_order_whatever_the_driver_says),
      TEST("nvidia", refused_svm_allocation_is_out_of_memory),
      TEST("usm", refused_usm_allocation_is_out_of_memory),
      TEST("usm", source_gets_the_newest_language_unless_one_is_named),
      TEST("nvidia", nvidia_gets_opencl_c_3_though_it_reports_less),
      TEST("usm", each_refusal_of_code_is_a_build_error_with_the_log),
      TEST("fine", driver_without_binaries_says_so),
      TEST("usm", failed_creation_leaves_nothing_behind),
  };
  return cmocka_run_group_tests(tests, start_group, NULL);
}
