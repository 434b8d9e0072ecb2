// What the plugin makes of the drivers that it finds. The loader reads its environment once, so
// each scene is a process of its own, named by the argument.
#include "harness.h"

#include <stdio.h>
#include <string.h>

#define MEMORY (WHR_FEATURE_DEVICE_MEMORY | WHR_FEATURE_HOST_MEMORY | WHR_FEATURE_SHARED_MEMORY)

static int start(void **state) {
  (void)state;
  return start_plugin(WHR_PLUGIN_ABI_VERSION) != WHR_OK;
}

static void broken_platform_is_listed_and_hides_no_other(void **state) {
  (void)state;
  expect_words(device_named("Broken")->unusable, "clGetDeviceIDs failed with CL_OUT_OF_RESOURCES");
  assert_null(device_named("nvidia")->unusable);
  assert_int_equal(plugin->device_count, 10);
}

static void unusable_devices_say_why(void **state) {
  (void)state;
  expect_words(device_named("no pointers")->unusable, "neither unified shared memory");
  expect_words(device_named("narrow")->unusable, "not 64-bit");
  expect_words(device_named("unavailable")->unusable, "unavailable");
  expect_words(device_named("silent")->unusable, "(0x1023) failed with CL_INVALID_VALUE");
}

static void nvidia_takes_ptx_and_has_device_memory_only(void **state) {
  (void)state;
  const whr_plugin_device_desc *device = device_named("nvidia");
  const whr_device_info *info = device->info;
  assert_int_equal(info->type, WHR_DEVICE_GPU);
  assert_int_equal(info->formats, WHR_FORMAT_PTX | WHR_FORMAT_NATIVE | WHR_FORMAT_OPENCL_C);
  assert_int_equal(info->ptx_target, 86);
  assert_string_equal(info->architecture, "sm_86");
  assert_int_equal(info->features, WHR_FEATURE_FP64 | WHR_FEATURE_DEVICE_MEMORY);
  assert_int_equal(info->max_offset, INT32_MAX);
  assert_int_equal(info->max_local_size[1], 512);
  assert_memory_equal(info->uuid, "fifteen letters", sizeof info->uuid);
  assert_int_equal(device->flags, WHR_PLUGIN_DEVICE_LISTS_ALLOCATIONS |
                                      WHR_PLUGIN_DEVICE_READS_HOST_EARLY |
                                      WHR_PLUGIN_DEVICE_COMPILES_NOTHING_NEW_AT_EXIT);
}

static void usm_is_preferred_to_svm(void **state) {
  (void)state;
  const whr_plugin_device_desc *device = device_named("usm");
  assert_int_equal(device->info->features & MEMORY, MEMORY);
  assert_int_equal(device->flags,
                   WHR_PLUGIN_DEVICE_MOVES_WHOLE_ALLOCATIONS | WHR_PLUGIN_DEVICE_READS_HOST_EARLY);
  assert_int_equal(device_named("concurrent")->flags, WHR_PLUGIN_DEVICE_READS_HOST_EARLY);
}

static void fine_svm_gives_every_kind_of_memory(void **state) {
  (void)state;
  assert_int_equal(device_named("fine")->info->features, MEMORY);
  assert_true(device_named("fine")->flags & WHR_PLUGIN_DEVICE_LISTS_ALLOCATIONS);
}

static void features_come_from_whole_extension_names(void **state) {
  (void)state;
  const whr_device_info *info = device_named("usm")->info;
  assert_int_equal(info->features & ~MEMORY, WHR_FEATURE_FP16 | WHR_FEATURE_SUB_GROUPS);
  assert_int_equal(info->sub_group_sizes, 8 | 32);
  assert_memory_equal(info->uuid, (uint8_t[16]){0}, sizeof info->uuid);
}

static void formats_follow_the_compiler(void **state) {
  (void)state;
  const whr_device_info *info = device_named("usm")->info;
  assert_int_equal(info->formats, WHR_FORMAT_SPIRV | WHR_FORMAT_NATIVE | WHR_FORMAT_OPENCL_C);
  assert_int_equal(info->spirv_version, 0x00010300);
  assert_int_equal(device_named("no compiler")->info->formats, WHR_FORMAT_NATIVE);
}

