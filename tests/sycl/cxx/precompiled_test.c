// The header cache of wherry-c++. Most tests have a small <sycl/sycl.hpp> of their own, to be quick
// and to be able to change it.
#include "tools/shell.h"

#include <stdio.h>
#include <string.h>

#define SETUP "export WHERRY_HEADER_CACHE_DIR=\"$PWD/cache\"; unset SOURCE_DATE_EPOCH;"
#define CXX "wherry-c++ -isystem \"$PWD/s y\\$'s\" "
#define HEADER "s y$'s/sycl/sycl.hpp"
#define INCLUDE "#include <sycl/sycl.hpp>\n"
#define SMALL_TEST(name) cmocka_unit_test_setup_teardown(name, put_small_header, leave_folder)

static int put_small_header(void **state) {
  int result = enter_folder(state);
  expect(0, "mkdir -p \"s y\\$'s/sycl\" late early");
  put_file(HEADER, "#pragma once\n"
                   "#include <part.h>\n"
                   "#if __has_include(<optional.h>)\n"
                   "constexpr int value = 7;\n"
                   "#elif defined CHOICE // not COMMENTED\n"
                   "constexpr int value = CHOICE;\n"
                   "#else\n"
                   "constexpr int value = part;\n"
                   "#endif\n"
                   "[[deprecated]] void old();\n");
  put_file("s y$'s/part.h", "constexpr int part = 1;\n");
  put_file("k.cpp", INCLUDE "static_assert(value == WANTED);\n");
  return result;
}

// `outcome` is what -v says of the header.
static void check(const char *before, const char *options, int wanted, const char *outcome) {
  char command[1024], text[128];
  (void)snprintf(command, sizeof command, SETUP "%s " CXX "-v -fsyntax-only k.cpp -DWANTED=%d %s",
                 before, wanted, options);
  (void)snprintf(text, sizeof text, "k.cpp, host: precompiled header %s", outcome);
  expect_complaint(0, command, text);
  // A stale header would fail the assertion, and the plain parse would hide that.
  assert_null(strstr(complained, "errors are shown"));
}

static void options_that_the_headers_cannot_see_share_one(void **state) {
  (void)state;
  check("", "", 1, "made");
  check("", "-DOTHER -DCOMMENTED -Ilate -Imissing -Wall -g -MD", 1, "found");
  check("", "-DCHOICE=2", 2, "made");
  check("", "-DCHOICE=3", 3, "made");
  check("", "-DCHOICE=2 -Ilate", 2, "found");
  check("", "-std=c++20", 1, "made");
}

static void any_change_to_what_is_read_makes_another(void **state) {
  (void)state;
  check("", "", 1, "made");
  check("touch -d yesterday s\\ y*/part.h;", "", 1, "found");
  // Of the same size and time, which is all that clang would compare.
  check("cp -p s\\ y*/part.h old; sed -i s/1/2/ s\\ y*/part.h; touch -r old s\\ y*/part.h;", "", 2,
        "made");
  check("touch s\\ y\\$\\'s/optional.h;", "", 7, "made");
  check("rm s\\ y*/optional.h;", "", 2, "found");
  check("touch late/optional.h;", "-Ilate", 7, "made");
  check("CPLUS_INCLUDE_PATH=late", "", 7, "made");
  check("echo 'constexpr int part = 4;' >early/part.h;", "-Iearly", 4,
        "not used: 'early/part.h' is not a system header");
}

