#include "spirv.h"

#include "core.h"

#include <spirv/unified1/spirv.h>

enum { HEADER_WORDS = 5, MAX_IDS = 1 << 22, MAX_TYPE_SIZE = 1 << 30, MAX_VALUE_SIZE = 1 << 16 };
enum { BY_VALUE = 1, PACKED = 2, BUILT_IN = 4, CONSTANT = 8, HAS_SPEC_ID = 16, DEFINED = 32 };

typedef struct id_info {
  const uint32_t *type; // The instruction, if it defines a type.
  const char *link_name;
  uint64_t size, alignment, value;
  uint32_t marks, spec_id, linkage;
  bool has_pointers;
} id_info;

typedef struct reader {
  zt_spirv *out;
  id_info *ids;
  uint32_t bound;
  uint32_t *entry_functions; // By entry.
  zt_entry *current;         // The entry whose parameters come next.
  bool in_function;
  const char *error;
} reader;

#define PUSH(array, count, ...)                                                                    \
  ((array) = zt_resize(array, ((count) + 1) * sizeof *(array)), (array)[(count)++] = (__VA_ARGS__))

static uint32_t length_of(const uint32_t *op) { return op[0] >> SpvWordCountShift; }
static uint32_t opcode_of(const uint32_t *op) { return op[0] & SpvOpCodeMask; }
static uint64_t round_up(uint64_t n, uint64_t unit) {
  return unit ? (n + unit - 1) / unit * unit : n;
}

static uint32_t word(reader *r, const uint32_t *op, uint32_t index) {
  if (index < length_of(op)) return op[index];
  r->error = "an instruction lacks an operand";
  return 0;
}

static id_info *id(reader *r, const uint32_t *op, uint32_t index) {
  uint32_t number = word(r, op, index);
  if (number < r->bound) return &r->ids[number];
  r->error = "an id is above the bound";
  return &r->ids[0];
}

static const char *string(reader *r, const uint32_t *op, uint32_t index) {
  if (index < length_of(op) && memchr(op + index, 0, (length_of(op) - index) * sizeof *op))
    return (const char *)(op + index);
  r->error = "a string has no end";
  return "";
}

static void read_decoration(reader *r, const uint32_t *op) {
  id_info *target = id(r, op, 1);
  switch (word(r, op, 2)) {
  case SpvDecorationCPacked: target->marks |= PACKED; break;
  case SpvDecorationBuiltIn: target->marks |= BUILT_IN; break;
  case SpvDecorationConstant: target->marks |= CONSTANT; break;
  case SpvDecorationFuncParamAttr:
    if (word(r, op, 3) == SpvFunctionParameterAttributeByVal) target->marks |= BY_VALUE;
    break;
  case SpvDecorationSpecId:
    target->marks |= HAS_SPEC_ID;
    target->spec_id = word(r, op, 3);
    break;
  case SpvDecorationLinkageAttributes:
    target->link_name = string(r, op, 3);
    target->linkage = op[length_of(op) - 1];
    break;
  default: break;
  }
}

static uint64_t member_offset(const id_info *structure, const id_info *member, uint64_t end) {
  return structure->marks & PACKED ? end : round_up(end, member->alignment);
}

