// Building PTX and cubins, and what a launch gives the driver.
#include "cuda/fixture.h"

#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static const char plain_ptx[] =
    PTX_HEADER ".visible .entry plain(.param .u64 p) .reqntid 8, 2 { ret; }\n";

static whr_status try_ptx(const char *text, const char *options) {
  whr_plugin_module module = ptx_module(text);
  whr_plugin_program *program;
  return try_build(
      on, (whr_plugin_build){.module_count = 1, .modules = &module, .options = options}, &program);
}

static size_t count_of(const char *text, const char *words) {
  size_t count = 0;
  for (; (text = strstr(text, words)); text++) count++;
  return count;
}

TEST(ptx_for_cuda_reaches_the_driver_unchanged) {
  instance *plain = instance_create(both, build_module(on, ptx_module(plain_ptx)), "plain");
  assert_string_equal(fake.linked, plain_ptx);
  assert_int_equal(plain->info.arg_count, 1);
  assert_memory_equal(plain->info.required_group_size, ((size_t[]){8, 2, 1}), 3 * sizeof(size_t));
  FAILS_SAYING(plugin->stream_launch(on->stream, plain->kernel,
                                     &(whr_range){.dimensions = 2, .global = {8, 2 * 65536}},
                                     ARGS(POINTER(NULL)), NULL),
               WHR_ERROR_INVALID_RANGE, "65536 groups of 2 in dimension 1");
}

TEST(ptx_for_opencl_is_adapted_line_for_line) {
  assert_int_equal(new_probe()->info.arg_count, 4);
  assert_int_equal(count_of(fake.linked, "\n"), count_of(probe_ptx, "\n"));
  assert_int_equal(count_of(fake.linked, ".const"), 0);
  assert_int_equal(count_of(fake.linked, "bar.sync"), 1); // only in the kernel that calls
  const char *wanted[] = {".visible .entry bare (.param .align 4 .b8 __whr_grid[40])",
                          "cvt.u64.u64 %rd1, %whr_local0;",
                          "cvt.u32.u64 %rd2, %whr_local1;",
                          "ld.param.b64 %rd0, [in];",
                          "mov.u32 %r2, %whr_grid9;",
                          "ld.shared.b32 %whr_grid3, [__whr_shared_grid+12];"};
  for (size_t i = 0; i < COUNT(wanted); i++) expect_words(fake.linked, wanted[i]);
}

TEST(linked_modules_are_adapted_alike) {
  whr_plugin_module modules[] = {ptx_module(plain_ptx), ptx_module(probe_ptx)};
  whr_plugin_program *program = NULL;
  OK(try_build(on, (whr_plugin_build){.module_count = 2, .modules = modules}, &program));
  assert_int_equal(count_of(fake.linked, "__whr_grid[40]"), 3);
  assert_int_equal(instance_create(both, program, "plain")->info.arg_count, 1);
  assert_int_equal(instance_create(both, program, "probe")->info.arg_count, 4);
}

// Gives the size of what ptxas makes of the last link.
static size_t assemble(const char *ptxas, char *cubin, size_t capacity) {
  FILE *file = NOT_NULL(fopen("adapted.ptx", "w"));
  assert_true(fputs(fake.linked, file) >= 0);
  assert_int_equal(fclose(file), 0);
  const char *words[] = {ptxas, "-arch=sm_90", "adapted.ptx", "-o", "adapted.cubin", NULL};
  pid_t child;
  int status = -1;
  assert_int_equal(posix_spawn(&child, ptxas, NULL, NULL, (char **)words, environ), 0);
  waitpid(child, &status, 0);
  assert_int_equal(status, 0);
  file = NOT_NULL(fopen("adapted.cubin", "r"));
  size_t size = fread(cubin, 1, capacity, file);
  assert_int_equal(fclose(file), 0);
  return size;
}

TEST(adapted_ptx_assembles_and_its_cubin_is_taken_back) {
  const char *ptxas = getenv("PTXAS");
  if (!ptxas) {
    print_message("not applicable: CUDA's ptxas is not installed\n");
    return;
  }
  void *saved = NULL;
  size_t saved_size = 0;
  OK(plugin->program_get_binary(build_module(on, ptx_module(probe_ptx)), &saved, &saved_size));
  // The fake's binary is the text. What the plugin put after it goes after a real cubin.
  char *cubin = host_block(both, 1 << 17);
  size_t size = assemble(ptxas, cubin, 1 << 16), text_size = strlen(fake.linked) + 1;
  memcpy(cubin + size, (char *)saved + text_size, saved_size - text_size);
  free(saved);

  whr_plugin_module module = {WHR_FORMAT_NATIVE, cubin, size + saved_size - text_size};
  instance *probe = probe_in(build_module(on, module));
  assert_int_equal(probe->info.arg_count, 4);
  launch(on, probe, &(whr_range){1, {8}, {4}, {7}}, PROBE_ARGS(0), NULL);
  assert_int_equal(seen[0].grid[3], 7);

  whr_plugin_program *program;
  module.size = size / 2;
  FAILS_SAYING(try_build(on, (whr_plugin_build){.module_count = 1, .modules = &module}, &program),
               WHR_ERROR_BUILD, "cut short");
}

TEST(options_are_passed_on_ignored_or_refused) {
  OK(try_ptx(plain_ptx, " -cl-std=CL1.2 -D A -Iinc\t-O1 -O2 --maxrregcount=40 "));
  assert_int_equal(fake.max_registers, 40);
  FAILS_SAYING(try_ptx(plain_ptx, "-O2 -fast"), WHR_ERROR_BUILD, "'-fast' is no option");
  FAILS_SAYING(try_ptx(plain_ptx, "-O5"), WHR_ERROR_BUILD, "'-O5'");
}

