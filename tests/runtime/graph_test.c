// Recording and replaying, on any driver.
#include "runtime/support.h"

#include <sched.h>
#include <stdatomic.h>

static whr_graph *graph;
static whr_graph_exec *exec;

static whr_graph *new_graph(uint64_t flags) {
  whr_graph *made;
  OK(whr_graph_create(here.context, &(whr_graph_desc){sizeof(whr_graph_desc), NULL, flags}, &made));
  return made;
}

static int open_graph(void **state) {
  open_fixture(state);
  graph = new_graph(0);
  return 0;
}

static int close_graph(void **state) {
  whr_graph_release(graph);
  whr_graph_exec_release(exec);
  graph = NULL;
  exec = NULL;
  return close_fixture(state);
}

#define GRAPH_TEST(name) cmocka_unit_test_setup_teardown(name, open_graph, close_graph)

static whr_graph_exec_info finalize(uint64_t flags) {
  whr_graph_exec_info info = {.struct_size = sizeof info};
  whr_graph_exec_release(exec);
  OK(whr_graph_end_recording(graph, NULL));
  OK(whr_graph_finalize(graph, &(whr_graph_exec_desc){sizeof(whr_graph_exec_desc), flags}, &exec));
  OK(whr_graph_exec_get_info(exec, &info));
  return info;
}

static void replay(whr_queue *queue, int times) {
  while (times--) OK(whr_queue_replay(queue, exec, 0, NULL, NULL));
}

static size_t node_count(void) {
  whr_graph_info info = {.struct_size = sizeof info};
  OK(whr_graph_get_info(graph, &info));
  return info.node_count;
}

static bool has_driver_graphs(void) {
  const char *backend = info_of(here.device).backend;
  return strcmp(backend, "cuda") == 0 || strcmp(backend, "level_zero") == 0;
}

static whr_event *copy_slot(whr_queue *queue, int to, int from, whr_event *dep) {
  whr_event **event = kept_event();
  OK(whr_queue_copy(queue, here.slots + to, here.slots + from, 4, dep != NULL, &dep, event));
  return *event;
}

static whr_event *add_to(whr_queue *queue, int slot, int amount, whr_event *dep) {
  whr_event **event = kept_event();
  OK(launch_add(queue, kept_basic("add"), here.slots + slot, amount, dep, event));
  return *event;
}

DEFINE_TEST(recorded_commands_run_at_each_replay_and_only_then) {
  const uint32_t wide[] = {1, 2, 3, 4};
  OK(whr_graph_begin_recording(graph, here.queue));
  OK(whr_queue_fill(here.queue, here.slots + 4, wide, sizeof wide, 2, 0, NULL, NULL));
  OK(whr_queue_fill(here.queue, here.slots + 1, &(uint16_t){1}, 2, 2, 0, NULL, NULL));
  for (int i = 1; i <= 3; i++) add_to(here.queue, 0, i, NULL);
  copy_slot(here.queue, 2, 0, NULL);
  OK(whr_queue_barrier(here.queue, 0, NULL, NULL));
  add_to(here.queue, 2, 100, NULL);
  add_to(here.queue, 11, 10, NULL);
  assert_int_equal(node_count(), 9);
  // Far more replays than a driver may have in flight, and then some on a queue that has drained.
  for (uint32_t plain = 0, runs = 0; plain < 2; plain++) {
    whr_graph_exec_info info = finalize(plain ? WHR_GRAPH_EXEC_PLAIN : 0);
    assert_int_equal(info.part_count, 1);
    assert_int_equal(info.driver_graph_count, !plain && has_driver_graphs());
    assert_int_equal(read_slot(&here, 0), 6 * runs);
    for (int times = 20; times; times /= 4) {
      replay(here.queue, times);
      runs += (uint32_t)times;
      uint32_t got[12], wanted[] = {6 * runs, 0x10001, 6 * runs + 100, 0, 1, 2, 3, 4, 1, 2, 3, 14};
      read_memory(&here, got, here.slots, sizeof got);
      assert_memory_equal(got, wanted, sizeof got);
    }
  }
}

