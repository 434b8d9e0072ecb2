// Violations of lifetime, of event use and of thread safety. Each test goes on to the right usage.
#include "fixture.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

TEST(checks, nothing_that_a_pending_launch_uses_can_be_destroyed) {
  ze_command_list_handle_t own_list = another_list();
  ze_module_handle_t module = new_module("kernels", NULL);
  int *out = new_ints(ZE_MEMORY_TYPE_DEVICE, 4), *unrelated = new_ints(ZE_MEMORY_TYPE_DEVICE, 1);
  ze_kernel_handle_t kernel = with_arguments(new_kernel_in(module, "store"), out + 2, 1);
  ze_event_handle_t gate = new_event(), done = new_event();
  OK(zeEventHostSignal(gate));
  OK(launch(own_list, kernel, done, gate));
  void *used[] = {kernel, module, out, gate, done, own_list};
  for (size_t i = 0; i < sizeof used / sizeof(void *); i++)
    VIOLATES("in-flight", destroy_now(used[i]));
  VIOLATES("in-flight", destroy_now(context));
  VIOLATES("in-flight", zeCommandListReset(own_list));
  OK(destroy_now(unrelated));
  OK(zeEventHostSynchronize(done, FOREVER));
  for (size_t i = 0; i < sizeof used / sizeof(void *); i++) OK(destroy_now(used[i]));
}

TEST(checks, memory_inside_a_struct_is_in_flight_but_a_number_that_looks_like_it_is_not) {
  int *out = new_ints(ZE_MEMORY_TYPE_DEVICE, 1), *lookalike = new_ints(ZE_MEMORY_TYPE_HOST, 1);
  closure value = {.inner = {1, {NULL, out}}, .number = (uintptr_t)lookalike};
  ze_kernel_handle_t kernel = new_kernel("store_through");
  OK(zeKernelSetIndirectAccess(kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE));
  OK(zeKernelSetArgumentValue(kernel, 0, sizeof value, &value));
  OK(launch(list, kernel, NULL, NULL));
  VIOLATES("in-flight", destroy_now(out));
  OK(destroy_now(lookalike));
  finish(list);
}

TEST(checks, executing_list_keeps_its_queue_fence_and_memory_in_flight) {
  int *from = new_ints(ZE_MEMORY_TYPE_HOST, 1), to;
  ze_command_queue_handle_t queue = new_queue(0);
  ze_fence_handle_t fence = new_fence(queue);
  ze_command_list_handle_t recorded = new_regular_list();
  OK(zeCommandListAppendMemoryCopy(recorded, &to, from, sizeof to, NULL, 0, NULL));
  OK(zeCommandListClose(recorded));
  OK(zeCommandQueueExecuteCommandLists(queue, 1, &recorded, fence));
  void *used[] = {from, queue, fence, recorded};
  for (size_t i = 0; i < sizeof used / sizeof(void *); i++)
    VIOLATES("in-flight", destroy_now(used[i]));
  VIOLATES("in-flight", zeCommandQueueExecuteCommandLists(queue, 1, &recorded, NULL));
  OK(zeFenceHostSynchronize(fence, FOREVER));
  OK(destroy_now(from));
  VIOLATES("handle", zeCommandQueueExecuteCommandLists(queue, 1, &recorded, NULL));
}

TEST(checks, children_go_before_their_parents) {
  ze_module_handle_t module = new_module("kernels", NULL);
  ze_command_queue_handle_t queue = new_queue(0);
  void *parents[] = {module, pool, queue};
  void *children[] = {new_kernel_in(module, "store"), new_event(), new_fence(queue)};
  for (int i = 0; i < 3; i++) {
    VIOLATES("destroy-order", destroy_now(parents[i]));
    OK(destroy_now(children[i]));
    OK(destroy_now(parents[i]));
  }
  VIOLATES("handle", zeModuleDestroy(module));
}

TEST(checks, exporter_outlives_the_launches_of_its_importer) {
  ze_module_handle_t modules[] = {new_module("importer", NULL),
                                  new_module("exporter", "-library-compilation")};
  OK(zeModuleDynamicLink(2, modules, NULL));
  ze_kernel_handle_t kernel = new_kernel_in(modules[0], "store_tripled");
  OK(launch(list, with_arguments(kernel, new_ints(ZE_MEMORY_TYPE_DEVICE, 1), 1), NULL, NULL));
  VIOLATES("in-flight", destroy_now(modules[1]));
  finish(list);
  OK(destroy_now(modules[1]));
  VIOLATES("destroy-order", launch(list, kernel, NULL, NULL));
}

