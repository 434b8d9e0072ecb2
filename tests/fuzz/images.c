// The properties of a fat binary that has been read, whichever target made it up.
#include "fuzz.h"

#include "image/constants.h"
#include "image/symbols.h"
#include "image/writer.h"

#include <wherry/types.h>

#define SUFFIX "_renamed"

static void check_constants(const whr_variant *variant) {
  for (size_t s = 0; s < variant->slot_count; s++) {
    const whr_slot *slot = &variant->slots[s];
    REQUIRE(slot->position < variant->size && slot->size >= 1 && slot->size <= 8);
    REQUIRE(slot->twin < variant->slot_count && variant->slots[slot->twin].id == slot->id);
  }
  for (size_t s = 0; s < variant->spec_count; s++) {
    const whr_spec *spec = &variant->specs[s];
    REQUIRE(spec->size);
    for (size_t i = 0; i < spec->leaf_count; i++) {
      const whr_leaf *leaf = &spec->leaves[i];
      REQUIRE(leaf->slot < variant->slot_count && leaf->size <= variant->slots[leaf->slot].size);
      REQUIRE((uint64_t)leaf->offset + leaf->size <= spec->size);
    }
  }
}

static void check_variant(const whr_variant *variant) {
  REQUIRE(((const char *)variant->code)[variant->size] == '\0');
  REQUIRE(variant->triple && variant->arch && variant->unit && variant->options);
  for (size_t k = 0; k < variant->kernel_count; k++) {
    const whr_signature *kernel = &variant->kernels[k];
    const size_t *local = kernel->required_local;
    REQUIRE(*kernel->name);
    REQUIRE(!local[0] == !local[1] && !local[0] == !local[2]);
    for (size_t i = 0; i < kernel->param_count; i++) {
      whr_param param = kernel->params[i];
      REQUIRE(param.kind <= WHR_ARG_LOCAL || param.kind == WHR_PARAM_OPAQUE);
      REQUIRE(param.kind <= WHR_ARG_VALUE || !param.size);
    }
  }
  size_t imports = 0;
  for (size_t s = 0; s < variant->symbol_count; s++) {
    const whr_symbol *symbol = &variant->symbols[s];
    REQUIRE(whr_symbol_find(variant, symbol->name, strlen(symbol->name)) == symbol);
    imports += symbol->kind == WHR_SYMBOL_IMPORT;
  }
  REQUIRE(imports == variant->import_count);
  check_constants(variant);
}

bool fuzz_read(const void *data, size_t size, whr_fatbin *out_fatbin) {
  bool accepted = ACCEPTS(whr_fatbin_read(data, size, out_fatbin));
  REQUIRE(accepted == (out_fatbin->variant_count != 0));
  for (size_t i = 0; i < out_fatbin->variant_count; i++) check_variant(&out_fatbin->variants[i]);
  return accepted;
}

static bool read_items(size_t count, const whr_pack_item *items, whr_fatbin *out_fatbin) {
  *out_fatbin = (whr_fatbin){0};
  void *data;
  size_t size;
  if (!ACCEPTS(whr_fatbin_write(count, items, &data, &size))) return false;
  bool accepted = fuzz_read(data, size, out_fatbin);
  free(data);
  return accepted;
}

bool fuzz_read_code(const whr_variant *like, const void *code, size_t size,
                    whr_fatbin *out_fatbin) {
  whr_pack_item item = whr_pack_item_of(like);
  item.code = code;
  item.size = size;
  return read_items(1, &item, out_fatbin);
}

static void require_same_signature(const whr_signature *a, const whr_signature *b) {
  REQUIRE(a->param_count == b->param_count && a->count_unknown == b->count_unknown);
  REQUIRE(!a->param_count || !memcmp(a->params, b->params, a->param_count * sizeof *a->params));
  REQUIRE(a->required_sub_group == b->required_sub_group);
}

static void require_same_kernels(const whr_variant *a, const whr_variant *b) {
  REQUIRE(a->kernel_count == b->kernel_count && a->features == b->features);
  for (size_t k = 0; k < a->kernel_count; k++) {
    const whr_signature *x = &a->kernels[k], *y = &b->kernels[k];
    REQUIRE(!strcmp(x->name, y->name) && x->indirect == y->indirect);
    REQUIRE(!memcmp(x->required_local, y->required_local, sizeof x->required_local));
    require_same_signature(x, y);
  }
}

