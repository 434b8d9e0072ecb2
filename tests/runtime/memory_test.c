// The pools and pointer queries, on the mock.
#include "runtime/support.h"

#define MIB ((size_t)1 << 20)

static whr_memory_info describe(const station *at, const void *pointer) {
  whr_memory_info info = {.struct_size = sizeof info};
  OK(whr_memory_get_info(at->context, pointer, &info));
  return info;
}

DEFINE_TEST(query_describes_any_byte_of_a_live_allocation_only) {
  for (whr_memory_kind kind = WHR_MEMORY_DEVICE; kind <= WHR_MEMORY_SHARED; kind++) {
    char *memory = new_memory(&here, kind, 1000);
    whr_memory_info info = describe(&here, memory + 999);
    assert_int_equal(info.kind, kind);
    assert_ptr_equal(info.device, kind == WHR_MEMORY_HOST ? NULL : here.device);
    assert_ptr_equal(info.base, memory);
    assert_int_equal(info.size, 1000);
    assert_int_equal(describe(&here, memory + 1000).kind, WHR_MEMORY_UNKNOWN);
    OK(whr_memory_free(here.context, memory));
    assert_int_equal(describe(&here, memory).kind, WHR_MEMORY_UNKNOWN);
  }
  station other = open_station(0, 1);
  assert_int_equal(describe(&here, other.slots).kind, WHR_MEMORY_UNKNOWN);
  assert_int_equal(describe(&here, &other).kind, WHR_MEMORY_UNKNOWN);
  assert_int_equal(describe(&here, NULL).kind, WHR_MEMORY_UNKNOWN);
  close_station(&other);
}

DEFINE_TEST(blocks_of_any_size_and_alignment_never_overlap) {
  enum { LIVE = 300 };
  static struct {
    char *base;
    size_t size;
  } live[LIVE];
  uint64_t seed = 1;
  size_t bytes = pool_of(&here).allocated_bytes;
  for (int step = 0; step < 20000; step++) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    size_t slot = (seed >> 33) % LIVE, alignment = seed >> 60 ? 0 : (size_t)1 << (seed >> 50) % 22;
    size_t size = 1 + (seed >> 8) % ((size_t)2 << (step % 500 ? (seed >> 44) % 19 : 26));
    OK(whr_memory_free(here.context, live[slot].base));
    bytes += size - live[slot].size;
    char *base;
    OK(whr_memory_alloc(here.context, NULL, WHR_MEMORY_DEVICE, size, alignment, (void **)&base));
    assert_int_equal((uintptr_t)base % (alignment > 128 ? alignment : 128), 0);
    assert_ptr_equal(describe(&here, base + size - 1).base, base);
    for (size_t i = 0; i < LIVE; i++)
      if (i != slot && base < live[i].base + live[i].size && live[i].base < base + size)
        fail_msg("step %d overlaps a live block", step);
    live[slot].base = base;
    live[slot].size = size;
  }
  assert_int_equal(pool_of(&here).allocated_bytes, bytes);
  for (size_t i = 0; i < LIVE; i++) OK(whr_memory_free(here.context, live[i].base));
  OK(whr_memory_free(here.context, here.slots));
  OK(whr_memory_trim(here.context));
  assert_int_equal(pool_of(&here).slab_bytes + mock->bytes(WHR_MEMORY_UNKNOWN), 0);
}

DEFINE_TEST(ten_thousand_allocations_need_few_slabs) {
  for (size_t i = 0; i < 10000; i++) new_memory(&here, WHR_MEMORY_DEVICE, (size_t)16 << i % 14);
  assert_int_equal(pool_of(&here).allocations, 10001);
  assert_in_range(mock->live(MOCK_ALLOCATION), 1, 5);
  assert_int_equal(pool_of(&here).slab_bytes, mock->bytes(WHR_MEMORY_UNKNOWN));
}

