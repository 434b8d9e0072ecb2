// What a test can ask of the Level Zero test driver, beside the Level Zero API.
#ifndef WHERRY_ZE_TEST_H
#define WHERRY_ZE_TEST_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct wherry_ze_test_counters {
  // Alive now.
  uint64_t contexts, allocations, queues, fences, lists, event_pools, events, modules, build_logs,
      kernels;
  // Submitted and not yet complete.
  uint64_t pending_commands, pending_launches;
  // Since the process began.
  uint64_t allocations_created, event_pools_created, events_created, modules_created,
      native_modules_created, kernels_created, opencl_builds, launches_executed, violations;
} wherry_ze_test_counters;

/// Every entry is thread-safe.
typedef struct wherry_ze_test_control {
  wherry_ze_test_counters (*counters)(void);
  /// While held, no command runs: queries say "not ready" and waits block or time out.
  void (*hold)(bool held);
  /// Loses the device at the `nth` launch executed from now on; 0 cancels.
  void (*lose_device_at)(uint64_t nth);
} wherry_ze_test_control;

/// The controls of the driver that ZE_ENABLE_ALT_DRIVERS names, or NULL if it is another driver.
static inline const wherry_ze_test_control *wherry_ze_test_open(void) {
  const char *path = getenv("ZE_ENABLE_ALT_DRIVERS");
  // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the loader opens this same path.
  void *library = path ? dlopen(path, RTLD_NOW) : NULL;
  if (!library) return NULL;
  const void *control = dlsym(library, "wherry_ze_test_controls");
  dlclose(library); // The test driver is linked never to unload.
  return (const wherry_ze_test_control *)control;
}

#endif
