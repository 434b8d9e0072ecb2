// Which optional features a kernel uses. For SPIR-V this only groups kernels, as the runtime reads
// the module.
#include "compiler/blocks.h"
#include "compiler/device.h"

#include <string.h>

static uint64_t features_of_type(LLVMTypeRef type) {
  uint64_t features = 0;
  switch (LLVMGetTypeKind(type)) {
  case LLVMHalfTypeKind: return WHR_FEATURE_FP16;
  case LLVMDoubleTypeKind: return WHR_FEATURE_FP64;
  case LLVMArrayTypeKind:
  case LLVMVectorTypeKind: return features_of_type(LLVMGetElementType(type));
  case LLVMStructTypeKind:
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
      features |= features_of_type(LLVMStructGetTypeAtIndex(type, i));
    return features;
  default: return 0;
  }
}

static uint64_t features_of_atomic(LLVMTypeRef type, bool does_arithmetic) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  bool integer = kind == LLVMIntegerTypeKind;
  bool wide = integer ? LLVMGetIntTypeWidth(type) == 64
                      : kind == LLVMDoubleTypeKind || kind == LLVMPointerTypeKind;
  return (wide ? WHR_FEATURE_ATOMIC64 : 0) |
         (does_arithmetic && !integer ? WHR_FEATURE_FLOAT_ATOMICS : 0);
}

static uint64_t features_of_call(LLVMValueRef call, const char *name) {
  if (matches(name, "*__spirv_*Subgroup* *__spirv_GroupNonUniform*")) return WHR_FEATURE_SUB_GROUPS;
  if (is_of_sub_group(call)) return WHR_FEATURE_SUB_GROUPS;
  if (!strstr(name, "__spirv_Atomic")) return 0;
  LLVMValueRef value =
      strstr(name, "AtomicStore") ? LLVMGetOperand(call, LLVMGetNumArgOperands(call) - 1) : call;
  return features_of_atomic(LLVMTypeOf(value), strstr(name, "EXT") != NULL);
}

static uint64_t features_of_instruction(LLVMValueRef instruction) {
  uint64_t features = features_of_type(LLVMTypeOf(instruction));
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
    LLVMValueRef operand = LLVMGetOperand(instruction, i), global = ir_global_of(operand);
    features |= features_of_type(global ? LLVMGlobalGetValueType(global) : LLVMTypeOf(operand));
  }
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMAlloca: return features | features_of_type(LLVMGetAllocatedType(instruction));
  case LLVMGetElementPtr:
    return features | features_of_type(LLVMGetGEPSourceElementType(instruction));
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
    return features | features_of_atomic(LLVMTypeOf(LLVMGetOperand(instruction, 1)), true);
  case LLVMCall:
    return features | features_of_call(instruction, ir_name(LLVMGetCalledValue(instruction)));
  default: return features;
  }
}

uint64_t optional_features(LLVMValueRef function) {
  LLVMAttributeRef closure = ir_attribute(function, 1, "byval");
  uint64_t features = closure ? features_of_type(LLVMGetTypeAttributeValue(closure)) : 0;
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    features |= features_of_type(LLVMTypeOf(LLVMGetParam(function, i)));
  list instructions = ir_instructions(function);
  LIST_EACH (LLVMValueRef, instruction, &instructions)
    features |= features_of_instruction(instruction);
  return features;
}
