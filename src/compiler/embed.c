#include "compiler/embed.h"

#include <string.h>

// The priority puts the destructor after the library's own, which may still launch kernels.
static const char definitions[] =
    "@whr_sycl_unit = hidden global { ptr, i64, ptr, ptr } zeroinitializer, align 8\n"
    "@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }]\n"
    "    [{ i32, ptr, ptr } { i32 2, ptr @whr_sycl_finalize, ptr null }]\n"
    "declare void @whr_unit_finalize(ptr)\n"
    "define internal void @whr_sycl_finalize() nounwind uwtable {\n"
    "  call void @whr_unit_finalize(ptr @whr_sycl_unit)\n"
    "  ret void\n"
    "}\n";

// A NUL follows. It also parts a fat binary from the next, for whoever scans the linked file.
static LLVMValueRef add_constant(LLVMModuleRef module, const char *name, bytes content) {
  LLVMValueRef value = LLVMConstStringInContext2(ir_context(), content.data, content.size, false);
  LLVMValueRef global = LLVMAddGlobal(module, LLVMTypeOf(value), name);
  LLVMSetInitializer(global, value);
  LLVMSetGlobalConstant(global, true);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  LLVMSetAlignment(global, 8);
  return global;
}

void embed_fatbin(LLVMModuleRef host, bytes fatbin, const char *name) {
  ir_link_text(host, definitions);
  LLVMValueRef fields[] = {
      add_constant(host, "whr_sycl_fatbin", fatbin),
      LLVMConstInt(LLVMInt64TypeInContext(ir_context()), fatbin.size, false),
      add_constant(host, "whr_sycl_unit_name", (bytes){name, strlen(name)}),
      LLVMConstNull(LLVMPointerTypeInContext(ir_context(), 0)),
  };
  LLVMValueRef unit = LLVMGetNamedGlobal(host, "whr_sycl_unit");
  LLVMSetInitializer(unit, LLVMConstStructInContext(ir_context(), fields, COUNT(fields), false));
  LLVMSetVisibility(unit, LLVMDefaultVisibility);
  LLVMSetLinkage(unit, LLVMInternalLinkage);
}
