// Bad input gets a status and a message that names the cause, and never reaches the driver.
#include "runtime/support.h"

static whr_status try_launch(const whr_launch *launch) {
  return whr_queue_launch(here.queue, launch, 0, NULL, NULL);
}

static whr_status try_range(const char *name, whr_range range) {
  return try_launch(LAUNCH(kept_basic(name), range, whr_arg_pointer(here.slots)));
}

DEFINE_TEST(null_and_wrong_handles_are_named) {
  whr_kernel *kernel = kept_basic("add"), *found;
  whr_queue *queue;
  whr_event *not_an_event = (whr_event *)here.queue;
  whr_context *not_a_context = (whr_context *)basic;
  size_t count;
  void *memory;
  bool finished;
  FAILS(launch_add(NULL, kernel, here.slots, 1, NULL, NULL), INVALID_HANDLE, "queue is NULL");
  FAILS(launch_add(here.queue, NULL, here.slots, 1, NULL, NULL), INVALID_HANDLE, "kernel is NULL");
  FAILS(launch_add(here.queue, (whr_kernel *)basic, here.slots, 1, NULL, NULL), INVALID_HANDLE,
        "kernel", "another type: image");
  FAILS(launch_add(here.queue, kernel, here.slots, 1, not_an_event, NULL), INVALID_HANDLE,
        "dependency 0", "another type: queue");
  FAILS(whr_queue_barrier(here.queue, 1, (whr_event *[]){NULL}, NULL), INVALID_HANDLE, "NULL");
  FAILS(whr_queue_barrier(here.queue, 1, NULL, NULL), INVALID_VALUE, "deps is NULL");
  FAILS(try_launch(NULL), INVALID_VALUE, "launch is NULL");
#define REFUSED(call) FAILS(call, INVALID_HANDLE, "the ")
  REFUSED(whr_platform_get_info(NULL, NULL));
  REFUSED(whr_device_get_info(NULL, NULL));
  REFUSED(whr_device_list((whr_platform *)here.device, 0, NULL, &count));
  REFUSED(whr_context_get_devices(not_a_context, 0, NULL, &count));
  REFUSED(whr_context_set_cache_limits(NULL, NULL));
  REFUSED(whr_context_get_cache_limits(NULL, NULL));
  REFUSED(whr_context_get_cache_stats(not_a_context, NULL));
  REFUSED(whr_context_warm_kernel(here.context, NULL, NULL));
  REFUSED(whr_context_warm_image(here.context, NULL, NULL));
  REFUSED(whr_context_get_build_info(NULL, NULL, kernel, NULL));
  REFUSED(whr_context_pin_kernel(NULL, NULL, kernel));
  REFUSED(whr_context_unpin_kernel(here.context, NULL, NULL));
  REFUSED(whr_context_evict_kernel(here.context, NULL, NULL, NULL));
  REFUSED(whr_context_evict_image(here.context, NULL, NULL));
  REFUSED(whr_context_evict_all(NULL, NULL));
  REFUSED(whr_memory_alloc(NULL, NULL, WHR_MEMORY_DEVICE, 1, 0, &memory));
  REFUSED(whr_memory_free(not_a_context, here.slots));
  REFUSED(whr_memory_get_info(NULL, NULL, NULL));
  REFUSED(whr_memory_get_stats(NULL, NULL));
  REFUSED(whr_memory_trim(NULL));
  REFUSED(whr_queue_create(NULL, NULL, &queue));
  REFUSED(whr_queue_get_info(NULL, NULL));
  REFUSED(whr_queue_copy(NULL, here.slots, &count, 1, 0, NULL, NULL));
  REFUSED(whr_queue_fill(NULL, here.slots, &count, 1, 1, 0, NULL, NULL));
  REFUSED(whr_queue_barrier(NULL, 0, NULL, NULL));
  REFUSED(whr_queue_flush(NULL));
  REFUSED(whr_queue_wait((whr_queue *)here.context));
  REFUSED(whr_event_wait(not_an_event));
  REFUSED(whr_event_query(NULL, &finished));
  REFUSED(whr_event_get_profile(NULL, NULL));
  REFUSED(whr_image_get_info(NULL, NULL));
  REFUSED(whr_image_get_kernel(NULL, "add", &found));
  REFUSED(whr_image_get_kernel_at(NULL, 0, &found));
  REFUSED(whr_kernel_get_info(NULL, NULL));
  REFUSED(whr_kernel_get_arg_info(NULL, 0, NULL));
  assert_int_equal(mock->calls(MOCK_STREAM_LAUNCH), 0);
}

