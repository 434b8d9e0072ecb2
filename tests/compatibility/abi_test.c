// scripts/abi, on a small library that has one of each thing that Wherry's has.
#include "tools/shell.h"

#define ABI "\"$SOURCE/scripts/abi\" --clang \"$CLANG\" --include . --baseline base ./lib.so "
#define LINK                                                                                       \
  "$CC -shared -fPIC -nostdlib lib.c -o lib.so -Wl,-soname,${SONAME:-lib.so.0}"                    \
  " ${MAP--Wl,--version-script=map};"
#define EDIT(script) "sed -i '" script "' wherry/all.h;"

static void record(void) {
  expect(0, "mkdir wherry; : >wherry/other.h");
  put_file("wherry/all.h",
           "#define WHR_VERSION_MAJOR 0\n#define WHR_VERSION_MINOR 1\n#define WHR_VERSION_PATCH 0\n"
           "#define WHR_LIMIT 128\n#define WHR_PLUGIN_ABI_REVISION 0\n"
           "typedef enum whr_flags { WHR_A = 1 << 0, WHR_B, /*flag*/ } whr_flags;\n"
           "typedef struct whr_desc { size_t struct_size; int a, b; char c; /*desc*/ } whr_desc;\n"
           "typedef struct whr_pair { char kind; /*gap*/ long value; /*pair*/ } whr_pair;\n"
           "struct whr_step { union { long n; struct { int x, y; } at; /*union*/ } as; };\n"
           "struct whr_plugin { size_t struct_size; /*first*/ int (*run)(int); /*last*/ };\n"
           "static inline int whr_helper(int n) { return n; }\n"
           "int whr_call(const whr_desc *desc);\nint whr_spare(void);\n");
  put_file("lib.c", "int whr_call(void) { return 0; }\nint whr_spare(void) { return 0; }\n");
  put_file("map", "WHERRY_0.1 { global: whr_*; local: *; };\n");
  expect(0, LINK ABI "--update --force; if grep -F \"$PWD\" base; then exit 1; fi");
}

static void growth_passes_and_is_guarded_once_recorded(void **state) {
  (void)state;
  record();
  expect(0, "cp wherry/all.h old.h; echo 'int whr_new(void);' >>wherry/all.h;"
            "echo 'int whr_new(void) { return 0; }' >>lib.c;" EDIT(
                "s|/.flag./|WHR_C = 4|; s|/.desc./|long d;|; s|/.last./|void (*stop)(void);|;"
                "s|/.union./|struct { int z; } to;|; s|int n) { return n|int m) { return m|;"
                "s|REVISION 0|REVISION 1|") LINK ABI "--update");
  expect_complaint(1, "cp old.h wherry/all.h;" ABI, "field whr_plugin.stop is gone");
}

static void each_break_is_named_and_is_not_recorded(void **state) {
  (void)state;
  record();
  expect(1, "cp base before; rm wherry/other.h; sed -i /whr_spare/d lib.c; SONAME=lib.so.1;" EDIT(
                "s|128|64|; s|WHR_B,|WHR_X, WHR_B,|; s|int a, b|int b, a|; s|/.desc./|char d;|;"
                "s|/.gap./|char more;|; s|/.pair./|long rest;|; s|/.union./|long wide[2];|;"
                "s|int x, y|int y, x|; s|/.first./|void *early;|; s|run)(int)|run)(long)|;"
                "s|helper(int|helper(long|; s|const whr_desc|whr_desc|") LINK ABI "--update");
  static const char *const expected[] = {
      "macro WHR_LIMIT was '128' and is '64'",
      "constant WHR_B was '2 in whr_flags' and is '3 in whr_flags'",
      "field whr_desc.a was '8+4 int' and is '12+4 int'",
      "field whr_desc.d lies within the old struct_size",
      "field whr_pair.more is new in a struct that cannot grow",
      "size whr_pair was '16' and is '24'",
      "size whr_step was '8' and is '16'",
      "field whr_step.as.at.x was '0+4 int' and is '4+4 int'",
      "field whr_plugin.run was '8+8 int (*)(int)' and is '16+8 int (*)(long)'",
      "field whr_plugin.early is new, so WHR_PLUGIN_ABI_REVISION must rise",
      "inline whr_helper was 'int (int)' and is 'int (long)'",
      "function whr_call was",
      "function whr_spare is declared but not exported",
      "export whr_spare is gone",
      "header wherry/other.h is gone",
      "soname was",
  };
  for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
    assert_holds(complained, expected[i]);
  expect(0, "cmp base before");
}

static void exports_need_the_version_of_their_release(void **state) {
  (void)state;
  record();
  expect_complaint(1, "MAP=;" LINK ABI "--update --force", "whr_call has no symbol version");
  expect_complaint(
      1, "echo 'int whr_new(void) { return 0; }' >>lib.c;" EDIT("s|MINOR 1|MINOR 2|") LINK ABI,
      "whr_new is new, so it needs a newer symbol version than WHERRY_0.1");
  expect(0, "echo 'WHERRY_0.2 { whr_new; } WHERRY_0.1;' >>map;" LINK ABI);
}

static void a_missing_baseline_is_a_failure(void **state) {
  (void)state;
  record();
  expect_complaint(1, ": >base;" ABI, "is not a baseline");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SHELL_TEST(growth_passes_and_is_guarded_once_recorded),
      SHELL_TEST(each_break_is_named_and_is_not_recorded),
      SHELL_TEST(exports_need_the_version_of_their_release),
      SHELL_TEST(a_missing_baseline_is_a_failure),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
