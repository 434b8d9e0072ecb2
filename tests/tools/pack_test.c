// wherry pack. $SAMPLE is sample.cl, and $SAMPLE_SPV its SPIR-V.
#include "image/fatbin.h"
#include "tools/shell.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>

#define PTX(target, parameters)                                                                    \
  "// a comment\n.version 7.8\n.target " target "\n.address_size 64\n.entry scale(" parameters     \
  ") { ret; }\n"
#define PARAMETERS ".param .u64 .ptr .global a, .param .f64 b, .param .u64 .ptr .shared c"

static void put_samples(void) {
  expect(0, "cp \"$SAMPLE\" k.cl; cp \"$SAMPLE_SPV\" k.spv");
  put_file("k.ptx", PTX("sm_70", PARAMETERS));
}

static const cJSON *variants(void) {
  const cJSON *images = cJSON_GetObjectItem(expect_json(0, "wherry inspect --json out"), "images");
  return cJSON_GetObjectItem(cJSON_GetArrayItem(images, 0), "variants");
}

// Has clang preprocess the source variant of "out" where no included file is in reach.
static void preprocess(int code, const char *command) {
  void *data = NULL;
  size_t size = 0;
  whr_fatbin fatbin;
  assert_int_equal(whr_file_read("out", &data, &size), WHR_OK);
  assert_int_equal(whr_fatbin_read(data, size, &fatbin), WHR_OK);
  expect(0, "mkdir -p alone");
  put_file("alone/source", fatbin.variants[0].code);
  whr_fatbin_free(&fatbin);
  free(data);
  expect(code, command);
}
#define PREPROCESS(options) "cd alone; \"$CLANG\" -x cl -E -P -Werror " options " source"

static void files_of_one_stem_become_siblings(void **state) {
  (void)state;
  put_samples();
  put_file("k.bin", "a driver's own");
  expect(0, "wherry pack -o out k.spv k.ptx k.cl --options '-cl-mad-enable' --native 'a b=k.bin'");
  const cJSON *all = variants();
  assert_string_equal(json_at(all, "0.arch"), "\"a b\"");
  assert_string_equal(json_at(all, "0.kernels.0.name"), "\"scale\"");
  assert_string_equal(json_at(all, "1.format"), "\"spirv\"");
  assert_string_equal(json_at(all, "1.options"), "\"\"");
  assert_string_equal(json_at(all, "2.arch"), "\"sm_70\"");
  assert_string_equal(json_at(all, "3.unit"), "\"k\"");
  assert_string_equal(json_at(all, "3.options"), "\"-cl-mad-enable\"");
  assert_string_equal(json_at(all, "4"), "absent");
}

static void content_outranks_the_extension(void **state) {
  (void)state;
  put_samples();
  expect(0, "cp k.spv a.cl; cp k.ptx a.spv; cp k.cl a; wherry pack -o out a.cl a.spv a");
  const cJSON *all = variants();
  assert_string_equal(json_at(all, "0.format"), "\"spirv\"");
  assert_string_equal(json_at(all, "1.format"), "\"ptx\"");
  assert_string_equal(json_at(all, "2.format"), "\"opencl-c\"");
}

static void packing_fat_binaries_equals_packing_their_files(void **state) {
  (void)state;
  put_samples();
  expect(0, "wherry pack -o a k.spv k.ptx; wherry pack -o b k.cl; wherry pack -o joined a b;"
            "wherry pack -o direct \"$PWD/k.spv\" k.ptx \"$PWD/k.cl\"; cmp joined direct");
}

static void a_kernel_defined_twice_is_refused(void **state) {
  (void)state;
  put_samples();
  put_file("new.ptx", PTX("sm_90", PARAMETERS));
  expect(0, "cp k.spv other.spv; cp k.ptx other.ptx; wherry pack -o out k.ptx new.ptx");
  expect_complaint(1, "wherry pack -o out k.spv other.spv",
                   "'k.spv' and 'other.spv' both define kernel 'scale' as spirv");
  expect_complaint(1, "wherry pack -o out k.ptx other.ptx", "as ptx for sm_70");
}

