kernel void mirror(global int *data, local int *tile, int add, global int *count) {
  size_t at = get_local_id(0);
  tile[at] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = tile[get_local_size(0) - 1 - at] + add;
  if (count) *count = get_global_size(0);
}
