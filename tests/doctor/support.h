// Each test has a moved copy of the tool and the library in ./p, with no plugin and no wherry-c++.
#ifndef WHR_TESTS_DOCTOR_SUPPORT_H
#define WHR_TESTS_DOCTOR_SUPPORT_H

#include "tools/shell.h"

#define DOCTOR_TEST(name) cmocka_unit_test_setup_teardown(name, enter_prefix, leave_folder)
int enter_prefix(void **state);

#define WITH_MOCK "WHERRY_PLUGIN_PATH=\"${MOCK%/*}\" "
#define PLUGIN(name) "cp \"$LIB_DIR/wherry/libwherry-" name ".so\" p/lib/wherry;"

/// Runs the doctor after `setup`, which may end in assignments, and checks its exit code.
void examine(int code, const char *setup);
void examine_with(int code, const char *setup, const char *options);

/// Checks that its report has such a finding, whose text and fix hold those parts.
void assert_finding(const char *level, const char *check, const char *text, const char *fix);
void assert_no_finding(const char *check);

#endif
