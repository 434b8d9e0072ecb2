// Constants that the back end cannot write: those with undefined bytes, such as a bit-field's
// padding, or with more elements than one instruction holds.
#include "compiler/device.h"

#include <string.h>

enum { ROW = 4096 };

static size_t element_count(LLVMTypeRef type) {
  switch (LLVMGetTypeKind(type)) {
  case LLVMStructTypeKind: return LLVMCountStructElementTypes(type);
  case LLVMArrayTypeKind: return LLVMGetArrayLength2(type);
  case LLVMVectorTypeKind: return LLVMGetVectorSize(type);
  default: return 0;
  }
}

static bool is_long(LLVMValueRef value) {
  if (LLVMIsNull(value)) return false;
  size_t count = element_count(LLVMTypeOf(value));
  if (count > ROW) return true;
  for (unsigned i = 0; i < count; i++)
    if (is_long(LLVMGetAggregateElement(value, i))) return true;
  return false;
}

bool write_bytes(LLVMTargetDataRef target, LLVMValueRef value, unsigned char *to) {
  if (LLVMIsNull(value) || LLVMIsUndef(value)) return true;
  LLVMTypeRef type = LLVMTypeOf(value);
  size_t count = element_count(type), size = LLVMStoreSizeOfType(target, type);
  for (unsigned i = 0; i < count; i++) {
    size_t offset = LLVMGetTypeKind(type) == LLVMStructTypeKind
                        ? LLVMOffsetOfElement(target, type, i)
                        : i * LLVMABISizeOfType(target, LLVMGetElementType(type));
    if (!write_bytes(target, LLVMGetAggregateElement(value, i), to + offset)) return false;
  }
  if (count) return true;
  if (LLVMIsAConstantFP(value))
    value = LLVMConstBitCast(value, LLVMIntTypeInContext(ir_context(), 8 * (unsigned)size));
  if (!LLVMIsAConstantInt(value) || size > sizeof(uint64_t)) return false;
  uint64_t bits = LLVMConstIntGetZExtValue(value);
  memcpy(to, &bits, size);
  return true;
}

// Makes it rows of plain words.
static void flatten(LLVMModuleRef module, LLVMValueRef table) {
  LLVMTargetDataRef target = LLVMGetModuleDataLayout(module);
  size_t word = sizeof(uint64_t), size = LLVMABISizeOfType(target, LLVMGlobalGetValueType(table));
  size_t words = (size + word - 1) / word, columns = words < ROW ? words : ROW;
  if (!columns) return;
  size_t row_count = (words + columns - 1) / columns;
  unsigned char *content = allocate(row_count * columns, word);
  if (!write_bytes(target, LLVMGetInitializer(table), content)) return;

  LLVMValueRef *rows = allocate(row_count, sizeof(LLVMValueRef));
  for (size_t i = 0; i < row_count; i++)
    rows[i] = LLVMConstDataArray(LLVMInt64TypeInContext(ir_context()),
                                 (char *)content + i * columns * word, columns * word);
  LLVMValueRef value = LLVMConstArray2(LLVMTypeOf(rows[0]), rows, row_count);
  LLVMValueRef flat = LLVMAddGlobalInAddressSpace(module, LLVMTypeOf(value), "table",
                                                  LLVMGetPointerAddressSpace(LLVMTypeOf(table)));
  LLVMSetInitializer(flat, value);
  LLVMSetGlobalConstant(flat, true);
  LLVMSetLinkage(flat, LLVMInternalLinkage);
  LLVMSetAlignment(flat, LLVMGetAlignment(table) > word ? LLVMGetAlignment(table) : (unsigned)word);
  LLVMReplaceAllUsesWith(table, flat);
  LLVMDeleteGlobal(table);
}

static LLVMValueRef mend(LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  if (LLVMIsUndef(value)) return LLVMConstNull(type);

  if (!LLVMIsAConstantStruct(value) && !LLVMIsAConstantArray(value)) return value;
  unsigned count = (unsigned)element_count(type);
  LLVMValueRef *elements = allocate(count, sizeof(LLVMValueRef));
  for (unsigned i = 0; i < count; i++) elements[i] = mend(LLVMGetAggregateElement(value, i));
  return LLVMIsAConstantStruct(value) ? LLVMConstNamedStruct(type, elements, count)
                                      : LLVMConstArray2(LLVMGetElementType(type), elements, count);
}

void mend_tables(LLVMModuleRef module) {
  list globals = ir_globals(module);
  LIST_EACH (LLVMValueRef, global, &globals) {
    LLVMValueRef value = LLVMGetInitializer(global);
    if (!value || !LLVMIsGlobalConstant(global)) continue;
    LLVMSetInitializer(global, mend(value));
    if (is_long(LLVMGetInitializer(global))) flatten(module, global);
  }
}
