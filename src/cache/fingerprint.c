#include "cache/fingerprint.h"

#include "base/file.h"
#include "cache/elf_file.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// On the heap, as the walk recurses on a thread of the program's.
typedef struct library {
  char path[PATH_MAX];
  whr_elf_file file;
  whr_elf_dynamic dynamic;
  char text[PATH_MAX];
} library;

#define note_failure(print, ...)                                                                   \
  whr_failure_keep(&(print)->failure, whr_fail(WHR_ERROR_UNSUPPORTED, __VA_ARGS__))

// They generate no code, and they do differ between the machines of a cluster.
static bool is_runtime(const char *name) {
  static const char *const prefixes[] = {"libc.so",      "libm.so",       "libdl.so",
                                         "librt.so",     "libpthread.so", "libgcc_s.so",
                                         "libstdc++.so", "ld-linux",      "ld64.so"};
  for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
    if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0) return true;
  return false;
}

static bool has_seen(const whr_fingerprint *print, const char *name) {
  for (size_t i = 0; i < print->seen.count; i++)
    if (strcmp(print->seen.items[i], name) == 0) return true;
  return false;
}

static void remember(whr_fingerprint *print, const char *name) {
  char *copy = strdup(name);
  if (copy && whr_list_push(&print->seen, copy) == WHR_OK) return;
  free(copy);
  whr_failure_keep(&print->failure, whr_fail_no_memory());
}

// As the loader does, this passes over a file for another machine.
static bool try_path(library *found, int length, const char *folder, const char *name) {
  if (snprintf(found->path, PATH_MAX, "%.*s%s%s", length, folder, length ? "/" : "", name) >=
          PATH_MAX ||
      !whr_elf_open(AT_FDCWD, found->path, &found->file))
    return false;
  if (!found->file.segment_count) close(found->file.descriptor);
  return found->file.segment_count > 0;
}

static bool try_folders(library *found, const char *folders, const char *name) {
  while (folders && *folders) {
    size_t length = strcspn(folders, ":");
    if (try_path(found, (int)length, folders, name)) return true;
    folders += length + (folders[length] == ':');
  }
  return false;
}

// Every version of the loader's index holds the whole paths as strings.
static bool try_index(library *found, const char *name) {
  void *data;
  size_t size, length = strlen(name) + 1;
  if (whr_file_read("/etc/ld.so.cache", &data, &size) != WHR_OK) return false;
  const char *index = data;
  bool opened = false;
  for (const char *at = index;
       !opened && (at = memmem(at, size - (size_t)(at - index), name, length)); at += length) {
    const char *start = at;
    while (start > index && start[-1]) start--;
    opened = start < at && at[-1] == '/' && try_path(found, 0, "", start);
  }
  free(data);
  return opened;
}

// False if it is not loaded. One that is, but whose file has since gone or been replaced by an
// upgrade, is a failure: its code must not be kept under the new version's key.
static bool try_loaded(whr_fingerprint *print, library *found, const char *name) {
  void *handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  struct link_map *map = NULL;
  Dl_info info;
  bool loaded = handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && dladdr(map->l_ld, &info);
  bool opened = loaded && try_path(found, 0, "", map->l_name);
  if (loaded && (!opened || memcmp(info.dli_fbase, &found->file.header, sizeof(ElfW(Ehdr))) != 0))
    note_failure(print, "'%s' has changed since it was loaded", map->l_name);
  if (handle) dlclose(handle);
  (void)dlerror();
  return opened;
}

static bool find(whr_fingerprint *print, library *found, const char *name) {
  if (!print->other_process && try_loaded(print, found, name)) return true;
  if (strchr(name, '/')) return try_path(found, 0, "", name);
  return try_folders(found, print->rpath, name) ||
         try_folders(found, secure_getenv("LD_LIBRARY_PATH"), name) ||
         try_folders(found, print->runpath, name) || try_index(found, name) ||
         try_folders(found, "/lib64:/usr/lib64:/lib:/usr/lib", name);
}

static void add_folders(whr_fingerprint *print, char **folders, library *from) {
  // An executable's origin is where its links lead.
  char *real = print->other_process ? realpath(from->path, NULL) : NULL;
  const char *path = real ? real : from->path, *slash = strrchr(path, '/');
  char *rest = from->text;
  for (const char *folder; (folder = strsep(&rest, ":"));) {
    size_t skip = !strncmp(folder, "$ORIGIN", 7) ? 7 : !strncmp(folder, "${ORIGIN}", 9) ? 9 : 0;
    char *longer = NULL;
    if (asprintf(&longer, "%s%.*s%s:", *folders ? *folders : "",
                 skip && slash ? (int)(slash - path) : 0, path, folder + skip) < 0) {
      whr_failure_keep(&print->failure, whr_fail_no_memory());
      break;
    }
    free(*folders);
    *folders = longer;
  }
  free(real);
}

