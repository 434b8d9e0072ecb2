// Each platform's default context.
#include "runtime/context.h"

#include <stdlib.h>

static whr_lock lock; // guards each platform's `default_context`, and `exiting`
static bool exiting;

static void release_all(void) {
  const whr_inventory *inventory;
  if (whr_discover(&inventory) != WHR_OK) return;
  for (whr_platform *platform = inventory->platforms; platform; platform = platform->next) {
    whr_lock_take(&lock);
    whr_context *context = platform->default_context;
    platform->default_context = NULL;
    exiting = true;
    whr_lock_drop(&lock);
    whr_context_release(context);
  }
}

static whr_status create(whr_platform *platform, whr_context **out_context) {
  whr_context_desc desc = {.struct_size = sizeof desc};
  WHR_TRY(whr_device_list(platform, 0, NULL, &desc.device_count));
  whr_device **devices = calloc(desc.device_count, sizeof(whr_device *));
  if (!devices) return whr_fail_no_memory();
  desc.devices = devices;
  whr_status status = whr_device_list(platform, desc.device_count, devices, &desc.device_count);
  if (status == WHR_OK) status = whr_context_create(&desc, out_context);
  free(devices);
  return status;
}

whr_status whr_context_get_default(whr_platform *platform, whr_context **out_context) {
  WHR_CLEAR_OUT(out_context);
  WHR_CHECK_HANDLE(platform, PLATFORM);
  whr_status status = WHR_OK;
  whr_lock_take(&lock);
  *out_context = platform->default_context;
  if (*out_context) {
    whr_context_retain(*out_context);
  } else {
    status = create(platform, out_context);
    // Registered after the driver's own handlers, so that it runs while the driver still works.
    if (status == WHR_OK && !exiting && atexit(release_all) == 0) {
      platform->default_context = *out_context;
      whr_context_retain(*out_context);
    }
  }
  whr_lock_drop(&lock);
  return status;
}