static void siblings_that_disagree_are_refused(void **state) {
  (void)state;
  put_samples();
  put_file("k.ptx", PTX("sm_70", ".param .u64 .ptr .global a"));
  expect_complaint(1, "wherry pack -o out k.spv k.ptx", "'scale': 3 arguments against 1");
  expect_complaint(1,
                   "sed 's/double factor/float factor/' \"$SAMPLE\" >k.cl;"
                   "wherry pack -o out k.spv k.cl",
                   "argument 1 has 4 bytes against 8");
  expect_complaint(1,
                   "sed 's/local int/global int/' \"$SAMPLE\" >k.cl; wherry pack -o out k.spv k.cl",
                   "argument 2 is of kind pointer against local");
  expect_complaint(1, "sed 's/8, 2/8, 4/' \"$SAMPLE\" >k.cl; wherry pack -o out k.spv k.cl",
                   "dimension 1 is 4 against 2");
  expect_complaint(1, "sed s/scale/zoom/ \"$SAMPLE\" >k.cl; wherry pack -o out k.spv k.cl",
                   "only they define kernel 'scale'");
  expect_complaint(1,
                   "cp \"$SAMPLE\" k.cl; echo 'kernel void more(void) {}' >>k.cl;"
                   "wherry pack -o out k.spv k.cl",
                   "they lack kernel 'more'");
  expect(0, "test ! -e out; wherry pack --trust-siblings -o out k.spv k.cl");
}

static void bad_input_is_named_and_the_output_kept(void **state) {
  (void)state;
  static const char *const names[] = {"cut.spv",  "cut.fatbin", "text.spv",  "text.ptx", "nul.cl",
                                      "empty.cl", "notes.txt",  "absent.cl", "folder"};
  put_samples();
  expect(0, "wherry pack -o out k.cl; cp out before; head -c 99 k.spv >cut.spv;"
            "head -c 99 out >cut.fatbin; echo words | tee text.spv text.ptx >notes.txt;"
            "printf 'kernel\\0;' >nul.cl; : >empty.cl; mkdir folder");
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    assert_int_equal(setenv("NAME", names[i], 1), 0);
    expect_complaint(1, "wherry pack -o out k.ptx \"$NAME\"", names[i]);
    expect(0, "cmp out before; test -z \"$(find . -name '*.tmp')\"");
  }
  expect_complaint(1, "wherry pack -o out --native x=notes.txt", "its kernels are unknown");
  expect_complaint(1, "wherry pack -o absent/out k.cl", "cannot write 'absent/out'");
  expect_complaint(1, "wherry pack -o /dev/full k.cl", "No space left");
}

static void paths_may_hold_anything_that_make_can_be_told(void **state) {
  (void)state;
  expect(
      0, MAKE_ODD_FOLDER
      "ODD=\"$ODD/x:y\\\\ z\"; mkdir \"$ODD\"; cp \"$SAMPLE\" \"$ODD/h.h\";"
      "echo '#include <h.h>' >\"$ODD/k.CL\"; unset MAKEFLAGS;"
      "wherry pack -o 'o t' --depfile rule -I \"$ODD\" \"$ODD/k.CL\"; wherry inspect 'o t';"
      "printf '\\t:\\n' >>rule; make -qf rule; if make -qf rule -W \"$ODD/h.h\"; then exit 1; fi");
  assert_holds(printed, "kernel scale(");
  expect(0, "cp \"$SAMPLE\" 'two\nlines'; wherry pack -o out two?lines");
  expect_complaint(1, "wherry pack -o out --depfile rule two?lines", "has a line end");
}

static void text_packs_to_the_same_bytes_however_it_was_saved(void **state) {
  (void)state;
  expect(0, "mkdir saved; cp \"$SAMPLE\" k.cl; wherry pack -o out k.cl;"
            "{ printf '\\357\\273\\277'; sed 's/$/\\r/' k.cl; } >saved/k.cl;"
            "wherry pack -o other saved/k.cl; cmp out other");
  expect_complaint(1, "iconv -f UTF-8 -t UTF-16 k.cl >k.txt; wherry pack -o out k.txt",
                   "'k.txt': it is UTF-16");
}

static void an_input_is_never_overwritten(void **state) {
  (void)state;
  put_file("k.h", "// kept\n");
  put_file("k.cl", "#include \"k.h\"\nkernel void k(void) {}\n");
  expect(0, "cat k.h k.cl >before; ln -s k.cl link");
  expect_complaint(1, "wherry pack -o k.cl k.cl", "is an input");
  expect_complaint(1, "wherry pack -o link k.cl", "is an input");
  expect_complaint(1, "wherry pack -o k.h k.cl", "is an input");
  expect_complaint(1, "wherry pack -o out --depfile k.cl k.cl", "is an input");
  expect(0, "cat k.h k.cl | cmp - before");
}