void fuzz_require_same(const whr_fatbin *a, const whr_fatbin *b) {
  REQUIRE(a->variant_count == b->variant_count);
  for (size_t i = 0; i < a->variant_count; i++) {
    const whr_variant *x = &a->variants[i], *y = &b->variants[i];
    REQUIRE(x->format == y->format && x->size == y->size && !memcmp(x->code, y->code, x->size));
    REQUIRE(!strcmp(x->unit, y->unit) && !strcmp(x->triple, y->triple));
    REQUIRE(x->digest.low == y->digest.low && x->aspects == y->aspects);
    REQUIRE(x->symbol_count == y->symbol_count && x->spec_count == y->spec_count);
    require_same_kernels(x, y);
  }
}

void fuzz_round_trip(const whr_fatbin *fatbin) {
  whr_pack_item *items = calloc(fatbin->variant_count, sizeof *items);
  REQUIRE(items);
  for (size_t i = 0; i < fatbin->variant_count; i++)
    items[i] = whr_pack_item_of(&fatbin->variants[i]);
  whr_fatbin again;
  REQUIRE(read_items(fatbin->variant_count, items, &again));
  fuzz_require_same(fatbin, &again);
  whr_fatbin_free(&again);
  free(items);
}

// Gives one constant a value, and finds it again in the patched code.
static void specialize(const whr_variant *variant, const whr_spec *spec) {
  unsigned char value[256], back[sizeof value];
  if (spec->size > sizeof value) return;
  REQUIRE(whr_spec_find(variant, spec->name, spec->id, spec->size)->size == spec->size);
  uint64_t *bits = calloc(variant->slot_count + 1, sizeof *bits);
  REQUIRE(bits);
  for (size_t s = 0; s < variant->slot_count; s++) bits[s] = variant->slots[s].initial;
  memset(value, 1, sizeof value); // a bool keeps this too
  memset(back, 1, sizeof back);
  whr_spec_set(variant, spec, value, bits);

  char *code = fuzz_copy(variant->code, variant->size);
  whr_slots_patch(variant, bits, code);
  whr_fatbin patched;
  REQUIRE(fuzz_read_code(variant, code, variant->size, &patched));
  const whr_variant *after = patched.variants;
  REQUIRE(after->slot_count == variant->slot_count && after->spec_count == variant->spec_count);
  for (size_t s = 0; s < variant->slot_count; s++) REQUIRE(after->slots[s].initial == bits[s]);
  whr_spec_get(after, &after->specs[spec - variant->specs], NULL, back);
  REQUIRE(!memcmp(value, back, spec->size));
  whr_fatbin_free(&patched);
  free(code);
  free(bits);
}

static void check_renamed(const whr_variant *before, const whr_symbol *symbol,
                          const whr_variant *after) {
  REQUIRE(after->kernel_count == before->kernel_count && after->slot_count == before->slot_count);
  for (size_t k = 0; k < before->kernel_count; k++)
    require_same_signature(&before->kernels[k], &after->kernels[k]);
  if (before->format == WHR_FORMAT_PTX) return;
  char *name;
  REQUIRE(asprintf(&name, "%s" SUFFIX, symbol->name) > 0);
  REQUIRE(whr_symbol_find(after, name, strlen(name)));
  free(name);
}

static bool differ_by_suffixes(const char *before, const char *after) {
  for (;; before++, after++) {
    if (!strncmp(after, SUFFIX, strlen(SUFFIX))) after += strlen(SUFFIX);
    if (*before != *after || !*before) return *before == *after;
  }
}

static void rename_symbol(const whr_variant *variant, const whr_symbol *symbol) {
  if (memmem(variant->code, variant->size, SUFFIX, strlen(SUFFIX))) return; // it might clash
  bool *chosen = calloc(variant->symbol_count, sizeof *chosen);
  REQUIRE(chosen);
  chosen[symbol - variant->symbols] = true;
  char *code;
  size_t size;
  REQUIRE(ACCEPTS(whr_symbols_rename(variant, variant->code, chosen, SUFFIX, &code, &size)));
  REQUIRE(variant->format != WHR_FORMAT_PTX || differ_by_suffixes(variant->code, code));
  whr_fatbin renamed;
  // PTX is checked in outline only, so it may be nonsense in which a name is something else too.
  if (fuzz_read_code(variant, code, size, &renamed))
    check_renamed(variant, symbol, renamed.variants);
  else
    REQUIRE(variant->format == WHR_FORMAT_PTX);
  whr_fatbin_free(&renamed);
  free(code);
  free(chosen);
}

void fuzz_rewrite(const whr_variant *variant) {
  // The input decides which, so that a finding can be repeated.
  size_t choice = variant->digest.low;
  if (variant->spec_count) specialize(variant, &variant->specs[choice % variant->spec_count]);
  if (!variant->symbol_count) return;
  const whr_symbol *symbol = &variant->symbols[choice % variant->symbol_count];
  REQUIRE(ACCEPTS(whr_symbols_digest(variant, 1, &symbol, &(whr_digest){0})));
  rename_symbol(variant, symbol);
}
