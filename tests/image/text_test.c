// Code as editors save it reads as the plain text does, or is refused with the cause.
#include "support.h"

#include "base/error.h"
#include "image/source/includes.h"

#include <unistd.h>

#define MARK "\xEF\xBB\xBF"

static const char ptx[] = "// whr.needs 1 32\n// a comment\n.version 7.0\n.target sm_70\n"
                          ".address_size 64\n.entry k(.param .u32 n) { ret; }\n";
static const char source[] = "#define T \\\n  int\n// kernel void a() {} \\\n kernel void b() {}\n"
                             "kernel void k(T n) {}\n";

static char *saved(const char *mark, const char *text, const char *line_end) {
  char *copy =
      (char *)bytes_join(bytes_copy(mark, strlen(mark)), 3 * strlen(text), bytes_copy("", 1)).data;
  for (char *to = copy + strlen(mark); *text; text++)
    to = *text == '\n' ? stpcpy(to, line_end) : mempcpy(to, text, 1);
  return copy;
}

static const struct {
  const char *mark, *line_end;
} forms[] = {{MARK, "\n"}, {"", "\r\n"}, {"", "\r"}, {MARK MARK, "\r\n"}};

static void a_mark_and_other_line_ends_change_no_byte_that_a_driver_gets(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT(forms); i++) {
    const char *text = saved(forms[i].mark, ptx, forms[i].line_end);
    const whr_variant *variant = read_one(pack_text(WHR_FORMAT_PTX, text));
    assert_string_equal(variant->code, ptx);
    assert_string_equal(variant->arch, "sm_70");
    expect_kernels(variant, "k(v4)/32");

    variant =
        read_one(pack_text(WHR_FORMAT_OPENCL_C, saved(forms[i].mark, source, forms[i].line_end)));
    assert_string_equal(variant->code, source);
    expect_kernels(variant, "k(v4)");
  }
  const char *marked = saved(MARK, ptx, "\r\n");
  assert_int_equal(whr_format_detect(marked, strlen(marked)), WHR_FORMAT_PTX);
}

static whr_status inline_with(const char *text, const char *header, whr_inlined *out_result) {
  const whr_inline_settings settings = {.file_count = 1, .files = &(whr_include){"h", header, 0}};
  return whr_inline(&settings, NULL, "main", text, out_result);
}

static void includes_are_inlined_alike_however_they_were_saved(void **state) {
  (void)state;
  static const char text[] =
      "// a\n#include \"h\"\n#include \\ \n <h>\n#if 0\n#include \"none\n#endif\n";
  static const char header[] = "#pragma once\nint once;\n";
  whr_inlined plain, other;
  assert_int_equal(inline_with(text, header, &plain), WHR_OK);
  assert_non_null(strstr(plain.text, "int once;"));
  assert_null(strstr(plain.text, "#include"));
  for (size_t i = 0; i < COUNT(forms); i++) {
    assert_int_equal(inline_with(saved(forms[i].mark, text, forms[i].line_end),
                                 saved(forms[i].mark, header, forms[i].line_end), &other),
                     WHR_OK);
    assert_string_equal(other.text, plain.text);
    free(other.text);
  }
  free(plain.text);
}

static void a_file_in_memory_is_found_by_any_path_to_it(void **state) {
  (void)state;
  char names[][16] = {"./a//h", "b/../h", "../lib/h", "/usr/h", "../../../../h"};
  whr_include files[COUNT(names)];
  for (size_t i = 0; i < COUNT(names); i++) files[i] = (whr_include){names[i], "", 0};
  const whr_inline_settings settings = {.file_count = COUNT(files), .files = files};
  assert_int_equal(chdir("/usr/bin"), 0);
  assert_int_equal(whr_inline_sort(COUNT(files), files), WHR_OK);
  static const char *const cases[][2] = {{"a/h", "a/h"},
                                         {"/usr/bin/a/./h", "a/h"},
                                         {"../bin/h", "h"},
                                         {"../h", "/usr/h"},
                                         {"/usr/lib/h", "../lib/h"},
                                         {"a/../../../../../h", "../../../../h"},
                                         {"/usr/bina/h", ""},
                                         {"b/h", ""},
                                         {"..", ""}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    const whr_include *found;
    assert_int_equal(whr_inline_find(&settings, cases[i][0], &found), WHR_OK);
    assert_string_equal(found ? found->name : "", cases[i][1]);
  }
  char twins[][16] = {"h", "./h", "h", "/usr/bin/h"};
  for (size_t i = 0; i < COUNT(twins); i += 2) {
    whr_include pair[] = {{twins[i], "", 0}, {twins[i + 1], "", 0}};
    assert_int_equal(whr_inline_sort(2, pair), WHR_ERROR_INVALID_VALUE);
    assert_non_null(strstr(whr_error_message(), "given twice"));
  }
}

static void ptx_is_made_ascii_in_comments_and_refused_elsewhere(void **state) {
  (void)state;
#define HEAD ".version 7.0\n.target sm_70\n.address_size 64\n"
  const whr_variant *variant = read_one(
      pack_text(WHR_FORMAT_PTX, "// caf\xC3\xA9\n" HEAD "/* \xE9 */ .file 1 \"\xE9.cu\"\n"));
  assert_string_equal(variant->code, "// caf??\n" HEAD "/* ? */ .file 1 \"?.cu\"\n");
  expect_refusal(pack_text(WHR_FORMAT_PTX, HEAD ".entry k() {\n\xC2\xA0ret; }"),
                 WHR_ERROR_INVALID_IMAGE, "line 5: expected ASCII outside comments");
}

static void wide_text_is_named(void **state) {
  (void)state;
  static const char starts[][9] = {"\xFF\xFEk\0e\0r\0", "\xFE\xFF\0k\0e\0r", "k\0e\0r\0n\0",
                                   "\0k\0e\0r\0n", "\xFF\xFE\0\0k\0\0\0"};
  for (size_t i = 0; i < COUNT(starts); i++) {
    bytes text = bytes_copy(starts[i], 8);
    expect_refusal(PACK(item_of(WHR_FORMAT_PTX, text, NULL)), WHR_ERROR_INVALID_IMAGE, "UTF-16");
    expect_refusal(PACK(item_of(WHR_FORMAT_OPENCL_C, text, NULL)), WHR_ERROR_INVALID_IMAGE,
                   "UTF-16");
  }
  whr_inlined result;
  assert_int_equal(inline_with("#include \"h\"\n", starts[0], &result), WHR_ERROR_INVALID_VALUE);
  assert_non_null(strstr(whr_error_message(), "cannot inline 'h': it is UTF-16"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_mark_and_other_line_ends_change_no_byte_that_a_driver_gets),
      cmocka_unit_test(includes_are_inlined_alike_however_they_were_saved),
      cmocka_unit_test(a_file_in_memory_is_found_by_any_path_to_it),
      cmocka_unit_test(ptx_is_made_ascii_in_comments_and_refused_elsewhere),
      cmocka_unit_test(wide_text_is_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
