// What wherry doctor says of plugins, loaders, drivers and devices.
#include "doctor/support.h"

#include <string.h>

#define SICK(how) "cp \"$SICK\" p/lib/wherry; SICKNESS=" how " "
#define ICD(name) "cp \"$FAKE_ICD\" " name ".so; echo ./" name ".so >icd/" name ".icd;"
#define JUNK(file) "mkdir -p junk; echo junk >junk/" file "; LD_LIBRARY_PATH=junk "

static void a_sound_prefix_passes_without_a_compiler(void **state) {
  (void)state;
  examine(0, WITH_MOCK);
  assert_finding("ok", "install.library", "/p/lib/libwherry.so", "");
  assert_finding("ok", "device.works", "mock:1 cpu Mock CPU", "");
  assert_finding("ok", "device.works", "ran a kernel from spirv", "");
  assert_finding("ok", "device.default", "mock:0", "");
  assert_finding("note", "backend.absent", "libwherry-cuda.so", "scripts/setup");
  assert_finding("note", "compiler.absent", "no wherry-c++", "clang-22");
  expect(0, WITH_MOCK "p/bin/wherry doctor; test ! -e wherry");
  assert_holds(printed, "\nDevices\n  ok       ");
  assert_holds(printed, "\n           -> For SYCL, ");
  assert_holds(printed, "\n0 problems, ");
}

static void having_no_plugin_or_device_is_a_problem(void **state) {
  (void)state;
  examine(1, "");
  assert_finding("problem", "install.plugins", "/p/lib/wherry'", "whole prefix");
  assert_finding("problem", "device.none", "no device", "pocl-opencl-icd");
  examine(1, WITH_MOCK "WHERRY_DEVICE_SELECTOR='mock:7;cuda:*'");
  assert_finding("note", "backend.unselected", "mock: the device selector", "");
  assert_finding("problem", "backend.absent", "cuda", "");
  assert_finding("problem", "device.none", "'mock:7;cuda:*'", "widen");
}

static void a_file_that_is_no_plugin_is_named(void **state) {
  (void)state;
  examine(1, "cp \"$BUILD/tests/bad-plugins\"/* p/lib/wherry;" WITH_MOCK);
  assert_finding("problem", "backend.plugin", "junk: cannot load", "remove its file");
  assert_finding("problem", "backend.plugin", "ABI version", "again");
  assert_finding("problem", "backend.plugin", "no whr_plugin_init", "again");
  assert_finding("note", "backend.idle", "refuses: no imaginary driver", "");
  assert_finding("ok", "device.works", "mock:0", "");
}

static void a_back_end_that_dies_spares_the_doctor_and_the_others(void **state) {
  (void)state;
  examine(1, SICK("start") WITH_MOCK);
  assert_finding("problem", "backend.crash", "sick crashed (Aborted) while looking", "'!sick:*'");
  assert_finding("ok", "device.works", "mock:0", "");
  examine(0, SICK("start") WITH_MOCK "WHERRY_DEVICE_SELECTOR='!sick:*'");
  examine(1, SICK("quit"));
  assert_finding("problem", "backend.crash", "ended the process with code 0", "");
  examine(1, SICK("exit"));
  assert_finding("problem", "backend.crash", "while exiting", "");
  examine(1, SICK("clash") WITH_MOCK);
  assert_finding("problem", "backend.clash", "together one crashed", "WHERRY_DEVICE_SELECTOR");
  examine_with(1, SICK("hang"), "--timeout 1");
  assert_finding("problem", "backend.crash", "sick hung for 1 s", "");
}

static void a_device_must_give_the_right_result(void **state) {
  (void)state;
  examine(1, SICK("context"));
  assert_finding("problem", "device.failed", "it feels unwell", "'!sick:0'");
  examine(1, SICK("build"));
  assert_finding("problem", "device.failed", "cannot run spirv", "'!sick:0'");
  examine(1, SICK("launch"));
  assert_finding("problem", "device.crash", "crashed (Aborted) while running spirv", "'!sick:0'");
  examine(1, SICK("idle"));
  assert_finding("problem", "device.failed", "work-item 0 gave 0 in the place of 42", "");
  assert_no_finding("device.works");
}

