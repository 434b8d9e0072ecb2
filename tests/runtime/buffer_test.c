// Buffers, host tasks and asynchronous errors through the C API, on every rig.
#include "runtime/support.h"

#include <semaphore.h>

#define WORDS(count) ((count) * sizeof(uint32_t))

static whr_kernel *add;

static whr_buffer *new_buffer(size_t words, void *data, uint64_t flags) {
  whr_buffer *buffer;
  OK(whr_buffer_create(&(whr_buffer_desc){sizeof(whr_buffer_desc), WORDS(words), 0, data, flags},
                       &buffer));
  return buffer;
}

static whr_access words_of(whr_buffer *buffer, size_t first, size_t count, whr_access_mode mode) {
  return (whr_access){buffer, WORDS(first), WORDS(count), mode, false};
}

static uint32_t *address_of(const whr_access *access, whr_queue *queue) {
  char *base;
  OK(whr_buffer_get_address(access->buffer, access->on_host ? NULL : queue, (void **)&base));
  return (uint32_t *)(base + access->offset);
}

static whr_status submit(whr_queue *queue, whr_step step, size_t count, const whr_access *accesses,
                         whr_event **out_event) {
  whr_submission submission = {sizeof submission, 1, &step, count, accesses, .dep_count = 0};
  return whr_queue_submit(queue, &submission, out_event);
}

static whr_status add_to(whr_queue *queue, whr_access access, int amount, whr_event **out_event) {
  whr_step step = {
      WHR_STEP_LAUNCH,
      {LAUNCH(add, RANGE_1D(access.size / 4, 1), whr_arg_pointer(address_of(&access, queue)),
              VALUE(int, amount), VALUE(int, 0))}};
  return submit(queue, step, 1, &access, out_event);
}

static uint32_t *map(whr_access access, whr_mapping **out_mapping) {
  void *address;
  OK(whr_buffer_map(&access, &address, out_mapping));
  return address;
}

static uint32_t peek(whr_buffer *buffer, size_t word) {
  whr_mapping *mapping;
  uint32_t value = *map(words_of(buffer, word, 1, WHR_ACCESS_READ), &mapping);
  whr_buffer_unmap(mapping);
  return value;
}

#define TASK(run, argument) (&(whr_host_task){sizeof(whr_host_task), run, NULL, argument})

static const char *take(void *semaphore) {
  while (sem_wait(semaphore) != 0) continue;
  return NULL;
}

static const char *give(void *semaphore) { return sem_post(semaphore) ? "sem_post failed" : NULL; }
static void give_at_disposal(void *semaphore) { sem_post(semaphore); }
static const char *complain(void *reason) { return reason; }

DEFINE_TEST(host_data_is_written_back_copied_or_ignored) {
  uint32_t written[] = {1, 2}, copied[] = {1, 2};
  whr_buffer *buffers[] = {new_buffer(2, written, WHR_BUFFER_WRITE_BACK),
                           new_buffer(2, copied, WHR_BUFFER_COPY_DATA)};
  copied[1] = 50;
  for (size_t i = 0; i < COUNT(buffers); i++) {
    OK(add_to(here.queue, words_of(buffers[i], 1, 1, WHR_ACCESS_WRITE), 10, NULL));
    if (i) assert_int_equal(peek(buffers[i], 1), 12);
    whr_buffer_release(buffers[i]);
  }
  assert_memory_equal(written, ((uint32_t[]){1, 12}), sizeof written);
  assert_memory_equal(copied, ((uint32_t[]){1, 50}), sizeof copied);
}

DEFINE_TEST(mapping_holds_up_only_the_commands_that_overlap_it) {
  uint32_t data[4] = {0};
  whr_buffer *buffer = new_buffer(4, data, 0);
  station loose = kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER);
  whr_event **behind = kept_event(), **beside = kept_event();
  whr_mapping *mapping;
  uint32_t *held = map(words_of(buffer, 0, 2, WHR_ACCESS_WRITE), &mapping);
  OK(add_to(loose.queue, words_of(buffer, 1, 2, WHR_ACCESS_WRITE), 1, behind));
  OK(add_to(loose.queue, words_of(buffer, 3, 1, WHR_ACCESS_WRITE), 5, beside));
  OK(whr_event_wait(*beside));
  assert_int_equal(peek(buffer, 3), 5);
  assert_false(has_finished(*behind));
  held[1] = 40;
  whr_buffer_unmap(mapping);
  assert_int_equal(peek(buffer, 1), 41);
  whr_buffer_release(buffer);
}

