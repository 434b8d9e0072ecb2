// Ways in which the caches of offload runtimes have failed, on every rig. The mock gets the full
// numbers; a real driver, whose builds are slow, gets fewer unless WHERRY_TEST_FULL is set.
#include "runtime/support.h"

#define BY_RIG(on_mock, on_driver) (mock || getenv("WHERRY_TEST_FULL") ? (on_mock) : (on_driver))

// What `malloc` may gain over a loop that must not leak. The loops are long enough that 8 bytes a
// turn would pass it.
enum { HEAP_SLACK = 32 << 10 };

DEFINE_TEST(each_context_builds_its_own_programs) {
  whr_kernel *first = kept_stamp(11);
  whr_kernel_info info = {.struct_size = sizeof info};
  OK(whr_kernel_get_info(first, &info));
  whr_kernel *second = kept(new_kernel(info.image, "stamp_add"));
  station a = open_station(0, 1);
  OK(launch_stamp(&a, first, 0));
  OK(launch_stamp(&here, first, 0));
  OK(launch_stamp(&here, second, 0));
  assert_int_equal(read_slot(&a, 0), 11);
  assert_int_equal(cache_of(&a).builds, 1);
  close_station(&a);

  OK(launch_stamp(&here, second, 0));
  OK(launch_stamp(&here, first, 1));
  assert_int_equal(read_slot(&here, 0), 33);
  assert_int_equal(read_slot(&here, 1), 11);
  assert_int_equal(cache_of(&here).builds, 1);
  assert_int_equal(cache_of(&here).hits, 3);
}

DEFINE_TEST(reused_handle_brings_back_no_old_code_or_arguments) {
  for (unsigned round = 0; round < BY_RIG(100U, 2U); round++) {
    whr_kernel *old = new_stamped(20 + round, false, "stamp");
    OK(launch_stamp(&here, old, 0));
    assert_int_equal(read_slot(&here, 0), 20 + round);
    whr_kernel_release(old);
    assert_int_equal(cache_of(&here).programs, 0);
    if (mock) assert_int_equal(mock->live(MOCK_PROGRAM) + mock->live(MOCK_KERNEL), 0);

    whr_kernel *new = new_stamped(500 + round, true, "stamp");
    FAILS(launch_stamp(&here, new, 0), INVALID_ARGUMENT, "takes 3 arguments");
    OK(whr_queue_launch(
        here.queue,
        LAUNCH(new, ONE_ITEM, VALUE(uint32_t, 1), whr_arg_pointer(here.slots), VALUE(uint32_t, 9)),
        0, NULL, NULL));
    assert_int_equal(read_slot(&here, 1), 509 + round);
    whr_kernel_release(new);
  }
}

DEFINE_TEST(kernels_of_one_name_each_run_their_own_code) {
  whr_kernel *one = kept_stamp(1), *two = kept_stamp(2), *found;
  OK(launch_stamp(&here, one, 0));
  OK(launch_stamp(&here, two, 1));
  assert_int_equal(read_slot(&here, 0), 1);
  assert_int_equal(read_slot(&here, 1), 2);
  FAILS(whr_kernel_find("stamp", &found), AMBIGUOUS_KERNEL, "'stamp 1'", "'stamp 2'");
  assert_null(found);
}

DEFINE_TEST(cold_images_stay_within_budget_and_spare_the_hot_kernel) {
  enum { ROOM = 3, MOST = 1000 };
  static whr_kernel *cold[MOST];
  static uint32_t results[MOST + 1];
  const uint32_t count = BY_RIG(MOST, 8);
  limit_cache(&here, ROOM, 0);
  whr_kernel *hot = kept(new_stamped(1, false, "stamp_add"));
  for (uint32_t i = 0; i < count; i++) {
    cold[i] = new_stamped(1 + i, false, "stamp");
    OK(launch_stamp(&here, hot, count));
    OK(launch_stamp(&here, cold[i], i));
    assert_in_range(cache_of(&here).programs, 2, ROOM);
    // Nothing waits, yet evicted programs go. The mock finishes work a poll or two late.
    if (mock) assert_in_range(mock->live(MOCK_PROGRAM), 2, ROOM + 4);
  }
  read_memory(&here, results, here.slots, (count + 1) * sizeof *results);
  for (uint32_t i = 0; i < count; i++) assert_int_equal(results[i], 1 + i);
  assert_int_equal(results[count], count);
  whr_cache_stats stats = cache_of(&here);
  assert_int_equal(stats.builds, count + 1);
  assert_int_equal(stats.evictions, count + 1 - ROOM);
  assert_int_equal(stats.peak_programs, ROOM);
  if (mock) assert_int_equal(mock->live(MOCK_PROGRAM), ROOM);
  for (uint32_t i = 0; i < count; i++) whr_kernel_release(cold[i]);
}

