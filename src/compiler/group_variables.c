// Answers what sycl/detail/spirv/groups.hpp asks, which differs from one inlined call to the next.
#include "compiler/blocks.h"
#include "compiler/device.h"
#include "compiler/hierarchy.h"

#include <string.h>

/// The header's `group_variable_alignment`.
enum { ALIGNMENT = 64 };

/// An exported function may be called by a kernel that does.
static bool may_require_sub_group_size(LLVMValueRef function) {
  return !ir_is_kernel(function) || ir_metadata(function, "intel_reqd_sub_group_size");
}

static void place_variables_of(LLVMModuleRef module, const char *request, bool shared) {
  list calls = calls_to(module, request, NULL);
  for (size_t i = 0; i < calls.count; i++) {
    LLVMValueRef first = calls.items[i];
    // Anything else stays, to be reported as a function that is not defined.
    if (!first || !LLVMIsAConstantInt(LLVMGetOperand(first, 0))) continue;
    LLVMValueRef function = ir_function_of(first), size = LLVMGetOperand(first, 0);
    LLVMValueRef variable = add_local(
        function,
        LLVMArrayType2(LLVMInt8TypeInContext(ir_context()), LLVMConstIntGetZExtValue(size)),
        ALIGNMENT);
    for (size_t j = i; j < (shared ? calls.count : i + 1); j++) {
      LLVMValueRef call = calls.items[j];
      if (!call || ir_function_of(call) != function || LLVMGetOperand(call, 0) != size) continue;
      ir_replace(call, variable);
      calls.items[j] = NULL;
    }
  }
}

void place_group_variables(LLVMModuleRef module) {
  list calls = calls_to(module, "whr_sycl_may_require_sub_group_size", NULL);
  LIST_EACH (LLVMValueRef, call, &calls)
    ir_replace(call, LLVMConstInt(LLVMTypeOf(call),
                                  may_require_sub_group_size(ir_function_of(call)), false));
  place_variables_of(module, "whr_sycl_group_variable", false);
  place_variables_of(module, "whr_sycl_group_scratch", true);
}

static LLVMValueRef owner_of(LLVMValueRef value) {
  list users = ir_users(value);
  LIST_EACH (LLVMValueRef, user, &users) {
    LLVMValueRef owner = LLVMIsAInstruction(user) ? ir_function_of(user) : owner_of(user);
    if (owner) return owner;
  }
  return NULL;
}

static void call_it_opencl_c(LLVMModuleRef module) {
  static const char version[] = "opencl.ocl.version";
  if (LLVMGetNamedMetadataNumOperands(module, version)) return;
  LLVMTypeRef word = LLVMInt32TypeInContext(ir_context());
  LLVMValueRef numbers[] = {LLVMConstInt(word, 2, false), LLVMConstNull(word)};
  LLVMAddNamedMetadataOperand(module, version,
                              LLVMMDNodeInContext(ir_context(), numbers, COUNT(numbers)));
}

// PoCL knows a work-group variable by a name that starts with its kernel's, or else by a record of
// the source language, which its translator may drop for C++. Any other becomes one static variable
// for all groups. Intel's compilers go by the language too, so only exports give another.
void mark_group_variables(LLVMModuleRef module) {
  list globals = ir_globals(module);
  LIST_EACH (LLVMValueRef, each, &globals) {
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(each)) != SPACE_LOCAL) continue;
    LLVMValueRef owner = owner_of(each);
    if (owner && ir_is_kernel(owner))
      ir_rename(each, format("%s.%zu", ir_name(owner), each_at));
    else if (owner)
      call_it_opencl_c(module);
  }
}