static void what_a_device_lacks_is_told(void **state) {
  (void)state;
  examine(0, WITH_MOCK "WHERRY_MOCK=no-spirv,gpu-no-spirv,unusable,device-memory-only");
  assert_finding("warning", "device.no_spirv", "mock:0", "pocl-cpu");
  assert_finding("note", "device.ptx", "mock:1", "nvptx64-nvidia-cuda");
  assert_finding("ok", "device.works", "from ptx and opencl-c", "");
  assert_finding("note", "device.lacks", "shared-memory", "");
  assert_finding("warning", "device.unusable", "it has no memory", "newer driver");
  examine(0, SICK("native"));
  assert_finding("note", "device.untried", "no kernel was run", "");
}

static void each_opencl_registration_is_tried_alone(void **state) {
  (void)state;
  examine(0, PLUGIN("opencl")
                 ICD("idle") ": >icd/empty.icd; echo libabsent.so >icd/absent.icd;"
                             "echo libm.so.6 >icd/math.icd; ln -s nowhere icd/link.icd;" WITH_MOCK);
  assert_finding("ok", "loader.found", "libOpenCL.so.1", "");
  assert_finding("note", "driver.idle", "icd/idle.icd", "");
  assert_finding("warning", "driver.registration", "icd/empty.icd is empty", "one line");
  assert_finding("warning", "driver.registration", "icd/link.icd", "readable");
  assert_finding("warning", "driver.load", "libabsent.so", "remove icd/absent.icd");
  assert_finding("warning", "driver.invalid", "libm.so.6", "icd/math.icd");
  assert_finding("note", "backend.idle", "no OpenCL platform", "pocl-opencl-icd");
  examine(0, "printf './idle.so\\r\\n' >icd/idle.icd;" WITH_MOCK);
  assert_finding("note", "backend.idle", "idle.icd has a blank or a carriage return", "");

  examine(1, ICD("crash"));
  assert_finding("problem", "driver.crash", "icd/crash.icd crashed", "remove icd/crash.icd");
  assert_finding("problem", "driver.crash", "| the driver's last words", "");
  examine(0, WITH_MOCK "WHERRY_DEVICE_SELECTOR='mock:*'");
  assert_no_finding("driver.crash");
}

static void the_vendors_variable_is_checked(void **state) {
  (void)state;
  examine(1, PLUGIN("opencl") "OCL_ICD_VENDORS=absent/");
  assert_finding("warning", "driver.none", "absent, which is no folder", "Unset");
  examine(1, "cp \"$FAKE_ICD\" p/libnvidia-opencl.so.1; LD_LIBRARY_PATH=p");
  assert_finding("warning", "driver.none", "has no .icd file", "");
  assert_finding("note", "driver.unregistered", "NVIDIA", "icd/nvidia.icd");
  examine(1, "LD_LIBRARY_PATH=p OCL_ICD_FILENAMES=absent.so:libnvidia-opencl.so.1");
  assert_finding("warning", "driver.load", "OCL_ICD_FILENAMES does not load", "");
  assert_finding("ok", "driver.works", "OCL_ICD_FILENAMES: libnvidia-opencl.so.1", "");
  assert_null(strstr(printed, "driver.unregistered"));
  examine(1, ICD("unseen") "OCL_ICD_VENDORS=icd");
  assert_finding("problem", "loader.blind", "works alone", "final slash");
  examine(1, "OCL_ICD_VENDORS=icd/unseen.icd");
  assert_finding("ok", "driver.works", "./unseen.so", "");
  examine(1, "");
  assert_finding("problem", "loader.blind", "works alone", "ocl-icd-libopencl1");
}

