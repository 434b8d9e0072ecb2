#include "base/settings.h"

#include "base/error.h"
#include "base/text.h"

#include <wherry/log.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct setting_type {
  bool (*parse)(whr_text text, size_t *out_number); // NULL for plain text
  const char *expected;
} setting_type;

static bool parse_count(whr_text text, size_t *out_count) {
  return whr_text_take_number(&text, out_count) && text.size == 0;
}

static bool parse_size(whr_text text, size_t *out_size) {
  static const char *const units[][3] = {{"", "b", "bytes"},
                                         {"k", "kb", "kib"},
                                         {"m", "mb", "mib"},
                                         {"g", "gb", "gib"},
                                         {"t", "tb", "tib"}};
  if (!whr_text_take_number(&text, out_size)) return false;
  for (size_t power = 0; power < sizeof units / sizeof *units; power++)
    for (size_t spelling = 0; spelling < 3; spelling++)
      if (whr_text_is(text, units[power][spelling]))
        return !__builtin_mul_overflow(*out_size, (size_t)1 << (10 * power), out_size);
  return false;
}

// Zero lifts a limit, as it does for the variable that WHERRY_CACHE_MAX_BYTES falls back to.
static bool parse_limit(bool (*parse)(whr_text, size_t *), whr_text text, size_t *out_limit) {
  *out_limit = 0;
  if (!whr_text_is(text, "unlimited") && !parse(text, out_limit)) return false;
  if (*out_limit == 0) *out_limit = SIZE_MAX;
  return true;
}

static bool parse_count_limit(whr_text text, size_t *out_limit) {
  return parse_limit(parse_count, text, out_limit);
}

static bool parse_size_limit(whr_text text, size_t *out_limit) {
  return parse_limit(parse_size, text, out_limit);
}

static bool parse_level(whr_text text, size_t *out_level) {
  if (whr_text_is(text, "warn")) text = whr_text_of("warning");
  for (*out_level = 0; *out_level <= WHR_LOG_DEBUG; ++*out_level)
    if (whr_text_is(text, whr_log_level_name((whr_log_level)*out_level))) return true;
  return parse_count(text, out_level) && *out_level <= WHR_LOG_DEBUG;
}

static bool parse_switch(whr_text text, size_t *out_on) {
  static const char *const words[][2] = {
      {"0", "1"}, {"off", "on"}, {"no", "yes"}, {"false", "true"}};
  for (size_t pair = 0; pair < sizeof words / sizeof *words; pair++)
    for (*out_on = 0; *out_on < 2; ++*out_on)
      if (whr_text_is(text, words[pair][*out_on])) return true;
  return false;
}

static const setting_type plain = {NULL, NULL};
static const setting_type count_limit = {parse_count_limit, "a whole number, or 'unlimited'"};
static const setting_type size_limit = {parse_size_limit,
                                        "a size such as 4096, 64M or 1GiB, or 'unlimited'"};
static const setting_type size = {parse_size, "a size such as 4096, 64M or 1GiB"};
static const setting_type seconds = {parse_count, "a whole number of seconds"};
static const setting_type on_or_off = {parse_switch, "1, 0, on or off"};
static const setting_type level = {parse_level, "off, error, warning, info or debug"};

