// The objects of the OpenCL plugin, and its entries. Unless it names a lock, a field is constant
// once made, atomic, or used by one thread at a time under the rules of <wherry/plugin.h>.
#ifndef WHR_OPENCL_H
#define WHR_OPENCL_H

#include <CL/cl_icd.h>
#include <wherry/plugin.h>

extern const whr_plugin_host *ocl_host;

/// How a device's memory is reached. Only devices that agree on it can share a context.
typedef enum ocl_memory_model {
  OCL_MEMORY_NONE,
  OCL_MEMORY_COARSE_SVM,
  OCL_MEMORY_FINE_SVM,
  OCL_MEMORY_ATOMIC_SVM, ///< fine-grained, with atomics between host and device
  OCL_MEMORY_USM,
  OCL_MEMORY_MODELS
} ocl_memory_model;

/// The calls whose signatures USM and SVM share.
typedef struct ocl_pointer_calls {
  clSetKernelArgMemPointerINTEL_fn set_argument;
  clEnqueueMemcpyINTEL_fn copy;
  clEnqueueMemFillINTEL_fn fill;
  const char *set_argument_name, *copy_name, *fill_name;
} ocl_pointer_calls;

typedef struct ocl_platform {
  cl_platform_id id;
  cl_version version;
  /// What the runtime sees: a platform for each memory model. They share their strings.
  whr_platform_info infos[OCL_MEMORY_MODELS];

  // Each is NULL if the driver lacks it.
  cl_api_clCreateProgramWithIL create_program_with_il;
  cl_api_clGetKernelSubGroupInfo get_sub_group_info;
  struct {
    clHostMemAllocINTEL_fn alloc_host;
    clDeviceMemAllocINTEL_fn alloc_device;
    clSharedMemAllocINTEL_fn alloc_shared;
    clMemFreeINTEL_fn free; ///< set only if all the others are
    ocl_pointer_calls calls;
  } usm;
} ocl_platform;

#define OCL_WARP_SIZE 32

struct whr_plugin_device {
  whr_plugin_device_desc desc;
  whr_device_info info;
  const ocl_platform *platform;
  cl_device_id id;
  ocl_memory_model memory;
  cl_version language; ///< the newest OpenCL C
  bool nvidia;         ///< NVIDIA's own driver
  bool pocl;
  bool borrows_waiters; ///< a thread in clWaitForEvents is put to work, on later commands too
  char architecture[16];
  char unusable[256];
  whr_plugin_device *next_made; ///< keeps the sub-devices reachable
};

struct whr_plugin_context {
  cl_context handle;
  const ocl_platform *platform;
  ocl_memory_model memory;
  ocl_pointer_calls calls;
  /// A pointer argument may be the end of an allocation, and OpenCL takes only one that is inside.
  /// So allocations below this size get one more byte. 0 for drivers that are known not to mind.
  uint64_t pad_below;
  size_t device_count;
  cl_device_id devices[];
};

struct whr_plugin_program {
  cl_program handle;
  const whr_plugin_context *context;
  const whr_plugin_device *device;
  cl_device_id target; ///< see `ocl_context_target`
};

#define OCL_SEVERAL_FEEDERS ((uintptr_t)1)

struct whr_plugin_stream {
  cl_command_queue queue;
  const whr_plugin_context *context;
  /// The only thread that has flushed it, 0 for none, or `OCL_SEVERAL_FEEDERS`. Atomic, as
  /// `stream_finish` reads it while others submit.
  _Atomic uintptr_t feeder;
  bool unordered; ///< the program made the queue, out of order
  bool borrows_waiters;
  _Atomic uintptr_t tail; ///< see wait.h
  /// Guarded by the lock in wait.c.
  struct {
    whr_plugin_stream *_Atomic next, *_Atomic *link; ///< `link` is NULL while it is not listed
    cl_event gate;
    bool exposed;
  } busy;
};

// A `whr_plugin_event *` is the `cl_event` itself, so an event costs the plugin no allocation.

/// A device that is not described yet. NULL if host memory ran out.
whr_plugin_device *ocl_device_create(const ocl_platform *platform, cl_device_id id);

/// The known platform with this id, or NULL.
const ocl_platform *ocl_platform_find(cl_platform_id id);

/// NULL for a root device.
cl_device_id ocl_device_parent(cl_device_id id);

/// The device to name in a call on `context`. OpenCL does not let a context use a sub-device that
/// it was not made with, so for such a one this is its nearest ancestor there.
cl_device_id ocl_context_target(const whr_plugin_context *context, const whr_plugin_device *device);

/// Fills in `device`, whose `id` and `platform` are set. One that cannot be used gets the reason.
void ocl_device_describe(whr_plugin_device *device);

/// Adds the facts that only users ask for. The features must have been read.
void ocl_device_read_details(whr_plugin_device *device, cl_version version);

