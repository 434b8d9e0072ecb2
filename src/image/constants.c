#include "image/constants.h"

#include "base/text.h"
#include "image/spirv_module.h"

#include <stdlib.h>
#include <string.h>

enum { WORD = sizeof(uint32_t) };

whr_status whr_slots_add(whr_variant *variant, whr_slot slot) {
  if (variant->slot_count == WHR_MAX_CONSTANTS)
    return whr_fail_image("it has more than the limit of %d specialization constants",
                          WHR_MAX_CONSTANTS);
  WHR_TRY(whr_array_grow((void *)&variant->slots, variant->slot_count, sizeof slot));
  variant->slots[variant->slot_count++] = slot;
  return WHR_OK;
}

whr_status whr_specs_add(whr_variant *variant, whr_spec spec) {
  whr_status status = whr_array_grow((void *)&variant->specs, variant->spec_count, sizeof spec);
  if (status == WHR_OK)
    variant->specs[variant->spec_count++] = spec;
  else
    free(spec.name);
  return status;
}

whr_status whr_specs_add_leaf(whr_variant *variant, whr_leaf leaf) {
  whr_spec *spec = &variant->specs[variant->spec_count - 1];
  WHR_TRY(whr_array_grow((void *)&spec->leaves, spec->leaf_count, sizeof leaf));
  spec->leaves[spec->leaf_count++] = leaf;
  return WHR_OK;
}

static int by_id_and_size(const void *left, const void *right, void *slots) {
  const whr_slot *a = (whr_slot *)slots + *(const size_t *)left;
  const whr_slot *b = (whr_slot *)slots + *(const size_t *)right;
  return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : (int)a->size - (int)b->size;
}

// Leaves the first slot of each ring at the front of `order`, and gives their count.
static size_t join_twins(whr_variant *variant, size_t *order) {
  size_t count = variant->slot_count, kept = 0;
  for (size_t s = 0; s < count; s++) order[s] = s;
  qsort_r(order, count, sizeof *order, by_id_and_size, variant->slots);
  for (size_t i = 0, first = 0; i < count; i++) {
    bool last = i + 1 == count || by_id_and_size(&order[i], &order[i + 1], variant->slots);
    variant->slots[order[i]].twin = order[last ? first : i + 1];
    if (!last) continue;
    order[kept++] = order[first];
    first = i + 1;
  }
  return kept;
}

typedef struct rings {
  size_t count;
  size_t *slots; ///< one of each, by id
} rings;

static size_t first_ring_from(const whr_variant *variant, rings all, size_t id) {
  size_t low = 0;
  for (size_t high = all.count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (variant->slots[all.slots[middle]].id < id)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static whr_status read_name(whr_variant *variant, rings all, whr_text line, whr_budget *budget) {
  size_t first, size;
  bool valid = whr_text_take_number(&line, &first) && first <= UINT32_MAX;
  valid = valid && whr_text_take_number(&line, &size) && size && size <= UINT32_MAX;
  if (!valid || !line.size)
    return whr_fail_image("a line of its constants is not '<first id> <size> <name>'");
  WHR_TRY(whr_budget_spend(budget, sizeof(whr_spec)));
  char *name = strndup(line.data, (size_t)line.size);
  if (!name) return whr_fail_no_memory();
  WHR_TRY(whr_specs_add(variant, (whr_spec){.name = name, (uint32_t)first, (uint32_t)size}));

  for (size_t r = first_ring_from(variant, all, first); r < all.count; r++) {
    const whr_slot *slot = &variant->slots[all.slots[r]];
    if ((slot->id - first) * WORD >= size) break;
    if (slot->size != WORD)
      return whr_fail_image("id %u of the constant '%s' is not of 32 bits", slot->id, name);
    uint32_t offset = (uint32_t)(slot->id - first) * WORD;
    WHR_TRY(whr_budget_spend(budget, sizeof(whr_leaf)));
    WHR_TRY(whr_specs_add_leaf(
        variant,
        (whr_leaf){all.slots[r], offset, size - offset < WORD ? (uint32_t)(size - offset) : WORD}));
  }
  return WHR_OK;
}

whr_status whr_specs_complete(whr_variant *variant, whr_budget *budget) {
  rings all = {.slots = calloc(variant->slot_count + 1, sizeof *all.slots)};
  if (!all.slots) return whr_fail_no_memory();
  all.count = join_twins(variant, all.slots);
  whr_status status = WHR_OK;
  whr_text rest = whr_text_of(variant->constants), line;
  while (rest.size && status == WHR_OK) {
    whr_text_cut(&rest, '\n', &line);
    if (line.size) status = read_name(variant, all, line, budget);
  }
  free(all.slots);
  return status;
}

const whr_spec *whr_spec_find(const whr_variant *variant, const char *name, uint32_t id,
                              size_t size) {
  const whr_spec *found = NULL;
  // From the end, where the container's names are: those are exact, and an OpName is a hint.
  for (size_t s = variant->spec_count; s--;) {
    const whr_spec *spec = &variant->specs[s];
    if (name ? !spec->name || strcmp(spec->name, name) != 0 : spec->id != id) continue;
    if (spec->size == size) return spec;
    found = spec;
  }
  return found;
}

static bool is_bool(const whr_variant *variant, const whr_slot *slot) {
  return variant->format == WHR_FORMAT_SPIRV &&
         whr_spirv_op((const uint32_t *)variant->code + slot->position / WORD) != SpvOpSpecConstant;
}

void whr_spec_set(const whr_variant *variant, const whr_spec *spec, const void *value,
                  uint64_t *bits) {
  for (const whr_leaf *leaf = spec->leaves; leaf < spec->leaves + spec->leaf_count; leaf++) {
    uint64_t given = whr_load((const unsigned char *)value + leaf->offset, leaf->size);
    size_t s = leaf->slot;
    do {
      bits[s] = is_bool(variant, &variant->slots[s]) ? given != 0 : given;
      s = variant->slots[s].twin;
    } while (s != leaf->slot);
  }
}

void whr_spec_get(const whr_variant *variant, const whr_spec *spec, const uint64_t *bits,
                  void *out_value) {
  for (const whr_leaf *leaf = spec->leaves; leaf < spec->leaves + spec->leaf_count; leaf++) {
    uint64_t value = bits ? bits[leaf->slot] : variant->slots[leaf->slot].initial;
    for (uint32_t i = 0; i < leaf->size; i++)
      ((unsigned char *)out_value)[leaf->offset + i] = (unsigned char)(value >> 8 * i);
  }
}

void whr_slots_patch(const whr_variant *variant, const uint64_t *bits, void *code) {
  for (size_t s = 0; s < variant->slot_count; s++) {
    const whr_slot *slot = &variant->slots[s];
    if (variant->format == WHR_FORMAT_PTX) {
      for (size_t i = 0; i < 8; i++)
        ((char *)code)[slot->position + i] = "0123456789ABCDEF"[bits[s] >> (28 - 4 * i) & 15];
      continue;
    }
    uint32_t *at = (uint32_t *)code + slot->position / WORD;
    if (is_bool(variant, slot)) {
      *at = (*at & ~SpvOpCodeMask) | (bits[s] ? SpvOpSpecConstantTrue : SpvOpSpecConstantFalse);
      continue;
    }
    at[3] = (uint32_t)bits[s];
    if (slot->size > WORD) at[4] = (uint32_t)(bits[s] >> 32);
  }
}
