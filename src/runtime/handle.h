// What every entry point checks: handles, out-parameters and structs that begin with their size.
#ifndef WHR_RUNTIME_HANDLE_H
#define WHR_RUNTIME_HANDLE_H

#include "base/error.h"
#include "runtime/fork.h"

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
  WHR_TAG_BUFFER,
  WHR_TAG_INHERITED_QUEUE ///< what a fork makes of a queue
} whr_tag;

/// Lets a forked child through. This and `WHR_CHECK_TAG` are for calls that only read fixed fields,
/// and for hot paths that have checked a queue.
static inline bool whr_has_tag(const void *handle, whr_tag tag) {
  return handle && *(const whr_tag *)handle == tag;
}

/// False of every handle in a forked child. A queue's tag alone shows that.
static inline bool whr_is_usable(const void *handle, whr_tag tag) {
  return whr_has_tag(handle, tag) && (tag == WHR_TAG_QUEUE || !whr_forked);
}

/// The same, except that a warm launch's kernel and events pass in a child; see fork.c.
static inline bool whr_is(const void *handle, whr_tag tag) {
  return tag == WHR_TAG_KERNEL || tag == WHR_TAG_EVENT ? whr_has_tag(handle, tag)
                                                       : whr_is_usable(handle, tag);
}

WHR_COLD void whr_explain_handle(const void *handle, whr_tag tag);

#define WHR_CHECK_BY(test, handle, tag)                                                            \
  do {                                                                                             \
    if (WHR_UNLIKELY(!test(handle, tag))) {                                                        \
      whr_explain_handle(handle, tag);                                                             \
      return whr_forked ? WHR_ERROR_FORKED : WHR_ERROR_INVALID_HANDLE;                             \
    }                                                                                              \
  } while (0)
#define WHR_CHECK_HANDLE(handle, TAG) WHR_CHECK_BY(whr_is_usable, handle, WHR_TAG_##TAG)
#define WHR_CHECK_TAG(handle, TAG) WHR_CHECK_BY(whr_has_tag, handle, WHR_TAG_##TAG)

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
