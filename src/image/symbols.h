// What linking needs of a module: its symbols, whether two definitions agree, and renaming.
#ifndef WHR_IMAGE_SYMBOLS_H
#define WHR_IMAGE_SYMBOLS_H

#include "image/fatbin.h"

#include <stdio.h>

/// NULL if the variant neither defines nor imports `name`.
const whr_symbol *whr_symbol_find(const whr_variant *variant, const char *name, size_t length);

static inline bool whr_symbol_is_exported(const whr_symbol *symbol) {
  return symbol && symbol->kind < WHR_SYMBOL_PRIVATE;
}

/// A digest of distinct definitions and of all that they use, apart from the numbering that a
/// compiler chose. Definitions with one digest do the same. It takes time for the whole module.
whr_status whr_symbols_digest(const whr_variant *variant, size_t count,
                              const whr_symbol *const *symbols, whr_digest *out_digest);

/// Copies `code`, which is the variant's or a patched copy, with `suffix` after the name of each
/// symbol whose entry in `chosen` is set. SPIR-V's weak symbols become strong. The caller frees the
/// copy, which has a NUL after it.
whr_status whr_symbols_rename(const whr_variant *variant, const void *code, const bool *chosen,
                              const char *suffix, char **out_code, size_t *out_size);

typedef struct whr_ptx_text {
  const char *text;
  size_t size;
} whr_ptx_text;

/// Links PTX modules, no two of which define one name, into one text that the caller frees.
whr_status whr_ptx_merge(size_t count, const whr_ptx_text *modules, char **out_code,
                         size_t *out_size);

// The rest is for the readers.

/// Takes over `name`, which is NULL if the caller ran out of memory.
whr_status whr_symbols_add(whr_variant *variant, char *name, whr_symbol_kind kind, size_t place);
/// Also merges the entries of one name, and counts the imports.
void whr_symbols_sort(whr_variant *variant);

whr_status whr_spirv_digest(const whr_variant *variant, size_t count,
                            const whr_symbol *const *symbols, whr_digest *out_digest);
whr_status whr_ptx_digest(const whr_variant *variant, size_t count,
                          const whr_symbol *const *symbols, whr_digest *out_digest);
whr_status whr_spirv_rename(const whr_variant *variant, const void *code, const bool *chosen,
                            const char *suffix, FILE *out);
void whr_ptx_rename(const whr_variant *variant, const void *code, const bool *chosen,
                    const char *suffix, FILE *out);

#endif
