// The specialization constants of a SPIR-V module.
#include "image/constants.h"
#include "image/spirv_module.h"

#include <wherry/image.h>

typedef struct reader {
  const whr_spirv_module *module;
  whr_variant *variant;
  whr_budget *budget;
} reader;

static whr_status add_slot(const reader *r, whr_spirv_def *def, uint32_t id) {
  if (def->slot) return whr_fail_image("constant %u has two SpecIds", def->id);
  whr_slot slot = {.id = id,
                   1,
                   (size_t)(def->words - r->module->words) * sizeof(uint32_t),
                   def->op == SpvOpSpecConstantTrue};
  if (def->op == SpvOpSpecConstant) {
    slot.size = whr_spirv_find(r->module, def->type)->size;
    if (!slot.size || slot.size > 8 || whr_spirv_length(def->words) != 4U + (slot.size > 4))
      return whr_fail_image("the value of SpecId %u does not fit its type", id);
    slot.initial = def->words[3] | (slot.size > 4 ? (uint64_t)def->words[4] << 32 : 0);
    slot.initial &= UINT64_MAX >> (64 - 8 * slot.size);
  } else if (def->op != SpvOpSpecConstantTrue && def->op != SpvOpSpecConstantFalse) {
    return whr_fail_image("SpecId %u is not on a scalar specialization constant", id);
  }
  def->slot = r->variant->slot_count + 1;
  return whr_slots_add(r->variant, slot);
}

// `def` lies at `offset` in the last constant.
// NOLINTNEXTLINE(misc-no-recursion): bounded by WHR_MAX_CONSTANT_NESTING
static whr_status add_leaves(const reader *r, const whr_spirv_def *def, uint64_t offset,
                             size_t depth) {
  WHR_TRY(whr_budget_spend(r->budget, sizeof(whr_leaf)));
  if (def->slot) {
    const whr_slot *slot = &r->variant->slots[def->slot - 1];
    whr_spec *spec = &r->variant->specs[r->variant->spec_count - 1];
    if (offset + slot->size > spec->size)
      return whr_fail_image("the constant with SpecId %u does not fit its composite", slot->id);
    if (!spec->leaf_count) spec->id = slot->id;
    return whr_specs_add_leaf(r->variant, (whr_leaf){def->slot - 1, (uint32_t)offset, slot->size});
  }
  if (def->op != SpvOpSpecConstantComposite) return WHR_OK;
  if (depth == WHR_MAX_CONSTANT_NESTING)
    return whr_fail_image("its composite constants nest more than the limit of %d deep",
                          WHR_MAX_CONSTANT_NESTING);
  bool packed = whr_spirv_find(r->module, def->type)->packed;
  uint64_t at = 0;
  for (uint32_t i = 3; i < whr_spirv_length(def->words); i++) {
    const whr_spirv_def *part = whr_spirv_find(r->module, def->words[i]);
    const whr_spirv_def *type = whr_spirv_find(r->module, part->type);
    if (!type || !type->size) return whr_fail_image("a part of constant %u has no size", def->id);
    at = whr_round_up(at, packed ? 1 : type->alignment);
    WHR_TRY(add_leaves(r, part, offset + at, depth + 1));
    at += type->size;
  }
  return WHR_OK;
}

static whr_status add_constant(const reader *r, const whr_spirv_def *def) {
  whr_variant *variant = r->variant;
  whr_spec spec = {.id = UINT32_MAX,
                   .size = def->slot ? variant->slots[def->slot - 1].size
                                     : whr_spirv_find(r->module, def->type)->size};
  // A composite with a bool in it has no layout, so only its scalars can be set.
  if (!spec.size) return WHR_OK;
  spec.name = def->name ? whr_spirv_string(def->name) : NULL;
  if (def->name && !spec.name) return whr_fail_no_memory();
  WHR_TRY(whr_specs_add(variant, spec));
  return add_leaves(r, def, 0, 0);
}

whr_status whr_spirv_read_constants(whr_spirv_module *module, whr_variant *variant,
                                    whr_budget *budget) {
  const reader r = {module, variant, budget};
  WHR_SPIRV_EACH(module, at) {
    if (whr_spirv_op(at) == SpvOpName) whr_spirv_find(module, at[1])->name = at + 2;
    if (whr_spirv_op(at) == SpvOpDecorate && at[2] == SpvDecorationSpecId &&
        whr_spirv_length(at) == 4 && at[3] != WHR_CONSTANT_ID_LOCKSTEP)
      WHR_TRY(add_slot(&r, whr_spirv_find(module, at[1]), at[3]));
  }
  for (size_t i = 0; i < module->def_count && variant->slot_count; i++)
    if (module->defs[i].slot || module->defs[i].op == SpvOpSpecConstantComposite)
      WHR_TRY(add_constant(&r, &module->defs[i]));
  return WHR_OK;
}
