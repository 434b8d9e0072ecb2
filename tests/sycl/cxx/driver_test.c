// wherry-c++ as a user runs it. $HERE is this folder.
#include "tools/shell.h"

#include <stdio.h>

#define CXX "wherry-c++ -I\"$HERE\" "
#define WITH_TMP "mkdir -p tmp; export TMPDIR=\"$PWD/tmp\";"
#define NO_TMP "; rmdir tmp"
#define MODULES(file) "wherry inspect " file " | grep -c 'spirv.*unit'"

static void put_source(const char *path, const char *before, const char *body) {
  char text[2048];
  (void)snprintf(text, sizeof text,
                 "#include \"launch.hpp\"\n%s\nint main(int n, char **) {\nrig d;\n%s\n}\n", before,
                 body);
  put_file(path, text);
}

#define PRINT(expression) "printf(\"%d\", d.value_of([=] { return " expression "; }));\n"

static void sources_objects_and_response_files_make_a_program(void **state) {
  (void)state;
  expect(0, "mkdir 'a b'");
  put_source("a b/main.cpp", "extern \"C\" int in_c(void); int plain();",
             "n = in_c() + plain();" PRINT("n + sizeof WORDS"));
  put_file("a b/in.c", "int in_c(void) { int class = 30; return class; }\n");
  put_file("plain.cpp", "int plain() { return 400; }\n");
  put_file("inner", "'a b/main.cpp' a\\ b/in.c -DWORDS='\"x $y\"'");
  put_file("outer",
           "-fsycl -fsycl-unnamed-lambda -fsycl-targets=spir64_x86_64 -sycl-std=2020\n"
           "-fsycl-targets=intel_gpu_pvc -xHost -fp-model fast -qopt-report=3 -qopenmp-simd\n"
           "-Xsycl-target-backend '-march=avx2' --gcc-toolchain= -ffast-math -march=native\n"
           "-std=c++20 -O3 -g -Wall -Wextra -Wpedantic -Werror @inner plain.o -lsycl");
  expect(0, WITH_TMP "c++ -c plain.cpp;" CXX "@outer -o 'my app' 2>log;"
                     "test ! -s log;"
                     "test \"$('./my app')\" = 435; test $(" MODULES("'my app'") ") = 1" NO_TMP);
}

static void an_object_is_the_same_wherever_it_is_built(void **state) {
  (void)state;
  put_source("k.cpp", "", PRINT("n"));
  expect(0, "for folder in one other; do mkdir $folder; cp k.cpp $folder;" CXX
            "-c \"$PWD/$folder/k.cpp\" -o $folder/k.o; done; cmp one/k.o other/k.o;"
            "wherry inspect one/k.o | grep -F 'kernel lambda in rig::value_of<'");
}

static void the_split_decides_the_number_of_modules(void **state) {
  (void)state;
  put_source("k.cpp", "", PRINT("n") PRINT("n + 1") PRINT("int(n * 0.3)"));
  expect(0, "for pair in auto:2 per_kernel:3 per_source:1; do " CXX
            "-fsycl-device-only -fsycl-device-code-split=${pair%:*} k.cpp;"
            "test $(" MODULES("k.fatbin") ") = ${pair#*:}; done;"
                                          "wherry inspect k.fatbin | grep -F 'spirv 1.2'");
}

static void contraction_follows_the_option(void **state) {
  (void)state;
  put_source("k.cpp", "", "float x = n;" PRINT("int(x * x + x)"));
  expect(0, CXX "-fsycl-device-only -S k.cpp -o - | grep -c 'call.*_mad';" CXX
                "-fsycl-device-only -S k.cpp -ffp-contract=off; grep fmul k.ll;"
                "if grep _mad k.ll; then exit 1; fi");
}

