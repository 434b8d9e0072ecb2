#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__attribute__((reqd_work_group_size(8, 2, 1))) kernel void scale(global double *data, double factor,
                                                                 local int *unused) {
  data[get_global_id(0)] *= factor;
}
