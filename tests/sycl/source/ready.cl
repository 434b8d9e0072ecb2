kernel void ready(global int *p) { *p = 77; }
