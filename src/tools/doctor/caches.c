// The folders of the disk cache and of the precompiled headers.
#include "base/settings.h"
#include "cache/disk.h"
#include "cache/disk_folder.h"
#include "tools/doctor/checks.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

// It creates nothing, so a folder that is not there yet is judged by those above it.
static whr_status try_folder(void) {
  enum { ROOM_FOR_AN_ENTRY = 1 << 20 };
  int folder;
  WHR_TRY(whr_disk_check_folder());
  if (!whr_disk_may_write(ROOM_FOR_AN_ENTRY))
    return whr_fail(WHR_ERROR_IO, "'ulimit -f' allows no file of 1 MiB");
  WHR_TRY(whr_disk_open(false, &folder));
  if (folder < 0) return WHR_OK;
  whr_status status = WHR_OK;
  struct statvfs disk;
  if (faccessat(folder, ".", W_OK | X_OK, AT_EACCESS) != 0)
    status = whr_fail(WHR_ERROR_IO, "cannot write to '%s': %m", whr_disk_path());
  else if (fstatvfs(folder, &disk) == 0 && disk.f_blocks &&
           disk.f_bavail * disk.f_frsize < ROOM_FOR_AN_ENTRY)
    status = whr_fail(WHR_ERROR_IO, "the disk of '%s' is full", whr_disk_path());
  close(folder);
  return status;
}

void check_caches(void) {
  static const struct {
    whr_disk_store store;
    whr_setting_id on, folder;
    const char *check, *name, *cost;
  } caches[] = {{WHR_DISK_PROGRAMS, WHR_SETTING_DISK_CACHE, WHR_SETTING_DISK_CACHE_DIR,
                 "cache.programs", "the disk cache", "each run builds its kernels again"},
                {WHR_DISK_HEADERS, WHR_SETTING_HEADER_CACHE, WHR_SETTING_HEADER_CACHE_DIR,
                 "cache.headers", "the header cache", "SYCL compiles more slowly"}};
  for (size_t i = 0; i < sizeof caches / sizeof *caches; i++) {
    const whr_setting *on = whr_setting_get(caches[i].on);
    whr_disk_select(caches[i].store);
    if (!on->number)
      report(LEVEL_NOTE, caches[i].check, NULL, "%s=%s turns %s off, so %s", on->variable, on->text,
             caches[i].name, caches[i].cost);
    else if (try_folder() == WHR_OK)
      report(LEVEL_OK, caches[i].check, NULL, "%s is in %s", caches[i].name, whr_disk_path());
    else
      report(*whr_setting_get(caches[i].folder)->text ? LEVEL_PROBLEM : LEVEL_WARNING,
             caches[i].check,
             keep("Mend that, or set %s to a folder that is yours alone, or set %s=0.",
                  whr_setting_describe(caches[i].folder).variable,
                  whr_setting_describe(caches[i].on).variable),
             "%s cannot be used, so %s: %s", caches[i].name, caches[i].cost, whr_error_message());
  }
}
