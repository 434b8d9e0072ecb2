#include "base/lock.h"
#include "runtime/handle.h"

#include <wherry/image.h>
#include <wherry/registration.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/auxv.h>

/// A unit's `state`. The `state` of each site that holds a kernel is the next such site.
typedef struct loaded_unit {
  whr_image *image;
  whr_site *sites;
} loaded_unit;

// Guards every `state`, and stores to a site's `kernel`. No driver is called under it.
static whr_lock units_lock;

static whr_status load(whr_unit *unit) {
  loaded_unit *loaded = calloc(1, sizeof *loaded);
  if (!loaded) return whr_fail_no_memory();
  whr_image_desc desc = {sizeof desc, unit->data, unit->size, unit->name};
  whr_status status = whr_image_create(&desc, &loaded->image);
  if (status == WHR_OK)
    unit->state = loaded;
  else
    free(loaded);
  return status;
}

static whr_status resolve(whr_site *site) {
  if (site->kernel) return WHR_OK;
  if (!site->unit->state) WHR_TRY(load(site->unit));
  loaded_unit *loaded = site->unit->state;
  whr_kernel *kernel;
  WHR_TRY(whr_image_get_kernel(loaded->image, site->name, &kernel));
  whr_kernel_release(kernel); // the unit's image keeps it
  site->state = loaded->sites;
  loaded->sites = site;
  __atomic_store_n(&site->kernel, kernel, __ATOMIC_RELEASE);
  return WHR_OK;
}

whr_status whr_site_get_kernel(whr_site *site, whr_kernel **out_kernel) {
  WHR_CLEAR_OUT(out_kernel);
  WHR_CHECK_POINTER(site);
  WHR_CHECK_POINTER(site->unit);
  whr_lock_take(&units_lock);
  whr_status status = resolve(site);
  *out_kernel = site->kernel;
  whr_lock_drop(&units_lock);
  return status;
}

void whr_unit_unload(whr_unit *unit) {
  if (!unit) return;
  whr_lock_take(&units_lock);
  loaded_unit *loaded = unit->state;
  unit->state = NULL;
  for (whr_site *site = loaded ? loaded->sites : NULL, *next; site; site = next) {
    next = site->state;
    site->state = NULL;
    __atomic_store_n(&site->kernel, NULL, __ATOMIC_RELEASE);
  }
  whr_lock_drop(&units_lock);
  if (loaded) whr_image_release(loaded->image);
  free(loaded);
}

static const void *file_of(const void *address) {
  Dl_info info;
  return dladdr(address, &info) ? info.dli_fbase : NULL;
}

void whr_unit_finalize(whr_unit *unit) {
  if (unit && file_of(unit) != file_of((const void *)getauxval(AT_PHDR))) whr_unit_unload(unit);
}

whr_status whr_site_report_missing(whr_kernel **out_kernel) {
  WHR_CLEAR_OUT(out_kernel);
  return whr_fail(WHR_ERROR_NO_KERNEL,
                  "this kernel has no device code: compile its source file with wherry-c++, or "
                  "name it in add_sycl_to_target");
}