DEFINE_TEST(read_gathers_from_every_copy_and_spares_the_hosts) {
  uint32_t data[] = {1, 2, 3, 4}, seen[3];
  whr_buffer *buffer = new_buffer(4, data, 0);
  OK(add_to(here.queue, words_of(buffer, 2, 1, WHR_ACCESS_WRITE), 10, NULL));
  OK(whr_buffer_read(buffer, WORDS(1), sizeof seen, seen));
  assert_memory_equal(seen, ((uint32_t[]){2, 13, 4}), sizeof seen);
  assert_int_equal(data[2], 3);
  FAILS(whr_buffer_read(buffer, WORDS(2), sizeof seen, seen), INVALID_VALUE, "pass the end");
  FAILS(whr_buffer_read(buffer, 0, 1, NULL), INVALID_VALUE, "destination");
  whr_buffer_release(buffer);
}

DEFINE_TEST(command_follows_every_mapping_that_one_thread_holds) {
  uint32_t data[2] = {0};
  whr_buffer *buffer = new_buffer(2, data, 0);
  whr_event **behind = kept_event();
  whr_mapping *held[3];
  for (size_t i = 0; i < 2; i++) map(words_of(buffer, i, 1, WHR_ACCESS_WRITE), &held[i]);
  map(words_of(buffer, 0, 2, WHR_ACCESS_WRITE), &held[2])[1] = 7;
  assert_int_equal(peek(buffer, 1), 7);
  OK(add_to(here.queue, words_of(buffer, 1, 1, WHR_ACCESS_WRITE), 1, behind));
  whr_buffer_unmap(held[2]);
  whr_buffer_unmap(held[0]);
  assert_false(has_finished(*behind));
  data[1] = 20;
  whr_buffer_unmap(held[1]);
  assert_int_equal(peek(buffer, 1), 21);
  whr_buffer_release(buffer);
}

DEFINE_TEST(result_can_be_mapped_though_its_queue_is_stuck) {
  uint32_t data[2] = {0};
  whr_buffer *result = new_buffer(1, data, 0), *stuck = new_buffer(1, data + 1, 0);
  whr_mapping *mapping;
  OK(add_to(here.queue, words_of(result, 0, 1, WHR_ACCESS_WRITE), 3, NULL));
  map(words_of(stuck, 0, 1, WHR_ACCESS_WRITE), &mapping);
  OK(add_to(here.queue, words_of(stuck, 0, 1, WHR_ACCESS_WRITE), 4, NULL));
  assert_int_equal(peek(result, 0), 3);
  whr_buffer_unmap(mapping);
  assert_int_equal(peek(stuck, 0), 4);
  whr_buffer_release(result);
  whr_buffer_release(stuck);
}

DEFINE_TEST(blocked_host_tasks_starve_no_other) {
  enum { BLOCKED = 50 };
  station loose = kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER);
  static sem_t tokens;
  sem_init(&tokens, 0, 0);
  for (int i = 0; i < 2 * BLOCKED; i++)
    OK(whr_queue_host_task(loose.queue, TASK(i < BLOCKED ? take : give, &tokens), 0, NULL, NULL));
  OK(whr_queue_wait(loose.queue));
  assert_int_equal(sem_trywait(&tokens), -1);
}

static const char *double_it(void *word) {
  *(uint32_t *)word *= 2;
  return NULL;
}

