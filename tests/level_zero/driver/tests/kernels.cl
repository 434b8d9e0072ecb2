typedef struct closure {
  char tag;
  struct {
    int value;
    global int *targets[2];
  } inner;
  ulong number;
} closure;

int __attribute__((overloadable)) __spirv_SpecConstant(int id, int fallback);

kernel void store(global int *out, int value) { out[get_global_id(0)] = value; }

kernel void store_through(closure c) { *c.inner.targets[1] = c.inner.value; }

kernel void store_constant(global int *out) { *out = __spirv_SpecConstant(7, 11); }

kernel __attribute__((reqd_work_group_size(4, 1, 1))) void reverse(global int *data,
                                                                   local int *scratch) {
  size_t i = get_local_id(0);
  scratch[i] = data[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[i] = scratch[3 - i];
}