DEFINE_TEST(launches_alone_keep_their_own_arguments_and_ranges) {
  whr_queue *other = kept_station(&here, NULL, 0).queue;
  whr_kernel *add = kept_basic("add");
  OK(whr_graph_begin_recording(graph, here.queue));
  for (int i = 1; i <= 100; i++)
    OK(whr_queue_launch(here.queue,
                        LAUNCH(add, RANGE_1D((size_t)i, 1), whr_arg_pointer(here.slots + i % 2),
                               VALUE(int, i), VALUE(int, 0)),
                        0, NULL, NULL));
  const char *extensions = info_of(here.device).extensions;
  bool has_buffers =
      strstr(extensions, "cl_khr_command_buffer") && strstr(extensions, "cl_intel_vec_len_hint");
  assert_int_equal(finalize(0).driver_graph_count, has_driver_graphs() || has_buffers);
  replay(other, 2);
  replay(here.queue, 2);
  assert_int_equal(read_slot(&here, 0), 4 * 2550);
  assert_int_equal(read_slot(&here, 99), 4 * 199);
  assert_int_equal(read_slot(&here, 100), 0);
}

DEFINE_TEST(events_and_barriers_order_the_nodes_of_several_queues) {
  whr_queue *loose = kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER).queue;
  whr_queue *drawn = kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER).queue;
  OK(whr_graph_begin_recording(graph, here.queue));
  OK(whr_graph_begin_recording(graph, loose));
  whr_event **slow = kept_event();
  OK(whr_queue_launch(
      here.queue,
      LAUNCH(kept_basic("spin"), ONE_ITEM, whr_arg_pointer(here.slots), VALUE(int, 200000)), 0,
      NULL, slow));
  add_to(loose, 1, 10, copy_slot(loose, 1, 0, *slow));
  add_to(loose, 2, 20, copy_slot(drawn, 2, 0, *slow));
  OK(whr_queue_barrier(loose, 0, NULL, NULL));
  copy_slot(loose, 3, 1, NULL);
  add_to(here.queue, 4, 5, copy_slot(loose, 4, 2, NULL));

  whr_graph *its;
  OK(whr_queue_get_graph(drawn, &its));
  assert_ptr_equal(its, graph);
  whr_graph_release(its);
  finalize(0);
  OK(whr_queue_get_graph(drawn, &its));
  assert_null(its);

  // Only the rule that a replay follows the one before orders these.
  for (int i = 0; i < 6; i++) replay(i % 3 ? loose : drawn, 1);
  replay(here.queue, 1);
  uint32_t got[5];
  read_memory(&here, got, here.slots, sizeof got);
  assert_memory_equal(got, ((uint32_t[]){7, 17, 27, 17, 32}), sizeof got);
}

typedef struct tally {
  uint32_t word;
  atomic_int disposed;
} tally;

static const char *double_word(void *argument) {
  ((tally *)argument)->word *= 2;
  return NULL;
}

static void count_disposal(void *argument) { ((tally *)argument)->disposed++; }

DEFINE_TEST(host_tasks_and_ordinary_memory_take_their_turn) {
  static tally host;
  const uint32_t odd[] = {7, 8, 9};
  whr_queue *timed = kept_station(&here, NULL, WHR_QUEUE_PROFILING).queue;
  OK(whr_graph_begin_recording(graph, here.queue));
  add_to(here.queue, 0, 1, NULL);
  OK(whr_queue_copy(here.queue, &host.word, here.slots, 4, 0, NULL, NULL));
  OK(whr_queue_host_task(
      here.queue, &(whr_host_task){sizeof(whr_host_task), double_word, count_disposal, &host}, 0,
      NULL, NULL));
  OK(whr_queue_copy(here.queue, here.slots, &host.word, 4, 0, NULL, NULL));
  OK(whr_queue_fill(here.queue, here.slots + 1, odd, sizeof odd, 2, 0, NULL, NULL));
  add_to(here.queue, 6, 1, NULL);
  assert_int_equal(finalize(0).part_count, 6);
  replay(here.queue, 2);
  whr_event **done = kept_event();
  whr_event_profile profile = {.struct_size = sizeof profile};
  OK(whr_queue_replay(timed, exec, 0, NULL, done));
  OK(whr_event_get_profile(*done, &profile));
  assert_true(profile.submit <= profile.start && profile.start < profile.end);
  assert_int_equal(host.word, 14);
  assert_int_equal(read_slot(&here, 0), 14);
  assert_int_equal(read_slot(&here, 6), 10);

  whr_graph_exec_release(exec);
  exec = NULL;
  assert_int_equal(host.disposed, 0);
  whr_graph_release(graph);
  graph = NULL;
  assert_int_equal(host.disposed, 1);
}

static whr_status submit_with(whr_queue *queue, whr_access access, whr_step step) {
  return whr_queue_submit(
      queue, &(whr_submission){sizeof(whr_submission), 1, &step, 1, .accesses = &access}, NULL);
}