static bool read_tag(whr_fingerprint *print, library *from, size_t index, int wanted) {
  const ElfW(Dyn) *tag = &from->dynamic.tags[index];
  if (tag->d_tag != wanted) return false;
  if (whr_elf_read_text(&from->file, from->dynamic.strings + tag->d_un.d_val, from->text))
    return true;
  note_failure(print, "cannot read what '%s' links", from->path);
  return false;
}

static bool add_digest(whr_fingerprint *print, const whr_elf_file *file, const char *path,
                       whr_disk_key digest) {
  bool sampled;
  if (!whr_elf_digest(file, &digest, &sampled)) return false;
  whr_disk_key_join(&print->sum, digest);
  if (sampled)
    whr_failure_keep(&print->failure, whr_sampled_add(print->sampled, path, &file->facts, digest));
  return true;
}

static void note_missing(whr_fingerprint *print, const library *linker) {
  if (!print->visit) {
    note_failure(print, "cannot find '%s', which '%s' links", linker->text, linker->path);
    return;
  }
  print->visit(print->user, linker->text, NULL);
  remember(print, linker->text);
}

// NOLINTNEXTLINE(misc-no-recursion): each library is entered once
static void add_found(whr_fingerprint *print, library *found, const char *name) {
  if (print->visit) print->visit(print->user, name, found->path);
  if ((!print->visit && !add_digest(print, &found->file, found->path, (whr_disk_key){0})) ||
      !whr_elf_read_dynamic(&found->file, &found->dynamic)) {
    note_failure(print, "cannot read '%s'", found->path);
    return;
  }
  for (size_t i = 0; i < found->dynamic.count; i++) {
    if (read_tag(print, found, i, DT_RPATH)) add_folders(print, &print->rpath, found);
    if (read_tag(print, found, i, DT_RUNPATH)) add_folders(print, &print->runpath, found);
  }
  for (size_t i = 0; i < found->dynamic.count; i++)
    if (read_tag(print, found, i, DT_NEEDED) && !is_runtime(found->text) &&
        !whr_fingerprint_add_library(print, found->text))
      note_missing(print, found);
}

// NOLINTNEXTLINE(misc-no-recursion): each library is entered once
bool whr_fingerprint_add_library(whr_fingerprint *print, const char *name) {
  if (has_seen(print, name) || print->failure.status) return true;
  library *found = malloc(sizeof *found);
  if (!found) whr_failure_keep(&print->failure, whr_fail_no_memory());
  bool exists = found && find(print, found, name);
  if (exists) {
    bool is_new = !has_seen(print, found->path);
    if (!print->seen.count && whr_elf_segment(&found->file, PT_INTERP)) print->other_process = true;
    remember(print, name);
    remember(print, found->path);
    if (is_new) add_found(print, found, name);
    close(found->file.descriptor);
  }
  free(found);
  return exists;
}

void whr_fingerprint_add_files(whr_fingerprint *print, const char *folder, const char *pattern) {
  DIR *stream = opendir(folder);
  if (!stream) {
    note_failure(print, "cannot list '%s': %m", folder);
    return;
  }
  for (const struct dirent *each; (each = readdir(stream));) {
    if (fnmatch(pattern, each->d_name, 0) != 0) continue;
    whr_elf_file file;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", folder, each->d_name);
    bool opened = whr_elf_open(dirfd(stream), each->d_name, &file);
    if (opened ? !add_digest(print, &file, path, whr_disk_key_of(each->d_name)) : errno != ENOENT)
      note_failure(print, "cannot read '%s'", path);
    if (opened) close(file.descriptor);
  }
  closedir(stream);
}

whr_status whr_fingerprint_finish(whr_fingerprint *print, whr_disk_key *key) {
  for (size_t i = 0; i < print->seen.count; i++) free(print->seen.items[i]);
  whr_list_free(&print->seen);
  free(print->rpath);
  free(print->runpath);
  whr_disk_key_add(key, &print->sum, sizeof print->sum);
  return whr_failure_take(&print->failure);
}

bool whr_fingerprint_library(whr_disk_key *key, whr_sampled *sampled, const char *path) {
  whr_fingerprint print = {.sampled = sampled};
  bool exists = whr_fingerprint_add_library(&print, path);
  return whr_fingerprint_finish(&print, key) == WHR_OK && exists;
}
