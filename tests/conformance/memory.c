// Allocations, copies and fills.
#include "conformance/suite.h"

static unsigned char *noise(size_t size, uint32_t seed) {
  unsigned char *bytes = host_block(the.scope, size);
  for (size_t i = 0; i < size; i++) bytes[i] = (seed = seed * 1664525 + 1013904223) >> 24;
  return bytes;
}

/// Memory that holds `contents`; ordinary memory for WHR_MEMORY_UNKNOWN.
static unsigned char *holding(whr_memory_kind kind, const void *contents, size_t size) {
  if (!kind) return memcpy(host_block(the.scope, size), contents, size);
  unsigned char *pointer = allocate(the.lane, kind, size);
  transfer(the.lane, pointer, contents, size);
  return pointer;
}

static void check_contents(const void *pointer, const void *wanted, size_t size) {
  void *got = host_block(the.scope, size);
  transfer(the.lane, got, pointer, size);
  assert_memory_equal(got, wanted, size);
}

TEST(allocations_are_aligned_and_distinct) {
  static const size_t sizes[] = {1, 3, 127, 129, 4096, 65537, (1 << 21) + 1};
  for (const whr_memory_kind *kind = memory_kinds(); *kind; kind++) {
    unsigned char *blocks[COUNT(sizes)], *contents[COUNT(sizes)];
    for (uint32_t i = 0; i < COUNT(sizes); i++) {
      contents[i] = noise(sizes[i], i);
      blocks[i] = holding(*kind, contents[i], sizes[i]);
      assert_int_equal((uintptr_t)blocks[i] % WHR_PLUGIN_ALIGNMENT, 0);
    }
    for (size_t i = 0; i < COUNT(sizes); i++) check_contents(blocks[i], contents[i], sizes[i]);
  }
}

TEST(host_and_kernels_take_turns_on_host_and_shared_memory) {
  instance *add = basic_kernel("add");
  for (const whr_memory_kind *kind = memory_kinds() + 1; *kind; kind++) {
    int *p = allocate(the.lane, *kind, 8 * sizeof *p);
    for (int round = 0; round < 3; round++) {
      for (int i = 0; i < 8; i++) p[i] = 100 * round + i;
      whr_plugin_event **done = event_slot(the.scope);
      launch(the.lane, add, ITEMS(8), ARGS(POINTER(p), VALUE(int, 9), VALUE(int, 2)), done);
      flush(the.lane);
      OK(plugin->event_wait(*done));
      for (int i = 0; i < 8; i++) assert_int_equal(p[i], 100 * round + i + 7);
    }
  }
}

static void check_copy(whr_memory_kind to_kind, whr_memory_kind from_kind) {
  enum { SIZE = 9000, TO = 131, FROM = 7, LENGTH = 8191 };
  unsigned char *source = noise(SIZE, 1), *wanted = noise(SIZE, 2);
  unsigned char *from = holding(from_kind, source, SIZE), *to = holding(to_kind, wanted, SIZE);
  memcpy(wanted + TO, source + FROM, LENGTH);
  wanted[SIZE - 1] = source[0];

  whr_plugin_event **done = event_slot(the.scope);
  copy(the.lane, to + SIZE - 1, from, 1, NULL);
  copy(the.lane, to + TO, from + FROM, LENGTH, done);
  flush(the.lane);
  OK(plugin->event_wait(*done));
  if (to_kind != WHR_MEMORY_DEVICE) assert_memory_equal(to, wanted, SIZE);
  check_contents(to, wanted, SIZE);
  check_contents(from, source, SIZE);
}

TEST(copies_go_between_all_kinds_at_any_offset) {
  const whr_memory_kind *kinds = memory_kinds();
  size_t count = 1; // the end of the list stands for ordinary memory
  while (kinds[count - 1]) count++;
  for (size_t to = 0; to < count; to++)
    for (size_t from = 0; from < count; from++) check_copy(kinds[to], kinds[from]);
}

TEST(copy_may_stay_within_an_allocation) {
  for (const whr_memory_kind *kind = memory_kinds(); *kind; kind++) {
    unsigned char *wanted = noise(1000, 3), *p = holding(*kind, wanted, 1000);
    copy(the.lane, p + 499, p, 499, NULL);
    memcpy(wanted + 499, wanted, 499);
    check_contents(p, wanted, 1000);
  }
}