static station stations[8];
static whr_kernel *racers[6];

static uint32_t race_rounds(void) { return BY_RIG(600U, 1U); }

static whr_status launch_all_in_turn(size_t thread) {
  whr_status status = WHR_OK;
  for (size_t i = 0; i < race_rounds() * COUNT(racers) && !status; i++) {
    size_t k = (thread + i * (thread % 2 ? 1 : 5)) % COUNT(racers);
    status = launch_stamp(&stations[thread], racers[k], (uint32_t)(thread * COUNT(racers) + k));
  }
  return status;
}

DEFINE_TEST(eviction_race_is_always_right) {
  limit_cache(&here, 2, 0);
  for (unsigned k = 0; k < COUNT(racers); k++)
    racers[k] = kept(new_stamped(1 + k, false, "stamp_add"));
  // Two threads have a queue each, and two share one.
  for (size_t t = 0; t < 4; t++) stations[t] = t < 2 ? kept_station(&here, NULL, 0) : here;
  run_threads(4, launch_all_in_turn, NULL);
  for (uint32_t t = 0; t < 4; t++)
    for (uint32_t k = 0; k < COUNT(racers); k++)
      assert_int_equal(read_slot(&stations[t], t * COUNT(racers) + k), (1 + k) * race_rounds());
  whr_cache_stats stats = cache_of(&here);
  assert_int_equal(stats.peak_programs, 2);
  assert_int_equal(stats.hits + stats.misses, 4 * COUNT(racers) * race_rounds());
  assert_int_equal(stats.evictions, stats.builds - 2);
  if (mock) assert_int_equal(mock->live(MOCK_PROGRAM), 2);
}

static whr_status add_own_amount(size_t thread) {
  const station *at = &stations[thread];
  return launch_add(at->queue, racers[0], at->slots + thread, 100 + (int)thread, NULL, NULL);
}

// While the build is stuck, the cache must still serve another kernel.
static void use_cache_during_build(void) {
  mock->await_stalled(MOCK_PROGRAM_BUILD, 1);
  whr_status status = launch_stamp(&here, racers[1], 100);
  mock->resume(MOCK_PROGRAM_BUILD);
  OK(status);
}

DEFINE_TEST(build_race_builds_once) {
  racers[0] = kept_basic("add");
  racers[1] = kept_stamp(5);
  for (size_t t = 0; t < 8; t++) stations[t] = t < 6 ? kept_station(&here, NULL, 0) : here;
  if (mock) mock->stall(MOCK_PROGRAM_BUILD, 1);
  run_threads(8, add_own_amount, mock ? use_cache_during_build : NULL);
  for (uint32_t t = 0; t < 8; t++) assert_int_equal(read_slot(&stations[t], t), 100 + t);
  assert_int_equal(cache_of(&here).builds, mock ? 2 : 1);
  assert_int_equal(cache_of(&here).hits, 7);
  if (mock) assert_int_equal(mock->calls(MOCK_PROGRAM_BUILD), 2);
}

DEFINE_TEST(refused_launch_is_named_and_leaks_nothing) {
  whr_kernel *add = kept_basic("add");
  const whr_launch *launch =
      LAUNCH(add, RANGE_1D(1, 2), whr_arg_pointer(here.slots), VALUE(int, 1), VALUE(int, 0));
  size_t heap = 0, objects = 0;
  for (int i = 0; i <= 10000; i++) {
    whr_event *event = (whr_event *)&event;
    FAILS(whr_queue_launch(here.queue, launch, 0, NULL, &event), INVALID_RANGE, "kernel 'add'",
          "local size 2 does not divide the global size 1");
    assert_null(event);
    if (i == 0) heap = heap_in_use();
    if (i == 0 && mock) objects = mock->live(MOCK_TYPE_COUNT);
  }
  // A real driver's threads allocate when they please.
  if (mock) assert_true(heap_in_use() <= heap + HEAP_SLACK);
  if (mock) assert_int_equal(mock->live(MOCK_TYPE_COUNT), objects);
  if (mock) assert_int_equal(mock->calls(MOCK_STREAM_LAUNCH), 0);
  OK(launch_add(here.queue, add, here.slots, 3, NULL, NULL));
  assert_int_equal(read_slot(&here, 0), 3);
}

