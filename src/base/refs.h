// Reference counts.
#ifndef WHR_BASE_REFS_H
#define WHR_BASE_REFS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef atomic_size_t whr_refs;

static inline void whr_refs_add(whr_refs *refs) {
  atomic_fetch_add_explicit(refs, 1, memory_order_relaxed);
}

/// True if that was the last.
static inline bool whr_refs_drop(whr_refs *refs) {
  return atomic_fetch_sub_explicit(refs, 1, memory_order_acq_rel) == 1;
}

/// The same for an object that only its owners can retain, so that the last needs no atomic write.
static inline bool whr_refs_drop_owned(whr_refs *refs) {
  return atomic_load_explicit(refs, memory_order_acquire) == 1 || whr_refs_drop(refs);
}

static inline bool whr_refs_step_unless(whr_refs *refs, ptrdiff_t step, size_t floor) {
  size_t count = atomic_load_explicit(refs, memory_order_relaxed);
  while (count != floor)
    if (atomic_compare_exchange_weak(refs, &count, count + (size_t)step)) return true;
  return false;
}

/// For an object found in a registry, which may be dying. False if it is.
static inline bool whr_refs_try_add(whr_refs *refs) { return whr_refs_step_unless(refs, 1, 0); }

/// Drops a reference unless it is the last, and says whether it did.
static inline bool whr_refs_try_drop(whr_refs *refs) { return whr_refs_step_unless(refs, -1, 1); }

#endif