// Kernels lay values out as C does.
static void read_type(reader *r, const uint32_t *op) {
  id_info *type = id(r, op, 1), made = *type;
  if (type->marks & DEFINED) r->error = "a type is defined twice";
  switch (opcode_of(op)) {
  case SpvOpTypeBool: made.size = made.alignment = 1; break;
  case SpvOpTypeInt:
  case SpvOpTypeFloat: made.size = made.alignment = word(r, op, 2) / 8; break;
  case SpvOpTypeVector:
    made.size = made.alignment = id(r, op, 2)->size * (word(r, op, 3) == 3 ? 4 : word(r, op, 3));
    break;
  case SpvOpTypeArray:
    made.size = id(r, op, 2)->size * id(r, op, 3)->value;
    made.alignment = id(r, op, 2)->alignment;
    made.has_pointers = id(r, op, 2)->has_pointers && made.size;
    break;
  case SpvOpTypeStruct:
    for (uint32_t i = 2; i < length_of(op); i++) {
      const id_info *member = id(r, op, i);
      if (!member->type) r->error = "a struct has a member of unknown type";
      made.size = member_offset(type, member, made.size) + member->size;
      if (!(type->marks & PACKED) && member->alignment > made.alignment)
        made.alignment = member->alignment;
      made.has_pointers |= member->has_pointers;
    }
    made.size = round_up(made.size, made.alignment);
    break;
  default: // Pointers, and opaque types that are passed as one.
    made.size = made.alignment = sizeof(void *);
    made.has_pointers =
        opcode_of(op) == SpvOpTypePointer || opcode_of(op) == SpvOpTypeForwardPointer;
  }
  if (made.size > MAX_TYPE_SIZE) made.size = MAX_TYPE_SIZE;
  if (opcode_of(op) != SpvOpTypeForwardPointer) made.marks |= DEFINED;
  made.type = op;
  *type = made;
}

static void find_pointers(reader *r, const id_info *type, size_t at, zt_parameter *parameter) {
  if (!type->has_pointers || r->error) return;
  const uint32_t *op = type->type;
  if (opcode_of(op) == SpvOpTypeArray) {
    const id_info *element = id(r, op, 2);
    for (size_t offset = 0; offset < type->size; offset += element->size)
      find_pointers(r, element, at + offset, parameter);
  } else if (opcode_of(op) == SpvOpTypeStruct) {
    size_t offset = 0;
    for (uint32_t i = 2; i < length_of(op); i++) {
      const id_info *member = id(r, op, i);
      offset = member_offset(type, member, offset);
      find_pointers(r, member, at + offset, parameter);
      offset += member->size;
    }
  } else if (at + sizeof(void *) <= parameter->size) {
    PUSH(parameter->pointers, parameter->pointer_count, at);
  }
}

static void read_parameter(reader *r, const uint32_t *op) {
  const id_info *type = id(r, op, 1);
  zt_parameter parameter = {.kind = ZT_BY_VALUE, .offset = r->current->block_size};
  if (type->type && opcode_of(type->type) == SpvOpTypePointer) {
    uint32_t storage = word(r, type->type, 2);
    if (id(r, op, 2)->marks & BY_VALUE || storage == SpvStorageClassFunction)
      type = id(r, type->type, 3);
    else
      parameter.kind = storage == SpvStorageClassWorkgroup ? ZT_LOCAL : ZT_GLOBAL_POINTER;
  }
  if (!type->type || type->size > MAX_VALUE_SIZE) {
    r->error = "a kernel parameter has an unknown or huge type";
    return;
  }
  parameter.size = type->size;
  if (parameter.kind == ZT_BY_VALUE) find_pointers(r, type, 0, &parameter);
  r->current->block_size += round_up(parameter.size, sizeof(void *));
  PUSH(r->current->parameters, r->current->parameter_count, parameter);
}

static zt_entry *entry_of(const reader *r, uint32_t function) {
  for (size_t i = 0; r->entry_functions && i < r->out->entry_count; i++)
    if (r->entry_functions[i] == function) return &r->out->entries[i];
  return NULL;
}

static void read_mode(reader *r, const uint32_t *op) {
  zt_entry *entry = entry_of(r, word(r, op, 1));
  if (!entry) return;
  if (word(r, op, 2) == SpvExecutionModeSubgroupSize) entry->required_subgroup = word(r, op, 3);
  if (word(r, op, 2) == SpvExecutionModeLocalSize)
    for (uint32_t i = 0; i < 3; i++) entry->required_group[i] = word(r, op, 3 + i);
}

static void read_symbol(reader *r, const id_info *info) {
  if (!info->link_name || info->marks & BUILT_IN || strstr(info->link_name, "__spirv_")) return;
  zt_symbol symbol = {info->link_name, ZT_LINK_ONCE};
  if (info->linkage == SpvLinkageTypeImport) symbol.linkage = ZT_IMPORT;
  if (info->linkage == SpvLinkageTypeExport) symbol.linkage = ZT_EXPORT;
  PUSH(r->out->symbols, r->out->symbol_count, symbol);
}

