kernel void triple(global int *p) { p[get_global_id(0)] *= 3; }
