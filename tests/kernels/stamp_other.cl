// The name of a kernel in stamp.cl, with other arguments.

kernel void stamp(uint index, global uint *out, uint extra) {
  volatile uint mark = 1987000000;
  out[index] = mark % 1000000 + extra;
}
