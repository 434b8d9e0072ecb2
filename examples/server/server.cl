kernel void answer(global int *value) { *value *= FACTOR; }
