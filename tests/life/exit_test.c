// Exiting with work under way, and using the runtime from exit handlers and destructors.
#include "base/file.h"
#include "life/handles.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

extern void (*late_hook)(void);

static handles h;

// A GPU's driver may have shut down by now, as Level Zero's layers have. Then it must say so.
static void release_late(void) {
  uint32_t word;
  bool gone = whr_queue_copy(h.queue, &word, h.slots, sizeof word, 0, NULL, NULL) ||
              whr_queue_wait(h.queue);
  insist(!gone || (!mock && info_of(h.device).type == WHR_DEVICE_GPU));
  for (size_t i = HANDLE_COUNT; i--;) release_handle(&h, i);
  insist(gone || h.result == HANDLES_RESULT);
}

static void open_for_later(void) {
  mock = mock_open();
  open_handles(&h);
  whr_buffer_unmap(h.mapping);
  h.mapping = NULL;
  if (strcmp(info_of(h.device).backend, "level_zero") == 0) allow_leaks();
}

DEFINE_TEST(everything_is_released_by_a_librarys_destructor) {
  IN_CHILD(PATIENT) {
    late_hook = release_late;
    open_for_later();
  }
}

DEFINE_TEST(everything_is_released_by_a_handler_that_is_older_than_the_driver) {
  IN_CHILD(PATIENT) {
    assert_int_equal(atexit(release_late), 0);
    open_for_later();
  }
}

static barrier task;
static uint32_t results[2];

static void expect_results(void) { insist(task.passed && results[0] == 3 && results[1] == 3); }
static void open_barrier(void) { sem_post(&task.open); }

// One copy is with the driver, and one is parked behind a host task.
static void leave_work(void) {
  open_fixture(NULL);
  station other = kept_station(&here, NULL, 0);
  whr_kernel *kernel = kept_stamp(3);
  submit_barrier(here.queue, &task, NULL);
  const station *both[] = {&here, &other};
  for (size_t i = 0; i < COUNT(both); i++) {
    OK(launch_stamp(both[i], kernel, 0));
    OK(whr_queue_copy(both[i]->queue, results + i, both[i]->slots, sizeof *results, 0, NULL, NULL));
  }
  allow_leaks();
}

DEFINE_TEST(exit_lets_work_end_before_the_newest_handler) {
  IN_CHILD(PATIENT) {
    leave_work();
    assert_int_equal(atexit(expect_results), 0);
    when_waiting(open_barrier);
  }
}

static void *exit_with_7(void *unused) {
  when_waiting(open_barrier);
  exit(7);
  return unused;
}

static pthread_t start_thread(void *(*body)(void *), void *argument) {
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, body, argument), 0);
  return thread;
}

DEFINE_TEST(exit_from_another_thread_lets_work_end_too) {
  if (!start_child(7, PATIENT, NULL)) return;
  assert_int_equal(atexit(expect_results), 0);
  leave_work();
  pthread_join(start_thread(exit_with_7, NULL), NULL);
}

// As a program would, it takes any failure for fatal.
static void *launch_new_kernels(void *unused) {
  for (unsigned stamp = 1; stamp < 100; stamp++)
    insist(launch_stamp(&here, new_stamped(stamp, false, "stamp"), 0) == WHR_OK);
  for (;;) pause();
  return unused;
}

DEFINE_TEST(exit_spares_a_thread_in_its_first_build) {
  IN_CHILD(PATIENT, "WHERRY_LOG=info", "POCL_KERNEL_CACHE=0") {
    allow_leaks();
    open_fixture(NULL);
    int log[2];
    assert_int_equal(pipe(log), 0);
    dup2(log[1], STDERR_FILENO);
    start_thread(launch_new_kernels, NULL);
    insist(read(log[0], &(char){0}, 1) == 1);
  }
}

static whr_kernel *launched;

static void expect_run_or_refusal(whr_kernel *kernel, uint32_t stamp, bool must_run) {
  uint32_t result = 0;
  whr_status status = launch_stamp(&here, kernel, stamp);
  if (!status) status = whr_queue_copy(here.queue, &result, here.slots + stamp, 4, 0, NULL, NULL);
  if (!status) status = whr_queue_wait(here.queue);
  if (status == WHR_OK)
    insist(result == stamp);
  else if (status == WHR_ERROR_EXITING)
    insist(!must_run && strstr(whr_last_error(), "the process is exiting"));
  else // NVIDIA's driver and Level Zero's loader say for themselves that they are gone
    insist(!must_run && (status == WHR_ERROR_DEVICE_LOST || status == WHR_ERROR_DRIVER));
}

static void launch_after_compiler(void) {
  whr_kernel_info info = {.struct_size = sizeof info};
  OK(whr_kernel_get_info(launched, &info));
  expect_run_or_refusal(launched, 3, true);
  expect_run_or_refusal(kept_stamp(4), 4, mock);
  OK(whr_queue_fill(here.queue, here.slots, &(uint32_t){0}, 4, 8, 0, NULL, NULL));
  expect_run_or_refusal(kept(new_kernel(info.image, "stamp_add")), 3, mock);
}

static void launch_after_driver(void) { expect_run_or_refusal(launched, 3, mock); }

DEFINE_TEST(late_launch_runs_or_is_refused_and_never_crashes) {
  IN_CHILD(PATIENT) {
    assert_int_equal(atexit(launch_after_driver), 0);
    open_fixture(NULL);
    assert_int_equal(atexit(launch_after_compiler), 0);
    OK(launch_stamp(&here, launched = kept_stamp(3), 3));
    OK(whr_queue_wait(here.queue));
    allow_leaks();
  }
}

