// Votes, reductions and scans, of the work-items' own values or jointly of a range.
#pragma once

#include <sycl/detail/collectives.hpp>

#include <iterator>

namespace sycl {
namespace detail {

template <class Pointer>
using pointee_t = std::remove_cv_t<typename std::iterator_traits<Pointer>::value_type>;

template <class T, class Op> T identity_of(const Op &) {
  static_assert(operation_on<Op, T> != operation::unknown,
                "this operation has no known identity: give the algorithm an initial value");
  return identity<T, operation_on<Op, T>>();
}
/// An operation on another type than the result's brings the identity of that type.
template <class T, template <class> class Op, class U,
          std::enable_if_t<!std::is_void_v<U> && !std::is_same_v<T, U>, int> = 0>
T identity_of(const Op<U> &op) {
  return static_cast<T>(detail::identity_of<U>(op));
}

/// Waits for what the group has written, and gives the length of a range.
template <class Group, class Pointer>
std::ptrdiff_t begin_joint(Group g, Pointer first, Pointer last) {
  sycl::group_barrier(g);
  return last - first;
}

template <class Group> std::ptrdiff_t self_in(Group g) {
  return static_cast<std::ptrdiff_t>(g.get_local_linear_id());
}
template <class Group> std::ptrdiff_t size_of(Group g) {
  return static_cast<std::ptrdiff_t>(g.get_local_linear_range());
}

/// `carry` is left out unless `has_carry`.
template <group_part Part, class Group, class InPtr, class OutPtr, class T, class Op>
OutPtr joint_scan(Group g, InPtr first, InPtr last, OutPtr result, T carry, bool has_carry, Op op) {
  std::ptrdiff_t count = detail::begin_joint(g, first, last), size = detail::size_of(g);
  std::ptrdiff_t start = 0;
  do {
    // Those past the end come after all that matter, so any value does for them.
    std::ptrdiff_t i = start + detail::self_in(g);
    T x = i < count ? static_cast<T>(first[i]) : T{};
    T sum = detail::collect<Part>(g, x, op);
    if (Part == group_part::before_self && g.leader())
      sum = carry;
    else if (has_carry || start != 0)
      sum = static_cast<T>(op(carry, sum));
    if (i < count) result[i] = static_cast<pointee_t<OutPtr>>(sum);
    if constexpr (Part == group_part::before_self) sum = static_cast<T>(op(sum, x));
    carry = detail::broadcast(g, sum, g.get_local_linear_range() - 1);
    start += size;
  } while (start < count);
  // A work-group's broadcast has ended with one.
  if constexpr (is_sub_group<Group>) sycl::group_barrier(g);
  return result + count;
}

/// `init` is left out unless `has_init` or the range is empty.
template <class Group, class Pointer, class T, class Op>
T joint_sum(Group g, Pointer first, Pointer last, T init, bool has_init, Op op) {
  std::ptrdiff_t count = detail::begin_joint(g, first, last);
  std::ptrdiff_t self = detail::self_in(g), size = detail::size_of(g);
  constexpr bool known = has_known_identity_v<Op, T>;
  T sum = init;
  if constexpr (known) sum = detail::identity_of<T>(op);
  if (self < count) sum = static_cast<T>(first[self]);
  for (std::ptrdiff_t i = self + size; i < count; i += size)
    sum = static_cast<T>(op(sum, static_cast<T>(first[i])));
  if constexpr (known) {
    sum = detail::collect<group_part::all>(g, sum, op);
  } else {
    // With no identity to give the idle work-items, the sum stops short of them.
    std::ptrdiff_t busy = count > 0 && count < size ? count : size;
    sum = detail::broadcast(g, detail::collect<group_part::through_self>(g, sum, op),
                            static_cast<typename Group::linear_id_type>(busy - 1));
  }
  if (count <= 0) return init;
  return has_init ? static_cast<T>(op(init, sum)) : sum;
}

} // namespace detail

template <class Group> detail::if_group<Group, bool> any_of_group(Group g, bool pred) {
  return detail::collect<detail::group_part::all>(g, pred, logical_or<>());
}
template <class Group> detail::if_group<Group, bool> none_of_group(Group g, bool pred) {
  return !sycl::any_of_group(g, pred);
}
template <class Group> detail::if_group<Group, bool> all_of_group(Group g, bool pred) {
  return !sycl::any_of_group(g, !pred);
}

#define WHR_SYCL_VOTE(name, start, combine)                                                        \
  template <class Group, class T, class Predicate>                                                 \
  detail::if_group<Group, bool> name##_group(Group g, T x, Predicate pred) {                       \
    return sycl::name##_group(g, static_cast<bool>(pred(x)));                                      \
  }                                                                                                \
  template <class Group, class Ptr, class Predicate>                                               \
  detail::if_group<Group, bool> joint_##name(Group g, Ptr first, Ptr last, Predicate pred) {       \
    std::ptrdiff_t count = detail::begin_joint(g, first, last);                                    \
    bool vote = start;                                                                             \
    for (std::ptrdiff_t i = detail::self_in(g); i < count; i += detail::size_of(g))                \
      vote combine static_cast<bool>(pred(first[i]));                                              \
    return sycl::name##_group(g, vote);                                                            \
  }
