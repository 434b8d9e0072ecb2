// What a process reads once: settings, the selector and plugins. Each case runs in a child.
#include "base/file.h"
#include "life/child.h"
#include "runtime/support.h"

#include <stdio.h>
#include <unistd.h>

static void expect_devices(const char *indices) {
  whr_device *devices[4];
  size_t count;
  OK(whr_device_list(NULL, COUNT(devices), devices, &count));
  char found[COUNT(devices) + 1] = "";
  for (size_t i = 0; i < count && i < COUNT(devices); i++)
    found[i] = (char)('0' + info_of(devices[i]).index);
  assert_string_equal(found, indices);
}

static const char *skip_reason(const char *backend) {
  whr_skipped skipped[16];
  size_t count;
  OK(whr_skipped_list(COUNT(skipped), skipped, &count));
  for (size_t i = 0; i < count; i++)
    if (strcmp(skipped[i].backend, backend) == 0) return skipped[i].reason;
  return "";
}

static void expect_limits(size_t max_programs, size_t max_bytes) {
  whr_context *context;
  whr_cache_limits limits = {.struct_size = sizeof limits};
  OK(whr_context_create(NULL, &context));
  OK(whr_context_get_cache_limits(context, &limits));
  whr_context_release(context);
  assert_int_equal(limits.max_programs, max_programs);
  assert_int_equal(limits.max_bytes, max_bytes);
}

#define SELECTOR "WHERRY_DEVICE_SELECTOR="
#define ONLY_MOCK "!opencl:*;!level_zero:*;!cuda:*"

DEFINE_TEST(selector_keeps_and_discards) {
  IN_CHILD(SELECTOR "mock:*") expect_devices("01");
  IN_CHILD(SELECTOR "mock:gpu") expect_devices("0");
  IN_CHILD(SELECTOR " MoCk : CPU ; ") expect_devices("1");
  IN_CHILD(SELECTOR "mock:1,0") expect_devices("01");
  IN_CHILD(SELECTOR "mock:7") expect_devices("");
  IN_CHILD(SELECTOR "!mock:gpu;mock:*") expect_devices("1");
  IN_CHILD(SELECTOR "mock:0;!*:0") expect_devices("");
  IN_CHILD(SELECTOR ONLY_MOCK ";!mock:1") expect_devices("0");
  IN_CHILD(SELECTOR ONLY_MOCK ";*:cpu") expect_devices("1");
}

DEFINE_TEST(selector_falls_back_to_that_of_oneapi) {
  IN_CHILD("WHERRY_DEVICE_SELECTOR=", "ONEAPI_DEVICE_SELECTOR=hip:*;mock:cpu,fpga")
  expect_devices("1");
  IN_CHILD(SELECTOR "mock:gpu", "ONEAPI_DEVICE_SELECTOR=mock:cpu") expect_devices("0");
}

DEFINE_TEST(selection_prefers_a_gpu_and_explains_a_failure) {
  whr_device *device;
  IN_CHILD(SELECTOR "mock:*;hip:gpu", "WHERRY_MOCK=unusable") {
    OK(whr_device_select(NULL, &device));
    assert_int_equal(info_of(device).type, WHR_DEVICE_GPU);
    OK(whr_device_select("*:cpu", &device));
    assert_int_equal(info_of(device).index, 1);
    expect_devices("01");
    FAILS(whr_device_select("opencl:gpu", &device), NO_DEVICE, "matches 'opencl:gpu'",
          "WHERRY_DEVICE_SELECTOR='mock:*;hip:gpu'", "(mock:1)", "skipped mock '",
          "no libwherry-hip.so");
    FAILS(whr_device_select("gpu", &device), INVALID_VALUE, "backend:device");
  }
}

DEFINE_TEST(platforms_group_devices_and_do_not_share_a_context) {
  IN_CHILD("WHERRY_MOCK=two-platforms") {
    whr_platform *platforms[2];
    whr_device *devices[2];
    size_t count;
    OK(whr_platform_list(2, platforms, &count));
    assert_int_equal(count, 2);
    for (size_t p = 0; p < 2; p++) {
      whr_platform_info info = {.struct_size = sizeof info};
      OK(whr_platform_get_info(platforms[p], &info));
      assert_string_equal(info.backend, "mock");
      OK(whr_device_list(platforms[p], 1, &devices[p], &count));
      assert_int_equal(count, 2 - p);
      assert_ptr_equal(info_of(devices[p]).platform, platforms[p]);
    }
    whr_context *context;
    FAILS(whr_context_create(&(whr_context_desc){sizeof(whr_context_desc), 2, devices}, &context),
          INVALID_HANDLE, "different platforms");
  }
}

