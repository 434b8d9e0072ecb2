// Memory that the program got from the driver.
#include "runtime/native.h"

#include <stdlib.h>

// Fixed.
struct whr_native_memory {
  whr_context *context; // a reference
  void *handle;
  size_t size;
  bool owned;
};

whr_status whr_native_memory_import(whr_context *context, const whr_native_desc *desc,
                                    whr_native_memory **out_memory, size_t *out_size) {
  WHR_CLEAR_OUT(out_memory);
  WHR_CLEAR_OUT(out_size);
  WHR_CHECK_HANDLE(context, CONTEXT);
  whr_native_desc wanted;
  WHR_TRY(whr_native_read_desc(desc, &wanted));
  WHR_NEED_ENTRY(context->devices[0], native_memory_get_size);
  WHR_CHECK_POINTER(wanted.handle);
  WHR_TRY(whr_native_describe(context, WHR_NATIVE_MEMORY, wanted.handle, NULL));
  whr_native_memory found = {context, wanted.handle, 0, wanted.flags & WHR_NATIVE_TRANSFER};
  WHR_CALL(context, native_memory_get_size, context->handle, found.handle, &found.size);

  whr_native_memory *memory = malloc(sizeof *memory);
  if (!memory) return whr_fail_no_memory();
  if (!found.owned && context->plugin->native_retain) {
    whr_status status = whr_call(context, native_retain, WHR_NATIVE_MEMORY, found.handle);
    if (status != WHR_OK) {
      free(memory);
      return status;
    }
    found.owned = true;
  }
  whr_context_retain(context);
  *memory = found;
  *out_memory = memory;
  *out_size = found.size;
  return WHR_OK;
}

whr_status whr_native_memory_get_native(whr_native_memory *memory, uint64_t flags,
                                        void **out_handle) {
  WHR_CLEAR_OUT(out_handle);
  WHR_CHECK_PROCESS();
  WHR_CHECK_POINTER(memory);
  return whr_native_give(memory->context->devices[0], WHR_NATIVE_MEMORY, memory->handle, flags,
                         out_handle);
}

static whr_status copy(whr_native_memory *memory, void *pointer, bool to_native) {
  WHR_CHECK_PROCESS();
  WHR_CHECK_POINTER(memory);
  whr_context *context = memory->context;
  whr_place place;
  WHR_TRY(whr_memory_locate(context, pointer, memory->size, &place));
  WHR_TRY(whr_context_check_alive(context));
  whr_device *device = place.device ? place.device : context->devices[0];
  return whr_call(context, native_memory_copy, context->handle, device->desc.handle, memory->handle,
                  pointer, memory->size, to_native);
}

whr_status whr_native_memory_read(whr_native_memory *memory, void *destination) {
  return copy(memory, destination, false);
}

whr_status whr_native_memory_write(whr_native_memory *memory, const void *source) {
  return copy(memory, (void *)source, true);
}

void whr_native_memory_destroy(whr_native_memory *memory) {
  if (!memory || whr_forked) return;
  whr_context *context = memory->context;
  if (memory->owned) context->plugin->native_memory_release(context->handle, memory->handle);
  whr_context_release(context);
  free(memory);
}
