#include "compiler/blocks.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <spirv/unified1/spirv.h>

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

bool is_of_sub_group(LLVMValueRef instruction) {
  LLVMValueRef callee = ir_callee(instruction);
  if (!callee) return false;
  if (matches(ir_name(callee), "*__spirv_SubgroupShuffle*")) return true;
  if (!matches(ir_name(callee), "*__spirv_ControlBarrier* *__spirv_Group*")) return false;
  LLVMValueRef scope = LLVMIsAConstantInt(LLVMGetOperand(instruction, 0));
  return scope && LLVMConstIntGetZExtValue(scope) == SpvScopeSubgroup;
}

void erase_lifetimes(LLVMValueRef function) {
  list instructions = ir_instructions(function);
  LIST_EACH (LLVMValueRef, each, &instructions) {
    if (ir_callee(each) && starts_with(ir_name(ir_callee(each)), "llvm.lifetime."))
      LLVMInstructionEraseFromParent(each);
  }
}

static bool is_derived_from_variable(LLVMValueRef address) {
  if (!LLVMIsAAddrSpaceCastInst(address) && !LLVMIsAGetElementPtrInst(address)) return false;
  LLVMValueRef base = LLVMGetOperand(address, 0);
  return LLVMIsAAllocaInst(base) || is_derived_from_variable(base);
}

static void derive_operands_anew(LLVMValueRef user) {
  if (LLVMIsAPHINode(user)) return;
  for (int i = 0; i < LLVMGetNumOperands(user); i++) {
    if (!is_derived_from_variable(LLVMGetOperand(user, i))) continue;
    LLVMValueRef copy = LLVMInstructionClone(LLVMGetOperand(user, i));
    LLVMInsertIntoBuilder(ir_before(user), copy);
    LLVMSetOperand(user, i, copy);
    derive_operands_anew(copy);
  }
}

void derive_addresses_anew(LLVMValueRef function) {
  list instructions = ir_instructions(function);
  LIST_EACH (LLVMValueRef, each, &instructions) derive_operands_anew(each);
}

void run_on_function(LLVMValueRef function, const char *passes) {
  LLVMErrorRef error =
      LLVMRunPassesOnFunction(function, passes, NULL, LLVMCreatePassBuilderOptions());
  if (error) fail("%s", LLVMGetErrorMessage(error));
}
