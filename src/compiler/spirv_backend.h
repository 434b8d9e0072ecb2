// LLVM's SPIR-V back end. It ends the process on what it does not know.
#ifndef WHR_COMPILER_SPIRV_BACKEND_H
#define WHR_COMPILER_SPIRV_BACKEND_H

#include "compiler/ir.h"

/// Gives a module of a `version` such as "1.2", which our own reader has accepted. What is
/// undefined, and neither a built-in nor SYCL_EXTERNAL, becomes an import and is added to
/// `unknown`.
bytes emit_spirv(LLVMModuleRef module, const char *version, list *unknown);

#endif
