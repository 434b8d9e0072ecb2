// Order within and between streams, events, and profiling.
#include "conformance/suite.h"

#include <sched.h>

static lane *another_lane(void) { return lane_create(the.scope, the.device, 0); }

static void add_one(lane *on, instance *add, int *p, whr_plugin_event **out_event) {
  launch(on, add, ITEMS(1), ARGS(POINTER(p), VALUE(int, 1), VALUE(int, 0)), out_event);
}

// Each link needs the one before it, and only some have events.
TEST(commands_of_all_kinds_run_in_order) {
  enum { LINKS = 100 };
  int got[LINKS + 1], *p = zeroed(the.lane, sizeof got);
  instance *add = basic_kernel("add");
  spin(the.lane, p, SLOW, NULL);
  for (int i = 0; i < LINKS; i++) {
    fill(the.lane, p + i + 1, "\x55", 1, sizeof *p, i % 5 ? NULL : event_slot(the.scope));
    copy(the.lane, p + i + 1, p + i, sizeof *p, i % 7 ? NULL : event_slot(the.scope));
    add_one(the.lane, add, p + i + 1, i % 3 ? NULL : event_slot(the.scope));
    fill(the.lane, p + i, "", 1, sizeof *p, NULL);
  }
  transfer(the.lane, got, p, sizeof got);
  for (int i = 0; i <= LINKS; i++) assert_int_equal(got[i], i < LINKS ? 0 : LINKS + 1);
}

typedef enum command { LAUNCH, COPY, FILL, MARK, COMMAND_COUNT } command;

/// A slow kernel on `p[0]`, then one command of that kind, which writes to `p[1]` unless a mark.
static void slow_then(lane *on, command kind, int *p, whr_plugin_event **out_event) {
  spin(on, p, SLOW, NULL);
  if (kind == LAUNCH) add_one(on, basic_kernel("add"), p + 1, out_event);
  if (kind == COPY) copy(on, p + 1, p, sizeof *p, out_event);
  if (kind == FILL) fill(on, p + 1, "\1", 1, 1, out_event);
  if (kind == MARK) mark(on, out_event);
  flush(on);
}

static void check_results(lane *on, command kind, const int *p) {
  int got[2];
  transfer(on, got, p, sizeof got);
  assert_int_equal(got[0], 1);
  assert_int_equal(got[1], kind != MARK);
}

TEST(waited_event_shows_its_results_to_other_streams) {
  lane *reader = another_lane();
  for (command kind = LAUNCH; kind < COMMAND_COUNT; kind++) {
    int *p = zeroed(the.lane, 2 * sizeof *p);
    whr_plugin_event **done = event_slot(the.scope);
    slow_then(the.lane, kind, p, done);
    OK(plugin->event_wait(*done));
    assert_true(has_finished(*done));
    OK(plugin->event_wait(*done));
    check_results(reader, kind, p);
  }
}

TEST(flushed_event_finishes_by_polling_alone) {
  lane *reader = another_lane();
  for (command kind = LAUNCH; kind < COMMAND_COUNT; kind++) {
    int *p = zeroed(the.lane, 2 * sizeof *p);
    whr_plugin_event **done = event_slot(the.scope);
    slow_then(the.lane, kind, p, done);
    while (!has_finished(*done)) sched_yield();
    assert_true(has_finished(*done));
    check_results(reader, kind, p);
  }
}

TEST(stream_waits_for_an_event_that_is_destroyed_at_once) {
  lane *reader = another_lane();
  for (command kind = LAUNCH; kind < COMMAND_COUNT; kind++) {
    int *p = zeroed(the.lane, 2 * sizeof *p);
    whr_plugin_event **done = event_slot(the.scope);
    slow_then(the.lane, kind, p, done);
    wait_event(reader, *done);
    event_drop(done);
    // A plugin that reused the event too early would now signal or reset it.
    finish(another_lane());
    check_results(reader, kind, p);
  }
}

TEST(awaited_stream_may_be_destroyed_at_once) {
  int *p = zeroed(the.lane, 2 * sizeof *p);
  lane *writer = another_lane();
  whr_plugin_event **done = event_slot(the.scope);
  // The waiter is busy, so its wait is still to come when the other stream goes.
  spin(the.lane, zeroed(the.lane, sizeof(int)), 4 * SLOW, NULL);
  slow_then(writer, COPY, p, done);
  wait_event(the.lane, *done);
  event_drop(done);
  lane_destroy(writer);
  finish(another_lane());
  check_results(the.lane, COPY, p);
}

