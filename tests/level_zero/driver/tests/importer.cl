int triple(int x);

kernel void store_tripled(global int *out, int value) { *out = triple(value); }
