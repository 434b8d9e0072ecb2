// Arithmetic that the SPIR-V back end refuses or gets wrong. Most of it is what clang makes of
// calls to <cmath>, and becomes OpenCL's functions here.
#include "compiler/device.h"

#include <string.h>

static bool is_float(LLVMTypeRef type) { return LLVMGetTypeKind(type) == LLVMFloatTypeKind; }
static bool is_double(LLVMTypeRef type) { return LLVMGetTypeKind(type) == LLVMDoubleTypeKind; }

static const char *mangle(LLVMTypeRef type) {
  return is_float(type) ? "f" : is_double(type) ? "d" : "i";
}

/// Calls OpenCL's `name` on the first `count` operands of `instruction`, just before it.
static LLVMValueRef call_opencl(LLVMValueRef instruction, const char *name, unsigned count) {
  LLVMModuleRef module = LLVMGetGlobalParent(ir_function_of(instruction));
  LLVMValueRef operands[2];
  LLVMTypeRef types[2];
  const char *plain = format("__spirv_ocl_%s", name),
             *symbol = format("_Z%zu%s", strlen(plain), plain);
  for (unsigned i = 0; i < count; ++i) {
    operands[i] = LLVMGetOperand(instruction, i);
    types[i] = LLVMTypeOf(operands[i]);
    symbol = format("%s%s", symbol, mangle(types[i]));
  }
  LLVMTypeRef type = LLVMFunctionType(types[0], types, count, false);
  LLVMValueRef function = LLVMGetNamedFunction(module, symbol);
  if (!function) function = LLVMAddFunction(module, symbol, type);
  LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
  LLVMValueRef call = LLVMBuildCall2(ir_before(instruction), type, function, operands, count, "");
  LLVMSetInstructionCallConv(call, LLVMSPIRFUNCCallConv);
  return call;
}

/// Replaces an intrinsic that has two results, which clang only ever takes apart.
static void replace_pair(LLVMValueRef call, LLVMValueRef first, LLVMValueRef second) {
  LLVMBuilderRef builder = ir_before(call);
  LLVMValueRef pair = LLVMBuildInsertValue(builder, LLVMGetPoison(LLVMTypeOf(call)), first, 0, "");
  ir_replace(call, LLVMBuildInsertValue(builder, pair, second, 1, ""));
}

static void lower_real(LLVMValueRef instruction) {
  LLVMValueRef callee = ir_callee(instruction);
  bool is_remainder = LLVMGetInstructionOpcode(instruction) == LLVMFRem;
  if (!is_remainder && !(callee && LLVMGetIntrinsicID(callee) && LLVMCountParams(callee))) return;
  LLVMTypeRef real = LLVMTypeOf(LLVMGetOperand(instruction, 0));
  if (!is_float(real) && !is_double(real)) return;

  const char *name = callee ? ir_name(callee) : "";
  if (is_remainder) {
    ir_replace(instruction, call_opencl(instruction, "fmod", 2));
  } else if (starts_with(name, "llvm.exp10.")) {
    ir_replace(instruction, call_opencl(instruction, "exp10", 1));
  } else if (starts_with(name, "llvm.ldexp.")) {
    ir_replace(instruction, call_opencl(instruction, "ldexp", 2));
  } else if (starts_with(name, "llvm.lrint.") || starts_with(name, "llvm.llrint.")) {
    LLVMValueRef whole = call_opencl(instruction, "rint", 1);
    ir_replace(instruction,
               LLVMBuildFPToSI(ir_before(instruction), whole, LLVMTypeOf(instruction), ""));
  } else if (starts_with(name, "llvm.sincos.")) {
    LLVMValueRef sine = call_opencl(instruction, "sin", 1);
    replace_pair(instruction, sine, call_opencl(instruction, "cos", 1));
  }
}

void lower_math(LLVMModuleRef module) {
  list functions = ir_functions(module);
  LIST_EACH (LLVMValueRef, function, &functions) {
    list instructions = ir_instructions(function);
    LIST_EACH (LLVMValueRef, instruction, &instructions) lower_real(instruction);
  }
}
