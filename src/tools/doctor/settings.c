// The environment: bad values, misspelt names, and other runtimes' variables.
#include "base/settings.h"

#include "base/text.h"
#include "image/reader.h"
#include "tools/doctor/checks.h"
#include "tools/doctor/child.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char prefix[] = "WHERRY_";

/// Read by wherry-c++ and the scripts, and not in the table.
static const char *const tool_variables[] = {"WHERRY_CLANG", "WHERRY_LIBCLC", "WHERRY_LIBDEVICE",
                                             "WHERRY_DEPS_DIR"};

// Levenshtein's, of the first so many characters.
static size_t distance(const char *a, const char *b) {
  enum { MAX_NAME = 63 };
  size_t row[MAX_NAME + 1], size = strnlen(b, MAX_NAME);
  for (size_t j = 0; j <= size; j++) row[j] = j;
  for (; *a; a++) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= size; j++) {
      size_t best = diagonal + (*a != b[j - 1]);
      diagonal = row[j];
      if (row[j] + 1 < best) best = row[j] + 1;
      row[j] = row[j - 1] + 1 < best ? row[j - 1] + 1 : best;
    }
  }
  return row[size];
}

static void check_name(const char *name) {
  const char *nearest = NULL;
  size_t least = SIZE_MAX;
  for (size_t i = 0; i < WHR_SETTING_COUNT + WHR_COUNT(tool_variables); i++) {
    const char *known = i < WHR_SETTING_COUNT ? whr_setting_describe((whr_setting_id)i).variable
                                              : tool_variables[i - WHR_SETTING_COUNT];
    size_t edits = distance(name, known);
    if (edits < least) nearest = known;
    if (edits < least) least = edits;
  }
  if (!least) return;
  report(LEVEL_WARNING, "setting.unknown",
         least <= strlen(name) / 3 ? keep("Did you mean %s?", nearest)
                                   : "'wherry help settings' lists them.",
         "%s is no setting of Wherry's", name);
}

// Gives the variable that is in force, or NULL.
static const char *check_value(whr_setting_id id) {
  whr_setting_about about = whr_setting_describe(id);
  const char *names[] = {about.variable, about.fallback};
  for (size_t i = 0; i < WHR_COUNT(names) && names[i]; i++) {
    const char *text = variable(names[i]);
    if (!whr_text_of(text).size) continue;
    if (whr_setting_parse(id, names[i], text, &(size_t){0}) != WHR_OK) {
      report(LEVEL_PROBLEM, "setting.bad", "Correct it or unset it: no program starts with it.",
             "%s", whr_error_message());
      unsetenv(names[i]);
      continue;
    }
    if (!i && about.fallback && variable(about.fallback))
      report(LEVEL_NOTE, "setting.overridden", NULL, "%s is ignored, because %s is set",
             about.fallback, about.variable);
    return names[i];
  }
  return NULL;
}

// A program's start would create the file, and the doctor's children would overwrite it.
static bool check_output(const char *name) {
  whr_text text = whr_text_of(variable(name));
  const char *path = keep("%.*s", text.size, text.data), *slash = strrchr(path, '/');
  const char *folder = slash ? keep("%.*s/", (int)(slash - path), path) : ".";
  struct stat status;
  bool can = stat(path, &status) == 0 ? !S_ISDIR(status.st_mode) && access(path, W_OK) == 0
                                      : access(folder, W_OK | X_OK) == 0;
  if (!can)
    report(LEVEL_PROBLEM, "setting.unwritable",
           "Name a file in a folder that exists and that you may write to.",
           "%s='%s': cannot write there", name, path);
  return can;
}

static bool check_plugin_path(const char *name) {
  bool sound = true;
  whr_text rest = whr_text_of(variable(name)), piece;
  while (rest.size) {
    whr_text_cut(&rest, ':', &piece);
    const char *folder = keep("%.*s", piece.size, piece.data);
    if (!*folder || (*folder == '/' && access(keep("%s/", folder), R_OK | X_OK) == 0)) continue;
    report(LEVEL_WARNING, "setting.plugin_path",
           "Give the absolute paths of folders that hold libwherry-<backend>.so files.",
           "%s has '%s', which is %s", name, folder,
           *folder == '/' ? "no folder that can be read" : "relative");
    sound = false;
  }
  return sound;
}

// Only the library can parse a selector. With all discarded, it loads no driver.
static int try_selector(const void *name) {
  const char *given = keep("%s", variable(name)), *tail = ";!*:*";
  setenv(name, keep("%s%s", given, tail), 1);
  if (whr_device_list(NULL, 0, NULL, &(size_t){0}) != WHR_ERROR_INVALID_SETTING) return 0;
  const char *cause = strstr(whr_last_error(), keep("%s': ", tail));
  report(LEVEL_PROBLEM, "setting.bad", "Correct it or unset it: no program starts with it.",
         "%s='%s%s", (const char *)name, given, cause ? cause + strlen(tail) : "'");
  return 1;
}

static void check_foreign(void) {
  static const char *const ignored[][2] = {{"SYCL_DEVICE_FILTER", "WHERRY_DEVICE_SELECTOR"},
                                           {"SYCL_DEVICE_ALLOWLIST", "WHERRY_DEVICE_SELECTOR"},
                                           {"SYCL_CACHE_MAX_SIZE", "WHERRY_DISK_CACHE_MAX_BYTES"},
                                           {"SYCL_UR_TRACE", "WHERRY_LOG or WHERRY_TRACE"},
                                           {"SYCL_PI_TRACE", "WHERRY_LOG or WHERRY_TRACE"}};
  static const char *const slowing[] = {"OPENCL_LAYERS", "ZE_ENABLE_VALIDATION_LAYER",
                                        "ZE_ENABLE_TRACING_LAYER", "CUDA_LAUNCH_BLOCKING"};
  for (size_t i = 0; i < WHR_COUNT(ignored); i++)
    if (variable(ignored[i][0]))
      report(LEVEL_NOTE, "setting.foreign", keep("Use %s.", ignored[i][1]),
             "%s is DPC++'s, and Wherry ignores it", ignored[i][0]);
  for (size_t i = 0; i < WHR_COUNT(slowing); i++)
    if (variable(slowing[i]) && strcmp(variable(slowing[i]), "0") != 0)
      report(LEVEL_NOTE, "setting.slow", "Unset it before you measure.",
             "%s is set, which slows the driver's calls", slowing[i]);
}

void check_settings(void) {
  for (char **each = environ; *each; each++)
    if (strncmp(*each, prefix, strlen(prefix)) == 0)
      check_name(keep("%.*s", (int)strcspn(*each, "="), *each));

  const char *selector = NULL;
  for (whr_setting_id id = 0; id < WHR_SETTING_COUNT; id++) {
    const char *name = check_value(id);
    bool is_output = id == WHR_SETTING_STATS || id == WHR_SETTING_TRACE;
    if (!name) continue;
    if (id == WHR_SETTING_DEVICE_SELECTOR)
      selector = name;
    else if (is_output ? check_output(name)
                       : id != WHR_SETTING_PLUGIN_PATH || check_plugin_path(name))
      report(LEVEL_OK, "setting.value", NULL, "%s=%s", name, variable(name));
    if (is_output) unsetenv(name);
  }
  for (; selector && run_child(try_selector, selector).code == 1;
       selector = check_value(WHR_SETTING_DEVICE_SELECTOR))
    unsetenv(selector);
  if (selector) report(LEVEL_OK, "setting.value", NULL, "%s=%s", selector, variable(selector));
  check_foreign();
}
