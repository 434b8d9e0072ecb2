// The steps from one source to its output.
#ifndef WHR_COMPILER_COMPILE_H
#define WHR_COMPILER_COMPILE_H

#include "compiler/options.h"

/// Gives an exit status. `output` is NULL for the standard output, or for none.
int compile(const options *given, const argument *source, const char *output);

#endif
