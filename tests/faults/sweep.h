// Runs a piece of a program again and again, and has a later call fail each time.
#ifndef WHR_TESTS_FAULTS_SWEEP_H
#define WHR_TESTS_FAULTS_SWEEP_H

#include "faults/hook.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sweep_kind {
  const char *name;
  fault of_driver; ///< `FAULT_NONE` to fail our own allocations
  size_t count;    ///< calls in a row that fail. With several, no second try hides the failure
} sweep_kind;

extern const sweep_kind sweep_kinds[];
extern const size_t sweep_kind_count;

/// Starts the runtime, and watches our allocations.
void sweep_prepare(void);

/// Of the calls from now on, the first `skip` pass.
void sweep_arm(const sweep_kind *kind, size_t skip);
/// Gives the first call that failed, or NULL if there were too few.
const char *sweep_disarm(void);

/// For the test's own allocator: counts a call, and says whether it is to fail.
bool sweep_allocation_fails(const char *call);

/// Asserts that our libraries come to have no more than `blocks` allocations. A thread of the
/// runtime may be the one that frees the last.
void sweep_expect_blocks(size_t blocks);

/// Waits for threads of the runtime to let go, and counts the allocations that last.
size_t sweep_settled_blocks(void);

void expect_mock_empty(void); // of runtime/support.h, which is for C alone

#ifdef __cplusplus
}
#endif
#endif
