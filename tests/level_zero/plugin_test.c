// What is particular to this plugin, on the test driver. tests/conformance has the rest.
#include "direct.h"

#include "level_zero/driver/wherry_ze_test.h"
#include "plugins/level_zero/shape.h"

#include <string.h>

static const wherry_ze_test_control *driver;
static struct {
  unsigned pointers, locals, group_sizes, offsets, suggestions;
} calls;

static ze_result_t spy_argument(ze_kernel_handle_t k, uint32_t index, size_t size, const void *p) {
  calls.pointers += index == 0;
  calls.locals += index == 1 && !p;
  return direct.real.zeKernelSetArgumentValue(k, index, size, p);
}

static ze_result_t spy_group_size(ze_kernel_handle_t k, uint32_t x, uint32_t y, uint32_t z) {
  calls.group_sizes++;
  return direct.real.zeKernelSetGroupSize(k, x, y, z);
}

static ze_result_t spy_offset(ze_kernel_handle_t k, uint32_t x, uint32_t y, uint32_t z) {
  calls.offsets++;
  return direct.real.zeKernelSetGlobalOffsetExp(k, x, y, z);
}

static ze_result_t spy_suggestion(ze_kernel_handle_t k, uint32_t x, uint32_t y, uint32_t z,
                                  uint32_t *out_x, uint32_t *out_y, uint32_t *out_z) {
  calls.suggestions++;
  return direct.real.zeKernelSuggestGroupSize(k, x, y, z, out_x, out_y, out_z);
}

static void a_stream_is_chained_unless_driver_and_loader_keep_order(void **state) {
  (void)state;
  // Of the two loaders, the one that validates the in-order flag away has no leak checker.
  bool old_loader = !getenv("ZEL_ENABLE_BASIC_LEAK_CHECKER");
  bool old_driver = strcmp(direct.context->driver->platform.version, "1.3") == 0;
  assert_int_equal(direct.stream->chained, old_driver || old_loader);
}

static void a_launch_tells_the_driver_only_what_has_changed(void **state) {
  (void)state;
  whr_plugin_program *program = direct_build_basic();
  whr_plugin_kernel *add = direct_kernel(program, "add");
  int *p = memset(direct_alloc(NULL, WHR_MEMORY_HOST, 64), 0, 64);
  lz.zeKernelSetArgumentValue = spy_argument;
  lz.zeKernelSetGroupSize = spy_group_size;
  lz.zeKernelSetGlobalOffsetExp = spy_offset;
  lz.zeKernelSuggestGroupSize = spy_suggestion;

  for (int i = 0; i < 6; i++) must(direct_add(add, direct_line(i % 2 ? 4 : 8), p, 1));
  assert_int_equal(calls.suggestions, 2);
  assert_int_equal(calls.pointers, 1);
  assert_int_equal(calls.offsets, 0);

  calls.group_sizes = 0;
  whr_range range = {.dimensions = 1, .global = {4}, .local = {1}, .offset = {8}};
  must(direct_add(add, range, p, 10));
  must(direct_add(add, range, p, 10));
  range.offset[0] = 0;
  must(direct.plugin->kernel_set_allocations(add, 0, NULL));
  must(direct_add(add, range, p, 100));
  must(direct_add(add, range, p + 12, 1000));
  assert_int_equal(calls.group_sizes, 1);
  assert_int_equal(calls.offsets, 2);
  assert_int_equal(calls.pointers, 3);

  direct_finish(direct.stream);
  const int expected[] = {106, 3, 20, 1000};
  for (int i = 0; i < 16; i++) assert_int_equal(p[i], expected[i / 4]);
  direct.plugin->memory_free(direct.context, p);
  direct.plugin->kernel_destroy(add);
  direct.plugin->program_destroy(program);
}

