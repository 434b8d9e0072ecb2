// Launches, copies, fills, events and memory give the right results, on every rig.
#include "runtime/support.h"

// One context serves all tests, so that a real driver builds the kernels once.
static int zero_slots(void **state) {
  (void)state;
  OK(whr_queue_fill(here.queue, here.slots, "", 1, SLOTS * sizeof *here.slots, 0, NULL, NULL));
  OK(whr_queue_wait(here.queue));
  return 0;
}

static void submit(const whr_launch *launch) {
  OK(whr_queue_launch(here.queue, launch, 0, NULL, NULL));
}

static void start_slow_increment(whr_queue *queue, uint32_t *slot, whr_event **out_event) {
  const whr_launch *launch =
      LAUNCH(kept_basic("spin"), ONE_ITEM, whr_arg_pointer(slot), VALUE(int, mock ? 1 : 2000000));
  OK(whr_queue_launch(queue, launch, 0, NULL, out_event));
}

DEFINE_TEST(rig_gets_the_expected_variant) {
  whr_kernel_build_info info = {.struct_size = sizeof info};
  OK(whr_context_get_build_info(here.context, NULL, kept_basic("add"), &info));
  const char *expected = getenv("WHERRY_TEST_FORMAT");
  assert_string_equal(whr_format_name(info.format), expected ? expected : "spirv");
  assert_in_range(info.max_group_size, 1, info_of(here.device).max_group_size);
}

static void check_ids(whr_range range) {
  size_t size[3], items = 1;
  for (uint32_t d = 0; d < 3; d++) items *= size[d] = d < range.dimensions ? range.global[d] : 1;
  static uint64_t ids[1024][9];
  assert_true(items <= COUNT(ids));
  void *out = new_memory(&here, WHR_MEMORY_DEVICE, sizeof ids);
  submit(LAUNCH(kept_basic("ids"), range, whr_arg_pointer(out)));
  read_memory(&here, ids, out, items * sizeof *ids);
  OK(whr_memory_free(here.context, out));
  for (size_t item = 0; item < items; item++)
    for (size_t d = 0, rest = item; d < range.dimensions; rest /= size[d++]) {
      assert_int_equal(ids[item][d], range.offset[d] + rest % size[d]);
      if (range.local[0]) assert_int_equal(ids[item][3 + d], range.local[d]);
      assert_int_equal(ids[item][6 + d], rest % size[d] / ids[item][3 + d]);
    }
}

DEFINE_TEST(ranges_of_each_dimension_reach_every_item) {
  check_ids((whr_range){1, {96}, {32}, {0}});
  check_ids((whr_range){1, {1009}, {0}, {0}});
  check_ids((whr_range){1, {8, 77, 77}, {4, 5, 5}, {0, 9, 9}}); // the unused entries are ignored
  check_ids((whr_range){2, {12, 10}, {4, 5}, {100, 7}});
  check_ids((whr_range){2, {12, 10}, {4, 5}, {0}});
  check_ids((whr_range){3, {4, 6, 8}, {2, 3, 4}, {1, 2, 3}});
  check_ids((whr_range){3, {5, 7, 3}, {0}, {0}});
}

DEFINE_TEST(values_of_each_size_arrive) {
  int32_t vector[4] = {1, -2, 3, -4};
  test_pair pair = {-5, INT64_MIN + 1};
  submit(LAUNCH(kept_basic("values"), ONE_ITEM, whr_arg_pointer(here.slots), VALUE(int8_t, -8),
                VALUE(int16_t, -1600), VALUE(int32_t, -320000), VALUE(int64_t, INT64_MAX),
                VALUE(float, 1.0F), whr_arg_value(vector, sizeof vector),
                whr_arg_value(&pair, sizeof pair)));
  const int64_t expected[] = {-8, -1600, -320000, INT64_MAX, 0x3F800000,   1,
                              -2, 3,     -4,      -5,        INT64_MIN + 1};
  int64_t actual[COUNT(expected)];
  read_memory(&here, actual, here.slots, sizeof actual);
  assert_memory_equal(actual, expected, sizeof actual);
}

DEFINE_TEST(local_memory_follows_its_argument) {
  uint32_t values[64], reversed[64];
  for (uint32_t i = 0; i < 64; i++) values[i] = i;
  for (size_t group = 4; group <= 64; group *= 4) {
    OK(whr_queue_copy(here.queue, here.slots, values, sizeof values, 0, NULL, NULL));
    submit(LAUNCH(kept_basic("reverse"), RANGE_1D(64, group), whr_arg_pointer(here.slots),
                  whr_arg_local(group * sizeof(int))));
    read_memory(&here, reversed, here.slots, sizeof reversed);
    for (size_t i = 0; i < 64; i++) assert_int_equal(reversed[i], i ^ (group - 1));
  }
}