DEFINE_TEST(warm_allocation_does_not_reach_the_driver) {
  static const size_t sizes[] = {4096, MIB, 100 * MIB};
  for (size_t s = 0; s < COUNT(sizes); s++) {
    OK(whr_memory_free(here.context, new_memory(&here, WHR_MEMORY_DEVICE, sizes[s])));
    size_t calls = mock->calls(MOCK_ANY_ENTRY);
    for (int i = 0; i < 3000; i++)
      OK(whr_memory_free(here.context, new_memory(&here, WHR_MEMORY_DEVICE, sizes[s])));
    assert_int_equal(mock->calls(MOCK_ANY_ENTRY), calls);
  }
}

DEFINE_TEST(slab_goes_back_only_after_the_commands_that_may_use_it) {
  whr_kernel *add = kept_basic("add");
  uint32_t *large = new_memory(&here, WHR_MEMORY_DEVICE, 300 * MIB);
  mock->hold(NULL);
  OK(launch_add(here.queue, add, large, 1, NULL, NULL));
  OK(whr_memory_free(here.context, large));
  OK(whr_memory_trim(here.context));
  assert_true(mock->bytes(WHR_MEMORY_DEVICE) > 300 * MIB);
  mock->release(NULL);
  // It is more than the pool keeps idle, so it goes without a trim.
  OK(whr_queue_wait(here.queue));
  assert_int_equal(mock->bytes(WHR_MEMORY_DEVICE), 4 * MIB);
  FAILS(launch_add(here.queue, add, large, 1, NULL, NULL), INVALID_POINTER, "argument 0");
}

DEFINE_TEST(program_that_frees_in_flight_and_never_waits_stays_bounded) {
  whr_kernel *add = kept_basic("add");
  for (int i = 0; i < 2000; i++) {
    uint32_t *scratch = new_memory(&here, WHR_MEMORY_DEVICE, MIB);
    OK(launch_add(here.queue, add, scratch, 1, NULL, NULL));
    OK(whr_memory_free(here.context, scratch));
  }
  assert_true(pool_of(&here).slab_bytes <= 256 * MIB);
}

DEFINE_TEST(full_device_gives_up_idle_slabs_and_then_says_so) {
  mock->cap_memory(210 * MIB);
  uint32_t *first = new_memory(&here, WHR_MEMORY_DEVICE, 200 * MIB);
  OK(launch_add(here.queue, kept_basic("add"), first, 1, NULL, NULL));
  OK(whr_memory_free(here.context, first));
  new_memory(&here, WHR_MEMORY_DEVICE, 100 * MIB);
  new_memory(&here, WHR_MEMORY_DEVICE, 100 * MIB);
  new_memory(&here, WHR_MEMORY_DEVICE, 5 * MIB); // too little is left for a slab of the usual size
  void *memory = &memory;
  FAILS(whr_memory_alloc(here.context, NULL, WHR_MEMORY_DEVICE, 5 * MIB, 0, &memory),
        OUT_OF_DEVICE_MEMORY, "5242880 bytes of device memory");
  assert_null(memory);
}

static whr_queue *brief;
static void *spare;

static whr_status allocate_what_is_in_use(size_t thread) {
  (void)thread;
  void *memory;
  return whr_memory_alloc(here.context, NULL, WHR_MEMORY_DEVICE, 200 * MIB, 0, &memory);
}

static void free_and_release_past_the_waiter(void) {
  mock->await_blocked(1);
  whr_status status = whr_memory_free(here.context, spare);
  whr_queue_release(brief);
  mock->release(NULL);
  OK(status);
}

