// Where clang, the headers and libwherry are.
#ifndef WHR_COMPILER_TOOLCHAIN_H
#define WHR_COMPILER_TOOLCHAIN_H

#include "compiler/options.h"

/// The start of a command: clang++, and the user's arguments for `step`.
list clang_command(const options *given, unsigned step);

/// The environment variable's value, else the first of `candidates` that can be read, else the
/// last. A package may have been built on a machine that had the file elsewhere, or not at all.
const char *find_file(const char *variable, const char *const *candidates, size_t count);

/// clang, as a path or a name to look for.
const char *clang_program(void);

/// `path`, or "" if `access` refuses it.
const char *if_there(const char *path, int access_mode);

/// The program's path, or "" if it is not to be found.
const char *find_program(const char *name);

/// The absolute folders of the headers and of libwherry.
const char *header_folder(void);
const char *library_folder(void);

#endif