DEFINE_TEST(buffers_order_nodes_and_move_at_each_replay) {
  whr_queue *loose = kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER).queue;
  whr_buffer *buffer;
  whr_mapping *mapping;
  uint32_t *there, *mapped;
  OK(whr_buffer_create(&(whr_buffer_desc){sizeof(whr_buffer_desc), .size = 4}, &buffer));
  OK(whr_buffer_get_address(buffer, loose, (void **)&there));
  whr_access write = {buffer, 0, 4, WHR_ACCESS_WRITE, false},
             read = {buffer, 0, 4, WHR_ACCESS_READ, false};
  whr_step add = {
      WHR_STEP_LAUNCH,
      {LAUNCH(kept_basic("add"), ONE_ITEM, whr_arg_pointer(there), VALUE(int, 3), VALUE(int, 0))}};
  OK(whr_graph_begin_recording(graph, loose));
  for (int i = 0; i < 2; i++) {
    OK(submit_with(loose, write, add));
    OK(submit_with(loose, read, (whr_step){WHR_STEP_COPY, {.copy = {here.slots + i, there, 4}}}));
  }
  FAILS(whr_buffer_map(&read, (void **)&mapped, &mapping), RECORDING, "being recorded");
  finalize(0);
  for (uint32_t start = 100; start <= 200; start += 100) {
    OK(whr_buffer_map(&write, (void **)&mapped, &mapping));
    replay(loose, 1);
    *mapped = start;
    whr_buffer_unmap(mapping);
    uint32_t result = 0;
    OK(whr_buffer_read(buffer, 0, 4, &result));
    assert_int_equal(result, start + 6);
    assert_int_equal(read_slot(&here, 0), start + 3);
    assert_int_equal(read_slot(&here, 1), start + 6);
  }

  whr_graph *strict = new_graph(WHR_GRAPH_NO_BUFFERS);
  OK(whr_graph_begin_recording(strict, loose));
  FAILS(submit_with(loose, write, add), RECORDING, "uses a buffer");
  FAILS(whr_queue_replay(loose, exec, 0, NULL, NULL), RECORDING, "uses a buffer");
  whr_graph_release(strict);
  whr_buffer_release(buffer);
  OK(whr_queue_wait(loose));
}

DEFINE_TEST(graph_keeps_its_programs_through_eviction_and_release) {
  limit_cache(&here, 1, 0);
  OK(whr_graph_begin_recording(graph, here.queue));
  for (unsigned stamp = 1; stamp <= 2; stamp++) {
    whr_kernel *kernel = new_stamped(stamp, false, "stamp_add");
    OK(launch_stamp(&here, kernel, 0));
    whr_kernel_release(kernel);
  }
  assert_int_equal(cache_of(&here).programs, 0);
  finalize(0);
  whr_graph_release(graph);
  graph = NULL;
  replay(here.queue, 2);
  assert_int_equal(read_slot(&here, 0), 6);
  assert_int_equal(cache_of(&here).misses, 2);
}

DEFINE_TEST(replay_on_a_recording_queue_adds_its_nodes) {
  OK(whr_graph_begin_recording(graph, here.queue));
  add_to(here.queue, 0, 1, NULL);
  copy_slot(here.queue, 1, 0, NULL);
  finalize(0);
  OK(whr_graph_begin_recording(graph, here.queue));
  add_to(here.queue, 0, 10, NULL);
  replay(here.queue, 2);
  add_to(here.queue, 1, 100, NULL);
  assert_int_equal(finalize(0).part_count, 1);
  replay(here.queue, 1);
  assert_int_equal(read_slot(&here, 0), 13);
  assert_int_equal(read_slot(&here, 1), 113);
}

DEFINE_TEST(scratch_memory_lasts_as_long_as_the_graph) {
  size_t before = pool_of(&here).allocations;
  for (int records = 0; records < 2; records++) {
    void *scratch = new_memory(&here, WHR_MEMORY_DEVICE, 4);
    whr_step steps[] = {{WHR_STEP_FILL, {.fill = {scratch, &(int){5}, 4, 1}}},
                        {WHR_STEP_COPY, {.copy = {here.slots + records, scratch, 4}}},
                        {WHR_STEP_COPY, {.copy = {here.slots, NULL, 4}}}};
    whr_submission all = {sizeof all, 3, steps, .scratch_count = 1, .scratch = &scratch};
    if (records) OK(whr_graph_begin_recording(graph, here.queue));
    FAILS(whr_queue_submit(here.queue, &all, NULL), INVALID_POINTER, "NULL");
    all.step_count = 2;
    OK(whr_queue_submit(here.queue, &all, NULL));
    assert_int_equal(pool_of(&here).allocations, before + (size_t)records);
  }
  assert_int_equal(finalize(0).node_count, 1);
  replay(here.queue, 1);
  assert_int_equal(read_slot(&here, 1), 5);
  whr_graph_release(graph);
  whr_graph_exec_release(exec);
  graph = NULL;
  exec = NULL;
  assert_int_equal(pool_of(&here).allocations, before);
}

