kernel void mix_words(global uint *out, global const uint *in, uint keep, uint salt) {
  size_t i = get_global_id(0);
  out[i] = (keep ? out[i] * keep : 0) + in[i] + salt;
}
