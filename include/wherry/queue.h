/// Queues, and the commands that they take.
///
/// Every command ends in the same three parameters. It starts once the `dep_count` events of
/// `deps` have finished; they may come from any queue of any context. If `out_event` is not NULL
/// it gets an event that the caller releases. No command waits on the calling thread, unless the
/// queue is shared with the program; see native.h.
#ifndef WHERRY_QUEUE_H
#define WHERRY_QUEUE_H

#include <wherry/status.h>

typedef enum whr_queue_flags {
  WHR_QUEUE_OUT_OF_ORDER = 1 << 0, ///< only dependencies and barriers order its commands
  WHR_QUEUE_PROFILING = 1 << 1
} whr_queue_flags;

typedef struct whr_queue_desc {
  size_t struct_size;
  whr_device *device; ///< may be NULL in a context of one device
  uint64_t flags;     ///< `whr_queue_flags`
} whr_queue_desc;

typedef struct whr_queue_info {
  size_t struct_size;
  whr_context *context; ///< not retained
  whr_device *device;
  uint64_t flags;
} whr_queue_info;

typedef struct whr_launch {
  size_t struct_size;
  whr_kernel *kernel;
  whr_range range;
  size_t arg_count;
  const whr_arg *args;
} whr_launch;

/// Work for a thread of the runtime.
typedef struct whr_host_task {
  size_t struct_size;
  /// Returns NULL, or why it failed: that text is copied, and becomes `WHR_ERROR_HOST_TASK`. It may
  /// block and call Wherry, but must not wait for its own queue or for what follows it.
  /// That is `WHR_ERROR_DEADLOCK` where the queue alone shows it.
  const char *(*run)(void *argument);
  /// Optional. Called once if the submit succeeds, even if `run` is not, and maybe after the task's
  /// event has finished.
  void (*dispose)(void *argument);
  void *argument;
} whr_host_task;

static inline whr_arg whr_arg_make(whr_arg_kind kind, size_t size, const void *data) {
  // A size that does not fit stays too large for any kernel, so the launch reports it.
  whr_arg arg = {(uint32_t)kind, size > UINT32_MAX ? UINT32_MAX : (uint32_t)size, data};
  return arg;
}

static inline whr_arg whr_arg_value(const void *value, size_t size) {
  return whr_arg_make(WHR_ARG_VALUE, size, value);
}

/// `pointer` is NULL, or points into memory of the queue's context that its device can reach.
static inline whr_arg whr_arg_pointer(const void *pointer) {
  return whr_arg_make(WHR_ARG_POINTER, 0, pointer);
}

static inline whr_arg whr_arg_local(size_t size) { return whr_arg_make(WHR_ARG_LOCAL, size, NULL); }

WHR_API whr_status whr_queue_create(whr_context *context, const whr_queue_desc *desc,
                                    whr_queue **out_queue);
WHR_API void whr_queue_retain(whr_queue *queue);

/// Submitted commands still run. This does not wait for them, unless it ends the context.
WHR_API void whr_queue_release(whr_queue *queue);

WHR_API whr_status whr_queue_get_info(whr_queue *queue, whr_queue_info *out_info);

/// Attaches a pointer for a layer above, once. `dispose` may be NULL; else it is called, on any
/// thread, when the queue has no handle, no event and no command that waits on the host, or before
/// that if it lies in a library with kernels that is being closed. The same pointer may be attached
/// again to give it a `dispose` that it lacked.
WHR_API whr_status whr_queue_set_user_data(whr_queue *queue, void *data,
                                           void (*dispose)(void *data));

/// Gives NULL if nothing is attached.
WHR_API whr_status whr_queue_get_user_data(whr_queue *queue, void **out_data);

/// Launches a kernel. On a cache miss the calling thread first builds its program. A wrong
/// argument, range or missing feature is refused here, before the driver sees it.
WHR_API whr_status whr_queue_launch(whr_queue *queue, const whr_launch *launch, size_t dep_count,
                                    whr_event *const *deps, whr_event **out_event);

/// Copies `size` bytes. Each side is memory of the context or ordinary host memory, and they must
/// not overlap. Ordinary memory must stay valid until the copy has finished, and the host must
/// neither change the source nor touch the destination before then.
WHR_API whr_status whr_queue_copy(whr_queue *queue, void *destination, const void *source,
                                  size_t size, size_t dep_count, whr_event *const *deps,
                                  whr_event **out_event);

/// Writes `count` copies of a pattern of any size to memory of the context, at any alignment. The
/// pattern is copied before the call returns.
WHR_API whr_status whr_queue_fill(whr_queue *queue, void *destination, const void *pattern,
                                  size_t pattern_size, size_t count, size_t dep_count,
                                  whr_event *const *deps, whr_event **out_event);

/// Runs a task on the host, in its turn like any command. One that blocks holds up only the
/// commands that follow it.
WHR_API whr_status whr_queue_host_task(whr_queue *queue, const whr_host_task *task,
                                       size_t dep_count, whr_event *const *deps,
                                       whr_event **out_event);

/// An empty command that follows all earlier commands of the queue and precedes all later ones.
WHR_API whr_status whr_queue_barrier(whr_queue *queue, size_t dep_count, whr_event *const *deps,
                                     whr_event **out_event);

/// Makes the driver start what it has been given, without waiting. Waits and queries do so too.
WHR_API whr_status whr_queue_flush(whr_queue *queue);

/// Says whether every command has finished, without waiting. Asking in a loop makes progress.
WHR_API whr_status whr_queue_query(whr_queue *queue, bool *out_idle);

/// Waits for every command submitted before this call. If that succeeds, it is then
/// `whr_queue_take_error`.
WHR_API whr_status whr_queue_wait(whr_queue *queue);

/// Asynchronous errors: a command that fails after its submit has returned leaves its failure with
/// its event and its queue, and the commands that depend on it fail without running. This returns
/// and forgets the queue's oldest, without waiting; `WHR_OK` if there is none.
WHR_API whr_status whr_queue_take_error(whr_queue *queue);

/// For a kernel that guards against ids past the end of its range: chooses a good `local` for the
/// queue's device whatever the size, and rounds `global` up to it.
WHR_API whr_status whr_queue_round_range(whr_queue *queue, whr_range *range);

#endif