DEFINE_TEST(released_event_is_refused) {
  whr_event *event;
  OK(whr_queue_barrier(here.queue, 0, NULL, &event));
  whr_event_profile profile = {.struct_size = sizeof profile};
  FAILS(whr_event_get_profile(event, &profile), INVALID_VALUE, "WHR_QUEUE_PROFILING");
  whr_event_release(event);
  FAILS(whr_event_wait(event), INVALID_HANDLE, "has been released");
}

DEFINE_TEST(foreign_devices_and_memory_are_named) {
  station other = open_station(0, 1), both = open_station(0, 2);
  station first = kept_station(&both, device_at(0), 0);
  whr_kernel *add = kept_basic("add");
  whr_device *outsider = device_at(1), *twice[] = {here.device, here.device};
  const char *name = info_of(outsider).name;
  whr_queue *queue;
  whr_context *context;
  void *memory;
  uint32_t on_stack = 0;
  FAILS(whr_queue_create(here.context, &(whr_queue_desc){sizeof(whr_queue_desc), outsider, 0},
                         &queue),
        INVALID_HANDLE, name, "not a device of the context");
  FAILS(whr_queue_create(both.context, NULL, &queue), INVALID_HANDLE, "the context has 2");
  FAILS(whr_memory_alloc(here.context, outsider, WHR_MEMORY_HOST, 4, 0, &memory), INVALID_HANDLE,
        name);
  FAILS(whr_context_warm_kernel(here.context, outsider, add), INVALID_HANDLE, name);
  FAILS(whr_context_create(&(whr_context_desc){sizeof(whr_context_desc), 2, twice}, &context),
        INVALID_VALUE, "twice");

  OK(launch_add(here.queue, add, here.slots, 1, NULL, NULL)); // the memo must not let these pass
  FAILS(launch_add(here.queue, add, other.slots, 1, NULL, NULL), INVALID_POINTER, "argument 0");
  FAILS(launch_add(here.queue, add, &on_stack, 1, NULL, NULL), INVALID_POINTER, "argument 0");
  FAILS(launch_add(both.queue, add, first.slots, 1, NULL, NULL), INVALID_POINTER, name);
  FAILS(whr_queue_copy(here.queue, &on_stack, other.slots, 4, 0, NULL, NULL), INVALID_POINTER,
        "source", "another context");
  FAILS(whr_queue_fill(here.queue, &on_stack, "", 1, 4, 0, NULL, NULL), INVALID_POINTER, "fill");
  FAILS(whr_queue_fill(both.queue, first.slots, "", 1, 4, 0, NULL, NULL), INVALID_POINTER, name);
  FAILS(whr_memory_free(here.context, other.slots), INVALID_POINTER, "not allocated from");
  close_station(&other);
  close_station(&both);
}

DEFINE_TEST(wrong_arguments_are_named_cold_and_warm) {
  whr_kernel *add = kept_basic("add"), *reverse = kept_basic("reverse");
  const whr_arg pointer = whr_arg_pointer(here.slots), one = VALUE(int, 1);
  for (size_t warm = 0; warm < 2; warm++) {
    FAILS(try_launch(LAUNCH(add, ONE_ITEM, pointer, one)), INVALID_ARGUMENT,
          "kernel 'add' of 'basic'", "takes 3 arguments, and 2");
    FAILS(try_launch(LAUNCH(add, ONE_ITEM, pointer, one, VALUE(int64_t, 1))), INVALID_ARGUMENT,
          "argument 2", "4 bytes", "one of 8");
    FAILS(try_launch(LAUNCH(add, ONE_ITEM, VALUE(void *, here.slots), one, one)), INVALID_ARGUMENT,
          "argument 0 must be a pointer");
    FAILS(try_launch(LAUNCH(add, ONE_ITEM, pointer, pointer, one)), INVALID_ARGUMENT,
          "argument 1 must be a value");
    FAILS(try_launch(LAUNCH(add, ONE_ITEM, pointer, whr_arg_value(NULL, 4), one)), INVALID_ARGUMENT,
          "argument 1", "NULL");
    FAILS(try_launch(LAUNCH(add, ONE_ITEM, (whr_arg){0}, one, one)), INVALID_ARGUMENT, "kind 0");
    FAILS(try_launch(&(whr_launch){sizeof(whr_launch), add, ONE_ITEM, 3, NULL}), INVALID_VALUE,
          "args is NULL");
    FAILS(try_launch(LAUNCH(reverse, ONE_ITEM, pointer, pointer)), INVALID_ARGUMENT, "be a local");
    FAILS(try_launch(LAUNCH(reverse, ONE_ITEM, pointer, whr_arg_local(0))), INVALID_ARGUMENT,
          "size of 0");
    assert_int_equal(mock->calls(MOCK_PROGRAM_BUILD), warm);
    for (int again = 0; again < 2; again++)
      FAILS(try_launch(LAUNCH(reverse, ONE_ITEM, pointer, whr_arg_local(((size_t)1 << 32) + 4))),
            INVALID_ARGUMENT, "bytes of local memory");
    assert_int_equal(mock->calls(MOCK_STREAM_LAUNCH), 2 * warm);
    OK(try_launch(LAUNCH(add, ONE_ITEM, pointer, one, one)));
    OK(try_launch(LAUNCH(reverse, ONE_ITEM, pointer, whr_arg_local(4))));
  }
}

