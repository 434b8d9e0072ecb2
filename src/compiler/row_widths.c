#include "compiler/row_widths.h"

#include "compiler/blocks.h"
#include "compiler/ptx_backend.h"

static const char marker[] = "whr_sycl_row_width";

/// Four elements of 32 bits are the widest load.
enum { ODD_BITS = 3 };

// The parameter at a fixed place in which `address` lies, or NULL.
static LLVMValueRef parameter_at(LLVMValueRef address) {
  if (!LLVMIsAGetElementPtrInst(address)) return LLVMIsAArgument(address);
  for (int i = 1; i < LLVMGetNumOperands(address); i++)
    if (!LLVMIsConstant(LLVMGetOperand(address, i))) return NULL;
  return LLVMIsAArgument(LLVMGetOperand(address, 0));
}

static bool is_from_closure(LLVMValueRef width, LLVMValueRef function) {
  return LLVMIsALoadInst(width) &&
         parameter_at(LLVMGetOperand(width, 0)) == LLVMGetFirstParam(function) &&
         ir_attribute(function, 1, "byval");
}

static LLVMValueRef load_again(LLVMBuilderRef builder, LLVMValueRef load, LLVMValueRef closure) {
  LLVMValueRef address = closure;
  if (LLVMIsAInstruction(LLVMGetOperand(load, 0))) {
    address = LLVMInstructionClone(LLVMGetOperand(load, 0));
    LLVMSetOperand(address, 0, closure);
    LLVMInsertIntoBuilder(builder, address);
  }
  return LLVMBuildLoad2(builder, LLVMTypeOf(load), address, "");
}

// Else the optimiser would drop the masks, as the test implies them, and then forget the test.
static LLVMValueRef hide(LLVMBuilderRef builder, LLVMValueRef value) {
  return build_ptx(builder, LLVMTypeOf(value), "mov.b64 $0, $1;", "=l,l", value);
}

// The code moves to a function whose last parameter masks the widths. The kernel calls it with
// either mask, and inlining makes the two copies.
static void make_twice(LLVMValueRef kernel, const list *calls) {
  LLVMTypeRef width_type = LLVMTypeOf(calls->items[0]);
  unsigned count = LLVMCountParams(kernel);
  LLVMTypeRef *types = allocate(count + 1, sizeof(LLVMTypeRef));
  LLVMValueRef *args = allocate(count + 1, sizeof(LLVMValueRef));
  LLVMGetParamTypes(LLVMGlobalGetValueType(kernel), types);
  LLVMGetParams(kernel, args);
  types[count] = width_type;
  LLVMValueRef body = LLVMAddFunction(
      LLVMGetGlobalParent(kernel), "body",
      LLVMFunctionType(LLVMVoidTypeInContext(ir_context()), types, count + 1, false));
  LLVMSetLinkage(body, LLVMInternalLinkage);
  ir_add_attribute(body, LLVMAttributeFunctionIndex, "alwaysinline", 0);
  ir_add_attribute(body, LLVMAttributeFunctionIndex, "convergent", 0);
  for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(kernel));) {
    LLVMRemoveBasicBlockFromParent(block);
    LLVMAppendExistingBasicBlock(body, block);
  }
  for (unsigned i = 0; i < count; i++) LLVMReplaceAllUsesWith(args[i], LLVMGetParam(body, i));

  LLVMBuilderRef builder = reopen(LLVMAppendBasicBlockInContext(ir_context(), kernel, ""));
  LLVMValueRef odd_bits = LLVMConstInt(width_type, ODD_BITS, false),
               all = LLVMConstNull(width_type);
  LIST_EACH (LLVMValueRef, call, calls) {
    LLVMValueRef width = LLVMGetOperand(call, 0);
    all = LLVMBuildOr(builder, all, load_again(builder, width, args[0]), "");
    ir_replace(call, LLVMBuildAnd(ir_before(call), width, LLVMGetLastParam(body), ""));
  }
  LLVMValueRef masks[] = {LLVMConstNot(odd_bits), LLVMConstAllOnes(width_type)};
  LLVMBasicBlockRef ways[] = {LLVMAppendBasicBlockInContext(ir_context(), kernel, ""),
                              LLVMAppendBasicBlockInContext(ir_context(), kernel, "")};
  LLVMBuildCondBr(
      builder,
      LLVMBuildIsNull(builder, LLVMBuildAnd(builder, hide(builder, all), odd_bits, ""), ""),
      ways[0], ways[1]);
  for (size_t i = 0; i < COUNT(ways); i++) {
    args[count] = masks[i];
    builder = reopen(ways[i]);
    build_call(builder, body, args);
    LLVMBuildRetVoid(builder);
  }
}

void specialize_row_widths(LLVMModuleRef module) {
  list functions = ir_functions(module);
  LIST_EACH (LLVMValueRef, function, &functions) {
    if (!calls_to(module, marker, function).count) continue;
    run_on_function(function, "sroa,instcombine<no-verify-fixpoint>,early-cse");
    list calls = calls_to(module, marker, function), known = {0};
    LIST_EACH (LLVMValueRef, call, &calls) {
      if (is_from_closure(LLVMGetOperand(call, 0), function))
        list_add(&known, call);
      else
        ir_replace(call, LLVMGetOperand(call, 0));
    }
    if (known.count) make_twice(function, &known);
  }
}
