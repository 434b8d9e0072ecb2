// A kernel's name says whether it can reach memory other than through its pointer parameters.
typedef struct {
  global int *data;
  int count;
} view;

typedef struct node {
  global struct node *next;
  int value;
} node;

constant int table[4] = {1, 2, 3, 4};

int imported(int value);
__attribute__((noinline)) global int *advance(global int *base, int by) { return base + by; }
__attribute__((noinline)) int follow(global node *from) { return from->next->value; }
__attribute__((noinline)) int relay(global node *from) { return follow(from) + 1; }
__attribute__((noinline)) void overwrite(private ulong *slot, ulong bits) { *slot = bits; }

kernel void direct_index(global float *y, global const float *x, float a) {
  size_t i = get_global_id(0);
  y[i] = fma(a, x[i], y[i]);
}

kernel void direct_choice(global int *a, global int *b, int n) {
  for (global int *p = n > 4 ? a : b; n--; p++) atomic_add(p, table[n & 3]);
}

kernel void direct_helper(global int *a, local int *scratch) {
  scratch[0] = vload4(0, a).y;
  *(global char *)advance(a, 3) = (char)scratch[1];
}

kernel void direct_address_as_number(global ulong *out) { *out = (ulong)out; }

kernel void indirect_load(global node *list) { list->next->value = 1; }
kernel void indirect_member(view v) { v.data[v.count] = 1; }
kernel void indirect_integer(ulong address) { *(global int *)address = 1; }
kernel void indirect_literal(int value) { *(global int *)4096 = value; }
kernel void indirect_callee(global node *list) { list->value = relay(list); }
kernel void indirect_import(global int *out) { *out = imported(1); }

kernel void indirect_union(ulong address) {
  union {
    ulong bits;
    global int *pointer;
  } both = {address};
  *both.pointer = 1;
}

kernel void indirect_overwritten(global int *out, ulong address) {
  overwrite((private ulong *)&out, address);
  *out = 1;
}
