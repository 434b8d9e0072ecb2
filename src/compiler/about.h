// --help and --version.
#ifndef WHR_COMPILER_ABOUT_H
#define WHR_COMPILER_ABOUT_H

#include "compiler/options.h"

/// Ends the process, unless clang is to add its own version or neither option is among `words`.
void answer_about(const options *given, const list *words);

#endif