DEFINE_TEST(host_task_takes_its_turn_and_blocks_no_submit) {
  station timed = kept_station(&here, NULL, WHR_QUEUE_PROFILING);
  static sem_t go;
  sem_init(&go, 0, 0);
  uint32_t relay = 0;
  whr_event **doubled = kept_event();
  OK(launch_add(timed.queue, add, timed.slots, 21, NULL, NULL));
  OK(whr_queue_host_task(timed.queue, TASK(take, &go), 0, NULL, NULL));
  OK(whr_queue_copy(timed.queue, &relay, timed.slots, 4, 0, NULL, NULL));
  OK(whr_queue_host_task(timed.queue, TASK(double_it, &relay), 0, NULL, doubled));
  OK(whr_queue_copy(timed.queue, timed.slots + 1, &relay, 4, 0, NULL, NULL));
  assert_false(has_finished(*doubled));
  sem_post(&go);
  assert_int_equal(read_slot(&timed, 1), 42);
  assert_true(has_finished(*doubled));
  whr_event_profile profile = {.struct_size = sizeof profile};
  OK(whr_event_get_profile(*doubled, &profile));
  assert_true(profile.submit && profile.submit < profile.start && profile.start <= profile.end);
}

DEFINE_TEST(failures_reach_the_event_the_dependents_and_the_queue) {
  station at = kept_station(&here, NULL, 0);
  static sem_t go, disposed;
  sem_init(&go, 0, 0);
  sem_init(&disposed, 0, 0);
  whr_event **failed = kept_event();
  OK(whr_queue_host_task(at.queue, TASK(take, &go), 0, NULL, NULL));
  OK(whr_queue_host_task(at.queue, TASK(complain, "100% wrong"), 0, NULL, failed));
  whr_host_task dependent = {sizeof dependent, give, give_at_disposal, &disposed};
  OK(whr_queue_host_task(at.queue, &dependent, 1, failed, NULL));
  OK(launch_add(at.queue, add, at.slots, 1, NULL, NULL));
  OK(whr_queue_take_error(at.queue));
  sem_post(&go);
  FAILS(whr_event_wait(*failed), HOST_TASK, "100% wrong");
  FAILS(whr_queue_wait(at.queue), HOST_TASK, "a host task failed");
  FAILS(whr_queue_take_error(at.queue), HOST_TASK, "could not start", "dependency 0");
  assert_int_equal(read_slot(&at, 0), 1);
  take(&disposed);
  assert_int_equal(sem_trywait(&disposed), -1); // it was disposed of, and did not run
}

DEFINE_TEST(failed_write_spoils_its_bytes_until_they_are_overwritten) {
  station at = kept_station(&here, NULL, 0);
  uint32_t data[2] = {7, 8};
  whr_buffer *buffer = new_buffer(2, data, 0);
  whr_step step = {WHR_STEP_HOST_TASK, {.host_task = TASK(complain, "no")}};
  whr_access accesses[] = {{buffer, 0, 4, WHR_ACCESS_WRITE, true},
                           {buffer, 4, 4, WHR_ACCESS_READ, true}};
  OK(submit(at.queue, step, 2, accesses, NULL));
  FAILS(whr_queue_wait(at.queue), HOST_TASK, "no");
  void *address;
  whr_mapping *mapping;
  for (int again = 0; again < 2; again++)
    FAILS(whr_buffer_map(accesses, &address, &mapping), HOST_TASK, "cannot map");
  OK(add_to(at.queue, words_of(buffer, 1, 1, WHR_ACCESS_WRITE), 1, NULL));
  *map(words_of(buffer, 0, 1, WHR_ACCESS_OVERWRITE), &mapping) = 3;
  whr_buffer_unmap(mapping);
  assert_int_equal(peek(buffer, 0) + peek(buffer, 1), 12);
  whr_buffer_release(buffer);
}

