// From the device's IR, as clang leaves it, to a fat binary. What cannot be built is a failure.
#ifndef WHR_COMPILER_DEVICE_H
#define WHR_COMPILER_DEVICE_H

#include "compiler/kernels.h"
#include "compiler/options.h"

/// Leaves only `kernels`, inlined and checked. This much is the same for every target.
void prepare_device_code(LLVMModuleRef module, const list *kernels, const char *source);

/// Tells the header which target it has, and drops its code for the other.
void settle_target(LLVMModuleRef module, bool ptx);

/// Prepares the module, splits it and packs the parts.
bytes build_fatbin(LLVMModuleRef module, const list *kernels, const char *source,
                   const options *given);

/// For the first target: the IR that goes to the SPIR-V back end, or the PTX.
const char *show_device_code(LLVMModuleRef module, const list *kernels, const char *source,
                             const options *given);

/// Replaces the math that the SPIR-V back end would refuse or get wrong.
void lower_math(LLVMModuleRef module);

/// The same for PTX. Under -ffast-math, it also puts native functions in place of exact ones.
void lower_math_for_ptx(LLVMModuleRef module);

/// Replaces each inlined request for a work-group variable by a new one.
void place_group_variables(LLVMModuleRef module);

/// Has every driver of SPIR-V give each work-group its own copy of them.
void mark_group_variables(LLVMModuleRef module);

/// Drops all that `kernels` do not need.
void keep_kernels(LLVMModuleRef module, const list *kernels);

/// Fails on what kernels cannot do. `original` is `module` before inlining.
void check_restrictions(LLVMModuleRef module, LLVMModuleRef original, const list *kernels,
                        const char *source);

void inline_everything(LLVMModuleRef module);

/// Defines the C library's functions that the module calls, where a device can do their work.
void supply_library(LLVMModuleRef module);

/// Replaces intrinsics that the back end or a driver lacks by functions, still to be inlined.
void expand_intrinsics(LLVMModuleRef module);

/// Does in 64 bits what the function does in widths such as 24, which SPIR-V lacks.
void widen_integers(LLVMValueRef function);

/// Lays bare how the function's addresses and tests follow from the ids.
void simplify_indices(LLVMValueRef function, bool ids_may_wrap);

/// Stores a constant's bytes over zeros. False if it holds an address, which only the driver knows.
bool write_bytes(LLVMTargetDataRef target, LLVMValueRef value, unsigned char *to);

/// Rewrites the constants that the back end cannot take.
void mend_tables(LLVMModuleRef module);

/// Rewrites what the back end or the drivers cannot take.
void legalize(LLVMModuleRef module, bool ids_may_wrap);

/// The `whr_feature`s of an inlined kernel.
uint64_t optional_features(LLVMValueRef function);

#endif
