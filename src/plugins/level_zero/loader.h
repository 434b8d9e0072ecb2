// The Level Zero loader, opened at run time, and the errors that come from it.
#ifndef WHERRY_LEVEL_ZERO_LOADER_H
#define WHERRY_LEVEL_ZERO_LOADER_H

#include <level_zero/ze_api.h>
#include <stdatomic.h>
#include <wherry/plugin.h>

// All of these are in API 1.1. What is newer is declared where it is used.
#define LZ_FUNCTIONS(X)                                                                            \
  X(zeCommandListAppendBarrier)                                                                    \
  X(zeCommandListAppendLaunchKernel)                                                               \
  X(zeCommandListAppendMemoryCopy)                                                                 \
  X(zeCommandListAppendMemoryFill)                                                                 \
  X(zeCommandListClose)                                                                            \
  X(zeCommandListCreate)                                                                           \
  X(zeCommandListCreateImmediate)                                                                  \
  X(zeCommandListDestroy)                                                                          \
  X(zeCommandListReset)                                                                            \
  X(zeCommandQueueCreate)                                                                          \
  X(zeCommandQueueDestroy)                                                                         \
  X(zeCommandQueueExecuteCommandLists)                                                             \
  X(zeContextCreate)                                                                               \
  X(zeContextDestroy)                                                                              \
  X(zeContextGetStatus)                                                                            \
  X(zeDeviceCanAccessPeer)                                                                         \
  X(zeDeviceGet)                                                                                   \
  X(zeDeviceGetCacheProperties)                                                                    \
  X(zeDeviceGetCommandQueueGroupProperties)                                                        \
  X(zeDeviceGetComputeProperties)                                                                  \
  X(zeDeviceGetGlobalTimestamps)                                                                   \
  X(zeDeviceGetMemoryAccessProperties)                                                             \
  X(zeDeviceGetMemoryProperties)                                                                   \
  X(zeDeviceGetModuleProperties)                                                                   \
  X(zeDeviceGetProperties)                                                                         \
  X(zeDeviceGetSubDevices)                                                                         \
  X(zeDriverGet)                                                                                   \
  X(zeDriverGetApiVersion)                                                                         \
  X(zeDriverGetExtensionProperties)                                                                \
  X(zeDriverGetProperties)                                                                         \
  X(zeEventCreate)                                                                                 \
  X(zeEventDestroy)                                                                                \
  X(zeEventHostReset)                                                                              \
  X(zeEventHostSynchronize)                                                                        \
  X(zeEventPoolCreate)                                                                             \
  X(zeEventPoolDestroy)                                                                            \
  X(zeEventQueryKernelTimestamp)                                                                   \
  X(zeEventQueryStatus)                                                                            \
  X(zeFenceCreate)                                                                                 \
  X(zeFenceDestroy)                                                                                \
  X(zeFenceHostSynchronize)                                                                        \
  X(zeFenceReset)                                                                                  \
  X(zeInit)                                                                                        \
  X(zeKernelCreate)                                                                                \
  X(zeKernelDestroy)                                                                               \
  X(zeKernelGetProperties)                                                                         \
  X(zeKernelSetArgumentValue)                                                                      \
  X(zeKernelSetGlobalOffsetExp)                                                                    \
  X(zeKernelSetGroupSize)                                                                          \
  X(zeKernelSetIndirectAccess)                                                                     \
  X(zeKernelSuggestGroupSize)                                                                      \
  X(zeMemAllocDevice)                                                                              \
  X(zeMemAllocHost)                                                                                \
  X(zeMemAllocShared)                                                                              \
  X(zeMemFree)                                                                                     \
  X(zeMemGetAddressRange)                                                                          \
  X(zeMemGetAllocProperties)                                                                       \
  X(zeModuleBuildLogDestroy)                                                                       \
  X(zeModuleBuildLogGetString)                                                                     \
  X(zeModuleCreate)                                                                                \
  X(zeModuleDestroy)                                                                               \
  X(zeModuleDynamicLink)                                                                           \
  X(zeModuleGetNativeBinary)                                                                       \
  X(zeModuleGetProperties)

typedef struct lz_loader {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name being declared
#define LZ_DECLARE(name) __typeof__(name) *name;
  LZ_FUNCTIONS(LZ_DECLARE)
#undef LZ_DECLARE
  atomic_bool gone; // the process is exiting, and the loader or its drivers may be torn down
} lz_loader;

#define LZ_HIDDEN __attribute__((visibility("hidden")))
#define LZ_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

extern LZ_HIDDEN lz_loader lz;
extern LZ_HIDDEN const whr_plugin_host *lz_host;

static inline bool lz_gone(void) { return atomic_load_explicit(&lz.gone, memory_order_relaxed); }

/// Calls the loader unless it has gone.
#define LZ_CALL(name, ...) (lz_gone() ? ZE_RESULT_ERROR_UNINITIALIZED : lz.name(__VA_ARGS__))

/// The same, giving a `whr_status` and the message.
#define LZ_CHECK(name, ...) lz_check(#name, LZ_CALL(name, __VA_ARGS__))

/// For calls that release something, whose failure can only be logged.
#define LZ_RELEASE(name, ...) lz_log_failure(#name, LZ_CALL(name, __VA_ARGS__))

/// Opens the loader and starts the GPU drivers. The caller frees `*out_drivers`.
whr_status lz_loader_start(uint32_t *out_count, ze_driver_handle_t **out_drivers);

/// Makes the calls in `lz` safe for the loader's lifetime checker.
void lz_loader_lock_calls(void);

/// Whether the environment turns on this switch of the loader.
bool lz_loader_has(const char *variable);

const char *lz_result_name(ze_result_t result);
whr_status lz_result_status(ze_result_t result);

__attribute__((cold)) whr_status lz_fail(const char *call, ze_result_t result);
void lz_log_failure(const char *call, ze_result_t result);

/// Tells the compiler and the analyser that `host->fail` gives back the failure that it was given.
static inline whr_status lz_failure(whr_status status) {
  if (status == WHR_OK) __builtin_unreachable();
  return status;
}

static inline whr_status lz_check(const char *call, ze_result_t result) {
  return result == ZE_RESULT_SUCCESS ? WHR_OK : lz_failure(lz_fail(call, result));
}

static inline whr_status lz_out_of_memory(const char *what) {
  return lz_failure(lz_host->fail(WHR_ERROR_OUT_OF_HOST_MEMORY, "out of host memory for %s", what));
}

static inline uint64_t lz_min(uint64_t a, uint64_t b) { return a < b ? a : b; }

#endif
