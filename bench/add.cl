kernel void add(global int *p, int a, int b) { p[get_global_id(0)] += a - b; }
