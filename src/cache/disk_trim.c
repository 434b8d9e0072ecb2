// Keeps the folder within its limit without listing it at each write.
//
// The tally is lines of text: "=N" for the bytes that a trim left, and "+N" for an entry since.
// It is only a hint of when to trim. It takes no lock, so a network file system can lose a line;
// that lasts until the tally is full, which also causes a trim.
#include "base/log.h"
#include "cache/disk_folder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
  ABANDONED_SECONDS = 3600, // far more than a write takes, or than machines' clocks differ
  MANY_FILES = 100          // from here on a trim frees a tenth more, to put off the next
};

static bool is_within_limit(const char *line) {
  uint64_t limit = whr_disk_limit(), left = UINT64_MAX, added = 0;
  for (char *end; *line; line = end + 1) {
    uint64_t bytes = strtoull(line + 1, &end, 10);
    if (*end != '\n' || !strchr("=+", *line)) return false;
    // Of two trims that overlapped, either may have missed an entry.
    if (*line == '=' && (left == UINT64_MAX || bytes > left)) left = bytes;
    if (*line == '+' && __builtin_add_overflow(added, bytes, &added)) return false;
  }
  return left < UINT64_MAX && left <= limit && added <= limit - left;
}

// Adds a line, and tells whether the tally then vouches for the folder's size.
static bool tally(int folder, char sign, uint64_t bytes) {
  struct stat facts;
  int file = whr_disk_open_file(folder, WHR_DISK_TALLY, O_RDWR | O_CREAT | O_APPEND, &facts);
  if (file < 0) return false;
  char text[WHR_DISK_MAX_TALLY + 1];
  int length = snprintf(text, sizeof text, "%c%" PRIu64 "\n", sign, bytes);
  ssize_t size = -1;
  if (facts.st_size + length < WHR_DISK_MAX_TALLY && write(file, text, (size_t)length) == length)
    size = pread(file, text, WHR_DISK_MAX_TALLY, 0);
  close(file);
  if (size <= 0) return false;
  text[size] = '\0';
  return strlen(text) == (size_t)size && is_within_limit(text);
}

static uint64_t evict(int folder, const whr_disk_file *files, size_t count) {
  uint64_t limit = whr_disk_limit(), total = 0;
  for (size_t i = 0; i < count; i++) {
    if (files[i].kind == WHR_DISK_ENTRY)
      total += files[i].size;
    else if (files[i].used.tv_sec < time(NULL) - ABANDONED_SECONDS)
      unlinkat(folder, files[i].name.text, 0);
  }
  uint64_t target = total > limit && count >= MANY_FILES ? limit - limit / 10 : limit;
  for (size_t i = 0; i < count && total > target; i++) {
    bool is_last = total == files[i].size && total <= limit;
    if (files[i].kind != WHR_DISK_ENTRY || is_last) continue;
    // If this fails, another process has most likely been quicker.
    unlinkat(folder, files[i].name.text, 0);
    total -= files[i].size;
  }
  return total;
}

whr_status whr_disk_trim(int folder) {
  // Begun afresh before the listing, so an entry that the listing misses is in the new tally. Until
  // that has its "=" line every writer trims, so it does no harm to be killed here.
  unlinkat(folder, WHR_DISK_TALLY, 0);
  whr_disk_file *files;
  size_t count;
  WHR_TRY(whr_disk_scan(folder, &files, &count));
  tally(folder, '=', evict(folder, files, count));
  free(files);
  return WHR_OK;
}

void whr_disk_account(int folder, uint64_t size) {
  if (!tally(folder, '+', size) && whr_disk_trim(folder) != WHR_OK)
    whr_log(WHR_LOG_WARNING, "disk cache: %s", whr_error_message());
}