DEFINE_TEST(evicted_program_outlives_its_launch) {
  whr_kernel *spin = kept_basic("spin");
  OK(whr_queue_launch(here.queue,
                      LAUNCH(spin, ONE_ITEM, whr_arg_pointer(here.slots), VALUE(int, 3000000)), 0,
                      NULL, NULL));
  size_t count;
  OK(whr_context_evict_all(here.context, &count));
  assert_int_equal(count, 1);
  assert_int_equal(read_slot(&here, 0), 1);
}

DEFINE_TEST(contexts_that_come_and_go_leave_nothing) {
  const unsigned count = BY_RIG(200U, 1U);
  whr_kernel *kernel = kept_stamp(1);
  size_t heap = 0, objects = mock ? mock->live(MOCK_TYPE_COUNT) : 0;
  for (unsigned i = 0; i < count; i++) {
    if (i == count / 2) heap = heap_in_use();
    station brief = open_station(0, 1);
    OK(launch_stamp(&brief, kernel, 0));
    assert_int_equal(read_slot(&brief, 0), 1);
    close_station(&brief);
  }
  // Of a real driver, its rig reports what is left.
  if (mock) assert_true(heap_in_use() <= heap + HEAP_SLACK / 8);
  if (mock) assert_int_equal(mock->live(MOCK_TYPE_COUNT), objects);
}

DEFINE_TEST(image_that_the_device_cannot_take_is_named_with_both_lists) {
  whr_device_info device = info_of(here.device);
  whr_format lacking = device.formats & WHR_FORMAT_SPIRV ? WHR_FORMAT_OPENCL_C : WHR_FORMAT_SPIRV;
  if (device.formats & lacking) {
    print_message("the device takes both SPIR-V and OpenCL C\n");
    skip();
  }
  size_t size;
  void *data = test_only_formats(test_basic, test_basic_size, lacking, &size);
  whr_image *image = new_image(data, size, NULL);
  free(data);
  whr_kernel *add = kept(new_kernel(image, "add"));
  whr_image_release(image);
  FAILS(launch_add(here.queue, add, here.slots, 1, NULL, NULL), NO_VARIANT, device.name,
        whr_format_name(lacking), "the fat binary holds", "the device takes");
}

DEFINE_TEST(two_devices_of_one_context_miss_once_each) {
  const uint32_t launches = BY_RIG(1000000, 20000);
  whr_kernel *count = kept(new_stamped(1, false, "stamp_add"));
  station second = open_station(0, 2);
  station both[] = {second, kept_station(&second, device_at(0), 0)};
  size_t heap = 0;
  for (uint32_t i = 0; i < launches; i++) {
    OK(launch_stamp(&both[i % 2], count, 0));
    if (i == launches / 10) heap = heap_in_use();
  }
  // Nothing has waited. How far a real driver lets work queue up is its own affair.
  if (mock) assert_true(heap_in_use() <= heap + HEAP_SLACK);
  assert_int_equal(read_slot(&both[0], 0), launches / 2);
  assert_int_equal(read_slot(&both[1], 0), launches / 2);
  assert_int_equal(cache_of(&second).misses, 2);
  assert_int_equal(cache_of(&second).hits, launches - 2);
  close_station(&second);
}

DEFINE_TEST(two_devices_of_one_context_exchange_memory) {
  station second = open_station(0, 2), first = kept_station(&second, device_at(0), 0);
  whr_event **written = kept_event();
  OK(launch_add(first.queue, kept_basic("add"), first.slots, 5, NULL, written));
  OK(whr_queue_copy(second.queue, second.slots + 1, first.slots, 4, 1, written, NULL));
  assert_int_equal(read_slot(&second, 1), 5);
  close_station(&second);
}

int main(int argc, char **argv) {
  const struct CMUnitTest one_device[] = {
      TEST(each_context_builds_its_own_programs),
      TEST(reused_handle_brings_back_no_old_code_or_arguments),
      TEST(kernels_of_one_name_each_run_their_own_code),
      TEST(cold_images_stay_within_budget_and_spare_the_hot_kernel),
      TEST(eviction_race_is_always_right),
      TEST(build_race_builds_once),
      TEST(refused_launch_is_named_and_leaks_nothing),
      TEST(evicted_program_outlives_its_launch),
      TEST(contexts_that_come_and_go_leave_nothing),
      TEST(image_that_the_device_cannot_take_is_named_with_both_lists),
  };
  const struct CMUnitTest two_devices[] = {
      TEST(two_devices_of_one_context_miss_once_each),
      TEST(two_devices_of_one_context_exchange_memory),
  };
  if (argc > 1 && strcmp(argv[1], "two-devices") == 0)
    return cmocka_run_group_tests(two_devices, NULL, NULL);
  return cmocka_run_group_tests(one_device, NULL, NULL);
}