static void expect_nothing_left(void) {
  if (mock->live(MOCK_TYPE_COUNT)) _exit(1);
}

DEFINE_TEST(default_context_is_shared_and_lasts_until_exit) {
  IN_CHILD(SELECTOR "mock:*") {
    mock = mock_open();
    assert_int_equal(atexit(expect_nothing_left), 0);
    whr_context *first, *second;
    size_t devices;
    OK(whr_context_get_default(info_of(device_at(0)).platform, &first));
    whr_context_release(first);
    OK(whr_context_get_default(info_of(device_at(1)).platform, &second));
    OK(whr_context_get_devices(second, 0, NULL, &devices));
    assert_int_equal(devices, 2);
    assert_int_equal(mock->calls(MOCK_CONTEXT_CREATE), 1);
    whr_context_release(second);
  }
}

DEFINE_TEST(bad_plugins_are_skipped_with_a_reason_and_the_others_work) {
  IN_CHILD("WHERRY_PLUGIN_PATH=" BAD_PLUGIN_DIR "::/no such folder:" PLUGIN_DIR,
           SELECTOR ONLY_MOCK) {
    assert_non_null(strstr(skip_reason("junk"), "invalid ELF header"));
    assert_non_null(strstr(skip_reason("nosymbol"), "has no whr_plugin_init"));
    assert_non_null(strstr(skip_reason("refuses"), "no imaginary driver"));
    assert_non_null(strstr(skip_reason("future"), "ABI version 2"));
    assert_non_null(strstr(skip_reason("short"), "its table lacks"));
    assert_non_null(strstr(skip_reason("holes"), "its table lacks"));
    assert_non_null(strstr(skip_reason("half"), "its table lacks stream_run_graph"));
    assert_non_null(strstr(skip_reason("lends"), "its table lacks native_memory_copy"));
    open_fixture(NULL);
    OK(launch_stamp(&here, kept_stamp(7), 0));
    assert_int_equal(read_slot(&here, 0), 7);
    close_fixture(NULL);
  }
}

DEFINE_TEST(plugins_come_neither_unasked_nor_from_the_working_folder) {
  IN_CHILD("WHERRY_PLUGIN_PATH=" BAD_PLUGIN_DIR ":" PLUGIN_DIR) {
    assert_string_equal(skip_reason("junk"), "");
  }
  IN_CHILD("WHERRY_PLUGIN_PATH=:", SELECTOR ONLY_MOCK) {
    assert_int_equal(chdir(PLUGIN_DIR), 0);
    expect_devices("");
  }
}

DEFINE_TEST(limits_come_from_the_environment) {
  const size_t mib = (size_t)1 << 20;
  IN_CHILD("WHERRY_CACHE_MAX_PROGRAMS= 3\r", "WHERRY_CACHE_MAX_BYTES=64M")
  expect_limits(3, 64 * mib);
  IN_CHILD("WHERRY_CACHE_MAX_BYTES=1 gib") expect_limits(1024, 1024 * mib);
  IN_CHILD("WHERRY_CACHE_MAX_PROGRAMS=0", "WHERRY_CACHE_MAX_BYTES=Unlimited") {
    expect_limits(WHR_UNLIMITED, WHR_UNLIMITED);
  }
  IN_CHILD("SYCL_IN_MEM_CACHE_EVICTION_THRESHOLD=5000") expect_limits(1024, 5000);
  IN_CHILD("SYCL_IN_MEM_CACHE_EVICTION_THRESHOLD=5000", "WHERRY_CACHE_MAX_BYTES=2k") {
    expect_limits(1024, 2048);
  }
  IN_CHILD("WHERRY_POOL_MAX_IDLE_BYTES=0") {
    open_fixture(NULL);
    OK(whr_memory_free(here.context, new_memory(&here, WHR_MEMORY_HOST, 20 * mib)));
    assert_int_equal(mock->bytes(WHR_MEMORY_HOST), 0);
    close_fixture(NULL);
  }
}

