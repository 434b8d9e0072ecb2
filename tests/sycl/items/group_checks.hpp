// Kernel code that compares the group algorithms with plain loops.
#pragma once

#include <sycl/sycl.hpp>

/// Keeps the line of a check that failed.
struct verdict {
  int *line;

  void operator()(bool holds, int where = __builtin_LINE()) const {
    if (!holds)
      sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>(*line).store(
          where);
  }
};

/// `init` and the values of the positions before `end`.
template <class T, class Value, class Op> T fold(T init, Value value, size_t end, Op op) {
  for (size_t i = 0; i < end; i++) init = static_cast<T>(op(init, value(i)));
  return init;
}

/// `value` gives the value of each position in the group.
template <class Group, class T, class Value, class Op>
void check_over_group(verdict expect, Group g, T init, Value value, Op op) {
  size_t self = g.get_local_linear_id(), size = g.get_local_linear_range();
  T all = sycl::reduce_over_group(g, value(self), init, op);
  T through = sycl::inclusive_scan_over_group(g, value(self), op, init);
  T before = sycl::exclusive_scan_over_group(g, value(self), init, op);
  expect(all == fold(init, value, size, op));
  expect(through == fold(init, value, self + 1, op));
  expect(before == fold(init, value, self, op));
}

/// `room` has `count` elements for this group alone.
template <class Group, class T, class Value, class Op>
void check_joint(verdict expect, Group g, T *room, size_t count, T init, Value value, Op op) {
  size_t self = g.get_local_linear_id(), size = g.get_local_linear_range();
  // Each work-item writes and reads other elements than the algorithm gives it.
  auto fill = [&] {
    for (size_t i = size - 1 - self; i < count; i += size) room[i] = value(i);
  };
  auto compare = [&](size_t own) {
    for (size_t i = size - 1 - self; i < count; i += size)
      expect(room[i] == fold(init, value, i + own, op));
  };
  fill();
  T all = sycl::joint_reduce(g, room, room + count, init, op);
  expect(all == fold(init, value, count, op));
  expect(sycl::joint_exclusive_scan(g, room, room + count, room, init, op) == room + count);
  compare(0);
  fill();
  expect(sycl::joint_inclusive_scan(g, room, room + count, room, op, init) == room + count);
  compare(1);
}
