// The controls of the mock plugin, for tests. Every function may be called from any thread.
//
// The mock does the least work that it can, as late as it can:
// - A wait runs the commands that it needs, and no others.
// - The first query of an unfinished event says no. The second acts as a wait that cannot block.
// - A flush runs nothing until the stream has more than MOCK_BACKLOG commands unfinished.
// With `shuffle` it also runs commands early, at random.
// The host cannot touch its device memory. A broken promise of plugin.h is a violation: the call
// does nothing, gives WHR_ERROR_DRIVER if it has a status, and prints "mock: violation: ...".
//
// WHERRY_MOCK, a list with commas, changes what it reports:
//   no-spirv            device 1 takes PTX and OpenCL C in place of SPIR-V
//   gpu-no-spirv        device 0 takes OpenCL C alone
//   no-finish           `stream_finish` is NULL
//   device-memory-only  no host or shared memory
//   unusable            adds a device that cannot be used
//   two-platforms       adds a device on a second platform
//   odd-name            device 0's name needs escaping
//   spirv-1.0           newer SPIR-V is not taken
//
// To the disk cache it says that its code depends on the library in WHERRY_MOCK_COMPILER, on the
// *.builtins files beside that, and on the variables WHERRY_MOCK_FLAG_*.
#ifndef WHR_TESTS_MOCK_H
#define WHR_TESTS_MOCK_H

#include <dlfcn.h>
#include <stdlib.h>
#include <wherry/plugin.h>

#define MOCK_BACKLOG 4096
#define MOCK_UNLIMITED SIZE_MAX

typedef enum mock_type {
  MOCK_CONTEXT,
  MOCK_ALLOCATION,
  MOCK_PROGRAM,
  MOCK_KERNEL,
  MOCK_STREAM,
  MOCK_EVENT,
  MOCK_TYPE_COUNT ///< to `live`, all of them
} mock_type;

#define MOCK_ENTRIES(X)                                                                            \
  X(CONTEXT_CREATE, context_create)                                                                \
  X(CONTEXT_DESTROY, context_destroy)                                                              \
  X(MEMORY_ALLOC, memory_alloc)                                                                    \
  X(MEMORY_FREE, memory_free)                                                                      \
  X(PROGRAM_BUILD, program_build)                                                                  \
  X(PROGRAM_GET_BINARY, program_get_binary)                                                        \
  X(PROGRAM_DESTROY, program_destroy)                                                              \
  X(KERNEL_CREATE, kernel_create)                                                                  \
  X(KERNEL_SET_ALLOCATIONS, kernel_set_allocations)                                                \
  X(KERNEL_DESTROY, kernel_destroy)                                                                \
  X(STREAM_CREATE, stream_create)                                                                  \
  X(STREAM_DESTROY, stream_destroy)                                                                \
  X(STREAM_LAUNCH, stream_launch)                                                                  \
  X(STREAM_COPY, stream_copy)                                                                      \
  X(STREAM_FILL, stream_fill)                                                                      \
  X(STREAM_MARK, stream_mark)                                                                      \
  X(STREAM_WAIT_EVENT, stream_wait_event)                                                          \
  X(STREAM_FLUSH, stream_flush)                                                                    \
  X(STREAM_FINISH, stream_finish)                                                                  \
  X(EVENT_WAIT, event_wait)                                                                        \
  X(EVENT_QUERY, event_query)                                                                      \
  X(EVENT_GET_TIMES, event_get_times)                                                              \
  X(EVENT_DESTROY, event_destroy)

/// MOCK_CONTEXT_CREATE and so on.
typedef enum mock_entry {
#define MOCK_ENUMERATOR(upper, lower) MOCK_##upper,
  MOCK_ENTRIES(MOCK_ENUMERATOR)
#undef MOCK_ENUMERATOR
      MOCK_ANY_ENTRY ///< for `calls` and `inject`
} mock_entry;

typedef struct mock_control {
  /// Zeroes the counts of calls and violations, and ends every failure, hold, stall, cap and
  /// shuffle.
  void (*reset)(void);

  size_t (*live)(mock_type type);
  /// Of live allocations; of all kinds for WHR_MEMORY_UNKNOWN.
  size_t (*bytes)(whr_memory_kind kind);
  /// Failed ones included.
  size_t (*calls)(mock_entry entry);
  /// Commands submitted and not yet run.
  size_t (*pending)(void);

  size_t (*violations)(void);
  /// "" if there is none. Valid until the calling thread asks again.
  const char *(*last_violation)(void);

  /// Lets `skip` calls of `entry` pass, then fails `count` (or MOCK_UNLIMITED) with `status`.
  /// Entries without a status are not counted. WHR_ERROR_DEVICE_LOST also loses the call's context.
  void (*inject)(mock_entry entry, size_t skip, size_t count, whr_status status);
  /// How many of those failures are still to come.
  size_t (*failures_left)(mock_entry entry);

  /// The newest live context, or NULL. Where a context is asked for below, NULL means all.
  whr_plugin_context *(*newest_context)(void);

  /// While held nothing finishes: queries say no, and waits and `stream_destroy` block. The hold on
  /// all and the hold on one context are separate.
  void (*hold)(whr_plugin_context *context);
  void (*release)(whr_plugin_context *context);
  /// Threads that a hold has blocked.
  size_t (*blocked)(void);
  /// Returns once there are at least `count` of them.
  void (*await_blocked)(size_t count);
  /// Runs all flushed work that is not held, the stream with the newest command first.
  void (*run)(void);
  /// One call in `odds` then runs some commands of any stream, flushed or not. 0 for none.
  void (*shuffle)(uint64_t seed, size_t odds);

  /// The next `count` (or MOCK_UNLIMITED) calls of `entry` stay inside it until `resume`.
  void (*stall)(mock_entry entry, size_t count);
  void (*resume)(mock_entry entry);
  /// Calls that are stalled now: for MOCK_PROGRAM_BUILD, the builds in progress.
  size_t (*stalled)(mock_entry entry);
  /// Returns once there are at least `count` of them.
  void (*await_stalled)(mock_entry entry, size_t count);

  /// Unfinished commands never run, and all but the destroy and free entries give the loss.
  void (*lose)(whr_plugin_context *context);
  /// Lets `skip` more kernels run, and loses the context of the next one.
  void (*lose_at_kernel)(size_t skip);

  /// Past these, calls give WHR_ERROR_OUT_OF_DEVICE_MEMORY. Device and shared memory count.
  void (*cap_memory)(size_t bytes);
  void (*cap_programs)(size_t count);

  /// Native code for device 0 from one module, for the caller to `free`; NULL if out of memory.
  void *(*compile)(const whr_plugin_module *module, size_t *out_size);
} mock_control;

/// The controls of the plugin in WHERRY_TEST_PLUGIN, or NULL if that is not the mock.
static inline const mock_control *mock_open(void) {
  const char *path = getenv("WHERRY_TEST_PLUGIN");
  // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the rig names the plugin
  void *library = path ? dlopen(path, RTLD_NOW) : NULL;
  return library ? (const mock_control *)dlsym(library, "whr_mock_control") : NULL;
}

#endif
