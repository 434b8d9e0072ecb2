// The options of a build, checked. Only known ones pass, so none makes a compiler write or load.
#ifndef WHR_RUNTIME_OPTIONS_H
#define WHR_RUNTIME_OPTIONS_H

#include "base/list.h"

#include <wherry/source.h>

/// Each list owns its strings, and keeps the order that they were given in.
typedef struct whr_options {
  whr_list macros;  ///< "-DNAME=VALUE" and "-UNAME"
  whr_list folders; ///< of -I
  whr_list clang;   ///< the other options that clang takes for the language
  whr_list driver;  ///< and those that a driver takes for what clang made
  whr_list direct;  ///< and those that it takes for the source itself
} whr_options;

/// `language` is 0 for code in any format. The caller frees the result, after a failure too.
whr_status whr_options_read(const whr_build_desc *build, whr_language language,
                            whr_options *out_options);
void whr_options_free(whr_options *options);

/// The words with spaces between, which the caller frees.
whr_status whr_words_join(const whr_list *words, char **out_text);

/// What a driver gets beside inlined OpenCL C, which the caller frees. If that is `open`, the
/// driver needs the folders too.
whr_status whr_options_for_opencl_c(whr_options *options, bool open, char **out_text);

/// Fails unless each registered name is one expression, which can end no code that surrounds it.
whr_status whr_names_check(const whr_build_desc *build, whr_language language);

#endif
