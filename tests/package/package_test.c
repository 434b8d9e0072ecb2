// An installed and then moved Wherry, and outside projects that use it. $BUILD and $SOURCE are
// this project's folders, and the package is in $PREFIX.
#include "tools/shell.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CONFIGURE "cmake -DCMAKE_PREFIX_PATH=\"$PREFIX\" "
#define NINJA CONFIGURE "-G Ninja -B out "
#define NO_PTX "-DWHERRY_LIBDEVICE=OFF "
#define BUILD "cmake --build out "
#define INSPECT "\"$PREFIX/bin/wherry\" inspect "
#define FORMATS_OF(file) INSPECT file " | sed -n 's/^  \\([a-z-]*\\)[ ,].*unit.*/\\1/p' | xargs"

static void put_project(const char *language, const char *body) {
  char text[1024];
  (void)snprintf(text, sizeof text,
                 "cmake_minimum_required(VERSION 3.22)\nproject(Outside %s)\n"
                 "find_package(Wherry " VERSION " REQUIRED)\n%s\n",
                 language, body);
  put_file("CMakeLists.txt", text);
  put_file("k.cl", "kernel void k(global int *p) { *p = 1; }\n");
  put_file("main.c", "#include \"k.h\"\nint main(void) { return k_size < 99 || k[0] != 0x10; }\n");
}
#define APP "add_executable(app main.c)\n"

static size_t count_of(const char *text, const char *part) {
  size_t count = 0;
  for (; (text = strstr(text, part)); text++) count++;
  return count;
}

static void the_prefix_has_its_files_and_no_trace_of_the_build(void **state) {
  (void)state;
  expect(0,
         "cd \"$PREFIX\"; ls bin/wherry include/wherry/wherry.h include/wherry/plugin.h;"
         "cd \"$LIBDIR\"; ls libwherry.so wherry/libwherry-opencl.so;"
         "test ! -e wherry/libwherry-mock.so;"
         "if grep -rhoE '[\"=;I]/[^\";]*' cmake pkgconfig | cut -c2- |"
         " while read -r path; do case $path in \"$SOURCE\"* | \"$BUILD\"*) echo \"$path\";; esac;"
         " done | grep .; then exit 1; fi");
  expect(0, "ldd \"$PREFIX/bin/wherry\" | grep -F \"$PREFIX\"; \"$PREFIX/bin/wherry\" devices");
  assert_holds(printed, "\nopencl:0 cpu ");
}

static void a_plugin_exports_its_entry_alone(void **state) {
  (void)state;
  expect(0, "for plugin in \"$PREFIX/$LIBDIR\"/wherry/*.so; do"
            " test \"$(nm -D --defined-only -j \"$plugin\")\" = whr_plugin_init; done");
}

static void each_header_stands_alone_in_c99_and_cxx(void **state) {
  (void)state;
  expect(0, "for header in \"$PREFIX\"/include/wherry/*.h; do for language in c:c99 c++:c++11; do"
            " echo \"#include <wherry/${header##*/}>\" | $CC -x ${language%:*} -std=${language#*:}"
            " -I \"$PREFIX/include\" -Wall -Wextra -Wpedantic -Wconversion -Werror -fsyntax-only -;"
            "done; done");
}

static void the_example_builds_outside_and_runs(void **state) {
  (void)state;
  expect(0, "cp -r \"$SOURCE/examples/heat\" .;" NINJA "-DCMAKE_BUILD_TYPE=Release heat;" BUILD
            "; sh \"$SOURCE/tests/tools/run-heat\" out/wherry-heat");
}

