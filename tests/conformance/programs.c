// Building, linking and reloading.
#include "conformance/suite.h"

static bool takes_spirv(void) {
  return applies(the.info->formats & WHR_FORMAT_SPIRV, "the device takes no SPIR-V");
}

static bool takes_source(void) {
  return applies(the.info->formats & WHR_FORMAT_OPENCL_C, "the device takes no OpenCL C");
}

static whr_plugin_module text_module(whr_format format, const char *text) {
  size_t size = strlen(text);
  return (whr_plugin_module){format, memcpy(host_block(the.scope, size + 1), text, size + 1), size};
}

static void check_rejected(whr_plugin_module module, const char *in_log) {
  whr_plugin_program *program;
  FAILS(WHR_ERROR_BUILD,
        try_build(the.lane, (whr_plugin_build){.module_count = 1, .modules = &module}, &program));
  if (!strstr(plugin_message(), in_log)) fail_msg("no '%s' in: %s", in_log, plugin_message());
}

TEST(bad_source_gives_its_log) {
  if (takes_source())
    check_rejected(
        text_module(WHR_FORMAT_OPENCL_C, "#error 100%s_broken\nkernel void k(global int *p) {}\n"),
        "100%s_broken");
}

TEST(bad_ptx_is_a_build_error) {
  if (applies(the.info->formats & WHR_FORMAT_PTX, "the device takes no PTX"))
    check_rejected(text_module(WHR_FORMAT_PTX, ".version 7.0\n.target sm_70\n.address_size 64\n"
                                               ".visible .entry k( { nonsense\n"),
                   "");
}

TEST(foreign_native_code_is_a_build_error) {
  if (applies(the.info->formats & WHR_FORMAT_NATIVE, "the device takes no native code"))
    check_rejected(text_module(WHR_FORMAT_NATIVE, "These bytes are not the code of any device, "
                                                  "though they are as long as a header of it."),
                   "");
}

TEST(options_reach_the_compiler) {
  if (!takes_source()) return;
  whr_plugin_module module =
      text_module(WHR_FORMAT_OPENCL_C,
                  "kernel void stamp(global uint *out, uint index) { out[index] = MARK % 1000; }");
  whr_plugin_build build = {.module_count = 1, .modules = &module, .options = "-DMARK=1987000123"};
  whr_plugin_program *program = NULL;
  OK(try_build(the.lane, build, &program));
  assert_int_equal(run_stamp(the.lane, program, "stamp"), 123);
}

TEST(unresolved_import_is_a_build_error) {
  if (takes_spirv())
    check_rejected(spirv_module(the.scope, TEST_MODULE_UNRESOLVED, 0), "defined_nowhere");
}

TEST(linked_modules_keep_all_their_kernels) {
  if (!takes_spirv()) return;
  whr_plugin_module modules[] = {spirv_module(the.scope, TEST_MODULE_IMPORTER, 0),
                                 spirv_module(the.scope, TEST_MODULE_SPECIALIZED, 0),
                                 spirv_module(the.scope, TEST_MODULE_EXPORTER, 4242)};
  whr_plugin_build build = {.module_count = 3, .modules = modules};
  whr_plugin_program *program = NULL;
  OK(try_build(the.lane, build, &program));
  assert_int_equal(run_stamp(the.lane, program, "importer"), 4242);
  assert_int_equal(run_stamp(the.lane, program, "exporter"), 4242);

  uint64_t *out = zeroed(the.lane, TEST_SPEC_COUNT * sizeof *out);
  launch(the.lane, instance_create(the.scope, program, "specialized"), ITEMS(1), ARGS(POINTER(out)),
         NULL);
  assert_int_equal(read_u32(the.lane, out + TEST_SPEC_32 - TEST_SPEC_BOOL), 32);
}

TEST(log_of_a_good_build_is_text_or_nothing) {
  if (!applies(plugin->program_get_log != NULL, "the plugin gives no logs")) return;
  char untouched, *log = &untouched;
  OK(plugin->program_get_log(build_stamped(the.lane, the.format, 11, false, 0), &log));
  assert_ptr_not_equal(log, &untouched);
  assert_true(!log || *log);
  free(log);
}

