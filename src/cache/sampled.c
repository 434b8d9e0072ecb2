#include "cache/sampled.h"

#include "base/log.h"
#include "cache/disk_folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { CHUNK = 128 << 10, MAX_NOTES_SIZE = 1 << 20 };

typedef struct sampled_file {
  whr_disk_key samples, facts;
  char path[];
} sampled_file;

// Notes are appended with no lock. One that is lost or damaged costs a read or a build.
typedef struct note {
  whr_disk_key stamp, digest, checksum;
} note;

static bool equal(whr_disk_key a, whr_disk_key b) { return a.high == b.high && a.low == b.low; }

// The device's number is left out, as it changes from mount to mount.
static whr_disk_key digest_facts(const struct stat *facts) {
  const int64_t fields[] = {(int64_t)facts->st_ino, facts->st_size,        facts->st_mtim.tv_sec,
                            facts->st_mtim.tv_nsec, facts->st_ctim.tv_sec, facts->st_ctim.tv_nsec};
  return whr_disk_digest(fields, sizeof fields);
}

// Another change within this tick of the clock would leave the file's times as they are.
static bool has_just_changed(const struct stat *facts) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return facts->st_ctim.tv_sec == now.tv_sec && facts->st_ctim.tv_nsec >= now.tv_nsec;
}

whr_status whr_sampled_add(whr_sampled *sampled, const char *path, const struct stat *facts,
                           whr_disk_key samples) {
  WHR_TRY(whr_list_reserve(&sampled->files, 1));
  sampled_file *file = malloc(sizeof *file + strlen(path) + 1);
  if (!file) return whr_fail_no_memory();
  *file = (sampled_file){samples, digest_facts(facts)};
  memcpy(file->path, path, strlen(path) + 1);
  sampled->files.items[sampled->files.count++] = file;
  whr_disk_key_add(&samples, &file->facts, sizeof file->facts);
  if (has_just_changed(facts)) whr_disk_key_add_number(&samples, whr_disk_random());
  whr_disk_key_join(&sampled->stamp, samples);
  return WHR_OK;
}

void whr_sampled_free(whr_sampled *sampled) {
  for (size_t i = 0; i < sampled->files.count; i++) free(sampled->files.items[i]);
  whr_list_free(&sampled->files);
}

// False too if the file is no longer the one that was sampled.
static bool add_content(const sampled_file *from, char *chunk, whr_disk_key *set) {
  int file = open(from->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return false;
  whr_disk_key digest = from->samples;
  ssize_t size;
  while ((size = read(file, chunk, CHUNK)) > 0) whr_disk_key_add(&digest, chunk, (size_t)size);
  struct stat facts;
  bool whole = size == 0 && fstat(file, &facts) == 0 && equal(digest_facts(&facts), from->facts);
  close(file);
  whr_disk_key_join(set, digest);
  return whole;
}

static bool get_digest(whr_sampled *sampled, whr_disk_key *out_digest) {
  whr_lock_take(&sampled->lock);
  if (!sampled->was_read) {
    whr_log(WHR_LOG_INFO, "disk cache: reading the compiler's files whole, as they are new to it");
    char *chunk = malloc(CHUNK);
    sampled->was_read = sampled->is_known = chunk != NULL;
    for (size_t i = 0; i < sampled->files.count && sampled->is_known; i++)
      sampled->is_known = add_content(sampled->files.items[i], chunk, &sampled->digest);
    free(chunk);
  }
  bool is_known = sampled->is_known;
  *out_digest = sampled->digest;
  whr_lock_drop(&sampled->lock);
  return is_known;
}

static whr_disk_key checksum_of(const note *of) {
  return whr_disk_digest(of, offsetof(note, checksum));
}

// A write that was cut short leaves the later notes at any offset.
static bool find_note(int folder, whr_disk_key stamp, whr_disk_key *out_digest) {
  struct stat facts;
  int file = whr_disk_open_file(folder, WHR_DISK_NOTES, O_RDONLY, &facts);
  if (file < 0) return false;
  size_t size = facts.st_size < MAX_NOTES_SIZE ? (size_t)facts.st_size : MAX_NOTES_SIZE;
  char *all = malloc(size + 1);
  if (!all || read(file, all, size) != (ssize_t)size) size = 0;
  close(file);
  bool found = false;
  for (size_t at = 0; !found && at + sizeof(note) <= size; at++) {
    note each;
    memcpy(&each, all + at, sizeof each);
    found = equal(each.stamp, stamp) && equal(each.checksum, checksum_of(&each));
    if (found) *out_digest = each.digest;
  }
  free(all);
  return found;
}

static void append_note(int folder, note added) {
  added.checksum = checksum_of(&added);
  struct stat facts;
  if (fstatat(folder, WHR_DISK_NOTES, &facts, AT_SYMLINK_NOFOLLOW) == 0 &&
      (size_t)facts.st_size + sizeof added > MAX_NOTES_SIZE)
    unlinkat(folder, WHR_DISK_NOTES, 0);
  int file = whr_disk_open_file(folder, WHR_DISK_NOTES, O_WRONLY | O_CREAT | O_APPEND, &facts);
  if (file < 0) return;
  if (!whr_disk_may_write((uint64_t)facts.st_size) || write(file, &added, sizeof added) < 0)
    whr_log(WHR_LOG_INFO, "disk cache: there is no room for the digest of the compiler's files");
  close(file);
}

static bool find_or_make_note(int folder, whr_sampled *sampled, whr_disk_key *out_digest) {
  if (find_note(folder, sampled->stamp, out_digest)) return true;
  if (!get_digest(sampled, out_digest)) return false;
  // Others may have been reading them too.
  if (!find_note(folder, sampled->stamp, &(whr_disk_key){0}))
    append_note(folder, (note){.stamp = sampled->stamp, .digest = *out_digest});
  return true;
}

bool whr_sampled_stamp(const whr_sampled *sampled, void **data, size_t *size) {
  if (!sampled->files.count) return true;
  char *longer = realloc(*data, *size + sizeof sampled->stamp);
  if (!longer) return false;
  memcpy(longer + *size, &sampled->stamp, sizeof sampled->stamp);
  *data = longer;
  *size += sizeof sampled->stamp;
  return true;
}

static bool has_same_content(whr_sampled *sampled, whr_disk_key stamp) {
  int folder = whr_disk_try_open(false);
  if (folder < 0) return false;
  whr_disk_key theirs, ours;
  bool same = find_note(folder, stamp, &theirs) && find_or_make_note(folder, sampled, &ours) &&
              equal(theirs, ours);
  close(folder);
  return same;
}

bool whr_sampled_check(whr_sampled *sampled, void *data, size_t *size) {
  whr_disk_key stamp;
  if (!sampled->files.count) return true;
  if (*size < sizeof stamp) return false;
  char *end = (char *)data + *size - sizeof stamp;
  memcpy(&stamp, end, sizeof stamp);
  if (!equal(stamp, sampled->stamp) && !has_same_content(sampled, stamp)) return false;
  *end = '\0';
  *size -= sizeof stamp;
  return true;
}

void whr_sampled_note(whr_sampled *sampled) {
  int folder = sampled->files.count ? whr_disk_try_open(true) : -1;
  if (folder < 0) return;
  if (faccessat(folder, ".", W_OK, AT_EACCESS) == 0)
    find_or_make_note(folder, sampled, &(whr_disk_key){0});
  close(folder);
}
