// What every entry point checks: handles, out-parameters and structs that begin with their size.
#ifndef WHR_RUNTIME_HANDLE_H
#define WHR_RUNTIME_HANDLE_H

#include "base/error.h"

/// The first field of every handle, cleared when it dies.
typedef enum whr_tag {
  WHR_TAG_DEAD = 0,
  WHR_TAG_PLATFORM = 0x57485201,
  WHR_TAG_DEVICE,
  WHR_TAG_CONTEXT,
  WHR_TAG_QUEUE,
  WHR_TAG_EVENT,
  WHR_TAG_IMAGE,
  WHR_TAG_KERNEL,
  WHR_TAG_KERNEL_ID,
  WHR_TAG_BUNDLE,
  WHR_TAG_GRAPH,
  WHR_TAG_GRAPH_EXEC,
  WHR_TAG_BUFFER
} whr_tag;

static inline bool whr_is(const void *handle, whr_tag tag) {
  return handle && *(const whr_tag *)handle == tag;
}

WHR_COLD void whr_explain_handle(const void *handle, whr_tag tag);

#define WHR_CHECK_HANDLE(handle, TAG)                                                              \
  do {                                                                                             \
    if (WHR_UNLIKELY(!whr_is(handle, WHR_TAG_##TAG))) {                                            \
      whr_explain_handle(handle, WHR_TAG_##TAG);                                                   \
      return WHR_ERROR_INVALID_HANDLE;                                                             \
    }                                                                                              \
  } while (0)

#define WHR_CHECK_POINTER(pointer)                                                                 \
  do {                                                                                             \
    if (WHR_UNLIKELY(!(pointer))) return whr_fail(WHR_ERROR_INVALID_VALUE, #pointer " is NULL");   \
  } while (0)

/// Checks an out-parameter, and gives it the value that it keeps on failure.
#define WHR_CLEAR_OUT(out)                                                                         \
  do {                                                                                             \
    WHR_CHECK_POINTER(out);                                                                        \
    *(out) = 0;                                                                                    \
  } while (0)

/// For the `list` calls.
#define WHR_CHECK_LIST(capacity, out_items, out_count)                                             \
  do {                                                                                             \
    WHR_CLEAR_OUT(out_count);                                                                      \
    if (capacity) WHR_CHECK_POINTER(out_items);                                                    \
  } while (0)

/// Copies a caller's struct, older or newer than ours. Fields that it lacks become zero, and fields
/// that we lack must be zero. NULL reads as all zeros.
whr_status whr_struct_read(void *ours, size_t our_size, const void *theirs, const char *name);
#define WHR_READ_STRUCT(ours, theirs)                                                              \
  WHR_TRY(whr_struct_read(&(ours), sizeof(ours), theirs, #theirs))

/// Fills a caller's struct as far as its `struct_size` goes; fields that we lack become zero.
whr_status whr_struct_write(void *theirs, const void *ours, size_t our_size, const char *name);
#define whr_write_struct(theirs, ours) whr_struct_write(theirs, &(ours), sizeof(ours), #theirs)

/// Copies the part of a plugin's struct that both sides know, and zeroes the rest of ours.
void whr_struct_adopt(void *ours, size_t our_size, const void *theirs);

/// Zeroed memory that shares no cache line with other memory. `size` is a multiple of a line.
void *whr_calloc_lines(size_t size);

#endif