// The shortcut works from the first id of the group.
static void narrowed_ids_are_left_alone_on_request(void **state) {
  (void)state;
  put_source("k.cpp", "#include <sycl/detail/device.hpp>",
             "int *p = &n;" PRINT("p[int(sycl::detail::global_id<1>()[0])]"));
  expect(0, CXX "-fsycl-device-only -S k.cpp; grep WorkgroupId k.ll;" CXX
                "-fsycl-device-only -S k.cpp -fno-sycl-id-queries-fit-in-int;"
                "grep GlobalInvocationId k.ll; if grep WorkgroupId k.ll; then exit 1; fi");
}

static void make_learns_the_headers_of_both_passes(void **state) {
  (void)state;
  put_source("k.cpp",
             "#ifdef __SYCL_DEVICE_ONLY__\n#include \"device.h\"\n#else\n#define VALUE 0\n#endif",
             PRINT("VALUE"));
  put_file("Makefile", "CPPFLAGS = -MMD -MP -I'$(HERE)'\n"
                       "app: k.o ; $(CXX) $^ -o $@\n"
                       "-include k.d\n");
  expect(0, "unset MAKEFLAGS; echo '#define VALUE 8' >device.h; make CXX=wherry-c++; make -q;"
            "test $(./app) = 8; if make -q -W device.h; then exit 1; fi;" CXX
            "-MM k.cpp | grep '^k.o: k.cpp';" CXX "-E k.cpp | grep 'return 0; }'");
}

static void a_diagnostic_appears_once(void **state) {
  (void)state;
  put_source("warns.cpp", "", "d.value_of([] { int idle; return 1; }); return n;");
  put_source("fails.cpp", "", PRINT("missing"));
  put_source("device.cpp", "#ifdef __SYCL_DEVICE_ONLY__\n#error for devices\n#endif", PRINT("n"));
  expect(0, WITH_TMP
         "if " CXX "-Wall -c warns.cpp fails.cpp device.cpp 2>log; then exit 1; fi;"
         "for text in 'warning: unused' 'error: use of undeclared' 'error: for dev'; do"
         " test $(grep -c \"$text\" log) = 1; done; test \"$(echo *.o)\" = warns.o" NO_TMP);
}

static void a_source_without_kernels_needs_no_device_pass(void **state) {
  (void)state;
  put_file("k.cpp", "#ifdef __SYCL_DEVICE_ONLY__\n#error\n#endif\nint main() {}\n");
  expect(0, CXX "k.cpp; ./a.out; if ldd a.out | grep libwherry; then exit 1; fi;" CXX
                "-std=c++11 -x c++ - <k.cpp; wherry-c++ -fsycl --version | grep wherry-c++");
}

static void what_a_device_cannot_do_is_named(void **state) {
  (void)state;
  put_source("k.cpp",
             "#include <assert.h>\n"
             "int elsewhere(float), counter; extern const int far;\n"
             "int helper(int n) { return elsewhere(n); }\n"
             "int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
             "const int row[] = {1, 2}, *const inner[] = {row, row + 1};\n"
             "struct shape { virtual int sides() const; } *any;\n",
             "auto *s = any; d.value_of<class thrower>([=] { if (n) throw 1; return 0; });" PRINT(
                 "*new int(n)") PRINT("helper(n)") PRINT("fib(n)") PRINT("counter + far")
                 PRINT("s->sides()") PRINT("*inner[n]") PRINT("(n ? helper : fib)(n)")
                     PRINT("assert(n), 1") PRINT("putchar(n)")
                         PRINT("int((unsigned __int128)n * n * n * n * n >> 70)"));
  static const char *const complaints[] = {
      "kernel 'thrower'",
      "cannot throw exceptions",
      "'operator new(unsigned long)'",
      "'elsewhere(float)': it is not defined",
      "in 'helper(int)'",
      "'fib(int)': kernels cannot use recursion",
      "variable 'counter'",
      "variable 'far'",
      "virtual call",
      "constant 'inner'",
      "takes the address of 'helper(int)'",
      "assert in a kernel needs <sycl/sycl.hpp>",
      "sycl::stream",
      "__int128",
      "launch.hpp:",
  };
  expect(1, CXX "-c k.cpp");
  for (size_t i = 0; i < sizeof complaints / sizeof *complaints; i++)
    assert_holds(complained, complaints[i]);
}