static void only_devices_of_one_memory_model_share_a_platform(void **state) {
  (void)state;
  assert_ptr_equal(device_named("usm")->platform, device_named("concurrent")->platform);
  assert_ptr_not_equal(device_named("usm")->platform, device_named("fine")->platform);
  assert_ptr_not_equal(device_named("nvidia")->platform, device_named("fine")->platform);
  assert_string_equal(device_named("fine")->platform->name, "Zoo");
}

static void expect_no_device(const char *words) {
  FAILS_SAYING(start_plugin(WHR_PLUGIN_ABI_VERSION), WHR_ERROR_NO_DEVICE, words);
}

static void other_abi_version_is_refused(void **state) {
  (void)state;
  FAILS_SAYING(start_plugin(WHR_PLUGIN_ABI_VERSION + 1), WHR_ERROR_UNSUPPORTED, "ABI version");
}

static void no_driver_says_what_to_install(void **state) {
  (void)state;
  expect_no_device("No driver is registered in");
  expect_words(plugin_message(), "pocl-opencl-icd");
  expect_words(plugin_message(), "OCL_ICD_VENDORS");
}

static void driver_that_does_not_load_is_named(void **state) {
  (void)state;
  expect_no_device("A driver does not load: libwherry-absent-driver.so");
  assert_null(strstr(plugin_message(), "libstdc++"));
}

static void driver_that_needs_a_newer_libstdcxx_gets_the_way_out(void **state) {
  (void)state;
  expect_no_device("GLIBCXX_99");
  expect_words(plugin_message(), "LD_LIBRARY_PATH");
}

static void platforms_without_devices_are_named(void **state) {
  (void)state;
  expect_no_device("'Zoo'");
}

static void list_of_drivers_stays_whole_for_children(void **state) {
  setenv("OCL_ICD_FILENAMES", "/absent/one.so:/absent/two.so", 1);
  assert_int_equal(start(state), 0);
  assert_string_equal(getenv("OCL_ICD_FILENAMES"), "/absent/one.so:/absent/two.so");
}

static void real_driver_without_svm_is_unusable(void **state) {
  assert_int_equal(start(state), 0);
  expect_words(device_named("Discrete test device")->unusable, "nor shared virtual memory");
}

int main(int argc, char **argv) {
  const struct CMUnitTest zoo[] = {
      cmocka_unit_test(broken_platform_is_listed_and_hides_no_other),
      cmocka_unit_test(unusable_devices_say_why),
      cmocka_unit_test(nvidia_takes_ptx_and_has_device_memory_only),
      cmocka_unit_test(usm_is_preferred_to_svm),
      cmocka_unit_test(fine_svm_gives_every_kind_of_memory),
      cmocka_unit_test(features_come_from_whole_extension_names),
      cmocka_unit_test(formats_follow_the_compiler),
      cmocka_unit_test(only_devices_of_one_memory_model_share_a_platform),
  };
  if (argc == 1) return cmocka_run_group_tests(zoo, start, NULL);

  const struct CMUnitTest scenes[] = {
      cmocka_unit_test(other_abi_version_is_refused),
      cmocka_unit_test(no_driver_says_what_to_install),
      cmocka_unit_test(driver_that_does_not_load_is_named),
      cmocka_unit_test(driver_that_needs_a_newer_libstdcxx_gets_the_way_out),
      cmocka_unit_test(platforms_without_devices_are_named),
      cmocka_unit_test(list_of_drivers_stays_whole_for_children),
      cmocka_unit_test(real_driver_without_svm_is_unusable),
  };
  for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
    const struct CMUnitTest scene[] = {scenes[i]};
    if (strcmp(scene->name, argv[1]) == 0) return cmocka_run_group_tests(scene, NULL, NULL);
  }
  fprintf(stderr, "no scene is called '%s'\n", argv[1]);
  return 1;
}
