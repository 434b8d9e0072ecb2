// What clang's driver makes of a command, its environment and its configuration files: the options
// of the front end proper, sorted by what they can do to a precompiled header.
#ifndef WHR_COMPILER_INVOCATION_H
#define WHR_COMPILER_INVOCATION_H

#include "compiler/support.h"

#define SYCL_HEADER "sycl/sycl.hpp"

typedef enum option_role {
  ROLE_LANGUAGE,   ///< may change the meaning of any header; so does all that is not known
  ROLE_OUTPUT,     ///< changes none
  ROLE_MACRO,      ///< -D or -U
  ROLE_FOLDER,     ///< of the user's headers
  ROLE_OWN_FOLDER, ///< of the compiler's or the system's
} option_role;

typedef struct front_option {
  const char *name, *value; ///< `value` is NULL unless it is a word of its own
  option_role role;
  bool shapes_headers; ///< is known or presumed to
} front_option;

typedef struct invocation {
  const char *program, *version;
  list options; ///< of `front_option`, without the source
  const char *source;
  const char *dependency_file; ///< NULL if none is written
  const char *obstacle;        ///< why no header can be precompiled for it, or NULL
} invocation;

/// `command` parses one C++ source.
invocation invocation_of(const list *command);

/// The front end and the options that shape headers, with neither a goal nor a source.
list header_command(const invocation *of);

static inline bool is_folder(const front_option *option) {
  return option->role == ROLE_FOLDER || option->role == ROLE_OWN_FOLDER;
}

const char *macro_name(const front_option *option);

/// Reads a string as clang prints it, from its opening quote, and leaves `*at` after it.
char *take_quoted(const char **at);

#endif
