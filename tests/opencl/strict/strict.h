// An OpenCL layer that reports what CPU drivers forgive and GPUs punish. It wraps the calls that
// the plugin makes, on in-order queues. docs/opencl.md lists its checks.
//
// A command counts as finished only once the program has *seen* it finish, so no check depends on
// timing. One recursive lock guards every record, and is never held across a wait.
#ifndef WHR_TESTS_STRICT_H
#define WHR_TESTS_STRICT_H

#include "../answer.h"

#include <CL/cl_layer.h>
#include <stdbool.h>
#include <stdint.h>
#include <uthash.h>

/// The next layer, or the driver.
extern cl_icd_dispatch driver;

/// The driver's USM calls, once the program has asked for them.
typedef struct usm_calls {
  clHostMemAllocINTEL_fn clHostMemAllocINTEL;
  clDeviceMemAllocINTEL_fn clDeviceMemAllocINTEL;
  clSharedMemAllocINTEL_fn clSharedMemAllocINTEL;
  clMemFreeINTEL_fn clMemFreeINTEL;
  clSetKernelArgMemPointerINTEL_fn clSetKernelArgMemPointerINTEL;
  clEnqueueMemcpyINTEL_fn clEnqueueMemcpyINTEL;
  clEnqueueMemFillINTEL_fn clEnqueueMemFillINTEL;
} usm_calls;
extern usm_calls driver_usm, strict_usm;

typedef enum personality {
  PERSONALITY_NATIVE,   ///< the driver as it is
  PERSONALITY_DISCRETE, ///< a GPU like NVIDIA's: coarse SVM only, and no SPIR-V
  PERSONALITY_NO_SVM    ///< the same without any SVM
} personality;
extern personality strict_personality;

void strict_lock(void);
void strict_unlock(void);

/// Prints the line that fails the test.
void violation(const char *format, ...) __attribute__((format(printf, 1, 2)));

/// Zeroed memory. The layer cannot check anything without its records, so failure aborts.
void *strict_alloc(size_t size);

// ---- Objects (object.c)

typedef enum object_type {
  OBJECT_CONTEXT,
  OBJECT_QUEUE,
  OBJECT_PROGRAM,
  OBJECT_KERNEL,
  OBJECT_EVENT,
  OBJECT_TYPES
} object_type;

/// A handle of which the program holds references.
typedef struct object {
  void *handle;
  object_type type;
  size_t references;
  void *state;
  void (*drop)(void *state);
  UT_hash_handle hh;
} object;

/// Does nothing with a NULL `handle`. `drop` gets `state` at the last release.
void object_add(object_type type, void *handle, void *state, void (*drop)(void *state));

/// With the lock held. Reports a handle that is not live, and gives NULL for it.
object *object_find(object_type type, void *handle);

void objects_report_leaks(void);

// ---- Memory (memory.c)

typedef enum memory_kind {
  MEMORY_USM_HOST,
  MEMORY_USM_DEVICE,
  MEMORY_USM_SHARED,
  MEMORY_SVM_COARSE,
  MEMORY_SVM_FINE
} memory_kind;

typedef struct allocation {
  char *start;
  size_t size;
  memory_kind kind;
  uint64_t serial;     ///< tells it from a later allocation at the same address
  void *driver_base;   ///< before `start` if it is guarded
  size_t guarded_size; ///< whole pages that the host must not touch, or 0
  bool closed;         ///< they are protected now
  bool freed;          ///< the record lives on for `reachers`
  size_t reachers;     ///< unfinished commands that may touch it
  size_t users;        ///< those of them that were given its address
  struct allocation *prev, *next;
} allocation;

// These need the lock.

/// One past the end counts as inside.
allocation *allocation_at(const void *pointer);
void allocation_enter(allocation *memory, bool used);
void allocation_leave(allocation *memory, bool used);
/// For a kernel with the indirect-access flag for device memory.
void device_memory_enter(void);
void device_memory_leave(void);
void memory_report_leaks(void);

// ---- Commands (queue.c)

typedef struct command command;

/// Takes the lock, which `command_end` gives back. Call the driver between the two.
command *command_begin(cl_command_queue handle, cl_uint wait_count, const cl_event *waits);
/// Accepts NULL. `used` is false if the command merely has the right to touch it.
void command_touch(command *work, allocation *memory, bool used);
void command_reach_device_memory(command *work);
/// Returns the driver's `code`.
cl_int command_end(command *work, cl_int code, const cl_event *event);

/// The calling thread will not launch with the arguments that it has set (kernel.c).
void kernel_give_up(cl_kernel handle);

// Each puts its wrappers into the layer's table, and into `strict_usm`.
void wrap_objects(cl_icd_dispatch *table);
void wrap_memory(cl_icd_dispatch *table);
void wrap_queues(cl_icd_dispatch *table);
void wrap_kernels(cl_icd_dispatch *table);
void wrap_personality(cl_icd_dispatch *table);
void wrap_faults(cl_icd_dispatch *table);

#endif
