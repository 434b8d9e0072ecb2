// One feature at a time, chosen with -D.
#if defined(FP16)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global half *p) { p[0] *= p[1]; }
#elif defined(HALF_STORAGE)
kernel void k(global float *out, global const half *in) { *out = vload_half(1, in); }
#elif defined(FP64)
kernel void k(global double *p) { p[0] *= p[1]; }
#elif defined(ATOMIC64)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
kernel void k(global long *p) { atom_add(p, 1); }
#elif defined(SUB_GROUPS)
kernel __attribute__((intel_reqd_sub_group_size(16))) void k(global int *p) {
  p[0] = sub_group_reduce_add(p[1]);
}
#elif defined(WORK_GROUPS)
kernel void k(global int *p) { p[0] = work_group_reduce_add(p[1]); }
#elif defined(GENERIC)
__attribute__((noinline)) void put(int *p) { *p = 1; }
kernel void k(global int *p) { put(p); }
#elif defined(TEXTURES)
kernel void k(global float4 *out, read_only image2d_t image, sampler_t sampler) {
  *out = read_imagef(image, sampler, (int2)(0, 0));
}
#elif defined(LIBRARY)
int twice(int value) { return 2 * value; }
#endif
