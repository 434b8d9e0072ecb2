// What registration.c and kernel_id.c share.
#ifndef WHR_RUNTIME_UNITS_H
#define WHR_RUNTIME_UNITS_H

#include "base/lock.h"

#include <wherry/kernel_id.h>

/// Guards the list, the runtime's fields of units and sites, and the index of ids. Constructors and
/// destructors take it inside the dynamic loader's lock, so neither the loader nor a driver is
/// called under it. A unit is read under it, so its library cannot be unmapped meanwhile.
extern whr_lock whr_units_lock;

/// In the order of registration.
extern whr_unit *whr_units;

// These need the lock.

/// Fills in `site->kernel`.
whr_status whr_site_resolve(whr_site *site);

/// Tell the index that a unit has joined the list, or that one of `library` is leaving it. The
/// second gives a chain of ids for `whr_kernel_ids_release`, which is called without the lock.
void whr_kernel_ids_outdate(void);
whr_kernel_id *whr_kernel_ids_forget(const void *library);
void whr_kernel_ids_release(whr_kernel_id *chain);

#endif
