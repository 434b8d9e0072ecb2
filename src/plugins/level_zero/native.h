// The driver's handles, given to the program and taken from it.
#ifndef WHERRY_LEVEL_ZERO_NATIVE_H
#define WHERRY_LEVEL_ZERO_NATIVE_H

#include <wherry/plugin.h>

whr_status lz_native_get(whr_native_kind kind, void *object, void **out_handle);
whr_status lz_native_memory_get_size(whr_plugin_context *context, void *handle, size_t *out_size);
whr_status lz_native_memory_copy(whr_plugin_context *context, whr_plugin_device *device,
                                 void *handle, void *pointer, size_t size, bool to_native);

#endif