TEST(stream_waits_for_many_events) {
  enum { WRITERS = 20 };
  int got[WRITERS], *p = zeroed(the.lane, sizeof got);
  for (int i = 0; i < WRITERS; i++) {
    lane *writer = another_lane();
    whr_plugin_event **done = event_slot(the.scope);
    spin(writer, p + i, i % 7 ? 1 : SLOW, done);
    flush(writer);
    if (i == 1) OK(plugin->event_wait(*done));
    wait_event(the.lane, *done);
    if (i == 2) wait_event(the.lane, *done);
  }
  transfer(the.lane, got, p, sizeof got);
  for (int i = 0; i < WRITERS; i++) assert_int_equal(got[i], 1);
}

TEST(mark_passes_a_wait_on) {
  int *p = zeroed(the.lane, sizeof *p);
  lane *middle = another_lane(), *reader = another_lane();
  whr_plugin_event **done = event_slot(the.scope), **passed = event_slot(the.scope);
  finish(middle);
  spin(the.lane, p, SLOW, done);
  flush(the.lane);
  wait_event(middle, *done);
  mark(middle, passed);
  flush(middle);
  wait_event(reader, *passed);
  assert_int_equal(read_u32(reader, p), 1);
}

TEST(two_streams_take_turns) {
  enum { TURNS = 300 };
  int *p = zeroed(the.lane, (TURNS + 1) * sizeof *p);
  lane *lanes[] = {the.lane, another_lane()};
  instance *add = basic_kernel("add");
  whr_plugin_event **turn = event_slot(the.scope);
  spin(the.lane, p, SLOW, NULL);
  for (int i = 0; i < TURNS; i++) {
    copy(lanes[i % 2], p + i + 1, p + i, sizeof *p, NULL);
    add_one(lanes[i % 2], add, p + i + 1, turn);
    flush(lanes[i % 2]);
    wait_event(lanes[(i + 1) % 2], *turn);
    event_drop(turn);
  }
  assert_int_equal(read_u32(lanes[TURNS % 2], p + TURNS), TURNS + 1);
}

TEST(thousands_of_events_are_held_or_dropped) {
  enum { LAUNCHES = 4000 };
  int *p = zeroed(the.lane, sizeof *p);
  instance *add = basic_kernel("add");
  whr_plugin_event **events[LAUNCHES];
  for (int i = 0; i < LAUNCHES; i++) {
    events[i] = event_slot(the.scope);
    add_one(the.lane, add, p, events[i]);
    if (i % 2 == 0) event_drop(events[i]);
  }
  flush(the.lane);
  OK(plugin->event_wait(*events[LAUNCHES - 1]));
  for (int i = 1; i < LAUNCHES; i += 2) assert_true(has_finished(*events[i]));
  assert_int_equal(read_u32(another_lane(), p), LAUNCHES);
}

TEST(finish_flushes_and_waits) {
  if (!applies(plugin->stream_finish, "the plugin has no stream_finish")) return;
  int *p = zeroed(the.lane, sizeof *p), *got = host_block(the.scope, sizeof *got);
  OK(plugin->stream_finish(another_lane()->stream));
  for (int round = 1; round <= 2; round++) {
    spin(the.lane, p, SLOW, NULL);
    copy(the.lane, got, p, sizeof *p, NULL);
    OK(plugin->stream_finish(the.lane->stream));
    assert_int_equal(*got, round);
  }
}

TEST(destroying_a_stream_waits_for_its_work) {
  int *p = zeroed(the.lane, sizeof *p), *got = host_block(the.scope, sizeof *got);
  lane *doomed = another_lane();
  spin(doomed, p, SLOW, NULL);
  copy(doomed, got, p, sizeof *p, NULL);
  lane_destroy(doomed);
  assert_int_equal(*got, 1);
  lane_destroy(another_lane());
}

/// Shows without a clock that `step` does not wait for a kernel: with enough rounds the kernel must
/// be seen unfinished after it.
static void check_does_not_wait(void (*step)(int *p, int rounds, whr_plugin_event **out_slow)) {
  int *p = zeroed(the.lane, 3 * sizeof *p);
  bool finished = true;
  for (int rounds = SLOW; finished && rounds < INT32_MAX / 4; rounds *= 4) {
    whr_plugin_event **slow = event_slot(the.scope);
    step(p, rounds, slow);
    finished = has_finished(*slow);
    finish(the.lane);
  }
  assert_false(finished);
}

