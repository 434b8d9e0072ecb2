// The public C API on the test driver, whose counters show what reaches Level Zero.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "level_zero/app.h"
#include "level_zero/driver/wherry_ze_test.h"

#include <string.h>
#include <time.h>

#define works(call)                                                                                \
  do {                                                                                             \
    if ((call) != WHR_OK) fail_msg("%s: %s", #call, whr_last_error());                             \
  } while (0)

static const wherry_ze_test_control *driver;
static app a;

static int open_plain(void **state) {
  (void)state;
  works(app_open(0, &a));
  return 0;
}

static int open_profiling(void **state) {
  (void)state;
  works(app_open(WHR_QUEUE_PROFILING, &a));
  return 0;
}

static int close_and_count(void **state) {
  (void)state;
  driver->hold(false);
  app_close(&a);
  // A context that still holds something is not destroyed.
  assert_int_equal(driver->counters().contexts, 0);
  assert_int_equal(driver->counters().violations, 0);
  return 0;
}

static uint64_t host_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static whr_event_profile profile_of(whr_event *event) {
  whr_event_profile profile = {.struct_size = sizeof profile};
  works(whr_event_get_profile(event, &profile));
  whr_event_release(event);
  return profile;
}

// The driver's clock follows the host's, and wraps 0.1 s after its first reading. That comes
// with the first profiling queue, made here after the slow build. The bounds hold however slow the
// machine is.
static void times_go_on_across_a_wrap(void **state) {
  (void)state;
  const uint64_t pause_ns = 150000000, tick_ns = 1000;
  whr_event *first = NULL, *second = NULL;
  works(whr_context_warm_kernel(a.context, NULL, a.add));
  whr_queue_release(a.queue);
  const whr_queue_desc desc = {.struct_size = sizeof desc, .flags = WHR_QUEUE_PROFILING};
  works(whr_queue_create(a.context, &desc, &a.queue));
  uint64_t began = host_ns();
  driver->hold(true);
  works(app_add(&a, a.sums, &first));
  uint64_t submitted = host_ns();
  while (host_ns() - submitted < pause_ns) nanosleep(&(struct timespec){0, (long)pause_ns}, NULL);
  driver->hold(false);
  whr_event_profile launch = profile_of(first);
  works(whr_queue_barrier(a.queue, 0, NULL, &second));
  whr_event_profile mark = profile_of(second);

  assert_in_range(launch.start, launch.submit + pause_ns - tick_ns, launch.end);
  assert_in_range(mark.submit, launch.end, mark.start);
  assert_in_range(mark.end, mark.start, launch.submit + (host_ns() - began) + tick_ns);
}

static void evicted_program_outlives_its_launch(void **state) {
  (void)state;
  size_t evicted = 0;
  driver->hold(true);
  works(app_add(&a, a.sums, NULL));
  works(whr_context_evict_all(a.context, &evicted));
  assert_int_equal(evicted, 1);
  works(app_add(&a, a.sums, NULL));
  // The second program goes with its image.
  whr_kernel_release(a.add);
  whr_image_release(a.image);
  a.add = NULL;
  a.image = NULL;

  whr_cache_stats stats = {.struct_size = sizeof stats};
  works(whr_context_get_cache_stats(a.context, &stats));
  assert_int_equal(stats.programs, 0);
  assert_int_equal(driver->counters().pending_launches, 2);
  assert_int_equal(driver->counters().modules, 2);

  driver->hold(false);
  works(whr_queue_wait(a.queue));
  assert_int_equal(a.sums[3], 2);
  assert_int_equal(driver->counters().modules, 0);
}

static void a_loss_reaches_the_wait_and_stops_later_submits(void **state) {
  (void)state;
  const whr_queue_desc desc = {.struct_size = sizeof desc};
  whr_queue *other = NULL;
  whr_event *last = NULL, *behind = NULL;
  works(whr_queue_create(a.context, &desc, &other));
  driver->lose_device_at(2);
  driver->hold(true);
  for (int i = 0; i < 3; i++) works(app_add(&a, a.sums, i == 2 ? &last : NULL));
  works(whr_queue_barrier(other, 1, &last, &behind));
  driver->hold(false);

  assert_int_equal(whr_event_wait(behind), WHR_ERROR_DEVICE_LOST);
  assert_non_null(strstr(whr_last_error(), "ZE_RESULT_ERROR_DEVICE_LOST"));
  assert_int_equal(whr_queue_wait(a.queue), WHR_ERROR_DEVICE_LOST);
  assert_int_equal(app_add(&a, a.sums, NULL), WHR_ERROR_DEVICE_LOST);
  works(whr_memory_free(a.context, a.sums));
  whr_event_release(last);
  whr_event_release(behind);
  whr_queue_release(other);

  close_and_count(NULL);
  open_plain(NULL);
  works(app_add(&a, a.sums, NULL));
  works(whr_queue_wait(a.queue));
  assert_int_equal(a.sums[0], 1);
}

// The driver refuses such memory to a kernel that was built without the option for it.
static void an_allocation_above_4_gb_has_the_program_built_again(void **state) {
  (void)state;
  const int seven = 7;
  works(app_add(&a, a.sums, NULL));
  uint64_t modules = driver->counters().modules_created;
  // Exactly 4 GiB counts too, as the plugin adds a byte.
  for (size_t count = (size_t)1 << 30; count <= ((size_t)1 << 30) + 4; count += 4) {
    int *large = NULL;
    works(whr_memory_alloc(a.context, NULL, WHR_MEMORY_DEVICE, count * sizeof(int), 0,
                           (void **)&large));
    int *last = large + count - 4;
    works(whr_queue_fill(a.queue, last, &seven, sizeof seven, 4, 0, NULL, NULL));
    for (int i = 0; i < 2; i++) works(app_add(&a, last, NULL));
    works(whr_queue_copy(a.queue, a.sums, last, 4 * sizeof(int), 0, NULL, NULL));
    works(whr_queue_wait(a.queue));
    assert_int_equal(a.sums[3], 9);
    assert_int_equal(driver->counters().modules_created, modules + 1);
  }
}

static void batches_of_launches_create_nothing_in_the_driver(void **state) {
  (void)state;
  wherry_ze_test_counters warm = {0};
  for (int batch = 0; batch < 20; batch++) {
    for (int i = 0; i < 100; i++) works(app_add(&a, a.sums, NULL));
    works(whr_queue_wait(a.queue));
    if (batch == 0) warm = driver->counters();
  }
  wherry_ze_test_counters now = driver->counters();
  assert_int_equal(a.sums[0], 2000);
  assert_int_equal(now.event_pools_created, warm.event_pools_created);
  assert_int_equal(now.events_created, warm.events_created);
  assert_int_equal(now.allocations_created, warm.allocations_created);
  assert_int_equal(now.kernels_created, warm.kernels_created);
}

// Each launch takes an event, so that an in-order list has as many to reuse as a chain.
static void a_program_that_never_waits_reuses_its_events(void **state) {
  (void)state;
  const char *asked = getenv("WHERRY_TEST_LAUNCHES");
  long count = asked ? strtol(asked, NULL, 10) : 4000;
  for (long i = 0; i < count; i++) {
    whr_event *event = NULL;
    works(app_add(&a, a.sums, &event));
    whr_event_release(event);
  }
  assert_in_range(driver->counters().events, 1, 512);
  works(whr_queue_wait(a.queue));
  assert_int_equal(a.sums[0], count);
}

static void submits_do_not_wait_for_a_stalled_device(void **state) {
  (void)state;
  driver->hold(true);
  for (int i = 0; i < 1000; i++) works(app_add(&a, a.sums, NULL));
  assert_int_equal(driver->counters().pending_launches, 1000);
  driver->hold(false);
  works(whr_queue_wait(a.queue));
  assert_int_equal(a.sums[0], 1000);
}

#define test(name, setup) cmocka_unit_test_setup_teardown(name, setup, close_and_count)

int main(void) {
  driver = wherry_ze_test_open();
  const struct CMUnitTest tests[] = {
      test(times_go_on_across_a_wrap, open_plain),
      test(evicted_program_outlives_its_launch, open_plain),
      test(a_loss_reaches_the_wait_and_stops_later_submits, open_plain),
      test(an_allocation_above_4_gb_has_the_program_built_again, open_plain),
      test(batches_of_launches_create_nothing_in_the_driver, open_plain),
      test(a_program_that_never_waits_reuses_its_events, open_profiling),
      test(submits_do_not_wait_for_a_stalled_device, open_plain),
  };
  return driver ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
}
