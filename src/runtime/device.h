// Platforms and devices. All of it is fixed once discovery has run, or a sub-device is made.
#ifndef WHR_RUNTIME_DEVICE_H
#define WHR_RUNTIME_DEVICE_H

#include "runtime/backend.h"
#include "runtime/handle.h"
#include "runtime/selector.h"

struct whr_platform {
  whr_tag tag;
  whr_platform_info info;
  const whr_platform_info *identity;  ///< the plugin's own struct
  atomic_bool had_context, had_build; ///< see exit.c
  whr_platform *next;
};

struct whr_device {
  whr_tag tag;
  uint32_t id; ///< for cache keys
  const whr_plugin *plugin;
  whr_plugin_device_desc desc;
  whr_device_info info;
  whr_device *root; ///< itself, or its first ancestor
  whr_device *next; ///< among the roots, or among the sub-devices
};

typedef struct whr_skip {
  whr_skipped skipped;
  struct whr_skip *next;
} whr_skip;

typedef struct whr_inventory {
  whr_backend *backends;
  whr_platform *platforms;
  whr_device *devices; ///< usable, and accepted by the selector setting
  whr_skip *skips;
} whr_inventory;

/// Reads the settings and loads the plugins at the first call, and repeats its outcome after that.
whr_status whr_discover(const whr_inventory **out_inventory);

/// Parses a selector, and refuses a back end that is neither Wherry's nor a plugin's.
whr_status whr_inventory_parse_selector(const whr_inventory *inventory, const char *string,
                                        whr_status bad_status, whr_selector *out_selector);

/// Reads what a plugin says of a device, and gives it an id. Gives why it is unusable, or NULL.
const char *whr_device_adopt(whr_device *device, const whr_plugin *plugin,
                             const whr_plugin_device_desc *desc);

/// Whether `device` can use memory that was allocated for `owner`, which is NULL for the host.
static inline bool whr_device_reaches(const whr_device *device, const whr_device *owner) {
  return !owner || owner->root == device->root;
}

/// Names a device in a message.
#define WHR_DEVICE_FORMAT "'%s' (%s:%u)"
#define WHR_DEVICE_ARGS(device) (device)->info.name, (device)->info.backend, (device)->info.index

#endif
