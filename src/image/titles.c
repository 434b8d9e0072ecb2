#include "image/titles.h"

#include "image/reader.h"

#include <stdlib.h>
#include <string.h>

static int by_name(const void *left, const void *right) {
  return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static const char *find(const whr_variant *variant, const char *name) {
  if (!variant->title_count) return NULL;
  char **found = bsearch(&name, variant->title_index, variant->title_count, sizeof name, by_name);
  return found ? *found + strlen(*found) + 1 : NULL;
}

const char *whr_title_of(const whr_variant *variant, const char *name) {
  const char *title = find(variant, name);
  return title ? title : name;
}

whr_status whr_titles_read(whr_variant *variant) {
  size_t size = strlen(variant->titles), lines = 1;
  if (!size) return WHR_OK;
  for (const char *at = variant->titles; (at = strchr(at, '\t')); at++) lines++;
  variant->title_index = malloc(lines * sizeof(char *) + size + 1);
  if (!variant->title_index) return whr_fail_no_memory();
  char *rest = memcpy(variant->title_index + lines, variant->titles, size + 1);
  // Nothing depends on a title, so a line that gives none is passed over.
  for (char *line; (line = strsep(&rest, "\n"));) {
    char *name = strsep(&line, "\t"), *title = strsep(&line, "\t");
    if (title && *title) variant->title_index[variant->title_count++] = name;
  }
  qsort(variant->title_index, variant->title_count, sizeof(char *), by_name);
  for (size_t k = 0; k < variant->kernel_count; k++)
    variant->kernels[k].title = find(variant, variant->kernels[k].name);
  return WHR_OK;
}