static void a_local_size_is_set_only_when_it_changes(void **state) {
  (void)state;
  whr_plugin_program *program = direct_build_basic();
  whr_plugin_kernel *reverse = direct_kernel(program, "reverse");
  int *p = direct_alloc(NULL, WHR_MEMORY_HOST, 2 * sizeof *p);
  p[0] = 1, p[1] = 2;
  lz.zeKernelSetArgumentValue = spy_argument;
  const whr_range range = {.dimensions = 1, .global = {2}, .local = {2}};
  for (uint32_t i = 0; i < 3; i++) {
    const whr_arg args[] = {{WHR_ARG_POINTER, 0, p}, {WHR_ARG_LOCAL, i < 2 ? 8 : 16, NULL}};
    must(direct.plugin->stream_launch(direct.stream, reverse, &range, args, NULL));
  }
  assert_int_equal(calls.locals, 2);
  direct_finish(direct.stream);
  assert_int_equal(p[0], 2);
  direct.plugin->memory_free(direct.context, p);
  direct.plugin->kernel_destroy(reverse);
  direct.plugin->program_destroy(program);
}

static ze_result_t accept_any_size(ze_kernel_handle_t k, uint32_t x, uint32_t y, uint32_t z) {
  return k || !x || !y || !z ? ZE_RESULT_ERROR_INVALID_ARGUMENT : ZE_RESULT_SUCCESS;
}

static ze_result_t suggest_ones(ze_kernel_handle_t k, uint32_t x, uint32_t y, uint32_t z,
                                uint32_t *out_x, uint32_t *out_y, uint32_t *out_z) {
  *out_x = *out_y = *out_z = 1;
  return accept_any_size(k, x, y, z);
}

static void a_group_size_is_found_that_lets_the_counts_fit(void **state) {
  (void)state;
  const whr_device_info info = {.type = WHR_DEVICE_GPU,
                                .max_local_size = {256, 256, 64},
                                .max_group_count = {UINT32_MAX, 65535, 65535}};
  lz_shape shape = {.device = &info, .max_group_size = 256};
  lz.zeKernelSetGroupSize = accept_any_size;
  lz.zeKernelSuggestGroupSize = suggest_ones;

  whr_range range = direct_line((size_t)3 << 33);
  must(lz_shape_set(&shape, NULL, &range));
  assert_int_equal(shape.local[0], 256);
  assert_int_equal(shape.counts.groupCountX, 3 << 25);

  // Dimension 0 must leave room for the 7 that dimension 1 needs.
  range = (whr_range){.dimensions = 2, .global = {1024, 7 * 65521}};
  must(lz_shape_set(&shape, NULL, &range));
  assert_int_equal(shape.local[0], 32);
  assert_int_equal(shape.local[1], 7);
  assert_int_equal(shape.counts.groupCountY, 65521);

  range = direct_line(4294967311); // the first prime above 2^32
  must_fail(lz_shape_set(&shape, NULL, &range), WHR_ERROR_INVALID_RANGE, "4294967311");
  assert_false(lz_shape_fits(&shape, &range));
  range.local[0] = 1;
  must_fail(lz_shape_set(&shape, NULL, &range), WHR_ERROR_INVALID_RANGE, "4294967295");
}

static void without_the_extension_modules_link_dynamically(void **state) {
  (void)state;
  const test_module_kind kinds[] = {TEST_MODULE_IMPORTER, TEST_MODULE_SPECIALIZED,
                                    TEST_MODULE_EXPORTER, TEST_MODULE_UNRESOLVED};
  whr_plugin_program *program = NULL;
  direct.context->driver->has_module_program = false;
  must_fail(direct_link(2, &kinds[2], &program), WHR_ERROR_BUILD, "defined_nowhere");
  must(direct_link(3, kinds, &program));
  direct.context->driver->has_module_program = true;

  uint64_t *out = memset(direct_alloc(NULL, WHR_MEMORY_HOST, 64), 0, 64);
  direct_run(program, "importer", out);
  assert_int_equal(out[0], 77);
  direct_run(program, "specialized", out);
  assert_int_equal(out[TEST_SPEC_16 - TEST_SPEC_BOOL], 16);
  void *binary = NULL;
  size_t size = 0;
  must_fail(direct.plugin->program_get_binary(program, &binary, &size), WHR_ERROR_UNSUPPORTED,
            ZE_MODULE_PROGRAM_EXP_NAME);
  direct.plugin->memory_free(direct.context, out);
  direct.plugin->program_destroy(program);
}

