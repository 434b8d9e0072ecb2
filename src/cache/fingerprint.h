// Tells one version of a compiler's files from another, in microseconds and whatever their paths
// and times. A file counts by its size and its ELF build id. Without one it counts by its size and
// its content: all of a small file, and samples of a large one.
#ifndef WHR_CACHE_FINGERPRINT_H
#define WHR_CACHE_FINGERPRINT_H

#include "base/error.h"
#include "base/list.h"
#include "cache/disk_key.h"

/// Zeroed is empty.
typedef struct whr_fingerprint {
  whr_disk_key sum;
  whr_failure failure;   ///< the first thing that could not be read: then `sum` is of no use
  whr_list seen;         ///< the names and paths of the libraries so far
  char *rpath, *runpath; ///< their search paths, each folder with a ':' after it
  bool other_process;    ///< they are an executable's, so what this process has loaded is no guide
} whr_fingerprint;

/// Adds a library or an executable and all that it links, the C and C++ runtimes apart. `name` is a
/// path, or is looked for as the dynamic loader would. Nothing is loaded. False if there is none.
bool whr_fingerprint_add_library(whr_fingerprint *print, const char *name);

/// Adds the names and contents of the files in `folder` that `pattern` matches.
void whr_fingerprint_add_files(whr_fingerprint *print, const char *folder, const char *pattern);

/// Frees `print`, and adds its sum to `key` or raises its failure.
whr_status whr_fingerprint_finish(whr_fingerprint *print, whr_disk_key *key);

/// All of the above for one library or executable. False if it cannot be found or read.
bool whr_fingerprint_library(whr_disk_key *key, const char *path);

#endif
