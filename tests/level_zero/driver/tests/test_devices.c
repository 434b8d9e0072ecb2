// Discovery, memory, the clock and device loss.
#include "fixture.h"

#include <errno.h>
#include <unistd.h>

static ze_result_t allocate_on_device(size_t size, size_t alignment, void **out) {
  return zeMemAllocDevice(context, DESC(ze_device_mem_alloc_desc_t, DEVICE_MEM_ALLOC_DESC), size,
                          alignment, devices[0], out);
}

static bool has_extension(const char *name) {
  ze_driver_extension_properties_t extensions[32];
  uint32_t count = 32;
  OK(zeDriverGetExtensionProperties(driver, &count, extensions));
  while (count)
    if (strcmp(extensions[--count].name, name) == 0) return true;
  return false;
}

static uint64_t device_clock(void) {
  uint64_t host, device;
  OK(zeDeviceGetGlobalTimestamps(devices[0], &host, &device));
  return device;
}

TEST(usage, personality_sets_the_versions_and_extensions) {
  uint32_t version;
  OK(zeDriverGetApiVersion(driver, (ze_api_version_t *)&version));
  assert_int_equal(ZE_MINOR_VERSION(version), current_api ? 13 : 3);
  ze_device_module_properties_t *modules =
      DESC(ze_device_module_properties_t, DEVICE_MODULE_PROPERTIES);
  OK(zeDeviceGetModuleProperties(devices[0], modules));
  assert_int_equal(modules->spirvVersionSupported, ZE_MAKE_VERSION(1, (current_api ? 4 : 2)));
  assert_true(has_extension(ZE_MODULE_PROGRAM_EXP_NAME));
  assert_int_equal(has_extension("ZE_experimental_event_pool_counter_based"), current_api);
}

TEST(usage, two_gpus_list_their_engines_in_different_orders) {
  uint32_t count = 0;
  OK(zeDeviceGet(driver, &count, NULL));
  assert_int_equal(count, 2);
  for (int d = 0; d < 2; d++) {
    ze_command_queue_group_properties_t groups[2];
    groups[0] = groups[1] =
        *DESC(ze_command_queue_group_properties_t, COMMAND_QUEUE_GROUP_PROPERTIES);
    OK(zeDeviceGetCommandQueueGroupProperties(devices[d], &count, groups));
    assert_true(groups[d].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE);
    assert_false(groups[1 - d].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE);
  }
}

TEST(usage, timer_resolution_is_nanoseconds_or_hertz_by_stype) {
  ze_device_properties_t *period =
      DESC(ze_device_properties_t, DEVICE_PROPERTIES, .type = ZE_DEVICE_TYPE_CPU);
  ze_device_properties_t *rate =
      DESC(ze_device_properties_t, DEVICE_PROPERTIES_1_2, .type = ZE_DEVICE_TYPE_CPU);
  OK(zeDeviceGetProperties(devices[0], period));
  OK(zeDeviceGetProperties(devices[0], rate));
  assert_int_equal(period->type, ZE_DEVICE_TYPE_GPU);
  assert_int_equal(period->timerResolution, 80);
  assert_int_equal(rate->timerResolution, 12500000);
}

TEST(fresh, both_clocks_start_just_before_their_wrap) {
  uint64_t first = device_clock();
  assert_int_equal(first, (1ULL << 36) - 100000000 / 80);
  while (device_clock() >= first) usleep(1000);

  ze_event_handle_t done = new_event();
  ze_kernel_timestamp_result_t *stamps = (void *)new_ints(ZE_MEMORY_TYPE_HOST, 16);
  uint64_t before = device_clock();
  OK(launch(list, with_arguments(new_kernel("store"), new_ints(ZE_MEMORY_TYPE_DEVICE, 1), 1), done,
            NULL));
  NOT_READY(zeEventQueryKernelTimestamp(done, &stamps[0]));
  OK(zeCommandListAppendQueryKernelTimestamps(list, 1, &done, &stamps[1], NULL, NULL, 1, &done));
  finish(list);
  OK(zeEventQueryKernelTimestamp(done, &stamps[0]));
  assert_in_range(stamps->global.kernelStart, before, stamps->global.kernelEnd);
  assert_true(stamps->global.kernelEnd <= device_clock());
  assert_memory_equal(&stamps[0], &stamps[1], sizeof *stamps);
}

// Runs with WHERRY_ZE_TEST_WRAP_US far away, _LOSE_AT=2, _LEAKS=0, _PEER=1 and _MEMORY=1000000.
TEST(settings, kernel_stamps_keep_32_of_the_global_clocks_36_bits) {
  uint64_t *global = (void *)new_ints(ZE_MEMORY_TYPE_HOST, 2);
  ze_event_handle_t done = new_event();
  ze_kernel_timestamp_result_t stamps;
  OK(zeCommandListAppendWriteGlobalTimestamp(list, global, done, 0, NULL));
  finish(list);
  OK(zeEventQueryKernelTimestamp(done, &stamps));
  assert_int_equal(*global >> 32, 0xF);
  assert_in_range(*global & UINT32_MAX, stamps.global.kernelStart, stamps.global.kernelEnd);
}

TEST(settings, device_is_lost_at_the_launch_that_the_environment_names) {
  ze_kernel_handle_t kernel =
      with_arguments(new_kernel("store"), new_ints(ZE_MEMORY_TYPE_DEVICE, 1), 1);
  run(kernel);
  FAILS(DEVICE_LOST,
        launch(new_list(0, 0, 0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS), kernel, NULL, NULL));
}

TEST(settings, context_may_go_before_its_objects_with_the_leak_check_off) {
  ze_module_handle_t module = new_module("exporter", NULL);
  OK(destroy_now(context));
  OK(destroy_now(module));
}

