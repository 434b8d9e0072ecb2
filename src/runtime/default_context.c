// The default contexts: one for each platform, and for each sub-device that needs its own.
//
// The runtime gives up its references in an exit handler, while the driver still works. Static
// destructors may come later, so a context stays the default while it has a handle or an
// allocation.
#include "runtime/context.h"

#include <wherry/memory.h>

#include <stdlib.h>

typedef struct kept {
  const void *owner; // a platform or a sub-device
  whr_context *context;
  bool retained;
  struct kept *next;
} kept;

static whr_lock lock; // guards these two, and a default context's last reference
static kept *defaults;
static bool exiting;

static whr_context *give_up_one(void) {
  whr_lock_take(&lock);
  exiting = true;
  kept *found;
  LL_SEARCH_SCALAR(defaults, found, retained, true);
  if (found) found->retained = false;
  whr_context *context = found ? found->context : NULL;
  whr_lock_drop(&lock);
  return context;
}

static void release_all(void) {
  for (whr_context *each; !whr_forked && (each = give_up_one());) whr_context_release(each);
}

bool whr_default_context_drop(whr_context *context) {
  whr_memory_stats stats = {.struct_size = sizeof stats};
  whr_lock_take(&lock);
  bool ends = whr_refs_drop(&context->refs) && whr_memory_get_stats(context, &stats) == WHR_OK &&
              !stats.allocations;
  if (ends) {
    kept **link = &defaults, *gone;
    while ((*link)->context != context) link = &(*link)->next;
    gone = *link;
    *link = gone->next;
    free(gone);
  }
  whr_lock_drop(&lock);
  return ends;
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
  if (status != WHR_OK) {
    free(found);
    return status;
  }
  (*out_context)->is_default = true;
  *found = (kept){owner, *out_context, !exiting, defaults};
  defaults = found;
  if (exiting) return WHR_OK;
  whr_context_retain(*out_context);
  // Registered after the driver's own handlers. If it cannot be, the context is just never freed.
  (void)atexit(release_all);
  return WHR_OK;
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
