// Checks the structure of a SPIR-V module. Drivers trust it, and crash on one that is damaged.
#include "image/spirv_module.h"

#include <stdlib.h>
#include <string.h>

enum {
  FIRST_EXTENSION_OP = 4096,
  MAX_EMPTY_ID_BOUND = 16 ///< compilers round the bound up, even in a module that holds nothing
};

#define fail_at(module, at, format, ...)                                                           \
  whr_fail_image("%s at word %td " format, whr_spirv_form_of(whr_spirv_op(at)).name,               \
                 (at) - (module)->words, __VA_ARGS__)

whr_spirv_def *whr_spirv_find(const whr_spirv_module *module, uint32_t id) {
  uint32_t position = id < module->words[3] ? module->positions[id] : 0;
  return position ? &module->defs[position - 1] : NULL;
}

static whr_status check_header(uint32_t *words, size_t size) {
  if (size % 4 || size < WHR_SPIRV_HEADER_WORDS * sizeof *words)
    return whr_fail_image("it is cut short: %zu bytes are not a header and whole words", size);
  if (words[0] == __builtin_bswap32(SpvMagicNumber))
    for (size_t i = 0; i < size / 4; i++) words[i] = __builtin_bswap32(words[i]);
  if (words[0] != SpvMagicNumber) return whr_fail_image("it lacks SPIR-V's magic number");
  if ((words[1] & 0xFFFF00FFU) != 0x00010000U)
    return whr_fail_image("its version, 0x%08x, is not 1.x", words[1]);
  if (!words[3] || words[3] > WHR_MAX_ID_BOUND)
    return whr_fail_image("its bound of ids, %u, is not from 1 to %d", words[3], WHR_MAX_ID_BOUND);
  return words[4] ? whr_fail_image("the reserved word of its header is not zero") : WHR_OK;
}

// After this, each instruction lies within the module and fits its form.
static whr_status check_lengths(const whr_spirv_module *module, size_t *out_max_defs) {
  size_t count = 0;
  WHR_SPIRV_EACH(module, at) {
    ptrdiff_t position = at - module->words;
    uint32_t id, op = whr_spirv_op(at);
    if (!whr_spirv_length(at))
      return whr_fail_image("the instruction at word %td has a length of 0", position);
    if (whr_spirv_length(at) > module->end - at)
      return whr_fail_image("it is cut short in the instruction at word %td", position);
    const char *form = whr_spirv_form_of(op).operands;
    if (!form && op < FIRST_EXTENSION_OP)
      return whr_fail_image("the opcode at word %td, %u, is unknown", position, op);
    count += !form ? 2 : strchr(form, 'r') != NULL;

    whr_spirv_cursor cursor = whr_spirv_operands(at);
    while (whr_spirv_next_id(&cursor, &id))
      if (!id || id >= module->words[3])
        return fail_at(module, at, "uses id %u, which is out of bounds", id);
    if (cursor.fault) return fail_at(module, at, "%s", cursor.fault);
  }
  *out_max_defs = count;
  return WHR_OK;
}

static bool define(whr_spirv_module *module, whr_spirv_def def) {
  if (def.id >= module->words[3] || module->positions[def.id]) return false;
  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): check_lengths has counted them
  module->defs[module->def_count++] = def;
  module->positions[def.id] = (uint32_t)module->def_count;
  return true;
}

static whr_status index_ids(whr_spirv_module *module, size_t max_defs) {
  module->positions = calloc(module->words[3], sizeof *module->positions);
  module->defs = calloc(max_defs + 1, sizeof *module->defs);
  if (!module->positions || !module->defs) return whr_fail_no_memory();

  WHR_SPIRV_EACH(module, at) {
    const char *form = whr_spirv_form_of(whr_spirv_op(at)).operands;
    if (!form || !strchr(form, 'r')) continue;
    bool typed = *form == 't';
    whr_spirv_def def = {
        .id = at[1 + typed], .op = whr_spirv_op(at), .words = at, .type = typed ? at[1] : 0};
    if (!def.id || def.id >= module->words[3])
      return fail_at(module, at, "defines id %u, which is out of bounds", def.id);
    if (!define(module, def)) return fail_at(module, at, "defines id %u a second time", def.id);
  }
  // If an extension's instruction has a result, it is one of the first two operands.
  WHR_SPIRV_EACH(module, at) {
    if (whr_spirv_form_of(whr_spirv_op(at)).name) continue;
    for (uint32_t i = 1; i <= 2 && i < whr_spirv_length(at); i++)
      define(module, (whr_spirv_def){.id = at[i], .op = SpvOpNop, .words = at});
  }
  return WHR_OK;
}

static bool may_be_type(const whr_spirv_def *def) {
  return def->op == SpvOpNop || strncmp(whr_spirv_form_of(def->op).name, "OpType", 6) == 0;
}

static whr_status expect(const whr_spirv_module *module, const uint32_t *at, uint32_t id,
                         uint32_t op) {
  if (whr_spirv_find(module, id)->op == op) return WHR_OK;
  return fail_at(module, at, "needs id %u to be an %s", id, whr_spirv_form_of(op).name);
}

