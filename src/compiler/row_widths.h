// A local accessor's shape is known only at the launch, and with it whether its rows are aligned
// for the wide loads that a tiled kernel lives on. Nearly all are, so such a kernel is made twice.
#ifndef WHR_COMPILER_ROW_WIDTHS_H
#define WHR_COMPILER_ROW_WIDTHS_H

#include "compiler/ir.h"

/// Replaces the calls to whr_sycl_row_width, in a module for NVPTX that is yet to be optimised.
void specialize_row_widths(LLVMModuleRef module);

#endif
