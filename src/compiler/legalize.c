// Rewrites inlined kernels into what LLVM's SPIR-V back end translates rightly.
#include "compiler/blocks.h"
#include "compiler/device.h"
#include "compiler/lockstep.h"

#include <string.h>

// The back end would split it, and so lose the contraction that -ffp-contract=on allows.
static void keep_contraction(LLVMModuleRef module, LLVMValueRef call) {
  LLVMTypeRef type = LLVMTypeOf(call);
  bool vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
  LLVMTypeKind kind = LLVMGetTypeKind(vector ? LLVMGetElementType(type) : type);
  const char *code = kind == LLVMFloatTypeKind ? "f" : kind == LLVMDoubleTypeKind ? "d" : "Dh";
  const char *name = vector
                         ? format("_Z15__spirv_ocl_madDv%u_%sS_S_", LLVMGetVectorSize(type), code)
                         : format("_Z15__spirv_ocl_mad%s%s%s", code, code, code);
  LLVMValueRef mad = LLVMGetNamedFunction(module, name);
  if (!mad) mad = LLVMAddFunction(module, name, LLVMGetCalledFunctionType(call));
  LLVMSetFunctionCallConv(mad, LLVMSPIRFUNCCallConv);
  ir_redirect(call, mad);
}

/// The back end folds a truncation and a zero extension into one `and`, and forgets to narrow its
/// operand: `(uint8_t)wide + 1` gives an invalid module. It leaves a sign extension alone.
static void widen_by_mask(LLVMValueRef extension) {
  LLVMValueRef narrow = LLVMGetOperand(extension, 0);
  if (!LLVMIsATruncInst(narrow)) return;
  LLVMBuilderRef builder = ir_before(extension);
  LLVMTypeRef type = LLVMTypeOf(extension);
  LLVMValueRef mask = LLVMBuildZExt(builder, LLVMConstAllOnes(LLVMTypeOf(narrow)), type, "");
  ir_replace(extension, LLVMBuildAnd(builder, LLVMBuildSExt(builder, narrow, type, ""), mask, ""));
}

static void rewrite(LLVMModuleRef module, LLVMValueRef instruction) {
  LLVMValueRef callee = ir_callee(instruction);
  if (callee && starts_with(ir_name(callee), "llvm.fmuladd."))
    keep_contraction(module, instruction);
  else if (LLVMIsAZExtInst(instruction))
    widen_by_mask(instruction);
  else if (LLVMIsAFreezeInst(instruction))
    ir_replace(instruction, LLVMGetOperand(instruction, 0));
}

static bool has_collectives(LLVMValueRef function) {
  list instructions = ir_instructions(function);
  LIST_EACH (LLVMValueRef, instruction, &instructions) {
    if (is_collective(instruction)) return true;
  }
  return false;
}

// An id or a vector stays in memory until the loops over its elements are unrolled. That hides the
// ids from a driver's vectoriser, and both CPU drivers have mangled vectors that lay in memory
// across barriers.
static void unroll(LLVMValueRef function) {
  const char *loops = has_collectives(function)
                          ? "loop(loop-rotate,loop-unroll-full)"
                          : "loop(loop-rotate),loop-unroll<no-partial;no-peeling;no-runtime;"
                            "no-upperbound;full-unroll-max=4>";
  run_on_function(function, format("%s,sroa,early-cse,instsimplify,simplifycfg,adce", loops));
}

void legalize(LLVMModuleRef module, bool ids_may_wrap) {
  list functions = ir_functions(module), parting = {0};
  LIST_EACH (LLVMValueRef, function, &functions) {
    if (LLVMIsDeclaration(function)) continue;
    unroll(function);
    simplify_indices(function, ids_may_wrap);
    if (ir_is_kernel(function) && sub_groups_may_part(function)) list_add(&parting, function);
  }
  LIST_EACH (LLVMValueRef, function, &parting) add_lockstep_body(function);
  expand_intrinsics(module);
  inline_everything(module);
  functions = ir_functions(module);
  LIST_EACH (LLVMValueRef, function, &functions) {
    widen_integers(function);
    list instructions = ir_instructions(function);
    LIST_EACH (LLVMValueRef, instruction, &instructions) rewrite(module, instruction);
    if (has_collectives(function)) derive_addresses_anew(function);
  }
  ir_run(module, "function(dce),globaldce");
  mend_tables(module);
}