DEFINE_TEST(bad_ranges_are_named_cold_and_warm) {
  whr_device_info device = info_of(here.device);
  size_t wide = device.max_local_size[0], tall = device.max_local_size[1], half = (size_t)1 << 32;
  for (size_t warm = 0; warm < 2; warm++) {
#define BAD(text, ...) FAILS(try_range("ids", (whr_range){__VA_ARGS__}), INVALID_RANGE, text)
    BAD("0 dimensions", 0, {1}, {1}, {0});
    BAD("0 dimensions", 0, {0}, {0}, {0}); // all zeros, as a memo is before its first use
    BAD("4 dimensions", 4, {1, 1, 1}, {1, 1, 1}, {0});
    BAD("size 2 does not divide the global size 5 in dimension 1", 2, {4, 5}, {2, 2}, {0});
    BAD("every dimension or in none", 2, {4, 4}, {2, 0}, {0});
    BAD("every dimension or in none", 2, {4, 4}, {0, 2}, {0});
    BAD("in dimension 0", 1, {2 * wide}, {2 * wide}, {0});
    BAD("work-items", 2, {wide, tall}, {wide, tall}, {0});
    BAD("dimension 0", 2, {SIZE_MAX - 1, 2}, {2, 2}, {0});
    BAD("dimension", 2, {half, half}, {2, 2}, {0});
    BAD("overflows", 2, {4, 4}, {2, 2}, {0, SIZE_MAX});
    FAILS(try_range("fixed", (whr_range){2, {8, 8}, {2, 4}, {0}}), INVALID_RANGE, "4 x 2 x 1");
    FAILS(try_range("fixed", RANGE_1D(8, 0)), INVALID_RANGE, "4 x 2 x 1");
    FAILS(try_range("fixed", (whr_range){2, {6, 2}, {0}, {0}}), INVALID_RANGE, "does not divide");
    assert_int_equal(mock->calls(MOCK_STREAM_LAUNCH), 2 * warm);
    OK(try_range("ids", (whr_range){2, {4, 4}, {2, 2}, {0}}));
    OK(try_range("fixed", (whr_range){2, {8, 8}, {4, 2}, {0}}));
  }
}

DEFINE_TEST(bad_copies_fills_and_frees_are_named) {
  char *memory = new_memory(&here, WHR_MEMORY_DEVICE, 100), host[200];
  FAILS(whr_queue_copy(here.queue, memory + 90, host, 11, 0, NULL, NULL), INVALID_POINTER,
        "destination", "11 bytes at offset 90", "allocation of 100");
  FAILS(whr_queue_copy(here.queue, host, NULL, 1, 0, NULL, NULL), INVALID_POINTER, "source",
        "NULL");
  FAILS(whr_queue_copy(here.queue, host, memory, SIZE_MAX, 0, 0, 0), INVALID_POINTER, "the end");
  FAILS(whr_queue_copy(here.queue, memory + 9, memory, 10, 0, 0, 0), INVALID_VALUE, "overlaps");
  FAILS(whr_queue_fill(here.queue, memory, "ab", 2, 51, 0, 0, 0), INVALID_POINTER, "102 bytes");
  FAILS(whr_queue_fill(here.queue, memory, "ab", 2, SIZE_MAX, 0, 0, 0), INVALID_VALUE, "overflows");
  FAILS(whr_queue_fill(here.queue, memory, "", 0, 1, 0, 0, 0), INVALID_VALUE, "size 0");
  FAILS(whr_queue_fill(here.queue, memory, NULL, 1, 1, 0, 0, 0), INVALID_VALUE, "pattern is NULL");
  FAILS(whr_memory_free(here.context, memory + 1), INVALID_POINTER, "not its start");
  OK(whr_memory_free(here.context, memory));
  FAILS(whr_memory_free(here.context, memory), INVALID_POINTER, "freed already");
  FAILS(whr_queue_copy(here.queue, host, memory, 1, 0, 0, 0), INVALID_POINTER, "has been freed");
  assert_int_equal(mock->calls(MOCK_STREAM_COPY), 0);
}

