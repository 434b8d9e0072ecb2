// Kernels: who is setting their arguments, and whether the driver was told of all that they reach.
#include "strict.h"

#include <pthread.h>

/// An address, and the allocation that it meant when the driver was given it (0 for none).
typedef struct reference {
  const void *address;
  uint64_t serial;
} reference;

typedef struct argument {
  reference pointer;
  size_t word_count;
  void **words; ///< of a by-value argument: any of them may be a pointer
} argument;

typedef struct kernel {
  bool claimed; ///< `setter` has set an argument and has not enqueued yet
  pthread_t setter;
  bool indirect[MEMORY_USM_SHARED + 1];
  size_t listed_count;
  reference *listed;
  cl_uint argument_count;
  argument arguments[];
} kernel;

static void drop_kernel(void *state) {
  kernel *record = state;
  for (cl_uint i = 0; i < record->argument_count; i++) free(record->arguments[i].words);
  free(record->listed);
  free(record);
}

static cl_kernel CL_API_CALL create_kernel(cl_program program, const char *name, cl_int *code) {
  cl_kernel handle = driver.clCreateKernel(program, name, code);
  if (!handle) return NULL;
  cl_uint count = 0;
  driver.clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
  kernel *record = strict_alloc(sizeof *record + count * sizeof *record->arguments);
  record->argument_count = count;
  object_add(OBJECT_KERNEL, handle, record, drop_kernel);
  return handle;
}

/// With the lock held. NULL if the kernel is not live.
static kernel *enter(cl_kernel handle) {
  const object *found = object_find(OBJECT_KERNEL, handle);
  kernel *record = found ? found->state : NULL;
  if (record && record->claimed && !pthread_equal(record->setter, pthread_self()))
    violation("two threads are in kernel %p between set and enqueue", (void *)handle);
  return record;
}

void kernel_give_up(cl_kernel handle) {
  strict_lock();
  kernel *record = enter(handle);
  if (record) record->claimed = false;
  strict_unlock();
}

static reference refer(const void *address) {
  const allocation *memory = allocation_at(address);
  if (address && !memory) violation("a kernel is given %p, which is in no allocation", address);
  return (reference){address, memory ? memory->serial : 0};
}

/// Gives the emptied slot, or NULL if the driver refused: then the thread gives the launch up.
static argument *note_argument(kernel *record, cl_uint index, cl_int code) {
  if (!record) return NULL;
  record->claimed = code == CL_SUCCESS;
  record->setter = pthread_self();
  if (code != CL_SUCCESS || index >= record->argument_count) return NULL;
  argument *slot = &record->arguments[index];
  free(slot->words);
  *slot = (argument){0};
  return slot;
}

static cl_int CL_API_CALL set_value(cl_kernel handle, cl_uint index, size_t size,
                                    const void *value) {
  strict_lock();
  kernel *record = enter(handle);
  cl_int code = record ? driver.clSetKernelArg(handle, index, size, value) : CL_INVALID_KERNEL;
  argument *slot = note_argument(record, index, code);
  if (slot && value && size >= sizeof(void *)) {
    slot->word_count = size / sizeof(void *);
    slot->words = memcpy(strict_alloc(size), value, size);
  }
  strict_unlock();
  return code;
}

static cl_int set_pointer(clSetKernelArgMemPointerINTEL_fn call, cl_kernel handle, cl_uint index,
                          const void *pointer) {
  strict_lock();
  kernel *record = enter(handle);
  cl_int code = record ? call(handle, index, pointer) : CL_INVALID_KERNEL;
  argument *slot = note_argument(record, index, code);
  if (slot) slot->pointer = refer(pointer);
  strict_unlock();
  return code;
}

static cl_int CL_API_CALL set_svm_pointer(cl_kernel handle, cl_uint index, const void *pointer) {
  return set_pointer(driver.clSetKernelArgSVMPointer, handle, index, pointer);
}

static cl_int CL_API_CALL set_usm_pointer(cl_kernel handle, cl_uint index, const void *pointer) {
  return set_pointer(driver_usm.clSetKernelArgMemPointerINTEL, handle, index, pointer);
}

