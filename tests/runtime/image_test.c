// Images, kernel lookup and the choice of a variant, on a mock whose device 0 takes SPIR-V, native
// code and source, and whose device 1 takes PTX and source.
#include "base/file.h"
#include "image/fatbin.h"
#include "image/writer.h"
#include "runtime/support.h"

#include <stdio.h>

#define PTX(target, body)                                                                          \
  ".version 7.8\n.target " target "\n.address_size 64\n"                                           \
  ".visible .entry k(.param .u64 p)\n{\n.reg .b32 %r<2>;\n" body "ret;\n}\n"

static whr_kernel *packed_kernel(size_t count, const whr_pack_item *items, const char *name) {
  void *data;
  size_t size;
  assert_int_equal(whr_fatbin_write(count, items, &data, &size), WHR_OK);
  whr_image *image = new_image(data, size, "packed");
  free(data);
  whr_kernel *kernel = kept(new_kernel(image, name));
  whr_image_release(image);
  return kernel;
}

// The stamp kernel in one format, as a variant of the unit "stamp". The caller frees its code.
static whr_pack_item stamp_item(unsigned stamp, whr_format format) {
  size_t size;
  void *data = test_stamped(stamp, false, &size);
  whr_fatbin fatbin;
  assert_int_equal(whr_fatbin_read(data, size, &fatbin), WHR_OK);
  free(data);
  whr_variant *variant = fatbin.variants;
  while (variant->format != (format == WHR_FORMAT_NATIVE ? WHR_FORMAT_SPIRV : format)) variant++;
  whr_pack_item item = {format, variant->code, variant->size, .unit = "stamp"};
  if (format == WHR_FORMAT_NATIVE) {
    item.code =
        mock->compile(&(whr_plugin_module){WHR_FORMAT_SPIRV, item.code, item.size}, &item.size);
    item.arch = info_of(here.device).architecture;
  } else {
    variant->code = NULL;
  }
  whr_fatbin_free(&fatbin);
  return item;
}

static void free_items(size_t count, whr_pack_item *items) {
  for (size_t i = 0; i < count; i++) free((void *)items[i].code);
}

static uint32_t run_stamp(const station *at, whr_kernel *kernel) {
  OK(launch_stamp(at, kernel, 0));
  return read_slot(at, 0);
}

DEFINE_TEST(image_describes_its_kernels) {
  whr_image_info image = {.struct_size = sizeof image};
  OK(whr_image_get_info(basic, &image));
  assert_string_equal(image.name, "basic");
  assert_int_equal(image.kernel_count, 9);
  assert_true((image.formats & WHR_FORMAT_SPIRV) && (image.formats & WHR_FORMAT_OPENCL_C));

  whr_kernel_info kernel = {.struct_size = sizeof kernel};
  OK(whr_kernel_get_info(kept_basic("fixed"), &kernel));
  assert_ptr_equal(kernel.image, basic);
  assert_memory_equal(kernel.required_local, ((size_t[]){4, 2, 1}), sizeof kernel.required_local);

  whr_arg_info arg = {.struct_size = sizeof arg};
  OK(whr_kernel_get_arg_info(kept_basic("values"), 7, &arg));
  assert_int_equal(arg.kind, WHR_ARG_VALUE);
  assert_int_equal(arg.size, sizeof(test_pair));
  OK(whr_kernel_get_arg_info(kept_basic("reverse"), 1, &arg));
  assert_int_equal(arg.kind, WHR_ARG_LOCAL);
  FAILS(whr_kernel_get_arg_info(kept_basic("add"), 3, &arg), INVALID_VALUE, "it takes 3");
}

DEFINE_TEST(unknown_kernel_lists_the_known_ones) {
  whr_kernel *kernel;
  FAILS(whr_image_get_kernel(basic, "ad", &kernel), NO_KERNEL, "'basic'", "'ad'", "'add'",
        "'spin'");
  FAILS(whr_image_get_kernel_at(basic, 9, &kernel), NO_KERNEL, "index 9");
  FAILS(whr_kernel_find("stamp", &kernel), NO_KERNEL, "'stamp'");
  whr_kernel *only = new_stamped(3, false, "stamp");
  OK(whr_kernel_find("stamp", &kernel));
  whr_kernel_release(only);
  assert_int_equal(run_stamp(&here, kernel), 3);
  whr_kernel_release(kernel);
  FAILS(whr_kernel_find("stamp", &kernel), NO_KERNEL, "'stamp'");
}

