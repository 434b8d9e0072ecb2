// LLVM's PTX back end, for NVIDIA's OpenCL; the CUDA plugin takes the same. `gpu` is like "sm_90".
#ifndef WHR_COMPILER_PTX_BACKEND_H
#define WHR_COMPILER_PTX_BACKEND_H

#include "compiler/ir.h"

/// The version of PTX to write, as a feature such as "+ptx78".
const char *ptx_isa(const char *gpu);

/// CUDA's math functions, as bitcode. The file need not exist.
const char *libdevice_file(void);

/// An instruction with no effect but its result. `operand` may be NULL.
LLVMValueRef build_ptx(LLVMBuilderRef builder, LLVMTypeRef result, const char *text,
                       const char *constraints, LLVMValueRef operand);

void optimize_for_ptx(LLVMModuleRef module, const char *gpu);

/// Functions and variables that are not internal are marked as exports and imports.
bytes emit_ptx(LLVMModuleRef module, const char *gpu);

#endif
