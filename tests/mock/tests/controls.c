// The mock's hostile behaviour, and the controls of mock.h.
#include "mock/tests/fixture.h"

#include <errno.h>
#include <unistd.h>

static whr_plugin_event *flushed_add(lane *on) {
  whr_plugin_event **event = event_slot(on->scope);
  add_one(on, event);
  flush(on);
  return *event;
}

static whr_status try_exporter(void *on) {
  whr_plugin_module module = spirv_module(the.both, TEST_MODULE_EXPORTER, 1);
  return try_build(on, (whr_plugin_build){.module_count = 1, .modules = &module},
                   &(whr_plugin_program *){0});
}

TEST(objects_bytes_and_calls_are_counted) {
  allocate(the.gpu, WHR_MEMORY_HOST, 10);
  allocate(the.cpu, WHR_MEMORY_SHARED, 1000);
  flushed_add(the.gpu);
  const size_t live[MOCK_TYPE_COUNT + 1] = {2, 3, 1, 1, 3, 1, 11};
  for (mock_type type = MOCK_CONTEXT; type <= MOCK_TYPE_COUNT; type++)
    assert_int_equal(control->live(type), live[type]);
  assert_int_equal(control->bytes(WHR_MEMORY_DEVICE), 256);
  assert_int_equal(control->bytes(WHR_MEMORY_HOST), 10);
  assert_int_equal(control->bytes(WHR_MEMORY_UNKNOWN), 1266);
  assert_int_equal(control->calls(MOCK_MEMORY_ALLOC), 2);
  assert_int_equal(control->calls(MOCK_ANY_ENTRY), 5);
  assert_ptr_equal(control->newest_context(), the.context);
}

TEST(addresses_are_reused_at_once) {
  whr_plugin_kernel *kernel = the.add->kernel;
  program_drop(the.both, the.program);
  whr_plugin_program *program = build_stamped(the.gpu, WHR_FORMAT_SPIRV, 1, false, 0);
  assert_ptr_equal(program, the.program);
  assert_ptr_equal(instance_create(the.both, program, "stamp")->kernel, kernel);
  deallocate(the.both, the.memory);
  assert_ptr_equal(allocate(the.foreign, WHR_MEMORY_DEVICE, 256), the.memory);
}

TEST(host_cannot_touch_device_memory) {
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  ssize_t written = write(ends[1], the.memory, 1);
  int error = errno;
  close(ends[0]);
  close(ends[1]);
  assert_int_equal(written, -1);
  assert_int_equal(error, EFAULT);
}

TEST(wait_runs_only_what_it_needs) {
  lane *second = lane_create(the.both, the.gpu->device, 0);
  whr_plugin_event *first = flushed_add(the.gpu);
  flushed_add(the.gpu);
  assert_int_equal(read_u32(second, the.memory), 0);
  wait_event(second, first);
  assert_int_equal(read_u32(second, the.memory), 1);
  assert_int_equal(control->pending(), 1);
}

TEST(second_query_makes_progress) {
  whr_plugin_event *event = flushed_add(the.gpu);
  assert_false(has_finished(event));
  assert_true(has_finished(event));
}

TEST(run_takes_flushed_work_newest_stream_first) {
  int seen = -1;
  flushed_add(the.gpu);
  copy(the.cpu, &seen, the.memory, sizeof seen, NULL);
  flush(the.cpu);
  add_one(lane_create(the.both, the.gpu->device, 0), NULL);
  control->run();
  assert_int_equal(seen, 0);
  assert_int_equal(control->pending(), 1);
}

TEST(backlog_is_bounded) {
  enum { LAUNCHES = 200000 };
  for (int i = 0; i < LAUNCHES; i++) add_one(the.gpu, NULL);
  flush(the.gpu);
  assert_int_equal(control->pending(), MOCK_BACKLOG);
  assert_int_equal(read_u32(the.gpu, the.memory), LAUNCHES);
}