static void the_library_s_own_assertions_are_no_obstacle(void **state) {
  (void)state;
  put_source("k.cpp", "#define _GLIBCXX_ASSERTIONS 1\n#include <array>",
             "std::array<int, 3> a = {4, 5, 6};" PRINT("a[n] + a.at(2)"));
  expect(0, CXX "-O0 -g -fstack-protector-all k.cpp; test $(./a.out) = 11");
}

static void instrumentation_is_for_the_host_alone(void **state) {
  (void)state;
  put_source("k.cpp", "", PRINT("n + 1"));
  expect(0, "mkdir out;" CXX "-fsanitize=undefined --coverage -c k.cpp -o out/x.o 2>log;"
            "test ! -s log; test -s out/x.gcno; nm out/x.o | grep __ubsan");
}

static void expect_refusal(const char *before, const char *body, const char *text) {
  put_source("k.cpp", before, body);
  expect_complaint(1, ": >k.o;" CXX "-c k.cpp", text);
  expect(0, "test ! -e k.o");
}

#define ON_DEVICE(yes, no) "\n#ifdef __SYCL_DEVICE_ONLY__\n" yes "\n#else\n" no "\n#endif\n"

static void kernels_that_clash_or_differ_between_the_passes_are_refused(void **state) {
  (void)state;
  expect_refusal("class K;", "d.value_of<K>([] { return 1; }); d.value_of<K>([] { return 2; });",
                 "two kernels have the name 'K'");
  expect_refusal("", ON_DEVICE("", PRINT("1")) PRINT("2"), "equally often");
  expect_refusal("", "int m = 2;" PRINT(ON_DEVICE("n + m", "n")),
                 "differs between host and device");
  expect_refusal("", "float f = 2;" PRINT(ON_DEVICE("int(f)", "n")), "float at 8");
  expect_refusal("", "int m = 2;" PRINT(ON_DEVICE("m - n", "n - m")), "function m n");
}

static void captures_of_the_host_s_variables_are_refused(void **state) {
  (void)state;
  expect_refusal("", "d.run([&] { ++n; });", "holds a reference to the host's memory, 'int &'");
  expect_refusal("struct app { int m; void go(rig &d) { d.run([=] { ++m; }); } };", "app().go(d);",
                 "captures `this` without saying so");
}

static void what_would_be_ignored_is_refused(void **state) {
  (void)state;
  put_source("k.cpp", "#pragma clang diagnostic ignored \"-Wunknown-attributes\"",
             "d.run([]() [[using sycl: reqd_sub_group_size(-8)]] {});");
  expect_complaint(1, CXX "-w -c k.cpp", "k.cpp:5: reqd_sub_group_size takes sizes of 1 or more");
  expect_complaint(1, CXX "-fsycl-targets=spir64,amdgcn-amd-amdhsa k.cpp", "'amdgcn-amd-amdhsa'");
  expect_complaint(1, CXX "--offload-arch=sm_99 k.cpp", "'sm_99' is not one of NVIDIA's");
  expect_complaint(1, CXX "-fsycl-device-code-split=some k.cpp", "'some' is not");
  expect_complaint(1, CXX "k.cpp -o", "needs a value");
  expect_complaint(1, CXX "k.cpp -o ./k.cpp", "both a source and the output");
  expect_complaint(1, "echo @loop >loop;" CXX "@loop", "includes itself");
  expect_complaint(1, "WHERRY_CLANG=./none " CXX "k.cpp", "cannot run './none'");
}

static void a_failure_of_the_back_end_names_the_kernel(void **state) {
  (void)state;
  put_source(
      "k.cpp", "int __spirv_Nonsense(int);",
      PRINT("n") "d.value_of<class odd>([=] { return" ON_DEVICE("__spirv_Nonsense(n)", "n") ";});");
  expect_complaint(1, WITH_TMP CXX "-c k.cpp", "back end cannot compile kernel 'odd'");
  expect(0, "rmdir tmp");
}

