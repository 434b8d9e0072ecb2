// From the device's IR, as clang leaves it, to a fat binary. What cannot be built is a failure.
#ifndef WHR_COMPILER_DEVICE_H
#define WHR_COMPILER_DEVICE_H

#include "compiler/kernels.h"
#include "compiler/options.h"

/// Leaves only `kernels`, inlined, checked and fit for the back end.
void prepare_device_code(LLVMModuleRef module, const list *kernels, const char *source);

/// Prepares the module, splits it and packs the parts.
bytes build_fatbin(LLVMModuleRef module, const list *kernels, const char *source, split how);

/// Replaces the math that the SPIR-V back end would refuse or get wrong.
void lower_math(LLVMModuleRef module);

/// Drops all that `kernels` do not need.
void keep_kernels(LLVMModuleRef module, const list *kernels);

#endif
