// Parsing with <sycl/sycl.hpp> precompiled, where that changes nothing but the time.
#ifndef WHR_COMPILER_PRECOMPILED_H
#define WHR_COMPILER_PRECOMPILED_H

#include "compiler/support.h"

#include <sys/types.h>

typedef struct parse {
  const list *command; ///< has clang parse one C++ source
  const char *log;     ///< gets its messages
  bool has_traps;      ///< so its log is not shown if it falls into one
  /// If set, the standard error is told under this name whether a precompiled header served.
  const char *title;
} parse;

/// Like `start_program`.
pid_t start_parse(const parse *wanted);

#endif
