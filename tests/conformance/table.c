// Starting a plugin, its table, and what it says of its devices.
#include "conformance/suite.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_power_of_two(size_t value) { return value && !(value & (value - 1)); }

TEST(file_is_named_for_its_backend) {
  assert_int_equal(fnmatch("*/libwherry-?*.so", the.path, 0), 0);
}

// In a child, since a plugin is started only once.
TEST(another_abi_is_refused_with_a_message) {
  pid_t child = fork();
  assert_true(child >= 0);
  if (child == 0)
    _exit(plugin_start(the.path, WHR_PLUGIN_ABI_VERSION + 1) == WHR_OK || !plugin_message()[0]);
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

TEST(init_gives_a_whole_table_without_libwherry) {
  OK(plugin_start(the.path, WHR_PLUGIN_ABI_VERSION));
  assert_null(dlsym(plugin_library, "whr_context_create"));
  assert_non_null(plugin);
  assert_int_equal(plugin->abi_version, WHR_PLUGIN_ABI_VERSION);
  assert_true(plugin->struct_size >= sizeof *plugin);
  for (size_t at = offsetof(whr_plugin, context_create); at <= offsetof(whr_plugin, event_destroy);
       at += sizeof(void *)) {
    void *entry;
    memcpy(&entry, (const char *)plugin + at, sizeof entry);
    if (!entry && at != offsetof(whr_plugin, stream_finish))
      fail_msg("the entry at offset %zu is NULL", at);
  }

  assert_true(plugin->device_count >= 1);
  for (size_t i = 0; i < plugin->device_count; i++) {
    const whr_plugin_device_desc *device = NOT_NULL((void *)plugin->devices[i]);
    assert_true(device->struct_size >= sizeof *device);
    const whr_device_info *info = NOT_NULL((void *)device->info);
    assert_true(strlen(NOT_NULL((void *)info->name)) > 0);
    assert_in_range(info->type, WHR_DEVICE_CPU, WHR_DEVICE_ACCELERATOR);
    if (device->unusable) assert_true(device->unusable[0]);
    for (size_t j = 0; j < i && !device->unusable; j++)
      assert_ptr_not_equal(device->handle, plugin->devices[j]->handle);
  }
}

int test_table(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(file_is_named_for_its_backend),
                                     cmocka_unit_test(another_abi_is_refused_with_a_message),
                                     cmocka_unit_test(init_gives_a_whole_table_without_libwherry)};
  return cmocka_run_group_tests_name("table", tests, NULL, NULL);
}

TEST(no_string_is_null) {
  const whr_platform_info *platform = NOT_NULL((void *)the.device->platform);
  assert_true(platform->struct_size >= sizeof *platform);
  assert_non_null(platform->name);
  assert_non_null(platform->vendor);
  assert_non_null(platform->version);
  assert_true(the.info->struct_size >= sizeof *the.info);
  assert_non_null(the.info->vendor);
  assert_non_null(the.info->driver_version);
  assert_non_null(the.info->architecture);
}

TEST(formats_and_features_agree) {
  const whr_device_info *info = the.info;
  assert_in_range(info->formats, 1, 2 * WHR_FORMAT_OPENCL_C - 1);
  assert_int_equal(!(info->formats & WHR_FORMAT_SPIRV), !info->spirv_version);
  if (info->spirv_version) assert_int_equal(info->spirv_version & ~0xFF00U, 0x00010000);
  assert_int_equal(!(info->formats & WHR_FORMAT_PTX), !info->ptx_target);
  if (info->formats & WHR_FORMAT_NATIVE) assert_true(info->architecture[0]);
  for (uint64_t bit = 1; bit; bit <<= 1)
    if (info->features & bit) assert_non_null(whr_feature_name(bit));
  assert_true(info->features & WHR_FEATURE_DEVICE_MEMORY);
  assert_false(info->features & (WHR_FEATURE_TEXTURES | WHR_FEATURE_DEVICE_ENQUEUE));
  assert_true(the.device->flags / 2 < WHR_PLUGIN_DEVICE_STOPS_AT_EXIT);
}

TEST(limits_are_sane) {
  const whr_device_info *info = the.info;
  assert_true(is_power_of_two(the.device->max_fill_pattern));
  assert_true(info->compute_units >= 1);
  assert_in_range(info->max_allocation_size, 1, info->global_memory_size);
  assert_true(info->local_memory_size >= 1024);
  assert_true(info->max_argument_size >= 256);
  for (size_t d = 0; d < 3; d++) {
    assert_in_range(info->max_local_size[d], 1, info->max_group_size);
    assert_true(info->max_group_count[d] >= 1);
  }
}

TEST(exactly_the_types_that_it_has_are_described) {
  const whr_device_info *info = the.info;
  for (size_t i = 0; i < WHR_SCALAR_COUNT; i++) {
    bool absent = (i == WHR_SCALAR_FP16 && !(info->features & WHR_FEATURE_FP16)) ||
                  (i == WHR_SCALAR_FP64 && !(info->features & WHR_FEATURE_FP64));
    assert_int_equal(!info->scalars[i].preferred_width, absent);
    assert_int_equal(!(info->scalars[i].float_traits & WHR_FLOAT_INF_NAN),
                     absent || i < WHR_SCALAR_FP16);
  }
}

int test_description(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(no_string_is_null),
                                     cmocka_unit_test(formats_and_features_agree),
                                     cmocka_unit_test(limits_are_sane),
                                     cmocka_unit_test(exactly_the_types_that_it_has_are_described)};
  return cmocka_run_group_tests_name("description", tests, NULL, NULL);
}
