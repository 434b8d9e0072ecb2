// Tells whether two SPIR-V definitions are the same, by numbering ids in the order of first use.
#include "image/spirv_module.h"
#include "image/symbols.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// OpenCL.std's loads and stores of vectors, which end with a literal.
enum { VLOADN = 171, VLOAD_HALFN = 174, VSTORE_HALF_R = 176, VSTORE_HALFN_R = 178 };
enum { VLOADA_HALFN = 179, VSTOREA_HALFN_R = 181 };

typedef struct walk {
  XXH3_state_t hash;
  whr_spirv_module module;
  uint32_t *numbers; ///< by position in `defs`; 0 if not met yet
  uint32_t *met;     ///< those positions, by number
  uint32_t count;
} walk;

static void add_word(walk *w, uint32_t word) { XXH3_128bits_update(&w->hash, &word, sizeof word); }

static void add_id(walk *w, uint32_t id) {
  const whr_spirv_def *def = whr_spirv_find(&w->module, id);
  if (!def) return;
  uint32_t position = (uint32_t)(def - w->module.defs);
  if (!w->numbers[position]) {
    w->met[w->count++] = position;
    w->numbers[position] = w->count;
  }
  add_word(w, w->numbers[position]);
}

static bool ends_with_literal(uint32_t instruction) {
  return instruction == VLOADN || instruction == VLOAD_HALFN || instruction == VSTORE_HALF_R ||
         instruction == VSTORE_HALFN_R || instruction == VLOADA_HALFN ||
         instruction == VSTOREA_HALFN_R;
}

// A word that the grammar does not explain. If it may be either, it counts as both.
static void add_unexplained(walk *w, const uint32_t *at, uint32_t i) {
  uint32_t op = whr_spirv_op(at);
  bool id = op == SpvOpSpecConstantOp || !whr_spirv_form_of(op).name, literal = true;
  if (op == SpvOpExtInst && i > 4) {
    literal = i + 1 == whr_spirv_length(at) && ends_with_literal(at[4]);
    id = !literal;
  } else if (op == SpvOpSwitch && i > 2) {
    const whr_spirv_def *type = whr_spirv_find(&w->module, whr_spirv_find(&w->module, at[1])->type);
    uint32_t step = type && type->op == SpvOpTypeInt && type->words[2] > 32 ? 3 : 2;
    id = (i - 2) % step == 0;
    literal = !id;
  }
  if (literal) add_word(w, at[i]);
  if (id) add_id(w, at[i]);
}

static void add_instruction(walk *w, const uint32_t *at) {
  if (whr_spirv_op(at) == SpvOpLine || whr_spirv_op(at) == SpvOpNoLine) return;
  add_word(w, *at);
  whr_spirv_cursor cursor = whr_spirv_operands(at);
  uint32_t result = *cursor.form == 'r' ? 1 : *cursor.form == 't' ? 2 : 0, id;
  bool more = whr_spirv_next_id(&cursor, &id);
  for (uint32_t i = 1; i < whr_spirv_length(at); i++) {
    bool is_id = more && i + 1 == cursor.next;
    if (is_id || i == result)
      add_id(w, at[i]);
    else
      add_unexplained(w, at, i);
    if (is_id) more = whr_spirv_next_id(&cursor, &id);
  }
}

// Their order in the module means nothing, so they are summed.
static uint64_t sum_decorations(const walk *w) {
  uint64_t sum = 0;
  WHR_SPIRV_EACH(&w->module, at) {
    uint32_t op = whr_spirv_op(at), length = whr_spirv_length(at);
    if (op != SpvOpDecorate && op != SpvOpMemberDecorate) continue;
    bool is_export = op == SpvOpDecorate && at[2] == SpvDecorationLinkageAttributes &&
                     at[length - 1] != SpvLinkageTypeImport;
    uint32_t number = w->numbers[whr_spirv_find(&w->module, at[1]) - w->module.defs];
    if (number && !is_export)
      sum += XXH3_64bits_withSeed(at + 2, (length - 2) * sizeof *at, number);
  }
  return sum;
}

static whr_status digest(walk *w, size_t count, const whr_symbol *const *symbols,
                         whr_digest *out_digest) {
  w->numbers = calloc(w->module.def_count, 2 * sizeof *w->numbers);
  if (!w->numbers) return whr_fail_no_memory();
  w->met = w->numbers + w->module.def_count;
  XXH3_128bits_reset(&w->hash);
  for (size_t i = 0; i < count; i++) add_id(w, (uint32_t)symbols[i]->place);
  for (uint32_t n = 0; n < w->count; n++) {
    const whr_spirv_def *def = &w->module.defs[w->met[n]];
    const uint32_t *at = def->words;
    add_instruction(w, at);
    while (def->op == SpvOpFunction && whr_spirv_op(at) != SpvOpFunctionEnd)
      add_instruction(w, at += whr_spirv_length(at));
  }
  XXH128_hash_t hash = XXH3_128bits_digest(&w->hash);
  *out_digest = (whr_digest){hash.low64, hash.high64 + sum_decorations(w)};
  free(w->numbers);
  return WHR_OK;
}

whr_status whr_spirv_digest(const whr_variant *variant, size_t count,
                            const whr_symbol *const *symbols, whr_digest *out_digest) {
  walk w = {0};
  whr_status status = whr_spirv_open(variant->code, variant->size, &w.module);
  if (status == WHR_OK) status = digest(&w, count, symbols, out_digest);
  whr_spirv_close(&w.module);
  return status;
}
