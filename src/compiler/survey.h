// All that <sycl/sycl.hpp> depends on, beyond the options: a survey says when a precompiled header
// is out of date, and which macros and folders cannot matter to it.
#ifndef WHR_COMPILER_SURVEY_H
#define WHR_COMPILER_SURVEY_H

#include "cache/disk_key.h"
#include "compiler/invocation.h"

#include <time.h>

typedef struct survey {
  const char *obstacle; ///< why these headers cannot be precompiled, or NULL
  const char *words;    ///< every identifier in them, with a space on either side
  list files;           ///< that are read
  list names;           ///< that are or may be sought in the folders
  whr_disk_key state;   ///< of those files and names
} survey;

/// Runs the front end on <sycl/sycl.hpp> alone. False if it fails or says anything.
bool run_on_header(const invocation *given, const char *const *goal);

/// Preprocesses the header.
survey make_survey(const invocation *given);

/// Whether `state` still holds, and no file was written since `since`, which may be NULL.
bool is_current(const survey *of, const invocation *given, const struct timespec *since);

/// By the clock that stamps files.
struct timespec file_time_now(void);

bool has_word(const survey *in, const char *word);
bool has_name_in(const survey *of, const char *folder);

char *survey_to_bytes(const survey *of, size_t *out_size);
/// The result points into `data`, which has a NUL after it.
survey survey_from_bytes(const char *data, size_t size);

#endif
