// Splitting devices, and working on the parts.
#include "runtime/support.h"

#define HOW(...) (&(whr_partition){.struct_size = sizeof(whr_partition), __VA_ARGS__})

enum { MAX_PARTS = 2 };

static whr_device *parts[MAX_PARTS];

// In halves where the driver can, and else as it offers.
static size_t split(whr_device *device, whr_device **out_parts) {
  whr_device_info info = info_of(device);
  size_t count = 0;
  OK(whr_device_partition(device,
                          info.partition_kinds & WHR_PARTITION_EQUALLY
                              ? HOW(WHR_PARTITION_EQUALLY, .units = info.compute_units / 2)
                              : HOW(WHR_PARTITION_BY_DOMAIN, WHR_DOMAIN_NEXT),
                          MAX_PARTS, out_parts, &count));
  return count;
}

static void count_on(const station *at) {
  OK(launch_add(at->queue, kept_basic("add"), at->slots, 6, NULL, NULL));
  assert_int_equal(read_slot(at, 0), 6);
}

DEFINE_TEST(parts_know_their_parent_and_are_made_once) {
  assert_in_range(split(here.device, parts), 2, 3);
  whr_device_info whole = info_of(here.device), part = info_of(parts[1]);
  assert_null(whole.parent);
  assert_int_equal(whole.made_by, 0);
  assert_ptr_not_equal(parts[0], parts[1]);
  assert_ptr_equal(part.parent, here.device);
  assert_ptr_equal(part.platform, whole.platform);
  assert_int_equal(part.compute_units, whole.compute_units / 2);
  assert_true(part.made_by & whole.partition_kinds);
  assert_int_equal(part.made_in_domain,
                   part.made_by == WHR_PARTITION_BY_DOMAIN ? WHR_DOMAIN_NUMA : 0);

  whr_device *again[MAX_PARTS], *imported;
  split(here.device, again);
  assert_memory_equal(again, parts, sizeof parts);
  void *handle;
  OK(whr_device_get_native(parts[1], 0, &handle));
  OK(whr_device_import(whole.backend, handle, &imported));
  assert_ptr_equal(imported, parts[1]);
}

DEFINE_TEST(a_context_of_parts_runs_on_each_and_not_on_their_parent) {
  split(here.device, parts);
  station own = {.device = parts[0]};
  OK(whr_context_create(&(whr_context_desc){sizeof(whr_context_desc), MAX_PARTS, parts},
                        &own.context));
  for (size_t i = 0; i < MAX_PARTS; i++) {
    station part = kept_station(&own, parts[i], 0);
    count_on(&part);
  }
  FAILS(whr_queue_create(own.context, &(whr_queue_desc){sizeof(whr_queue_desc), here.device, 0},
                         &own.queue),
        INVALID_HANDLE, "not a device of the context");
  whr_context_release(own.context);
}

DEFINE_TEST(a_part_works_in_its_parents_context_and_shares_its_memory) {
  split(here.device, parts);
  station part = kept_station(&here, parts[1], 0);
  count_on(&part);
  whr_memory_info memory = {.struct_size = sizeof memory};
  OK(whr_memory_get_info(here.context, part.slots, &memory));
  assert_ptr_equal(memory.device, parts[1]);
  assert_int_equal(read_slot(&(station){here.context, here.device, here.queue, part.slots}, 0), 6);
  count_on(&(station){here.context, parts[1], part.queue, here.slots});
}

DEFINE_TEST(each_way_of_splitting_works_or_says_why_not) {
  whr_device_info whole = info_of(here.device);
  size_t count, counts[] = {1, whole.compute_units - 1};
  const whr_partition *by_counts = HOW(WHR_PARTITION_BY_COUNTS, .count = 2, .counts = counts);
  FAILS(whr_device_partition(here.device, HOW(.kind = 3), 0, NULL, &count), INVALID_VALUE,
        "no kind");
  FAILS(
      whr_device_partition(here.device, HOW(WHR_PARTITION_BY_DOMAIN, .domain = 0), 0, NULL, &count),
      UNSUPPORTED, "domain");
  if (!(whole.partition_kinds & WHR_PARTITION_BY_COUNTS)) {
    FAILS(whr_device_partition(here.device, by_counts, 0, NULL, &count), UNSUPPORTED, whole.name,
          "by counts");
    return;
  }
  OK(whr_device_partition(here.device, by_counts, MAX_PARTS, parts, &count));
  assert_int_equal(count, 2);
  for (size_t i = 0; i < count; i++) assert_int_equal(info_of(parts[i]).compute_units, counts[i]);
  counts[0] = SIZE_MAX;
  FAILS(whr_device_partition(here.device, by_counts, 0, NULL, &count), INVALID_VALUE, "add up");
  counts[0] = 0;
  FAILS(whr_device_partition(here.device, by_counts, 0, NULL, &count), INVALID_VALUE, "is 0");
  FAILS(whr_device_partition(here.device,
                             HOW(WHR_PARTITION_EQUALLY, .units = whole.compute_units + 1), 0, NULL,
                             &count),
        INVALID_VALUE, "compute units");
}

DEFINE_TEST(a_back_end_without_handles_says_so) {
  void *handle;
  uint64_t size;
  whr_device *device;
  whr_event *event;
  FAILS(whr_queue_get_native(here.queue, 0, &handle), UNSUPPORTED, "mock");
  FAILS(whr_device_import("mock", NULL, &device), UNSUPPORTED, "mock");
  FAILS(whr_event_import(here.context, &(whr_native_desc){.struct_size = sizeof(whr_native_desc)},
                         &event),
        UNSUPPORTED, "mock");
  FAILS(whr_device_get_free_memory(here.device, &size), UNSUPPORTED, "free memory");
}

int main(void) {
  const struct CMUnitTest split_tests[] = {
      TEST(parts_know_their_parent_and_are_made_once),
      TEST(a_context_of_parts_runs_on_each_and_not_on_their_parent),
      TEST(a_part_works_in_its_parents_context_and_shares_its_memory),
      TEST(each_way_of_splitting_works_or_says_why_not)};
  const struct CMUnitTest mock_tests[] = {TEST(each_way_of_splitting_works_or_says_why_not),
                                          TEST(a_back_end_without_handles_says_so)};
  if (strcmp(info_of(device_at(0)).backend, "mock") == 0)
    return cmocka_run_group_tests(mock_tests, NULL, NULL);
  return cmocka_run_group_tests(split_tests, NULL, NULL);
}
