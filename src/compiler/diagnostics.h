// assert and printf in kernels.
#ifndef WHR_COMPILER_DIAGNOSTICS_H
#define WHR_COMPILER_DIAGNOSTICS_H

#include "compiler/kernels.h"

/// Before inlining: lets the code go on after a failed assertion.
void open_assertions(LLVMModuleRef module);

/// After inlining and tidying: gives each kernel that can still fail one its report.
void close_assertions(LLVMModuleRef module, const list *kernels);

/// After inlining and tidying: turns calls to C's printf into calls to the device's.
void lower_printf(LLVMModuleRef module, const char *source);

#endif
