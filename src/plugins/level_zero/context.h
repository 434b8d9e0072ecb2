// Contexts and their memory.
#ifndef WHERRY_LEVEL_ZERO_CONTEXT_H
#define WHERRY_LEVEL_ZERO_CONTEXT_H

#include "device.h"
#include "event.h"

// Constant after creation, apart from `lost` and the shelves, which have their own locks.
struct whr_plugin_context {
  ze_context_handle_t handle;
  lz_driver *driver;
  bool borrowed;    // the program destroys the handle
  atomic_bool lost; // a command has failed, so others may never finish
  lz_shelf plain_events, timed_events;
  uint32_t device_count;
  ze_device_handle_t *handles; // of `devices`
  whr_plugin_device *devices[];
};

whr_status lz_context_create(size_t device_count, whr_plugin_device *const *devices,
                             whr_plugin_context **out_context);
whr_status lz_context_import(void *handle, bool owned, size_t device_count,
                             whr_plugin_device *const *devices, whr_plugin_context **out_context);
void lz_context_destroy(whr_plugin_context *context);

/// Like `lz_fail`, and remembers a loss.
__attribute__((cold)) whr_status lz_context_fail(whr_plugin_context *context, const char *call,
                                                 ze_result_t result);

whr_status lz_memory_alloc(whr_plugin_context *context, whr_plugin_device *device,
                           whr_memory_kind kind, size_t size, void **out_pointer);
void lz_memory_free(whr_plugin_context *context, void *pointer);

#endif