TEST(checks, context_reports_what_is_left_in_it) {
  OK(destroy_now(list));
  OK(destroy_now(pool));
  ze_module_handle_t module;
  ze_module_build_log_handle_t log;
  ze_module_desc_t desc = module_desc(ZE_MODULE_FORMAT_IL_SPIRV, read_spirv("exporter"));
  OK(zeModuleCreate(context, devices[0], &desc, &module, &log));
  OK(zeModuleDestroy(module));
  VIOLATES("leak", destroy_now(context));
  OK(zeModuleBuildLogDestroy(log));
  OK(destroy_now(context));
}

TEST(checks, event_is_reset_before_it_is_signalled_again) {
  ze_event_handle_t event = new_event();
  OK(zeCommandListAppendSignalEvent(list, event));
  VIOLATES("event-reuse", zeCommandListAppendSignalEvent(list, event));
  VIOLATES("event-reuse", zeEventHostSignal(event));
  OK(zeEventHostSynchronize(event, FOREVER));
  VIOLATES("event-reuse", zeCommandListAppendSignalEvent(list, event));
  OK(zeEventHostReset(event));
  OK(zeCommandListAppendSignalEvent(list, event));
  finish(list);
}

TEST(checks, host_reset_waits_for_the_signaller_and_the_waiters) {
  ze_command_list_handle_t waiter = another_list();
  ze_event_handle_t event = new_event();
  OK(zeCommandListAppendSignalEvent(list, event));
  VIOLATES("event-reset", zeEventHostReset(event));
  OK(zeCommandListAppendWaitOnEvents(waiter, 1, &event));
  OK(zeEventHostSynchronize(event, FOREVER));
  VIOLATES("event-reset", zeEventHostReset(event));
  finish(waiter);
  OK(zeEventHostReset(event));
}

TEST(checks, appended_reset_is_ordered_between_the_events_uses) {
  int *out = new_ints(ZE_MEMORY_TYPE_DEVICE, 1);
  ze_event_handle_t event = new_event(), marker = new_event();
  OK(put(list, out, 1, event, NULL));
  OK(zeCommandListAppendEventReset(list, event));
  OK(zeCommandListAppendSignalEvent(list, marker));
  VIOLATES("event-reset", zeEventQueryStatus(event));
  VIOLATES("event-reset", zeEventHostSynchronize(marker, FOREVER));
  finish(list);

  ze_command_list_handle_t other = new_list(0, 0, 0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
  OK(zeCommandListAppendEventReset(list, marker));
  VIOLATES("event-reuse", zeCommandListAppendSignalEvent(other, marker));
  finish(list);
}

TEST(checks, host_needs_a_visible_pool_and_host_scope_for_results) {
  VIOLATES("host-scope",
           zeEventQueryStatus(new_event_in(new_pool(0, NULL), ZE_EVENT_SCOPE_FLAG_HOST)));
  ze_event_handle_t on_device = new_event_in(pool, 0), on_host = new_event_in(pool, 0);
  OK(put(list, new_ints(ZE_MEMORY_TYPE_DEVICE, 1), 1, on_device, NULL));
  OK(zeEventHostSynchronize(on_device, FOREVER));
  OK(put(list, new_ints(ZE_MEMORY_TYPE_HOST, 1), 1, on_host, NULL));
  VIOLATES("host-scope", zeEventHostSynchronize(on_host, FOREVER));
  OK(zeEventQueryStatus(on_host));
  finish(list);
}

TEST(checks, pool_slot_holds_one_event) {
  ze_event_handle_t first = new_event(), second;
  VIOLATES("event-slot",
           zeEventCreate(pool, DESC(ze_event_desc_t, EVENT_DESC, .index = 0), &second));
  VIOLATES("event-slot",
           zeEventCreate(pool, DESC(ze_event_desc_t, EVENT_DESC, .index = 64), &second));
  OK(destroy_now(first));
  OK(zeEventCreate(pool, DESC(ze_event_desc_t, EVENT_DESC, .index = 0), &second));
  own(EVENT, second);
}

TEST(current, counter_based_event_is_reused_freely_but_only_in_order) {
  ze_event_handle_t event =
      new_event_in(new_pool(ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                            &(zt_flags_desc){.stype = ZT_STYPE_COUNTER_BASED_POOL_DESC}),
                   ZE_EVENT_SCOPE_FLAG_HOST);
  ze_command_list_handle_t ordered =
      new_list(0, 0, ZT_QUEUE_FLAG_IN_ORDER, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
  int *out = new_ints(ZE_MEMORY_TYPE_HOST, 1);
  VIOLATES("counter-based", zeEventHostReset(event));
  VIOLATES("counter-based", zeEventHostSignal(event));
  VIOLATES("counter-based", zeCommandListAppendEventReset(ordered, event));
  VIOLATES("counter-based", put(list, out, 1, event, NULL));
  OK(put(ordered, out, 1, event, NULL));
  OK(put(ordered, out, 2, event, NULL));
  OK(zeEventHostSynchronize(event, FOREVER));
  assert_int_equal(*out, 2);
  OK(put(ordered, out, 3, event, NULL));
  OK(destroy_now(event));
  finish(ordered);
}

// Runs with a short WHERRY_ZE_TEST_STUCK_MS.
TEST(settings, wait_that_nothing_can_end_is_reported) {
  ze_event_handle_t gate = new_event(), done = new_event();
  OK(zeCommandListAppendBarrier(list, done, 1, &gate));
  VIOLATES("stuck", zeEventHostSynchronize(done, FOREVER));
  OK(zeEventHostSignal(gate));
  OK(zeEventHostSynchronize(done, FOREVER));
}

static pthread_t start(void *(*function)(void *), void *argument) {
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, function, argument), 0);
  return thread;
}

