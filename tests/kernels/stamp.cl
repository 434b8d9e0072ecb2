// The constant is TEST_STAMP_BASE, which test_stamped patches. Being volatile, it is not folded.

kernel void stamp(global uint *out, uint index) {
  volatile uint mark = 1987000000;
  out[index] = mark % 1000000;
}

kernel void stamp_add(global uint *out, uint index) {
  volatile uint mark = 1987000000;
  out[index] += mark % 1000000;
}
