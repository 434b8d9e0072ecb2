// Titles: what a person calls the kernels and functions whose names a compiler has mangled.
#ifndef WHR_IMAGE_TITLES_H
#define WHR_IMAGE_TITLES_H

#include "image/fatbin.h"

/// Indexes `variant->titles`, and gives the variant's kernels theirs.
whr_status whr_titles_read(whr_variant *variant);

/// The title of a kernel or symbol, which lasts as long as the variant; `name` if it has none.
const char *whr_title_of(const whr_variant *variant, const char *name);

static inline const char *whr_signature_title(const whr_signature *kernel) {
  return kernel->title ? kernel->title : kernel->name;
}

#endif
