// The cache's order, limits and controls, on the mock.
#include "runtime/support.h"

static whr_image *image_of(whr_kernel *kernel) {
  whr_kernel_info info = {.struct_size = sizeof info};
  OK(whr_kernel_get_info(kernel, &info));
  return info.image;
}

// Launches, checks the result, and says whether that took a build.
static bool builds_on(const station *at, whr_kernel *kernel, uint32_t stamp) {
  size_t before = mock->calls(MOCK_PROGRAM_BUILD);
  OK(launch_stamp(at, kernel, 0));
  assert_int_equal(read_slot(at, 0), stamp);
  return mock->calls(MOCK_PROGRAM_BUILD) != before;
}

static bool builds(whr_kernel *kernel, uint32_t stamp) { return builds_on(&here, kernel, stamp); }

DEFINE_TEST(cache_is_bounded_by_default) {
  limit_cache(&here, 5, WHR_UNLIMITED);
  OK(whr_context_set_cache_limits(here.context, NULL));
  whr_cache_limits limits = {.struct_size = sizeof limits};
  OK(whr_context_get_cache_limits(here.context, &limits));
  assert_int_equal(limits.max_programs, 1024);
  assert_int_equal(limits.max_bytes, 256 << 20);
}

DEFINE_TEST(order_is_that_of_a_plain_lru_list) {
  enum { KERNELS = 9, ROOM = 4 };
  station stations[] = {here, kept_station(&here, NULL, 0),
                        kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER)};
  whr_kernel *kernels[KERNELS];
  for (unsigned k = 0; k < KERNELS; k++) kernels[k] = kept_stamp(k);
  limit_cache(&here, ROOM, 0);
  uint32_t list[ROOM + 1], length = 0, misses = 0, seed = 1; // most recent first
  for (int step = 0; step < 3000; step++) {
    seed = seed * 1664525 + 1013904223;
    uint32_t k = (seed >> 8) % (step % 3 ? 5 : KERNELS), at = 0;
    while (at < length && list[at] != k) at++;
    bool miss = at == length;
    misses += miss;
    memmove(list + 1, list, at * sizeof *list);
    list[0] = k;
    length += miss && length < ROOM;
    assert_int_equal(builds_on(&stations[(seed >> 20) % 3], kernels[k], k), miss);
  }
  whr_cache_stats stats = cache_of(&here);
  assert_int_equal(stats.misses, misses);
  assert_int_equal(stats.hits, 3000 - misses);
  assert_int_equal(stats.evictions, misses - ROOM);
}

DEFINE_TEST(byte_limit_evicts_but_keeps_the_newest) {
  whr_kernel *a = kept_stamp(1), *b = kept_stamp(2), *c = kept_stamp(3);
  assert_true(builds(a, 1));
  size_t one = cache_of(&here).bytes;
  assert_true(one > 0);
  limit_cache(&here, 0, 2 * one);
  assert_true(builds(b, 2) && builds(c, 3));
  assert_int_equal(cache_of(&here).bytes, 2 * one);
  assert_false(builds(b, 2));

  limit_cache(&here, 0, 1);
  assert_int_equal(mock->live(MOCK_PROGRAM), 1);
  assert_false(builds(b, 2));
  assert_true(builds(a, 1));
  assert_false(builds(a, 1));
}

DEFINE_TEST(eviction_by_kernel_image_and_of_everything) {
  whr_kernel *a = kept_stamp(1), *b = kept_stamp(2), *c = kept_stamp(3);
  assert_true(builds(a, 1) && builds(b, 2) && builds(c, 3));
  size_t count;
  OK(whr_context_evict_kernel(here.context, NULL, a, &count));
  assert_int_equal(count, 1);
  OK(whr_context_evict_kernel(here.context, NULL, a, &count));
  assert_int_equal(count, 0);
  OK(whr_context_evict_image(here.context, image_of(b), NULL));
  assert_int_equal(mock->live(MOCK_PROGRAM), 1);
  assert_true(builds(a, 1) && builds(b, 2) && !builds(c, 3));
  OK(whr_context_evict_all(here.context, &count));
  assert_int_equal(count, 3);
  assert_int_equal(cache_of(&here).evictions, 5);
  assert_int_equal(cache_of(&here).bytes + mock->live(MOCK_PROGRAM) + mock->live(MOCK_KERNEL), 0);
}

DEFINE_TEST(eviction_on_one_device_spares_the_other) {
  station second = open_station(0, 2), first = kept_station(&second, device_at(0), 0);
  whr_kernel *kernel = kept_stamp(1);
  OK(whr_context_warm_kernel(second.context, NULL, kernel));
  assert_int_equal(cache_of(&second).programs, 2);
  OK(whr_context_evict_kernel(second.context, first.device, kernel, NULL));
  assert_true(builds_on(&first, kernel, 1) && !builds_on(&second, kernel, 1));
  close_station(&second);
}

