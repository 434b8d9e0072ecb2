// The mock plugin also compiles these files as C, with HOST_TWIN and the structs of types.h.
#ifndef HOST_TWIN
typedef struct test_pair {
  char small;
  long large;
} test_pair;

typedef struct test_box {
  ulong address;
  int value;
} test_box;
#endif

kernel void add(global int *p, int a, int b) { p[get_global_id(0)] += a - b; }

kernel void ids(global ulong *out) {
  size_t x = get_global_id(0) - get_global_offset(0);
  size_t y = get_global_id(1) - get_global_offset(1);
  size_t z = get_global_id(2) - get_global_offset(2);
  out += 9 * ((z * get_global_size(1) + y) * get_global_size(0) + x);
  out[0] = get_global_id(0);
  out[1] = get_global_id(1);
  out[2] = get_global_id(2);
  out[3] = get_local_size(0);
  out[4] = get_local_size(1);
  out[5] = get_local_size(2);
  out[6] = get_group_id(0);
  out[7] = get_group_id(1);
  out[8] = get_group_id(2);
}

kernel void values(global long *out, char c, short s, int i, long l, float f, int4 v,
                   test_pair pair) {
  out[0] = (long)c;
  out[1] = s;
  out[2] = i;
  out[3] = l;
  out[4] = as_uint(f);
  out[5] = v.x;
  out[6] = v.y;
  out[7] = v.z;
  out[8] = v.w;
  out[9] = (long)pair.small;
  out[10] = pair.large;
}

kernel void reverse(global int *p, local int *tile) {
  tile[get_local_id(0)] = p[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  p[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}

kernel __attribute__((reqd_work_group_size(4, 2, 1))) void fixed(global int *p) {
  if (get_global_id(0) != get_global_offset(0) || get_global_id(1) != get_global_offset(1) ||
      get_global_id(2) != get_global_offset(2))
    return;
  p[0] = (int)get_local_size(0);
  p[1] = (int)get_local_size(1);
  p[2] = (int)get_local_size(2);
}

kernel void indirect(test_box box) { *(global int *)box.address = box.value; }

kernel void is_null(global int *out, global int *p) { *out = p == 0; }

// A xorshift generator never reaches zero, but no compiler knows that.
kernel void spin(global int *p, int rounds) {
  uint state = 1;
  for (int i = 0; i < rounds; i++) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
  }
  p[0] += state != 0;
}

kernel void constants(global int *out, constant int *in) {
  out[get_global_id(0)] = in[get_global_id(0)];
}