static const char *await_flag(void *flag) {
  while (!atomic_load((atomic_bool *)flag)) sched_yield();
  return NULL;
}

DEFINE_TEST(release_does_not_wait_for_a_replay) {
  static atomic_bool go;
  static tally host;
  OK(whr_graph_begin_recording(graph, here.queue));
  OK(whr_queue_host_task(
      here.queue, &(whr_host_task){sizeof(whr_host_task), double_word, count_disposal, &host}, 0,
      NULL, NULL));
  for (int i = 0; i < 2; i++)
    OK(launch_add(here.queue, kept_basic("add"), here.slots, 4, NULL, NULL));
  finalize(0);
  OK(whr_queue_host_task(here.queue, &(whr_host_task){sizeof(whr_host_task), await_flag, NULL, &go},
                         0, NULL, NULL));
  replay(here.queue, 1);
  whr_graph_release(graph);
  whr_graph_exec_release(exec);
  graph = NULL;
  exec = NULL;
  assert_int_equal(host.disposed, 0);
  go = true;
  assert_int_equal(read_slot(&here, 0), 8);
  while (!host.disposed) sched_yield();
}

DEFINE_TEST(what_cannot_be_recorded_is_named) {
  whr_queue *other = kept_station(&here, NULL, 0).queue;
  whr_event *ran = add_to(here.queue, 0, 1, NULL);
  whr_kernel *add = kept_basic("add");
  whr_graph *rival = new_graph(0);
  bool finished;
  OK(whr_graph_begin_recording(graph, here.queue));
  whr_event *recorded = add_to(here.queue, 0, 10, NULL);
  FAILS(whr_graph_begin_recording(rival, here.queue), RECORDING, "already");
  FAILS(whr_graph_end_recording(rival, here.queue), RECORDING, "another graph");
  FAILS(whr_queue_wait(here.queue), RECORDING, "waited for");
  FAILS(whr_event_wait(recorded), RECORDING, "was recorded");
  FAILS(whr_event_query(recorded, &finished), RECORDING, "was recorded");
  FAILS(launch_add(here.queue, add, here.slots, 1, ran, NULL), RECORDING, "dependency 0");
  FAILS(whr_queue_launch(here.queue, LAUNCH(add, ONE_ITEM, VALUE(int, 1)), 0, NULL, NULL),
        INVALID_ARGUMENT, "3 arguments");
  FAILS(whr_queue_submit(here.queue,
                         &(whr_submission){sizeof(whr_submission), .unrecordable = "it is Tuesday"},
                         NULL),
        RECORDING, "it is Tuesday");
  OK(whr_graph_begin_recording(rival, other));
  FAILS(launch_add(other, add, here.slots, 1, recorded, NULL), RECORDING, "its own graph");
  whr_graph_release(rival);
  assert_int_equal(finalize(0).node_count, 1);
  OK(whr_graph_end_recording(graph, other));
  FAILS(launch_add(other, add, here.slots, 1, recorded, NULL), RECORDING, "has ended");
  FAILS(whr_queue_replay(here.queue, exec, 1, &recorded, NULL), RECORDING, "has ended");
  FAILS(whr_queue_replay(here.queue, (whr_graph_exec *)graph, 0, NULL, NULL), INVALID_HANDLE,
        "another type: graph");

  station elsewhere = open_station(0, 1);
  FAILS(whr_graph_begin_recording(graph, elsewhere.queue), INVALID_HANDLE, "another context");
  FAILS(whr_queue_replay(elsewhere.queue, exec, 0, NULL, NULL), INVALID_HANDLE, "another context");
  close_station(&elsewhere);
  assert_int_equal(read_slot(&here, 0), 1);
}

DEFINE_TEST(replay_follows_new_slabs_and_refuses_freed_ones) {
  enum { OWN_SLAB = 65 << 20 };
  assert_int_equal(finalize(0).node_count, 0);
  replay(here.queue, 1);
  uint32_t *large = new_memory(&here, WHR_MEMORY_DEVICE, OWN_SLAB);
  OK(whr_graph_begin_recording(graph, here.queue));
  OK(whr_queue_launch(here.queue,
                      LAUNCH(kept_basic("indirect"), ONE_ITEM,
                             whr_arg_value(&(test_box){(uintptr_t)large, 9}, sizeof(test_box))),
                      0, NULL, NULL));
  OK(whr_queue_copy(here.queue, here.slots, large, 4, 0, NULL, NULL));
  void *passing = new_memory(&here, WHR_MEMORY_DEVICE, OWN_SLAB);
  finalize(0);
  for (int i = 0; i < 2; i++) {
    replay(here.queue, 1);
    assert_int_equal(read_slot(&here, 0), 9);
    OK(whr_memory_free(here.context, i ? large : passing));
    OK(whr_memory_trim(here.context));
  }
  FAILS(whr_queue_replay(here.queue, exec, 0, NULL, NULL), INVALID_POINTER, "node 1", "freed");
}