static void submit_behind(int *p, int rounds, whr_plugin_event **out_slow) {
  lane *waiter = another_lane();
  instance *add = basic_kernel("add");
  whr_plugin_event **behind = event_slot(the.scope);
  spin(the.lane, p, rounds, out_slow);
  add_one(the.lane, add, p, NULL);
  copy(the.lane, p + 1, p, sizeof *p, NULL);
  fill(the.lane, p + 2, "", 1, sizeof *p, NULL);
  mark(the.lane, behind);
  flush(the.lane);
  wait_event(waiter, *behind);
  mark(waiter, event_slot(the.scope));
  flush(waiter);
  event_drop(behind);
}

TEST(commands_flushes_and_event_destroy_do_not_wait) { check_does_not_wait(submit_behind); }

static void wait_in_front(int *p, int rounds, whr_plugin_event **out_slow) {
  whr_plugin_event **early = event_slot(the.scope);
  spin(the.lane, p, SLOW / 10, early);
  spin(the.lane, p, rounds, out_slow);
  flush(the.lane);
  OK(plugin->event_wait(*early));
}

TEST(event_wait_does_not_wait_for_later_commands) { check_does_not_wait(wait_in_front); }

TEST(profiled_commands_follow_each_other_on_one_clock) {
  if (!applies(the.info->features & WHR_FEATURE_PROFILING, "the device has no profiling")) return;
  int *p = zeroed(the.lane, 2 * sizeof *p);
  lane *first = lane_create(the.scope, the.device, WHR_PLUGIN_STREAM_PROFILING);
  lane *second = lane_create(the.scope, the.device, WHR_PLUGIN_STREAM_PROFILING);
  whr_plugin_event **events[8];
  for (size_t i = 0; i < COUNT(events); i++) events[i] = event_slot(the.scope);
  mark(first, events[0]);
  spin(first, p, SLOW, events[1]);
  copy(first, p + 1, p, sizeof *p, events[2]);
  fill(first, p, "", 1, sizeof *p, events[3]);
  slow_then(first, MARK, p, events[4]);
  wait_event(second, *events[4]);
  spin(second, p, SLOW, events[5]);
  mark(second, events[6]);
  mark(second, events[7]);
  finish(second);

  whr_plugin_times times[COUNT(events)], again;
  for (size_t i = 0; i < COUNT(events); i++) {
    OK(plugin->event_wait(*events[i]));
    OK(plugin->event_get_times(*events[i], &times[i]));
    if (times[i].submit > times[i].start || times[i].start > times[i].end)
      fail_msg("command %zu is not submitted, started and ended in that order", i);
    if (i && times[i].start < times[i - 1].end)
      fail_msg("command %zu starts %llu ns before the one before it ends", i,
               (unsigned long long)(times[i - 1].end - times[i].start));
  }
  assert_true(times[1].start < times[1].end);
  assert_true(times[3].end < times[4].end);
  OK(plugin->event_get_times(*events[1], &again));
  assert_memory_equal(&again, &times[1], sizeof again);
}

int test_streams(void) {
  const struct CMUnitTest tests[] = {CASE(commands_of_all_kinds_run_in_order),
                                     CASE(waited_event_shows_its_results_to_other_streams),
                                     CASE(flushed_event_finishes_by_polling_alone),
                                     CASE(stream_waits_for_an_event_that_is_destroyed_at_once),
                                     CASE(awaited_stream_may_be_destroyed_at_once),
                                     CASE(stream_waits_for_many_events),
                                     CASE(mark_passes_a_wait_on),
                                     CASE(two_streams_take_turns),
                                     CASE(thousands_of_events_are_held_or_dropped),
                                     CASE(finish_flushes_and_waits),
                                     CASE(destroying_a_stream_waits_for_its_work),
                                     CASE(commands_flushes_and_event_destroy_do_not_wait),
                                     CASE(event_wait_does_not_wait_for_later_commands),
                                     CASE(profiled_commands_follow_each_other_on_one_clock)};
  return cmocka_run_group_tests_name("streams", tests, NULL, NULL);
}
