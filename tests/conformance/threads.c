// The calls that the contract lets threads make at the same time.
#include "conformance/suite.h"

#include <pthread.h>
#include <sched.h>

enum { THREADS = 4, ROUNDS = 200 };

static void count_alone(size_t index, void *data) {
  int *counter = (int *)data + index;
  lane *on = lane_create(the.scope, the.device, 0);
  instance *add = basic_kernel("add");
  for (int i = 1; i <= ROUNDS; i++) {
    launch(on, add, ITEMS(1), ARGS(POINTER(counter), VALUE(int, (int)index + 1), VALUE(int, 0)),
           NULL);
    if (i % 20 == 0) EQUAL(read_u32(on, counter), (size_t)i * (index + 1));
  }
  lane_destroy(on);
}

TEST(threads_use_their_own_streams_and_instances) {
  run_threads(THREADS, count_alone, zeroed(the.lane, THREADS * sizeof(int)));
}

typedef struct shared {
  pthread_mutex_t lock; ///< for `the.lane` and `add`
  instance *add;
  int *counter;
} shared;

static void unlock(void *lock) { pthread_mutex_unlock(lock); }

// Waits, queries, finishes and event_destroy all go on outside the stream's lock.
static void count_together(size_t index, void *data) {
  shared *all = data;
  whr_plugin_event **done = event_slot(the.scope);
  lane *own = lane_create(the.scope, the.device, 0);
  for (int i = 0; i < ROUNDS; i++) {
    pthread_mutex_lock(&all->lock);
    pthread_cleanup_push(unlock, &all->lock);
    launch(the.lane, all->add, ITEMS(1), ARGS(POINTER(all->counter), VALUE(int, 1), VALUE(int, 0)),
           done);
    flush(the.lane);
    pthread_cleanup_pop(true);

    if (index == 0 && plugin->stream_finish) {
      OK(plugin->stream_finish(the.lane->stream));
    } else if (index == 1) {
      wait_event(own, *done);
      finish(own);
    } else {
      OK(plugin->event_wait(*done));
    }
    EQUAL(has_finished(*done), true);
    event_drop(done);
  }
}

TEST(threads_share_a_stream) {
  shared all = {PTHREAD_MUTEX_INITIALIZER, basic_kernel("add"), zeroed(the.lane, sizeof(int))};
  run_threads(THREADS, count_together, &all);
  assert_int_equal(read_u32(the.lane, all.counter), THREADS * ROUNDS);
}

typedef struct watch {
  whr_plugin_event *event;
  bool profiled;
  whr_plugin_times times[THREADS];
} watch;

static void watch_event(size_t index, void *data) {
  watch *all = data;
  if (index % 2) OK(plugin->event_wait(all->event));
  while (!has_finished(all->event)) sched_yield();
  if (all->profiled) OK(plugin->event_get_times(all->event, &all->times[index]));
}

TEST(threads_wait_on_query_and_profile_one_event) {
  watch all = {.profiled = applies(the.info->features & WHR_FEATURE_PROFILING,
                                   "the device has no profiling")};
  lane *on = lane_create(the.scope, the.device, all.profiled ? WHR_PLUGIN_STREAM_PROFILING : 0);
  int *counter = zeroed(the.lane, sizeof *counter);
  for (int round = 1; round <= 5; round++) {
    whr_plugin_event **done = event_slot(the.scope);
    spin(on, counter, SLOW, done);
    flush(on);
    all.event = *done;
    run_threads(THREADS, watch_event, &all);
    assert_int_equal(read_u32(the.lane, counter), round);
    for (size_t i = 1; i < THREADS; i++)
      assert_memory_equal(&all.times[i], &all.times[0], sizeof *all.times);
  }
}

static void allocate_and_free(size_t index, void *data) {
  (void)data;
  whr_plugin_context *context = scope_context(the.scope);
  lane *on = lane_create(the.scope, the.device, 0);
  for (int i = 0; i < 50; i++) {
    void *p = NULL;
    OK(plugin->memory_alloc(context, the.device->handle, WHR_MEMORY_DEVICE, 256, &p));
    fill(on, p, &(uint8_t){(uint8_t)index}, 1, 256, NULL);
    EQUAL(read_u32(on, p), 0x01010101 * index);
    plugin->memory_free(context, p);
  }
}

TEST(threads_allocate_and_free) { run_threads(THREADS, allocate_and_free, NULL); }

static void build_and_run(size_t index, void *data) {
  lane *on = lane_create(the.scope, the.device, 0);
  unsigned stamp = 100 + (unsigned)index;
  whr_plugin_program *program = build_stamped(on, the.format, stamp, false, 0);
  launch(on, instance_create(the.scope, program, "stamp"), ITEMS(1),
         ARGS(POINTER(data), VALUE(uint32_t, (uint32_t)index)), NULL);
  EQUAL(read_u32(on, (uint32_t *)data + index), stamp);
  program_drop(the.scope, program);
}

TEST(threads_build_at_once) { run_threads(2, build_and_run, zeroed(the.lane, 2 * sizeof(int))); }

int test_threads(void) {
  const struct CMUnitTest tests[] = {CASE(threads_use_their_own_streams_and_instances),
                                     CASE(threads_share_a_stream),
                                     CASE(threads_wait_on_query_and_profile_one_event),
                                     CASE(threads_allocate_and_free), CASE(threads_build_at_once)};
  return cmocka_run_group_tests_name("threads", tests, NULL, NULL);
}