DEFINE_TEST(steps_run_in_order_and_survive_a_refused_one) {
  station loose = kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER);
  whr_buffer *buffer = new_buffer(2, NULL, 0);
  whr_access all = words_of(buffer, 0, 2, WHR_ACCESS_OVERWRITE);
  uint32_t *words = address_of(&all, loose.queue);
  whr_step steps[] = {{WHR_STEP_FILL, {.fill = {words, &(uint32_t){6}, 4, 1}}},
                      {WHR_STEP_COPY, {.copy = {words + 1, words, 4}}},
                      {WHR_STEP_LAUNCH, {NULL}}};
  whr_submission submission = {sizeof submission, 3, steps, 1, &all, .dep_count = 0};
  FAILS(whr_queue_submit(loose.queue, &submission, NULL), INVALID_VALUE, "launch is NULL");
  assert_int_equal(peek(buffer, 1), 6);

  steps[0].kind = WHR_STEP_HOST_TASK;
  FAILS(whr_queue_submit(loose.queue, &submission, NULL), INVALID_VALUE, "not the last");
  FAILS(submit(here.queue, steps[1], 1, &(whr_access){buffer, 4, 5, WHR_ACCESS_READ, false}, NULL),
        INVALID_VALUE, "access 0", "5 bytes at offset 4", "buffer of 8");
  FAILS(submit(here.queue, steps[1], 1, &(whr_access){.buffer = buffer}, NULL), INVALID_VALUE,
        "mode");
  FAILS(submit(here.queue, steps[1], 1, &(whr_access){0}, NULL), INVALID_HANDLE, "buffer is NULL");
  FAILS(whr_queue_host_task(here.queue, TASK(NULL, NULL), 0, 0, 0), INVALID_VALUE, "run is NULL");
  whr_buffer_release(buffer);
  FAILS(whr_buffer_create(&(whr_buffer_desc){sizeof(whr_buffer_desc), 4, 0, NULL, 1}, &buffer),
        INVALID_VALUE, "host_data");
}

DEFINE_TEST(profile_of_a_submission_spans_its_device_steps) {
  station timed = kept_station(&here, NULL, WHR_QUEUE_PROFILING);
  uint32_t relay = 0;
  whr_step steps[] = {{WHR_STEP_LAUNCH,
                       {LAUNCH(kept_basic("spin"), ONE_ITEM, whr_arg_pointer(timed.slots),
                               VALUE(int, mock ? 1 : 1000000))}},
                      {WHR_STEP_COPY, {.copy = {&relay, timed.slots, 4}}},
                      {WHR_STEP_HOST_TASK, {.host_task = TASK(double_it, &relay)}}};
  whr_event **events[] = {kept_event(), kept_event(), kept_event()};
  // The same launch alone, the whole submission, and its copy alone.
  static const size_t spans[][2] = {{0, 1}, {0, 3}, {1, 1}};
  whr_event_profile profiles[3];
  for (size_t i = 0; i < 3; i++) {
    whr_submission submission = {
        .struct_size = sizeof submission, spans[i][1], steps + spans[i][0]};
    OK(whr_queue_submit(timed.queue, &submission, events[i]));
    profiles[i].struct_size = sizeof *profiles;
    OK(whr_event_get_profile(*events[i], &profiles[i]));
  }
  assert_true(profiles[0].end <= profiles[1].start && profiles[1].end <= profiles[2].start);
  // The mock's clock counts commands, so there the span is known to be more than one.
  if (mock) assert_true(profiles[1].end - profiles[1].start > profiles[2].end - profiles[2].start);
}

enum { BUFFERS = 3, LENGTH = 12 };

typedef struct host_copy {
  uint32_t *to;
  const uint32_t *from;
  size_t count;
} host_copy;

static const char *copy_plus_one(void *argument) {
  const host_copy *copy = argument;
  for (size_t i = 0; i < copy->count; i++) copy->to[i] = copy->from[i] + 1;
  return NULL;
}

static uint32_t next_random(uint64_t *seed, size_t below) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)((*seed >> 33) % below);
}

