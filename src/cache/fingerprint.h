// Tells one version of a compiler's files from another, in microseconds and whatever their paths
// and times. A file counts by its size and its ELF build id. Without one it counts by its size and
// its content: all of a small file, and samples of a large one, which sampled.h then vouches for.
#ifndef WHR_CACHE_FINGERPRINT_H
#define WHR_CACHE_FINGERPRINT_H

#include "base/error.h"
#include "base/list.h"
#include "cache/sampled.h"

/// It begins as zeros, apart from `sampled`.
typedef struct whr_fingerprint {
  whr_sampled *sampled; ///< the caller's, which gets the files that were only sampled
  whr_disk_key sum;
  whr_failure failure;   ///< the first thing that could not be read: then `sum` is of no use
  whr_list seen;         ///< the names and paths of the libraries so far
  char *rpath, *runpath; ///< their search paths, each folder with a ':' after it
  bool other_process;    ///< they are an executable's, so what this process has loaded is no guide
  /// If set, no digest is made: this is told of each library, with a NULL path if it is not found.
  void (*visit)(void *user, const char *name, const char *path);
  void *user;
} whr_fingerprint;

/// Adds a library or an executable and all that it links, the C and C++ runtimes apart. `name` is a
/// path, or is looked for as the dynamic loader would. Nothing is loaded. False if there is none.
bool whr_fingerprint_add_library(whr_fingerprint *print, const char *name);

/// Adds the names and contents of the files in `folder` that `pattern` matches.
void whr_fingerprint_add_files(whr_fingerprint *print, const char *folder, const char *pattern);

/// Frees `print`, and adds its sum to `key` or raises its failure.
whr_status whr_fingerprint_finish(whr_fingerprint *print, whr_disk_key *key);

/// All of the above for one library or executable. False if it cannot be found or read.
bool whr_fingerprint_library(whr_disk_key *key, whr_sampled *sampled, const char *path);

#endif
