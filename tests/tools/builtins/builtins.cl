#include <shared.h>

#define PLACE(d)                                                                                   \
  (place){get_global_id(d),  get_global_size(d), get_global_offset(d), get_local_id(d),            \
          get_local_size(d), get_group_id(d),    get_num_groups(d)}

// It is told the range, so that a wrong built-in cannot put a record out of bounds.
kernel void locate(global work_item *out, uint4 offset, uint4 size, uint first) {
  size_t x = get_global_id(0) - offset.x, y = get_global_id(1) - offset.y;
  size_t z = get_global_id(2) - offset.z;
  if (x >= size.x || y >= size.y || z >= size.z) return;
  global work_item *mine = &out[(z * size.y + y) * size.x + x];
  for (uint d = first; d < first + ASKED; d++) mine->in[d] = PLACE(d);
  mine->beyond = PLACE(7);
  mine->dimensions = get_work_dim();
}

kernel void calculate(global const float *in, global float *out) {
  size_t i = get_global_id(0);
  float x = in[i], y = in[get_global_size(0) - 1 - i];
#define X(device, host, error) out[i] = device, i += get_global_size(0);
  MATH(X)
#undef X
}

constant int table[] = {10, 20, 30, 40};
constant ushort halves[8] __attribute__((aligned(8))) = {0x3c00, 0x4000, 0x4200, 0x4400,
                                                         0x4500, 0x4600, 0x4700, 0x4800};

ulong sum_of_squares(ulong n) {
  ulong sum = 0;
  for (ulong i = 0; i < n; i++) sum += i * i;
  return sum;
}

int overflows(uint a, uint b) { return a != 0 && a * b / a != b; }

#define through_local_array(t, one) (vstore4((int4)(5, 6, 7, 8), one, t), vload2(3, t).x)

kernel void evaluate(global long *out, int one) {
  local int scratch[8];
#define X(device, value) *out++ = device;
  EXACT(X)
#undef X
}

#define COUNT(counters, id)                                                                        \
  atomic_add(counters, id);                                                                        \
  atomic_sub(counters + 1, id);                                                                    \
  atomic_inc(counters + 2);                                                                        \
  atomic_dec(counters + 3);                                                                        \
  atomic_min(counters + 4, 3 - id);                                                                \
  atomic_max(counters + 5, id - 3);                                                                \
  atomic_or(counters + 6, 1 << id % 20);                                                           \
  atomic_xor(counters + 7, id * id);                                                               \
  for (int seen = 0, old = -1; seen != old;) {                                                     \
    old = seen;                                                                                    \
    seen = atomic_cmpxchg(counters + 8, old, old + 2);                                             \
  }                                                                                                \
  if (atomic_xchg(counters + 9, 5) == 0) atomic_add(counters + 2, 1000)

// The first row of counters is of the whole launch; then each group has its own.
kernel void count(global int *counters) {
  local int ours[COUNTERS];
  int id = get_global_id(0), me = get_local_id(0);
  if (me < COUNTERS) ours[me] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  COUNT(counters, id);
  COUNT(ours, me);
  mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (me < COUNTERS) counters[(1 + get_group_id(0)) * COUNTERS + me] = ours[me];
}

// Reverses each group's data and gives its running sums.
__attribute__((reqd_work_group_size(GROUP, 1, 1))) kernel void scan(global int *data,
                                                                    local int *sums) {
  local int copy[GROUP];
  int me = get_local_id(0);
  event_t copied = async_work_group_copy(copy, data + get_group_id(0) * GROUP, GROUP, 0);
  wait_group_events(1, &copied);
  sums[me] = copy[GROUP - 1 - me];
  for (int reach = 1; reach < GROUP; reach *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    int before = me >= reach ? sums[me - reach] : 0;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    sums[me] += before;
  }
  data[get_global_id(0)] = sums[me];
}

__attribute__((noinline)) padded change(padded value, int which) {
  value.triple[which] += value.tag;
  return value;
}

kernel void pass(char which, padded value, short more, float3 vector, constant long *addend,
                 global padded *out) {
  out[0] = change(value, which);
  value.wide += *addend + more;
  value.real *= vector.z;
  out[1] = value;
}

typedef struct row {
  float3 point;
  int tag;
} row;

constant uchar3 triples[] = {(uchar3)(1, 2, 3), (uchar3)(4, 5, 6), (uchar3)(7)};
constant row rows[] = {{(float3)(10, 11, 12), 13}, {(float3)(20, 21, 22), 23}, {(float3)(30), 33}};

kernel void tables(global int4 *out) {
  size_t i = get_global_id(0);
  out[i] = (int4)(triples[i].x, triples[i].z, (int)rows[i].point.z, rows[i].tag);
}
