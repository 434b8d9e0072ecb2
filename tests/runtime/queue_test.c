// What waits for what, when driver events are made, and how failures travel, on the mock.
#include "base/error.h"
#include "runtime/support.h"

static whr_kernel *add;

static int open_with_add(void **state) {
  open_fixture(state);
  add = kept_basic("add");
  return 0;
}

static whr_event *add_after(const station *at, int amount, whr_event *dep) {
  whr_event **event = kept_event();
  OK(launch_add(at->queue, add, at->slots, amount, dep, event));
  return *event;
}

// An event of a context of its own, which does not finish before `mock->release(*out_held)`.
static whr_event *held_event(station *out_far, whr_plugin_context **out_held) {
  *out_far = open_station(0, 1);
  *out_held = mock->newest_context();
  mock->hold(*out_held);
  return add_after(out_far, 1, NULL);
}

DEFINE_TEST(dropped_events_cost_no_driver_event) {
  size_t marks = mock->calls(MOCK_STREAM_MARK), destroyed = mock->calls(MOCK_EVENT_DESTROY);
  for (int i = 0; i < 500; i++) {
    whr_event *event;
    OK(launch_add(here.queue, add, here.slots, 1, NULL, &event));
    whr_event_release(event);
  }
  assert_int_equal(mock->calls(MOCK_STREAM_MARK), marks);
  assert_int_equal(mock->calls(MOCK_EVENT_DESTROY) + mock->live(MOCK_EVENT), destroyed);
  assert_int_equal(read_slot(&here, 0), 500);
}

DEFINE_TEST(events_that_are_waited_on_come_with_their_command) {
  size_t marks = mock->calls(MOCK_STREAM_MARK);
  for (int i = 0; i < 50; i++) {
    whr_event *event;
    OK(launch_add(here.queue, add, here.slots, 1, NULL, &event));
    OK(whr_event_wait(event));
    whr_event_release(event);
  }
  assert_int_equal(mock->calls(MOCK_STREAM_MARK), marks + 1);
}

DEFINE_TEST(waiting_for_an_event_waits_for_no_later_command) {
  for (int round = 0; round < 3; round++) {
    whr_event *event = add_after(&here, 1, NULL);
    for (int i = 0; i < 5; i++) OK(launch_add(here.queue, add, here.slots, 1, NULL, NULL));
    OK(whr_event_wait(event));
    assert_int_equal(mock->pending(), 5);
    OK(whr_queue_wait(here.queue));
  }
}

static whr_event *awaited;

static whr_status wait_on_event_or_queue(size_t thread) {
  return thread ? whr_event_wait(awaited) : whr_queue_wait(here.queue);
}

static void submit_past_the_waiters(void) {
  mock->await_blocked(3);
  whr_status status = launch_add(here.queue, add, here.slots, 10, NULL, NULL);
  mock->release(NULL);
  OK(status);
}

DEFINE_TEST(waiters_do_not_hold_up_a_submit) {
  mock->hold(NULL);
  awaited = add_after(&here, 1, NULL);
  run_threads(3, wait_on_event_or_queue, submit_past_the_waiters);
  assert_int_equal(read_slot(&here, 0), 11);
}

static void submit_past_one_waiter(void) {
  mock->await_blocked(1);
  whr_status status = launch_add(here.queue, add, here.slots + 1, 1, NULL, NULL);
  mock->release(NULL);
  OK(status);
}

// The wait's flush comes before the mark, so the event is finished and its mark has not started.
DEFINE_TEST(event_marked_during_a_wait_can_be_followed_by_another_queue) {
  station sibling = kept_station(&here, NULL, 0);
  mock->hold(NULL);
  whr_event *event = add_after(&here, 1, NULL);
  run_threads(1, wait_on_event_or_queue, submit_past_one_waiter);
  add_after(&sibling, 2, event);
  assert_int_equal(read_slot(&sibling, 0), 2);
}

DEFINE_TEST(independent_commands_of_an_out_of_order_queue_can_overlap) {
  station loose = kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER);
  add_after(&loose, 1, NULL);
  whr_event **second = kept_event();
  OK(launch_add(loose.queue, add, loose.slots + 1, 1, NULL, second));
  OK(whr_event_wait(*second));
  assert_true(mock->pending() > 0);
}

