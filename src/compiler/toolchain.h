// Where clang, the headers and libwherry are.
#ifndef WHR_COMPILER_TOOLCHAIN_H
#define WHR_COMPILER_TOOLCHAIN_H

#include "compiler/options.h"

/// The start of a command: clang++, and the user's arguments for `step`.
list clang_command(const options *given, unsigned step);

/// The absolute folder of libwherry.
const char *library_folder(void);

#endif
