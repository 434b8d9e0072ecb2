// Processes that share a folder, and what may happen while a binary is being fetched. On the mock.
#include "disk/folder.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROCESSES = 16, KEYS = 8 };

static char *const defaults[] = {DEFAULTS, NULL};

// A pipe as a gate: `pass` blocks until every holder of its other end has closed that.
typedef struct gate {
  int ends[2];
} gate;

static gate new_gate(void) {
  gate made;
  assert_int_equal(pipe(made.ends), 0);
  return made;
}

static void pass(const gate *at) {
  close(at->ends[1]);
  assert_int_equal(read(at->ends[0], &(char){0}, 1), 0);
  close(at->ends[0]);
}

// Gives the number of builds in all.
static size_t run_crowd(bool purging) {
  size_t *builds = mmap(NULL, PROCESSES * sizeof *builds, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  assert_ptr_not_equal(builds, MAP_FAILED);
  pid_t programs[PROCESSES], purger = purging ? fork() : -1;
  if (!purger) {
    execlp("sh", "sh", "-ec", "until [ -e done ]; do \"$0\" cache purge; done >purged", TOOL, NULL);
    _exit(1);
  }
  while (purging && access("purged", F_OK) != 0) sched_yield();
  gate start = new_gate();
  for (size_t i = 0; i < PROCESSES; i++) {
    programs[i] = start_program(defaults);
    if (programs[i]) continue;
    pass(&start);
    for (unsigned n = 0; n < (purging ? 6 : 1) * KEYS; n++)
      builds[i] += run_stamp(1 + n % KEYS) == BUILT;
    end_program();
  }
  pass(&start);
  size_t total = 0;
  for (size_t i = 0; i < PROCESSES; i++) {
    expect_success(programs[i]);
    total += builds[i];
  }
  write_bytes("done", "", 0);
  if (purging) expect_success(purger);
  munmap(builds, PROCESSES * sizeof *builds);
  assert_int_equal(count_files(WHR_DISK_CLAIM) + count_files(WHR_DISK_TEMPORARY), 0);
  return total;
}

DEFINE_TEST(processes_that_miss_together_build_once) {
  assert_int_equal(run_crowd(false), KEYS);
  assert_int_equal(count_files(WHR_DISK_ENTRY), KEYS);
}

DEFINE_TEST(purge_harms_no_running_process) {
  assert_true(run_crowd(true) >= KEYS);
  IN_PROGRAM(DEFAULTS) for (unsigned stamp = 1; stamp <= KEYS; stamp++) run_stamp(stamp);
  assert_int_equal(count_files(WHR_DISK_ENTRY), KEYS);
}

static whr_kernel *launch_with_fetch_stalled(unsigned stamp) {
  mock->stall(MOCK_PROGRAM_GET_BINARY, 1);
  whr_kernel *kernel = kept_stamp(stamp);
  assert_int_equal(launch_from(kernel, stamp), BUILT);
  mock->await_stalled(MOCK_PROGRAM_GET_BINARY, 1);
  return kernel;
}

// It holds the claim on stamp 1 for ever, and has forked a child that lives until `end` opens.
static pid_t start_stuck_builder(const gate *end) {
  gate stuck = new_gate();
  pid_t builder = start_program(defaults);
  if (!builder) {
    launch_with_fetch_stalled(1);
    pid_t offspring = fork();
    pass(&stuck);
    if (offspring) pause();
    pass(end);
    _exit(0);
  }
  pass(&stuck);
  assert_int_equal(count_files(WHR_DISK_CLAIM), 1);
  return builder;
}

static void kill_program(pid_t program) {
  assert_int_equal(kill(program, SIGKILL), 0);
  assert_int_equal(waitpid(program, NULL, 0), program);
}

// The waiter may wait for an hour, which is longer than the test may take.
DEFINE_TEST(killed_builder_ends_the_wait_though_its_child_lives) {
  gate end = new_gate();
  pid_t builder = start_stuck_builder(&end);
  int log[2];
  assert_int_equal(pipe(log), 0);
  pid_t waiter = start_program((char *[]){"WHERRY_LOG=info", NULL});
  if (!waiter) {
    dup2(log[1], STDERR_FILENO);
    EXPECT_STAMP(1, BUILT);
    end_program();
  }
  close(log[1]);
  char text[4096] = "";
  for (size_t used = 0; !strstr(text, "waiting for another process"); used = strlen(text))
    assert_true(read(log[0], text + used, sizeof text - 1 - used) > 0);
  kill_program(builder);
  expect_success(waiter);
  close(log[0]);
  pass(&end);
  assert_int_equal(count_files(WHR_DISK_CLAIM), 0);
  IN_PROGRAM(DEFAULTS) EXPECT_STAMP(1, FROM_DISK);
}

DEFINE_TEST(stuck_builder_holds_others_up_for_a_bounded_time_and_no_other_key) {
  gate end = new_gate();
  pid_t builder = start_stuck_builder(&end);
  IN_PROGRAM(DEFAULTS) EXPECT_STAMP(2, BUILT);
  IN_PROGRAM("WHERRY_DISK_CACHE_WAIT=1") EXPECT_STAMP(1, BUILT);
  IN_PROGRAM(DEFAULTS) EXPECT_STAMP(1, FROM_DISK);
  kill_program(builder);
  pass(&end);
}

DEFINE_TEST(failed_build_or_fetch_leaves_no_claim_and_no_entry) {
  IN_PROGRAM(DEFAULTS) {
    mock->inject(MOCK_PROGRAM_BUILD, 0, 1, WHR_ERROR_DRIVER);
    FAILS(whr_context_warm_kernel(here.context, NULL, kept_stamp(1)), DRIVER, "stamp 1");
    mock->inject(MOCK_PROGRAM_GET_BINARY, 0, MOCK_UNLIMITED, WHR_ERROR_DRIVER);
    EXPECT_STAMP(1, BUILT);
    EXPECT_STAMP(1, BUILT);
  }
  assert_int_equal(count_files(WHR_DISK_ENTRY) + count_files(WHR_DISK_CLAIM), 0);
}

DEFINE_TEST(slow_fetch_holds_up_no_launch_eviction_or_release) {
  IN_PROGRAM(DEFAULTS) {
    whr_kernel *kernel = launch_with_fetch_stalled(1);
    assert_int_equal(launch_from(kernel, 1), FROM_MEMORY);
    OK(whr_context_evict_all(here.context, NULL));
    close_station(&here);
    assert_int_equal(mock->live(MOCK_PROGRAM), 1);
    assert_int_equal(mock->live(MOCK_CONTEXT), 1);
    mock->resume(MOCK_PROGRAM_GET_BINARY);
  }
  IN_PROGRAM(DEFAULTS) EXPECT_STAMP(1, FROM_DISK);
}

DEFINE_TEST(fetch_that_never_ends_does_not_keep_a_process_from_exiting) {
  IN_PROGRAM(DEFAULTS) {
    launch_with_fetch_stalled(1);
    exit(0);
  }
  IN_PROGRAM(DEFAULTS) EXPECT_STAMP(1, BUILT);
  IN_PROGRAM(DEFAULTS) EXPECT_STAMP(1, FROM_DISK);
}

DEFINE_TEST(child_does_not_wait_for_its_parents_fetch) {
  IN_PROGRAM(DEFAULTS) {
    launch_with_fetch_stalled(1);
    pid_t forked = fork();
    if (!forked) {
      whr_disk_cache_flush();
      _exit(0);
    }
    expect_success(forked);
    mock->resume(MOCK_PROGRAM_GET_BINARY);
  }
  IN_PROGRAM(DEFAULTS) EXPECT_STAMP(1, FROM_DISK);
}

static whr_status warm_in_own_context(size_t index) {
  (void)index;
  whr_context *context;
  whr_context_desc desc = {.struct_size = sizeof desc, .device_count = 1, .devices = &here.device};
  WHR_TRY(whr_context_create(&desc, &context));
  whr_status status = whr_context_warm_image(context, NULL, basic);
  whr_context_release(context);
  return status;
}

DEFINE_TEST(contexts_that_miss_together_build_once) {
  IN_PROGRAM(DEFAULTS) {
    run_threads(8, warm_in_own_context, NULL);
    assert_int_equal(mock->calls(MOCK_PROGRAM_GET_BINARY), 1);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      FOLDER_TEST(processes_that_miss_together_build_once),
      FOLDER_TEST(purge_harms_no_running_process),
      FOLDER_TEST(killed_builder_ends_the_wait_though_its_child_lives),
      FOLDER_TEST(stuck_builder_holds_others_up_for_a_bounded_time_and_no_other_key),
      FOLDER_TEST(failed_build_or_fetch_leaves_no_claim_and_no_entry),
      FOLDER_TEST(slow_fetch_holds_up_no_launch_eviction_or_release),
      FOLDER_TEST(fetch_that_never_ends_does_not_keep_a_process_from_exiting),
      FOLDER_TEST(child_does_not_wait_for_its_parents_fetch),
      FOLDER_TEST(contexts_that_miss_together_build_once),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
