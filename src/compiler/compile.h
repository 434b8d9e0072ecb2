// The steps from one source to its output.
#ifndef WHR_COMPILER_COMPILE_H
#define WHR_COMPILER_COMPILE_H

#include "compiler/ir.h"
#include "compiler/options.h"

/// Gives an exit status. `output` is NULL for the standard output, or for none.
int compile(const options *given, const argument *source, const char *output);

/// The device's IR of a source that has no host side. `arguments` reach clang as they are.
LLVMModuleRef compile_device_pass(const list *arguments, const char *path, const char *name);

#endif
