// Puts a fat binary into the host's module.
#ifndef WHR_COMPILER_EMBED_H
#define WHR_COMPILER_EMBED_H

#include "compiler/kernels.h"

/// Defines the `whr_unit` that the module's sites point to, with a catalog of `kernels`, and
/// registers it for as long as its library is loaded.
void embed_fatbin(LLVMModuleRef host, bytes fatbin, const list *kernels, bool exports,
                  const list *targets, const char *name);

/// For a source without device code, which may still name its unit to ask for another's kernel.
/// Says whether the module has changed.
bool embed_empty_unit(LLVMModuleRef host, const char *name);

#endif
