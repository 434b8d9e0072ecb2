// Handles go in any order and from anywhere, and host tasks call back into the runtime.
#include "life/handles.h"

#include <pthread.h>
#include <sched.h>

static void release_in(const size_t order[HANDLE_COUNT]) {
  static handles all;
  open_handles(&all);
  for (size_t i = 0; i < HANDLE_COUNT; i++) release_handle(&all, order[i]);
  assert_int_equal(all.result, HANDLES_RESULT);
  await_nothing_left();
}

static void swap(size_t *order, size_t i, size_t j) {
  size_t first = order[i];
  order[i] = order[j];
  order[j] = first;
}

static void permute_from(size_t order[HANDLE_COUNT], size_t start) {
  if (start == HANDLE_COUNT) release_in(order);
  for (size_t i = start; i < HANDLE_COUNT; i++) {
    swap(order, start, i);
    permute_from(order, start + 1);
    swap(order, start, i);
  }
}

DEFINE_TEST(core_handles_go_in_every_order) {
  size_t order[HANDLE_COUNT];
  for (size_t i = 0; i < HANDLE_COUNT; i++) order[i] = HANDLE_COUNT - 1 - i;
  permute_from(order, HANDLE_COUNT - by_request(CORE_HANDLES, CORE_HANDLES + 2));
}

// Each kind is the last in turn, after a shuffle of the others.
DEFINE_TEST(all_kinds_go_in_shuffled_orders) {
  unsigned short seed[3] = {1, 2, 3};
  for (size_t round = 0; round < (mock ? by_request(200, 50000) : by_request(3, 200)); round++) {
    size_t order[HANDLE_COUNT];
    for (size_t i = 0; i < HANDLE_COUNT; i++) order[i] = (round + 1 + i) % HANDLE_COUNT;
    for (size_t i = HANDLE_COUNT - 2; i > 0; i--) swap(order, i, (size_t)nrand48(seed) % (i + 1));
    release_in(order);
  }
}

/// A task that starts when the test has submitted what follows it.
static struct {
  sem_t start, done;
  whr_event *own, *later;
  whr_buffer *buffer;
  whr_status statuses[4];
  uint32_t seen;
} task;

static void begin_task(void) {
  memset(&task, 0, sizeof task);
  sem_init(&task.start, 0, 0);
  sem_init(&task.done, 0, 0);
}

static const char *wait_for_itself(void *other_queue) {
  sem_wait(&task.start);
  task.statuses[0] = whr_queue_wait(other_queue);
  task.statuses[1] = whr_queue_wait(here.queue);
  task.statuses[2] = whr_event_wait(task.own);
  task.statuses[3] = whr_event_wait(task.later);
  return whr_last_error();
}

DEFINE_TEST(task_that_waits_for_itself_is_refused) {
  begin_task();
  whr_queue *other = kept_station(&here, NULL, 0).queue;
  OK(whr_queue_host_task(here.queue, TASK(wait_for_itself, other), 0, NULL, &task.own));
  OK(whr_queue_barrier(here.queue, 0, NULL, &task.later));
  sem_post(&task.start);
  FAILS(whr_queue_wait(here.queue), HOST_TASK, "cannot wait for a command that follows it");
  OK(task.statuses[0]);
  for (size_t i = 1; i < COUNT(task.statuses); i++)
    assert_int_equal(task.statuses[i], WHR_ERROR_DEADLOCK);
  whr_event_release(task.own);
  whr_event_release(task.later);
}

static const char *submit_more(void *kernel) {
  whr_status status = launch_stamp(&here, kernel, 0);
  if (!status) status = whr_context_evict_all(here.context, NULL);
  if (!status) status = whr_memory_trim(here.context);
  if (!status) status = launch_stamp(&here, kernel, 0);
  return status ? whr_last_error() : NULL;
}

DEFINE_TEST(task_submits_to_its_own_queue_and_evicts) {
  whr_kernel *add = kept(new_stamped(2, false, "stamp_add"));
  OK(whr_queue_host_task(here.queue, TASK(submit_more, add), 0, NULL, NULL));
  OK(whr_queue_wait(here.queue));
  assert_int_equal(read_slot(&here, 0), 4);
}

static void release_all(void *all) {
  sem_wait(&task.start);
  for (size_t i = 0; i < HANDLE_COUNT; i++) release_handle(all, i);
  sem_post(&task.done);
}

static const char *release_all_in_task(void *all) {
  release_all(all);
  return NULL;
}

static const char *do_nothing(void *unused) { return unused ? NULL : "no argument"; }

DEFINE_TEST(last_handles_go_in_a_task_or_in_its_disposal) {
  static handles all;
  const whr_host_task tasks[] = {{sizeof *tasks, release_all_in_task, NULL, &all},
                                 {sizeof *tasks, do_nothing, release_all, &all}};
  for (size_t i = 0; i < COUNT(tasks); i++) {
    begin_task();
    open_handles(&all);
    OK(whr_queue_host_task(all.queue, &tasks[i], 0, NULL, NULL));
    sem_post(&task.start);
    sem_wait(&task.done);
    assert_int_equal(all.result, HANDLES_RESULT);
    await_nothing_left();
  }
}

