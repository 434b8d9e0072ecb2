// The allocations of discovery, which may fail, and of warm operations, which make none. All others
// are swept in tests/faults.
#include "runtime/support.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

// Allocations are numbered from 0, and those from `first_bad` to before `end_bad` fail.
static atomic_size_t allocations, first_bad, end_bad;

static bool must_fail(void) {
  size_t number = allocations++;
  return number >= first_bad && number < end_bad;
}

static void fail_allocations(size_t first, size_t end) {
  allocations = 0;
  first_bad = first;
  end_bad = end;
}

// False if the program made too few for one to fail.
static bool stop_failing(void) {
  end_bad = 0;
  return allocations > first_bad;
}

#define WRAP(type, name, failure, params, ...)                                                     \
  type __real_##name params;                                                                       \
  type __wrap_##name params { return must_fail() ? failure : __real_##name(__VA_ARGS__); }

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a parameter list
WRAP(void *, malloc, NULL, (size_t n), n)
WRAP(void *, calloc, NULL, (size_t n, size_t each), n, each)
WRAP(void *, realloc, NULL, (void *p, size_t n), p, n)
WRAP(void *, reallocarray, NULL, (void *p, size_t n, size_t each), p, n, each)
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t n), alignment, n)
WRAP(int, posix_memalign, ENOMEM, (void **p, size_t alignment, size_t n), p, alignment, n)
WRAP(char *, strdup, NULL, (const char *s), s)
WRAP(char *, strndup, NULL, (const char *s, size_t n), s, n)
// NOLINTEND(bugprone-macro-parentheses)

enum { FOUND, REFUSED, NONE_FAILED, WRONG = 9 };

static int discover_without(size_t allocation) {
  whr_device *device;
  fail_allocations(allocation, allocation + 1);
  whr_status status = whr_device_select(NULL, &device);
  if (!stop_failing()) return status == WHR_OK ? NONE_FAILED : WRONG;
  if (status == WHR_OK) return FOUND;
  return status == WHR_ERROR_OUT_OF_HOST_MEMORY ? REFUSED : WRONG;
}

// Discovery runs once a process, so this test comes first and forks.
DEFINE_TEST(each_allocation_of_discovery_can_fail) {
  enum { BASE = 40 }; // clear of the sanitizers' exit codes
  size_t refusals = 0;
  for (size_t allocation = 0;; allocation++) {
    (void)fflush(NULL);
    pid_t child = fork();
    if (child == 0) exit(BASE + discover_without(allocation));
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    int outcome = WEXITSTATUS(status) - BASE;
    assert_in_range(outcome, FOUND, NONE_FAILED);
    if (outcome == NONE_FAILED) break;
    refusals += outcome == REFUSED;
  }
  assert_true(refusals > 10);
}

static void submit_every_warm_kind(const station *loose, whr_kernel *add, whr_buffer *buffer,
                                   whr_event **last) {
  whr_event *event;
  OK(launch_add(here.queue, add, here.slots, 1, NULL, &event));
  whr_event_release(event);
  OK(launch_add(loose->queue, add, loose->slots, 1, *last, &event));
  whr_event_release(*last);
  *last = event;

  void *address;
  OK(whr_buffer_get_address(buffer, loose->queue, &address));
  whr_step step = {WHR_STEP_LAUNCH,
                   {LAUNCH(add, ONE_ITEM, whr_arg_pointer(address), VALUE(int, 0), VALUE(int, 0))}};
  for (whr_access_mode mode = WHR_ACCESS_READ; mode <= WHR_ACCESS_OVERWRITE; mode++) {
    whr_access access = {buffer, 0, 4, mode, false};
    whr_submission submission = {sizeof submission, 1, &step, 1, &access, .dep_count = 0};
    OK(whr_queue_submit(loose->queue, &submission, &event));
    whr_event_release(event);
  }
  for (size_t size = 100; size < 1 << 20; size *= 30)
    OK(whr_memory_free(here.context, new_memory(&here, WHR_MEMORY_DEVICE, size)));
}

DEFINE_TEST(warm_operations_allocate_nothing) {
  station loose = kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER);
  whr_kernel *add = kept_basic("add");
  whr_buffer *buffer;
  whr_event *last = NULL;
  OK(whr_buffer_create(&(whr_buffer_desc){sizeof(whr_buffer_desc), .size = 4}, &buffer));
  for (int i = 0; i < 1000; i++) {
    if (i == 500) fail_allocations(0, 0);
    submit_every_warm_kind(&loose, add, buffer, &last);
    if (i % 50 != 49) continue;
    OK(whr_queue_wait(loose.queue));
    OK(whr_queue_wait(here.queue));
  }
  assert_int_equal(allocations, 0);
  assert_int_equal(read_slot(&loose, 0), 1000);
  whr_event_release(last);
  whr_buffer_release(buffer);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_allocation_of_discovery_can_fail),
      TEST(warm_operations_allocate_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