static const struct {
  const char *variable;
  const char *fallback;
  const setting_type *type;
  const char *default_text;
  const char *help;
} table[WHR_SETTING_COUNT] = {
    [WHR_SETTING_DEVICE_SELECTOR] = {"WHERRY_DEVICE_SELECTOR", "ONEAPI_DEVICE_SELECTOR", &plain, "",
                                     "the devices that a program sees"},
    [WHR_SETTING_PLUGIN_PATH] = {"WHERRY_PLUGIN_PATH", NULL, &plain, "",
                                 "more plugin folders, as absolute paths joined by ':'"},
    [WHR_SETTING_CACHE_MAX_PROGRAMS] = {"WHERRY_CACHE_MAX_PROGRAMS", NULL, &count_limit, "1024",
                                        "the most programs that a context caches"},
    [WHR_SETTING_CACHE_MAX_BYTES] = {"WHERRY_CACHE_MAX_BYTES",
                                     "SYCL_IN_MEM_CACHE_EVICTION_THRESHOLD", &size_limit, "256MiB",
                                     "the most code that a context caches"},
    [WHR_SETTING_DISK_CACHE] = {"WHERRY_DISK_CACHE", "SYCL_CACHE_PERSISTENT", &on_or_off, "on",
                                "whether built programs are kept on disk"},
    [WHR_SETTING_DISK_CACHE_DIR] =
        {"WHERRY_DISK_CACHE_DIR", "SYCL_CACHE_DIR", &plain, "",
         "the disk cache's folder, in the place of $XDG_CACHE_HOME/wherry or ~/.cache/wherry"},
    [WHR_SETTING_DISK_CACHE_MAX_BYTES] = {"WHERRY_DISK_CACHE_MAX_BYTES", NULL, &size_limit, "1GiB",
                                          "the most that the disk cache holds"},
    [WHR_SETTING_DISK_CACHE_WAIT] = {"WHERRY_DISK_CACHE_WAIT", NULL, &seconds, "20",
                                     "the longest wait for another process's build"},
    [WHR_SETTING_HEADER_CACHE] = {"WHERRY_HEADER_CACHE", NULL, &on_or_off, "on",
                                  "whether wherry-c++ keeps <sycl/sycl.hpp> precompiled"},
    [WHR_SETTING_HEADER_CACHE_DIR] =
        {"WHERRY_HEADER_CACHE_DIR", NULL, &plain, "",
         "the header cache's folder, in the place of wherry-c++ beside the other's default"},
    [WHR_SETTING_HEADER_CACHE_MAX_BYTES] = {"WHERRY_HEADER_CACHE_MAX_BYTES", NULL, &size_limit,
                                            "512MiB", "the most that the header cache holds"},
    [WHR_SETTING_POOL_MAX_IDLE_BYTES] = {"WHERRY_POOL_MAX_IDLE_BYTES", NULL, &size, "256MiB",
                                         "the most unused memory that a context keeps"},
    [WHR_SETTING_EXIT_WAIT] = {"WHERRY_EXIT_WAIT", NULL, &seconds, "5",
                               "the longest that exit waits for unfinished work"},
    [WHR_SETTING_STATS] = {"WHERRY_STATS", NULL, &plain, "",
                           "the file that gets the cache statistics at exit"},
    [WHR_SETTING_TRACE] = {"WHERRY_TRACE", NULL, &plain, "",
                           "the file that gets a timeline for Perfetto"},
    [WHR_SETTING_LOG] = {"WHERRY_LOG", NULL, &level, "off", "how much is logged to stderr"},
};

whr_setting_about whr_setting_describe(whr_setting_id id) {
  return (whr_setting_about){table[id].variable, table[id].default_text, table[id].help,
                             table[id].fallback, table[id].type->expected};
}

whr_status whr_setting_parse(whr_setting_id id, const char *variable, const char *text,
                             size_t *out_number) {
  const setting_type *type = table[id].type;
  *out_number = 0;
  if (!type->parse || type->parse(whr_text_of(text), out_number)) return WHR_OK;
  return whr_fail(WHR_ERROR_INVALID_SETTING, "%s='%s': expected %s (%s)", variable, text,
                  type->expected, table[id].help);
}

// Written once, under `pthread_once`.
static whr_setting settings[WHR_SETTING_COUNT];
static whr_failure failure;

static whr_status load_one(whr_setting_id id) {
  whr_setting *setting = &settings[id];
  // A set-uid process must not take its plugins or output files from its caller.
  whr_text text = whr_text_of(secure_getenv(table[id].variable));
  setting->variable = table[id].variable;
  if (!text.size && table[id].fallback) {
    text = whr_text_of(secure_getenv(table[id].fallback));
    setting->from_fallback = text.size > 0;
    if (setting->from_fallback) setting->variable = table[id].fallback;
  }
  setting->is_default = !text.size;
  if (setting->is_default) text = whr_text_of(table[id].default_text);

  setting->text = strndup(text.data, (size_t)text.size);
  if (!setting->text) return whr_fail_no_memory();
  return whr_setting_parse(id, setting->variable, setting->text, &setting->number);
}

static void load_all(void) {
  for (whr_setting_id id = 0; id < WHR_SETTING_COUNT; id++)
    whr_failure_keep(&failure, load_one(id));
}

whr_status whr_settings_load(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_all);
  return whr_failure_raise(&failure);
}

const whr_setting *whr_setting_get(whr_setting_id id) { return &settings[id]; }
