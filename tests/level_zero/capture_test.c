// Intel's driver in capture mode compiles, links and checks every call, and runs no kernel. So
// these tests ask only that right calls are accepted and wrong ones refused.
#include "direct.h"

#include "plugins/level_zero/program.h"

#include <string.h>
#include <wherry/queue.h>

static const test_module_kind linked[] = {TEST_MODULE_IMPORTER, TEST_MODULE_SPECIALIZED,
                                          TEST_MODULE_EXPORTER};

static void discovery_describes_the_gpu(void **state) {
  (void)state;
  const whr_plugin_device_desc *desc = direct.plugin->devices[0];
  const whr_device_info *info = desc->info;
  assert_null(desc->unusable);
  assert_int_equal(info->type, WHR_DEVICE_GPU);
  assert_string_equal(info->vendor, "Intel");
  assert_non_null(strstr(info->architecture, "ze-8086-"));
  assert_int_equal(info->formats, WHR_FORMAT_SPIRV | WHR_FORMAT_NATIVE);
  assert_in_range(info->spirv_version, 0x00010200, 0x00010600);
  assert_int_equal(info->sub_group_sizes, 8 | 16 | 32);
  assert_int_equal(info->max_offset, UINT32_MAX);
  const uint64_t features = WHR_FEATURE_DEVICE_MEMORY | WHR_FEATURE_HOST_MEMORY |
                            WHR_FEATURE_SHARED_MEMORY | WHR_FEATURE_PROFILING | WHR_FEATURE_FP16;
  assert_int_equal(info->features & (features | WHR_FEATURE_FP64), features);
  // Ticks of 10 to 100 MHz, which a mistaken unit would miss by far.
  const lz_clock *clock = &direct.device->clock;
  assert_in_range(clock->span_ns / clock->span_ticks, 10, 100);
}

static void every_kind_of_memory_is_filled_and_copied(void **state) {
  (void)state;
  enum { SIZE = 4096 };
  static unsigned char ordinary[SIZE];
  for (whr_memory_kind kind = WHR_MEMORY_DEVICE; kind <= WHR_MEMORY_SHARED; kind++) {
    char *p = direct_alloc(kind == WHR_MEMORY_HOST ? NULL : direct.device, kind, SIZE);
    for (size_t size = 1; size <= direct.device->desc.max_fill_pattern; size *= 2)
      must(direct.plugin->stream_fill(direct.stream, p, ordinary, size, SIZE, NULL));
    must(direct.plugin->stream_copy(direct.stream, p + 1, ordinary, SIZE - 1, NULL));
    must(direct.plugin->stream_copy(direct.stream, ordinary, p, SIZE, NULL));
    direct_finish(direct.stream);
    direct.plugin->memory_free(direct.context, p);
  }
}

static void an_allocation_above_the_plain_limit_is_accepted(void **state) {
  (void)state;
  size_t size = direct.device->plain_allocation_limit + 65536;
  assert_true(size <= direct.device->info.max_allocation_size);
  direct.plugin->memory_free(direct.context, direct_alloc(direct.device, WHR_MEMORY_DEVICE, size));
}

static void launch_every_form(whr_plugin_program *program) {
  int *p = direct_alloc(direct.device, WHR_MEMORY_DEVICE, 1 << 20);
  const test_box box = {(uintptr_t)p, 1};
  const int one = 1;
  const struct {
    const char *name;
    whr_range range;
    whr_arg args[3];
  } launches[] = {
      {"add",
       direct_line(1009),
       {whr_arg_pointer(p + 3), whr_arg_value(&one, 4), whr_arg_value(&one, 4)}},
      {"ids", {.dimensions = 3, .global = {8, 6, 5}, .offset = {1, 2, 3}}, {whr_arg_pointer(p)}},
      {"reverse",
       {.dimensions = 1, .global = {256}, .local = {64}},
       {whr_arg_pointer(p), whr_arg_local(256)}},
      {"fixed", {.dimensions = 2, .global = {8, 8}}, {whr_arg_pointer(p)}},
      {"indirect", direct_line(1), {whr_arg_value(&box, sizeof box)}},
      {"is_null", direct_line(1), {whr_arg_pointer(p), whr_arg_pointer(NULL)}},
      {"is_null", direct_line(1), {whr_arg_pointer(p), whr_arg_pointer((char *)p + (1 << 20))}},
  };
  for (size_t i = 0; i < sizeof launches / sizeof *launches; i++) {
    whr_plugin_kernel *kernel = direct_kernel(program, launches[i].name);
    must(direct.plugin->stream_launch(direct.stream, kernel, &launches[i].range, launches[i].args,
                                      NULL));
    direct_finish(direct.stream);
    direct.plugin->kernel_destroy(kernel);
  }
  direct.plugin->memory_free(direct.context, p);
  direct.plugin->program_destroy(program);
}

