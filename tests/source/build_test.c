// OpenCL C and SPIR-V from source to results, on real drivers.
#include "source/sources.h"

static void launch(whr_bundle *bundle, const char *name) {
  whr_kernel *kernel;
  OK(whr_bundle_get_kernel(bundle, name, &kernel));
  OK(whr_queue_launch(here.queue, LAUNCH(kept(kernel), ONE_ITEM, whr_arg_pointer(here.slots)), 0,
                      NULL, NULL));
}

static uint32_t result_of(whr_bundle *bundle, const char *name) {
  launch(bundle, name);
  return read_slot(&here, 0);
}

#define WITH_HELPER(value)                                                                         \
  "uint helper(void) { return " #value "; }\nkernel void k(global uint *p) { *p = helper(); }"

DEFINE_TEST(sources_with_the_same_names_work_side_by_side) {
  whr_bundle *first, *second, *again;
  OK(build(SOURCE(WITH_HELPER(11)), &first));
  OK(build(SOURCE(WITH_HELPER(22)), &second));
  assert_int_equal(result_of(first, "k"), 11);
  assert_int_equal(result_of(second, "k"), 22);
  assert_int_equal(result_of(first, "k"), 11);

  uint64_t builds = cache_of(&here).builds;
  OK(build(SOURCE(WITH_HELPER(22)), &again));
  assert_int_equal(result_of(again, "k"), 22);
  assert_int_equal(cache_of(&here).builds, builds);
}

DEFINE_TEST(includes_and_macros_reach_the_code_as_given) {
#define HOSTILE "$(touch x) `y`; -o z ' \\\\ \\\""
  recipe wanted = {
      .text = "\xef\xbb\xbf#include \"sub/a.h\"\r\n#include <b.h>\r\n#include <real.h>\r\n"
              "#ifdef cl_khr_fp16\nkernel void with_half(global uint *p) {}\n#endif\n"
              "#if defined GONE || !defined __OPENCL_VERSION__\n#include <absent.h>\n#endif\n"
              "kernel void NAME(global uint *p) {\n"
              "  p[0] = A + B + REAL; p[1] = sizeof TEXT; p[2] = __LINE__;\n"
              "#warning heed\n}",
      .includes = {{"sub/a.h", "#include \"../b.h\"\n#include \"near.h\"\n", 0},
                   {"sub/near.h", "#define A 100 and more", 13},
                   {"b.h", "\xef\xbb\xbf#pragma once\nenum { B = 20 };", 0}},
      .options = {"-I", "in c", ("-DTEXT=\"" HOSTILE "\""), "-D NAME=named", "-DGONE", "-UGONE"}};
  put_file("in c/real.h", "#define REAL 3\n");
  put_file("in c/b.h", "#error memory comes first\n");
  whr_bundle *bundle;
  OK(build(&wanted, &bundle));
  assert_int_equal(result_of(bundle, "named"), 123);
  assert_int_equal(read_slot(&here, 1), sizeof HOSTILE - 2);
  assert_int_equal(read_slot(&here, 2), 11);
  assert_non_null(strstr(bundle_info(bundle).log, "heed"));
  assert_int_equal(has_kernel(bundle, "with_half"),
                   whr_device_has_opencl_c(here.device, "cl_khr_fp16", NULL));

  put_file("in c/real.h", "#define REAL 4\n");
  OK(build(&wanted, &bundle));
  assert_int_equal(result_of(bundle, "named"), 124);
}

DEFINE_TEST(a_macro_may_name_the_file_that_holds_a_kernel) {
  whr_bundle *bundle;
  OK(build(SOURCE("#if __has_include(<k.h>)\n#include FILE\n#endif", .options = {"-DFILE=\"k.h\""},
                  .includes = {{"k.h", WITH_HELPER(5), 0}}),
           &bundle));
  assert_int_equal(result_of(bundle, "k"), 5);
}

DEFINE_TEST(errors_have_the_users_lines_and_are_remembered) {
  recipe wanted = {.text = "#if 0\r\n#include \"bad.h\"\r\n#endif\r\nconstant int a = first;\r\n"
                           "#include \"bad.h\"\r\nconstant int c = third;\r\n",
                   .name = "mine.cl",
                   .includes = {{"bad.h", "\n\nconstant int b = second;\n", 0}}};
  FAILS(build(&wanted, NULL), BUILD, "mine.cl:4:", "bad.h:3:", "mine.cl:6:", "'second'");
  uint64_t builds = cache_of(&here).builds;
  FAILS(build(&wanted, NULL), BUILD, "mine.cl:4:");
  assert_int_equal(cache_of(&here).builds, builds);
  FAILS(build(SOURCE("\n#include \"absent.h\""), NULL), BUILD, "source:2:", "absent.h");
}

DEFINE_TEST(objects_link_by_their_exports_and_imports) {
  if (!(info_of(here.device).formats & (WHR_FORMAT_SPIRV | WHR_FORMAT_PTX))) {
    FAILS(compile(SOURCE(""), NULL), UNSUPPORTED, "SPIR-V 1.2 or PTX");
    return;
  }
  whr_bundle *parts[2], **linked = kept_bundle();
  OK(compile(SOURCE("inline uint own(void) { return 1; }\nvoid add(global uint *, uint);\n"
                    "extern constant uint table[2];\n"
                    "kernel void k(global uint *p) { add(p, own() + table[*p + 1]); }"),
             &parts[0]));
  OK(compile(SOURCE("inline uint own(void) { return 20; }\nconstant uint table[2] = {0, 300};\n"
                    "void add(global uint *p, uint x) { atomic_add(p, x + own()); }"),
             &parts[1]));
  assert_true(has_kernel(parts[0], "k"));
  OK(whr_bundle_link(2, parts, NULL, linked));
  assert_int_equal(result_of(*linked, "k"), 321);
  FAILS(whr_bundle_link(1, parts, NULL, kept_bundle()), LINK, "add");
}

DEFINE_TEST(the_queries_tell_what_the_compiler_has) {
  uint32_t version = 0;
  assert_true(whr_device_has_opencl_c(here.device, "CL1.2", &version));
  assert_int_equal(version, 1 << 22 | 2 << 12);
  assert_true(whr_device_has_opencl_c(here.device, "__opencl_c_int64", NULL));
  assert_true(whr_device_has_opencl_c(here.device, "cl_khr_byte_addressable_store", &version));
  assert_int_equal(version, 1 << 22);
  assert_false(whr_device_has_opencl_c(here.device, "cl_khr", NULL));
  assert_false(whr_device_has_opencl_c(here.device, "", NULL));
  assert_false(whr_device_has_opencl_c(NULL, "CL1.2", NULL));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SOURCE_TEST(sources_with_the_same_names_work_side_by_side),
      SOURCE_TEST(includes_and_macros_reach_the_code_as_given),
      SOURCE_TEST(a_macro_may_name_the_file_that_holds_a_kernel),
      SOURCE_TEST(errors_have_the_users_lines_and_are_remembered),
      SOURCE_TEST(objects_link_by_their_exports_and_imports),
      SOURCE_TEST(the_queries_tell_what_the_compiler_has),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
