// Puts a fat binary into the host's module.
#ifndef WHR_COMPILER_EMBED_H
#define WHR_COMPILER_EMBED_H

#include "compiler/ir.h"

/// Defines the `whr_unit` that the module's sites point to, and a destructor for it.
void embed_fatbin(LLVMModuleRef host, bytes fatbin, const char *name);

#endif