DEFINE_TEST(bare_module_loads_from_a_file) {
  whr_pack_item item = stamp_item(12, WHR_FORMAT_SPIRV);
  whr_image *image;
  assert_int_equal(whr_file_write("a module.spv", item.code, item.size), WHR_OK);
  OK(whr_image_load("a module.spv", &image));
  assert_int_equal(run_stamp(&here, kept(new_kernel(image, "stamp"))), 12);
  whr_image_release(image);

  assert_int_equal(whr_file_write("a module.spv", item.code, item.size - 4), WHR_OK);
  FAILS(whr_image_load("a module.spv", &image), INVALID_IMAGE, "'a module.spv'");
  assert_int_equal(remove("a module.spv"), 0);
  FAILS(whr_image_load("a module.spv", &image), IO, "'a module.spv'", "No such file");
  FAILS(whr_image_load(".", &image), IO, "directory");
  free_items(1, &item);
}

DEFINE_TEST(cut_or_damaged_container_is_refused) {
  whr_image *image = basic;
  unsigned char *copy = malloc(test_basic_size);
  assert_non_null(copy);
  memcpy(copy, test_basic, test_basic_size);
  whr_image_desc desc = {sizeof desc, copy, test_basic_size - 9, "broken"};
  FAILS(whr_image_create(&desc, &image), INVALID_IMAGE, "'broken'");
  assert_null(image);
  desc.size = 0;
  FAILS(whr_image_create(&desc, &image), INVALID_IMAGE, "'broken'");
  desc.size = test_basic_size;
  copy[1000] ^= 1;
  FAILS(whr_image_create(&desc, &image), INVALID_IMAGE, "'broken'");
  free(copy);
  desc.data = NULL;
  FAILS(whr_image_create(&desc, &image), INVALID_VALUE, "data is NULL");
}

// Each variant has another stamp, so the result tells which one ran.
DEFINE_TEST(spirv_comes_before_native_code_and_that_before_source) {
  whr_pack_item items[] = {stamp_item(3, WHR_FORMAT_OPENCL_C), stamp_item(2, WHR_FORMAT_NATIVE),
                           stamp_item(1, WHR_FORMAT_SPIRV)};
  station other = open_station(1, 1);
  whr_kernel *all = packed_kernel(3, items, "stamp");
  assert_int_equal(run_stamp(&here, all), 1);
  assert_int_equal(run_stamp(&other, all), 3);
  assert_int_equal(run_stamp(&here, packed_kernel(2, items, "stamp")), 2);
  items[1].arch = "another";
  assert_int_equal(run_stamp(&here, packed_kernel(2, items, "stamp")), 3);
  close_station(&other);
  free_items(COUNT(items), items);
}

DEFINE_TEST(only_stale_native_code_falls_back) {
  whr_pack_item items[] = {stamp_item(2, WHR_FORMAT_NATIVE), stamp_item(3, WHR_FORMAT_OPENCL_C),
                           stamp_item(1, WHR_FORMAT_SPIRV)};
  mock->inject(MOCK_PROGRAM_BUILD, 0, 1, WHR_ERROR_BUILD);
  assert_int_equal(run_stamp(&here, packed_kernel(2, items, "stamp")), 3);
  mock->inject(MOCK_PROGRAM_BUILD, 0, 1, WHR_ERROR_BUILD);
  FAILS(launch_stamp(&here, packed_kernel(3, items, "stamp"), 0), BUILD, "spirv");
  free_items(COUNT(items), items);
}

DEFINE_TEST(spirv_on_a_device_without_it_names_the_device_and_both_lists) {
  whr_pack_item item = stamp_item(1, WHR_FORMAT_SPIRV);
  station other = open_station(1, 1);
  FAILS(launch_stamp(&other, packed_kernel(1, &item, "stamp"), 0), NO_VARIANT, "kernel 'stamp'",
        info_of(other.device).name, "(mock:1)", "holds spirv,", "takes ptx or opencl-c");
  assert_int_equal(mock->calls(MOCK_PROGRAM_BUILD), 0);
  close_station(&other);
  free_items(1, &item);
}

DEFINE_TEST(spirv_that_is_too_new_is_named) {
  whr_pack_item item = stamp_item(1, WHR_FORMAT_SPIRV);
  ((uint32_t *)item.code)[1] = 0x00010600;
  FAILS(launch_stamp(&here, packed_kernel(1, &item, "stamp"), 0), NO_VARIANT, "SPIR-V is 1.6");
  free_items(1, &item);
}