DEFINE_TEST(pinned_program_survives_every_eviction_until_its_last_unpin) {
  whr_kernel *pinned = kept_stamp(1);
  limit_cache(&here, 2, 0);
  OK(whr_context_pin_kernel(here.context, NULL, pinned));
  OK(whr_context_pin_kernel(here.context, here.device, pinned));
  for (unsigned stamp = 2; stamp < 6; stamp++) assert_true(builds(kept_stamp(stamp), stamp));
  assert_int_equal(cache_of(&here).peak_programs, 2);
  for (int pins = 2; pins > 0; pins--) {
    OK(whr_context_evict_all(here.context, NULL));
    OK(whr_context_evict_kernel(here.context, NULL, pinned, NULL));
    assert_false(builds(pinned, 1));
    assert_int_equal(cache_of(&here).pinned, 1);
    OK(whr_context_unpin_kernel(here.context, NULL, pinned));
  }
  FAILS(whr_context_unpin_kernel(here.context, NULL, pinned), INVALID_VALUE, "not pinned");
  OK(whr_context_evict_all(here.context, NULL));
  assert_true(builds(pinned, 1));
}

DEFINE_TEST(unpinning_brings_the_cache_back_within_its_limit) {
  whr_kernel *a = kept_stamp(1), *b = kept_stamp(2);
  limit_cache(&here, 1, 0);
  OK(whr_context_pin_kernel(here.context, NULL, a));
  assert_true(builds(b, 2) && !builds(b, 2));
  OK(whr_context_unpin_kernel(here.context, NULL, a));
  assert_int_equal(cache_of(&here).programs, 1);
  assert_false(builds(b, 2));
}

DEFINE_TEST(failed_pin_leaves_no_device_pinned) {
  station both = open_station(0, 2);
  whr_image *image = new_image(test_fp64, test_fp64_size, NULL);
  FAILS(whr_context_pin_kernel(both.context, NULL, kept(new_kernel(image, "twice"))), UNSUPPORTED,
        "fp64");
  mock->inject(MOCK_KERNEL_CREATE, 1, 1, WHR_ERROR_DRIVER);
  FAILS(whr_context_pin_kernel(both.context, NULL, kept_stamp(1)), DRIVER, "kernel 'stamp'");
  assert_int_equal(cache_of(&both).pinned, 0);
  whr_image_release(image);
  close_station(&both);
}

DEFINE_TEST(warming_leaves_a_launch_nothing_to_create) {
  OK(whr_context_warm_image(here.context, NULL, basic));
  assert_int_equal(mock->calls(MOCK_PROGRAM_BUILD), 1);
  size_t kernels = mock->calls(MOCK_KERNEL_CREATE);
  OK(launch_add(here.queue, kept_basic("add"), here.slots, 4, NULL, NULL));
  assert_int_equal(read_slot(&here, 0), 4);
  assert_int_equal(mock->calls(MOCK_PROGRAM_BUILD), 1);
  assert_int_equal(mock->calls(MOCK_KERNEL_CREATE), kernels);
}

DEFINE_TEST(queues_that_come_and_go_share_one_driver_kernel) {
  whr_kernel *kernel = kept_stamp(8);
  station brief = here;
  for (int i = 0; i < 50; i++) {
    OK(whr_queue_create(here.context, NULL, &brief.queue));
    assert_int_equal(builds_on(&brief, kernel, 8), i == 0);
    OK(launch_stamp(&brief, kernel, 0));
    OK(whr_queue_wait(brief.queue));
    whr_queue_release(brief.queue);
  }
  assert_int_equal(mock->calls(MOCK_KERNEL_CREATE), 1);
  assert_int_equal(cache_of(&here).hits, 99);
}

DEFINE_TEST(many_kernels_on_one_queue_never_mix) {
  enum { KERNELS = 200 };
  whr_kernel *kernels[KERNELS];
  for (unsigned k = 0; k < KERNELS; k++) kernels[k] = kept_stamp(k);
  for (unsigned i = 0; i < 3 * KERNELS; i++)
    assert_int_equal(builds(kernels[i * 7 % KERNELS], i * 7 % KERNELS), i < KERNELS);
}

DEFINE_TEST(released_image_leaves_every_context_but_not_its_launch) {
  station other = open_station(1, 1);
  whr_kernel *kernel = new_stamped(6, false, "stamp");
  OK(whr_context_pin_kernel(other.context, NULL, kernel));
  mock->hold(NULL);
  OK(launch_stamp(&here, kernel, 0));
  whr_kernel_release(kernel);
  assert_int_equal(cache_of(&here).programs + cache_of(&other).programs, 0);
  assert_int_equal(cache_of(&other).pinned + cache_of(&other).evictions, 0);
  assert_int_equal(mock->live(MOCK_PROGRAM), 1);
  mock->release(NULL);
  assert_int_equal(read_slot(&here, 0), 6);
  assert_int_equal(mock->live(MOCK_PROGRAM), 0);
  close_station(&other);
}

