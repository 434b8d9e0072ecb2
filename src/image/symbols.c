#include "image/symbols.h"

#include "base/file.h"
#include "image/reader.h"

#include <stdlib.h>
#include <string.h>

whr_status whr_symbols_add(whr_variant *variant, char *name, whr_symbol_kind kind, size_t place) {
  if (!name) return whr_fail_no_memory();
  whr_status status =
      whr_array_grow((void *)&variant->symbols, variant->symbol_count, sizeof(whr_symbol));
  if (status == WHR_OK)
    variant->symbols[variant->symbol_count++] = (whr_symbol){name, kind, place};
  else
    free(name);
  return status;
}

static int by_name(const void *left, const void *right) {
  const whr_symbol *a = left, *b = right;
  int order = strcmp(a->name, b->name);
  return order ? order : (int)a->kind - (int)b->kind;
}

void whr_symbols_sort(whr_variant *variant) {
  whr_symbol *symbols = variant->symbols;
  if (!symbols) return;
  qsort(symbols, variant->symbol_count, sizeof *symbols, by_name);
  size_t kept = 0;
  for (size_t i = 0; i < variant->symbol_count; i++) {
    if (!kept || strcmp(symbols[kept - 1].name, symbols[i].name) != 0) {
      variant->import_count += symbols[i].kind == WHR_SYMBOL_IMPORT;
      symbols[kept++] = symbols[i];
      continue;
    }
    // An entry point, and a function that is exported under its name.
    if (symbols[i].kind == WHR_SYMBOL_PRIVATE && whr_symbol_is_exported(&symbols[kept - 1]))
      symbols[kept - 1].kind = WHR_SYMBOL_KERNEL;
    free(symbols[i].name);
  }
  variant->symbol_count = kept;
}

const whr_symbol *whr_symbol_find(const whr_variant *variant, const char *name, size_t length) {
  for (size_t low = 0, high = variant->symbol_count; low < high;) {
    size_t middle = low + (high - low) / 2;
    const whr_symbol *symbol = &variant->symbols[middle];
    int order = strncmp(symbol->name, name, length);
    if (!order && !symbol->name[length]) return symbol;
    if (order < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return NULL;
}

whr_status whr_symbols_digest(const whr_variant *variant, size_t count,
                              const whr_symbol *const *symbols, whr_digest *out_digest) {
  if (variant->format == WHR_FORMAT_PTX) return whr_ptx_digest(variant, count, symbols, out_digest);
  return whr_spirv_digest(variant, count, symbols, out_digest);
}

whr_status whr_symbols_rename(const whr_variant *variant, const void *code, const bool *chosen,
                              const char *suffix, char **out_code, size_t *out_size) {
  *out_code = NULL;
  FILE *out = open_memstream(out_code, out_size);
  whr_status status = WHR_OK;
  if (out && variant->format == WHR_FORMAT_PTX)
    whr_ptx_rename(variant, code, chosen, suffix, out);
  else if (out)
    status = whr_spirv_rename(variant, code, chosen, suffix, out);
  return whr_memory_stream_close(out, status, out_code);
}
