#include "source/sources.h"

#include "base/file.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char home[PATH_MAX], folder[PATH_MAX];

static whr_status translate(const recipe *wanted, bool object, whr_bundle **out_bundle) {
  whr_source_desc source = {.struct_size = sizeof source,
                            .language = wanted->language ? wanted->language : WHR_LANGUAGE_OPENCL_C,
                            .data = wanted->text,
                            .name = wanted->name,
                            .includes = wanted->includes};
  whr_build_desc desc = {
      .struct_size = sizeof desc, .options = wanted->options, .registered_names = wanted->names};
  while (wanted->includes[source.include_count].name) source.include_count++;
  while (wanted->options[desc.option_count]) desc.option_count++;
  while (wanted->names[desc.registered_name_count]) desc.registered_name_count++;
  whr_bundle *text, **made = kept_bundle();
  whr_status status = whr_bundle_create_from_source(here.context, &source, &text);
  if (status != WHR_OK) return status;
  status = (object ? whr_bundle_compile : whr_bundle_build)(text, &desc, made);
  whr_bundle_release(text);
  if (out_bundle) *out_bundle = *made;
  return status;
}

whr_status build(const recipe *wanted, whr_bundle **out_bundle) {
  return translate(wanted, false, out_bundle);
}

whr_status compile(const recipe *wanted, whr_bundle **out_bundle) {
  return translate(wanted, true, out_bundle);
}

bool has_kernel(whr_bundle *bundle, const char *name) {
  whr_kernel *kernel;
  return whr_bundle_find_kernel(bundle, name, &kernel) == WHR_OK;
}

void put_file(const char *path, const char *text) {
  for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
    char parent[PATH_MAX];
    (void)snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
    (void)mkdir(parent, 0700);
  }
  assert_int_equal(whr_file_write(path, text, strlen(text)), WHR_OK);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

void remove_tree(const char *path) {
  assert_int_equal(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

int enter_folder(void **state) {
  char name[] = "source-XXXXXX";
  open_fixture(state);
  return !getcwd(home, sizeof home) || !mkdtemp(name) || !realpath(name, folder) || chdir(name);
}

int leave_folder(void **state) {
  assert_int_equal(chdir(home), 0);
  remove_tree(folder);
  return close_bundles(state);
}
