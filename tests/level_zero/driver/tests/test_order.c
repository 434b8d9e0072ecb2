// When commands run, and in what order.
#include "fixture.h"

#include <pthread.h>
#include <sched.h>

// Whether 32 writes to one place all came in order, judged by a copy after each.
static bool keeps_order(ze_command_list_handle_t on) {
  enum { WRITES = 32 };
  int *cell = new_ints(ZE_MEMORY_TYPE_HOST, 1), seen[WRITES];
  for (int i = 0; i < WRITES; i++) {
    OK(put(on, cell, i, NULL, NULL));
    OK(zeCommandListAppendMemoryCopy(on, &seen[i], cell, sizeof *cell, NULL, 0, NULL));
  }
  finish(on);
  for (int i = 0; i < WRITES; i++)
    if (seen[i] != i) return false;
  return true;
}

TEST(usage, copy_reads_its_source_when_it_is_waited_for) {
  int from = 1, to = 0;
  OK(zeCommandListAppendMemoryCopy(list, &to, &from, sizeof to, NULL, 0, NULL));
  assert_int_equal(to, 0);
  from = 2;
  finish(list);
  assert_int_equal(to, 2);
}

TEST(usage, polling_makes_progress_on_the_third_query) {
  ze_event_handle_t done = new_event();
  OK(put(list, new_ints(ZE_MEMORY_TYPE_DEVICE, 1), 1, done, NULL));
  NOT_READY(zeEventQueryStatus(done));
  NOT_READY(zeEventHostSynchronize(done, 0));
  OK(zeEventQueryStatus(done));
}

TEST(usage, later_command_overtakes_an_earlier_one_in_a_plain_list) {
  int *out = new_ints(ZE_MEMORY_TYPE_HOST, 2);
  ze_event_handle_t done = new_event(), marker = new_event();
  OK(put(list, &out[0], 1, NULL, NULL));
  OK(put(list, &out[1], 1, done, NULL));
  OK(zeCommandListAppendSignalEvent(list, marker));
  OK(zeEventHostSynchronize(done, FOREVER));
  OK(zeEventHostSynchronize(marker, FOREVER));
  assert_int_equal(out[1], 1);
  assert_int_equal(out[0], 0);
  finish(list);
  assert_int_equal(out[0], 1);
}

TEST(usage, barrier_with_events_waits_for_those_alone) {
  int *out = new_ints(ZE_MEMORY_TYPE_HOST, 2);
  ze_event_handle_t other = new_event(), done = new_event();
  OK(put(another_list(), &out[0], 1, other, NULL));
  OK(put(list, &out[1], 1, NULL, NULL));
  OK(zeCommandListAppendBarrier(list, done, 1, &other));
  OK(zeEventHostSynchronize(done, FOREVER));
  assert_memory_equal(out, ((int[]){1, 0}), 2 * sizeof *out);
  finish(list);
}

TEST(checks, in_order_flag_counts_only_in_the_current_personality) {
  assert_false(keeps_order(list));
  assert_int_equal(
      keeps_order(new_list(0, 0, ZT_QUEUE_FLAG_IN_ORDER, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS)),
      current_api);
  assert_true(keeps_order(new_list(0, 0, 0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS)));
}

static void *open_gate(void *gate) {
  return zeEventHostSignal(gate) == ZE_RESULT_SUCCESS ? gate : NULL;
}

TEST(checks, blocked_command_holds_back_later_ones_until_another_thread_signals) {
  int *out = new_ints(ZE_MEMORY_TYPE_HOST, 1);
  ze_event_handle_t gate = new_event(), done = new_event();
  OK(zeCommandListAppendWaitOnEvents(list, 1, &gate));
  OK(put(list, out, 1, done, NULL));
  NOT_READY(zeEventHostSynchronize(done, 1000));
  pthread_t thread;
  void *signalled;
  assert_int_equal(pthread_create(&thread, NULL, open_gate, gate), 0);
  while (zeEventHostSynchronize(done, 1000000000) == ZE_RESULT_NOT_READY) continue;
  pthread_join(thread, &signalled);
  assert_non_null(signalled);
  assert_int_equal(*out, 1);
}

TEST(usage, hold_keeps_a_launch_in_flight) {
  ze_event_handle_t done = new_event();
  control->hold(true);
  OK(launch(list, with_arguments(new_kernel("store"), new_ints(ZE_MEMORY_TYPE_DEVICE, 1), 1), done,
            NULL));
  NOT_READY(zeEventHostSynchronize(done, 1000));
  wherry_ze_test_counters held = control->counters();
  assert_int_equal(held.pending_launches, 1);
  assert_int_equal(held.kernels, 1);
  control->hold(false);
  OK(zeEventHostSynchronize(done, FOREVER));
  assert_int_equal(control->counters().pending_launches, 0);
  assert_int_equal(control->counters().launches_executed, held.launches_executed + 1);
}