// One random command, and the same on `model`.
static void random_command(uint64_t *seed, whr_queue *queue, whr_buffer *const *buffers,
                           uint32_t model[BUFFERS][LENGTH]) {
  size_t a = next_random(seed, BUFFERS), b = (a + 1 + next_random(seed, BUFFERS - 1)) % BUFFERS;
  size_t count = 1 + next_random(seed, LENGTH), to = next_random(seed, LENGTH - count + 1);
  size_t from = next_random(seed, LENGTH - count + 1);
  uint32_t kind = next_random(seed, 8);
  whr_access pair[] = {words_of(buffers[a], to, count, WHR_ACCESS_OVERWRITE),
                       words_of(buffers[b], from, count, WHR_ACCESS_READ)};
  if (kind < 3) {
    OK(add_to(queue, words_of(buffers[a], to, count, WHR_ACCESS_WRITE), 3, NULL));
    for (size_t i = 0; i < count; i++) model[a][to + i] += 3;
  } else if (kind < 5) {
    whr_step step = {
        WHR_STEP_COPY,
        {.copy = {address_of(pair, queue), address_of(pair + 1, queue), WORDS(count)}}};
    OK(submit(queue, step, 2, pair, NULL));
    memcpy(&model[a][to], &model[b][from], WORDS(count));
  } else if (kind < 7) {
    pair[0].on_host = pair[1].on_host = true;
    host_copy *copy = malloc(sizeof *copy);
    if (!copy) abort();
    *copy = (host_copy){address_of(pair, queue), address_of(pair + 1, queue), count};
    whr_host_task task = {sizeof task, copy_plus_one, free, copy};
    OK(submit(queue, (whr_step){WHR_STEP_HOST_TASK, {.host_task = &task}}, 2, pair, NULL));
    copy_plus_one(&(host_copy){&model[a][to], &model[b][from], count});
  } else {
    assert_int_equal(peek(buffers[a], to), model[a][to]);
  }
}

DEFINE_TEST(random_commands_give_what_running_them_in_order_gives) {
  size_t devices;
  OK(whr_device_list(info_of(here.device).platform, 0, NULL, &devices));
  station far = open_station(0, devices > 1 ? 2 : 1);
  whr_queue *queues[] = {here.queue, kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER).queue,
                         far.queue, kept_station(&far, here.device, WHR_QUEUE_OUT_OF_ORDER).queue};
  for (uint64_t round = 0; round < (mock ? 40 : 2); round++) {
    uint32_t data[BUFFERS][LENGTH] = {{0}}, model[BUFFERS][LENGTH] = {{0}};
    whr_buffer *buffers[BUFFERS];
    for (size_t i = 0; i < BUFFERS; i++)
      buffers[i] = new_buffer(LENGTH, data[i], WHR_BUFFER_WRITE_BACK);
    uint64_t seed = round;
    for (int i = 0; i < 150; i++)
      random_command(&seed, queues[next_random(&seed, COUNT(queues))], buffers, model);
    for (size_t i = 0; i < BUFFERS; i++) whr_buffer_release(buffers[i]);
    assert_memory_equal(data, model, sizeof data);
  }
  for (size_t i = 0; i < COUNT(queues); i++) OK(whr_queue_wait(queues[i]));
  close_station(&far);
}

DEFINE_TEST(bytes_move_only_when_they_are_needed) {
  uint32_t data[2] = {0};
  whr_buffer *buffer = new_buffer(2, data, 0);
  station loose = kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER);
  whr_access read = words_of(buffer, 0, 1, WHR_ACCESS_READ);
  whr_submission reading = {sizeof reading, 0, NULL, 1, &read, .dep_count = 0};
  size_t copies = mock->calls(MOCK_STREAM_COPY), waits = mock->calls(MOCK_STREAM_WAIT_EVENT),
         heap = 0;
  for (int i = 0; i < 20000; i++) {
    OK(whr_queue_submit(i % 2 ? here.queue : loose.queue, &reading, NULL));
    if (i % 100 == 99) mock->run(); // else the mock's own backlog is counted
    if (i == 2000) heap = heap_in_use();
  }
  assert_true(heap_in_use() < heap + (64 << 10)); // earlier readers are forgotten
  assert_in_range(mock->calls(MOCK_STREAM_WAIT_EVENT) - waits, 1, 5); // one a stream
  OK(add_to(here.queue, words_of(buffer, 1, 1, WHR_ACCESS_OVERWRITE), 0, NULL));
  assert_int_equal(peek(buffer, 0), 0);
  assert_int_equal(mock->calls(MOCK_STREAM_COPY), copies + 1);
  whr_buffer_release(buffer);
}