DEFINE_TEST(bad_setting_is_named_with_its_value) {
  static char *const bad[] = {"WHERRY_CACHE_MAX_PROGRAMS=-1",
                              "WHERRY_CACHE_MAX_PROGRAMS=3x",
                              "WHERRY_CACHE_MAX_PROGRAMS=99999999999999999999",
                              "WHERRY_CACHE_MAX_BYTES=64Q",
                              "WHERRY_CACHE_MAX_BYTES=1.5G",
                              "WHERRY_CACHE_MAX_BYTES=99999999T",
                              "SYCL_IN_MEM_CACHE_EVICTION_THRESHOLD=lots",
                              "WHERRY_POOL_MAX_IDLE_BYTES=M",
                              "WHERRY_LOG=loud",
                              "WHERRY_STATS=/no such folder/stats.json",
                              "WHERRY_STATS=/",
                              "WHERRY_DEVICE_SELECTOR=opencl",
                              "WHERRY_DEVICE_SELECTOR=vulkan:gpu",
                              "WHERRY_DEVICE_SELECTOR=mock:gpu,",
                              "WHERRY_DEVICE_SELECTOR=mock:0.1",
                              "WHERRY_DEVICE_SELECTOR=!"};
  for (size_t i = 0; i < COUNT(bad); i++) IN_CHILD(bad[i]) {
      char expected[128];
      int name = (int)strcspn(bad[i], "=");
      (void)snprintf(expected, sizeof expected, "%.*s='%s'", name, bad[i], bad[i] + name + 1);
      whr_context *context;
      size_t count;
      FAILS(whr_context_create(NULL, &context), INVALID_SETTING, expected);
      FAILS(whr_platform_list(0, NULL, &count), INVALID_SETTING, expected);
    }
}

static void expect_file(const char *path, const char *expected) {
  void *text;
  size_t size;
  assert_int_equal(whr_file_read(path, &text, &size), WHR_OK);
  assert_string_equal(text, expected);
  free(text);
  assert_int_equal(remove(path), 0);
}

DEFINE_TEST(statistics_at_exit_cover_dead_and_live_contexts) {
  IN_CHILD("WHERRY_STATS=the stats.json", "WHERRY_CACHE_MAX_PROGRAMS=2") {
    station dead = open_station(0, 1);
    here = open_station(0, 1);
    whr_kernel *kernels[] = {kept_stamp(1), kept_stamp(2), kept_stamp(3)};
    for (size_t i = 0; i < 6; i++) OK(launch_stamp(&dead, kernels[i / 2], 0));
    for (size_t i = 0; i < 5; i++) OK(launch_stamp(&here, kernels[0], 0));
    close_station(&dead);
    assert_int_equal(chdir("/"), 0);
  }
  expect_file("the stats.json", "{\"hits\": 7, \"misses\": 4, \"builds\": 4, \"disk_hits\": 0, "
                                "\"evictions\": 1, \"peak_programs\": 2}\n");
}

static void log_a_build(void) {
  assert_non_null(freopen("log.txt", "w", stderr));
  open_fixture(NULL);
  OK(launch_stamp(&here, kept_stamp(1), 0));
  FAILS(whr_queue_wait(NULL), INVALID_HANDLE, "NULL");
  close_fixture(NULL);
}

DEFINE_TEST(library_prints_only_when_asked) {
  IN_CHILD("WHERRY_LOG=") log_a_build();
  expect_file("log.txt", "");
  IN_CHILD("WHERRY_LOG=Info", SELECTOR "mock:0") log_a_build();
  expect_file("log.txt", "wherry: info: found 'Mock GPU' (mock:0)\n"
                         "wherry: info: building 'stamp 1' from spirv for 'Mock GPU' (mock:0)\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(selector_keeps_and_discards),
      cmocka_unit_test(selector_falls_back_to_that_of_oneapi),
      cmocka_unit_test(selection_prefers_a_gpu_and_explains_a_failure),
      cmocka_unit_test(platforms_group_devices_and_do_not_share_a_context),
      cmocka_unit_test(default_context_is_shared_and_lasts_until_exit),
      cmocka_unit_test(bad_plugins_are_skipped_with_a_reason_and_the_others_work),
      cmocka_unit_test(plugins_come_neither_unasked_nor_from_the_working_folder),
      cmocka_unit_test(limits_come_from_the_environment),
      cmocka_unit_test(bad_setting_is_named_with_its_value),
      cmocka_unit_test(statistics_at_exit_cover_dead_and_live_contexts),
      cmocka_unit_test(library_prints_only_when_asked),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