static void note_exec_info(kernel *record, cl_kernel_exec_info parameter, size_t size,
                           const void *value) {
  memory_kind kind;
  switch (parameter) {
  case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL: kind = MEMORY_USM_HOST; break;
  case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL: kind = MEMORY_USM_DEVICE; break;
  case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL: kind = MEMORY_USM_SHARED; break;
  case CL_KERNEL_EXEC_INFO_SVM_PTRS:
    free(record->listed);
    record->listed_count = size / sizeof(void *);
    record->listed = strict_alloc(record->listed_count * sizeof *record->listed);
    for (size_t i = 0; i < record->listed_count; i++)
      record->listed[i] = refer(((void *const *)value)[i]);
    return;
  default: return;
  }
  record->indirect[kind] = *(const cl_bool *)value;
}

static cl_int CL_API_CALL set_exec_info(cl_kernel handle, cl_kernel_exec_info parameter,
                                        size_t size, const void *value) {
  if (strict_personality != PERSONALITY_NATIVE &&
      (parameter != CL_KERNEL_EXEC_INFO_SVM_PTRS || !size))
    return CL_INVALID_VALUE;
  strict_lock();
  kernel *record = enter(handle);
  cl_int code =
      record ? driver.clSetKernelExecInfo(handle, parameter, size, value) : CL_INVALID_KERNEL;
  if (code == CL_SUCCESS) note_exec_info(record, parameter, size, value);
  strict_unlock();
  return code;
}

/// False if the reference has gone stale.
static bool touch_reference(command *work, reference given, bool used, const char *what) {
  if (!given.serial) return true;
  allocation *memory = allocation_at(given.address);
  if (!memory || memory->serial != given.serial) {
    violation("a kernel's %s names %p, which was freed after it was set", what, given.address);
    return false;
  }
  command_touch(work, memory, used);
  return true;
}

static bool may_reach(const kernel *record, const allocation *memory) {
  if (memory->kind <= MEMORY_USM_SHARED && record->indirect[memory->kind]) return true;
  for (size_t i = 0; i < record->listed_count; i++)
    if (record->listed[i].serial == memory->serial) return true;
  for (cl_uint i = 0; i < record->argument_count; i++)
    if (record->arguments[i].pointer.serial == memory->serial) return true;
  return false;
}

static void touch_inner_pointers(command *work, const kernel *record, cl_uint index) {
  const argument *slot = &record->arguments[index];
  for (size_t i = 0; i < slot->word_count; i++) {
    allocation *memory = allocation_at(slot->words[i]);
    if (memory && !may_reach(record, memory))
      violation("argument %u holds the pointer %p, but the kernel has no %s for it", index,
                slot->words[i],
                memory->kind <= MEMORY_USM_SHARED ? "indirect-access flag" : "SVM_PTRS entry");
    command_touch(work, memory, true);
  }
}

/// False if the driver would be given freed memory.
static bool touch_all(command *work, const kernel *record) {
  bool live = true;
  if (record->indirect[MEMORY_USM_DEVICE]) command_reach_device_memory(work);
  for (size_t i = 0; i < record->listed_count; i++)
    live &= touch_reference(work, record->listed[i], false, "SVM_PTRS list");
  for (cl_uint i = 0; i < record->argument_count; i++) {
    live &= touch_reference(work, record->arguments[i].pointer, true, "pointer argument");
    touch_inner_pointers(work, record, i);
  }
  return live;
}

static cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel handle, cl_uint dimensions,
                                 const size_t *offset, const size_t *global, const size_t *local,
                                 cl_uint wait_count, const cl_event *waits, cl_event *event) {
  command *work = command_begin(queue, wait_count, waits);
  kernel *record = enter(handle);
  if (!record) return command_end(work, CL_INVALID_KERNEL, event);
  record->claimed = false;
  if (!touch_all(work, record)) return command_end(work, CL_INVALID_KERNEL_ARGS, event);
  return command_end(work,
                     driver.clEnqueueNDRangeKernel(queue, handle, dimensions, offset, global, local,
                                                   wait_count, waits, event),
                     event);
}

void wrap_kernels(cl_icd_dispatch *table) {
  table->clCreateKernel = create_kernel;
  table->clSetKernelArg = set_value;
  table->clSetKernelArgSVMPointer = set_svm_pointer;
  table->clSetKernelExecInfo = set_exec_info;
  table->clEnqueueNDRangeKernel = launch;
  strict_usm.clSetKernelArgMemPointerINTEL = set_usm_pointer;
}