TEST(only_device_1_reads_ordinary_memory_early) {
  lane *lanes[] = {the.gpu, the.cpu};
  for (size_t i = 0; i < 2; i++) {
    int *value = host_block(the.both, sizeof *value);
    *value = 1;
    copy(lanes[i], the.memory, value, sizeof *value, NULL);
    *value = 2;
    assert_int_equal(read_u32(lanes[i], the.memory), i ? 1 : 2);
  }
}

TEST(held_context_finishes_nothing) {
  whr_plugin_event *event = flushed_add(the.gpu);
  control->hold(the.context);
  errand waiter;
  errand_start(&waiter, wait_for, event);
  control->await_blocked(1);
  finish(the.foreign);
  control->run();
  for (int i = 0; i < 3; i++) assert_false(has_finished(event));
  assert_int_equal(control->blocked(), 1);
  control->release(the.context);
  OK(errand_join(&waiter));
  assert_int_equal(control->blocked(), 0);
  assert_true(has_finished(event));
}

TEST(stalled_build_lets_others_pass) {
  errand builder;
  control->stall(MOCK_PROGRAM_BUILD, 1);
  errand_start(&builder, try_exporter, the.gpu);
  control->await_stalled(MOCK_PROGRAM_BUILD, 1);
  OK(try_exporter(the.cpu));
  assert_int_equal(control->stalled(MOCK_PROGRAM_BUILD), 1);
  assert_int_equal(control->live(MOCK_PROGRAM), 2);
  control->resume(MOCK_PROGRAM_BUILD);
  OK(errand_join(&builder));
  assert_int_equal(control->live(MOCK_PROGRAM), 3);
}

TEST(chosen_calls_fail) {
  control->inject(MOCK_STREAM_FLUSH, 1, 2, WHR_ERROR_OUT_OF_HOST_MEMORY);
  OK(flush_stream(the.gpu->stream));
  FAILS(WHR_ERROR_OUT_OF_HOST_MEMORY, flush_stream(the.gpu->stream));
  OK(try_exporter(the.gpu));
  assert_int_equal(control->failures_left(MOCK_STREAM_FLUSH), 1);
  FAILS(WHR_ERROR_OUT_OF_HOST_MEMORY, flush_stream(the.gpu->stream));
  OK(flush_stream(the.gpu->stream));

  control->inject(MOCK_ANY_ENTRY, 1, 1, WHR_ERROR_DEVICE_LOST);
  OK(try_exporter(the.gpu));
  FAILS(WHR_ERROR_DEVICE_LOST, flush_stream(the.gpu->stream));
  FAILS(WHR_ERROR_DEVICE_LOST, flush_stream(the.cpu->stream));
  OK(flush_stream(the.foreign->stream));
}

TEST(loss_wakes_a_blocked_wait) {
  errand waiter;
  control->hold(NULL);
  errand_start(&waiter, wait_for, flushed_add(the.gpu));
  control->await_blocked(1);
  control->lose(the.context);
  assert_int_equal(errand_join(&waiter), WHR_ERROR_DEVICE_LOST);
  FAILS(WHR_ERROR_DEVICE_LOST, try_exporter(the.cpu));
  OK(flush_stream(the.foreign->stream));
}

TEST(chosen_kernel_loses_its_context) {
  int *count = the.memory = allocate(the.gpu, WHR_MEMORY_HOST, sizeof *count);
  *count = 0;
  control->lose_at_kernel(2);
  for (int i = 0; i < 4; i++) add_one(the.gpu, NULL);
  FAILS(WHR_ERROR_DEVICE_LOST, plugin->stream_finish(the.gpu->stream));
  assert_int_equal(*count, 2);
}

TEST(kernel_that_uses_null_loses_its_context) {
  the.memory = NULL;
  FAILS(WHR_ERROR_DEVICE_LOST, wait_for(flushed_add(the.gpu)));
}