DEFINE_TEST(program_that_never_waits_still_lets_go) {
  whr_kernel *evicted = kept_stamp(1), *hot = kept_stamp(2);
  mock->hold(NULL);
  OK(launch_stamp(&here, evicted, 0));
  OK(whr_context_evict_all(here.context, NULL));
  for (int i = 0; i < 200; i++) OK(launch_stamp(&here, hot, 1));
  assert_int_equal(mock->live(MOCK_PROGRAM), 2);
  mock->release(NULL);
  for (int i = 0; i < 200; i++) OK(launch_stamp(&here, hot, 1));
  assert_int_equal(mock->live(MOCK_PROGRAM), 1);
}

DEFINE_TEST(rejected_code_is_remembered_and_a_passing_fault_is_not) {
  whr_kernel *kernel = kept_stamp(1);
  mock->inject(MOCK_PROGRAM_BUILD, 0, 1, WHR_ERROR_DRIVER);
  FAILS(launch_stamp(&here, kernel, 0), DRIVER, "kernel 'stamp' of 'stamp 1'");
  mock->inject(MOCK_PROGRAM_BUILD, 0, 1, WHR_ERROR_BUILD);
  for (int i = 0; i < 3; i++)
    FAILS(launch_stamp(&here, kernel, 0), BUILD, "spirv", info_of(here.device).name);
  assert_int_equal(mock->calls(MOCK_PROGRAM_BUILD), 2);
  assert_int_equal(cache_of(&here).programs, 0);
  OK(whr_context_evict_kernel(here.context, NULL, kernel, NULL));
  assert_true(builds(kernel, 1));
}

DEFINE_TEST(remembered_failures_are_bounded_and_push_out_no_program) {
  whr_kernel *good = kept_stamp(1), *bad[100];
  limit_cache(&here, 1, 0);
  assert_true(builds(good, 1));
  mock->inject(MOCK_PROGRAM_BUILD, 0, COUNT(bad), WHR_ERROR_BUILD);
  for (unsigned i = 0; i < COUNT(bad); i++)
    FAILS(launch_stamp(&here, bad[i] = kept_stamp(2), 0), BUILD, "cannot build");
  assert_false(builds(good, 1));
  FAILS(launch_stamp(&here, bad[99], 0), BUILD, "cannot build");
  assert_true(builds(bad[0], 2));
}

DEFINE_TEST(full_driver_gets_room_by_eviction) {
  whr_kernel *pinned = kept_stamp(1);
  OK(whr_context_pin_kernel(here.context, NULL, pinned));
  mock->cap_programs(3);
  for (unsigned stamp = 2; stamp < 10; stamp++) OK(launch_stamp(&here, kept_stamp(stamp), stamp));
  for (unsigned stamp = 2; stamp < 10; stamp++) assert_int_equal(read_slot(&here, stamp), stamp);
  assert_false(builds(pinned, 1));
  mock->cap_programs(1);
  FAILS(launch_stamp(&here, kept_stamp(10), 0), OUT_OF_DEVICE_MEMORY, "kernel 'stamp'");
}

DEFINE_TEST(large_allocation_changes_the_key) {
  whr_kernel *kernel = kept_stamp(1);
  assert_true(builds(kernel, 1) && !builds(kernel, 1));
  station large = here;
  large.slots = new_memory(&here, WHR_MEMORY_DEVICE, ((size_t)1 << 30) + 4096);
  assert_true(builds_on(&large, kernel, 1));
  assert_false(builds(kernel, 1));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(cache_is_bounded_by_default),
      TEST(order_is_that_of_a_plain_lru_list),
      TEST(byte_limit_evicts_but_keeps_the_newest),
      TEST(eviction_by_kernel_image_and_of_everything),
      TEST(eviction_on_one_device_spares_the_other),
      TEST(pinned_program_survives_every_eviction_until_its_last_unpin),
      TEST(unpinning_brings_the_cache_back_within_its_limit),
      TEST(failed_pin_leaves_no_device_pinned),
      TEST(warming_leaves_a_launch_nothing_to_create),
      TEST(queues_that_come_and_go_share_one_driver_kernel),
      TEST(many_kernels_on_one_queue_never_mix),
      TEST(released_image_leaves_every_context_but_not_its_launch),
      TEST(program_that_never_waits_still_lets_go),
      TEST(rejected_code_is_remembered_and_a_passing_fault_is_not),
      TEST(remembered_failures_are_bounded_and_push_out_no_program),
      TEST(full_driver_gets_room_by_eviction),
      TEST(large_allocation_changes_the_key),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
