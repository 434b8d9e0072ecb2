// The sizes of SPIR-V's types, by OpenCL's rules of layout.
#include "image/spirv_module.h"

enum { POINTER_SIZE = 8, MAX_POINTER_DEPTH = 255 };

uint32_t whr_spirv_storage(const whr_spirv_module *module, uint32_t type) {
  const whr_spirv_def *def = whr_spirv_find(module, type);
  bool is_pointer = def && (def->op == SpvOpTypePointer || def->op == WHR_OP_TYPE_UNTYPED_POINTER);
  return is_pointer ? def->words[2] : SpvStorageClassMax;
}

uint64_t whr_spirv_constant(const whr_spirv_module *module, uint32_t id) {
  const whr_spirv_def *def = whr_spirv_find(module, id);
  if (!def || def->op != SpvOpConstant) return 0;
  uint64_t high = whr_spirv_length(def->words) > 4 ? def->words[4] : 0;
  return high << 32 | def->words[3];
}

static void apply_decorations(whr_spirv_module *module) {
  WHR_SPIRV_EACH(module, at) {
    uint32_t op = whr_spirv_op(at), length = whr_spirv_length(at);
    if (op != SpvOpDecorate && op != SpvOpGroupDecorate && op != SpvOpTypeForwardPointer) continue;
    whr_spirv_def *def = whr_spirv_find(module, at[1]);
    if (op == SpvOpTypeForwardPointer) {
      def->forward = whr_spirv_storage(module, def->id) == at[2];
    } else if (op == SpvOpDecorate) {
      def->packed |= at[2] == SpvDecorationCPacked;
      def->by_value |= at[2] == SpvDecorationFuncParamAttr && length > 3 &&
                       at[3] == SpvFunctionParameterAttributeByVal;
    } else {
      for (uint32_t i = 2; i < length; i++) {
        whr_spirv_def *target = whr_spirv_find(module, at[i]);
        target->packed |= def->packed;
        target->by_value |= def->by_value;
      }
    }
  }
}

// A type is made of earlier ones, or of pointers that were announced, so only those can close a
// cycle. That is in order if it passes through a struct.
static whr_status check_parts(const whr_spirv_module *module, const whr_spirv_def *type) {
  uint32_t id;
  whr_spirv_cursor cursor = whr_spirv_operands(type->words);
  while (whr_spirv_next_id(&cursor, &id)) {
    const whr_spirv_def *part = whr_spirv_find(module, id);
    if (part->words >= type->words && !part->forward)
      return whr_fail_image("type %u contains itself or a later id, %u", type->id, id);
    if (part->type && !(type->op == SpvOpTypeArray && cursor.next == 4) &&
        type->op <= SpvOpTypeFunction)
      return whr_fail_image("type %u contains id %u, which is not a type", type->id, id);
  }
  const whr_spirv_def *part = type;
  for (size_t depth = 0; type->forward; depth++) {
    if (part->op != SpvOpTypePointer && part->op != SpvOpTypeArray) break;
    if (depth == MAX_POINTER_DEPTH) return whr_fail_image("type %u contains itself", type->id);
    part = whr_spirv_find(module, part->words[part->op == SpvOpTypePointer ? 3 : 2]);
  }
  return WHR_OK;
}

static void set_layout(whr_spirv_def *type, uint64_t size, uint64_t alignment) {
  if (size > UINT32_MAX || !size) return;
  type->size = (uint32_t)size;
  type->alignment = (uint32_t)alignment;
}

static uint64_t power_of_two_from(uint64_t value) {
  return value > 1 ? (uint64_t)1 << (64 - __builtin_clzll(value - 1)) : value;
}

static void lay_out_struct(const whr_spirv_module *module, whr_spirv_def *type) {
  uint32_t length = whr_spirv_length(type->words);
  const uint32_t *next = type->words + length;
  if (next < module->end && whr_spirv_op(next) == SpvOpTypeStructContinuedINTEL) return;
  uint64_t size = 0, alignment = 1;
  for (uint32_t i = 2; i < length; i++) {
    const whr_spirv_def *member = whr_spirv_find(module, type->words[i]);
    if (!member->size) return;
    uint64_t step = type->packed ? 1 : member->alignment;
    size = whr_round_up(size, step) + member->size;
    if (step > alignment) alignment = step;
  }
  set_layout(type, whr_round_up(size, alignment), alignment);
}

static void lay_out(const whr_spirv_module *module, whr_spirv_def *type) {
  const uint32_t *words = type->words;
  if (type->op == SpvOpTypeStruct) {
    lay_out_struct(module, type);
  } else if (type->op == SpvOpTypeInt || type->op == SpvOpTypeFloat) {
    uint64_t size = words[2] <= 64 ? power_of_two_from((words[2] + 7) / 8) : 0;
    set_layout(type, size, size);
  } else if (type->op == SpvOpTypeVector) {
    // Three elements take the room of four.
    uint64_t size = whr_spirv_find(module, words[2])->size * power_of_two_from(words[3]);
    set_layout(type, size, size);
  } else if (type->op == SpvOpTypeArray) {
    const whr_spirv_def *element = whr_spirv_find(module, words[2]);
    uint64_t count = whr_spirv_constant(module, words[3]);
    if (count <= UINT32_MAX) set_layout(type, element->size * count, element->alignment);
  }
}

whr_status whr_spirv_lay_out_types(whr_spirv_module *module) {
  apply_decorations(module);
  for (whr_spirv_def *def = module->defs; def < module->defs + module->def_count; def++)
    if (whr_spirv_storage(module, def->id) != SpvStorageClassMax)
      set_layout(def, POINTER_SIZE, POINTER_SIZE);
  for (whr_spirv_def *def = module->defs; def < module->defs + module->def_count; def++) {
    if (def->op < SpvOpTypeVoid || def->op > SpvOpTypePipe) continue;
    WHR_TRY(check_parts(module, def));
    lay_out(module, def);
  }
  return WHR_OK;
}
