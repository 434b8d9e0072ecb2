// Specialization constants. A value is written into a copy of the code, so every driver takes it,
// and ids need not be unique beyond their module.
#ifndef WHR_IMAGE_CONSTANTS_H
#define WHR_IMAGE_CONSTANTS_H

#include "image/reader.h"

/// The constant called `name`, or if that is NULL the one with `id`; else NULL. Where an id begins
/// several, it prefers the one of `size` bytes.
const whr_spec *whr_spec_find(const whr_variant *variant, const char *name, uint32_t id,
                              size_t size);

/// Writes a constant's `value` to `bits`, which has an entry for each slot.
void whr_spec_set(const whr_variant *variant, const whr_spec *spec, const void *value,
                  uint64_t *bits);

/// Writes to the bytes of `out_value` that the code reads: from `bits`, or if that is NULL the
/// code's own value.
void whr_spec_get(const whr_variant *variant, const whr_spec *spec, const uint64_t *bits,
                  void *out_value);

/// Gives each slot its entry of `bits`, in a copy of the variant's code.
void whr_slots_patch(const whr_variant *variant, const uint64_t *bits, void *code);

// The rest is for the readers.

whr_status whr_slots_add(whr_variant *variant, whr_slot slot);
/// Takes over `spec.name`. Leaves are added to the last constant.
whr_status whr_specs_add(whr_variant *variant, whr_spec spec);
whr_status whr_specs_add_leaf(whr_variant *variant, whr_leaf leaf);

/// Joins the twins, and reads the variant's table, whose lines are "<first id> <size> <name>".
whr_status whr_specs_complete(whr_variant *variant, whr_budget *budget);

#endif