static void inlined_source_preprocesses_as_the_original(void **state) {
  (void)state;
  expect(0, "mkdir -p 'in c/deep'");
  put_file("in c/deep/guarded.h", "// about\n#ifndef G\n#define G\n#include \"../once.h\"\n"
                                  "constant int guarded = __LINE__;\n#endif\n");
  put_file("in c/once.h", "\xef\xbb\xbf#pragma once\r\n#include <deep/guarded.h>\r\n"
                          "constant int once = __LINE__;");
  put_file("table.h", "ROW(1) ROW(2)\n");
  put_file("k.cl", "#if 0\n#include \"once.h\"\n#endif\n"
                   "  #  include /* c */ \"once.h\" /* spans\nlines */\n"
                   "#include \\\n<deep/guarded.h>\n#include \"once.h\"\n"
                   "/*\n#include \"in a comment\"\n*/\n// so is \\\n#include \"this\"\n"
                   "constant char text[] = \"/*\" TEXT; constant int a[] = {\n"
                   "#define ROW(n) n,\n#include \"table.h\"\n#undef ROW\n"
                   "#define ROW(n) -n,\n#include \"table.h\"\nFLAG, __LINE__};\n"
                   "kernel void k(void) {}\n");
  expect(0,
         "set -- -I 'in c' -DFLAG '-DTEXT=\"a  b\"'; wherry pack -o out --depfile rule \"$@\" k.cl;"
         "\"$CLANG\" -x cl -E -P \"$@\" k.cl | tr -d ' \\n' >wanted; cat rule");
  assert_holds(printed, "out: \\\n  k.cl \\\n  in\\ c/once.h \\\n  in\\ c/deep/guarded.h");
  preprocess(0, PREPROCESS("") " | tr -d ' \\n' | cmp - ../wanted");
}

static void an_include_that_cannot_be_inlined_fails_where_it_is_reached(void **state) {
  (void)state;
  put_file("k.cl", "\n#include \"absent.h\"\n");
  expect_complaint(1, "wherry pack -o out k.cl", "k.cl:2: cannot inline 'absent.h'");
  put_file("k.cl", "#include NAME\n");
  expect_complaint(1, "wherry pack -o out k.cl", "a macro gives the name");
  put_file("k.cl", "#include \"k.cl\"\n");
  expect_complaint(1, "wherry pack -o out k.cl", "it includes itself");
  put_file("k.cl", "#ifdef HOST\n#include <host.h>\n#endif\nkernel void k(void) {}\n");
  expect(0, "wherry pack -o out k.cl");
  preprocess(0, PREPROCESS(""));
  preprocess(1, PREPROCESS("-DHOST"));
  assert_holds(complained, "could not inline 'host.h'");
}

static void a_definition_cannot_add_lines(void **state) {
  (void)state;
  put_samples();
  expect_complaint(1, "wherry pack -o out -D 'A=1\n#error' k.cl", "on one line");
  expect_complaint(1, "wherry pack -o out -D 'A=1\\' k.cl", "on one line");
  expect_complaint(1, "wherry pack -o out -D =1 k.cl", "NAME=VALUE");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SHELL_TEST(files_of_one_stem_become_siblings),
      SHELL_TEST(content_outranks_the_extension),
      SHELL_TEST(packing_fat_binaries_equals_packing_their_files),
      SHELL_TEST(a_kernel_defined_twice_is_refused),
      SHELL_TEST(siblings_that_disagree_are_refused),
      SHELL_TEST(bad_input_is_named_and_the_output_kept),
      SHELL_TEST(paths_may_hold_anything_that_make_can_be_told),
      SHELL_TEST(text_packs_to_the_same_bytes_however_it_was_saved),
      SHELL_TEST(an_input_is_never_overwritten),
      SHELL_TEST(inlined_source_preprocesses_as_the_original),
      SHELL_TEST(an_include_that_cannot_be_inlined_fails_where_it_is_reached),
      SHELL_TEST(a_definition_cannot_add_lines),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