static void a_stream_copies_and_fills_the_memory_of_any_device(void **state) {
  (void)state;
  enum { COUNT = 256, SIZE = COUNT * sizeof(uint32_t) };
  whr_plugin_device *other = direct.context->devices[1];
  uint32_t *near = direct_alloc(direct.device, WHR_MEMORY_DEVICE, SIZE);
  uint32_t *far = direct_alloc(other, WHR_MEMORY_DEVICE, SIZE);
  uint32_t *far_shared = direct_alloc(other, WHR_MEMORY_SHARED, SIZE);
  uint32_t in[COUNT], out[COUNT] = {0}, pattern = 0xabcd1234;
  for (uint32_t i = 0; i < COUNT; i++) in[i] = i;
  whr_plugin_stream *stream = NULL;
  whr_plugin_event *event = NULL;
  must(direct.plugin->stream_create(direct.context, direct.device, WHR_PLUGIN_STREAM_PROFILING,
                                    &stream));

  must(direct.plugin->stream_copy(stream, near, in, SIZE, NULL));
  must(direct.plugin->stream_copy(stream, far, near, SIZE, NULL));
  must(direct.plugin->stream_fill(stream, far, &pattern, 4, 8, NULL));
  pattern = 0;
  must(direct.plugin->stream_copy(stream, far_shared, far, SIZE, NULL));
  must(direct.plugin->stream_copy(stream, near, far_shared, SIZE, &event));
  must(direct.plugin->stream_copy(stream, out, near, SIZE, NULL));
  direct_finish(stream);
  for (uint32_t i = 0; i < COUNT; i++) assert_int_equal(out[i], i < 2 ? 0xabcd1234 : i);

  whr_plugin_times times = {0};
  must(direct.plugin->event_get_times(event, &times));
  assert_in_range(times.start, times.submit, times.end);
  direct.plugin->event_destroy(event);
  direct.plugin->stream_destroy(stream);
  direct.plugin->memory_free(direct.context, near);
  direct.plugin->memory_free(direct.context, far);
  direct.plugin->memory_free(direct.context, far_shared);
}

static void events_that_others_wait_for_are_reused_in_time(void **state) {
  (void)state;
  uint64_t pools = driver->counters().event_pools_created;
  for (int i = 0; i < 400; i++) {
    whr_plugin_stream *brief = NULL;
    whr_plugin_event *event = NULL;
    must(direct.plugin->stream_create(direct.context, direct.context->devices[i % 2], 0, &brief));
    must(direct.plugin->stream_mark(brief, &event));
    must(direct.plugin->stream_flush(brief));
    must(direct.plugin->stream_wait_event(direct.stream, event));
    direct.plugin->event_destroy(event);
    direct.plugin->stream_destroy(brief);
    if (i % 8 == 0) must(direct.plugin->stream_flush(direct.stream));
  }
  assert_int_equal(driver->counters().event_pools_created, pools);
}

static const uint32_t *given_pattern;

static ze_result_t spy_fill(ze_command_list_handle_t list, void *to, const void *pattern,
                            size_t pattern_size, size_t size, ze_event_handle_t signal,
                            uint32_t wait_count, ze_event_handle_t *waits) {
  given_pattern = pattern;
  return direct.real.zeCommandListAppendMemoryFill(list, to, pattern, pattern_size, size, signal,
                                                   wait_count, waits);
}

static void a_fill_pattern_lasts_until_the_fill_has_run(void **state) {
  (void)state;
  void *p = direct_alloc(direct.device, WHR_MEMORY_DEVICE, 16);
  driver->hold(true);
  lz.zeCommandListAppendMemoryFill = spy_fill;
  for (uint32_t pattern = 1000; pattern < 1300; pattern++) {
    must(direct.plugin->stream_fill(direct.stream, p, &pattern, sizeof pattern, 16, NULL));
    must(direct.plugin->stream_flush(direct.stream));
    lz = direct.real;
  }
  uint32_t first = *given_pattern;
  driver->hold(false);
  assert_int_equal(first, 1000);
  direct_finish(direct.stream);
  direct.plugin->memory_free(direct.context, p);
}