DEFINE_TEST(replays_in_order_need_no_driver_event_and_survive_a_refusal) {
  if (!mock) {
    print_message("not applicable: only the mock counts calls and refuses them\n");
    return;
  }
  whr_queue *other = kept_station(&here, NULL, 0).queue;
  OK(whr_graph_begin_recording(graph, here.queue));
  for (int i = 0; i < 2; i++) add_to(here.queue, 0, 1, NULL);
  finalize(0);
  size_t marks = mock->calls(MOCK_STREAM_MARK), events = mock->live(MOCK_EVENT);
  replay(here.queue, 5);
  assert_int_equal(mock->calls(MOCK_STREAM_MARK), marks);
  assert_int_equal(mock->live(MOCK_EVENT), events);
  mock->inject(MOCK_STREAM_LAUNCH, 0, 1, WHR_ERROR_DRIVER);
  FAILS(whr_queue_replay(here.queue, exec, 0, NULL, NULL), DRIVER, "");
  // A second try from the start would run the first node twice.
  mock->inject(MOCK_STREAM_LAUNCH, 1, 1, WHR_ERROR_OUT_OF_DEVICE_MEMORY);
  replay(here.queue, 1);
  mock->inject(MOCK_STREAM_LAUNCH, 1, 2, WHR_ERROR_OUT_OF_DEVICE_MEMORY);
  FAILS(whr_queue_replay(here.queue, exec, 0, NULL, NULL), DRIVER, "stopped after 1");
  replay(other, 1);
  uint32_t total = 0;
  read_memory(&(station){.queue = other}, &total, here.slots, sizeof total);
  assert_int_equal(total, 15);
}

static station runners[4];

static whr_status replay_often(size_t index) {
  whr_status status = WHR_OK;
  for (int i = 0; i < 25 && status == WHR_OK; i++)
    status = whr_queue_replay(runners[index].queue, exec, 0, NULL, NULL);
  return status == WHR_OK ? whr_queue_wait(runners[index].queue) : status;
}

DEFINE_TEST(threads_replay_one_graph_in_turn) {
  for (size_t i = 0; i < COUNT(runners); i++)
    runners[i] = kept_station(&here, NULL, i % 2 ? WHR_QUEUE_OUT_OF_ORDER : WHR_QUEUE_PROFILING);
  OK(whr_graph_begin_recording(graph, here.queue));
  copy_slot(here.queue, 1, 0, NULL);
  add_to(here.queue, 1, 1, NULL);
  copy_slot(here.queue, 0, 1, NULL);
  finalize(0);
  run_threads(COUNT(runners), replay_often, NULL);
  assert_int_equal(read_slot(&here, 0), 100);

  whr_event **done = kept_event();
  whr_event_profile profile = {.struct_size = sizeof profile};
  OK(whr_queue_replay(runners[0].queue, exec, 0, NULL, done));
  OK(whr_event_get_profile(*done, &profile));
  assert_true(profile.submit <= profile.start && profile.start < profile.end);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      GRAPH_TEST(recorded_commands_run_at_each_replay_and_only_then),
      GRAPH_TEST(launches_alone_keep_their_own_arguments_and_ranges),
      GRAPH_TEST(events_and_barriers_order_the_nodes_of_several_queues),
      GRAPH_TEST(host_tasks_and_ordinary_memory_take_their_turn),
      GRAPH_TEST(buffers_order_nodes_and_move_at_each_replay),
      GRAPH_TEST(graph_keeps_its_programs_through_eviction_and_release),
      GRAPH_TEST(replay_on_a_recording_queue_adds_its_nodes),
      GRAPH_TEST(scratch_memory_lasts_as_long_as_the_graph),
      GRAPH_TEST(what_cannot_be_recorded_is_named),
      GRAPH_TEST(replay_follows_new_slabs_and_refuses_freed_ones),
      GRAPH_TEST(replays_in_order_need_no_driver_event_and_survive_a_refusal),
      GRAPH_TEST(threads_replay_one_graph_in_turn),
      GRAPH_TEST(release_does_not_wait_for_a_replay)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