// With Make and with Ninja, whose results must also be the same bytes.
static void a_changed_include_is_rebuilt_and_nothing_else(void **state) {
  (void)state;
  put_project("C", APP "wherry_add_kernels(app SOURCES k.cl \"o ther/k.cl\" DEFINITIONS"
                       " $<$<BOOL:1>:SECOND=second> $<$<BOOL:0>:NEVER> OPTIONS -I \"in c\")");
  expect(
      0,
      "mkdir 'in c' 'o ther'; echo 'kernel void SECOND(global int *p) { *p = 2; }' >'o ther/k.cl'");
  put_file("k.cl", "#include \"name.h\"\nkernel void NAME(global char *p) { *p = __FILE__[*p]; }");
  expect(0, "for generator in Ninja 'Unix Makefiles'; do rm -rf out;"
            "echo '#define NAME before' >'in c/name.h';" CONFIGURE NO_PTX
            "-B out -G \"$generator\";" BUILD "; out/app;" BUILD "| tee log;"
            "if grep -E 'Building|Embedding' log; then exit 1; fi;"
            "echo '#define NAME after' >'in c/name.h';" BUILD ">log;"
            "test $(grep -c 'Building kernels' log) = 1;"
            "cp out/app.kernels/k/k.fatbin \"$generator.fatbin\"; done;"
            "cmp Ninja.fatbin Unix*.fatbin; if grep -qF \"$PWD\" Ninja.fatbin; then exit 1; fi");
  expect(0, INSPECT "out/app");
  assert_int_equal(count_of(printed, "kernel after("), 2);
  assert_int_equal(count_of(printed, "kernel second("), 2);
}

static void diagnostics_come_once_and_undefined_functions_by_name(void **state) {
  (void)state;
  put_project("C", APP "wherry_add_kernels(app SOURCES k.cl)");
  put_file("k.cl", "#warning heed\nkernel void k(global int *p) { *p = 1; }\n");
  expect(0, NINJA "2>&1;" BUILD "2>&1");
  assert_int_equal(count_of(printed, "warning: heed"), 1);
  put_file("k.cl", "kernel void k(global int *p) { *p = nothing; }\n");
  expect(1, BUILD "2>&1");
  assert_int_equal(count_of(printed, "undeclared identifier 'nothing'"), 1);
  put_file("k.cl", "int absent(int); __attribute__((overloadable)) int gone(int);\n"
                   "kernel void k(global int *p) { *p = absent(gone(1)); }\n");
  expect(1, BUILD "2>&1");
  assert_holds(printed, "undefined: gone(int), absent");
}

static void without_clang_only_the_source_is_embedded(void **state) {
  (void)state;
  put_project("C", APP "wherry_add_kernels(app SOURCES k.cl ${more})");
  expect_complaint(0, NINJA "-DWHERRY_CLANG=OFF", "embedded as source only");
  expect(0, BUILD ">log;" FORMATS_OF("out/app"));
  assert_string_equal(printed, "opencl-c\n");
  expect_complaint(1, NINJA "'-Dmore=FORMATS;spirv'", "FORMATS has spirv, but WHERRY_CLANG is off");
  expect_complaint(1, NINJA "-DWHERRY_CLANG=/bin/true", "/bin/true is no clang 22");
}

static void ready_made_modules_need_no_clang(void **state) {
  (void)state;
  put_project("C", APP "wherry_add_kernels(app NAME k SOURCES ready.cl ready.spv ${more})");
  expect(0, "cp \"$SAMPLE\" ready.cl; cp \"$SAMPLE_SPV\" ready.spv;" NINJA
            "-DWHERRY_CLANG=OFF '-Dmore=FORMATS;spirv;opencl-c' >log;" BUILD
            ">log;" FORMATS_OF("out/app"));
  assert_string_equal(complained, "");
  assert_string_equal(printed, "opencl-c spirv\n");
  expect(0,
         NINJA "-UWHERRY_CLANG '-Dmore=FORMATS;spirv' >log;" BUILD ">log;" FORMATS_OF("out/app"));
  assert_string_equal(printed, "spirv\n");
}

static void the_version_is_checked(void **state) {
  (void)state;
  put_project("C", "find_package(Wherry ${wanted} REQUIRED)");
  expect(0, NINJA "-Dwanted=0.1");
  expect_complaint(1, NINJA "-Dwanted=99", "version: " VERSION);
}

