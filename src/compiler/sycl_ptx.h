// From prepared SYCL kernels to PTX.
#ifndef WHR_COMPILER_SYCL_PTX_H
#define WHR_COMPILER_SYCL_PTX_H

#include "compiler/ir.h"

/// Compiles all that is left in `module`, which is spoiled, for a `gpu` such as "sm_70".
bytes emit_sycl_ptx(LLVMModuleRef module, const char *gpu);

#endif
