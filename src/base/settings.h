// The environment's settings, read once.
#ifndef WHR_BASE_SETTINGS_H
#define WHR_BASE_SETTINGS_H

#include <wherry/status.h>

typedef enum whr_setting_id {
  WHR_SETTING_DEVICE_SELECTOR,
  WHR_SETTING_PLUGIN_PATH,
  WHR_SETTING_CACHE_MAX_PROGRAMS,
  WHR_SETTING_CACHE_MAX_BYTES,
  WHR_SETTING_DISK_CACHE,
  WHR_SETTING_DISK_CACHE_DIR,
  WHR_SETTING_DISK_CACHE_MAX_BYTES,
  WHR_SETTING_DISK_CACHE_WAIT,
  WHR_SETTING_HEADER_CACHE,
  WHR_SETTING_HEADER_CACHE_DIR,
  WHR_SETTING_HEADER_CACHE_MAX_BYTES,
  WHR_SETTING_POOL_MAX_IDLE_BYTES,
  WHR_SETTING_EXIT_WAIT,
  WHR_SETTING_STATS,
  WHR_SETTING_TRACE,
  WHR_SETTING_LOG,
  WHR_SETTING_COUNT
} whr_setting_id;

typedef struct whr_setting {
  const char *variable; ///< the one that gave the value, for messages
  bool from_fallback, is_default;
  const char *text; ///< "" if there is none
  size_t number;    ///< for limits (SIZE_MAX is none), sizes, switches and levels
} whr_setting;

/// Reads the environment at the first call. If a value is bad, every call fails and names it.
whr_status whr_settings_load(void);

/// Valid once `whr_settings_load` has succeeded.
const whr_setting *whr_setting_get(whr_setting_id id);

/// What the table says of a setting, for help texts.
typedef struct whr_setting_about {
  const char *variable, *default_text, *help;
  const char *fallback, *expected; ///< may be NULL
} whr_setting_about;

whr_setting_about whr_setting_describe(whr_setting_id id);

/// The `number` that `text` stands for, or a failure that names `variable`.
whr_status whr_setting_parse(whr_setting_id id, const char *variable, const char *text,
                             size_t *out_number);

#endif
