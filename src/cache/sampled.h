// Closes the gap that a fingerprint leaves where it only samples a file, at no cost to a start.
//
// An entry ends with a stamp of such files' inodes and times. While the stamp is this process's
// too, the files are the very ones that made the entry. If it is not, the folder's notes give the
// digest of all the bytes that each stamp stood for, and the entry is good if the two are equal.
#ifndef WHR_CACHE_SAMPLED_H
#define WHR_CACHE_SAMPLED_H

#include "base/list.h"
#include "base/lock.h"
#include "cache/disk_key.h"

#include <sys/stat.h>

/// Zeroed is empty. Once the files have been added, any thread may use it.
typedef struct whr_sampled {
  whr_list files;
  whr_disk_key stamp;
  whr_lock lock; // guards the rest, and is held while the files are read
  bool was_read, is_known;
  whr_disk_key digest;
} whr_sampled;

/// `samples` is the file's part of the fingerprint.
whr_status whr_sampled_add(whr_sampled *sampled, const char *path, const struct stat *facts,
                           whr_disk_key samples);
void whr_sampled_free(whr_sampled *sampled);

/// Appends the stamp, if there are files, to a payload from `malloc`. False if out of memory.
bool whr_sampled_stamp(const whr_sampled *sampled, void **data, size_t *size);

/// Whether a payload was made with files of the same content. If so, a NUL replaces its stamp.
/// Files that have moved or been touched are read whole, once for each cache folder.
bool whr_sampled_check(whr_sampled *sampled, void *data, size_t *size);

/// For whoever writes entries, so that they outlast a move. It may read the files whole.
void whr_sampled_note(whr_sampled *sampled);

#endif
