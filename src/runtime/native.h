// What the calls of <wherry/native.h> share.
#ifndef WHR_RUNTIME_NATIVE_H
#define WHR_RUNTIME_NATIVE_H

#include "runtime/queue.h"

#include <wherry/native.h>

/// Returns from the caller if the plugin of `device` lacks the optional `entry`.
#define WHR_NEED_ENTRY(device, entry)                                                              \
  do {                                                                                             \
    if (!(device)->plugin->entry)                                                                  \
      return whr_fail(WHR_ERROR_UNSUPPORTED,                                                       \
                      "the %s back end cannot share this: it has no " #entry,                      \
                      (device)->info.backend);                                                     \
  } while (0)

/// The driver's handle of a plugin's `object` on the back end of `device`.
whr_status whr_native_get(const whr_device *device, whr_native_kind kind, void *object,
                          uint64_t flags, void **out_handle);

/// Checks the flags of a call that gives `handle`, and retains it if they say so.
whr_status whr_native_give(const whr_device *device, whr_native_kind kind, void *handle,
                           uint64_t flags, void **out_handle);

bool whr_native_is(const whr_plugin *plugin, whr_native_kind kind, void *object, void *handle);

/// Fails unless the back end has a device, and native handles.
whr_status whr_native_find_backend(const char *name, const whr_inventory **out_inventory,
                                   const whr_backend **out_backend);

/// Copies the descriptor of an import, and checks its flags and devices.
whr_status whr_native_read_desc(const whr_native_desc *desc, whr_native_desc *out_desc);

/// Asks the driver about the program's `handle`, and fails if that is of another context. `info`
/// may be NULL.
whr_status whr_native_describe(whr_context *context, whr_native_kind kind, void *handle,
                               whr_plugin_native_info *info);

// ---- native_task.c

typedef struct whr_loan whr_loan;

/// What a running host task has been lent. Only its thread touches it.
typedef struct whr_native_task {
  whr_queue *queue;
  whr_plugin_stream *stream; ///< the queue's first, or the task's own; NULL until it asks
  whr_loan *loans;
} whr_native_task;

void whr_native_task_begin(whr_native_task *task);

/// Waits for the task's native work, and takes back what it was lent. The caller holds no lock.
whr_status whr_native_task_end(whr_native_task *task);

/// Sets `*out_stream` to NULL unless the calling thread runs a host task of `queue`.
whr_status whr_native_task_get_stream(whr_queue *queue, whr_plugin_stream **out_stream);

#endif
