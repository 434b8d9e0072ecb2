// The plugin's clock, over a counter that the test sets.
#include "direct.h"

#define TURN (UINT64_C(1) << 32)
#define HERTZ 12500000 // 80 ns a tick

static uint64_t counter;

static ze_result_t read_counter(ze_device_handle_t device, uint64_t *host, uint64_t *out_counter) {
  (void)device;
  *host = 0;
  *out_counter = counter;
  return ZE_RESULT_SUCCESS;
}

static void start(lz_clock *clock, ze_structure_type_t type, uint64_t resolution, uint32_t bits) {
  const ze_device_properties_t properties = {.stype = type,
                                             .type = ZE_DEVICE_TYPE_GPU,
                                             .timerResolution = resolution,
                                             .timestampValidBits = bits,
                                             .kernelTimestampValidBits = 32};
  assert_true(lz_clock_init(clock, NULL, &properties));
  lz.zeDeviceGetGlobalTimestamps = read_counter;
}

static uint64_t read_at(lz_clock *clock, uint64_t value) {
  uint64_t ticks = 0;
  counter = value;
  must(lz_clock_read(clock, &ticks));
  return ticks;
}

static void expect_ticks(whr_plugin_times times, uint64_t submit, uint64_t begin, uint64_t end) {
  assert_int_equal(times.submit, submit * 80);
  assert_int_equal(times.start, begin * 80);
  assert_int_equal(times.end, end * 80);
}

static void the_struct_type_gives_the_unit(void **state) {
  (void)state;
  lz_clock clock;
  start(&clock, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, 80, 36);
  expect_ticks(lz_clock_times(&clock, 10, 20, 50), 10, 20, 50);
  start(&clock, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2, HERTZ, 36);
  expect_ticks(lz_clock_times(&clock, 10, 20, 50), 10, 20, 50);
  // A year of a clock whose tick is no whole number of nanoseconds.
  const uint64_t year = UINT64_C(365) * 86400;
  start(&clock, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2, 19200000, 64);
  assert_int_equal(lz_clock_times(&clock, year * 19200000, 0, 0).submit, year * 1000000000);
}

static void stamps_may_wrap_before_or_during_a_command(void **state) {
  (void)state;
  lz_clock clock;
  start(&clock, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2, HERTZ, 36);
  const uint64_t edge = 5 * TURN;
  expect_ticks(lz_clock_times(&clock, edge - 9, 3, 7), edge - 9, edge + 3, edge + 7);
  expect_ticks(lz_clock_times(&clock, edge - 9, TURN - 4, 7), edge - 9, edge - 4, edge + 7);
  // Bits above the valid ones mean nothing.
  expect_ticks(lz_clock_times(&clock, edge, 9 * TURN + 1, 2 * TURN + 2), edge, edge + 1, edge + 2);
}

static void a_start_just_before_the_submit_is_skew(void **state) {
  (void)state;
  lz_clock clock;
  start(&clock, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2, HERTZ, 36);
  expect_ticks(lz_clock_times(&clock, TURN + 2, TURN - 3, 40), TURN - 3, TURN - 3, TURN + 40);
}

static void readings_count_wraps_that_nobody_saw(void **state) {
  (void)state;
  lz_clock clock;
  start(&clock, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2, HERTZ, 32);
  assert_int_equal(read_at(&clock, TURN - 5), TURN - 5);
  assert_int_equal(read_at(&clock, 6), TURN + 6);
  clock.host_ns -= 3 * TURN * 80;
  assert_int_equal(read_at(&clock, 1), 4 * TURN + 1);
}

static void readings_go_on_after_a_suspend(void **state) {
  (void)state;
  lz_clock clock;
  start(&clock, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2, HERTZ, 32);
  assert_int_equal(read_at(&clock, TURN / 4), TURN / 4);
  assert_int_equal(read_at(&clock, 9), TURN + 9);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_struct_type_gives_the_unit),
      cmocka_unit_test(stamps_may_wrap_before_or_during_a_command),
      cmocka_unit_test(a_start_just_before_the_submit_is_skew),
      cmocka_unit_test(readings_count_wraps_that_nobody_saw),
      cmocka_unit_test(readings_go_on_after_a_suspend),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
