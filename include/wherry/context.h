/// A context: devices of one platform that share memory pools and one cache of programs.
#ifndef WHERRY_CONTEXT_H
#define WHERRY_CONTEXT_H

#include <wherry/status.h>

typedef struct whr_context_desc {
  size_t struct_size;
  size_t device_count;        ///< 0 for the one device that `whr_device_select(NULL)` gives
  whr_device *const *devices; ///< distinct, and of one platform
} whr_context_desc;

WHR_API whr_status whr_context_create(const whr_context_desc *desc, whr_context **out_context);
/// Gives the platform's default context, which has all of its devices. The caller releases it; the
/// runtime keeps a reference of its own until the process exits. For static destructors after
/// that, it stays the default while it has a handle or an allocation.
WHR_API whr_status whr_context_get_default(whr_platform *platform, whr_context **out_context);
/// The default context of the device's platform. A sub-device that its driver confines to its own
/// compute units only in a context made with it, as OpenCL does, has a default context of its own.
WHR_API whr_status whr_context_get_default_for(whr_device *device, whr_context **out_context);

WHR_API void whr_context_retain(whr_context *context);

/// Queues and events keep their context alive. When the last of them all is released, that call
/// waits for unfinished commands, then frees the context's programs and all of its memory. Host
/// tasks, and commands that the runtime still holds back, keep it alive too and are not waited for:
/// wait for a queue before using its results.
WHR_API void whr_context_release(whr_context *context);

/// Stores at most `capacity` devices, and sets `*out_count` to how many the context has.
WHR_API whr_status whr_context_get_devices(whr_context *context, size_t capacity,
                                           whr_device **out_devices, size_t *out_count);

#endif
