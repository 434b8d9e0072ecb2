#include "cache/disk_folder.h"

#include "base/log.h"
#include "base/settings.h"
#include "cache/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static const char *const suffixes[] = {
    [WHR_DISK_ENTRY] = ".whr", [WHR_DISK_CLAIM] = ".whr-claim", [WHR_DISK_TEMPORARY] = ".whr-"};

static const struct {
  whr_setting_id on, folder, limit;
  const char *below_caches, *below_home;
} stores[] = {
    [WHR_DISK_PROGRAMS] = {WHR_SETTING_DISK_CACHE, WHR_SETTING_DISK_CACHE_DIR,
                           WHR_SETTING_DISK_CACHE_MAX_BYTES, "/wherry", "/.cache/wherry"},
    [WHR_DISK_HEADERS] = {WHR_SETTING_HEADER_CACHE, WHR_SETTING_HEADER_CACHE_DIR,
                          WHR_SETTING_HEADER_CACHE_MAX_BYTES, "/wherry-c++", "/.cache/wherry-c++"},
};

// Written once, under `pthread_once`, and by `whr_disk_select`.
static whr_disk_store store;
static char path[PATH_MAX];
static size_t given_length; // of the front of `path` that is never created

static const char *absolute_variable(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value == '/' ? value : NULL;
}

static void find_path(void) {
  if (whr_settings_load() != WHR_OK) return;
  const whr_setting *setting = whr_setting_get(stores[store].folder);
  const char *base = setting->text, *below = setting->from_fallback ? "/wherry" : "";
  if (!*base) {
    base = absolute_variable("XDG_CACHE_HOME");
    below = stores[store].below_caches;
  }
  if (!base) {
    base = absolute_variable("HOME");
    // Under sudo, this would leave the user a ~/.cache that only root can use.
    struct stat home;
    if (!base || (geteuid() == 0 && stat(base, &home) == 0 && home.st_uid != 0)) return;
    below = stores[store].below_home;
    given_length = strlen(base);
  }
  char here[PATH_MAX] = "";
  if (*base != '/' && !getcwd(here, sizeof here)) return;
  if (snprintf(path, sizeof path, "%s%s%s%s", here, *here ? "/" : "", base, below) >= PATH_MAX)
    path[0] = '\0';
}

const char *whr_disk_path(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_path);
  return *path ? path : NULL;
}

bool whr_disk_is_on(void) { return whr_disk_path() && whr_setting_get(stores[store].on)->number; }

uint64_t whr_disk_limit(void) { return whr_setting_get(stores[store].limit)->number; }

void whr_disk_select(whr_disk_store chosen) {
  store = chosen;
  path[0] = '\0';
  given_length = 0;
  find_path();
}

// Gives the `errno` of the last folder, as those above it may well exist.
static int create_folders(void) {
  char partial[PATH_MAX];
  memcpy(partial, path, sizeof partial);
  for (char *slash = partial + given_length; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(partial, S_IRWXU);
    *slash = '/';
  }
  return mkdir(partial, S_IRWXU) == 0 || errno == EEXIST ? 0 : errno;
}

// An entry is code that the process will run. Root could change that code anyway.
static const char *why_distrusted(const struct stat *status) {
  if (status->st_uid != geteuid() && status->st_uid != 0) return "it belongs to another user";
  if (status->st_mode & (S_IWGRP | S_IWOTH)) return "others can write to it (chmod go-w)";
  return NULL;
}

whr_status whr_disk_open(bool create, int *out_folder) {
  *out_folder = -1;
  if (!whr_disk_path())
    return whr_fail(WHR_ERROR_IO, "there is no home folder of this user's: set HOME or %s",
                    store == WHR_DISK_HEADERS ? "WHERRY_HEADER_CACHE_DIR"
                                              : "WHERRY_DISK_CACHE_DIR");
  const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
  int folder = open(path, flags);
  if (folder < 0 && errno == ENOENT) {
    if (!create) return WHR_OK;
    errno = create_folders();
    if (errno) return whr_fail(WHR_ERROR_IO, "cannot create '%s': %m", path);
    folder = open(path, flags);
  }
  if (folder < 0) return whr_fail(WHR_ERROR_IO, "cannot open '%s': %m", path);
  // The check is of what was opened, so no change to the path can come between it and the use.
  struct stat status;
  const char *reason = fstat(folder, &status) == 0 ? why_distrusted(&status) : "it has no status";
  if (reason) {
    close(folder);
    return whr_fail(WHR_ERROR_IO, "'%s' is not trusted: %s", path, reason);
  }
  *out_folder = folder;
  return WHR_OK;
}

