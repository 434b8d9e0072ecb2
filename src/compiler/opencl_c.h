// OpenCL C to SPIR-V or PTX, for wherry_add_kernels and for source that is given at run time.
#ifndef WHR_COMPILER_OPENCL_C_H
#define WHR_COMPILER_OPENCL_C_H

#include "compiler/ir.h"

/// `target` is "spirv", or a GPU such as "sm_90". `arguments` are for clang, and name the source.
/// An `object` exports what the source defines, and may import what it does not.
bytes compile_opencl_c(const char *target, bool object, const list *arguments);

/// The bitcode that PTX is linked with, beside libdevice. It need not exist.
const char *libclc_file(void);

#endif
