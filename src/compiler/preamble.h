// What a source does before it includes <sycl/sycl.hpp>.
#ifndef WHR_COMPILER_PREAMBLE_H
#define WHR_COMPILER_PREAMBLE_H

#include "compiler/invocation.h"

typedef struct preamble {
  const char *obstacle; ///< why the header may not be read first, or NULL
  list macros;          ///< it still may not if it mentions one of these names
} preamble;

/// Before the header there may be comments, standard headers, macros, and headers of the same kind.
preamble read_preamble(const invocation *of);

#endif
