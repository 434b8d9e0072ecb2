// Helpers for the passes that change a function's control flow.
#ifndef WHR_COMPILER_BLOCKS_H
#define WHR_COMPILER_BLOCKS_H

#include "compiler/ir.h"

/// Moves what precedes `instruction` in its block to a new block, which falls into the old one.
/// Gives the new block.
LLVMBasicBlockRef split_before(LLVMValueRef instruction);

/// The one builder, at the end of `block`, whose terminator is erased if it has one.
LLVMBuilderRef reopen(LLVMBasicBlockRef block);

/// The calls to the function `name`: those within `caller`, or all if that is NULL.
list calls_to(LLVMModuleRef module, const char *name, LLVMValueRef caller);

/// Calls `function` by its own convention.
LLVMValueRef build_call(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef *args);

/// Whether the instruction is a barrier or another call that a whole group must reach.
bool is_collective(LLVMValueRef instruction);

/// Whether it is one of those, in SPIR-V, and the group is a sub-group.
bool is_of_sub_group(LLVMValueRef instruction);

void erase_lifetimes(LLVMValueRef function);

/// PoCL gives each work-item its own copy of a variable only if the variable itself is named on
/// both sides of a barrier. So this works out each address within a variable where it is used.
void derive_addresses_anew(LLVMValueRef function);

/// As `ir_run`, for one function.
void run_on_function(LLVMValueRef function, const char *passes);

#endif
