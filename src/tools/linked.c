#include "tools/linked.h"

#include "cache/fingerprint.h"
#include "tools/tool.h"

#include <stdlib.h>
#include <string.h>

typedef struct search {
  whr_list *files;
  whr_failure failure;
} search;

static bool is_listed(const whr_list *files, const char *path) {
  struct stat wanted, other;
  if (stat(path, &wanted) != 0) return false;
  for (size_t i = 0; i < files->count; i++)
    if (stat(files->items[i], &other) == 0 && other.st_dev == wanted.st_dev &&
        other.st_ino == wanted.st_ino)
      return true;
  return false;
}

static whr_status add(whr_list *files, const char *path) {
  if (is_listed(files, path)) return WHR_OK;
  WHR_TRY(whr_list_reserve(files, 1));
  char *copy = strdup(path);
  return copy ? whr_list_push(files, copy) : whr_fail_no_memory();
}

static void visit(void *user, const char *name, const char *path) {
  search *self = user;
  if (path) {
    whr_failure_keep(&self->failure, add(self->files, path));
    return;
  }
  (void)fputs("cannot find the library ", stderr);
  tool_print_text(stderr, name);
  (void)fputs(": if it has kernels, name its file or set LD_LIBRARY_PATH\n", stderr);
}

whr_status tool_list_linked(size_t count, char *const *paths, whr_list *out_files,
                            size_t *out_named) {
  for (size_t i = 0; i < count; i++) WHR_TRY(add(out_files, paths[i]));
  *out_named = out_files->count;
  search self = {.files = out_files};
  for (size_t i = 0; i < count; i++) {
    // What is no library links nothing, and what cannot be read is its reader's to report.
    char *path = realpath(paths[i], NULL);
    whr_fingerprint walk = {.other_process = true, .visit = visit, .user = &self};
    if (path) whr_fingerprint_add_library(&walk, path);
    whr_failure_keep(&self.failure, whr_fingerprint_finish(&walk, &(whr_disk_key){0}));
    free(path);
  }
  return whr_failure_take(&self.failure);
}