DEFINE_TEST(required_group_size_is_filled_in) {
  for (int twice = 0; twice < 2; twice++)
    submit(LAUNCH(kept_basic("fixed"), ((whr_range){2, {16, 8}, {0}, {0}}),
                  whr_arg_pointer(here.slots)));
  uint32_t local[3];
  read_memory(&here, local, here.slots, sizeof local);
  assert_memory_equal(local, ((uint32_t[]){4, 2, 1}), sizeof local);
}

DEFINE_TEST(pointers_may_be_null_interior_or_constant) {
  whr_kernel *is_null = kept_basic("is_null");
  submit(LAUNCH(is_null, ONE_ITEM, whr_arg_pointer(here.slots + 1), whr_arg_pointer(NULL)));
  submit(LAUNCH(is_null, ONE_ITEM, whr_arg_pointer(here.slots + 2), whr_arg_pointer(here.slots)));
  submit(LAUNCH(kept_basic("constants"), RANGE_1D(2, 0), whr_arg_pointer(here.slots + 64),
                whr_arg_pointer(here.slots)));
  assert_int_equal(read_slot(&here, 1), 1);
  assert_int_equal(read_slot(&here, 2), 0);
  assert_int_equal(read_slot(&here, 65), 1);
}

DEFINE_TEST(pointer_inside_a_value_reaches_slabs_that_come_and_go) {
  whr_kernel *indirect = kept_basic("indirect");
  for (int round = 0; round < 4; round++) {
    char *memory = new_memory(&here, WHR_MEMORY_DEVICE, (size_t)(5 + round) << 20);
    test_box box = {(uintptr_t)(memory + 4096), 40 + round};
    submit(LAUNCH(indirect, ONE_ITEM, whr_arg_value(&box, sizeof box)));
    int value = 0;
    read_memory(&here, &value, memory + 4096, sizeof value);
    assert_int_equal(value, 40 + round);
    OK(whr_memory_free(here.context, memory));
    OK(whr_memory_trim(here.context));
  }
}

DEFINE_TEST(empty_commands_do_nothing_but_keep_their_order) {
  whr_event **launched = kept_event(), **copied = kept_event(), **filled = kept_event();
  station other = kept_station(&here, NULL, 0);
  start_slow_increment(here.queue, here.slots, NULL);
  OK(whr_queue_launch(here.queue,
                      LAUNCH(kept_basic("add"), RANGE_1D(0, 0), whr_arg_pointer(here.slots),
                             VALUE(int, 9), VALUE(int, 0)),
                      0, NULL, launched));
  OK(whr_queue_copy(other.queue, NULL, NULL, 0, 1, launched, copied));
  OK(whr_queue_fill(other.queue, NULL, "x", 1, 0, 1, copied, filled));
  OK(whr_queue_copy(other.queue, other.slots, here.slots, 4, 1, filled, NULL));
  assert_int_equal(read_slot(&other, 0), 1);
}

DEFINE_TEST(fills_take_any_pattern_at_any_alignment) {
  enum { SIZE = 300000 };
  static unsigned char pattern[70001], actual[SIZE];
  static const size_t sizes[] = {1, 2, 3, 4, 8, 12, 16, 128, 256, 1000, sizeof pattern};
  for (size_t i = 0; i < sizeof pattern; i++) pattern[i] = (unsigned char)(1 + i % 251);
  unsigned char *memory = new_memory(&here, WHR_MEMORY_DEVICE, SIZE);
  for (size_t i = 0; i < 2 * COUNT(sizes); i++) {
    size_t size = sizes[i / 2], start = i % 2 ? 1 : 256, count = (SIZE - 300) / size;
    OK(whr_queue_fill(here.queue, memory, &(uint64_t){0}, 8, SIZE / 8, 0, NULL, NULL));
    OK(whr_queue_fill(here.queue, memory + start, pattern, size, count, 0, NULL, NULL));
    read_memory(&here, actual, memory, SIZE);
    for (size_t at = 0; at < SIZE; at++)
      if (actual[at] != (at - start < size * count ? pattern[(at - start) % size] : 0))
        fail_msg("a pattern of %zu bytes at %zu is wrong at %zu", size, start, at);
  }
  OK(whr_memory_free(here.context, memory));
}

DEFINE_TEST(copy_reads_host_memory_after_the_copy_that_writes_it) {
  station other = kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER);
  uint32_t relay = 77;
  whr_event **fetched = kept_event();
  start_slow_increment(here.queue, here.slots, NULL);
  OK(whr_queue_copy(here.queue, &relay, here.slots, 4, 0, NULL, fetched));
  OK(whr_queue_copy(here.queue, here.slots + 1, &relay, 4, 0, NULL, NULL));
  OK(whr_queue_copy(other.queue, other.slots, &relay, 4, 1, fetched, NULL));
  OK(whr_queue_barrier(other.queue, 1, fetched, NULL));
  OK(whr_queue_copy(other.queue, other.slots + 1, &relay, 4, 0, NULL, NULL));
  assert_int_equal(read_slot(&here, 1), 1);
  assert_int_equal(read_slot(&other, 0), 1);
  assert_int_equal(read_slot(&other, 1), 1);
}

