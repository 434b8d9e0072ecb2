#include "compiler/blocks.h"

#include <llvm-c/Transforms/PassBuilder.h>

static LLVMBuilderRef at_end(LLVMBasicBlockRef block) {
  static LLVMBuilderRef builder;
  if (!builder) builder = LLVMCreateBuilderInContext(ir_context());
  LLVMPositionBuilderAtEnd(builder, block);
  return builder;
}

LLVMBasicBlockRef split_before(LLVMValueRef instruction) {
  LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
  LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(ir_context(), tail, "");
  for (LLVMValueRef first; (first = LLVMGetFirstInstruction(tail)) != instruction;) {
    LLVMInstructionRemoveFromParent(first);
    LLVMInsertIntoBuilder(at_end(head), first);
  }
  // With its terminator in place, the phis that follow `tail` would be changed too.
  LLVMValueRef terminator = LLVMGetBasicBlockTerminator(tail);
  LLVMInstructionRemoveFromParent(terminator);
  LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(tail), LLVMBasicBlockAsValue(head));
  LLVMInsertIntoBuilder(at_end(tail), terminator);
  LLVMBuildBr(at_end(head), tail);
  return head;
}

LLVMBuilderRef reopen(LLVMBasicBlockRef block) {
  LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
  if (terminator) LLVMInstructionEraseFromParent(terminator);
  return at_end(block);
}

list calls_to(LLVMModuleRef module, const char *name, LLVMValueRef caller) {
  LLVMValueRef function = LLVMGetNamedFunction(module, name);
  list users = function ? ir_users(function) : (list){0}, calls = {0};
  LIST_EACH (LLVMValueRef, user, &users) {
    if (ir_callee(user) == function && (!caller || ir_function_of(user) == caller))
      list_add(&calls, user);
  }
  return calls;
}

LLVMValueRef build_call(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef *args) {
  LLVMValueRef call = LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, args,
                                     LLVMCountParams(function), "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
  return call;
}

// By name, since clang calls every function of device code convergent.
bool is_collective(LLVMValueRef instruction) {
  LLVMValueRef callee = ir_callee(instruction);
  return callee && matches(ir_name(callee), "*__spirv_ControlBarrier* *__spirv_Group* "
                                            "*__spirv_SubgroupShuffle* llvm.nvvm.bar* "
                                            "llvm.nvvm.*.sync*");
}

void run_on_function(LLVMValueRef function, const char *passes) {
  LLVMErrorRef error =
      LLVMRunPassesOnFunction(function, passes, NULL, LLVMCreatePassBuilderOptions());
  if (error) fail("%s", LLVMGetErrorMessage(error));
}
