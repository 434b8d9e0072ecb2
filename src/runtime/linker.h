// Finds the modules that a program needs. An import is looked for in four places, and the first
// that has its name decides: the modules on offer, the importer's own image, the registered images
// of its library, and all registered images.
#ifndef WHR_RUNTIME_LINKER_H
#define WHR_RUNTIME_LINKER_H

#include "runtime/device.h"
#include "runtime/plan.h"

typedef struct whr_export {
  const whr_symbol *symbol;
  const whr_module *module;
} whr_export;

/// What the inputs of a link export. Zeroed is empty.
typedef struct whr_offer {
  size_t count;
  whr_export *exports; ///< by name
  whr_agreements agreements;
} whr_offer;

/// Adds a module that suits the device, and that outlives the offer.
whr_status whr_offer_add(whr_offer *offer, const whr_module *module);

/// Makes it ready for use. Different strong definitions in two images are `WHR_ERROR_LINK`.
whr_status whr_offer_close(whr_offer *offer);

void whr_offer_free(whr_offer *offer);

/// The module on offer that `importer` gets `name` from, or NULL.
whr_status whr_offer_find(whr_offer *offer, const whr_module *importer, const char *name,
                          const whr_device *device, const whr_module **out_module);

/// The plan of `roots`, which keep their positions, and of all that they import. What is imported
/// takes its importer's recipe, unless it is on offer. The caller holds no lock.
whr_status whr_link(const whr_device *device, size_t count, const whr_module *roots,
                    whr_offer *offer, whr_plan **out_plan);

#endif
