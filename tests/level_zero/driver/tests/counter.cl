global int total = 0;

kernel void add(global int *out, int value) { *out = total += value; }