TEST(copy_reads_its_source_when_its_turn_comes) {
  const whr_memory_kind *kind = memory_kinds();
  do {
    if (!*kind && !applies(!(the.device->flags & WHR_PLUGIN_DEVICE_READS_HOST_EARLY),
                           "the device may read ordinary memory early"))
      return;
    int *counter = zeroed(the.lane, sizeof(int)), *out = zeroed(the.lane, sizeof(int));
    void *middle = holding(*kind, &(int){-1}, sizeof(int));
    spin(the.lane, counter, SLOW, NULL);
    copy(the.lane, middle, counter, sizeof(int), NULL);
    copy(the.lane, out, middle, sizeof(int), NULL);
    assert_int_equal(read_u32(the.lane, out), 1);
  } while (*kind++);
}

TEST(fills_take_every_pattern_size_and_capture_it) {
  size_t most = the.device->max_fill_pattern;
  if (!applies(most <= 65536, "patterns above 64 KiB are not tried")) most = 65536;
  int *counter = zeroed(the.lane, sizeof(int));
  for (const whr_memory_kind *kind = memory_kinds(); *kind; kind++)
    for (size_t width = 1; width <= most; width *= 2) {
      size_t size = 42 * width;
      unsigned char *wanted = noise(size, 4), *p = holding(*kind, wanted, size);
      unsigned char *pattern = noise(width + 1, 5) + 1;
      // An odd multiple of the width, so aligned no better than is promised.
      size_t start = (3 * width - (uintptr_t)p % (2 * width));
      for (size_t i = 0; i < 37 * width; i++) wanted[start + i] = pattern[i % width];
      spin(the.lane, counter, SLOW / 10, NULL);
      fill(the.lane, p + start, pattern, width, 37 * width, NULL);
      memset(pattern, 0, width);
      check_contents(p, wanted, size);
    }
}

TEST(allocation_above_4_gib_is_reached_at_both_ends) {
  const size_t count = ((size_t)1 << 30) + 1024;
  if (!applies(count * sizeof(uint32_t) <= the.info->max_allocation_size,
               "the device has no allocations above 4 GiB"))
    return;
  the.extra[0] = scope_create(1, &the.device);
  lane *on = lane_create(the.extra[0], the.device, 0);
  uint32_t *p = NULL;
  whr_status status =
      try_allocate(on->scope, the.device, WHR_MEMORY_DEVICE, count * sizeof *p, (void **)&p);
  if (!applies(status != WHR_ERROR_OUT_OF_DEVICE_MEMORY && status != WHR_ERROR_OUT_OF_HOST_MEMORY,
               plugin_message()))
    return;
  OK(status);

  uint64_t large = the.device->large_allocation_size;
  uint64_t flags = large && count * sizeof *p > large ? WHR_PLUGIN_BUILD_LARGE_ALLOCATIONS : 0;
  instance *stamp_add =
      instance_create(on->scope, build_stamped(on, the.format, 11, false, flags), "stamp_add");
  // With offsets of 32 bits, `last` would be `alias`.
  const uint32_t last = (uint32_t)count - 1, alias = 1023;
  fill(on, p, "", 1, 4096, NULL);
  fill(on, p + last - 3, "\1", 1, 16, NULL);
  transfer(on, p + last, &(uint32_t){500}, sizeof *p);
  launch(on, stamp_add, ITEMS(1), ARGS(POINTER(p), VALUE(uint32_t, last)), NULL);
  launch(on, stamp_add, ITEMS(1), ARGS(POINTER(p + last), VALUE(uint32_t, 0)), NULL);
  copy(on, p, p + last, sizeof *p, NULL);
  assert_int_equal(read_u32(on, p + last), 522);
  assert_int_equal(read_u32(on, p + last - 1), 0x01010101);
  assert_int_equal(read_u32(on, p), 522);
  assert_int_equal(read_u32(on, p + alias), 0);
}

int test_memory(void) {
  const struct CMUnitTest tests[] = {CASE(allocations_are_aligned_and_distinct),
                                     CASE(host_and_kernels_take_turns_on_host_and_shared_memory),
                                     CASE(copies_go_between_all_kinds_at_any_offset),
                                     CASE(copy_may_stay_within_an_allocation),
                                     CASE(copy_reads_its_source_when_its_turn_comes),
                                     CASE(fills_take_every_pattern_size_and_capture_it),
                                     CASE(allocation_above_4_gib_is_reached_at_both_ends)};
  return cmocka_run_group_tests_name("memory", tests, NULL, NULL);
}