DEFINE_TEST(chain_on_an_out_of_order_queue_stays_on_one_stream) {
  station loose = kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER);
  whr_event *last = NULL;
  for (int i = 0; i < 100; i++) last = add_after(&loose, 1, last);
  assert_int_equal(mock->calls(MOCK_STREAM_WAIT_EVENT), 0);
  assert_int_equal(read_slot(&loose, 0), 100);
}

DEFINE_TEST(submit_behind_another_context_does_not_block_and_owns_its_arguments) {
  station far, sibling = kept_station(&here, NULL, 0);
  whr_plugin_context *held;
  whr_event *gate = held_event(&far, &held);
  whr_event *parked = add_after(&here, 5, gate), **copied = kept_event();
  whr_kernel *stamp = new_stamped(30, false, "stamp_add");
  OK(launch_stamp(&here, stamp, 0));
  whr_kernel_release(stamp);
  char pattern[] = "abc";
  OK(whr_queue_fill(here.queue, here.slots + 1, pattern, 3, 4, 0, NULL, NULL));
  pattern[0] = 'x';
  OK(whr_queue_copy(sibling.queue, sibling.slots, here.slots, 4, 1, &parked, copied));
  OK(whr_context_evict_all(here.context, NULL));
  assert_false(has_finished(parked) || has_finished(*copied));

  mock->release(held);
  assert_int_equal(read_slot(&here, 0), 35);
  assert_int_equal(read_slot(&here, 1), 'a' << 24 | 'c' << 16 | 'b' << 8 | 'a');
  uint32_t seen = read_slot(&sibling, 0);
  assert_true(seen == 5 || seen == 35);
  close_station(&far);
}

DEFINE_TEST(parked_command_holds_up_only_what_follows_it) {
  station far, loose = kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER);
  whr_plugin_context *held;
  whr_event *parked = add_after(&loose, 1, held_event(&far, &held));
  whr_event *dependent = add_after(&loose, 2, parked), **independent = kept_event();
  OK(launch_add(loose.queue, add, loose.slots + 1, 4, NULL, independent));
  OK(whr_event_wait(*independent));
  OK(whr_queue_barrier(loose.queue, 0, NULL, NULL));
  whr_event *after_barrier = add_after(&loose, 8, NULL);
  assert_false(has_finished(dependent) || has_finished(after_barrier));
  mock->release(held);
  assert_int_equal(read_slot(&loose, 0), 11);
  close_station(&far);
}

DEFINE_TEST(memory_of_a_parked_command_is_not_reused) {
  enum { SIZE = 3 << 20 };
  station far;
  whr_plugin_context *held;
  whr_event *gate = held_event(&far, &held);
  uint32_t *block = new_memory(&here, WHR_MEMORY_DEVICE, SIZE);
  OK(launch_add(here.queue, add, block, 1, gate, NULL));
  OK(whr_memory_free(here.context, block));
  OK(whr_memory_trim(here.context));
  assert_ptr_not_equal(new_memory(&here, WHR_MEMORY_DEVICE, SIZE), block);
  mock->release(held);
  OK(whr_queue_wait(here.queue));
  assert_ptr_equal(new_memory(&here, WHR_MEMORY_DEVICE, SIZE), block);
  close_station(&far);
}

DEFINE_TEST(upload_is_parked_only_behind_a_download) {
  station early = open_station(1, 1);
  uint32_t upload = 3, relay = 0;
  mock->hold(NULL);
  add_after(&early, 4, NULL);
  OK(whr_queue_copy(early.queue, early.slots + 1, &upload, 4, 0, NULL, NULL));
  OK(whr_queue_copy(early.queue, &relay, early.slots, 4, 0, NULL, NULL));
  assert_int_equal(mock->calls(MOCK_STREAM_COPY), 2);
  OK(whr_queue_copy(early.queue, early.slots + 2, &relay, 4, 0, NULL, NULL));
  mock->await_blocked(1);
  assert_int_equal(mock->calls(MOCK_STREAM_COPY), 2);
  mock->release(NULL);
  assert_int_equal(read_slot(&early, 2), 4);
  close_station(&early);
}