DEFINE_TEST(thread_that_waits_for_room_holds_up_no_free_or_release) {
  mock->cap_memory(300 * MIB);
  spare = new_memory(&here, WHR_MEMORY_DEVICE, 70 * MIB);
  uint32_t *busy = new_memory(&here, WHR_MEMORY_DEVICE, 200 * MIB);
  OK(whr_queue_create(here.context, NULL, &brief));
  mock->hold(NULL);
  OK(launch_add(brief, kept_basic("add"), busy, 1, NULL, NULL));
  OK(whr_memory_free(here.context, busy));
  run_threads(1, allocate_what_is_in_use, free_and_release_past_the_waiter);
}

DEFINE_TEST(shared_blocks_share_no_slab_where_slabs_move_whole) {
  station moving = open_station(1, 1);
  for (int i = 0; i < 3; i++) new_memory(&moving, WHR_MEMORY_SHARED, 64);
  assert_int_equal(mock->bytes(WHR_MEMORY_SHARED), 3 * 64);
  close_station(&moving);
}

DEFINE_TEST(slabs_are_listed_only_when_they_change) {
  station listing = open_station(1, 1);
  whr_kernel *indirect = kept_basic("indirect");
  for (size_t round = 1; round <= 3; round++) {
    int *target = new_memory(&listing, WHR_MEMORY_DEVICE, 70 * MIB), value = 0;
    test_box box = {(uintptr_t)target, 7};
    for (int i = 0; i < 10; i++) {
      new_memory(&listing, WHR_MEMORY_DEVICE, 64);
      OK(whr_queue_launch(listing.queue,
                          LAUNCH(indirect, ONE_ITEM, whr_arg_value(&box, sizeof box)), 0, NULL,
                          NULL));
    }
    read_memory(&listing, &value, target, sizeof value);
    assert_int_equal(value, 7);
    assert_int_equal(mock->calls(MOCK_KERNEL_SET_ALLOCATIONS), round);
  }
  close_station(&listing);
}

static station stations[4];
static whr_kernel *racing_add;

static whr_status churn(size_t thread) {
  const station *at = &stations[thread];
  whr_status status = WHR_OK;
  for (uint32_t i = 0; i < 1000 && !status; i++) {
    uint32_t *block = NULL;
    size_t size = i % 100 ? (size_t)64 << i % 16 : 70 * MIB;
    status = whr_memory_alloc(at->context, at->device, WHR_MEMORY_DEVICE, size, 0, (void **)&block);
    if (!status) status = whr_queue_fill(at->queue, block, &i, 4, 1, 0, NULL, NULL);
    if (!status) status = launch_add(at->queue, racing_add, block, (int)thread, NULL, NULL);
    if (!status) status = whr_queue_copy(at->queue, at->slots + i, block, 4, 0, NULL, NULL);
    if (!status) status = whr_memory_free(at->context, block);
    if (!status && i % 64 == thread) status = whr_memory_trim(at->context);
  }
  return status;
}

DEFINE_TEST(threads_allocate_launch_and_free_together) {
  racing_add = kept_basic("add");
  for (size_t t = 0; t < COUNT(stations); t++) stations[t] = kept_station(&here, NULL, 0);
  run_threads(COUNT(stations), churn, NULL);
  for (size_t t = 0; t < COUNT(stations); t++)
    for (uint32_t i = 0; i < 1000; i++) assert_int_equal(read_slot(&stations[t], i), i + t);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(query_describes_any_byte_of_a_live_allocation_only),
      TEST(blocks_of_any_size_and_alignment_never_overlap),
      TEST(ten_thousand_allocations_need_few_slabs),
      TEST(warm_allocation_does_not_reach_the_driver),
      TEST(slab_goes_back_only_after_the_commands_that_may_use_it),
      TEST(program_that_frees_in_flight_and_never_waits_stays_bounded),
      TEST(full_device_gives_up_idle_slabs_and_then_says_so),
      TEST(thread_that_waits_for_room_holds_up_no_free_or_release),
      TEST(shared_blocks_share_no_slab_where_slabs_move_whole),
      TEST(slabs_are_listed_only_when_they_change),
      TEST(threads_allocate_launch_and_free_together),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
