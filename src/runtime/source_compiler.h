// wherry-c++, which translates source in a process of its own: see image/translation.h.
#ifndef WHR_RUNTIME_SOURCE_COMPILER_H
#define WHR_RUNTIME_SOURCE_COMPILER_H

#include "base/list.h"
#include "image/translation.h"

/// Lasts as long as the process, and never changes.
typedef struct whr_compiler {
  char *program;
  char *environment[8];
  char *description; ///< holds the strings below
  const char *headers, *clang;
  const char *libclc, *libdevice; ///< "" if missing
} whr_compiler;

/// `WHR_ERROR_UNSUPPORTED` if it, or clang, is not there.
whr_status whr_compiler_find(const whr_compiler **out_compiler);

typedef struct whr_compiler_output {
  char *reply, *log; ///< the caller frees both, after a failure too; a NUL follows each
  size_t reply_size;
} whr_compiler_output;

/// `arguments` leaves out the program. It is no failure that the compiler fails.
whr_status whr_compiler_run(const whr_compiler *compiler, const whr_list *arguments,
                            whr_fields input, whr_compiler_output *out_output);

#endif