static void the_traps_of_intels_cpu_runtime_are_known(void **state) {
  (void)state;
  examine(1, PLUGIN("opencl") ICD("libintelocl"));
  assert_finding("problem", "driver.space", "a folder ", "WHERRY_DEPS_DIR");
  examine(1, "rm icd/*; echo \"$NEEDS_NEW_CXX\" >icd/new.icd;");
  // Under a sanitizer the tool has the system's library, as a C++ program does.
  assert_holds(printed, "GLIBCXX_99");
  assert_holds(printed, "/new-cxx at the front of LD_LIBRARY_PATH");
#ifndef SANITIZED
  assert_finding("warning", "driver.libstdcxx", "C++ and SYCL programs will not see it", "");
  examine(1, "LD_LIBRARY_PATH=\"${NEEDS_NEW_CXX%/*}\"");
  assert_no_finding("driver.libstdcxx");
#endif
}

static void a_missing_loader_is_a_problem_only_if_it_is_asked_for(void **state) {
  (void)state;
  examine(0, PLUGIN("opencl") JUNK("libOpenCL.so.1") WITH_MOCK);
  assert_finding("note", "backend.idle", "libOpenCL.so.1", "ocl-icd-libopencl1");
  examine(1, JUNK("libOpenCL.so.1") WITH_MOCK "WHERRY_DEVICE_SELECTOR='mock:*;OpenCL:*'");
  assert_finding("problem", "backend.idle", "libOpenCL.so.1", "ocl-icd-libopencl1");
}

#ifdef HAVE_LEVEL_ZERO
static void level_zero_lacks_its_loader_or_is_kept_from_its_driver(void **state) {
  (void)state;
  examine(1, PLUGIN("level_zero") JUNK("libze_loader.so.1"));
  assert_finding("note", "backend.idle", "loader cannot be opened", "libze1");
  examine(1, "ZE_ENABLE_ALT_DRIVERS=libabsent.so");
  assert_finding("note", "backend.idle", "level_zero: ", "ZE_ENABLE_ALT_DRIVERS='libabsent.so'");
}
#endif

#ifdef HAVE_CUDA
static void cudas_stub_and_hidden_gpus_are_noticed(void **state) {
  (void)state;
  examine(1, PLUGIN("cuda") "mkdir stubs; cp \"$FAKE_ICD\" stubs/libcuda.so.1;"
                            "LD_LIBRARY_PATH=\"$PWD/stubs\" CUDA_VISIBLE_DEVICES=");
  assert_finding("problem", "loader.stub", "/stubs/libcuda.so.1", "LD_LIBRARY_PATH");
  assert_finding("note", "backend.idle", "cuda: ", "CUDA_VISIBLE_DEVICES=''");
}
#endif

int main(void) {
  const struct CMUnitTest tests[] = {
      DOCTOR_TEST(a_sound_prefix_passes_without_a_compiler),
      DOCTOR_TEST(having_no_plugin_or_device_is_a_problem),
      DOCTOR_TEST(a_file_that_is_no_plugin_is_named),
      DOCTOR_TEST(a_back_end_that_dies_spares_the_doctor_and_the_others),
      DOCTOR_TEST(a_device_must_give_the_right_result),
      DOCTOR_TEST(what_a_device_lacks_is_told),
      DOCTOR_TEST(each_opencl_registration_is_tried_alone),
      DOCTOR_TEST(the_vendors_variable_is_checked),
      DOCTOR_TEST(the_traps_of_intels_cpu_runtime_are_known),
      DOCTOR_TEST(a_missing_loader_is_a_problem_only_if_it_is_asked_for),
#ifdef HAVE_LEVEL_ZERO
      DOCTOR_TEST(level_zero_lacks_its_loader_or_is_kept_from_its_driver),
#endif
#ifdef HAVE_CUDA
      DOCTOR_TEST(cudas_stub_and_hidden_gpus_are_noticed),
#endif
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