static void kernels_launch_from_spirv_and_from_the_native_binary(void **state) {
  (void)state;
  whr_plugin_program *program = NULL;
  must(direct_build((whr_plugin_build){.module_count = 1,
                                       .modules = &direct.basic,
                                       .flags = WHR_PLUGIN_BUILD_LARGE_ALLOCATIONS},
                    &program));
  launch_every_form(direct_reload(program));
  launch_every_form(program);
}

static void run_linked(whr_plugin_program *program) {
  void *out = direct_alloc(direct.device, WHR_MEMORY_DEVICE, 256);
  direct_run(program, "importer", out);
  direct_run(program, "exporter", out);
  direct_run(program, "specialized", out);
  direct.plugin->memory_free(direct.context, out);
  direct.plugin->program_destroy(program);
}

static void modules_link_into_one_that_reloads(void **state) {
  (void)state;
  whr_plugin_program *program = NULL;
  must(direct_link(3, linked, &program));
  run_linked(direct_reload(program));
  run_linked(program);
}

static void modules_link_dynamically(void **state) {
  (void)state;
  whr_plugin_program *program = NULL;
  direct.context->driver->has_module_program = false;
  whr_status status = direct_link(3, linked, &program);
  direct.context->driver->has_module_program = true;
  must(status);
  assert_int_equal(program->module_count, 3);
  run_linked(program);
}

static void bad_code_is_a_build_error(void **state) {
  (void)state;
  whr_plugin_program *program = NULL;
  const test_module_kind kinds[] = {TEST_MODULE_UNRESOLVED, TEST_MODULE_EXPORTER};
  for (size_t count = 1; count <= 2; count++)
    must_fail(direct_link(count, kinds, &program), WHR_ERROR_BUILD, "defined_nowhere");
  static const uint64_t junk[64] = {1, 2, 3};
  const whr_plugin_module module = {WHR_FORMAT_NATIVE, junk, sizeof junk};
  must_fail(direct_build((whr_plugin_build){.module_count = 1, .modules = &module}, &program),
            WHR_ERROR_BUILD, "zeModuleCreate");
}

static void the_driver_checks_what_it_is_given(void **state) {
  (void)state;
  whr_plugin_program *program = NULL;
  must(direct_link(1, &linked[1], &program));
  whr_plugin_kernel *kernel = NULL;
  whr_plugin_kernel_info info = {.struct_size = sizeof info};
  must_fail(direct.plugin->kernel_create(program, "absent", &kernel, &info), WHR_ERROR_NO_KERNEL,
            "absent");
  must(direct.plugin->kernel_create(program, "specialized", &kernel, &info));
  assert_int_equal(info.arg_count, 1);
  assert_in_range(info.preferred_group_multiple, 8, 64);
  assert_in_range(info.max_group_size, 256, direct.device->info.max_group_size);
  const whr_range range = direct_line(1);
  const whr_arg foreign = whr_arg_pointer(&info);
  must_fail(direct.plugin->stream_launch(direct.stream, kernel, &range, &foreign, NULL),
            WHR_ERROR_INVALID_ARGUMENT, "argument 0");
  direct.plugin->kernel_destroy(kernel);
  direct.plugin->program_destroy(program);
}

static void streams_wait_for_each_other_and_reuse_events(void **state) {
  (void)state;
  whr_plugin_stream *other = NULL;
  must(direct.plugin->stream_create(direct.context, direct.device, 0, &other));
  for (int i = 0; i < 200; i++) {
    whr_plugin_event *event = NULL;
    must(direct.plugin->stream_mark(other, &event));
    must(direct.plugin->stream_flush(other));
    must(direct.plugin->stream_wait_event(direct.stream, event));
    direct.plugin->event_destroy(event);
    if (i % 20) continue;
    direct_finish(direct.stream);
    direct_finish(other);
  }
  direct.plugin->stream_destroy(other);
}

// Capture mode has no clock, and the driver reports that as a lost device.
static void a_clock_that_cannot_be_read_is_no_loss(void **state) {
  (void)state;
  whr_plugin_stream *timed = NULL;
  must_fail(direct.plugin->stream_create(direct.context, direct.device, WHR_PLUGIN_STREAM_PROFILING,
                                         &timed),
            WHR_ERROR_UNSUPPORTED, "zeDeviceGetGlobalTimestamps");
  direct_finish(direct.stream);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(discovery_describes_the_gpu),
      direct_test(every_kind_of_memory_is_filled_and_copied),
      direct_test(an_allocation_above_the_plain_limit_is_accepted),
      direct_test(kernels_launch_from_spirv_and_from_the_native_binary),
      direct_test(modules_link_into_one_that_reloads),
      direct_test(modules_link_dynamically),
      direct_test(bad_code_is_a_build_error),
      direct_test(the_driver_checks_what_it_is_given),
      direct_test(streams_wait_for_each_other_and_reuse_events),
      direct_test(a_clock_that_cannot_be_read_is_no_loss),
  };
  return cmocka_run_group_tests(tests, direct_start, NULL);
}
