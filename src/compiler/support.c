#include "compiler/support.h"

#include "base/file.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *allocate(size_t count, size_t size) {
  void *memory = calloc(count + 1, size);
  if (!memory) fail("out of memory");
  return memory;
}

char *format(const char *pattern, ...) {
  va_list args;
  va_start(args, pattern);
  char *text;
  int size = vasprintf(&text, pattern, args);
  va_end(args);
  if (size < 0) fail("out of memory");
  return text;
}

void list_add(list *to, const void *item) {
  if (to->count + 1 >= to->capacity) {
    to->capacity = 2 * to->capacity + 8;
    void **items = allocate(to->capacity, sizeof *items);
    for (size_t i = 0; i < to->count; i++) items[i] = to->items[i];
    free(to->items);
    to->items = items;
  }
  to->items[to->count++] = (void *)item;
  to->items[to->count] = NULL;
}

void list_add_all(list *to, const list *from) {
  LIST_EACH (void *, item, from) list_add(to, item);
}

void list_add_until_null(list *to, const char *const *items) {
  while (*items) list_add(to, *items++);
}

bool list_has(const list *in, const void *item) {
  LIST_EACH (void *, other, in) {
    if (other == item) return true;
  }
  return false;
}

bool equal(const char *a, const char *b) { return strcmp(a, b) == 0; }

bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix) {
  size_t size = strlen(text), suffix_size = strlen(suffix);
  return size >= suffix_size && equal(text + size - suffix_size, suffix);
}

bool matches(const char *text, const char *patterns) {
  while (*patterns) {
    char pattern[80];
    size_t size = strcspn(patterns, " ");
    (void)snprintf(pattern, sizeof pattern, "%.*s", (int)size, patterns);
    if (fnmatch(pattern, text, 0) == 0) return true;
    patterns += size + strspn(patterns + size, " ");
  }
  return false;
}

const char *file_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

char *with_extension(const char *path, const char *extension) {
  const char *dot = strrchr(file_name(path), '.');
  return format("%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path, extension);
}

FILE *open_text(char **out_text, size_t *out_size) {
  FILE *stream = open_memstream(out_text, out_size);
  if (!stream) fail("out of memory");
  return stream;
}

void close_text(FILE *stream) {
  if (ferror(stream) || fclose(stream) != 0) fail("out of memory");
}

void put_field(FILE *stream, const char *text) { (void)fwrite(text, strlen(text) + 1, 1, stream); }

char *read_file(const char *path, size_t *out_size) {
  void *data;
  size_t size;
  if (whr_file_read(path, &data, &size) != WHR_OK) fail("%s", whr_error_message());
  if (out_size) *out_size = size;
  return data;
}

void write_file(const char *path, const void *data, size_t size) {
  if (whr_file_write(path, data, size) != WHR_OK) fail("%s", whr_error_message());
}

void report(const char *pattern, ...) {
  va_list args;
  va_start(args, pattern);
  (void)fputs("wherry-c++: error: ", stderr);
  (void)vfprintf(stderr, pattern, args);
  (void)fputc('\n', stderr);
  va_end(args);
}

void finish(int status) {
  (void)fflush(NULL);
  _exit(status);
}
