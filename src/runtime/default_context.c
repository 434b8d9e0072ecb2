// The default contexts: one for each platform, and for each sub-device that needs its own.
#include "runtime/context.h"

#include <stdlib.h>

typedef struct kept {
  const void *owner; // a platform or a sub-device
  whr_context *context;
  struct kept *next;
} kept;

static whr_lock lock; // guards these two
static kept *defaults;
static bool exiting;

static void release_all(void) {
  whr_lock_take(&lock);
  kept *all = defaults, *each, *next;
  defaults = NULL;
  exiting = true;
  whr_lock_drop(&lock);
  LL_FOREACH_SAFE (all, each, next) {
    whr_context_release(each->context);
    free(each);
  }
}

static whr_status create(whr_platform *platform, whr_device *only, whr_context **out_context) {
  whr_context_desc desc = {sizeof desc, 1, &only};
  if (only) return whr_context_create(&desc, out_context);
  WHR_TRY(whr_device_list(platform, 0, NULL, &desc.device_count));
  whr_device **devices = calloc(desc.device_count, sizeof(whr_device *));
  if (!devices) return whr_fail_no_memory();
  desc.devices = devices;
  whr_status status = whr_device_list(platform, desc.device_count, devices, &desc.device_count);
  if (status == WHR_OK) status = whr_context_create(&desc, out_context);
  free(devices);
  return status;
}

// Needs the lock.
static whr_status find_or_create(whr_platform *platform, whr_device *only,
                                 whr_context **out_context) {
  const void *owner = only ? (void *)only : platform;
  kept *found;
  LL_SEARCH_SCALAR(defaults, found, owner, owner);
  if (found) {
    whr_context_retain(*out_context = found->context);
    return WHR_OK;
  }
  found = malloc(sizeof *found);
  if (!found) return whr_fail_no_memory();
  whr_status status = create(platform, only, out_context);
  // Registered after the driver's own handlers, so that it runs while the driver still works.
  if (status == WHR_OK && !exiting && atexit(release_all) == 0) {
    *found = (kept){owner, *out_context, defaults};
    defaults = found;
    whr_context_retain(*out_context);
  } else {
    free(found);
  }
  return status;
}

static whr_status get(whr_platform *platform, whr_device *only, whr_context **out_context) {
  whr_lock_take(&lock);
  whr_status status = find_or_create(platform, only, out_context);
  whr_lock_drop(&lock);
  return status;
}

whr_status whr_context_get_default(whr_platform *platform, whr_context **out_context) {
  WHR_CLEAR_OUT(out_context);
  WHR_CHECK_HANDLE(platform, PLATFORM);
  return get(platform, NULL, out_context);
}

whr_status whr_context_get_default_for(whr_device *device, whr_context **out_context) {
  WHR_CLEAR_OUT(out_context);
  WHR_CHECK_HANDLE(device, DEVICE);
  bool apart = device->desc.flags & WHR_PLUGIN_DEVICE_NEEDS_OWN_CONTEXT;
  return get(device->info.platform, apart ? device : NULL, out_context);
}
