#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void widen(global double *out, long odd) {
  out[0] = convert_double_rtz(odd);
  out[1] = convert_double2_rtp((ulong2)odd).y;
  out[2] = convert_double((char)-odd);
  out[3] = exp(convert_double(1.0f * (odd & 1)));
}
