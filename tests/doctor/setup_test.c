// What wherry doctor says of settings, cache folders and the compiler.
#include "doctor/support.h"

#define SCRIPT(file, text) "printf '#!/bin/sh\\n%s\\n' '" text "' >" file "; chmod +x " file ";"

static void every_bad_setting_is_named_and_the_rest_still_runs(void **state) {
  (void)state;
  examine(1, WITH_MOCK "WHERRY_LOG=loud WHERRY_CACHE_MAX_BYTES=1X SYCL_CACHE_PERSISTENT=maybe "
                       "WHERRY_DEVICE_SELECTOR=gpu ONEAPI_DEVICE_SELECTOR=opencel:0 "
                       "WHERRY_STATS=absent/s.json WHERRY_TRACE=p WHERRY_DISK_CACHE=");
  assert_finding("problem", "setting.bad", "WHERRY_LOG='loud': expected", "unset");
  assert_finding("problem", "setting.bad", "WHERRY_CACHE_MAX_BYTES='1X'", "");
  assert_finding("problem", "setting.bad", "SYCL_CACHE_PERSISTENT='maybe'", "");
  assert_finding("problem", "setting.bad", "WHERRY_DEVICE_SELECTOR='gpu': 'gpu' is not of", "");
  assert_finding("problem", "setting.bad", "ONEAPI_DEVICE_SELECTOR='opencel:0': 'opencel'", "");
  assert_finding("problem", "setting.unwritable", "WHERRY_STATS", "folder");
  assert_finding("problem", "setting.unwritable", "WHERRY_TRACE", "folder");
  assert_finding("ok", "device.works", "mock:1", "");
}

static void settings_that_do_nothing_are_pointed_out(void **state) {
  (void)state;
  examine(
      0,
      "WHERRY_PLUGIN_PATH=\"${MOCK%/*}::p:$PWD/absent\" WHERRY_DEVICE_SELECTER=x WHERRY_ZZZZZZZ=1 "
      "WHERRY_DISK_CACHE=1 SYCL_CACHE_PERSISTENT=0 SYCL_DEVICE_FILTER=gpu "
      "CUDA_LAUNCH_BLOCKING=1");
  assert_finding("warning", "setting.unknown", "SELECTER", "Did you mean WHERRY_DEVICE_SELECTOR?");
  assert_finding("warning", "setting.unknown", "WHERRY_ZZZZZZZ", "wherry help settings");
  assert_finding("warning", "setting.plugin_path", "'p', which is relative", "absolute");
  assert_finding("warning", "setting.plugin_path", "absent', which is no folder", "");
  assert_finding("note", "setting.overridden", "SYCL_CACHE_PERSISTENT is ignored", "");
  assert_finding("note", "setting.foreign", "SYCL_DEVICE_FILTER", "WHERRY_DEVICE_SELECTOR");
  assert_finding("note", "setting.slow", "CUDA_LAUNCH_BLOCKING", "");
}

static void the_users_output_files_are_left_alone(void **state) {
  (void)state;
  examine(0, "echo mine >s.json;" WITH_MOCK "WHERRY_STATS=s.json WHERRY_TRACE=t.json");
  assert_finding("ok", "setting.value", "WHERRY_TRACE=t.json", "");
  examine(0, WITH_MOCK "WHERRY_STATS=\" $PWD/s.json \"");
  expect(0, "cat *.json");
  assert_string_equal(printed, "mine\n");
}

#define CACHED WITH_MOCK "WHERRY_DISK_CACHE=1 WHERRY_HEADER_CACHE=1 WHERRY_HEADER_CACHE_DIR= "

static void a_cache_folder_that_cannot_be_used_is_explained(void **state) {
  (void)state;
  examine(0, CACHED);
  assert_finding("ok", "cache.programs", "/wherry", "");
  examine(0, WITH_MOCK "WHERRY_DISK_CACHE=off");
  assert_finding("note", "cache.programs", "WHERRY_DISK_CACHE=off", "");
  examine(1, ": >file; mkdir -m 777 wherry-c++;" CACHED "WHERRY_DISK_CACHE_DIR=file/below");
  assert_finding("problem", "cache.programs", "file/below", "WHERRY_DISK_CACHE_DIR");
  assert_finding("warning", "cache.headers", "chmod go-w", "WHERRY_HEADER_CACHE_DIR");
  examine(0, CACHED "HOME= XDG_CACHE_HOME=");
  assert_finding("warning", "cache.programs", "no home folder", "");
  examine(0, "ulimit -f 100;" CACHED);
  assert_finding("warning", "cache.programs", "ulimit -f", "");
}

