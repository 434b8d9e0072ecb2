// Device selectors: `[!]backend:device[,device]` terms joined by `;`.
#ifndef WHR_RUNTIME_SELECTOR_H
#define WHR_RUNTIME_SELECTOR_H

#include "base/text.h"

#include <wherry/device.h>

/// One back end with one device word.
typedef struct whr_selector_term {
  bool discards;
  whr_text backend;     ///< points into the parsed string
  whr_device_type type; ///< 0 for any
  size_t index;         ///< SIZE_MAX for any
} whr_selector_term;

typedef struct whr_selector {
  size_t term_count;
  whr_selector_term *terms;
} whr_selector;

/// `string` must outlive the selector; NULL or "" accepts everything. A bad one is reported as
/// `bad_status`, and leaves nothing to free.
whr_status whr_selector_parse(const char *string, whr_status bad_status,
                              whr_selector *out_selector);
void whr_selector_free(whr_selector *selector);

bool whr_selector_accepts(const whr_selector *selector, const whr_device_info *device);

/// False if no device of `backend` could be accepted, so that its driver need not be loaded.
bool whr_selector_may_accept(const whr_selector *selector, const char *backend);

#endif
