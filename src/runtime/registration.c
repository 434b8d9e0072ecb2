#include "runtime/registration.h"

#include "runtime/callbacks.h"
#include "runtime/device.h"
#include "runtime/image.h"
#include "runtime/units.h"

#include <link.h>
#include <stdlib.h>
#include <sys/auxv.h>

/// A unit's `state`. The `state` of each site that holds a kernel is the next such site.
typedef struct loaded_unit {
  whr_image *image;
  whr_site *sites;
} loaded_unit;

whr_lock whr_units_lock;
whr_unit *whr_units;

static whr_status check_unit(const whr_unit *unit) {
  WHR_CHECK_POINTER(unit);
  if (unit->struct_size < sizeof *unit)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "unit->struct_size is %zu, and must be at least %zu",
                    unit->struct_size, sizeof *unit);
  return WHR_OK;
}

whr_status whr_unit_register(whr_unit *unit) {
  WHR_CHECK_PROCESS();
  WHR_TRY(check_unit(unit));
  WHR_CHECK_POINTER(unit->data);
  if (unit->catalog) WHR_CHECK_POINTER(unit->sites);
  whr_lock_take(&whr_units_lock);
  if (!unit->prev) {
    DL_APPEND(whr_units, unit);
    whr_kernel_ids_outdate();
  }
  whr_lock_drop(&whr_units_lock);
  return WHR_OK;
}

static whr_status load(whr_unit *unit) {
  WHR_TRY(check_unit(unit));
  if (unit->state) return WHR_OK;
  loaded_unit *loaded = calloc(1, sizeof *loaded);
  if (!loaded) return whr_fail_no_memory();
  whr_image_desc desc = {sizeof desc, unit->data, unit->size, unit->name};
  whr_status status =
      whr_image_create_from(&desc, (whr_image_origin){.library = unit->library}, &loaded->image);
  if (status == WHR_OK)
    unit->state = loaded;
  else
    free(loaded);
  return status;
}

whr_status whr_units_load(bool exporters_only) {
  WHR_CHECK_PROCESS();
  whr_status status = WHR_OK;
  whr_lock_take(&whr_units_lock);
  for (whr_unit *unit = whr_units; unit && status == WHR_OK; unit = unit->next) {
    if (exporters_only && unit->flags & WHR_UNIT_NO_EXPORTS) continue;
    // A damaged unit is an error for its own kernels, and must not stop those of all others.
    if (load(unit) == WHR_ERROR_OUT_OF_HOST_MEMORY) status = WHR_ERROR_OUT_OF_HOST_MEMORY;
  }
  whr_lock_drop(&whr_units_lock);
  return status;
}

whr_status whr_unit_get_image(whr_unit *unit, whr_image **out_image) {
  WHR_CLEAR_OUT(out_image);
  WHR_CHECK_PROCESS();
  whr_lock_take(&whr_units_lock);
  whr_status status = load(unit);
  if (status == WHR_OK) *out_image = ((loaded_unit *)unit->state)->image;
  whr_lock_drop(&whr_units_lock);
  return status;
}

whr_status whr_site_resolve(whr_site *site) {
  if (site->kernel) return WHR_OK;
  WHR_TRY(load(site->unit));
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
  WHR_CHECK_PROCESS();
  WHR_CHECK_POINTER(site);
  whr_lock_take(&whr_units_lock);
  whr_status status = whr_site_resolve(site);
  *out_kernel = site->kernel;
  whr_lock_drop(&whr_units_lock);
  return status;
}

bool whr_unit_launches(const whr_unit *unit, whr_kernel *kernel) {
  if (!unit || !kernel || !unit->catalog) return false;
  whr_site *const *site = unit->sites;
  for (const char *end = unit->catalog; (end = strchr(end, '\n')); end++, site++)
    if (__atomic_load_n(&(*site)->kernel, __ATOMIC_RELAXED) == kernel) return true;
  return false;
}

void whr_unit_unload(whr_unit *unit) {
  if (!unit || unit->struct_size < sizeof *unit || whr_forked) return;
  whr_kernel_id *ids = NULL;
  whr_lock_take(&whr_units_lock);
  if (unit->prev) {
    ids = whr_kernel_ids_forget(unit->library);
    DL_DELETE(whr_units, unit);
    unit->prev = unit->next = NULL;
  }
  loaded_unit *loaded = unit->state;
  unit->state = NULL;
  for (whr_site *site = loaded ? loaded->sites : NULL, *next; site; site = next) {
    next = site->state;
    site->state = NULL;
    __atomic_store_n(&site->kernel, NULL, __ATOMIC_RELEASE);
  }
  whr_lock_drop(&whr_units_lock);

  whr_kernel_ids_release(ids);
  if (!loaded) return;
  whr_image_unregister(loaded->image);
  whr_image_release(loaded->image);
  free(loaded);
}

/// The program or library that holds an address.
typedef struct mapping {
  uintptr_t address, start, end;
  bool is_program;
} mapping;

static int find_mapping(struct dl_phdr_info *file, size_t size, void *argument) {
  (void)size;
  mapping *found = argument;
  found->start = UINTPTR_MAX;
  found->end = 0;
  for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
       part++) {
    if (part->p_type != PT_LOAD) continue;
    uintptr_t start = file->dlpi_addr + part->p_vaddr;
    if (start < found->start) found->start = start;
    if (start + part->p_memsz > found->end) found->end = start + part->p_memsz;
  }
  found->is_program = (uintptr_t)file->dlpi_phdr == getauxval(AT_PHDR);
  return found->address >= found->start && found->address < found->end;
}

void whr_unit_finalize(whr_unit *unit) {
  if (whr_forked) return;
  mapping file = {.address = (uintptr_t)unit};
  bool is_static = dl_iterate_phdr(find_mapping, &file);
  if (is_static && file.is_program) return;
  if (is_static) whr_callbacks_close(file.start, file.end);
  whr_unit_unload(unit);
}

bool whr_device_suits_units(whr_device *device) {
  if (!whr_is(device, WHR_TAG_DEVICE)) return false;
  const whr_device_info *info = &device->info;
  bool takes_spirv = info->formats & WHR_FORMAT_SPIRV, any = false, all = true;
  uint32_t newest_ptx = info->formats & WHR_FORMAT_PTX ? info->ptx_target : 0;
  whr_lock_take(&whr_units_lock);
  for (const whr_unit *unit = whr_units; unit && all; unit = unit->next) {
    bool spirv = unit->flags & WHR_UNIT_SPIRV;
    uint32_t ptx = (uint16_t)(unit->flags / WHR_UNIT_PTX(1));
    if (!spirv && !ptx) continue;
    any = true;
    all = (spirv && takes_spirv) || (ptx && ptx <= newest_ptx);
  }
  whr_lock_drop(&whr_units_lock);
  return any ? all : takes_spirv;
}

whr_status whr_site_report_missing(whr_kernel **out_kernel) {
  WHR_CLEAR_OUT(out_kernel);
  return whr_fail(WHR_ERROR_NO_KERNEL,
                  "this kernel has no device code: compile its source file with wherry-c++, or "
                  "name it in add_sycl_to_target");
}