DEFINE_TEST(host_and_shared_memory_work_or_are_refused) {
  static const uint64_t features[] = {WHR_FEATURE_HOST_MEMORY, WHR_FEATURE_SHARED_MEMORY};
  for (whr_memory_kind kind = WHR_MEMORY_HOST; kind <= WHR_MEMORY_SHARED; kind++) {
    uint32_t *memory;
    whr_status status = whr_memory_alloc(here.context, NULL, kind, 8, 0, (void **)&memory);
    if (!(info_of(here.device).features & features[kind - WHR_MEMORY_HOST])) {
      FAILS(status, UNSUPPORTED, info_of(here.device).name, "use device memory");
      continue;
    }
    OK(status);
    memory[1] = 30;
    whr_event **added = kept_event();
    OK(launch_add(here.queue, kept_basic("add"), memory + 1, 12, NULL, added));
    OK(whr_event_wait(*added));
    assert_int_equal(memory[1], 42);
    OK(whr_memory_free(here.context, memory));
  }
}

DEFINE_TEST(out_of_order_queue_keeps_dependencies_and_barriers) {
  enum { CHAINS = 6, STEPS = 40 };
  station loose = kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER);
  whr_kernel *add = kept_basic("add");
  whr_event *ends[CHAINS] = {0};
  for (size_t chain = 0; chain < CHAINS; chain++)
    start_slow_increment(loose.queue, loose.slots + 64 * chain, &ends[chain]);
  for (int step = 0; step < STEPS; step++)
    for (size_t chain = 0; chain < CHAINS; chain++) {
      // Each step moves the chain's value on by one slot, then adds to it there.
      uint32_t *slot = loose.slots + 64 * chain + step;
      whr_event *moved;
      OK(whr_queue_copy(loose.queue, slot + 1, slot, 4, 1, &ends[chain], &moved));
      whr_event_release(ends[chain]);
      OK(launch_add(step % 8 == 3 ? here.queue : loose.queue, add, slot + 1, 2, moved,
                    &ends[chain]));
      whr_event_release(moved);
    }
  for (size_t chain = 0; chain < CHAINS; chain++) whr_event_release(ends[chain]);
  OK(whr_queue_barrier(loose.queue, 0, NULL, NULL));
  uint32_t results[CHAINS];
  for (size_t chain = 0; chain < CHAINS; chain++)
    OK(whr_queue_copy(loose.queue, results + chain, loose.slots + 64 * chain + STEPS, 4, 0, 0, 0));
  OK(whr_queue_wait(loose.queue));
  for (size_t chain = 0; chain < CHAINS; chain++) assert_int_equal(results[chain], 1 + 2 * STEPS);
}

DEFINE_TEST(command_waits_for_another_context) {
  station far = open_station(0, 1);
  uint32_t relay = 77;
  whr_event **fetched = kept_event(), **stored = kept_event();
  start_slow_increment(here.queue, here.slots, NULL);
  OK(whr_queue_copy(here.queue, &relay, here.slots, 4, 0, NULL, fetched));
  OK(whr_queue_copy(far.queue, far.slots, &relay, 4, 1, fetched, NULL));
  OK(whr_queue_copy(far.queue, far.slots + 1, far.slots, 4, 0, NULL, stored));
  OK(whr_event_wait(*stored));
  assert_int_equal(read_slot(&far, 1), 1);
  close_station(&far);
}

DEFINE_TEST(polling_an_event_makes_progress) {
  whr_event **event = kept_event();
  start_slow_increment(here.queue, here.slots, event);
  for (bool finished = false; !finished;) OK(whr_event_query(*event, &finished));
  station other = kept_station(&here, NULL, 0);
  uint32_t value = 0;
  read_memory(&other, &value, here.slots, sizeof value);
  assert_int_equal(value, 1);
}

