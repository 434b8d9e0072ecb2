// The program's descriptors, signals and locale are its own affair. On the mock.
#include "disk/folder.h"
#include "life/handles.h"

#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

enum { MAX_DESCRIPTOR = 256 };

static size_t count_descriptors(int flags) {
  size_t count = 0;
  for (int file = 0; file < MAX_DESCRIPTOR; file++) count += fcntl(file, F_GETFD) == flags;
  return count;
}

static barrier task;

// One thread of the runtime is in a host task, and one holds a claim on the disk cache.
static void occupy_threads(void) {
  mock->stall(MOCK_PROGRAM_GET_BINARY, 1);
  assert_int_equal(launch_from(kept_stamp(1), 1), BUILT);
  mock->await_stalled(MOCK_PROGRAM_GET_BINARY, 1);
  submit_barrier(here.queue, &task, NULL);
  sem_wait(&task.entered);
}

static void free_threads(void) {
  mock->resume(MOCK_PROGRAM_GET_BINARY);
  sem_post(&task.open);
  OK(whr_queue_wait(here.queue));
  whr_disk_cache_flush();
}

DEFINE_TEST(descriptors_are_closed_on_exec_and_when_idle) {
  size_t inheritable = count_descriptors(0), others = count_descriptors(FD_CLOEXEC);
  IN_PROGRAM(DEFAULTS) {
    occupy_threads();
    assert_true(count_descriptors(FD_CLOEXEC) > others);
    assert_int_equal(count_descriptors(0), inheritable);
    free_threads();
    assert_int_equal(count_descriptors(FD_CLOEXEC), others);
  }
}

// A thread that took one of these signals would end the process.
DEFINE_TEST(its_threads_take_no_signal) {
  IN_PROGRAM(DEFAULTS) {
    occupy_threads();
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGALRM, SIGPIPE};
    for (size_t i = 0; i < COUNT(signals); i++) {
      sigset_t one, before;
      sigemptyset(&one);
      sigaddset(&one, signals[i]);
      pthread_sigmask(SIG_BLOCK, &one, &before);
      assert_false(sigismember(&before, signals[i]));
      kill(getpid(), signals[i]);
      assert_int_equal(sigwaitinfo(&one, NULL), signals[i]);
    }
    free_threads();
  }
}

static _Atomic unsigned interruptions;
static pthread_t interrupted;

static void count_signal(int number) { interruptions += number == SIGUSR1; }

static void interrupt_often(void) {
  for (unsigned until = interruptions + 50; interruptions < until; sched_yield())
    pthread_kill(interrupted, SIGUSR1);
}

static void *serve_slowly(void *unused) {
  interrupt_often(); // while it opens the pipe
  FILE *pipe = fopen("pipe", "we");
  insist(pipe != NULL);
  interrupt_often(); // while it reads
  insist(fwrite(test_basic, test_basic_size, 1, pipe) == 1 && fclose(pipe) == 0);
  interrupt_often(); // while it waits for the queue
  sem_post(&task.open);
  interrupt_often(); // while it waits for the disk
  mock->resume(MOCK_PROGRAM_GET_BINARY);
  return unused;
}

DEFINE_TEST(interrupted_waits_go_on) {
  IN_PROGRAM(DEFAULTS) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    occupy_threads();
    interrupted = pthread_self();
    pthread_t server;
    assert_int_equal(pthread_create(&server, NULL, serve_slowly, NULL), 0);
    whr_image *image;
    OK(whr_image_load("pipe", &image));
    OK(whr_queue_wait(here.queue));
    assert_true(task.passed);
    whr_disk_cache_flush();
    assert_int_equal(count_files(WHR_DISK_ENTRY), 1);
    pthread_join(server, NULL);
    whr_image_release(image);
  }
}

// It is made here, since few machines have such a locale installed.
static void use_decimal_commas(void) {
  static const char numbers[] = "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"<U002E>\"\n"
                                "grouping 3\nEND LC_NUMERIC\n";
  static const char characters[] = "CHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n";
  write_bytes("numbers", numbers, strlen(numbers));
  write_bytes("characters", characters, strlen(characters));
  // NOLINTNEXTLINE(bugprone-command-processor,cert-env33-c): the command is fixed
  assert_int_not_equal(system("localedef -c --quiet -i ./numbers -f ./characters ./commas"), -1);
  setenv("LOCPATH", ".", 1);
  assert_non_null(setlocale(LC_NUMERIC, "commas"));
  assert_string_equal(localeconv()->decimal_point, ",");
}

static void build_source_and_launch(void) {
  static const char text[] = "#define HALF 0.5f\n"
                             "kernel void scale(global float *p, float by) { *p *= HALF * by; }";
  whr_source_desc desc = {sizeof desc, WHR_LANGUAGE_OPENCL_C, .data = text};
  whr_bundle *source, *built;
  OK(whr_bundle_create_from_source(here.context, &desc, &source));
  OK(whr_bundle_build(source, NULL, &built));
  whr_bundle_release(source);
  whr_bundle_release(built);
  whr_kernel *kernel = kept_stamp(1);
  for (int i = 0; i <= 1000; i++) OK(launch_stamp(&here, kernel, 0));
}

DEFINE_TEST(decimal_commas_change_no_key_and_no_figure) {
  IN_PROGRAM(DEFAULTS) build_source_and_launch();
  IN_CHILD(DEFAULTS, PATIENT, "WHERRY_STATS=stats") {
    use_decimal_commas();
    open_fixture(NULL);
    build_source_and_launch();
    close_fixture(NULL);
    allow_leaks(); // the C library's, of the locale
  }
  char *stats = (char *)read_bytes("stats", &(size_t){0});
  assert_non_null(strstr(stats, "\"hits\": 1000, \"misses\": 2, \"builds\": 0, \"disk_hits\": 2,"));
  free(stats);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      FOLDER_TEST(descriptors_are_closed_on_exec_and_when_idle),
      FOLDER_TEST(its_threads_take_no_signal),
      FOLDER_TEST(interrupted_waits_go_on),
      FOLDER_TEST(decimal_commas_change_no_key_and_no_figure),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