static void read_constant(reader *r, const uint32_t *op) {
  id_info *constant = id(r, op, 2);
  uint64_t size = id(r, op, 1)->size;
  if (length_of(op) > 3) constant->value = op[3];
  if (!(constant->marks & HAS_SPEC_ID)) return;
  if (size > sizeof(uint64_t)) r->error = "a specialization constant is not a scalar";
  PUSH(r->out->constants, r->out->constant_count,
       (zt_constant){.id = constant->spec_id, .size = (uint32_t)size});
}

static void read_instruction(reader *r, const uint32_t *op) {
  switch (opcode_of(op)) {
  case SpvOpEntryPoint: {
    size_t count = r->out->entry_count;
    PUSH(r->entry_functions, count, word(r, op, 2));
    PUSH(r->out->entries, r->out->entry_count, (zt_entry){.name = string(r, op, 3)});
    r->current = NULL;
    break;
  }
  case SpvOpExecutionMode: read_mode(r, op); break;
  case SpvOpDecorate: read_decoration(r, op); break;
  case SpvOpGroupDecorate:
    for (uint32_t i = 2; i < length_of(op); i++) id(r, op, i)->marks |= id(r, op, 1)->marks;
    break;
  case SpvOpConstant:
  case SpvOpSpecConstant:
  case SpvOpSpecConstantTrue:
  case SpvOpSpecConstantFalse: read_constant(r, op); break;
  case SpvOpVariable:
    read_symbol(r, id(r, op, 2));
    if (word(r, op, 3) == SpvStorageClassCrossWorkgroup &&
        !(id(r, op, 2)->marks & (BUILT_IN | CONSTANT)))
      r->out->has_state = true;
    break;
  case SpvOpFunction:
    r->in_function = true;
    r->current = entry_of(r, word(r, op, 2));
    id(r, op, 2)->marks |= DEFINED;
    read_symbol(r, id(r, op, 2));
    break;
  case SpvOpFunctionParameter:
    if (r->current) read_parameter(r, op);
    break;
  case SpvOpFunctionEnd: r->in_function = false; break;
  default:
    if (opcode_of(op) >= SpvOpTypeVoid && opcode_of(op) <= SpvOpTypeForwardPointer)
      read_type(r, op);
  }
}

const char *zt_spirv_read(const uint32_t *words, size_t size, zt_spirv *out) {
  *out = (zt_spirv){0};
  size_t count = size / sizeof *words;
  if (size % sizeof *words || count <= HEADER_WORDS || words[0] != SpvMagicNumber || !words[3] ||
      words[3] > MAX_IDS)
    return "the header is not SPIR-V's";
  reader r = {.out = out, .bound = words[3], .ids = zt_alloc(words[3] * sizeof(id_info))};
  for (size_t at = HEADER_WORDS; at < count && !r.error; at += length_of(words + at)) {
    if (!length_of(words + at) || length_of(words + at) > count - at)
      r.error = "an instruction runs past the end";
    else
      read_instruction(&r, words + at);
  }
  if (!r.error && r.in_function) r.error = "the last function has no end";
  for (size_t i = 0; r.entry_functions && i < out->entry_count && !r.error; i++)
    if (r.entry_functions[i] >= r.bound || !(r.ids[r.entry_functions[i]].marks & DEFINED))
      r.error = "a kernel has no body";
  free(r.entry_functions);
  free(r.ids);
  return r.error;
}

void zt_spirv_free(zt_spirv *spirv) {
  for (size_t i = 0; i < spirv->entry_count; i++) {
    for (uint32_t p = 0; p < spirv->entries[i].parameter_count; p++)
      free(spirv->entries[i].parameters[p].pointers);
    free(spirv->entries[i].parameters);
  }
  free(spirv->entries);
  free(spirv->symbols);
  free(spirv->constants);
}