WHR_SYCL_VOTE(any_of, false, |=)
WHR_SYCL_VOTE(none_of, false, |=)
WHR_SYCL_VOTE(all_of, true, &=)
#undef WHR_SYCL_VOTE

template <class Group, class T, class BinaryOperation>
detail::if_group<Group, T> reduce_over_group(Group g, T x, BinaryOperation op) {
  return detail::collect<detail::group_part::all>(g, x, op);
}
template <class Group, class V, class T, class BinaryOperation>
detail::if_group<Group, T> reduce_over_group(Group g, V x, T init, BinaryOperation op) {
  return static_cast<T>(op(init, sycl::reduce_over_group(g, static_cast<T>(x), op)));
}

template <class Group, class T, class BinaryOperation>
detail::if_group<Group, T> inclusive_scan_over_group(Group g, T x, BinaryOperation op) {
  return detail::collect<detail::group_part::through_self>(g, x, op);
}
template <class Group, class V, class T, class BinaryOperation>
detail::if_group<Group, T> inclusive_scan_over_group(Group g, V x, BinaryOperation op, T init) {
  return static_cast<T>(op(init, sycl::inclusive_scan_over_group(g, static_cast<T>(x), op)));
}

template <class Group, class V, class T, class BinaryOperation>
detail::if_group<Group, T> exclusive_scan_over_group(Group g, V x, T init, BinaryOperation op) {
  T before = detail::collect<detail::group_part::before_self>(g, static_cast<T>(x), op);
  return g.leader() ? init : static_cast<T>(op(init, before));
}
template <class Group, class T, class BinaryOperation>
detail::if_group<Group, T> exclusive_scan_over_group(Group g, T x, BinaryOperation op) {
  return sycl::exclusive_scan_over_group(g, x, detail::identity_of<T>(op), op);
}

template <class Group, class Ptr, class BinaryOperation>
detail::if_group<Group, detail::pointee_t<Ptr>> joint_reduce(Group g, Ptr first, Ptr last,
                                                             BinaryOperation op) {
  using T = detail::pointee_t<Ptr>;
  if constexpr (has_known_identity_v<BinaryOperation, T>)
    return detail::joint_sum(g, first, last, detail::identity_of<T>(op), false, op);
  else
    return detail::joint_sum(g, first, last, T{}, false, op);
}
template <class Group, class Ptr, class T, class BinaryOperation>
detail::if_group<Group, T> joint_reduce(Group g, Ptr first, Ptr last, T init, BinaryOperation op) {
  return detail::joint_sum(g, first, last, init, true, op);
}

template <class Group, class InPtr, class OutPtr, class BinaryOperation>
detail::if_group<Group, OutPtr> joint_inclusive_scan(Group g, InPtr first, InPtr last,
                                                     OutPtr result, BinaryOperation op) {
  return detail::joint_scan<detail::group_part::through_self>(
      g, first, last, result, detail::pointee_t<OutPtr>{}, false, op);
}
template <class Group, class InPtr, class OutPtr, class T, class BinaryOperation>
detail::if_group<Group, OutPtr> joint_inclusive_scan(Group g, InPtr first, InPtr last,
                                                     OutPtr result, BinaryOperation op, T init) {
  return detail::joint_scan<detail::group_part::through_self>(g, first, last, result, init, true,
                                                              op);
}

template <class Group, class InPtr, class OutPtr, class T, class BinaryOperation>
detail::if_group<Group, OutPtr> joint_exclusive_scan(Group g, InPtr first, InPtr last,
                                                     OutPtr result, T init, BinaryOperation op) {
  return detail::joint_scan<detail::group_part::before_self>(g, first, last, result, init, true,
                                                             op);
}
template <class Group, class InPtr, class OutPtr, class BinaryOperation>
detail::if_group<Group, OutPtr> joint_exclusive_scan(Group g, InPtr first, InPtr last,
                                                     OutPtr result, BinaryOperation op) {
  return sycl::joint_exclusive_scan(g, first, last, result,
                                    detail::identity_of<detail::pointee_t<OutPtr>>(op), op);
}

} // namespace sycl