TEST(usage, regular_list_runs_again_with_its_own_event_reset) {
  int *cells = new_ints(ZE_MEMORY_TYPE_HOST, 3);
  ze_command_queue_handle_t queue = new_queue(0);
  ze_fence_handle_t fence = new_fence(queue);
  ze_event_handle_t copied = new_event();
  ze_command_list_handle_t recorded = new_regular_list();
  OK(zeCommandListAppendMemoryCopy(recorded, &cells[1], &cells[0], sizeof(int), copied, 0, NULL));
  OK(zeCommandListAppendMemoryCopy(recorded, &cells[2], &cells[1], sizeof(int), NULL, 1, &copied));
  OK(zeCommandListAppendBarrier(recorded, NULL, 0, NULL));
  OK(zeCommandListAppendEventReset(recorded, copied));
  OK(zeCommandListClose(recorded));
  for (cells[0] = 1; cells[0] < 4; cells[0]++) {
    OK(zeCommandQueueExecuteCommandLists(queue, 1, &recorded, fence));
    NOT_READY(zeFenceQueryStatus(fence));
    OK(cells[0] % 2 ? zeFenceHostSynchronize(fence, FOREVER)
                    : zeCommandQueueSynchronize(queue, FOREVER));
    assert_int_equal(cells[2], cells[0]);
    OK(zeFenceReset(fence));
  }
}

TEST(fresh, backlog_of_a_client_that_never_waits_stays_bounded) {
  int *out = new_ints(ZE_MEMORY_TYPE_DEVICE, 1);
  for (int i = 0; i < 100000; i++) OK(put(list, out, i, NULL, NULL));
  assert_in_range(control->counters().pending_commands, 1, 16384);
  finish(list);
}

TEST(fresh, long_chain_across_two_lists_runs_in_order) {
  enum { STEPS = 100000 };
  int *cells = new_ints(ZE_MEMORY_TYPE_HOST, STEPS + 1);
  ze_event_handle_t *events = own(HEAP, calloc(STEPS, sizeof(ze_event_handle_t)));
  ze_command_list_handle_t lists[] = {list, another_list()};
  ze_event_pool_handle_t large;
  OK(zeEventPoolCreate(context, DESC(ze_event_pool_desc_t, EVENT_POOL_DESC, .count = STEPS), 0,
                       NULL, &large));
  own(POOL, large);
  cells[0] = 7;
  control->hold(true);
  for (uint32_t i = 0; i < STEPS; i++) {
    OK(zeEventCreate(large, DESC(ze_event_desc_t, EVENT_DESC, .index = i), &events[i]));
    OK(zeCommandListAppendMemoryCopy(lists[i % 2], &cells[i + 1], &cells[i], sizeof(int), events[i],
                                     i > 0, i ? &events[i - 1] : NULL));
  }
  control->hold(false);
  finish(lists[1]);
  assert_int_equal(cells[STEPS], 7);
  for (uint32_t i = 0; i < STEPS; i++) OK(zeEventDestroy(events[i]));
}

typedef struct worker {
  pthread_t thread;
  ze_command_list_handle_t list;
  ze_kernel_handle_t kernel;
  ze_event_handle_t stored, copied;
  int *device;
  int right; // Round trips that brought their value back.
} worker;

enum { ROUND_TRIPS = 500 };

// cmocka's assertions belong to the main thread. Any error here is a wrong value or a violation.
static void *make_round_trips(void *argument) {
  worker *self = argument;
  for (int value = 1; value <= ROUND_TRIPS; value++) {
    int result = 0;
    zeKernelSetArgumentValue(self->kernel, 1, sizeof value, &value);
    launch(self->list, self->kernel, self->stored, NULL);
    zeCommandListAppendMemoryCopy(self->list, &result, self->device, sizeof result, self->copied, 1,
                                  &self->stored);
    while (zeEventHostSynchronize(self->copied, value % 2 ? FOREVER : 0) == ZE_RESULT_NOT_READY)
      sched_yield();
    self->right += result == value;
    zeEventHostReset(self->stored);
    zeEventHostReset(self->copied);
  }
  return NULL;
}

TEST(fresh, threads_with_their_own_handles_wait_and_poll_side_by_side) {
  worker workers[4];
  for (worker *it = workers; it < workers + 4; it++) {
    *it = (worker){.list = another_list(),
                   .stored = new_event(),
                   .copied = new_event(),
                   .device = new_ints(ZE_MEMORY_TYPE_DEVICE, 1)};
    it->kernel = with_arguments(new_kernel("store"), it->device, 0);
    assert_int_equal(pthread_create(&it->thread, NULL, make_round_trips, it), 0);
  }
  for (int i = 0; i < 4; i++) pthread_join(workers[i].thread, NULL);
  for (int i = 0; i < 4; i++) assert_int_equal(workers[i].right, ROUND_TRIPS);
}

// The tests below need a loader that has the newer entry points.

TEST(newer, init_drivers_and_list_synchronize_exist_only_in_the_current_personality) {
  zt_init_drivers_fn *init_drivers = (zt_init_drivers_fn *)dlsym(RTLD_DEFAULT, "zeInitDrivers");
  zt_list_synchronize_fn *synchronize =
      (zt_list_synchronize_fn *)dlsym(RTLD_DEFAULT, "zeCommandListHostSynchronize");
  if (!init_drivers || !synchronize) {
    fail_msg("the loader is too old");
    return;
  }
  uint32_t count = 0;
  ze_result_t result = init_drivers(
      &count, NULL, &(zt_flags_desc){ZT_STYPE_INIT_DRIVER_TYPE_DESC, NULL, ZT_DRIVER_TYPE_GPU});
  assert_int_equal(result == ZE_RESULT_SUCCESS && count == 1, current_api);
  int *out = new_ints(ZE_MEMORY_TYPE_HOST, 1);
  OK(put(list, out, 1, NULL, NULL));
  assert_int_equal(synchronize(list, FOREVER) == ZE_RESULT_SUCCESS, current_api);
  assert_int_equal(*out, current_api);
  finish(list);
}