DEFINE_TEST(released_queue_finishes_its_work_without_blocking) {
  station brief = here;
  OK(whr_queue_create(here.context, NULL, &brief.queue));
  mock->hold(NULL);
  OK(launch_add(brief.queue, add, here.slots, 9, NULL, NULL));
  whr_queue_release(brief.queue);
  assert_int_equal(mock->live(MOCK_STREAM), 2);
  mock->release(NULL);
  mock->run();
  assert_int_equal(read_slot(&here, 0), 9);
  for (int i = 0; i < 2; i++) {
    OK(whr_queue_create(here.context, NULL, &brief.queue));
    whr_queue_release(brief.queue);
  }
  assert_int_equal(mock->live(MOCK_STREAM), 1);
}

DEFINE_TEST(handles_may_be_released_in_any_order) {
  size_t before = mock->live(MOCK_TYPE_COUNT);
  for (unsigned order = 0; order < 24; order++) {
    station at = open_station(0, 1);
    whr_kernel *kernel = new_stamped(order, false, "stamp");
    uint32_t result = 99;
    whr_event *event;
    OK(launch_stamp(&at, kernel, 0));
    OK(whr_queue_copy(at.queue, &result, at.slots, 4, 0, NULL, &event));
    unsigned left[] = {0, 1, 2, 3};
    for (unsigned count = 4, rest = order; count; rest /= count--) {
      unsigned which = left[rest % count];
      left[rest % count] = left[count - 1];
      if (which == 0) whr_context_release(at.context);
      if (which == 1) whr_queue_release(at.queue);
      if (which == 2) whr_event_release(event);
      if (which == 3) whr_kernel_release(kernel);
    }
    assert_int_equal(result, order);
    assert_int_equal(mock->live(MOCK_TYPE_COUNT), before);
  }
}

DEFINE_TEST(queue_that_only_events_keep_can_be_taken_up_again) {
  size_t streams = mock->live(MOCK_STREAM);
  whr_queue *queue;
  whr_event *first, *second;
  OK(whr_queue_create(here.context, NULL, &queue));
  OK(launch_add(queue, add, here.slots, 1, NULL, &first));
  whr_queue_release(queue);

  OK(whr_event_get_queue(first, &queue));
  whr_queue_retain(queue);
  whr_event_release(first);
  OK(launch_add(queue, add, here.slots, 2, NULL, &second));
  whr_queue_release(queue);
  OK(whr_event_wait(second));
  assert_int_equal(mock->live(MOCK_STREAM), streams + 1);
  whr_event_release(second);
  assert_int_equal(mock->live(MOCK_STREAM), streams);
  assert_int_equal(read_slot(&here, 0), 3);
}

DEFINE_TEST(lost_device_reaches_the_wait_and_later_submits) {
  whr_event *before = add_after(&here, 1, NULL);
  OK(whr_event_wait(before));
  mock->lose_at_kernel(0);
  whr_event *doomed = add_after(&here, 1, NULL);
  FAILS(whr_event_wait(doomed), DEVICE_LOST, "lost");
  size_t calls = mock->calls(MOCK_ANY_ENTRY);
  void *memory;
  FAILS(launch_add(here.queue, add, here.slots, 1, NULL, NULL), DEVICE_LOST, "lost");
  FAILS(whr_queue_copy(here.queue, here.slots, here.slots + 1, 4, 0, 0, 0), DEVICE_LOST, "lost");
  FAILS(whr_memory_alloc(here.context, NULL, WHR_MEMORY_DEVICE, 4, 0, &memory), DEVICE_LOST,
        "lost");
  FAILS(whr_queue_wait(here.queue), DEVICE_LOST, "lost");
  assert_int_equal(mock->calls(MOCK_ANY_ENTRY), calls);
  OK(whr_event_wait(before));
  OK(whr_memory_free(here.context, here.slots));
}

DEFINE_TEST(command_whose_dependency_fails_does_not_run) {
  station far;
  whr_plugin_context *held;
  whr_event *parked = add_after(&here, 5, held_event(&far, &held));
  mock->lose(held);
  FAILS(whr_event_wait(parked), DEVICE_LOST, "could not start", "dependency 0");
  FAILS(launch_add(here.queue, add, here.slots, 5, parked, NULL), DEVICE_LOST, "dependency");
  FAILS(whr_queue_wait(here.queue), DEVICE_LOST, "could not start");
  add_after(&here, 2, NULL);
  assert_int_equal(read_slot(&here, 0), 2);
  close_station(&far);
}