TEST(caps_give_out_of_device_memory) {
  void *p;
  control->cap_memory(300);
  OK(try_allocate(the.both, the.gpu->device, WHR_MEMORY_SHARED, 44, &p));
  FAILS(WHR_ERROR_OUT_OF_DEVICE_MEMORY,
        try_allocate(the.both, the.gpu->device, WHR_MEMORY_DEVICE, 1, &p));
  OK(try_allocate(the.both, NULL, WHR_MEMORY_HOST, 1000, &p));
  control->cap_programs(1);
  FAILS(WHR_ERROR_OUT_OF_DEVICE_MEMORY, try_exporter(the.gpu));
  program_drop(the.both, the.program);
  OK(try_exporter(the.gpu));
}

TEST(compiled_code_runs_and_damaged_code_does_not) {
  whr_plugin_module spirv = spirv_module(the.both, TEST_MODULE_EXPORTER, 77);
  size_t size = 0;
  char *data = NOT_NULL(control->compile(&spirv, &size));
  whr_plugin_module native = {WHR_FORMAT_NATIVE, data, size};
  launch(the.gpu, instance_create(the.both, build_module(the.gpu, native), "exporter"), ITEMS(1),
         ARGS(POINTER(the.memory)), NULL);
  assert_int_equal(read_u32(the.gpu, the.memory), 77);
  data[size / 2] ^= 1;
  FAILS(WHR_ERROR_BUILD,
        try_build(the.gpu, (whr_plugin_build){.module_count = 1, .modules = &native},
                  &(whr_plugin_program *){0}));
  free(data);
}

// A kernel with a twin's name and other parameters is unknown too.
TEST(unknown_kernel_does_nothing) {
  _Alignas(8) static const char text[] = "kernel void add(global int *p) { *p = 1; }";
  whr_plugin_program *program =
      build_module(the.gpu, (whr_plugin_module){WHR_FORMAT_OPENCL_C, text, sizeof text - 1});
  launch(the.gpu, instance_create(the.both, program, "add"), ITEMS(1), ARGS(POINTER(the.memory)),
         NULL);
  assert_int_equal(read_u32(the.gpu, the.memory), 0);
}

TEST(repacked_stamps_differ_in_each_format) {
  const whr_format formats[] = {WHR_FORMAT_SPIRV, WHR_FORMAT_OPENCL_C};
  for (unsigned i = 0; i < 4; i++) {
    unsigned stamp = i < 2 ? 0 : TEST_STAMP_LIMIT - 1;
    size_t size = 0;
    void *all = NOT_NULL(test_stamped(stamp, true, &size));
    void *one = NOT_NULL(test_only_formats(all, size, formats[i % 2], &size));
    assert_false(device_takes(the.gpu->device, (code){formats[(i + 1) % 2], one, size}));
    whr_plugin_program *program = build_code(the.gpu, (code){formats[i % 2], one, size}, 0);
    free(all);
    free(one);
    launch(the.gpu, instance_create(the.both, program, "stamp"), ITEMS(1),
           ARGS(VALUE(uint32_t, i), POINTER(the.memory), VALUE(uint32_t, 5)), NULL);
    assert_int_equal(read_u32(the.gpu, the.memory + i), stamp + 5);
  }
}

int test_controls(void) {
  const struct CMUnitTest tests[] = {CASE(objects_bytes_and_calls_are_counted),
                                     CASE(addresses_are_reused_at_once),
                                     CASE(host_cannot_touch_device_memory),
                                     CASE(wait_runs_only_what_it_needs),
                                     CASE(second_query_makes_progress),
                                     CASE(run_takes_flushed_work_newest_stream_first),
                                     CASE(backlog_is_bounded),
                                     CASE(only_device_1_reads_ordinary_memory_early),
                                     CASE(held_context_finishes_nothing),
                                     CASE(stalled_build_lets_others_pass),
                                     CASE(chosen_calls_fail),
                                     CASE(loss_wakes_a_blocked_wait),
                                     CASE(chosen_kernel_loses_its_context),
                                     CASE(kernel_that_uses_null_loses_its_context),
                                     CASE(caps_give_out_of_device_memory),
                                     CASE(compiled_code_runs_and_damaged_code_does_not),
                                     CASE(unknown_kernel_does_nothing),
                                     CASE(repacked_stamps_differ_in_each_format)};
  return cmocka_run_group_tests_name("controls", tests, NULL, NULL);
}
