// Where clang, the headers and libwherry are.
#ifndef WHR_COMPILER_TOOLCHAIN_H
#define WHR_COMPILER_TOOLCHAIN_H

#include "compiler/options.h"

/// The start of a command: clang++, and the user's arguments for `step`.
list clang_command(const options *given, unsigned step);

/// The environment variable's value, unless it is unset or empty.
const char *setting_or(const char *variable, const char *fallback);

/// clang, as a path or a name to look for.
const char *clang_program(void);

/// The absolute folders of the headers and of libwherry.
const char *header_folder(void);
const char *library_folder(void);

#endif
