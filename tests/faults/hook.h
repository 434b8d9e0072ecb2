// How a test makes a stand-in driver's calls fail. The driver asks before each call that may, and a
// program that exports `whr_test_fault` answers.
#ifndef WHR_TESTS_FAULTS_HOOK_H
#define WHR_TESTS_FAULTS_HOOK_H

#include <string.h>

typedef enum fault {
  FAULT_NONE,
  FAULT_HOST_MEMORY,
  FAULT_DEVICE_MEMORY,
  FAULT_REFUSAL, ///< a code that says nothing of its cause
  FAULT_LOSS     ///< only the mock is given this one
} fault;

#ifdef __cplusplus
extern "C"
#endif
    __attribute__((weak, visibility("default"))) fault whr_test_fault(const char *call);

/// Letting go of something never fails: its caller could do nothing about it.
static inline fault fault_at(const char *call) {
  if (!whr_test_fault || strstr(call, "Destroy") || strstr(call, "Free") ||
      strstr(call, "Release") || strstr(call, "Unload"))
    return FAULT_NONE;
  return whr_test_fault(call);
}

#endif
