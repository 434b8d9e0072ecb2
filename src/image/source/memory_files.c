// Finds a file in memory by any path that leads to it. They have no links, so the text decides.
#include "base/error.h"
#include "image/source/includes.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Leaves no ".", and ".." only at the start of a relative path. `path` is not empty.
static void make_plain(char *path) {
  bool absolute = *path == '/';
  char *start = path + absolute, *lowest = start, *to = start;
  size_t length;
  for (const char *from = path; *(from += strspn(from, "/")); from += length) {
    length = strcspn(from, "/");
    bool up = length == 2 && strncmp(from, "..", 2) == 0;
    if (up && to > lowest) {
      char *slash = memrchr(lowest, '/', (size_t)(to - lowest));
      to = slash ? slash : lowest;
    } else if (up ? !absolute : length != 1 || *from != '.') {
      if (to > start) *to++ = '/';
      to = (char *)memmove(to, from, length) + length;
      if (up) lowest = to;
    }
  }
  if (to == path) *to++ = '.';
  *to = '\0';
}

static int by_name(const void *left, const void *right) {
  return strcmp(((const whr_include *)left)->name, ((const whr_include *)right)->name);
}

static const whr_include *find_name(const whr_inline_settings *settings, const char *name) {
  const whr_include key = {.name = name};
  return bsearch(&key, settings->files, settings->file_count, sizeof key, by_name);
}

// Tries `whole` as it is spelt from the current folder, and by way of each folder above that.
static const whr_include *find_relative(const whr_inline_settings *settings, const char *current,
                                        const char *whole, char *spelling) {
  char *rest = spelling;
  for (size_t length = strlen(current);; rest = stpcpy(rest, "../")) {
    if (strncmp(whole, current, length) == 0 && whole[length] == '/') {
      stpcpy(rest, whole + length + 1);
      const whr_include *file = find_name(settings, spelling);
      if (file) return file;
    }
    const char *slash = memrchr(current, '/', length);
    if (!slash) return NULL;
    length = (size_t)(slash - current);
  }
}

whr_status whr_inline_find(const whr_inline_settings *settings, const char *path,
                           const whr_include **out_file) {
  *out_file = NULL;
  if (!settings->file_count || !*path) return WHR_OK;
  char current[PATH_MAX];
  if (!getcwd(current, sizeof current) || !current[1]) current[0] = '\0';
  size_t size = strlen(current) + strlen(path) + 2;
  char *whole = malloc(4 * size); // and a spelling of it, in which "../" may stand for "/a"
  if (!whole) return whr_fail_no_memory();
  char *spelling = whole + size;
  (void)snprintf(whole, size, "%s/%s", *path == '/' ? "" : current, path);
  make_plain(whole);
  *out_file = find_name(settings, whole);
  if (!*out_file) *out_file = find_relative(settings, current, whole, spelling);
  if (!*out_file) { // it may climb past the root
    stpcpy(spelling, path);
    make_plain(spelling);
    *out_file = find_name(settings, spelling);
  }
  free(whole);
  return WHR_OK;
}

whr_status whr_inline_sort(size_t count, whr_include *files) {
  for (size_t i = 0; i < count; i++) make_plain((char *)files[i].name);
  qsort(files, count, sizeof *files, by_name);
  const whr_inline_settings all = {.file_count = count, .files = files};
  for (size_t i = 0; i < count; i++) {
    const whr_include *found;
    WHR_TRY(whr_inline_find(&all, files[i].name, &found));
    if (found != &files[i])
      return whr_fail(WHR_ERROR_INVALID_VALUE, "the include file '%s' is given twice",
                      files[i].name);
  }
  return WHR_OK;
}
