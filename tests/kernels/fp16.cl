#ifndef HOST_TWIN
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

kernel void twice_half(global half *p) { p[get_global_id(0)] *= (half)2; }