TEST(settings, peer_access_opens_the_other_devices_memory) {
  ze_bool_t reaches;
  OK(zeDeviceCanAccessPeer(devices[1], devices[0], &reaches));
  assert_true(reaches);
  OK(put(new_list(1, 0, 0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS), new_ints(ZE_MEMORY_TYPE_DEVICE, 1),
         1, NULL, NULL));
}

TEST(settings, device_runs_out_of_memory_until_some_is_freed) {
  void *first = new_ints(ZE_MEMORY_TYPE_DEVICE, 150000), *second;
  FAILS(OUT_OF_DEVICE_MEMORY, allocate_on_device(600000, 0, &second));
  OK(destroy_now(first));
  OK(allocate_on_device(600000, 0, &second));
  own(MEMORY, second);
}

TEST(usage, pointer_queries_find_the_allocation) {
  void *memory, *base;
  size_t size;
  ze_device_handle_t device;
  ze_memory_allocation_properties_t *found =
      DESC(ze_memory_allocation_properties_t, MEMORY_ALLOCATION_PROPERTIES);
  OK(allocate_on_device(100, 65536, &memory));
  own(MEMORY, memory);
  assert_int_equal((uintptr_t)memory % 65536, 0);
  OK(zeMemGetAddressRange(context, (char *)memory + 99, &base, &size));
  assert_ptr_equal(base, memory);
  assert_int_equal(size, 100);
  OK(zeMemGetAllocProperties(context, memory, found, &device));
  assert_int_equal(found->type, ZE_MEMORY_TYPE_DEVICE);
  assert_ptr_equal(device, devices[0]);
  OK(zeMemGetAllocProperties(context, (char *)memory + 100, found, NULL));
  assert_int_equal(found->type, ZE_MEMORY_TYPE_UNKNOWN);
}

TEST(checks, sizes_and_alignments_out_of_range_are_ordinary_errors) {
  void *memory;
  FAILS(UNSUPPORTED_SIZE, allocate_on_device(5ULL << 30, 0, &memory));
  FAILS(UNSUPPORTED_SIZE, allocate_on_device(0, 0, &memory));
  FAILS(UNSUPPORTED_ALIGNMENT, allocate_on_device(8, 24, &memory));
}

// A system call reports the fault that a load would die of.
static bool host_can_read(const void *memory) {
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  bool faulted = write(ends[1], memory, 1) < 0 && errno == EFAULT;
  close(ends[0]);
  close(ends[1]);
  return !faulted;
}

TEST(usage, device_memory_starts_as_junk_and_faults_the_host) {
  int *device = new_ints(ZE_MEMORY_TYPE_DEVICE, 1), *host = new_ints(ZE_MEMORY_TYPE_HOST, 1);
  assert_true(host_can_read(host));
  assert_false(host_can_read(device));
  OK(zeCommandListAppendMemoryCopy(list, host, device, sizeof *host, NULL, 0, NULL));
  finish(list);
  assert_int_not_equal(*host, 0);
  assert_false(host_can_read(device));
}

TEST(usage, fill_repeats_its_pattern_and_a_region_copy_keeps_to_its_box) {
  char *from = (char *)new_ints(ZE_MEMORY_TYPE_DEVICE, 4), to[] = "............";
  ze_event_handle_t filled = new_event();
  OK(zeCommandListAppendMemoryFill(list, from, "abcdefgh", 8, 16, filled, 0, NULL));
  OK(zeCommandListAppendMemoryCopyRegion(list, to, &(ze_copy_region_t){1, 1, 0, 2, 2, 0}, 4, 0,
                                         from, &(ze_copy_region_t){3, 1, 0, 2, 2, 0}, 5, 0, NULL, 1,
                                         &filled));
  finish(list);
  assert_string_equal(to, ".....ab..fg.");
}

TEST(checks, blocking_free_waits_for_the_commands_that_use_the_memory) {
  int *from = new_ints(ZE_MEMORY_TYPE_HOST, 1);
  void *to;
  OK(allocate_on_device(sizeof *from, 0, &to));
  OK(zeCommandListAppendMemoryCopy(list, to, from, sizeof *from, NULL, 0, NULL));
  OK(zeMemFreeExt(context,
                  DESC(ze_memory_free_ext_desc_t, MEMORY_FREE_EXT_DESC,
                       .freePolicy = ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE),
                  to));
  assert_int_equal(control->counters().pending_commands, 0);
}

TEST(usage, lost_device_fails_waits_and_submits_but_lets_everything_go) {
  int *out = new_ints(ZE_MEMORY_TYPE_HOST, 1);
  ze_kernel_handle_t kernel = new_kernel("store");
  ze_event_handle_t first = new_event(), second = new_event();
  OK(launch(list, with_arguments(kernel, out, 1), first, NULL));
  OK(launch(list, with_arguments(kernel, out, 2), second, first));
  OK(launch(another_list(), kernel, NULL, second));
  control->lose_device_at(2);
  FAILS(DEVICE_LOST, zeEventHostSynchronize(second, FOREVER));
  assert_int_equal(*out, 1);
  FAILS(DEVICE_LOST, zeContextGetStatus(context));
  FAILS(DEVICE_LOST, zeDeviceGetStatus(devices[0]));
  OK(zeDeviceGetStatus(devices[1]));
  FAILS(DEVICE_LOST, launch(list, kernel, NULL, NULL));
  assert_int_equal(control->counters().pending_commands, 0);

  switch_context();
  out = new_ints(ZE_MEMORY_TYPE_HOST, 1);
  run(with_arguments(new_kernel("store"), out, 3));
  assert_int_equal(*out, 3);
}
