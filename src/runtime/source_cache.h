// Translations by wherry-c++, remembered in memory and on disk.
#ifndef WHR_RUNTIME_SOURCE_CACHE_H
#define WHR_RUNTIME_SOURCE_CACHE_H

#include "image/source/includes.h"
#include "runtime/source_compiler.h"

typedef struct whr_source_job {
  const whr_compiler *compiler;
  const char *name, *text;
  const whr_inline_settings *includes;
  const whr_list *arguments; ///< for wherry-c++, without the folders
  size_t registered_name_count;
  const char *const *registered_names;
} whr_source_job;

/// Its parts point into `data`, which the caller frees.
typedef struct whr_source_result {
  char *data;
  const char *log;
  whr_fields kernels; ///< a field for each registered name
  whr_fields fatbin;
} whr_source_result;

/// Runs the compiler unless the outcome is known. `WHR_ERROR_BUILD` has the log as its message.
whr_status whr_source_job_run(const whr_source_job *job, whr_source_result *out_result);

#endif