whr_status whr_disk_check_folder(void) {
  int folder;
  WHR_TRY(whr_disk_open(false, &folder));
  if (folder >= 0) {
    close(folder);
    return WHR_OK;
  }
  char above[PATH_MAX];
  memcpy(above, path, sizeof above);
  for (char *slash; (slash = strrchr(above + given_length, '/'));) {
    *slash = '\0';
    if (faccessat(AT_FDCWD, *above ? above : "/", W_OK | X_OK, AT_EACCESS) == 0) return WHR_OK;
    if (errno != ENOENT) break;
  }
  return whr_fail(WHR_ERROR_IO, "cannot create '%s': %m", path);
}

int whr_disk_try_open(bool create) {
  int folder = -1;
  if (whr_disk_is_on() && whr_disk_open(create, &folder) != WHR_OK)
    whr_log(WHR_LOG_WARNING, "disk cache: %s", whr_error_message());
  return folder;
}

int whr_disk_open_file(int folder, const char *name, int flags, struct stat *out_status) {
  // Opening a pipe must not block.
  int file = openat(folder, name, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR);
  if (file < 0) return -1;
  if (fstat(file, out_status) == 0 && S_ISREG(out_status->st_mode) && !why_distrusted(out_status))
    return file;
  close(file);
  errno = EPERM;
  return -1;
}

bool whr_disk_may_write(uint64_t size) {
  struct rlimit limit;
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size + WHR_DISK_MAX_TALLY <= limit.rlim_cur;
}

uint64_t whr_disk_random(void) {
  uint64_t number;
  if (getrandom(&number, sizeof number, GRND_NONBLOCK) == sizeof number) return number;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return (uint64_t)gettid() << 32 | (uint64_t)now.tv_nsec;
}

whr_disk_name whr_disk_name_of(const whr_disk_key *key, whr_disk_kind kind) {
  char tail[17] = "";
  if (kind == WHR_DISK_TEMPORARY)
    (void)snprintf(tail, sizeof tail, "%016" PRIx64, whr_disk_random());
  whr_disk_name name;
  (void)snprintf(name.text, sizeof name.text, "%016" PRIx64 "%016" PRIx64 "%s%s", key->high,
                 key->low, suffixes[kind], tail);
  return name;
}

static bool take_hex(const char **text, uint64_t *out_number) {
  char digits[17] = "";
  if (strspn(*text, "0123456789abcdef") < 16) return false;
  memcpy(digits, *text, 16);
  *out_number = strtoull(digits, NULL, 16);
  *text += 16;
  return true;
}

static bool parse_name(const char *name, whr_disk_file *file) {
  const char *rest = name;
  if (!take_hex(&rest, &file->key.high) || !take_hex(&rest, &file->key.low)) return false;
  for (file->kind = WHR_DISK_ENTRY; file->kind <= WHR_DISK_TEMPORARY; file->kind++) {
    size_t length = strlen(suffixes[file->kind]);
    if (strncmp(rest, suffixes[file->kind], length) != 0) continue;
    const char *tail = rest + length;
    if ((file->kind == WHR_DISK_TEMPORARY && !take_hex(&tail, &(uint64_t){0})) || *tail) continue;
    memcpy(file->name.text, name, (size_t)(tail - name) + 1);
    return true;
  }
  return false;
}

static int compare_use(const void *left, const void *right) {
  const struct timespec a = ((const whr_disk_file *)left)->used;
  const struct timespec b = ((const whr_disk_file *)right)->used;
  if (a.tv_sec != b.tv_sec) return a.tv_sec < b.tv_sec ? -1 : 1;
  return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

static whr_status collect(int folder, DIR *stream, whr_disk_file **files, size_t *count) {
  size_t capacity = 0;
  for (const struct dirent *found; (found = readdir(stream));) {
    whr_disk_file file;
    struct stat status;
    if (!parse_name(found->d_name, &file) ||
        fstatat(folder, found->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode))
      continue;
    if (*count == capacity) {
      capacity = 2 * capacity + 64;
      whr_disk_file *grown = reallocarray(*files, capacity, sizeof *grown);
      if (!grown) return whr_fail_no_memory();
      *files = grown;
    }
    file.size = (uint64_t)status.st_size;
    file.used = status.st_mtim;
    (*files)[(*count)++] = file;
  }
  return WHR_OK;
}

whr_status whr_disk_scan(int folder, whr_disk_file **out_files, size_t *out_count) {
  *out_files = NULL;
  *out_count = 0;
  int own = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  DIR *stream = own < 0 ? NULL : fdopendir(own);
  if (!stream) {
    whr_error_set("cannot list '%s': %m", path);
    if (own >= 0) close(own);
    return WHR_ERROR_IO;
  }
  whr_status status = collect(folder, stream, out_files, out_count);
  closedir(stream);
  if (status != WHR_OK) {
    free(*out_files);
    *out_files = NULL;
    *out_count = 0;
  }
  if (*out_files) qsort(*out_files, *out_count, sizeof **out_files, compare_use);
  return status;
}
