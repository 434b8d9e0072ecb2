// What the runtime calls kernels and SYCL_EXTERNAL functions in its messages.
#ifndef WHR_COMPILER_TITLES_H
#define WHR_COMPILER_TITLES_H

#include "compiler/kernels.h"

/// `whr_pack_item.titles` for a module of these `kernels`, with what they import.
const char *list_titles(LLVMModuleRef device, const list *kernels);

#endif