static void a_signal_leaves_no_file(void **state) {
  (void)state;
  // The stand-in for clang says when it runs, and then waits to be stopped.
  put_file("slow", "#!/bin/sh\necho >\"$TMPDIR/junk\"; echo >started; exec sleep 600\n");
  expect(0, WITH_TMP "chmod +x slow; mkfifo started; : >k.cpp; WHERRY_CLANG=./slow " CXX
                     "-c k.cpp & read -r _ <started; kill $!; wait $! || code=$?;"
                     "test $code = 143" NO_TMP);
}

static void another_compiler_s_launch_says_what_to_do(void **state) {
  (void)state;
  put_source("k.cpp", "", PRINT("n"));
  expect_complaint(
      1, "c++ -std=c++17 -I\"$HERE\" -I\"$HERE/../../../include\" -c k.cpp;" CXX "k.o; ./a.out",
      "compile its source file with wherry-c++");
}

static void cmake_can_use_a_moved_prefix_either_way(void **state) {
  (void)state;
  put_source("k.cpp", "int by_clang();", "n = by_clang();" PRINT("n + FROM_TARGET"));
  put_file("plain.cpp", "int by_clang() {\n#ifdef __clang__\nreturn 10;\n#endif\nreturn 0; }\n");
  put_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.22)\n"
                             "project(Outside CXX)\n"
                             "add_executable(app k.cpp plain.cpp)\n"
                             "target_include_directories(app PRIVATE \"$ENV{HERE}\")\n"
                             "target_compile_definitions(app PRIVATE FROM_TARGET=3)\n"
                             "if(CMAKE_PREFIX_PATH)\n"
                             "  find_package(Wherry REQUIRED)\n"
                             "  add_sycl_to_target(TARGET app SOURCES k.cpp)\n"
                             "endif()\n"
                             "target_link_libraries(app m)\n");
  expect(0, "cmake --install \"$BUILD\" --prefix \"$PWD/first\"; mv first 'moved here';"
            "prefix=\"$PWD/moved here\"; ls \"$prefix/include/CL/sycl.hpp\";"
            "CXX=g++ cmake -B a -G Ninja -DCMAKE_PREFIX_PATH=\"$prefix\""
            "; cmake --build a;"
            "test $(a/app) = 3;"
            "cmake -B b -G 'Unix Makefiles' -DCMAKE_CXX_COMPILER=\"$prefix/bin/wherry-c++\";"
            "cmake --build b; test $(b/app) = 13; ldd b/app | grep -F \"$prefix\"");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SHELL_TEST(sources_objects_and_response_files_make_a_program),
      SHELL_TEST(an_object_is_the_same_wherever_it_is_built),
      SHELL_TEST(the_split_decides_the_number_of_modules),
      SHELL_TEST(contraction_follows_the_option),
      SHELL_TEST(narrowed_ids_are_left_alone_on_request),
      SHELL_TEST(make_learns_the_headers_of_both_passes),
      SHELL_TEST(a_diagnostic_appears_once),
      SHELL_TEST(a_source_without_kernels_needs_no_device_pass),
      SHELL_TEST(what_a_device_cannot_do_is_named),
      SHELL_TEST(the_library_s_own_assertions_are_no_obstacle),
      SHELL_TEST(kernels_that_clash_or_differ_between_the_passes_are_refused),
      SHELL_TEST(instrumentation_is_for_the_host_alone),
      SHELL_TEST(captures_of_the_host_s_variables_are_refused),
      SHELL_TEST(what_would_be_ignored_is_refused),
      SHELL_TEST(a_failure_of_the_back_end_names_the_kernel),
      SHELL_TEST(a_signal_leaves_no_file),
      SHELL_TEST(another_compiler_s_launch_says_what_to_do),
      SHELL_TEST(cmake_can_use_a_moved_prefix_either_way),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
