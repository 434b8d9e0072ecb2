// What the groups of tests share.
#ifndef WHR_TESTS_SUITE_H
#define WHR_TESTS_SUITE_H

#include "conformance/harness.h"

/// Enough rounds of `spin` that a command which does not wait for it overtakes it.
#define SLOW 2000000

typedef struct subject {
  const char *path;
  const whr_plugin_device_desc *device;
  const whr_device_info *info;
  const whr_plugin_device_desc *peer; ///< another device under test on its platform, or NULL
  whr_format format;
  scope *scope;              ///< a context of the device alone, cleared after each test
  whr_plugin_program *basic; ///< `test_basic` in `format`
  lane *lane;                ///< new for each test
  scope *extra[2];           ///< for a test's own contexts; destroyed after it
} subject;

extern subject the;

int before_test(void **state);
int after_test(void **state);

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define CASE(name) cmocka_unit_test_setup_teardown(name, before_test, after_test)

/// Prints `reason` unless `condition` holds, and returns the condition.
bool applies(bool condition, const char *reason);
/// The kinds of memory that the device has, then WHR_MEMORY_UNKNOWN. Prints those that it lacks.
const whr_memory_kind *memory_kinds(void);

instance *basic_kernel(const char *name);
/// Launches `spin`, which adds 1 to `*counter` when it ends.
void spin(lane *on, int *counter, int rounds, whr_plugin_event **out_event);
/// Runs a one-item kernel whose arguments after the first are zero, and gives what it writes.
uint32_t run_stamp(lane *on, whr_plugin_program *program, const char *name);

// Each runs a group, and gives the number of failures.
int test_table(void);
int test_description(void);
int test_launches(void);
int test_memory(void);
int test_natives(void);
int test_graphs(void);
int test_programs(void);
int test_streams(void);
int test_threads(void);
int test_contexts(void);

#endif