static whr_status check_call(const whr_spirv_module *module, const uint32_t *at) {
  WHR_TRY(expect(module, at, at[3], SpvOpFunction));
  const uint32_t *callee = whr_spirv_find(module, at[3])->words;
  const whr_spirv_def *type = whr_spirv_find(module, callee[4]);
  // A fault of the callee is reported there. More arguments are in order, for a variadic import.
  if (!type || type->op != SpvOpTypeFunction ||
      whr_spirv_length(at) - 4 >= whr_spirv_length(type->words) - 3)
    return WHR_OK;
  return fail_at(module, at, "gives function %u too few arguments", at[3]);
}

static whr_status check_use(const whr_spirv_module *module, const uint32_t *at) {
  uint32_t id, op = whr_spirv_op(at);
  whr_spirv_cursor cursor = whr_spirv_operands(at);
  bool typed = *cursor.form == 't';
  while (whr_spirv_next_id(&cursor, &id))
    if (!whr_spirv_find(module, id))
      return fail_at(module, at, "uses id %u, which is never defined: it is cut short or damaged",
                     id);
  if (typed && !may_be_type(whr_spirv_find(module, at[1])))
    return fail_at(module, at, "needs id %u to be a type", at[1]);

  switch (op) {
  case SpvOpEntryPoint: return expect(module, at, at[2], SpvOpFunction);
  case SpvOpExecutionMode:
  case SpvOpExecutionModeId: return expect(module, at, at[1], SpvOpFunction);
  case SpvOpExtInst: return expect(module, at, at[3], SpvOpExtInstImport);
  case SpvOpFunction: return expect(module, at, at[4], SpvOpTypeFunction);
  case SpvOpFunctionCall: return check_call(module, at);
  case SpvOpBranch: return expect(module, at, at[1], SpvOpLabel);
  case SpvOpSwitch: return expect(module, at, at[2], SpvOpLabel);
  case SpvOpBranchConditional:
    WHR_TRY(expect(module, at, at[2], SpvOpLabel));
    return expect(module, at, at[3], SpvOpLabel);
  default: return WHR_OK;
  }
}

typedef struct place {
  whr_spirv_def *function; ///< NULL outside functions
  uint32_t params;
  bool in_block;
} place;

static whr_status check_place(const whr_spirv_module *module, const uint32_t *at, place *here) {
  uint32_t op = whr_spirv_op(at);
  bool ends_block = op >= SpvOpBranch && op <= SpvOpUnreachable;
  bool fits = true;
  if (op == SpvOpFunction) {
    fits = !here->function;
    *here = (place){.function = whr_spirv_find(module, at[2])};
  } else if (op == SpvOpFunctionParameter) {
    fits = here->function && !here->function->has_body;
    here->params++;
  } else if (op == SpvOpLabel) {
    fits = here->function && !here->in_block;
    if (fits) here->function->has_body = here->in_block = true;
  } else if (op == SpvOpFunctionEnd) {
    fits = here->function && !here->in_block;
    if (fits) {
      const whr_spirv_def *type = whr_spirv_find(module, here->function->words[4]);
      if (here->params != whr_spirv_length(type->words) - 3)
        return fail_at(module, here->function->words, "has %u parameters, unlike its type",
                       here->params);
    }
    here->function = NULL;
  } else if (op == SpvOpFunctionCall ||
             (op >= SpvOpImageTexelPointer && op <= SpvOpInBoundsPtrAccessChain) ||
             (op >= SpvOpVectorExtractDynamic && op <= SpvOpUnreachable)) {
    fits = here->in_block;
    here->in_block = !ends_block;
  }
  return fits ? WHR_OK : fail_at(module, at, "%s", "is out of place");
}

static whr_status check_structure(const whr_spirv_module *module) {
  place here = {0};
  size_t models = 0;
  bool has_entry = false, has_linkage = false, has_types = false;
  WHR_SPIRV_EACH(module, at) {
    uint32_t op = whr_spirv_op(at);
    WHR_TRY(check_use(module, at));
    WHR_TRY(check_place(module, at, &here));
    models += op == SpvOpMemoryModel;
    has_entry |= op == SpvOpEntryPoint;
    has_linkage |= op == SpvOpCapability && at[1] == SpvCapabilityLinkage;
    has_types |= op >= SpvOpTypeVoid && op <= SpvOpTypeForwardPointer;
  }
  if (here.function) return whr_fail_image("it is cut short: its last function has no end");
  if (models > 1) return whr_fail_image("it has %zu memory models", models);
  if (!models || (!has_entry && !has_linkage) ||
      (!has_types && module->words[3] > MAX_EMPTY_ID_BOUND))
    return whr_fail_image("it is cut short: it ends before any code");
  return WHR_OK;
}

whr_status whr_spirv_open(void *code, size_t size, whr_spirv_module *out_module) {
  uint32_t *words = code;
  *out_module = (whr_spirv_module){.words = words, .end = words + size / 4};
  size_t max_defs;
  WHR_TRY(check_header(words, size));
  WHR_TRY(check_lengths(out_module, &max_defs));
  WHR_TRY(index_ids(out_module, max_defs));
  return check_structure(out_module);
}

void whr_spirv_close(whr_spirv_module *module) {
  free(module->defs);
  free(module->positions);
}
