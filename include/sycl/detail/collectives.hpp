// Broadcasts, reductions and scans of any type, over a work-group or a sub-group. Those of a
// work-group use no sub-groups, so they run on devices that have none.
//
// A loop with a barrier or a shuffle in it always runs once. Each that might be skipped would
// double the time that PoCL takes to build the kernel.
#pragma once

#include <sycl/group.hpp>

namespace sycl::detail {

template <class Group, class Result>
using if_group = std::enable_if_t<is_group_v<std::decay_t<Group>>, Result>;

template <class Group>
inline constexpr bool is_sub_group = std::is_same_v<std::decay_t<Group>, sub_group>;

/// Enough for a group of 256 to combine 64-bit values in one round.
inline constexpr size_t scratch_size = 2048;

template <class T> T *scratch_for() {
  static_assert(std::is_trivially_copyable_v<T>, "work-items exchange trivially copyable types");
  return static_cast<T *>(group_scratch<(sizeof(T) > scratch_size ? sizeof(T) : scratch_size)>());
}

template <class Group, class T> T broadcast(Group g, T x, typename Group::linear_id_type from) {
  if constexpr (is_sub_group<Group>) {
    return detail::shuffle(x, from);
  } else {
    // As bytes: T may be aligned beyond the scratch, or have no assignment.
    void *shared = scratch_for<T>(), *own = __builtin_addressof(x);
    if (g.get_local_linear_id() == from) __builtin_memcpy(shared, own, sizeof(T));
    sycl::group_barrier(g);
    __builtin_memcpy(own, shared, sizeof(T));
    sycl::group_barrier(g);
    return x;
  }
}

template <group_part Part, class T, class Op> T collect_by_shuffles(T x, Op op) {
  std::uint32_t lane = sub_group_lane();
  // PoCL needs all the sub-groups of a work-group to take as many steps, the partial one too.
  std::uint32_t step = 1;
  do {
    T earlier = detail::shuffle(x, lane >= step ? lane - step : lane);
    if (lane >= step) x = static_cast<T>(op(earlier, x));
    step *= 2;
  } while (step < sub_group_max_size());
  if constexpr (Part == group_part::through_self)
    return x;
  else
    return detail::shuffle(x, Part == group_part::all ? sub_group_size() - 1 : lane - (lane != 0));
}

/// In each round as many work-items as fit put their values in the scratch, a few of them scan a
/// run each, and then all add up the runs that they need.
template <group_part Part, class Group, class T, class Op>
T collect_in_scratch(Group g, const T x, Op op) {
  constexpr std::uint32_t run = 16;
  constexpr std::uint32_t fit = sizeof(T) < scratch_size ? scratch_size / sizeof(T) : 1;
  constexpr std::uint32_t slots = fit < run * run ? fit : run * run;
  T *shared = scratch_for<T>();
  auto self = static_cast<std::uint32_t>(g.get_local_linear_id());
  auto size = static_cast<std::uint32_t>(g.get_local_linear_range());
  std::uint32_t wanted = Part == group_part::all ? size : self + (Part == group_part::through_self);

  T result = x;
  std::uint32_t first = 0;
  do {
    std::uint32_t count = size - first < slots ? size - first : slots;
    if (self - first < slots) shared[self - first] = x;
    sycl::group_barrier(g);
    for (std::uint32_t i = self * run + 1; i < count && i % run != 0; i++)
      shared[i] = static_cast<T>(op(shared[i - 1], shared[i]));
    sycl::group_barrier(g);
    std::uint32_t end = wanted < first ? 0 : wanted - first < count ? wanted - first : count;
    for (std::uint32_t i = 0; i < end; i += run) {
      const T &sum = shared[(i + run < end ? i + run : end) - 1];
      if (first + i == 0)
        result = sum;
      else
        result = static_cast<T>(op(result, sum));
    }
    sycl::group_barrier(g);
    first += slots;
  } while (first < size);
  return result;
}

/// On bool, most operations are a minimum or a maximum.
template <class T> constexpr operation simplest(operation op) {
  if (!std::is_same_v<T, bool>) return op;
  if (op == operation::logical_and || op == operation::bit_and) return operation::minimum;
  return op == operation::logical_or || op == operation::bit_or ? operation::maximum : op;
}

template <class T, class Word = std::conditional_t<(sizeof(T) > 4), std::int64_t, std::int32_t>>
using native_t =
    std::conditional_t<std::is_floating_point_v<T>, T,
                       std::conditional_t<std::is_signed_v<T>, Word, std::make_unsigned_t<Word>>>;

template <class Op> struct on_any_type;
template <template <class> class Op, class T> struct on_any_type<Op<T>> {
  using type = Op<void>;
};

/// Combines the values of `Part` of the group, in order. Before the first work-item there are
/// none, and it gets any value.
template <group_part Part, class Group, class T, class Op> T collect(Group g, const T &x, Op op) {
  constexpr operation kind = simplest<T>(operation_on<Op, T>);
  if constexpr (std::is_arithmetic_v<T> && has_native_collective<Group::fence_scope, kind>) {
    if constexpr (!is_sub_group<Group>)
      sycl::group_barrier(g); // the instruction orders no memory, and SYCL's functions do
    else if (!sub_group_collectives_are_sound())
      return detail::collect_by_shuffles<Part>(x, op);
    return static_cast<T>(
        native_collective<Group::fence_scope, Part, kind>(static_cast<native_t<T>>(x)));
  } else if constexpr (lanes<T> != 0 && has_native_collective<Group::fence_scope, kind>) {
    T result;
    for (int i = 0; i < lanes<T>; i++)
      result[i] = detail::collect<Part>(g, x[i], typename on_any_type<Op>::type());
    return result;
  } else if constexpr (is_sub_group<Group>) {
    return detail::collect_by_shuffles<Part>(x, op);
  } else {
    return detail::collect_in_scratch<Part>(g, x, op);
  }
}

} // namespace sycl::detail
