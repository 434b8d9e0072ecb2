// Gives each call of group_local_memory a variable in local memory. A static variable in the
// header could not do it: there would be one for each type, not one for each call.
#include "compiler/device.h"

/// The header's `group_variable_alignment`.
enum { ALIGNMENT = 64 };

void place_group_variables(LLVMModuleRef module) {
  LLVMValueRef request = LLVMGetNamedFunction(module, "whr_sycl_group_variable");
  list calls = request ? ir_users(request) : (list){0};
  LIST_EACH (LLVMValueRef, call, &calls) {
    // Anything else stays, to be reported as a function that is not defined.
    if (ir_callee(call) != request || !LLVMIsAConstantInt(LLVMGetOperand(call, 0))) continue;
    LLVMTypeRef type = LLVMArrayType2(LLVMInt8TypeInContext(ir_context()),
                                      LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0)));
    LLVMValueRef variable = LLVMAddGlobalInAddressSpace(module, type, "group_local", SPACE_LOCAL);
    LLVMSetLinkage(variable, LLVMInternalLinkage);
    LLVMSetInitializer(variable, LLVMGetUndef(type));
    LLVMSetAlignment(variable, ALIGNMENT);
    ir_replace(call, variable);
  }
}
