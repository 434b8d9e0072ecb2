#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

kernel void count_wide(global long *counters) {
  long value = (long)get_global_id(0) << 33;
  atom_add(counters, value);
  atom_min(counters + 1, -value);
  atom_max((global ulong *)counters + 2, (ulong)-value);
  atom_dec(counters + 3);
}
