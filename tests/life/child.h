// Cases that need a process of their own. The test's own process never uses Wherry, so each child
// begins as a new program would. For C and C++.
#ifndef WHR_TESTS_LIFE_CHILD_H
#define WHR_TESTS_LIFE_CHILD_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/// True in a child that has the "NAME=value" variables up to a NULL, and in which a failed
/// assertion aborts. The parent waits, and asserts that the child exits with `code`.
bool start_child(int code, ...);

/// Runs the statement after it in a child, and then `exit`.
#define IN_CHILD(...) for (; start_child(0, __VA_ARGS__, NULL); exit(0))

/// No slow machine makes `exit` give up.
#define PATIENT "WHERRY_EXIT_WAIT=600"

/// For a process that exits with objects alive on purpose: keeps the rigs from reporting them.
void allow_leaks(void);

/// For exit handlers, where cmocka is of no use: ends the process with status 9 unless `right`.
void insist(bool right);

/// Calls `action` on another thread once the calling one, which goes on to `exit`, is waiting.
void when_waiting(void (*action)(void));

/// `quick`, or `full` if WHERRY_TEST_FULL is set.
size_t by_request(size_t quick, size_t full);

/// How many entries a folder such as /proc/self/fd has.
size_t count_entries(const char *folder);

#ifdef __cplusplus
}
#endif

#endif
