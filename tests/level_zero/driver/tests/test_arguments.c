// Violations in the arguments of one call. Each test goes on to the right usage.
#include "fixture.h"

TEST(checks, pointer_in_a_struct_needs_the_flag_for_its_kind_of_memory) {
  const ze_memory_type_t types[] = {ZE_MEMORY_TYPE_HOST, ZE_MEMORY_TYPE_DEVICE,
                                    ZE_MEMORY_TYPE_SHARED};
  const uint32_t flags[] = {ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST,
                            ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE,
                            ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED};
  ze_kernel_handle_t kernel = new_kernel("store_through");
  for (int i = 0; i < 3; i++) {
    int *out = new_ints(types[i], 1), result = 0;
    closure value = {.inner = {5, {NULL, out}}};
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof value, &value));
    OK(zeKernelSetIndirectAccess(kernel, flags[(i + 1) % 3] | flags[(i + 2) % 3]));
    VIOLATES("indirect-access", launch(list, kernel, NULL, NULL));
    OK(zeKernelSetIndirectAccess(kernel, flags[i]));
    run(kernel);
    OK(zeCommandListAppendMemoryCopy(list, &result, out, sizeof result, NULL, 0, NULL));
    finish(list);
    assert_int_equal(result, 5);
  }
}

TEST(checks, allocation_above_4_gb_needs_the_build_flag_which_a_native_binary_keeps) {
  int *far = new_huge() + (9ULL << 29) / sizeof(int);
  VIOLATES("large-buffer", launch(list, with_arguments(new_kernel("store"), far, 1), NULL, NULL));
  ze_module_desc_t desc =
      module_desc(ZE_MODULE_FORMAT_NATIVE,
                  native_binary(new_module("kernels", "-ze-opt-greater-than-4GB-buffer-required")));
  run(with_arguments(new_kernel_in(new_module_from(&desc), "store"), far, 9));
  assert_int_equal(*far, 9);
}

TEST(checks, group_size_is_set_within_the_limit_and_as_required) {
  ze_kernel_handle_t kernel;
  OK(zeKernelCreate(new_module("kernels", NULL),
                    DESC(ze_kernel_desc_t, KERNEL_DESC, .pKernelName = "store"), &kernel));
  with_arguments(own(KERNEL, kernel), new_ints(ZE_MEMORY_TYPE_DEVICE, 1), 1);
  VIOLATES("group-size", launch(list, kernel, NULL, NULL));
  VIOLATES("group-size", zeKernelSetGroupSize(kernel, 0, 1, 1));
  VIOLATES("group-size", zeKernelSetGroupSize(kernel, 32, 17, 1));
  VIOLATES("group-size", zeKernelSetGroupSize(kernel, 65536, 65536, 1));
  VIOLATES("group-size", zeKernelSetGroupSize(new_kernel("reverse"), 8, 1, 1));
  OK(zeKernelSetGroupSize(kernel, 32, 16, 1));
}

TEST(checks, kernel_arguments_match_the_module) {
  ze_kernel_handle_t kernel = new_kernel("store");
  int pageable = 0;
  VIOLATES("kernel-argument", launch(list, kernel, NULL, NULL));
  VIOLATES("kernel-argument", zeKernelSetArgumentValue(kernel, 2, sizeof pageable, &pageable));
  VIOLATES("kernel-argument", zeKernelSetArgumentValue(kernel, 1, 2, &pageable));
  VIOLATES("kernel-argument", zeKernelSetArgumentValue(new_kernel("reverse"), 1, 4, &pageable));
  VIOLATES("memory", launch(list, with_arguments(kernel, &pageable, 1), NULL, NULL));
  int *out = new_ints(ZE_MEMORY_TYPE_HOST, 1);
  *out = 1;
  OK(zeKernelSetArgumentValue(with_arguments(kernel, out, 2), 1, sizeof(int), NULL));
  run(kernel);
  assert_int_equal(*out, 0);
}