DEFINE_TEST(bad_allocations_are_named) {
  void *memory = &memory;
  FAILS(whr_memory_alloc(here.context, NULL, WHR_MEMORY_UNKNOWN, 1, 0, &memory), INVALID_VALUE,
        "no kind of memory");
  FAILS(whr_memory_alloc(here.context, NULL, WHR_MEMORY_HOST, 1, 48, &memory), INVALID_VALUE, "48");
  FAILS(whr_memory_alloc(here.context, NULL, WHR_MEMORY_DEVICE, SIZE_MAX, 4096, &memory),
        OUT_OF_DEVICE_MEMORY, "in one allocation");
  FAILS(whr_memory_alloc(here.context, NULL, WHR_MEMORY_DEVICE, 1, 0, NULL), INVALID_VALUE,
        "out_pointer is NULL");
  memory = &memory;
  OK(whr_memory_alloc(here.context, NULL, WHR_MEMORY_DEVICE, 0, 0, &memory));
  assert_null(memory);
}

// With another size or a small factor, each of these wraps round to something that would fit.
static const size_t huge[] = {SIZE_MAX, SIZE_MAX - 127, SIZE_MAX - 65535, SIZE_MAX / 2 + 1,
                              SIZE_MAX / 2 + 2};

static void expect_no_wrap_in_memory(size_t size) {
  void *memory;
  for (whr_memory_kind kind = WHR_MEMORY_DEVICE; kind <= WHR_MEMORY_SHARED; kind++)
    for (size_t alignment = 1; alignment; alignment <<= 1)
      FAILS(whr_memory_alloc(here.context, NULL, kind, size, alignment, &memory),
            OUT_OF_DEVICE_MEMORY, "in one allocation");
  uint32_t *inside = here.slots + 64;
  FAILS(whr_queue_copy(here.queue, inside, here.slots, size, 0, 0, 0), INVALID_POINTER, "the end");
  FAILS(whr_queue_fill(here.queue, inside, "a", 1, size, 0, 0, 0), INVALID_POINTER, "the end");
  FAILS(whr_queue_fill(here.queue, inside, "ab", 2, size, 0, 0, 0), INVALID_VALUE, "overflows");
  FAILS(whr_queue_fill(here.queue, inside, "ab", size, 2, 0, 0, 0), INVALID_VALUE, "overflows");
}

static void expect_no_wrap_in_buffers(size_t size) {
  whr_buffer *buffer;
  whr_mapping *mapping;
  void *address;
  OK(whr_buffer_create(&(whr_buffer_desc){.struct_size = sizeof(whr_buffer_desc), 256}, &buffer));
  const whr_access accesses[] = {{buffer, size, 1 - size, WHR_ACCESS_READ, false},
                                 {buffer, 200, size, WHR_ACCESS_READ, false}};
  for (const whr_access *each = accesses; each < accesses + COUNT(accesses); each++) {
    whr_submission submission = {.struct_size = sizeof submission, .access_count = 1, each};
    FAILS(whr_queue_submit(here.queue, &submission, NULL), INVALID_VALUE, "pass the end");
    FAILS(whr_buffer_map(each, &address, &mapping), INVALID_VALUE, "pass the end");
    FAILS(whr_buffer_read(buffer, each->offset, each->size, &address), INVALID_VALUE,
          "pass the end");
  }
  whr_buffer_release(buffer);
  OK(whr_buffer_create(&(whr_buffer_desc){.struct_size = sizeof(whr_buffer_desc), size, 4096},
                       &buffer));
  FAILS(whr_buffer_get_address(buffer, here.queue, &address), OUT_OF_DEVICE_MEMORY,
        "in one allocation");
  whr_buffer_release(buffer);
}

