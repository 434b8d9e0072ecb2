// One step of a wave on a ring. `before` holds the step before `now`, and gets the one after it.
kernel void advance(global int *before, global const int *now) {
  size_t i = get_global_id(0), n = get_global_size(0);
  before[i] = now[(i + 1) % n] + now[(i + n - 1) % n] - before[i];
}