static const char *write_read_and_release(void *address) {
  sem_wait(&task.start);
  *(uint32_t *)address = 6;
  task.statuses[0] = whr_buffer_read(task.buffer, 0, sizeof task.seen, &task.seen);
  whr_mapping *mapping;
  task.statuses[1] = whr_buffer_map(&(whr_access){task.buffer, 4, 4, WHR_ACCESS_WRITE, true},
                                    &(void *){NULL}, &mapping);
  whr_buffer_release(task.buffer);
  return NULL;
}

static const char *read_second(void *address) {
  task.seen += ((const uint32_t *)address)[1];
  return NULL;
}

static void submit_on_host(const whr_host_task *work, size_t offset, whr_access_mode mode) {
  whr_step step = {WHR_STEP_HOST_TASK, .as.host_task = work};
  whr_access access = {task.buffer, offset, sizeof(uint32_t), mode, true};
  OK(whr_queue_submit(
      here.queue, &(whr_submission){sizeof(whr_submission), 1, &step, .access_count = 1, &access},
      NULL));
}

DEFINE_TEST(buffer_released_in_a_task_lasts_for_the_commands_behind_it) {
  begin_task();
  uint32_t first[2] = {0, 10};
  whr_buffer_desc desc = {sizeof desc, sizeof first, 0, first, WHR_BUFFER_COPY_DATA};
  OK(whr_buffer_create(&desc, &task.buffer));
  void *address;
  OK(whr_buffer_get_address(task.buffer, NULL, &address));
  submit_on_host(TASK(write_read_and_release, address), 0, WHR_ACCESS_WRITE);
  submit_on_host(TASK(read_second, address), sizeof *first, WHR_ACCESS_READ);
  sem_post(&task.start);
  OK(whr_queue_wait(here.queue));
  OK(task.statuses[0]);
  assert_int_equal(task.statuses[1], WHR_ERROR_DEADLOCK);
  assert_int_equal(task.seen, 16);
}

static int close_station_and_wait(void **state) {
  const mock_control *control = mock;
  mock = NULL;
  close_fixture(state);
  mock = control;
  await_nothing_left();
  return 0;
}

static whr_status launch_fail_and_end(size_t thread) {
  static const char long_name[600] = {[0 ... 598] = 'k'};
  whr_queue *queue;
  whr_kernel *kernel;
  whr_status status = whr_queue_create(here.context, NULL, &queue);
  if (!status) status = whr_image_get_kernel(basic, "add", &kernel);
  if (status) return status;
  status = launch_add(queue, kernel, here.slots + thread, 1, NULL, NULL);
  if (!status) status = whr_queue_wait(queue);
  whr_kernel_release(kernel);
  whr_queue_release(queue);
  return whr_kernel_find(long_name, &kernel) ? status : WHR_ERROR_NO_KERNEL;
}

DEFINE_TEST(threads_that_end_leave_nothing) {
  enum { THREADS = 4, ROUNDS = 100, SLACK = 64 << 10 }; // a message of each would pass it
  size_t heap = 0;
  for (int round = 0; round < ROUNDS; round++) {
    run_threads(THREADS, launch_fail_and_end, NULL);
    if (round == ROUNDS / 5) heap = heap_in_use();
  }
  assert_true(heap_in_use() <= heap + SLACK);
  assert_int_equal(read_slot(&here, THREADS - 1), ROUNDS);
}

// If they were woken in turn, none would be idle for long enough, and this would not end.
DEFINE_TEST(threads_of_a_burst_end_while_tasks_trickle_on) {
  enum { BURST = 16 };
  static barrier tasks[BURST];
  whr_queue *queue = kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER).queue;
  for (size_t i = 0; i < BURST; i++) submit_barrier(queue, &tasks[i], NULL);
  for (size_t i = 0; i < BURST; i++) sem_wait(&tasks[i].entered);
  assert_true(count_entries("/proc/self/task") > BURST);
  for (size_t i = 0; i < BURST; i++) sem_post(&tasks[i].open);
  while (count_entries("/proc/self/task") > BURST / 2) {
    OK(whr_queue_host_task(queue, TASK(do_nothing, queue), 0, NULL, NULL));
    OK(whr_queue_wait(queue));
  }
  OK(whr_queue_wait(queue));
}

int main(void) {
  const struct CMUnitTest everywhere[] = {
      cmocka_unit_test(all_kinds_go_in_shuffled_orders),
      cmocka_unit_test(last_handles_go_in_a_task_or_in_its_disposal),
      TEST(task_submits_to_its_own_queue_and_evicts),
  };
  const struct CMUnitTest on_the_mock[] = {
      cmocka_unit_test(core_handles_go_in_every_order),
      TEST(task_that_waits_for_itself_is_refused),
      cmocka_unit_test_setup_teardown(buffer_released_in_a_task_lasts_for_the_commands_behind_it,
                                      open_fixture, close_station_and_wait),
      TEST(threads_that_end_leave_nothing),
      TEST(threads_of_a_burst_end_while_tasks_trickle_on),
  };
  mock = mock_open();
  return cmocka_run_group_tests(everywhere, NULL, NULL) +
         (mock ? cmocka_run_group_tests(on_the_mock, NULL, NULL) : 0);
}