static ze_result_t join(pthread_t thread) {
  void *result;
  pthread_join(thread, &result);
  return (ze_result_t)(uintptr_t)result;
}

static void *append_barrier(void *on) {
  return (void *)(uintptr_t)zeCommandListAppendBarrier(on, NULL, 0, NULL);
}

TEST(checks, list_takes_one_thread_at_a_time) {
  ze_command_list_handle_t blocking = new_list(0, 0, 0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
  control->hold(true);
  pthread_t inside = start(append_barrier, blocking);
  while (!control->counters().pending_commands) sched_yield();
  VIOLATES("threads", zeCommandListAppendBarrier(blocking, NULL, 0, NULL));
  control->hold(false);
  OK(join(inside));
  OK(zeCommandListAppendBarrier(blocking, NULL, 0, NULL));
}

static void *set_value(void *kernel) {
  return (void *)(uintptr_t)zeKernelSetArgumentValue(kernel, 1, sizeof(int), &(int){2});
}

TEST(checks, kernel_belongs_to_one_thread_from_set_to_append) {
  int *out = new_ints(ZE_MEMORY_TYPE_HOST, 1);
  ze_kernel_handle_t kernel = with_arguments(new_kernel("store"), out, 1);
  OK(join(start(set_value, kernel)));
  VIOLATES("threads", launch(list, kernel, NULL, NULL));
  run(with_arguments(kernel, out, 1));
  OK(join(start(set_value, kernel)));
  run(kernel);
  assert_int_equal(*out, 2);
}

static atomic_int collision;

static void *create_events(void *index) {
  for (int i = 0; i < 10000000 && !collision; i++) {
    ze_event_handle_t event;
    ze_result_t result = zeEventCreate(
        pool, DESC(ze_event_desc_t, EVENT_DESC, .index = (uint32_t)(uintptr_t)index), &event);
    if (result == ZE_RESULT_SUCCESS)
      zeEventDestroy(event);
    else
      collision = (int)result;
  }
  return NULL;
}

static ze_result_t race_for_the_pool(void) {
  pthread_t other = start(create_events, (void *)1);
  create_events(NULL);
  join(other);
  return (ze_result_t)collision;
}

TEST(checks, pool_takes_one_thread_at_a_time) { VIOLATES("threads", race_for_the_pool()); }
