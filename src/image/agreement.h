// Whether two modules define a name alike. One comparison takes time for both modules whole, so
// each is of as many of their common names as agree, and is remembered.
#ifndef WHR_IMAGE_AGREEMENT_H
#define WHR_IMAGE_AGREEMENT_H

#include "image/fatbin.h"

/// Zeroed is empty. It goes by the variants' digests, so it may outlive them.
typedef struct whr_agreements {
  struct whr_agreement *pairs;
} whr_agreements;

/// Both export `name`. Asking in the order of the names is quickest.
whr_status whr_definitions_agree(whr_agreements *known, const whr_variant *a, const whr_variant *b,
                                 const char *name, bool *out_agree);
void whr_agreements_free(whr_agreements *known);

#endif