// The function gives its caller's offset. The kernel passes that through the last word of its
// second local argument, which ends three quarters of the way through the device's local memory.
TEST(linked_ptx_reaches_the_offset_and_large_local_memory) {
  if (!applies(the.device->flags & WHR_PLUGIN_DEVICE_LINKS_PTX, "the plugin links no PTX")) return;
#define HEADER ".version 7.0\n.target sm_50\n.address_size 64\n"
  whr_plugin_module modules[] = {
      text_module(WHR_FORMAT_PTX, HEADER
                  ".extern .func (.param .b32 r) offset();\n"
                  ".visible .entry k(.param .u64 .ptr .global out, .param .u64 .ptr .shared a,\n"
                  "                  .param .u64 .ptr .shared b, .param .u64 last) {\n"
                  "  .reg .b32 %r; .reg .b64 %a, %b, %n;\n"
                  "  { .param .b32 r; call (r), offset, (); ld.param.b32 %r, [r]; }\n"
                  "  ld.param.b64 %a, [a]; ld.param.b64 %b, [b]; ld.param.b64 %n, [last];\n"
                  "  add.u64 %n, %n, %b; st.volatile.shared.b32 [%b], %r;\n"
                  "  st.volatile.shared.b32 [%a], 0; ld.volatile.shared.b32 %r, [%b];\n"
                  "  st.volatile.shared.b32 [%n], %r; ld.volatile.shared.b32 %r, [%n];\n"
                  "  ld.param.b64 %a, [out]; st.global.b32 [%a], %r; ret; }\n"),
      text_module(WHR_FORMAT_PTX,
                  HEADER ".visible .func (.param .b32 r) offset() {\n"
                         "  .reg .b32 %r; mov.b32 %r, %envreg3; st.param.b32 [r], %r; ret; }\n")};
  whr_plugin_program *program = NULL;
  whr_plugin_build build = {.module_count = 1, .modules = modules};
  FAILS(WHR_ERROR_BUILD, try_build(the.lane, build, &program));
  assert_non_null(strstr(plugin_message(), "offset"));
  build.module_count = 2;
  OK(try_build(the.lane, build, &program));
  size_t size = the.info->local_memory_size / 16 * 12;
  uint32_t *out = zeroed(the.lane, sizeof *out);
  launch(the.lane, instance_create(the.scope, program, "k"), &(whr_range){1, {1}, {1}, {77}},
         ARGS(POINTER(out), LOCAL(4), LOCAL(size), VALUE(uint64_t, size - 4)), NULL);
  assert_int_equal(read_u32(the.lane, out), 77);
}

static void check_other_stamp(whr_plugin_program *program, uint32_t stamp) {
  uint32_t *out = zeroed(the.lane, 2 * sizeof *out);
  instance *kernel = instance_create(the.scope, program, "stamp");
  assert_int_equal(kernel->info.arg_count, 3);
  launch(the.lane, kernel, ITEMS(1), ARGS(VALUE(uint32_t, 1), POINTER(out), VALUE(uint32_t, 9)),
         NULL);
  assert_int_equal(read_u32(the.lane, out + 1), stamp + 9);
}

TEST(program_in_a_destroyed_ones_place_has_its_own_code) {
  whr_plugin_program *first = build_stamped(the.lane, the.format, 11, false, 0);
  assert_int_equal(run_stamp(the.lane, first, "stamp"), 11);
  program_drop(the.scope, first);
  check_other_stamp(build_stamped(the.lane, the.format, 22, true, 0), 22);
}

TEST(native_code_is_taken_back) {
  whr_plugin_program *program = build_stamped(the.lane, the.format, 22, true, 0);
  void *data = NULL;
  size_t size = 0;
  whr_status status = plugin->program_get_binary(program, &data, &size);
  if (!applies(the.info->formats & WHR_FORMAT_NATIVE, "the device takes no native code")) {
    FAILS(WHR_ERROR_UNSUPPORTED, status);
    return;
  }
  OK(status);
  assert_true(size > 0);
  void *kept = memcpy(host_block(the.scope, size), NOT_NULL(data), size);
  free(data);
  program_drop(the.scope, program);
  program = build_module(the.lane, (whr_plugin_module){WHR_FORMAT_NATIVE, kept, size});
  memset(kept, 0, size);
  check_other_stamp(program, 22);
}

int test_programs(void) {
  const struct CMUnitTest tests[] = {CASE(bad_source_gives_its_log),
                                     CASE(bad_ptx_is_a_build_error),
                                     CASE(foreign_native_code_is_a_build_error),
                                     CASE(options_reach_the_compiler),
                                     CASE(unresolved_import_is_a_build_error),
                                     CASE(linked_modules_keep_all_their_kernels),
                                     CASE(log_of_a_good_build_is_text_or_nothing),
                                     CASE(linked_ptx_reaches_the_offset_and_large_local_memory),
                                     CASE(program_in_a_destroyed_ones_place_has_its_own_code),
                                     CASE(native_code_is_taken_back)};
  return cmocka_run_group_tests_name("programs", tests, NULL, NULL);
}
