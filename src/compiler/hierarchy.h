// Hierarchical kernels. sycl/detail/scopes.hpp is the other half.
#ifndef WHR_COMPILER_HIERARCHY_H
#define WHR_COMPILER_HIERARCHY_H

#include "compiler/kernels.h"

/// Turns each inlined hierarchical kernel into an ordinary one.
void lower_hierarchies(LLVMModuleRef module, const list *kernels, const char *source);

/// One call to parallel_for_work_item, inlined. Its first and last blocks hold only a marker.
typedef struct item_scope {
  LLVMBasicBlockRef first, last;
  list blocks;
} item_scope;

/// Whether one of the `item_scope`s holds `instruction`.
bool is_in_item_scope(const list *scopes, LLVMValueRef instruction);

/// Gives the allocas of `function`, after adding one for its closure.
list group_variables(LLVMValueRef function);

/// Keeps the `variables` from being promoted while the item scopes are inlined.
void pin_variables(LLVMValueRef function, const list *variables);

/// Promotes the group's variables that no work-item may write, and moves the rest to local memory.
void place_variables(LLVMValueRef function, const list *scopes);

/// Gives a new variable in local memory.
LLVMValueRef add_local(LLVMValueRef function, LLVMTypeRef type, unsigned alignment);

#endif