DEFINE_TEST(buffer_used_piece_by_piece_costs_little_for_each) {
  enum { PIECES = 500 };
  for (whr_access_mode mode = WHR_ACCESS_READ; mode <= WHR_ACCESS_WRITE; mode++) {
    uint32_t data[PIECES] = {0};
    whr_buffer *buffer = new_buffer(PIECES, data, WHR_BUFFER_WRITE_BACK);
    size_t heap = heap_in_use();
    for (size_t i = 0; i < PIECES; i++) {
      if (mode == WHR_ACCESS_READ)
        assert_int_equal(peek(buffer, i), 0);
      else
        OK(add_to(here.queue, words_of(buffer, i, 1, mode), (int)i, NULL));
      assert_true(heap_in_use() < heap + (8 << 20));
    }
    OK(add_to(here.queue, words_of(buffer, 1, PIECES - 2, WHR_ACCESS_WRITE), 1, NULL));
    size_t copies = mock->calls(MOCK_STREAM_COPY);
    whr_buffer_release(buffer);
    assert_in_range(mock->calls(MOCK_STREAM_COPY) - copies, 1, 3); // the write joined its pieces
    for (size_t i = 0; i < PIECES; i++)
      assert_int_equal(data[i], (mode == WHR_ACCESS_READ ? 0 : i) + (i && i < PIECES - 1));
  }
}

DEFINE_TEST(failed_readers_are_forgotten_too) {
  station at = kept_station(&here, NULL, 0);
  whr_buffer *buffer = new_buffer(1, NULL, 0);
  whr_access access = {buffer, 0, 4, WHR_ACCESS_WRITE, true};
  whr_step step = {WHR_STEP_HOST_TASK, {.host_task = TASK(complain, "no")}};
  OK(submit(at.queue, step, 1, &access, NULL));
  access.mode = WHR_ACCESS_READ;
  size_t heap = heap_in_use();
  void *address;
  whr_mapping *mapping;
  for (int i = 0; i < 5000; i++)
    FAILS(whr_buffer_map(&access, &address, &mapping), HOST_TASK, "no");
  assert_true(heap_in_use() < heap + (64 << 10));
  whr_buffer_release(buffer);
}

DEFINE_TEST(brief_buffers_do_not_each_open_a_stream) {
  station at = open_station(0, 1);
  size_t streams = mock->calls(MOCK_STREAM_CREATE);
  uint32_t total = 0;
  for (int i = 0; i < 50; i++) {
    whr_buffer *buffer = new_buffer(1, &total, WHR_BUFFER_WRITE_BACK);
    OK(add_to(at.queue, words_of(buffer, 0, 1, WHR_ACCESS_WRITE), 1, NULL));
    whr_buffer_release(buffer);
  }
  streams = mock->calls(MOCK_STREAM_CREATE) - streams;
  close_station(&at);
  assert_int_equal(total, 50);
  assert_in_range(streams, 1, 4);
}

DEFINE_TEST(rounded_range_has_large_groups_and_little_padding) {
  static const size_t sizes[][3] = {
      {1000003, 1, 1}, {1009, 1013, 1}, {3, 100003, 1}, {101, 103, 107}};
  whr_device_info device = info_of(here.device);
  for (size_t i = 0; i < COUNT(sizes); i++) {
    whr_range range = {i ? 2 + (i == 3) : 1, {sizes[i][0], sizes[i][1], sizes[i][2]}, {0}, {0}};
    OK(whr_queue_round_range(here.queue, &range));
    size_t group = 1;
    for (uint32_t d = 0; d < range.dimensions; d++) {
      assert_int_equal(range.global[d] % range.local[d], 0);
      size_t most = sizes[i][d] + sizes[i][d] / 8 + 1;
      if (d == 0 && device.type == WHR_DEVICE_CPU && sizes[i][d] == 101) most = 128;
      assert_in_range(range.global[d], sizes[i][d], most);
      group *= range.local[d];
    }
    assert_in_range(group, 128, device.max_group_size);
  }
  FAILS(whr_queue_round_range(here.queue, &(whr_range){0}), INVALID_RANGE, "0 dimensions");
}