static unsigned copies;

static ze_result_t refuse_second_copy(ze_command_list_handle_t list, void *to, const void *from,
                                      size_t size, ze_event_handle_t signal, uint32_t wait_count,
                                      ze_event_handle_t *waits) {
  if (++copies == 2) return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  return direct.real.zeCommandListAppendMemoryCopy(list, to, from, size, signal, wait_count, waits);
}

static void a_copy_that_fails_halfway_leaves_nothing_in_flight(void **state) {
  (void)state;
  void *near = direct_alloc(direct.device, WHR_MEMORY_SHARED, 16);
  void *far = direct_alloc(direct.context->devices[1], WHR_MEMORY_SHARED, 16);
  lz.zeCommandListAppendMemoryCopy = refuse_second_copy;
  must_fail(direct.plugin->stream_copy(direct.stream, far, near, 16, NULL),
            WHR_ERROR_OUT_OF_HOST_MEMORY, "zeCommandListAppendMemoryCopy");
  direct.plugin->memory_free(direct.context, near);
  direct.plugin->memory_free(direct.context, far);
  assert_int_equal(driver->counters().violations, 0);
}

static void shared_memory_of_a_sub_device_is_not_touched_by_its_sibling(void **state) {
  (void)state;
  const whr_plugin_device_desc **parts = NULL;
  size_t count = 0;
  must(direct.plugin->device_partition(direct.device, &(whr_partition){0}, &parts, &count));
  whr_plugin_device *owners[] = {direct.device, parts[0]->handle, parts[1]->handle};
  free((void *)parts);
  whr_plugin_context *context = NULL;
  whr_plugin_stream *stream = NULL;
  must(direct.plugin->context_create(1, &direct.device, &context));
  must(direct.plugin->stream_create(context, owners[1], 0, &stream));
  for (int i = 0; i < 3; i++) {
    void *shared = NULL;
    must(direct.plugin->memory_alloc(context, owners[i], WHR_MEMORY_SHARED, sizeof i, &shared));
    must(direct.plugin->stream_copy(stream, shared, &i, sizeof i, NULL));
    direct_finish(stream);
    assert_int_equal(*(int *)shared, i);
    assert_int_equal(stream->helper != NULL, i == 2);
    direct.plugin->memory_free(context, shared);
  }
  direct.plugin->stream_destroy(stream);
  direct.plugin->context_destroy(context);
}

static ze_result_t report_loss(ze_context_handle_t context) {
  (void)context;
  return ZE_RESULT_ERROR_DEVICE_LOST;
}

static void a_wait_ends_when_another_device_of_the_context_is_lost(void **state) {
  (void)state;
  whr_plugin_event *event = NULL;
  driver->hold(true);
  must(direct.plugin->stream_mark(direct.stream, &event));
  must(direct.plugin->stream_flush(direct.stream));
  lz.zeContextGetStatus = report_loss;
  whr_status status = direct.plugin->event_wait(event);
  driver->hold(false);
  must_fail(status, WHR_ERROR_DEVICE_LOST, "zeContextGetStatus");
  direct.plugin->event_destroy(event);
}

int main(void) {
  driver = wherry_ze_test_open();
  const struct CMUnitTest tests[] = {
      direct_test(a_stream_is_chained_unless_driver_and_loader_keep_order),
      direct_test(a_launch_tells_the_driver_only_what_has_changed),
      direct_test(a_group_size_is_found_that_lets_the_counts_fit),
      direct_test(without_the_extension_modules_link_dynamically),
      direct_test(a_stream_copies_and_fills_the_memory_of_any_device),
      direct_test(events_that_others_wait_for_are_reused_in_time),
      direct_test(a_fill_pattern_lasts_until_the_fill_has_run),
      direct_test(a_local_size_is_set_only_when_it_changes),
      direct_test(a_copy_that_fails_halfway_leaves_nothing_in_flight),
      direct_test(shared_memory_of_a_sub_device_is_not_touched_by_its_sibling),
      direct_test(a_wait_ends_when_another_device_of_the_context_is_lost),
  };
  return driver ? cmocka_run_group_tests(tests, direct_start, NULL) : 1;
}
