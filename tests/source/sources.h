// Short ways to make bundles of source in the fixture's context.
#ifndef WHR_TESTS_SOURCE_SOURCES_H
#define WHR_TESTS_SOURCE_SOURCES_H

#include "runtime/bundles.h"

/// Each list ends at its first NULL.
typedef struct recipe {
  const char *text;
  whr_language language; ///< OpenCL C if 0
  const char *name;
  whr_include includes[4];
  const char *options[8], *names[3];
} recipe;

#define SOURCE(...) (&(recipe){.text = __VA_ARGS__})

/// The fixture releases the result. `out_bundle` may be NULL.
whr_status build(const recipe *wanted, whr_bundle **out_bundle);
whr_status compile(const recipe *wanted, whr_bundle **out_bundle);

bool has_kernel(whr_bundle *bundle, const char *name);

/// Makes the folders too.
void put_file(const char *path, const char *text);

/// These run each test in an empty folder of its own.
int enter_folder(void **state);
int leave_folder(void **state);
void remove_tree(const char *path);
#define SOURCE_TEST(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)

#endif
