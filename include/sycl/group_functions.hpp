// Moving values between the work-items of a group.
#pragma once

#include <sycl/detail/collectives.hpp>

namespace sycl {
namespace detail {

template <class Group, class T>
using if_broadcasts = std::enable_if_t<std::is_trivially_copyable_v<T>, if_group<Group, T>>;
template <class Group, class T>
using if_shuffles = std::enable_if_t<is_sub_group<Group> && std::is_trivially_copyable_v<T>, T>;

} // namespace detail

template <class Group, class T>
detail::if_broadcasts<Group, T>
group_broadcast(Group g, T x, typename Group::linear_id_type local_linear_id = 0) {
  return detail::broadcast(g, x, local_linear_id);
}

template <class Group, class T>
detail::if_broadcasts<Group, T> group_broadcast(Group g, T x, typename Group::id_type local_id) {
  size_t from = detail::linearize(local_id, g.get_local_range());
  return detail::broadcast(g, x, static_cast<typename Group::linear_id_type>(from));
}

template <class Group, class T>
detail::if_shuffles<Group, T> shift_group_left(Group g, T x,
                                               typename Group::linear_id_type delta = 1) {
  return g.shuffle_down(x, delta);
}

template <class Group, class T>
detail::if_shuffles<Group, T> shift_group_right(Group g, T x,
                                                typename Group::linear_id_type delta = 1) {
  return g.shuffle_up(x, delta);
}

template <class Group, class T>
detail::if_shuffles<Group, T> permute_group_by_xor(Group g, T x,
                                                   typename Group::linear_id_type mask) {
  return g.shuffle_xor(x, mask);
}

template <class Group, class T>
detail::if_shuffles<Group, T> select_from_group(Group g, T x,
                                                typename Group::id_type remote_local_id) {
  return g.shuffle(x, remote_local_id);
}

} // namespace sycl
