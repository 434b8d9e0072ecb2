// Turns IR for SPIR-V into IR for NVPTX. The two lay out data alike, so one pass of clang serves
// both.
#ifndef WHR_COMPILER_RETARGET_H
#define WHR_COMPILER_RETARGET_H

#include "compiler/ir.h"

/// Gives a new module. Private and generic pointers are generic there, and constant ones global.
LLVMModuleRef retarget_to_nvptx(LLVMModuleRef module);

#endif