static void expect_no_wrap_in_launches(size_t size) {
  FAILS(try_range("ids", (whr_range){2, {2, size}, {0}, {0}}), INVALID_RANGE, "overflows");
  FAILS(try_range("ids", (whr_range){1, {size}, {0}, {size}}), INVALID_RANGE, "overflows");
  FAILS(try_range("ids", (whr_range){2, {size, size}, {size, size}, {0}}), INVALID_RANGE, "allows");
  FAILS(whr_queue_round_range(here.queue, &(whr_range){1, {size}, {0}, {0}}), INVALID_RANGE,
        "overflows");
  assert_int_equal(whr_arg_local(size).size, UINT32_MAX);
  assert_int_equal(whr_arg_value(&size, size).size, UINT32_MAX);
}

static void expect_no_wrap_in_code(size_t size) {
  whr_image *image;
  whr_bundle *bundle;
  FAILS(whr_image_create(&(whr_image_desc){sizeof(whr_image_desc), test_basic, size, NULL}, &image),
        INVALID_IMAGE, "the limit is 4096 MiB");
  whr_source_desc source = {.struct_size = sizeof source, WHR_LANGUAGE_SPIRV, "", size};
  FAILS(whr_bundle_create_from_source(here.context, &source, &bundle), INVALID_VALUE, "1024 MiB");
  source.language = WHR_LANGUAGE_SYCL;
  FAILS(whr_bundle_create_from_source(here.context, &source, &bundle), INVALID_VALUE, "64 MiB");
  source.size = 0;
  source.includes = &(whr_include){"a.h", "", size};
  source.include_count = 1;
  FAILS(whr_bundle_create_from_source(here.context, &source, &bundle), INVALID_VALUE, "'a.h'",
        "64 MiB");
  source.include_count = size;
  FAILS(whr_bundle_create_from_source(here.context, &source, &bundle), INVALID_VALUE,
        "the limit is 16384");
}

DEFINE_TEST(no_size_wraps_round) {
  size_t allocations = mock->calls(MOCK_MEMORY_ALLOC), fills = mock->calls(MOCK_STREAM_FILL);
  for (size_t i = 0; i < COUNT(huge); i++) {
    expect_no_wrap_in_memory(huge[i]);
    expect_no_wrap_in_buffers(huge[i]);
    expect_no_wrap_in_launches(huge[i]);
    expect_no_wrap_in_code(huge[i]);
  }
  void *memory;
  FAILS(whr_memory_alloc(here.context, NULL, WHR_MEMORY_DEVICE, 1, SIZE_MAX / 2 + 1, &memory),
        OUT_OF_DEVICE_MEMORY, "in one allocation");
  assert_int_equal(mock->calls(MOCK_MEMORY_ALLOC), allocations);
  assert_int_equal(mock->calls(MOCK_STREAM_FILL), fills);
  assert_int_equal(mock->calls(MOCK_STREAM_COPY) + mock->calls(MOCK_STREAM_LAUNCH), 0);
}

DEFINE_TEST(structs_may_be_older_or_newer_but_must_say_their_size) {
  whr_queue *queue;
  FAILS(whr_queue_create(here.context, &(whr_queue_desc){0}, &queue), INVALID_VALUE,
        "struct_size is 0");
  FAILS(whr_queue_create(here.context, &(whr_queue_desc){sizeof(whr_queue_desc), NULL, 64}, &queue),
        INVALID_VALUE, "flags 0x40");
  FAILS(whr_device_get_info(here.device, &(whr_device_info){0}), INVALID_VALUE, "struct_size");

  struct {
    whr_launch launch;
    uint64_t future;
  } newer = {*LAUNCH(kept_stamp(4), ONE_ITEM, whr_arg_pointer(here.slots), VALUE(uint32_t, 0)), 0};
  newer.launch.struct_size = sizeof newer;
  OK(try_launch(&newer.launch));
  assert_int_equal(read_slot(&here, 0), 4);
  newer.future = 1;
  FAILS(try_launch(&newer.launch), UNSUPPORTED, "does not have");

  whr_cache_stats older = {.struct_size = offsetof(whr_cache_stats, builds), .builds = 77};
  OK(whr_context_get_cache_stats(here.context, &older));
  assert_int_equal(older.misses, 1);
  assert_int_equal(older.builds, 77);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(null_and_wrong_handles_are_named),
      TEST(released_event_is_refused),
      TEST(foreign_devices_and_memory_are_named),
      TEST(wrong_arguments_are_named_cold_and_warm),
      TEST(bad_ranges_are_named_cold_and_warm),
      TEST(bad_copies_fills_and_frees_are_named),
      TEST(bad_allocations_are_named),
      TEST(no_size_wraps_round),
      TEST(structs_may_be_older_or_newer_but_must_say_their_size),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
