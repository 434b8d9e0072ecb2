/// The driver's own handles, out of Wherry's objects and into them.
///
///               opencl             level_zero                 cuda
///     platform  cl_platform_id     ze_driver_handle_t         NULL
///     device    cl_device_id       ze_device_handle_t         CUdevice, cast to a pointer
///     context   cl_context         ze_context_handle_t        CUcontext
///     queue     cl_command_queue   ze_command_list_handle_t   CUstream
///     event     cl_event           ze_event_handle_t          CUevent
///     bundle    cl_program         ze_module_handle_t         CUmodule
///     kernel    cl_kernel          ze_kernel_handle_t         CUfunction
///     memory    cl_mem             a pointer                  a pointer
///
/// A back end that lacks one of these calls gives `WHR_ERROR_UNSUPPORTED`. Wherry cannot tell a
/// dead or mistyped handle from a good one.
#ifndef WHERRY_NATIVE_H
#define WHERRY_NATIVE_H

#include <wherry/bundle.h>

typedef enum whr_native_flags {
  /// Out: the caller gets a reference of its own, if the driver counts them as OpenCL does. Without
  /// that, the handle is lent for as long as the object lives.
  WHR_NATIVE_RETAIN = 1 << 0,
  /// In: if the call succeeds, the object destroys the handle when it ends, or releases the
  /// caller's reference. Without that, the object takes a reference of its own if the driver counts
  /// them, and otherwise the caller keeps the handle alive for as long as the object lives.
  WHR_NATIVE_TRANSFER = 1 << 1
} whr_native_flags;

WHR_API whr_status whr_platform_get_native(whr_platform *platform, void **out_handle);
WHR_API whr_status whr_device_get_native(whr_device *device, uint64_t flags, void **out_handle);
WHR_API whr_status whr_context_get_native(whr_context *context, uint64_t flags, void **out_handle);

/// Shares the queue with the caller from now on. Work on the handle follows the commands submitted
/// before it and precedes those submitted after it, and `whr_queue_wait` covers it. An out-of-order
/// queue then runs its device commands in order. The exception is what waits on the host: a host
/// task, and a command behind one, behind a mapped buffer or behind another context's work. To keep
/// its place, a copy from ordinary host memory may wait for earlier copies to such memory.
///
/// In a host task of `queue` it shares nothing, and lends the handle to the task: the task's event
/// then finishes when the work that it has put there has.
WHR_API whr_status whr_queue_get_native(whr_queue *queue, uint64_t flags, void **out_handle);

/// If the command waits on the host, this waits until the driver has it, or a host task has run.
/// The handle for a command that has finished may cover later commands of its queue too.
WHR_API whr_status whr_event_get_native(whr_event *event, uint64_t flags, void **out_handle);

/// Lists the programs of an executable bundle, as `whr_device_list` does devices. With
/// `WHR_NATIVE_RETAIN`, those that are stored are retained.
WHR_API whr_status whr_bundle_get_native(whr_bundle *bundle, uint64_t flags, size_t capacity,
                                         void **out_handles, size_t *out_count);

/// For a kernel of an executable bundle, on `device` or on the first that has it. Wherry does not
/// launch this very handle, so its arguments are the caller's to set.
WHR_API whr_status whr_kernel_get_native(whr_kernel *kernel, whr_device *device, uint64_t flags,
                                         void **out_handle);

/// For a host task of `queue` only: lends it `size` bytes of the context's memory in the form that
/// the driver's libraries take. A `cl_mem` is a copy, which with `writes` is copied back when the
/// task's work has finished. The same bytes give the same handle.
WHR_API whr_status whr_queue_get_native_memory(whr_queue *queue, void *pointer, size_t size,
                                               bool writes, void **out_handle);

typedef struct whr_native_desc {
  size_t struct_size;
  void *handle;
  uint64_t flags; ///< `whr_native_flags`
  /// A context's devices, or a queue's one. With 0 the driver is asked, which Level Zero cannot be:
  /// there a queue is on its context's only device.
  size_t device_count;
  whr_device *const *devices;
  uint64_t queue_flags; ///< a queue's `whr_queue_flags`, beside those that the driver reports
} whr_native_desc;

/// These find what `whr_platform_list` and `whr_device_list` have, or a sub-device of that, which
/// then lasts as long as the process.
WHR_API whr_status whr_platform_import(const char *backend, void *handle,
                                       whr_platform **out_platform);
WHR_API whr_status whr_device_import(const char *backend, void *handle, whr_device **out_device);

/// Without a transfer, the handle of a live context that has the devices gives that very context,
/// retained, so that its memory is known.
WHR_API whr_status whr_context_import(const char *backend, const whr_native_desc *desc,
                                      whr_context **out_context);

/// The queue is shared as by `whr_queue_get_native`, and its end waits for its commands. It lives
/// as long as its events do, and as the buffers that its commands used last.
WHR_API whr_status whr_queue_import(whr_context *context, const whr_native_desc *desc,
                                    whr_queue **out_queue);

/// Commands of the context wait for the event on the device. It has a queue of its own, and no
/// profile.
WHR_API whr_status whr_event_import(whr_context *context, const whr_native_desc *desc,
                                    whr_event **out_event);

/// For OpenCL. These build the source or SPIR-V of the `cl_program` again, with its options, so a
/// program that has neither is `WHR_ERROR_UNSUPPORTED`, and arguments that were set on a
/// `cl_kernel` are not seen. `state` must not be behind the program's own.
WHR_API whr_status whr_bundle_import(whr_context *context, const whr_native_desc *desc,
                                     whr_bundle_state state, whr_bundle **out_bundle);
WHR_API whr_status whr_kernel_import(whr_context *context, const whr_native_desc *desc,
                                     whr_kernel **out_kernel);

/// Memory that the program got from the driver. Kernels do not reach it: its contents are copied.
typedef struct whr_native_memory whr_native_memory;

/// It keeps the context alive.
WHR_API whr_status whr_native_memory_import(whr_context *context, const whr_native_desc *desc,
                                            whr_native_memory **out_memory, size_t *out_size);
WHR_API whr_status whr_native_memory_get_native(whr_native_memory *memory, uint64_t flags,
                                                void **out_handle);

/// These copy all of it at once, in no queue's order, and wait. The other side is as in
/// `whr_queue_copy`.
WHR_API whr_status whr_native_memory_read(whr_native_memory *memory, void *destination);
WHR_API whr_status whr_native_memory_write(whr_native_memory *memory, const void *source);

/// Accepts NULL.
WHR_API void whr_native_memory_destroy(whr_native_memory *memory);

#endif
