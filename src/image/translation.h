// How libwherry has wherry-c++ translate source. Both are of one release. What passes between them
// is rows of fields, each with a NUL after it; an empty field ends a list.
//
//   wherry-c++ --describe
//     out: the release, the folder of the headers, clang, libclc and libdevice ("" if missing)
//
//   wherry-c++ --translate opencl-c|sycl spirv|sm_NN program|object [option for clang]...
//     in:  the source's name and text; a list of folders, as for -I; a list of included files, each
//          a name and a text; then the registered names
//     out: the verdict; a list of the files that clang read; a list of the kernel of each
//          registered name; then, to the end, a fat binary
//     Its messages are the log. The exit status is not used, as the program may reap it first.
#ifndef WHR_IMAGE_TRANSLATION_H
#define WHR_IMAGE_TRANSLATION_H

#include <stddef.h>
#include <string.h>

#define WHR_VERDICT_BUILT "built"
/// For the source's own faults. Without a verdict, another try may fare better.
#define WHR_VERDICT_REJECTED "rejected"

#define WHR_QUOTE_RELEASE(major, minor, patch) #major "." #minor "." #patch
#define WHR_RELEASE_OF(major, minor, patch) WHR_QUOTE_RELEASE(major, minor, patch)
#define WHR_RELEASE WHR_RELEASE_OF(WHR_VERSION_MAJOR, WHR_VERSION_MINOR, WHR_VERSION_PATCH)

/// Bytes with a NUL after them.
typedef struct whr_fields {
  const char *data;
  size_t size;
} whr_fields;

/// Takes the first field; "" if there is none.
static inline const char *whr_fields_take(whr_fields *rest) {
  if (!rest->size) return "";
  const char *field = rest->data;
  size_t size = strlen(field) + 1;
  if (size > rest->size) size = rest->size;
  rest->data += size;
  rest->size -= size;
  return field;
}

#endif
