// Makes an OpenCL C file stand alone, without preprocessing it: its conditions are the driver's.
#ifndef WHR_TOOLS_SOURCE_H
#define WHR_TOOLS_SOURCE_H

#include <wherry/status.h>

typedef struct source_settings {
  size_t folder_count;
  const char **folders; ///< as for -I
  size_t definition_count;
  const char **definitions; ///< as for -D
  /// Told of each included file; a failure stops the work.
  whr_status (*on_include)(void *user, const char *path);
  void *user;
} source_settings;

/// Gives `text`, which was read from `path`, with the definitions before it and each included file
/// in place of its #include. The caller frees the result, which holds no folder of this machine.
whr_status source_inline(const source_settings *settings, const char *path, const char *text,
                         char **out_text, size_t *out_size);

#endif
