// For drivers that run each sub-group function as a barrier of the whole work-group, as PoCL does.
#ifndef WHR_COMPILER_LOCKSTEP_H
#define WHR_COMPILER_LOCKSTEP_H

#include "compiler/ir.h"

/// False only if all the sub-groups of a work-group reach the inlined `function`'s sub-group
/// functions together.
bool sub_groups_may_part(LLVMValueRef function);

/// Gives the kernel `original` a second body, in which they do, for `WHR_CONSTANT_ID_LOCKSTEP` to
/// choose. It is a call, still to be inlined.
void add_lockstep_body(LLVMValueRef original);

#endif
