// Building a key once. A claim is a POSIX lock on a file beside the entry: the kernel lifts it when
// its process dies, a forked child does not inherit it, and network file systems honour it. Such a
// lock is the whole process's, so threads take turns in a list first.
//
// A claim only saves work. Where locks are lacking or a wait runs out, several build, and each
// renames a whole entry into place.
#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/settings.h"
#include "cache/disk.h"
#include "cache/disk_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

struct whr_disk_claim {
  whr_disk_key key;
  int folder, file; // -1 unless the lock is held
  whr_disk_claim *prev, *next;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; // guards the list
static pthread_cond_t given_up = PTHREAD_COND_INITIALIZER;
static whr_disk_claim *claims;

static void forget_parents_claims(void) {
  mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  given_up = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  claims = NULL;
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, forget_parents_claims);
}

static bool is_listed(const whr_disk_key *key) {
  const whr_disk_claim *claim = claims;
  while (claim && (claim->key.high != key->high || claim->key.low != key->low)) claim = claim->next;
  return claim != NULL;
}

// False if another thread still has the key at the deadline.
static bool enlist(whr_disk_claim *claim, const struct timespec *deadline) {
  pthread_mutex_lock(&mutex);
  while (is_listed(&claim->key) && whr_wait_until(&given_up, &mutex, deadline)) continue;
  bool is_free = !is_listed(&claim->key);
  if (is_free) DL_APPEND(claims, claim);
  pthread_mutex_unlock(&mutex);
  return is_free;
}

// Polls, as a blocking lock can be given no deadline.
static bool lock(int file, const struct timespec *deadline) {
  for (long pause_ms = 1;; pause_ms += pause_ms < 50) {
    if (fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0) return true;
    if ((errno != EACCES && errno != EAGAIN && errno != EINTR) || whr_has_passed(deadline))
      return false;
    if (pause_ms == 1) whr_log(WHR_LOG_INFO, "disk cache: waiting for another process's build");
    nanosleep(&(struct timespec){.tv_nsec = pause_ms * 1000000}, NULL);
  }
}

static bool still_has_name(int folder, int file, const char *name) {
  struct stat opened, named;
  return fstat(file, &opened) == 0 && fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
         opened.st_ino == named.st_ino;
}

// A builder that ends deletes the file, and one that is killed cannot. So a waiter takes over from
// the second kind only: after a build that gave no entry, all go ahead at once and not in turn.
static void take_file(whr_disk_claim *claim, const struct timespec *deadline) {
  int folder = whr_disk_try_open(true);
  if (folder < 0) return;
  whr_disk_name name = whr_disk_name_of(&claim->key, WHR_DISK_CLAIM);
  struct stat facts;
  int file = whr_disk_open_file(folder, name.text, O_RDWR | O_CREAT, &facts);
  if (file >= 0 && lock(file, deadline) && still_has_name(folder, file, name.text)) {
    claim->folder = folder;
    claim->file = file;
    return;
  }
  if (file >= 0) close(file);
  close(folder);
}

void *whr_disk_get_or_claim(const whr_disk_key *key, size_t *out_size, whr_disk_claim **out_claim) {
  *out_claim = NULL;
  void *data = whr_disk_get(key, out_size);
  if (data || !whr_disk_is_on()) return data;
  whr_disk_claim *claim = malloc(sizeof *claim);
  if (!claim) return NULL;
  *claim = (whr_disk_claim){.key = *key, .folder = -1, .file = -1};
  struct timespec deadline = whr_in_seconds(whr_setting_get(WHR_SETTING_DISK_CACHE_WAIT)->number);
  if (!enlist(claim, &deadline)) {
    free(claim);
    return whr_disk_get(key, out_size);
  }
  take_file(claim, &deadline);
  // Even with no wait, a builder may have ended since the first look.
  data = whr_disk_get(key, out_size);
  if (data)
    whr_disk_unclaim(claim);
  else
    *out_claim = claim;
  return data;
}

void whr_disk_unclaim(whr_disk_claim *claim) {
  if (!claim) return;
  if (claim->file >= 0) {
    whr_disk_name name = whr_disk_name_of(&claim->key, WHR_DISK_CLAIM);
    if (still_has_name(claim->folder, claim->file, name.text))
      unlinkat(claim->folder, name.text, 0);
    close(claim->file);
    close(claim->folder);
  }
  pthread_mutex_lock(&mutex);
  DL_DELETE(claims, claim);
  pthread_cond_broadcast(&given_up);
  pthread_mutex_unlock(&mutex);
  free(claim);
}
