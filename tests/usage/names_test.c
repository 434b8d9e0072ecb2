// SYCL kernels and symbols go by what their source calls them. $PROGRAM is made from names.cpp.
#include "image/writer.h"
#include "tools/shell.h"

#include <stdlib.h>
#include <string.h>
#include <wherry/wherry.h>

static const char *const names[] = {"lambda in main at names.cpp:27", "my_name",
                                    "physics::scale<int>", "wrapper<(lambda at names.cpp:27)>",
                                    "lambda in physics::solver::operator()<int> at names.cpp:12"};

static void assert_all_are_readable(void) {
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) assert_holds(printed, names[i]);
  assert_null(strstr(printed, "_Z"));
}

static void errors_and_the_trace_have_no_mangled_name(void **state) {
  (void)state;
  expect(0, "WHERRY_TRACE=trace.json \"$PROGRAM\"");
  assert_holds(printed, "kernel 'importer' of 'names.cpp'");
  assert_holds(printed, "the symbol 'physics::missing(float, int*)'");
  assert_holds(printed, "no kernel is called 'physics::scale<char>'");
  expect(0, "cat trace.json");
  assert_all_are_readable();
}

static void the_tool_shows_them_and_json_keeps_the_exact_name(void **state) {
  (void)state;
  expect(0, "wherry inspect \"$PROGRAM\"");
  assert_all_are_readable();
  assert_holds(printed, "\n    kernel my_name (value:8)\n");
  const cJSON *root = expect_json(0, "wherry inspect --json \"$PROGRAM\"");
  assert_holds(json_at(root, "images.0.variants.0.kernels.0.name"), "\"_ZTS");
  assert_holds(printed, "\"readable_name\": \"my_name\"");

  expect(0, "export WHERRY_DISK_CACHE=1 WHERRY_DISK_CACHE_DIR=cache WHERRY_DEVICE_SELECTOR=mock:0 "
            "WHERRY_PLUGIN_PATH=\"$MOCK_DIR\"; wherry cache warm \"$PROGRAM\" >&2 || :; wherry "
            "cache list");
  assert_holds(printed, " spirv with ");
  assert_null(strstr(printed, "_Z"));
}

static void a_c_program_gets_them_from_a_repacked_fat_binary(void **state) {
  (void)state;
  expect(0, "set -- $(wherry inspect \"$PROGRAM\" | sed -n '1s/.*offset \\(.*\\), \\(.*\\) "
            "bytes.*/\\1 \\2/p');"
            "tail -c +$(($1 + 1)) \"$PROGRAM\" | head -c $2 >cut; wherry pack -o packed cut");
  whr_image *image;
  whr_kernel *kernel, *same;
  whr_kernel_info info = {.struct_size = sizeof info};
  assert_int_equal(whr_image_load("packed", &image), WHR_OK);
  assert_int_equal(whr_image_get_kernel(image, "nothing", &kernel), WHR_ERROR_NO_KERNEL);
  assert_holds(whr_last_error(), "'physics::scale<int>'");
  assert_int_equal(whr_image_get_kernel(image, "my_name", &kernel), WHR_OK);
  assert_int_equal(whr_kernel_get_info(kernel, &info), WHR_OK);
  assert_string_equal(info.readable_name, "my_name");
  assert_holds(info.name, "_ZTS");
  assert_int_equal(whr_image_get_kernel(image, info.name, &same), WHR_OK);
  assert_ptr_equal(same, kernel);
  whr_kernel_release(same);
  whr_kernel_release(kernel);
  whr_image_release(image);
}

static void an_odd_table_loses_only_its_odd_lines(void **state) {
  (void)state;
  static const char code[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                             ".entry a() { ret; }\n.entry b() { ret; }\n.entry c() { ret; }\n"
                             ".entry d() { ret; }\n";
  whr_pack_item item = {WHR_FORMAT_PTX, code, sizeof code - 1,
                        .titles = "\n\t\nd\nd\t\nc\tthird\tmore\nz\tnobody\nb\ttwin\na\ttwin"};
  whr_image_desc desc = {.struct_size = sizeof desc};
  void *data;
  assert_int_equal(whr_fatbin_write(1, &item, &data, &desc.size), WHR_OK);
  desc.data = data;
  whr_image *image;
  whr_kernel *kernel;
  assert_int_equal(whr_image_create(&desc, &image), WHR_OK);
  assert_int_equal(whr_image_get_kernel(image, "twin", &kernel), WHR_ERROR_AMBIGUOUS_KERNEL);
  assert_int_equal(whr_image_get_kernel(image, "nobody", &kernel), WHR_ERROR_NO_KERNEL);
  assert_holds(whr_last_error(), "it has 'twin', 'twin', 'third', 'd'");
  whr_image_release(image);
  free(data);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SHELL_TEST(errors_and_the_trace_have_no_mangled_name),
      SHELL_TEST(the_tool_shows_them_and_json_keeps_the_exact_name),
      SHELL_TEST(a_c_program_gets_them_from_a_repacked_fat_binary),
      SHELL_TEST(an_odd_table_loses_only_its_odd_lines),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
