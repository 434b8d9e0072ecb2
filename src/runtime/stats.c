#include "runtime/stats.h"

#include "base/file.h"
#include "base/log.h"
#include "base/settings.h"
#include "runtime/fork.h"
#include "runtime/registry.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Set during discovery. The path is absolute, as the program may change folder.
static char *path;
static bool writable;

static bool can_write(char *file) {
  struct stat status;
  if (stat(file, &status) == 0) {
    errno = EISDIR;
    return !S_ISDIR(status.st_mode) && access(file, W_OK) == 0;
  }
  char *name = strrchr(file, '/') + 1, first = *name;
  *name = '\0';
  bool can = access(file, W_OK | X_OK) == 0;
  *name = first;
  return can;
}

whr_status whr_stats_prepare(void) {
  const whr_setting *setting = whr_setting_get(WHR_SETTING_STATS);
  if (!*setting->text) return WHR_OK;
  char *folder = *setting->text == '/' ? strdup("") : getcwd(NULL, 0);
  if (!folder || asprintf(&path, "%s%s%s", folder, *folder ? "/" : "", setting->text) < 0)
    path = NULL;
  whr_status status = WHR_OK;
  if (path && can_write(path))
    writable = true;
  else
    status = whr_fail(WHR_ERROR_INVALID_SETTING, "%s='%s': cannot write there: %m",
                      setting->variable, setting->text);
  free(folder);
  return status;
}

// A library's destructor runs after those of all that link it, so their launches are counted.
__attribute__((destructor)) static void write_stats(void) {
  // A forked child would overwrite its parent's figures with a copy of older ones.
  if (whr_forked || !writable) return;
  whr_cache_stats stats = whr_registry_total_stats();
  char json[256];
  int size = snprintf(json, sizeof json,
                      "{\"hits\": %" PRIu64 ", \"misses\": %" PRIu64 ", \"builds\": %" PRIu64
                      ", \"disk_hits\": %" PRIu64 ", \"evictions\": %" PRIu64
                      ", \"peak_programs\": %zu}\n",
                      stats.hits, stats.misses, stats.builds, stats.disk_hits, stats.evictions,
                      stats.peak_programs);
  if (whr_file_write(path, json, (size_t)size) != WHR_OK)
    whr_log(WHR_LOG_ERROR, "WHERRY_STATS: %s", whr_error_message());
}