static void only_what_cannot_matter_may_come_before_the_header(void **state) {
  (void)state;
  put_file("late/guarded.h",
           "#ifndef GUARD\n#define GUARD\n#include <stddef.h>\n" INCLUDE "#endif");
  put_file("sizes.h", "#pragma once\n#define SIZE \\\n 4\n");
  put_file("choice.h", "#define CHOICE 5\n");
  static const struct {
    const char *start, *options;
    int wanted;
    const char *outcome;
  } cases[] = {
      {"/* a\n*/ // b\n#include <cstddef>\n#include \"sizes.h\"\n" INCLUDE, "", 1, "made"},
      {"#include \"guarded.h\"\n", "-Ilate", 1, "found"},
      {"#include \"guarded.h\"\nconstexpr int value = 6;\n", "-Ilate -DGUARD", 6, "not used"},
      {"#include \"choice.h\"\n" INCLUDE, "", 5, "not used: the macro 'CHOICE' comes first"},
      {"#include <cstddef>\n" INCLUDE, "-Iearly", 5, "not used"},
      {INCLUDE, "-include choice.h", 5, "not used: the front end has the option '-include'"},
      {"#if 0\n" INCLUDE "#endif\nconstexpr int value = 6;\n", "", 6, "not used"},
      {"namespace inner {\n" INCLUDE "}\nusing inner::value;\n", "", 1, "not used"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    char text[256];
    (void)snprintf(text, sizeof text, "%sstatic_assert(value == WANTED);\n", cases[i].start);
    put_file("k.cpp", text);
    check("cp choice.h early/cstddef;", cases[i].options, cases[i].wanted, cases[i].outcome);
  }
}

static void messages_and_dependencies_are_those_of_a_plain_parse(void **state) {
  (void)state;
  put_file("own.cpp", INCLUDE "void f() { int idle; }\n");
  put_file("pointing.cpp", INCLUDE "void f() { old(); }\n");
  put_file("wrong.cpp", INCLUDE "int value;\n");
  expect(0, SETUP "for on in 0 1; do WHERRY_HEADER_CACHE=$on " CXX "-Wall -fsyntax-only -MD -MP "
                  "-fdiagnostics-show-note-include-stack own.cpp pointing.cpp wrong.cpp 2>$on || "
                  "cat own.d pointing.d >>$on; done; cmp 0 1; test -d cache; cat 1");
  assert_holds(printed, "unused variable");
  assert_holds(printed, "included from pointing.cpp:1");
  assert_holds(printed, "redefinition of 'value'");
  assert_holds(printed, "part.h:\n");
}

static void compiles_that_miss_together_make_it_once(void **state) {
  (void)state;
  expect(0, SETUP "export WHERRY_DISK_CACHE_WAIT=600; for i in 1 2 3 4; do " CXX
                  "-v -fsyntax-only k.cpp -DWANTED=1 2>log$i & done; wait;"
                  "test $(cat log? | grep -c 'header made') = 1;"
                  "test $(cat log? | grep -c 'header found') = 3");
}

static void a_fault_is_a_miss_or_a_plain_parse(void **state) {
  (void)state;
  check("", "", 1, "made");
  check("for file in cache/*.whr; do echo >>$file; done;", "", 1, "made");
  check("WHERRY_HEADER_CACHE_MAX_BYTES=1M", "", 1, "not used: the header cache needs 64 MiB");
  check("WHERRY_HEADER_CACHE_DIR=k.cpp/below", "", 1, "not used: cannot open");
  check("chmod go+w cache;", "", 1, "not used: '");
  assert_holds(complained, "is not trusted");
  // This one only compiles as a part of its source.
  put_file(HEADER, "constexpr int value = 1; namespace open {\n");
  put_file("k.cpp", INCLUDE "}\n");
  check("chmod go-w cache;", "", 1, "not used: <sycl/sycl.hpp> does not compile alone");
  check("", "", 1, "not used: it could not be made or kept within the last hour");
}

static void the_cache_is_bounded_shown_purged_and_turned_off(void **state) {
  (void)state;
  expect(0, SETUP "WHERRY_HEADER_CACHE=off " CXX "-fsyntax-only k.cpp -DWANTED=1; test ! -e cache");
  expect_complaint(1, "WHERRY_HEADER_CACHE=maybe " CXX "-fsyntax-only k.cpp -DWANTED=1",
                   "WHERRY_HEADER_CACHE='maybe'");
  check("mkdir -m 700 cache; truncate -s 64M cache/0123456789abcdef0123456789abcdef.whr;"
        "touch -d yesterday cache/*; WHERRY_HEADER_CACHE_MAX_BYTES=64M",
        "", 1, "made");
  assert_string_equal(json_at(expect_json(0, SETUP "wherry cache --json"), "headers.entries"), "2");
  expect(0, SETUP "wherry cache list --headers; wherry cache purge --headers; rmdir cache");
  assert_holds(printed, "precompiled form of <sycl/sycl.hpp>");
  assert_holds(printed, "removed 2 entries");
}

// N is also the name of template parameters, in the header and in the complex functions.
static void the_real_header_gives_the_same_object_either_way(void **state) {
  (void)state;
  put_file("k.cpp", "#include <complex>\n"
                    "#include <CL/sycl.hpp>\n"
                    "void run(sycl::queue &q, sycl::buffer<float> &data, float *sum) {\n"
                    "  q.submit([&](sycl::handler &h) {\n"
                    "    sycl::accessor in(data, h);\n"
                    "    h.parallel_for(data.get_range(), [=](auto i) {\n"
                    "      assert(sum);\n"
                    "      sum[i] = std::exp(std::complex<float>(in[i], N)).real();\n"
                    "    });\n"
                    "  });\n"
                    "}\n");
  expect(0, SETUP "WHERRY_HEADER_CACHE=0 wherry-c++ -c -MD -DN=4 k.cpp;"
                  "mv k.o plain.o; mv k.d plain.d;"
                  "wherry-c++ -v -c -MD -DN=4 k.cpp; cmp k.o plain.o; cmp k.d plain.d");
  assert_holds(complained, "host: precompiled header made");
  assert_holds(complained, "device: precompiled header made");
  assert_null(strstr(complained, "not used"));
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      SMALL_TEST(options_that_the_headers_cannot_see_share_one),
      SMALL_TEST(any_change_to_what_is_read_makes_another),
      SMALL_TEST(only_what_cannot_matter_may_come_before_the_header),
      SMALL_TEST(messages_and_dependencies_are_those_of_a_plain_parse),
      SMALL_TEST(compiles_that_miss_together_make_it_once),
      SMALL_TEST(a_fault_is_a_miss_or_a_plain_parse),
      SMALL_TEST(the_cache_is_bounded_shown_purged_and_turned_off),
      SHELL_TEST(the_real_header_gives_the_same_object_either_way),
  };
  if (argc > 1) cmocka_set_test_filter(argv[1]);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
