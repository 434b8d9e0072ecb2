// Runs the tool as a user does: from a shell, in an empty folder of the test's own.
#ifndef WHR_TESTS_TOOLS_SHELL_H
#define WHR_TESTS_TOOLS_SHELL_H

#include <cjson/cJSON.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define SHELL_TEST(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)
int enter_folder(void **state);
int leave_folder(void **state);

/// Makes a folder whose name needs care in a shell, in Make, in JSON and in printf, and sets $ODD.
#define MAKE_ODD_FOLDER                                                                            \
  "ODD=\"$PWD/\"'a \"b\" '\\''c $d #e %s f\\g \xc3\xa9\xff'; mkdir -p \"$ODD\";"

/// What the last command printed.
extern char *printed, *complained;

/// Runs `command` and checks its exit code. `wherry` is on its PATH.
void expect(int code, const char *command);

/// Checks that `command` exits with `code`, and that its standard error holds `text`.
void expect_complaint(int code, const char *command, const char *text);

/// Runs `command`, and parses what it printed. The result lasts until the next such call.
const cJSON *expect_json(int code, const char *command);

/// Follows a path such as "images.0.size", and gives what is there as compact JSON.
const char *json_at(const cJSON *root, const char *path);

void assert_holds(const char *text, const char *part);
void put_file(const char *path, const char *text);

#endif