static void a_compiler_that_does_not_start_is_explained(void **state) {
  (void)state;
  examine(0,
          SCRIPT("p/bin/wherry-c++", "echo libLLVM.so.22.1: cannot open >&2; exit 127") WITH_MOCK);
  assert_finding("warning", "compiler.start", "| libLLVM.so.22.1: cannot open", "libllvm22");
  examine(1, SCRIPT("p/bin/wherry-c++", "printf 0.0.1") WITH_MOCK);
  assert_finding("problem", "compiler.start", "is of release 0.0.1", "one prefix");
  examine(0, SCRIPT("p/bin/wherry-c++", "printf " VERSION) WITH_MOCK);
  assert_finding("warning", "compiler.clang", "clang 22 was not found", "Install clang-22");
  examine_with(1, WITH_MOCK, "--sycl");
  assert_finding("problem", "compiler.sycl", "cannot be compiled", "");
}

#ifdef HAVE_COMPILER
#define COMPILER "cp \"$TOOL_DIR/wherry-c++\" p/bin; ln -s \"$BUILD/include\" p;"
#define CLANG_WITH(option)                                                                         \
  SCRIPT("clang", "exec \"$CLANG\" \"$@\" " option) "WHERRY_CLANG=\"$PWD/clang\" "

static void the_compilers_surroundings_are_checked(void **state) {
  (void)state;
  examine(1, COMPILER WITH_MOCK "PATH=$TOOL_DIR:$PATH WHERRY_CLANG=/absent/clang");
  assert_finding("problem", "compiler.clang", "/absent/clang was not found", "WHERRY_CLANG");
  assert_finding("warning", "compiler.shadowed", "another one", "/p/bin first");
  examine(1, SCRIPT("old", "echo 14.0.6") WITH_MOCK "WHERRY_CLANG=./old");
  assert_finding("problem", "compiler.clang", "14.0.6, not 22", "WHERRY_CLANG");
  examine(1, WITH_MOCK "TMPDIR=absent WHERRY_LIBDEVICE=absent.bc WHERRY_LIBCLC=absent.bc");
  assert_finding("problem", "compiler.temporary", "'absent'", "TMPDIR");
  assert_finding("problem", "compiler.libdevice", "not found", "WHERRY_LIBDEVICE");
  assert_finding("problem", "compiler.libclc", "not found", "libclc-22");
  examine(
      0,
      "mkdir junk; : >junk/$(ldd p/bin/wherry-c++ | grep -om1 'libLLVM[^ ]*' | head -1);" WITH_MOCK
      "LD_LIBRARY_PATH=junk");
  assert_finding("warning", "compiler.start", "libLLVM", "LD_LIBRARY_PATH");
  examine(1, "rm p/include;" WITH_MOCK);
  assert_finding("problem", "compiler.start", "wherry.h' is missing", "one prefix");
}

static void a_toolchain_that_cannot_build_is_explained(void **state) {
  (void)state;
  examine(1, COMPILER CLANG_WITH("-nostdinc++") WITH_MOCK);
  assert_finding("problem", "compiler.build", "'string' file not found", "libstdc++-N-dev");
  examine(1, "mkdir tmp;" CLANG_WITH("-fuse-ld=absent") WITH_MOCK "TMPDIR=tmp");
  assert_finding("problem", "compiler.build", "linker", "binutils");
  expect(0, "rmdir tmp");
}

static void a_sycl_program_that_fails_is_a_problem(void **state) {
  (void)state;
  put_file("p/bin/wherry-c++",
           "#!/bin/sh\n"
           "[ $1 != --describe ] || exec \"$TOOL_DIR/wherry-c++\" $1\n"
           "printf '#!/bin/sh\\necho %s; exit 3' \"$4\" >\"$3\"; chmod +x \"$3\"");
  examine_with(1, "chmod +x p/bin/wherry-c++;" WITH_MOCK "WHERRY_MOCK=no-spirv", "--sycl");
  assert_finding("problem", "compiler.sycl",
                 "on mock:1 a SYCL program failed with code 3\n| -fsycl-targets=spir64,nvptx64",
                 "");
}
#endif

int main(void) {
  const struct CMUnitTest tests[] = {
      DOCTOR_TEST(every_bad_setting_is_named_and_the_rest_still_runs),
      DOCTOR_TEST(settings_that_do_nothing_are_pointed_out),
      DOCTOR_TEST(the_users_output_files_are_left_alone),
      DOCTOR_TEST(a_cache_folder_that_cannot_be_used_is_explained),
      DOCTOR_TEST(a_compiler_that_does_not_start_is_explained),
#ifdef HAVE_COMPILER
      DOCTOR_TEST(the_compilers_surroundings_are_checked),
      DOCTOR_TEST(a_toolchain_that_cannot_build_is_explained),
      DOCTOR_TEST(a_sycl_program_that_fails_is_a_problem),
#endif
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