static whr_pack_item ptx_item(const char *text) {
  return (whr_pack_item){.format = WHR_FORMAT_PTX, .code = text, .size = strlen(text)};
}

DEFINE_TEST(ptx_must_suit_the_architecture) {
  station other = open_station(1, 1);
  const char *oldest = PTX("sm_70", ""), *best = PTX("sm_80", "// the longer one\n");
  whr_pack_item items[] = {ptx_item(PTX("sm_100", "")), ptx_item(PTX("sm_89a", "")),
                           ptx_item(oldest), ptx_item(best)};
  FAILS(whr_context_warm_kernel(other.context, NULL, packed_kernel(2, items, "k")), NO_VARIANT,
        "sm_100 and later", "sm_89 alone", "the device is sm_90");
  OK(whr_context_warm_kernel(other.context, NULL, packed_kernel(3, items, "k")));
  size_t bytes = cache_of(&other).bytes;
  OK(whr_context_evict_all(other.context, NULL));
  OK(whr_context_warm_kernel(other.context, NULL, packed_kernel(4, items, "k")));
  assert_true(cache_of(&other).bytes > bytes);
  close_station(&other);
}

DEFINE_TEST(ptx_written_for_cuda_is_not_given_what_it_would_ignore) {
  station other = open_station(1, 1);
  whr_pack_item item = ptx_item(PTX("sm_70", "mov.u32 %r1, %ctaid.x;\n"));
  whr_launch *launch = LAUNCH(packed_kernel(1, &item, "k"), ONE_ITEM, whr_arg_pointer(other.slots));
  OK(whr_queue_launch(other.queue, launch, 0, NULL, NULL));
  launch->range.offset[0] = 1;
  FAILS(whr_queue_launch(other.queue, launch, 0, NULL, NULL), UNSUPPORTED, "ignore the offset");
  launch->range = (whr_range){2, {1, 65536}, {1, 1}, {0}};
  FAILS(whr_queue_launch(other.queue, launch, 0, NULL, NULL), INVALID_RANGE, "allows 65535");
  close_station(&other);
}

DEFINE_TEST(missing_feature_is_named_before_any_build) {
  station other = open_station(1, 1);
  size_t size;
  void *data =
      test_only_formats(test_fp64, test_fp64_size, WHR_FORMAT_SPIRV | WHR_FORMAT_OPENCL_C, &size);
  whr_image *image = new_image(data, size, NULL);
  free(data);
  FAILS(whr_context_warm_image(other.context, NULL, image), UNSUPPORTED, "kernel 'twice'",
        "needs fp64", info_of(other.device).name);
  assert_int_equal(mock->calls(MOCK_PROGRAM_BUILD), 0);
  whr_image_release(image);
  close_station(&other);
}

DEFINE_TEST(each_module_of_an_image_is_a_program_of_its_own) {
  static const char source[] = "kernel void add(global int *p, int a, int b) {}";
  whr_pack_item items[] = {stamp_item(5, WHR_FORMAT_SPIRV),
                           {WHR_FORMAT_OPENCL_C, source, sizeof source - 1, .unit = "add"}};
  whr_kernel *stamp = packed_kernel(2, items, "stamp");
  whr_kernel_info info = {.struct_size = sizeof info};
  OK(whr_kernel_get_info(stamp, &info));
  OK(whr_context_warm_image(here.context, NULL, info.image));
  assert_int_equal(cache_of(&here).programs, 2);
  OK(whr_context_evict_kernel(here.context, NULL, kept(new_kernel(info.image, "add")), NULL));
  assert_int_equal(cache_of(&here).programs, 1);
  assert_int_equal(run_stamp(&here, stamp), 5);
  assert_int_equal(cache_of(&here).builds, 2);
  free_items(1, items);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(image_describes_its_kernels),
      TEST(unknown_kernel_lists_the_known_ones),
      TEST(bare_module_loads_from_a_file),
      TEST(cut_or_damaged_container_is_refused),
      TEST(spirv_comes_before_native_code_and_that_before_source),
      TEST(only_stale_native_code_falls_back),
      TEST(spirv_on_a_device_without_it_names_the_device_and_both_lists),
      TEST(spirv_that_is_too_new_is_named),
      TEST(ptx_must_suit_the_architecture),
      TEST(ptx_written_for_cuda_is_not_given_what_it_would_ignore),
      TEST(missing_feature_is_named_before_any_build),
      TEST(each_module_of_an_image_is_a_program_of_its_own),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