static void wrong_arguments_fail_at_configure_time(void **state) {
  (void)state;
  put_project("C", APP "wherry_add_kernels(${arguments})");
#define GIVEN(arguments) NINJA NO_PTX "'-Darguments=" arguments "'"
  expect_complaint(1, GIVEN("other;SOURCES;k.cl"), "'other' is not a target");
  expect_complaint(1, GIVEN("TARGET;app"), "no SOURCES");
  expect_complaint(1, GIVEN("app;k.cl"), "unknown arguments: k.cl");
  expect_complaint(1, GIVEN("app;NAME;a-b;SOURCES;k.cl"), "not a C identifier");
  expect_complaint(1, GIVEN("app;SOURCES;k.cl;FORMATS;dxil"), "'dxil' is not");
  expect_complaint(1, GIVEN("app;SOURCES;k.cl;FORMATS;ptx"), "libdevice");
  expect_complaint(1, GIVEN("app;SOURCES;k.cl;PTX_ARCH;90"), "PTX_ARCH '90'");
}

static void a_cxx_library_of_another_folder_hides_a_ready_made_module(void **state) {
  (void)state;
  put_project("CXX", "add_subdirectory(sub)\nwherry_add_kernels(lib NAME k SOURCES ready.spv)");
  expect(0,
         "mkdir sub; cp \"$SAMPLE_SPV\" ready.spv; sed s/main/user/ main.c >sub/user.cpp;"
         "echo 'add_library(lib SHARED user.cpp)' >sub/CMakeLists.txt;" CONFIGURE
         "-G 'Ninja Multi-Config' -B out >log;" BUILD "--config Release >log; cd out/sub/Release;"
         "if nm -D liblib.so | grep -w k_size; then exit 1; fi;" FORMATS_OF("liblib.so"));
  assert_string_equal(printed, "spirv\n");
}

#ifdef HAVE_PTX
static void what_cannot_be_ptx_is_left_to_the_source_unless_asked_for(void **state) {
  (void)state;
  put_project("C", APP "wherry_add_kernels(app SOURCES k.cl ${more})");
  expect(0, NINJA "'-Dmore=PTX_ARCH;sm_90';" BUILD ";" INSPECT "out/app | grep '^  ptx sm_90,'");
  put_file("k.cl", "kernel void k(int n) { printf(\"%d\", n); }\n");
  expect(0, BUILD "2>&1;" FORMATS_OF("out/app"));
  assert_holds(printed, "no PTX is embedded");
  assert_holds(printed, "\nspirv opencl-c\n");
  expect(1, NINJA "'-Dmore=FORMATS;ptx';" BUILD "2>&1");
  assert_holds(printed, "undefined: printf");
}
#endif

static int install(void **state) {
  if (enter_folder(state) != 0) return -1;
  expect(0, "rm -rf \"$PREFIX\"; cmake --install \"$BUILD\" --prefix first; mv first \"$PREFIX\"");
  return leave_folder(state);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SHELL_TEST(the_prefix_has_its_files_and_no_trace_of_the_build),
      SHELL_TEST(a_plugin_exports_its_entry_alone),
      SHELL_TEST(each_header_stands_alone_in_c99_and_cxx),
      SHELL_TEST(the_example_builds_outside_and_runs),
      SHELL_TEST(a_changed_include_is_rebuilt_and_nothing_else),
      SHELL_TEST(diagnostics_come_once_and_undefined_functions_by_name),
      SHELL_TEST(without_clang_only_the_source_is_embedded),
      SHELL_TEST(ready_made_modules_need_no_clang),
      SHELL_TEST(the_version_is_checked),
      SHELL_TEST(wrong_arguments_fail_at_configure_time),
      SHELL_TEST(a_cxx_library_of_another_folder_hides_a_ready_made_module),
#ifdef HAVE_PTX
      SHELL_TEST(what_cannot_be_ptx_is_left_to_the_source_unless_asked_for),
#endif
  };
  return cmocka_run_group_tests(tests, install, NULL);
}