static whr_buffer *wanted_by_both;
static whr_kernel *cold;

// With an event it is a case for the shortcut, and without one for the general path.
static whr_event **cold_event;

static whr_status submit_cold(size_t index) {
  whr_access access = words_of(wanted_by_both, index, 1, WHR_ACCESS_READ);
  whr_step step = {WHR_STEP_LAUNCH,
                   {LAUNCH(cold, ONE_ITEM, whr_arg_pointer(here.slots), VALUE(int, 0))}};
  return submit(here.queue, step, 1, &access, cold_event);
}

static void use_buffer_during_the_build(void) {
  mock->await_stalled(MOCK_PROGRAM_BUILD, 1);
  OK(add_to(here.queue, words_of(wanted_by_both, 0, 1, WHR_ACCESS_WRITE), 1, NULL));
  mock->resume(MOCK_PROGRAM_BUILD);
}

DEFINE_TEST(build_keeps_no_other_thread_from_its_buffers) {
  wanted_by_both = new_buffer(1, &(uint32_t){0}, WHR_BUFFER_COPY_DATA);
  OK(add_to(here.queue, words_of(wanted_by_both, 0, 1, WHR_ACCESS_WRITE), 1, NULL));
  for (unsigned stamp = 1; stamp <= 3; stamp++) {
    whr_cache_stats before = cache_of(&here);
    cold = kept_stamp(stamp);
    cold_event = stamp == 1 ? NULL : kept_event();
    mock->stall(MOCK_PROGRAM_BUILD, 1);
    run_threads(1, submit_cold, use_buffer_during_the_build);
    assert_int_equal(read_slot(&here, 0), stamp);
    assert_int_equal(cache_of(&here).misses, before.misses + 1);
    assert_int_equal(cache_of(&here).hits, before.hits + 1);
  }
  assert_int_equal(peek(wanted_by_both, 0), 4);
  whr_buffer_release(wanted_by_both);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(host_data_is_written_back_copied_or_ignored),
      cmocka_unit_test(mapping_holds_up_only_the_commands_that_overlap_it),
      cmocka_unit_test(read_gathers_from_every_copy_and_spares_the_hosts),
      cmocka_unit_test(command_follows_every_mapping_that_one_thread_holds),
      cmocka_unit_test(result_can_be_mapped_though_its_queue_is_stuck),
      cmocka_unit_test(blocked_host_tasks_starve_no_other),
      cmocka_unit_test(host_task_takes_its_turn_and_blocks_no_submit),
      cmocka_unit_test(failures_reach_the_event_the_dependents_and_the_queue),
      cmocka_unit_test(failed_write_spoils_its_bytes_until_they_are_overwritten),
      cmocka_unit_test(steps_run_in_order_and_survive_a_refused_one),
      cmocka_unit_test(profile_of_a_submission_spans_its_device_steps),
      cmocka_unit_test(random_commands_give_what_running_them_in_order_gives),
      cmocka_unit_test(rounded_range_has_large_groups_and_little_padding),
  };
  const struct CMUnitTest counting_calls[] = {
      cmocka_unit_test(bytes_move_only_when_they_are_needed),
      cmocka_unit_test(buffer_used_piece_by_piece_costs_little_for_each),
      cmocka_unit_test(failed_readers_are_forgotten_too),
      cmocka_unit_test(brief_buffers_do_not_each_open_a_stream),
      cmocka_unit_test(build_keeps_no_other_thread_from_its_buffers),
  };
  open_fixture(NULL);
  add = kept_basic("add");
  int failed = cmocka_run_group_tests(tests, NULL, NULL);
  if (mock) failed += cmocka_run_group_tests(counting_calls, NULL, NULL);
  close_fixture(NULL);
  return failed;
}
