// The disk cache's folder and the files in it, for the rest of the cache and for `wherry cache`.
#ifndef WHR_CACHE_DISK_FOLDER_H
#define WHR_CACHE_DISK_FOLDER_H

#include "base/error.h"
#include "cache/disk_key.h"

#include <sys/stat.h>

/// The file that tallies the entries' bytes, and the size at which it is begun afresh.
#define WHR_DISK_TALLY "wherry.tally"
enum { WHR_DISK_MAX_TALLY = 4096 };

/// The file of sampled.h's notes.
#define WHR_DISK_NOTES "wherry.digests"

typedef enum whr_disk_kind { WHR_DISK_ENTRY, WHR_DISK_CLAIM, WHR_DISK_TEMPORARY } whr_disk_kind;

typedef struct whr_disk_name {
  char text[64];
} whr_disk_name;

typedef struct whr_disk_file {
  whr_disk_name name;
  whr_disk_kind kind;
  whr_disk_key key;
  uint64_t size;
  struct timespec used;
} whr_disk_file;

/// Each has a folder and settings of its own.
typedef enum whr_disk_store { WHR_DISK_PROGRAMS, WHR_DISK_HEADERS } whr_disk_store;

/// For the tools, while no other thread runs. The library keeps to `WHR_DISK_PROGRAMS`.
void whr_disk_select(whr_disk_store chosen);

/// The most bytes that the folder may hold.
uint64_t whr_disk_limit(void);

/// The folder's absolute path, fixed at the first call, whether or not the cache is on. NULL if
/// the environment gives none, or if a setting is bad.
const char *whr_disk_path(void);

/// Opens the folder if it can be trusted; the caller closes it. Without `create`, a folder that
/// is not there is no failure, and gives -1. It is opened for each operation, since a program may
/// close every descriptor, and a user may delete the folder.
whr_status whr_disk_open(bool create, int *out_folder);

/// `WHR_OK` if the folder can be used, or is not there and could be created. It creates nothing.
whr_status whr_disk_check_folder(void);

/// Opens the folder for a lookup or a write: -1 if the cache is off, and a failure is only logged.
int whr_disk_try_open(bool create);

/// Opens a regular file that can be trusted, or gives -1 and sets `errno`.
int whr_disk_open_file(int folder, const char *name, int flags, struct stat *out_status);

/// Whether a file of `size` bytes, and a little more, is within the process's limit. Passing that
/// raises a signal that kills it.
bool whr_disk_may_write(uint64_t size);

/// Differs between the machines that share a folder, as process ids do not.
uint64_t whr_disk_random(void);

/// A temporary file's name differs at each call.
whr_disk_name whr_disk_name_of(const whr_disk_key *key, whr_disk_kind kind);

/// Lists the files that have a name of ours, least recently used first. The caller frees the list.
whr_status whr_disk_scan(int folder, whr_disk_file **out_files, size_t *out_count);

/// Reads and checks an entry, which counts as a use if `use` is set. `*out_data` is NULL if there
/// is none, and a failure says what is wrong with it. `*out_label` lies within `*out_data`.
whr_status whr_disk_read(int folder, const whr_disk_key *key, bool use, void **out_data,
                         size_t *out_size, const char **out_label);

/// Counts a new entry of `size` bytes, and trims if the folder may be over its limit.
void whr_disk_account(int folder, uint64_t size);

/// Deletes what dead processes left, and the least recently used entries past the limit.
whr_status whr_disk_trim(int folder);

#endif
