// oneAPI's objects in local memory, declared inside the kernel. Each call has its own.
#pragma once

#include <sycl/group.hpp>

#include <new>

#define SYCL_EXT_ONEAPI_LOCAL_MEMORY 1

namespace sycl::detail {

template <class T, class Group> void *room_in_group() {
  static_assert(std::is_same_v<Group, group<Group::dimensions>>,
                "local memory belongs to a work-group, not to a sub-group");
  static_assert(std::is_trivially_destructible_v<T>,
                "an object in local memory is never destroyed");
  constexpr size_t slack = alignof(T) > group_variable_alignment ? alignof(T) - 1 : 0;
  auto *start = static_cast<char *>(group_variable<sizeof(T) + slack>());
  return start + (-reinterpret_cast<std::uintptr_t>(start) & slack);
}

} // namespace sycl::detail

namespace sycl::ext::oneapi {

template <class T, class Group, class... Args>
local_ptr<T> group_local_memory(Group g, Args &&...args) {
  void *room = sycl::detail::room_in_group<T, Group>();
  if (g.leader()) ::new (room) T{static_cast<Args &&>(args)...};
  sycl::group_barrier(g);
  return static_cast<T *>(room);
}

template <class T, class Group> local_ptr<T> group_local_memory_for_overwrite(Group g) {
  void *room = sycl::detail::room_in_group<T, Group>();
  if constexpr (!std::is_trivially_default_constructible_v<T>) {
    if (g.leader()) ::new (room) T;
    sycl::group_barrier(g);
  }
  return static_cast<T *>(room);
}

} // namespace sycl::ext::oneapi