TEST(refused_code_gives_its_log_and_leaves_nothing) {
  fake.log = "line 3: 100%s wrong";
  fail_call("cuLinkAddData", 0, CUDA_ERROR_INVALID_PTX);
  FAILS_SAYING(try_ptx(plain_ptx, ""), WHR_ERROR_BUILD, fake.log);
  fail_call("cuLinkAddData", 0, CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  FAILS_SAYING(try_ptx(plain_ptx, ""), WHR_ERROR_BUILD, "update the driver");
  fail_call("cuLinkComplete", 0, CUDA_ERROR_UNKNOWN);
  FAILS_SAYING(try_ptx(plain_ptx, ""), WHR_ERROR_BUILD, fake.log);
  fail_call("cuModuleLoadData", 0, CUDA_ERROR_OUT_OF_MEMORY);
  FAILS_SAYING(try_ptx(plain_ptx, ""), WHR_ERROR_OUT_OF_DEVICE_MEMORY, "cuModuleLoadData");
  FAILS_SAYING(try_ptx(PTX_HEADER ".entry k( {", ""), WHR_ERROR_BUILD, "line 4");
  char *log = NULL;
  OK(plugin->program_get_log(build_module(on, ptx_module(plain_ptx)), &log));
  assert_string_equal(log, fake.log);
  free(log);
}

TEST(local_arguments_are_aligned_and_may_be_large) {
  instance *probe = new_probe();
  size_t left = FAKE_MAX_SHARED - FAKE_STATIC_SHARED - 256;
  void *pointer = allocate(on, WHR_MEMORY_DEVICE, 4);
  launch(on, probe, ITEMS(1), ARGS(POINTER(pointer), LOCAL(129), VALUE(int, -5), LOCAL(left)),
         NULL);
  assert_int_equal(seen[0].pointer, (uintptr_t)pointer);
  assert_int_equal(seen[0].value, -5);
  assert_memory_equal(seen[0].locals, ((uint64_t[]){0, 256}), sizeof seen->locals);
  assert_int_equal(seen[0].shape.sharedMemBytes, 256 + left);
  FAILS_SAYING(
      plugin->stream_launch(on->stream, probe->kernel, ITEMS(1),
                            ARGS(POINTER(NULL), LOCAL(129), VALUE(int, 0), LOCAL(left + 1)), NULL),
      WHR_ERROR_INVALID_ARGUMENT, "aligned to 128");
}

TEST(launch_beyond_the_grid_is_split) {
  instance *probe = new_probe();
  const whr_range range = {3, {6, 2 * 65537, 65536}, {3, 2, 1}, {1, 10, 100}};
  const int32_t grids[][10] = {{0, 0, 0, 1, 10, 100, 2, 65537, 65536, 3},
                               {0, 65535, 0, 1, 131080, 100, 2, 65537, 65536, 3},
                               {0, 0, 65535, 1, 10, 65635, 2, 65537, 65536, 3},
                               {0, 65535, 65535, 1, 131080, 65635, 2, 65537, 65536, 3}};
  for (int i = 0; i < 2; i++) launch(on, probe, &range, PROBE_ARGS(0), NULL);
  assert_int_equal(seen_count, 8);
  for (size_t i = 0; i < 8; i++) {
    assert_memory_equal(seen[i].grid, grids[i % 4], sizeof *grids);
    assert_int_equal(seen[i].shape.gridDimX, 2);
    assert_int_equal(seen[i].shape.gridDimY, i % 2 ? 2 : 65535);
    assert_int_equal(seen[i].shape.gridDimZ, i % 4 > 1 ? 1 : 65535);
  }
  FAILS_SAYING(plugin->stream_launch(on->stream, probe->kernel,
                                     &(whr_range){2, {1, 65536}, {1, 1}, {0, INT32_MAX}},
                                     PROBE_ARGS(0), NULL),
               WHR_ERROR_INVALID_RANGE, "below id 2^31");
}

TEST(chosen_groups_divide_the_range_and_fill_warps) {
  static const struct {
    size_t global[3];
    unsigned local[3];
  } cases[] = {{{1 << 20, 1, 1}, {256, 1, 1}},
               {{1000000, 1, 1}, {160, 1, 1}},
               {{10007, 1, 1}, {1, 1, 1}},
               {{20, 30, 1}, {20, 10, 1}},
               {{1, 1, 256}, {1, 1, 64}}};
  instance *probe = new_probe();
  for (size_t i = 0; i < COUNT(cases); i++) {
    whr_range range = {.dimensions = 3};
    memcpy(range.global, cases[i].global, sizeof range.global);
    launch(on, probe, &range, PROBE_ARGS(0), NULL);
    const CUDA_KERNEL_NODE_PARAMS *shape = &seen[i].shape;
    assert_memory_equal(((unsigned[]){shape->blockDimX, shape->blockDimY, shape->blockDimZ}),
                        cases[i].local, sizeof cases->local);
  }
}

int test_code(void) {
  const struct CMUnitTest tests[] = {CASE(ptx_for_cuda_reaches_the_driver_unchanged),
                                     CASE(ptx_for_opencl_is_adapted_line_for_line),
                                     CASE(linked_modules_are_adapted_alike),
                                     CASE(adapted_ptx_assembles_and_its_cubin_is_taken_back),
                                     CASE(options_are_passed_on_ignored_or_refused),
                                     CASE(refused_code_gives_its_log_and_leaves_nothing),
                                     CASE(local_arguments_are_aligned_and_may_be_large),
                                     CASE(launch_beyond_the_grid_is_split),
                                     CASE(chosen_groups_divide_the_range_and_fill_warps)};
  return cmocka_run_group_tests_name("code", tests, NULL, NULL);
}
