#ifndef HOST_TWIN
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

kernel void twice(global double *p) { p[get_global_id(0)] *= 2; }
