#include "runtime/handle.h"

#include "base/lock.h"

#include <stdlib.h>
#include <string.h>

// Far above any real struct, to catch a `struct_size` that was never set.
enum { MAX_STRUCT_SIZE = 4096 };

const char *whr_last_error(void) { return whr_error_message(); }

static const char *tag_name(whr_tag tag) {
  static const char *const names[] = {"platform", "device", "context",          "queue",
                                      "event",    "image",  "kernel",           "kernel id",
                                      "bundle",   "graph",  "executable graph", "buffer"};
  return tag >= WHR_TAG_PLATFORM && tag <= WHR_TAG_BUFFER ? names[tag - WHR_TAG_PLATFORM] : NULL;
}

void whr_explain_handle(const void *handle, whr_tag tag) {
  const char *actual = handle ? tag_name(*(const whr_tag *)handle) : NULL;
  if (whr_forked)
    whr_fork_explain();
  else if (!handle)
    whr_error_set("the %s is NULL", tag_name(tag));
  else if (actual)
    whr_error_set("the %s is a handle of another type: %s", tag_name(tag), actual);
  else
    whr_error_set("the %s has been released, or is no handle", tag_name(tag));
}

static size_t size_of(const void *sized) { return *(const size_t *)sized; }

static whr_status check_size(const void *theirs, size_t our_size, const char *name) {
  size_t size = size_of(theirs);
  if (size <= sizeof size || size > MAX_STRUCT_SIZE || size % sizeof size)
    return whr_fail(WHR_ERROR_INVALID_VALUE,
                    "%s->struct_size is %zu: set it to the struct's sizeof, %zu", name, size,
                    our_size);
  return WHR_OK;
}

void whr_struct_adopt(void *ours, size_t our_size, const void *theirs) {
  memset(ours, 0, our_size);
  if (theirs) memcpy(ours, theirs, size_of(theirs) < our_size ? size_of(theirs) : our_size);
  *(size_t *)ours = our_size;
}

whr_status whr_struct_read(void *ours, size_t our_size, const void *theirs, const char *name) {
  if (theirs) {
    WHR_TRY(check_size(theirs, our_size, name));
    for (size_t i = our_size; i < size_of(theirs); i++)
      if (((const char *)theirs)[i])
        return whr_fail(WHR_ERROR_UNSUPPORTED, "%s sets a field that Wherry %s does not have", name,
                        whr_version());
  }
  whr_struct_adopt(ours, our_size, theirs);
  return WHR_OK;
}

whr_status whr_struct_write(void *theirs, const void *ours, size_t our_size, const char *name) {
  if (!theirs) return whr_fail(WHR_ERROR_INVALID_VALUE, "%s is NULL", name);
  WHR_TRY(check_size(theirs, our_size, name));
  size_t size = size_of(theirs);
  memset(theirs, 0, size);
  memcpy(theirs, ours, size < our_size ? size : our_size);
  *(size_t *)theirs = size;
  return WHR_OK;
}

void *whr_calloc_lines(size_t size) {
  void *memory = aligned_alloc(WHR_CACHE_LINE, size);
  return memory ? memset(memory, 0, size) : NULL;
}