static void *memory;

static void free_into_default_context(void) {
  whr_context *context;
  insist(*(const int *)memory == 5);
  OK(whr_context_get_default_for(device_at(0), &context));
  OK(whr_memory_free(context, memory));
  whr_context_release(context);
  insist(!mock->live(MOCK_TYPE_COUNT));
}

DEFINE_TEST(default_context_lasts_until_its_memory_is_freed) {
  IN_CHILD(PATIENT) {
    mock = mock_open();
    assert_int_equal(atexit(free_into_default_context), 0);
    whr_context *context;
    OK(whr_context_get_default_for(device_at(0), &context));
    OK(whr_memory_alloc(context, NULL, WHR_MEMORY_HOST, sizeof(int), 0, &memory));
    *(int *)memory = 5;
    whr_context_release(context);
  }
}

static void resume_build(void) {
  task.passed = true;
  mock->resume(MOCK_PROGRAM_BUILD);
}

static void expect_passed(void) { insist(task.passed); }

static void stall_a_build(void) {
  mock->stall(MOCK_PROGRAM_BUILD, 1);
  start_thread(launch_new_kernels, NULL);
  mock->await_stalled(MOCK_PROGRAM_BUILD, 1);
}

DEFINE_TEST(exit_waits_for_a_build) {
  IN_CHILD(PATIENT) {
    open_fixture(NULL);
    stall_a_build();
    assert_int_equal(atexit(expect_passed), 0);
    allow_leaks();
    when_waiting(resume_build);
  }
}

// More of them than there are exit handlers to wait again.
static void build_others_first(void) {
  for (unsigned stamp = 100; stamp < 200; stamp++)
    insist(whr_context_warm_kernel(here.context, NULL, new_stamped(stamp, false, "stamp")) ==
           WHR_OK);
  resume_build();
}

DEFINE_TEST(exit_takes_no_later_build_for_the_one_that_it_waits_for) {
  IN_CHILD(PATIENT) {
    open_fixture(NULL);
    stall_a_build();
    assert_int_equal(atexit(expect_passed), 0);
    allow_leaks();
    when_waiting(build_others_first);
  }
}

DEFINE_TEST(work_that_never_ends_does_not_keep_the_process) {
  IN_CHILD("WHERRY_EXIT_WAIT=0", "WHERRY_LOG=warning") {
    leave_work();
    sem_wait(&task.entered);
    mock->hold(NULL);
    stall_a_build();
    assert_non_null(freopen("exit.log", "w", stderr));
  }
  void *log;
  assert_int_equal(whr_file_read("exit.log", &log, &(size_t){0}), WHR_OK);
  static const char *const kinds[] = {"a host task", "a build", "a device's work"};
  for (size_t i = 0; i < COUNT(kinds); i++) assert_non_null(strstr(log, kinds[i]));
  free(log);
}

static const char *exit_in_task(void *unused) {
  exit(7);
  return unused;
}

DEFINE_TEST(host_task_that_exits_does_not_wait_for_itself) {
  if (!start_child(7, "WHERRY_EXIT_WAIT=100000", NULL)) return;
  open_fixture(NULL);
  allow_leaks();
  OK(whr_queue_host_task(here.queue, TASK(exit_in_task, NULL), 0, NULL, NULL));
  OK(whr_queue_wait(here.queue));
  abort();
}

// NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): many programs do this, safe or not
static void exit_on_signal(int number) { exit(number); }

static void *interrupt_launch(void *thread) {
  mock->await_stalled(MOCK_STREAM_LAUNCH, 1);
  pthread_kill(*(pthread_t *)thread, SIGINT);
  for (;;) pause();
  return NULL;
}

DEFINE_TEST(exit_from_a_signal_handler_ends_though_the_queue_is_locked) {
  if (!start_child(SIGINT, "WHERRY_EXIT_WAIT=0", NULL)) return;
  open_fixture(NULL);
  allow_leaks();
  (void)signal(SIGINT, exit_on_signal);
  mock->stall(MOCK_STREAM_LAUNCH, 1);
  start_thread(interrupt_launch, &(pthread_t){pthread_self()});
  OK(launch_stamp(&here, kept_stamp(1), 0));
  abort();
}

int main(int argc, char **argv) {
  const struct CMUnitTest everywhere[] = {
      cmocka_unit_test(everything_is_released_by_a_librarys_destructor),
      cmocka_unit_test(everything_is_released_by_a_handler_that_is_older_than_the_driver),
      cmocka_unit_test(exit_lets_work_end_before_the_newest_handler),
      cmocka_unit_test(exit_spares_a_thread_in_its_first_build),
      cmocka_unit_test(late_launch_runs_or_is_refused_and_never_crashes),
  };
  const struct CMUnitTest on_the_mock[] = {
      cmocka_unit_test(exit_from_another_thread_lets_work_end_too),
      cmocka_unit_test(default_context_lasts_until_its_memory_is_freed),
      cmocka_unit_test(exit_waits_for_a_build),
      cmocka_unit_test(exit_takes_no_later_build_for_the_one_that_it_waits_for),
      cmocka_unit_test(work_that_never_ends_does_not_keep_the_process),
      cmocka_unit_test(host_task_that_exits_does_not_wait_for_itself),
      cmocka_unit_test(exit_from_a_signal_handler_ends_though_the_queue_is_locked),
  };
  if (argc > 1) cmocka_set_test_filter(argv[1]);
  return cmocka_run_group_tests(everywhere, NULL, NULL) +
         (mock_open() ? cmocka_run_group_tests(on_the_mock, NULL, NULL) : 0);
}