TEST(checks, fill_pattern_is_a_power_of_two_within_the_engines_limit) {
  char pattern[256] = "";
  int *out = new_ints(ZE_MEMORY_TYPE_DEVICE, 192);
  ze_command_list_handle_t copier = new_list(0, 1, 0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
  VIOLATES("fill-pattern",
           zeCommandListAppendMemoryFill(list, out, pattern, 12, 768, NULL, 0, NULL));
  VIOLATES("fill-pattern",
           zeCommandListAppendMemoryFill(list, out, pattern, 256, 768, NULL, 0, NULL));
  VIOLATES("fill-pattern",
           zeCommandListAppendMemoryFill(copier, out, pattern, 8, 768, NULL, 0, NULL));
  VIOLATES("fill-pattern", zeCommandListAppendMemoryFill(list, out, pattern, 8, 12, NULL, 0, NULL));
  VIOLATES("fill-pattern",
           zeCommandListAppendMemoryFill(list, out + 1, pattern, 8, 8, NULL, 0, NULL));
  OK(zeCommandListAppendMemoryFill(copier, out, pattern, 4, 768, NULL, 0, NULL));
  OK(zeCommandListAppendMemoryFill(list, out, pattern, 128, 768, NULL, 0, NULL));
  finish(list);
}

TEST(checks, memory_commands_stay_inside_their_allocations) {
  int *memory = new_ints(ZE_MEMORY_TYPE_DEVICE, 4), pageable[8];
  VIOLATES("memory", zeCommandListAppendMemoryCopy(list, pageable, memory + 1, 16, NULL, 0, NULL));
  VIOLATES("memory", zeCommandListAppendMemoryCopy(list, memory, memory + 1, 8, NULL, 0, NULL));
  VIOLATES("memory", put(list, pageable, 1, NULL, NULL));
  VIOLATES("memory", zeMemFree(context, memory + 1));
  OK(zeCommandListAppendMemoryCopy(list, memory, memory + 2, 8, NULL, 0, NULL));
  OK(zeCommandListAppendMemoryPrefetch(list, memory, 16));
  finish(list);
}

TEST(checks, handles_stay_in_their_context) {
  int *memory = new_ints(ZE_MEMORY_TYPE_HOST, 1);
  ze_event_handle_t event = new_event();
  ze_kernel_handle_t kernel = with_arguments(new_kernel("store"), NULL, 1);
  ze_module_handle_t modules[2] = {new_module("importer", NULL)};
  switch_context();
  modules[1] = new_module("exporter", "-library-compilation");
  VIOLATES("context", put(list, memory, 1, NULL, NULL));
  VIOLATES("context", zeMemFree(context, memory));
  VIOLATES("context", zeCommandListAppendSignalEvent(list, event));
  VIOLATES("context", zeCommandListAppendWaitOnEvents(list, 1, &event));
  VIOLATES("context", launch(list, kernel, NULL, NULL));
  VIOLATES("context", zeModuleDynamicLink(2, modules, NULL));
}

TEST(checks, kernels_memory_and_events_stay_on_their_device) {
  ze_command_list_handle_t second = new_list(1, 1, 0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
  int *shared = new_ints(ZE_MEMORY_TYPE_SHARED, 1);
  ze_event_pool_handle_t narrow;
  OK(zeEventPoolCreate(context, DESC(ze_event_pool_desc_t, EVENT_POOL_DESC, .count = 8), 1, devices,
                       &narrow));
  VIOLATES("device", zeCommandListAppendSignalEvent(second, new_event_in(own(POOL, narrow), 0)));
  VIOLATES("device", launch(second, with_arguments(new_kernel("store"), shared, 1), NULL, NULL));
  VIOLATES("device", put(second, new_ints(ZE_MEMORY_TYPE_DEVICE, 1), 1, NULL, NULL));
  OK(put(second, shared, 1, new_event(), NULL));

  ze_context_handle_t first_only;
  OK(zeContextCreateEx(driver, DESC(ze_context_desc_t, CONTEXT_DESC), 1, devices, &first_only));
  VIOLATES("device", zeCommandListCreate(own(CONTEXT, first_only), devices[1],
                                         DESC(ze_command_list_desc_t, COMMAND_LIST_DESC), &second));
}

TEST(checks, work_goes_to_an_engine_that_can_do_it) {
  ze_command_list_handle_t copier = new_list(0, 1, 0, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
  ze_command_list_handle_t recorded = new_regular_list();
  ze_command_queue_handle_t queue = new_queue(0);
  OK(zeCommandListClose(recorded));
  VIOLATES("engine", launch(copier, with_arguments(new_kernel("store"), NULL, 1), NULL, NULL));
  VIOLATES("engine", zeCommandQueueExecuteCommandLists(new_queue(1), 1, &recorded, NULL));
  VIOLATES("engine",
           zeCommandQueueExecuteCommandLists(queue, 1, &recorded, new_fence(new_queue(0))));
  VIOLATES("engine", zeCommandQueueCreate(
                         context, devices[0],
                         DESC(ze_command_queue_desc_t, COMMAND_QUEUE_DESC, .ordinal = 2), &queue));
  OK(zeCommandQueueExecuteCommandLists(queue, 1, &recorded, NULL));
}

TEST(checks, only_a_closed_regular_list_executes_and_only_an_open_one_grows) {
  ze_command_queue_handle_t queue = new_queue(0);
  ze_command_list_handle_t recorded = new_regular_list();
  VIOLATES("list-state", zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
  VIOLATES("list-state", zeCommandQueueExecuteCommandLists(queue, 1, &recorded, NULL));
  OK(zeCommandListClose(recorded));
  VIOLATES("list-state", zeCommandListAppendBarrier(recorded, NULL, 0, NULL));
  OK(zeCommandListReset(recorded));
  OK(zeCommandListAppendBarrier(recorded, NULL, 0, NULL));
}

TEST(checks, timestamps_need_their_pool_flag) {
  ze_kernel_timestamp_result_t stamps;
  VIOLATES("timestamp",
           zeEventQueryKernelTimestamp(
               new_event_in(new_pool(ZE_EVENT_POOL_FLAG_HOST_VISIBLE, NULL), 0), &stamps));
  NOT_READY(zeEventQueryKernelTimestamp(new_event(), &stamps));
}

TEST(checks, structs_carry_their_stype_and_pointers_are_not_null) {
  VIOLATES("stype",
           zeDeviceGetProperties(devices[0], &(ze_device_properties_t){
                                                 .type = ZE_DEVICE_TYPE_GPU,
                                                 .stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES}));
  VIOLATES("argument", zeCommandListAppendWaitOnEvents(list, 1, NULL));
  VIOLATES("handle", zeEventHostReset((ze_event_handle_t)list));
}