DEFINE_TEST(profiles_follow_the_order_of_commands) {
  station timed = kept_station(&here, NULL, WHR_QUEUE_PROFILING);
  void *memory = new_memory(&timed, WHR_MEMORY_DEVICE, 3 << 20);
  whr_event **events[] = {kept_event(), kept_event(), kept_event(), kept_event()};
  start_slow_increment(timed.queue, timed.slots, events[0]);
  start_slow_increment(timed.queue, timed.slots, events[1]);
  OK(whr_queue_fill(timed.queue, memory, "abc", 3, 1 << 20, 0, NULL, events[2]));
  OK(whr_queue_barrier(timed.queue, 0, NULL, events[3]));
  OK(whr_queue_wait(timed.queue));
  uint64_t last_end = 0;
  for (size_t i = 0; i < COUNT(events); i++) {
    whr_event_profile profile = {.struct_size = sizeof profile};
    OK(whr_event_get_profile(*events[i], &profile));
    assert_true(profile.submit <= profile.start && profile.start <= profile.end);
    if (i < 3) assert_true(last_end <= profile.start && profile.start < profile.end);
    last_end = profile.end;
  }
  OK(whr_memory_free(timed.context, memory));
}

DEFINE_TEST(block_freed_in_use_is_not_reused_early) {
  enum { SIZE = 3 << 20 };
  station other = kept_station(&here, NULL, 0);
  for (uint32_t round = 0; round < 4; round++) {
    uint32_t *block = new_memory(&here, WHR_MEMORY_DEVICE, SIZE);
    OK(whr_queue_fill(here.queue, block, &round, 4, 1, 0, NULL, NULL));
    start_slow_increment(here.queue, block, NULL);
    OK(whr_queue_copy(here.queue, here.slots, block, 4, 0, NULL, NULL));
    OK(whr_memory_free(here.context, block));

    uint32_t *next = new_memory(&other, WHR_MEMORY_DEVICE, SIZE);
    OK(whr_queue_fill(other.queue, next, &(uint32_t){999}, 4, 1, 0, NULL, NULL));
    OK(whr_queue_wait(other.queue));
    assert_int_equal(read_slot(&here, 0), round + 1);
    OK(whr_memory_free(here.context, next));
  }
}

DEFINE_TEST(optional_features_work_or_are_named) {
  static const struct {
    const unsigned char *data;
    const size_t *size;
    const char *kernel;
    uint64_t feature, one, two;
  } cases[] = {
      {test_fp64, &test_fp64_size, "twice", WHR_FEATURE_FP64, 0x3FFULL << 52, 0x400ULL << 52},
      {test_fp16, &test_fp16_size, "twice_half", WHR_FEATURE_FP16, 0x3C00, 0x4000}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    whr_image *image = new_image(cases[i].data, *cases[i].size, NULL);
    whr_kernel *kernel = kept(new_kernel(image, cases[i].kernel));
    whr_image_release(image);
    OK(whr_queue_fill(here.queue, here.slots, &cases[i].one, 8, 1, 0, NULL, NULL));
    whr_status status = whr_queue_launch(
        here.queue, LAUNCH(kernel, ONE_ITEM, whr_arg_pointer(here.slots)), 0, NULL, NULL);
    // NVIDIA's OpenCL has no half in OpenCL C, but runs it as PTX.
    whr_device_info info = info_of(here.device);
    if (!(info.features & cases[i].feature) && !(info.formats & WHR_FORMAT_PTX)) {
      FAILS(status, UNSUPPORTED, cases[i].kernel, whr_feature_name(cases[i].feature), info.name);
      continue;
    }
    OK(status);
    uint64_t result = 0;
    read_memory(&here, &result, here.slots, sizeof result);
    assert_int_equal(result, cases[i].two);
  }
}

#define SHARED_TEST(name) cmocka_unit_test_setup(name, zero_slots)

int main(void) {
  const struct CMUnitTest tests[] = {
      SHARED_TEST(rig_gets_the_expected_variant),
      SHARED_TEST(ranges_of_each_dimension_reach_every_item),
      SHARED_TEST(values_of_each_size_arrive),
      SHARED_TEST(local_memory_follows_its_argument),
      SHARED_TEST(required_group_size_is_filled_in),
      SHARED_TEST(pointers_may_be_null_interior_or_constant),
      SHARED_TEST(pointer_inside_a_value_reaches_slabs_that_come_and_go),
      SHARED_TEST(empty_commands_do_nothing_but_keep_their_order),
      SHARED_TEST(fills_take_any_pattern_at_any_alignment),
      SHARED_TEST(copy_reads_host_memory_after_the_copy_that_writes_it),
      SHARED_TEST(host_and_shared_memory_work_or_are_refused),
      SHARED_TEST(out_of_order_queue_keeps_dependencies_and_barriers),
      SHARED_TEST(command_waits_for_another_context),
      SHARED_TEST(polling_an_event_makes_progress),
      SHARED_TEST(profiles_follow_the_order_of_commands),
      SHARED_TEST(block_freed_in_use_is_not_reused_early),
      SHARED_TEST(optional_features_work_or_are_named),
  };
  // cmocka does not count a failure of a group's own teardown, so this is outside the group.
  open_fixture(NULL);
  int failed = cmocka_run_group_tests(tests, NULL, NULL);
  close_fixture(NULL);
  return failed;
}
