// Arithmetic that a back end refuses or gets wrong. Most of it is what clang makes of
// calls to <cmath>, and becomes OpenCL's functions here.
#include "compiler/device.h"

#include <stdlib.h>
#include <string.h>

static bool is_float(LLVMTypeRef type) { return LLVMGetTypeKind(type) == LLVMFloatTypeKind; }
static bool is_double(LLVMTypeRef type) { return LLVMGetTypeKind(type) == LLVMDoubleTypeKind; }

static const char *mangle(LLVMTypeRef type) {
  return is_float(type) ? "f" : is_double(type) ? "d" : "i";
}

/// Calls OpenCL's `name` just before `instruction`.
static LLVMValueRef call_opencl_on(LLVMValueRef instruction, const char *name,
                                   LLVMValueRef *operands, unsigned count) {
  LLVMModuleRef module = LLVMGetGlobalParent(ir_function_of(instruction));
  LLVMTypeRef types[2] = {0};
  const char *plain = format("__spirv_ocl_%s", name),
             *symbol = format("_Z%zu%s", strlen(plain), plain);
  for (unsigned i = 0; i < count; ++i) {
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

/// The same on its first `count` operands.
static LLVMValueRef call_opencl(LLVMValueRef instruction, const char *name, unsigned count) {
  LLVMValueRef operands[2];
  for (unsigned i = 0; i < count; ++i) operands[i] = LLVMGetOperand(instruction, i);
  return call_opencl_on(instruction, name, operands, count);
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

// Of "llvm.sin.f32" or of OpenCL's function, "sin"; else "".
static const char *math_name(const char *symbol) {
  static const char prefix[] = "__spirv_ocl_";
  if (starts_with(symbol, "llvm.")) {
    symbol += strlen("llvm.");
    return format("%.*s", (int)strcspn(symbol, "."), symbol);
  }
  char *name = NULL;
  long size = starts_with(symbol, "_Z") ? strtol(symbol + strlen("_Z"), &name, 10) : 0;
  if (!name || !starts_with(name, prefix)) return "";
  return format("%.*s", (int)(size - (long)strlen(prefix)), name + strlen(prefix));
}

static void lower_real_for_ptx(LLVMValueRef call) {
  LLVMValueRef callee = ir_callee(call);
  if (!callee || !LLVMCountParams(callee)) return;
  LLVMValueRef x = LLVMGetOperand(call, 0);
  if (!is_float(LLVMTypeOf(x)) && !is_double(LLVMTypeOf(x))) return;
  const char *name = math_name(ir_name(callee));
  bool approximate =
      is_float(LLVMTypeOf(call)) && LLVMGetFastMathFlags(call) & LLVMFastMathApproxFunc;
  if (approximate && matches(name, "sin cos tan exp exp10 log log2 log10 powr rsqrt")) {
    ir_replace(call, call_opencl(call, format("native_%s", name), LLVMCountParams(callee)));
  } else if (!LLVMGetIntrinsicID(callee)) {
    return;
  } else if (matches(
                 name,
                 "sin cos tan sinh cosh tanh asin acos atan atan2 exp exp2 log log2 log10 pow")) {
    ir_replace(call, call_opencl(call, name, LLVMCountParams(callee)));
  } else if (equal(name, "powi") && !LLVMIsConstant(LLVMGetOperand(call, 1))) {
    ir_replace(call, call_opencl(call, "pown", 2));
  } else if (matches(name, "lround llround")) {
    LLVMValueRef whole = call_opencl(call, "round", 1);
    ir_replace(call, LLVMBuildFPToSI(ir_before(call), whole, LLVMTypeOf(call), ""));
  } else if (equal(name, "modf")) {
    // An infinity is whole, and the fraction keeps the sign of x.
    LLVMValueRef whole = call_opencl(call, "trunc", 1);
    LLVMBuilderRef builder = ir_before(call);
    LLVMValueRef parts[] = {
        LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealOEQ, x, whole, ""),
                        LLVMConstNull(LLVMTypeOf(x)), LLVMBuildFSub(builder, x, whole, ""), ""),
        x};
    replace_pair(call, call_opencl_on(call, "copysign", parts, COUNT(parts)), whole);
  }
}

static void lower_each(LLVMModuleRef module, void (*lower)(LLVMValueRef instruction)) {
  list functions = ir_functions(module);
  LIST_EACH (LLVMValueRef, function, &functions) {
    list instructions = ir_instructions(function);
    LIST_EACH (LLVMValueRef, instruction, &instructions) lower(instruction);
  }
}

void lower_math(LLVMModuleRef module) { lower_each(module, lower_real); }
void lower_math_for_ptx(LLVMModuleRef module) { lower_each(module, lower_real_for_ptx); }
