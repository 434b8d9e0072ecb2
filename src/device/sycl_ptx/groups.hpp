// Shuffles, and the sums, minima and maxima of sub-groups and work-groups.
#pragma once

#include "items.hpp"

u32 __spirv_SubgroupShuffleINTEL(u32 word, u32 from) {
  return __nvvm_shfl_sync_idx_i32(whole_warp, word, from, warp_size - 1);
}

namespace {

enum { whole_group, through_self, before_self };

/// `move` exchanges one word.
template <class T, class Move> T moved(T x, Move move) {
  struct words {
    int each[sizeof(T) / sizeof(int)];
  } parts = __builtin_bit_cast(words, x);
  for (int &word : parts.each) word = move(word);
  return __builtin_bit_cast(T, parts);
}

template <class T> T from_below(T x, u32 distance) {
  return moved(x, [=](int word) { return __nvvm_shfl_sync_up_i32(whole_warp, word, distance, 0); });
}

/// Over this lane and those below it, so a partial warp needs no care.
template <class T, class Op> T scan_warp(T x, Op op) {
#pragma unroll
  for (u32 distance = 1; distance < warp_size; distance *= 2) {
    T earlier = from_below(x, distance);
    if (lane() >= distance) x = op(earlier, x);
  }
  return x;
}

[[clang::loader_uninitialized]] SHARED u64 warp_totals[warp_size];

/// The header puts a barrier before each collective of a work-group, which frees `warp_totals`.
template <class T, class Op> T collect(int scope, int part, T x, Op op) {
  const u32 last = __spirv_BuiltInSubgroupSize() - 1, warp = __spirv_BuiltInSubgroupId();
  const T through = scan_warp(x, op);
  const T own = part == before_self ? from_below(through, 1) : through;
  if (scope == sub_group_scope) {
    if (part != whole_group) return own;
    return moved(own, [=](int word) { return __spirv_SubgroupShuffleINTEL(word, last); });
  }

  SHARED T *totals = (SHARED T *)warp_totals;
  if (lane() == last) totals[warp] = through;
  __syncthreads();
  const u32 count = part == whole_group ? __spirv_BuiltInNumSubgroups() : warp;
  if (!count) return own;
  T earlier = totals[0];
  for (u32 i = 1; i < count; i++) earlier = op(earlier, totals[i]);
  return part == whole_group || (part == before_self && !lane()) ? earlier : op(earlier, own);
}

} // namespace

#define COLLECTIVE(T, name, result)                                                                \
  T __spirv_Group##name(int scope, int part, T x) {                                                \
    return collect(scope, part, x, [](T a, T b) -> T { return result; });                          \
  }
#define COLLECTIVES(T, sum, order, Sum, least, most)                                               \
  COLLECTIVE(T, sum, (Sum)a + (Sum)b)                                                              \
  COLLECTIVE(T, order##Min, __builtin_elementwise_##least(a, b))                                   \
  COLLECTIVE(T, order##Max, __builtin_elementwise_##most(a, b))
COLLECTIVES(int, IAdd, S, u32, min, max)
COLLECTIVES(long, IAdd, S, u64, min, max)
COLLECTIVES(u32, IAdd, U, u32, min, max)
COLLECTIVES(u64, IAdd, U, u64, min, max)
COLLECTIVES(float, FAdd, F, float, minnum, maxnum)
COLLECTIVES(double, FAdd, F, double, minnum, maxnum)
