// Kernels with values for their specialization constants. Each has an id of its own, so a launch
// of one is as quick as any other.
#ifndef WHR_RUNTIME_SPECIALIZE_H
#define WHR_RUNTIME_SPECIALIZE_H

#include "runtime/image.h"

struct whr_specialized {
  whr_kernel kernel;
  whr_refs refs;         ///< its users, and its origin's list
  whr_specialized *next; // guarded by the origin's lock
};

/// Drops one of `refs`. The caller holds no lock.
void whr_specialized_unref(whr_specialized *specialized);

/// Empties the list of a kernel that has no users left.
void whr_specialized_forget(whr_kernel *origin);

#endif
