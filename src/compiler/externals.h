// SYCL_EXTERNAL. Functions are exported and imported by name, and the runtime links them. The macro
// is also an annotation, which tells them from functions that are merely undefined.
#ifndef WHR_COMPILER_EXTERNALS_H
#define WHR_COMPILER_EXTERNALS_H

#include "compiler/kernels.h"

/// Begins their names in IR, since a back end takes a function such as `dot` for a built-in.
#define EXTERNAL_PREFIX "whr$"

/// Whether the module, of either pass, defines a function that other sources may call.
bool has_exports(LLVMModuleRef module);

/// Gives `kernels`, then a `kernel` for each export. All later steps treat them alike.
list with_exports(LLVMModuleRef device, const list *kernels);

/// Notes which declarations are SYCL_EXTERNAL, while the module still has its annotations.
void mark_imports(LLVMModuleRef device);

/// Whether the instruction calls one of those, which may do anything that a kernel can.
bool calls_import(LLVMValueRef instruction);

/// Once all is inlined, makes imports of those that nothing has supplied.
void call_imports(LLVMModuleRef device);

/// The group's local memory as a kernel or an export receives it, or a null pointer.
LLVMValueRef local_memory_of(LLVMValueRef function);

/// What `function` imports. Those for which this differs need modules of their own, since a module
/// needs all that its imports need.
const char *imports_of(LLVMValueRef function);

/// Makes the exports that other sources may have too weak. The last step before the back end.
void weaken_exports(LLVMModuleRef device, LLVMLinkage weak);

/// Has the host's linker take an exporter from an archive or library when this source imports.
void tie_objects(LLVMModuleRef host, LLVMModuleRef device);

#endif
