// The PTX that wherry-c++ writes, as far as that can be judged without a GPU. $HERE is this folder.
// The mock's device 0 is a GPU that takes SPIR-V, and its device 1 a CPU that takes PTX.
#include "tools/shell.h"

#include <stdio.h>
#include <string.h>

#define CXX "wherry-c++ -I\"$HERE/../cxx\" "
#define SHOW CXX "-fsycl-device-only -S -o - "

static void put_kernel(const char *body) {
  char text[1024];
  (void)snprintf(text, sizeof text,
                 "#include \"launch.hpp\"\nint main() { rig d; float *p = nullptr;\n"
                 "d.run([=] { %s; }); }\n",
                 body);
  put_file("k.cpp", text);
}

static void every_spelling_of_a_target_gives_its_code(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"-fsycl-targets=spir64,nvptx64-nvidia-cuda", "spirv sm_70"},
      {"-fsycl-targets=nvidia_gpu_sm_60,nvidia_gpu_sm_90a", "sm_60 sm_90a"},
      {"-Xsycl-target-backend=nvptx64-nvidia-cuda '-O3 --cuda-gpu-arch=sm_80' "
       "-fsycl-targets=nvptx64",
       "sm_80"},
      {"-Xsycl-target-backend --cuda-gpu-arch=sm_80", "spirv"},
      {"--offload-arch=sm_120", "spirv sm_120"}};
  put_kernel("*p = 1");
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    char command[512];
    (void)snprintf(command, sizeof command,
                   CXX "-fsycl-device-only k.cpp %s; printf %%s \"$(wherry inspect k.fatbin | "
                       "grep unit | grep -o 'spirv\\|sm_[0-9a]*' | xargs)\"",
                   cases[i][0]);
    expect(0, command);
    assert_string_equal(printed, cases[i][1]);
  }
}

static void math_is_exact_unless_asked_and_needs_libdevice(void **state) {
  (void)state;
  put_kernel("*p = __builtin_sinf(*p); p[1] = __builtin_modff(p[1], p + 2);"
             "p[3] = __builtin_lroundf(p[3]) + __builtin_powif(p[4], int(p[5]))");
  expect(0, SHOW "-fsycl-targets=nvptx64 k.cpp");
  assert_holds(printed, ".version 7.8\n.target sm_70\n");
  assert_null(strstr(printed, "sin.approx"));
  expect(0, SHOW "-fsycl-targets=nvptx64 -ffast-math k.cpp");
  assert_holds(printed, "sin.approx");
  expect_complaint(1, CXX "-fsycl-targets=nvptx64 --cuda-path=none -c k.cpp",
                   "libdevice was not found");
}

static void kernels_use_the_hardware_and_choose_their_device(void **state) {
  (void)state;
  expect(0, CXX "-fsycl-targets=nvptx64 \"$HERE/kernels.cpp\" -o ptx; strings ptx");
  static const char *const wanted[] = {"ld.global",
                                       "ld.shared.v4",
                                       "atom.global.add.f32",
                                       "atom.sys.add.f32",
                                       "fence.acq_rel.sys",
                                       ".reqntid 16, 16, 1",
                                       "0x0000002A; // whr.constant 0",
                                       "// whr.needs 1 64"};
  for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) assert_holds(printed, wanted[i]);
  assert_null(strstr(printed, "__local_depot"));
  assert_null(strstr(printed, "atom.cas"));

  expect(0, "./ptx");
  assert_string_equal(printed, "0\n");
  expect_complaint(1, "./ptx launch", "sub-groups of 64");
}

static void a_kernel_without_ptx_says_how_to_get_it(void **state) {
  (void)state;
  put_kernel("*p = 1");
  expect_complaint(1, CXX "k.cpp; WHERRY_DEVICE_SELECTOR=mock:1 ./a.out",
                   "Rebuild with -fsycl-targets=spir64,nvptx64-nvidia-cuda");
}

int main(void) {
  const struct CMUnitTest tests[] = {SHELL_TEST(every_spelling_of_a_target_gives_its_code),
                                     SHELL_TEST(math_is_exact_unless_asked_and_needs_libdevice),
                                     SHELL_TEST(kernels_use_the_hardware_and_choose_their_device),
                                     SHELL_TEST(a_kernel_without_ptx_says_how_to_get_it)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
