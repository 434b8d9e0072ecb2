#include "compiler/attributes.h"
#include "compiler/blocks.h"
#include "compiler/constants.h"
#include "compiler/device.h"
#include "compiler/diagnostics.h"
#include "compiler/externals.h"
#include "compiler/hierarchy.h"

#include <llvm-c/Comdat.h>
#include <string.h>

// The driver optimises. LLVM's full pipeline would only make what the back end or a driver lacks.
#define TIDY "sroa,early-cse,instsimplify,simplifycfg,adce"

static void make_internal(LLVMValueRef global) {
  if (LLVMIsDeclaration(global) || starts_with(ir_name(global), "llvm.")) return;
  LLVMSetComdat(global, NULL);
  LLVMSetVisibility(global, LLVMDefaultVisibility);
  LLVMSetLinkage(global, LLVMInternalLinkage);
}

void keep_kernels(LLVMModuleRef module, const list *kernels) {
  list functions = ir_functions(module), globals = ir_globals(module);
  LIST_EACH (LLVMValueRef, function, &functions) make_internal(function);
  LIST_EACH (LLVMValueRef, global, &globals) {
    if (starts_with(ir_name(global), "llvm."))
      LLVMDeleteGlobal(global);
    else
      make_internal(global);
  }
  LIST_EACH (const kernel *, each, kernels)
    LLVMSetLinkage(LLVMGetNamedFunction(module, each->symbol), LLVMExternalLinkage);
  ir_run(module, "globaldce");
}

void inline_everything(LLVMModuleRef module) {
  list functions = ir_functions(module);
  LIST_EACH (LLVMValueRef, function, &functions) {
    if (LLVMIsDeclaration(function) || ir_is_kernel(function)) continue;
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                   ir_attribute_kind("noinline"));
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                   ir_attribute_kind("optnone"));
    ir_add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
  }
  ir_run(module, "function(lower-expect," TIDY "),cgscc(inline,function(" TIDY ")),globaldce");
}

static void pass_local_memory(LLVMModuleRef module) {
  LLVMValueRef query = LLVMGetNamedFunction(module, "whr_sycl_local_memory");
  list calls = query ? ir_users(query) : (list){0};
  LIST_EACH (LLVMValueRef, call, &calls) ir_replace(call, local_memory_of(ir_function_of(call)));
}

void prepare_device_code(LLVMModuleRef module, const list *kernels, const char *source) {
  LLVMSetSourceFileName(module, source, strlen(source));
  mark_imports(module);
  apply_attributes(module, kernels, source);
  open_assertions(module);
  keep_kernels(module, kernels);
  lower_constants(module, source);
  supply_library(module);
  LLVMModuleRef original = LLVMCloneModule(module);
  inline_everything(module);
  place_group_variables(module);
  lower_hierarchies(module, kernels, source);
  pass_local_memory(module); // only now is a work-item's scope a part of its kernel
  lower_math(module);
  ir_run(module, "function(lower-constant-intrinsics,sccp," TIDY "),globaldce");
  close_assertions(module, kernels);
  lower_printf(module, source);
  call_imports(module);
  check_restrictions(module, original, kernels, source);
}

void settle_target(LLVMModuleRef module, bool ptx) {
  list calls = calls_to(module, "whr_sycl_targets_ptx", NULL);
  LIST_EACH (LLVMValueRef, call, &calls)
    ir_replace(call, LLVMConstInt(LLVMTypeOf(call), ptx, false));
  if (calls.count) ir_run(module, "function(" TIDY "),globaldce");
}