/// Whether `event` may be of a device with `borrows_waiters`.
bool ocl_event_borrows_waiters(cl_event event);

/// Fails with why the loader found no platform, and what to do about it.
whr_status ocl_fail_no_platform(cl_int code);

whr_status ocl_context_create(size_t device_count, whr_plugin_device *const *devices,
                              whr_plugin_context **out_context);
void ocl_context_destroy(whr_plugin_context *context);
whr_status ocl_memory_alloc(whr_plugin_context *context, whr_plugin_device *device,
                            whr_memory_kind kind, size_t size, void **out_pointer);
void ocl_memory_free(whr_plugin_context *context, void *pointer);

whr_status ocl_program_build(whr_plugin_context *context, whr_plugin_device *device,
                             const whr_plugin_build *build, whr_plugin_program **out_program,
                             size_t *out_size);
whr_status ocl_program_get_binary(whr_plugin_program *program, void **out_data, size_t *out_size);
whr_status ocl_program_get_log(whr_plugin_program *program, char **out_log);
void ocl_program_destroy(whr_plugin_program *program);

whr_status ocl_kernel_create(whr_plugin_program *program, const char *name,
                             whr_plugin_kernel **out_kernel, whr_plugin_kernel_info *out_info);
whr_status ocl_kernel_set_allocations(whr_plugin_kernel *kernel, size_t count,
                                      void *const *pointers);
void ocl_kernel_destroy(whr_plugin_kernel *kernel);
whr_status ocl_stream_launch(whr_plugin_stream *stream, whr_plugin_kernel *kernel,
                             const whr_range *range, const whr_arg *args,
                             whr_plugin_event **out_event);

whr_status ocl_stream_create(whr_plugin_context *context, whr_plugin_device *device, uint64_t flags,
                             whr_plugin_stream **out_stream);
void ocl_stream_destroy(whr_plugin_stream *stream);
whr_status ocl_stream_copy(whr_plugin_stream *stream, void *destination, const void *source,
                           size_t size, whr_plugin_event **out_event);
whr_status ocl_stream_fill(whr_plugin_stream *stream, void *destination, const void *pattern,
                           size_t pattern_size, size_t size, whr_plugin_event **out_event);
whr_status ocl_stream_mark(whr_plugin_stream *stream, whr_plugin_event **out_event);
whr_status ocl_stream_wait_event(whr_plugin_stream *stream, whr_plugin_event *event);
whr_status ocl_stream_flush(whr_plugin_stream *stream);
whr_status ocl_stream_finish(whr_plugin_stream *stream);

whr_status ocl_event_wait(whr_plugin_event *event);
whr_status ocl_event_query(whr_plugin_event *event, bool *out_finished);
whr_status ocl_event_get_times(whr_plugin_event *event, whr_plugin_times *out_times);
void ocl_event_destroy(whr_plugin_event *event);

whr_status ocl_device_partition(whr_plugin_device *device, const whr_partition *how,
                                const whr_plugin_device_desc ***out_devices, size_t *out_count);
whr_status ocl_device_import(void *handle, const whr_plugin_device_desc **out_device,
                             void **out_parent);
/// Adds how the device can be split, and how it was.
void ocl_device_read_partitions(whr_plugin_device *device);

cl_kernel ocl_kernel_handle(const whr_plugin_kernel *kernel);
whr_status ocl_native_get(whr_native_kind kind, void *object, void **out_handle);
whr_status ocl_native_retain(whr_native_kind kind, void *handle);
void ocl_native_release(whr_native_kind kind, void *handle);
whr_status ocl_native_describe(whr_native_kind kind, void *handle, whr_plugin_native_info *info);
whr_status ocl_native_get_code(whr_plugin_context *context, whr_native_kind kind, void *handle,
                               whr_plugin_native_code *out_code);
whr_status ocl_stream_fence(whr_plugin_stream *stream);
whr_status ocl_context_import(void *handle, bool owned, size_t device_count,
                              whr_plugin_device *const *devices, whr_plugin_context **out_context);
whr_status ocl_stream_import(whr_plugin_context *context, whr_plugin_device *device, uint64_t flags,
                             void *handle, bool owned, whr_plugin_stream **out_stream);
whr_status ocl_event_import(whr_plugin_context *context, void *handle, bool owned,
                            whr_plugin_event **out_event);
whr_status ocl_native_memory_get_size(whr_plugin_context *context, void *handle, size_t *out_size);
whr_status ocl_native_memory_copy(whr_plugin_context *context, whr_plugin_device *device,
                                  void *handle, void *pointer, size_t size, bool to_native);
void ocl_native_memory_release(whr_plugin_context *context, void *handle);
whr_status ocl_native_memory_create(whr_plugin_context *context, size_t size, void **out_handle);

#endif
