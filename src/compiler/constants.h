// Specialization constants. Whatever its type, one is a row of 32-bit constants with consecutive
// ids, so the runtime sets it as bytes. See sycl/specialization_id.hpp for the other half.
#ifndef WHR_COMPILER_CONSTANTS_H
#define WHR_COMPILER_CONSTANTS_H

#include "compiler/kernels.h"

/// The built-in that gives one word, from its id and its default.
#define CONSTANT_READER "_Z20__spirv_SpecConstantii"

/// Replaces the device's calls to whr_sycl_read_constant.
void lower_constants(LLVMModuleRef device, const char *source);

/// Whether the inlined `function` reads any.
bool reads_constants(LLVMValueRef function);

/// `whr_pack_item.constants` for a module of these `kernels`.
const char *list_constants(LLVMModuleRef device, const list *kernels);

/// Replaces the host's calls to whr_sycl_scope_of.
void scope_constants(LLVMModuleRef host);

#endif
