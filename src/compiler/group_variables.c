// Answers what sycl/detail/spirv/groups.hpp asks, which differs from one inlined call to the next.
#include "compiler/blocks.h"
#include "compiler/device.h"

#include <string.h>

/// The header's `group_variable_alignment`.
enum { ALIGNMENT = 64 };

/// An exported function may be called by a kernel that does.
static bool may_require_sub_group_size(LLVMValueRef function) {
  static const char name[] = "intel_reqd_sub_group_size";
  unsigned kind = LLVMGetMDKindIDInContext(ir_context(), name, strlen(name));
  size_t count;
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(function, &count);
  bool found = !ir_is_kernel(function);
  for (unsigned i = 0; i < count; i++) found |= LLVMValueMetadataEntriesGetKind(entries, i) == kind;
  LLVMDisposeValueMetadataEntries(entries);
  return found;
}

void place_group_variables(LLVMModuleRef module) {
  list calls = calls_to(module, "whr_sycl_may_require_sub_group_size", NULL);
  LIST_EACH (LLVMValueRef, call, &calls)
    ir_replace(call, LLVMConstInt(LLVMTypeOf(call),
                                  may_require_sub_group_size(ir_function_of(call)), false));

  calls = calls_to(module, "whr_sycl_group_variable", NULL);
  LIST_EACH (LLVMValueRef, call, &calls) {
    // Anything else stays, to be reported as a function that is not defined.
    if (!LLVMIsAConstantInt(LLVMGetOperand(call, 0))) continue;
    LLVMTypeRef type = LLVMArrayType2(LLVMInt8TypeInContext(ir_context()),
                                      LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0)));
    LLVMValueRef variable = LLVMAddGlobalInAddressSpace(module, type, "group_local", SPACE_LOCAL);
    LLVMSetLinkage(variable, LLVMInternalLinkage);
    LLVMSetInitializer(variable, LLVMGetUndef(type));
    LLVMSetAlignment(variable, ALIGNMENT);
    ir_replace(call, variable);
  }
}