// A typical program, with every plugin entry in it. It stops at the first failure.
static whr_status typical_program(whr_context *context, whr_queue **queue, whr_event *events[2],
                                  uint32_t *result) {

  uint32_t *memory;
  whr_queue_desc desc = {sizeof desc, NULL, WHR_QUEUE_OUT_OF_ORDER | WHR_QUEUE_PROFILING};
  WHR_TRY(whr_queue_create(context, &desc, queue));
  WHR_TRY(whr_memory_alloc(context, NULL, WHR_MEMORY_DEVICE, 1 << 20, 0, (void **)&memory));
  WHR_TRY(whr_queue_fill(*queue, memory, &(uint32_t){40}, 4, 1, 0, NULL, &events[0]));
  WHR_TRY(whr_queue_fill(*queue, memory + 1, "abc", 3, 100000, 0, NULL, NULL));
  WHR_TRY(launch_add(*queue, add, memory, 2, events[0], &events[1]));
  WHR_TRY(whr_context_evict_all(context, NULL));
  WHR_TRY(whr_queue_barrier(*queue, 0, NULL, NULL));
  WHR_TRY(whr_queue_copy(*queue, result, memory, 4, 0, NULL, NULL));
  WHR_TRY(whr_memory_free(context, memory));
  WHR_TRY(whr_event_get_profile(events[1], &(whr_event_profile){.struct_size = 32}));
  return whr_queue_wait(*queue);
}

DEFINE_TEST(each_plugin_call_may_fail_and_leave_the_context_usable) {
  static const whr_status faults[] = {WHR_ERROR_DRIVER, WHR_ERROR_OUT_OF_DEVICE_MEMORY,
                                      WHR_ERROR_DEVICE_LOST};
  size_t before = mock->live(MOCK_TYPE_COUNT), runs = 0;
  for (size_t f = 0; f < COUNT(faults); f++)
    for (size_t skip = 0, unused = 0; !unused; skip++, runs++) {
      whr_context *context;
      OK(whr_context_create(NULL, &context));
      mock->inject(MOCK_ANY_ENTRY, skip, 1, faults[f]);
      uint32_t results[2] = {0};
      for (int attempt = 0; attempt < 2; attempt++) {
        whr_queue *queue = NULL;
        whr_event *events[2] = {0};
        whr_status status = typical_program(context, &queue, events, &results[attempt]);
        if (attempt == 0) unused = mock->failures_left(MOCK_ANY_ENTRY);
        mock->inject(MOCK_ANY_ENTRY, 0, 0, WHR_OK);
        if (attempt == 1 && faults[f] != WHR_ERROR_DEVICE_LOST) OK(status);
        assert_true(status == WHR_OK ? results[attempt] == 42 : status == faults[f]);
        whr_event_release(events[0]);
        whr_event_release(events[1]);
        whr_queue_release(queue);
      }
      whr_context_release(context);
      assert_int_equal(mock->live(MOCK_TYPE_COUNT), before);
    }
  assert_true(runs > 60);
}

#define ADD_TEST(name) cmocka_unit_test_setup_teardown(name, open_with_add, close_fixture)

int main(void) {
  const struct CMUnitTest tests[] = {
      ADD_TEST(dropped_events_cost_no_driver_event),
      ADD_TEST(events_that_are_waited_on_come_with_their_command),
      ADD_TEST(waiting_for_an_event_waits_for_no_later_command),
      ADD_TEST(waiters_do_not_hold_up_a_submit),
      ADD_TEST(event_marked_during_a_wait_can_be_followed_by_another_queue),
      ADD_TEST(independent_commands_of_an_out_of_order_queue_can_overlap),
      ADD_TEST(chain_on_an_out_of_order_queue_stays_on_one_stream),
      ADD_TEST(submit_behind_another_context_does_not_block_and_owns_its_arguments),
      ADD_TEST(parked_command_holds_up_only_what_follows_it),
      ADD_TEST(memory_of_a_parked_command_is_not_reused),
      ADD_TEST(upload_is_parked_only_behind_a_download),
      ADD_TEST(released_queue_finishes_its_work_without_blocking),
      ADD_TEST(handles_may_be_released_in_any_order),
      ADD_TEST(queue_that_only_events_keep_can_be_taken_up_again),
      ADD_TEST(lost_device_reaches_the_wait_and_later_submits),
      ADD_TEST(command_whose_dependency_fails_does_not_run),
      ADD_TEST(each_plugin_call_may_fail_and_leave_the_context_usable),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
