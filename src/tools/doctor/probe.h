// The doctor's kernel, which is written out in each format so that it takes no compiler to build:
//   kernel void add(global int *p, int a, int b) { p[get_global_id(0)] += a - b; }
#ifndef WHR_TOOLS_DOCTOR_PROBE_H
#define WHR_TOOLS_DOCTOR_PROBE_H

#include "image/writer.h"

#define PROBE_KERNEL "add"

/// `format` is SPIR-V, PTX or OpenCL C.
whr_pack_item probe_code(whr_format format);

#endif
