// What the tests of the mock itself share.
#ifndef WHR_TESTS_MOCK_FIXTURE_H
#define WHR_TESTS_MOCK_FIXTURE_H

#include "conformance/harness.h"
#include "mock/mock.h"

#include <pthread.h>

extern const mock_control *control;

/// New for each test, which must leave no violation and nothing alive.
typedef struct fixture {
  scope *both, *other; ///< contexts: of devices 0 and 1, and of device 0
  whr_plugin_context *context;
  lane *gpu, *cpu, *foreign; ///< `foreign` is in `other`
  whr_plugin_program *program;
  instance *add;
  int *memory; ///< 256 zero bytes of device 0
} fixture;

extern fixture the;

int before_test(void **state);
int after_test(void **state);

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define CASE(name) cmocka_unit_test_setup_teardown(name, before_test, after_test)

/// Builds `test_basic`.
instance *basic_kernel(lane *on, const char *name);
/// Adds 1 to `the.memory[0]`.
void add_one(lane *on, whr_plugin_event **out_event);

/// A call in another thread.
typedef struct errand {
  pthread_t thread;
  whr_status (*call)(void *argument);
  void *argument;
  whr_status status;
} errand;

void errand_start(errand *out_errand, whr_status (*call)(void *argument), void *argument);
whr_status errand_join(errand *started);
whr_status wait_for(void *event);
whr_status flush_stream(void *stream);

int test_violations(void);
int test_controls(void);

#endif
