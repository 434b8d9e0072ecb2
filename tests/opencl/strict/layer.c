// The layer's entry points, and its report.
#include "strict.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

cl_icd_dispatch driver;
usm_calls driver_usm, strict_usm;

static cl_icd_dispatch table;
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pid_t owner;

void strict_lock(void) { pthread_mutex_lock(&lock); }
void strict_unlock(void) { pthread_mutex_unlock(&lock); }

/// A forked child's thread has another id, so it cannot unlock.
static void reset_lock(void) { lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; }

void violation(const char *format, ...) {
  char text[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  dprintf(STDERR_FILENO, "strict OpenCL violation: %s\n", text);
}

void *strict_alloc(size_t size) {
  void *memory = calloc(1, size ? size : 1);
  if (!memory) abort();
  return memory;
}

static void *CL_API_CALL get_extension_function(cl_platform_id platform, const char *name) {
  void *function = driver.clGetExtensionFunctionAddressForPlatform(platform, name);
  if (!function) return NULL;
#define WRAP(call)                                                                                 \
  if (strcmp(name, #call) == 0) {                                                                  \
    driver_usm.call = (call##_fn)function;                                                         \
    return strict_personality == PERSONALITY_NATIVE ? (void *)strict_usm.call : NULL;              \
  }
  WRAP(clHostMemAllocINTEL)
  WRAP(clDeviceMemAllocINTEL)
  WRAP(clSharedMemAllocINTEL)
  WRAP(clMemFreeINTEL)
  WRAP(clSetKernelArgMemPointerINTEL)
  WRAP(clEnqueueMemcpyINTEL)
  WRAP(clEnqueueMemFillINTEL)
  return function;
}

static void report_leaks(int status, void *unused) {
  (void)status, (void)unused;
  strict_lock();
  objects_report_leaks();
  memory_report_leaks();
  strict_unlock();
}

/// Other libraries' destructors may still release objects. A handler that is registered now, and
/// tied to no library, runs after them all. A forked child answers for none of its parent's
/// objects.
__attribute__((destructor)) static void schedule_leak_report(void) {
  if (owner == getpid()) on_exit(report_leaks, NULL);
}

EXPORT cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                         void *param_value, size_t *param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  return answer(&version, sizeof version, param_value_size, param_value, param_value_size_ret);
}

EXPORT cl_int CL_API_CALL clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                      cl_uint *num_entries_ret,
                                      const cl_icd_dispatch **layer_dispatch_ret) {
  const cl_uint count = sizeof table / sizeof(void *);
  if (num_entries < count) return CL_INVALID_VALUE;
  table = driver = *target_dispatch;
  owner = getpid();
  pthread_atfork(strict_lock, strict_unlock, reset_lock);
  table.clGetExtensionFunctionAddressForPlatform = get_extension_function;
  wrap_objects(&table);
  wrap_memory(&table);
  wrap_queues(&table);
  wrap_kernels(&table);
  wrap_personality(&table);
  wrap_faults(&table);
  *num_entries_ret = count;
  *layer_dispatch_ret = &table;
  return CL_SUCCESS;
}
