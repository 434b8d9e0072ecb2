// SYCL source that is given at run time, whose kernels are free functions.
// sycl/ext/oneapi/free_function_kernels.hpp is the other half of this.
#ifndef WHR_COMPILER_FREE_FUNCTIONS_H
#define WHR_COMPILER_FREE_FUNCTIONS_H

#include "compiler/ir.h"

/// Code for the end of the source, which instantiates what each registered name stands for.
const char *name_lookups(const list *registered_names);

/// Gives a fat binary, and adds the kernel of each registered name to `symbols`. `arguments` are
/// for clang, and `path` ends with the lookups.
bytes compile_free_functions(const char *path, const char *name, const list *arguments,
                             const list *registered_names, list *symbols);

#endif
