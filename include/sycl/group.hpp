// A work-group, as one of its work-items sees it, and its barrier.
#pragma once

#include <sycl/detail/scopes.hpp>
#include <sycl/multi_ptr.hpp>
#include <sycl/sub_group.hpp>

namespace sycl {

/// The work-items share a copy among themselves at once, so that to wait is to meet at a barrier.
class device_event {
public:
  void wait() noexcept {
    if (!detail::in_group_scope())
      detail::work_group_barrier(memory_scope::work_group, access::fence_space::global_and_local);
  }

private:
  friend detail::builder;
  device_event() = default;
};

namespace detail {

/// What group and nd_item both offer. It has no state: the device knows which work-item asks.
template <int Dimensions> class group_member {
public:
  static constexpr int dimensions = Dimensions;

  id<Dimensions> get_local_id() const noexcept { return local_id<Dimensions>(); }
  size_t get_local_id(int dimension) const noexcept { return get_local_id()[dimension]; }
  range<Dimensions> get_local_range() const noexcept { return local_range<Dimensions>(); }
  size_t get_local_range(int dimension) const noexcept { return get_local_range()[dimension]; }
  range<Dimensions> get_group_range() const noexcept { return group_range<Dimensions>(); }
  size_t get_group_range(int dimension) const noexcept { return get_group_range()[dimension]; }
  range<Dimensions> get_global_range() const noexcept { return global_range<Dimensions>(); }
  size_t get_global_range(int dimension) const noexcept { return get_global_range()[dimension]; }
  size_t get_local_linear_id() const noexcept {
    return linearize(get_local_id(), get_local_range());
  }
  size_t get_group_linear_id() const noexcept {
    return linearize(group_id<Dimensions>(), get_group_range());
  }

  template <access_mode Mode = access_mode::read_write>
  WHR_SYCL_DEPRECATED("use atomic_fence")
  void mem_fence(access::fence_space space = access::fence_space::global_and_local) const {
    fence(memory_order::acq_rel, memory_scope::work_group, space);
  }

  template <class To, class From, access::decorated A, access::decorated B>
  device_event async_work_group_copy(local_ptr<To, A> to, global_ptr<From, B> from, size_t count,
                                     size_t from_stride = 1) const noexcept {
    return copy<To>(to.get(), 1, from.get(), from_stride, count);
  }
  template <class To, class From, access::decorated A, access::decorated B>
  device_event async_work_group_copy(global_ptr<To, A> to, local_ptr<From, B> from, size_t count,
                                     size_t to_stride = 1) const noexcept {
    return copy<To>(to.get(), to_stride, from.get(), 1, count);
  }
  template <class... Events> void wait_for(Events... events) const noexcept {
    (events.wait(), ...);
  }

private:
  template <class T>
  device_event copy(T *to, size_t to_stride, const T *from, size_t from_stride,
                    size_t count) const {
    size_t helpers = in_group_scope() ? 1 : get_local_range().size();
    for (size_t i = get_local_linear_id(); i < count; i += helpers)
      to[i * to_stride] = from[i * from_stride];
    return builder::make<device_event>();
  }
};

} // namespace detail

template <int Dimensions> class group : public detail::group_member<Dimensions> {
public:
  using id_type = id<Dimensions>;
  using range_type = range<Dimensions>;
  using linear_id_type = size_t;
  static constexpr memory_scope fence_scope = memory_scope::work_group;

  group() = delete;

  id_type get_group_id() const noexcept { return id_; }
  size_t get_group_id(int dimension) const noexcept { return get_group_id()[dimension]; }
  size_t operator[](int dimension) const noexcept { return get_group_id(dimension); }
  range_type get_max_local_range() const noexcept { return this->get_local_range(); }
  size_t get_group_linear_range() const noexcept { return this->get_group_range().size(); }
  size_t get_local_linear_range() const noexcept { return this->get_local_range().size(); }
  bool leader() const noexcept { return this->get_local_linear_id() == 0; }

  template <class Function> void parallel_for_work_item(const Function &function) const noexcept {
    detail::for_work_items<Dimensions>(function);
  }
  template <class Function>
  void parallel_for_work_item(range_type logical, const Function &function) const noexcept {
    detail::for_work_items(logical, is_sized_, function);
  }

  WHR_SYCL_DEPRECATED("use get_group_id") id_type get_id() const { return get_group_id(); }
  WHR_SYCL_DEPRECATED("use get_group_id")
  size_t get_id(int dimension) const { return get_group_id(dimension); }
  WHR_SYCL_DEPRECATED("use get_group_linear_id")
  size_t get_linear_id() const { return this->get_group_linear_id(); }

  friend bool operator==(const group &a, const group &b) noexcept { return a.id_ == b.id_; }
  friend bool operator!=(const group &a, const group &b) noexcept { return !(a == b); }

private:
  friend detail::builder;
  explicit group(detail::builder, bool is_sized = true) : is_sized_(is_sized) {}

  id_type id_ = detail::group_id<Dimensions>();
  bool is_sized_; ///< the launch gave the size of a group
};

template <class T> struct is_group : std::false_type {};
template <int Dimensions> struct is_group<group<Dimensions>> : std::true_type {};
template <> struct is_group<sub_group> : std::true_type {};
template <class T> inline constexpr bool is_group_v = is_group<T>::value;

template <class Group>
std::enable_if_t<is_group_v<std::decay_t<Group>>>
group_barrier(Group, memory_scope fence_scope = std::decay_t<Group>::fence_scope) {
  if constexpr (std::is_same_v<std::decay_t<Group>, sub_group>)
    detail::sub_group_barrier(fence_scope);
  else if (detail::in_group_scope())
    detail::fence(memory_order::acq_rel, fence_scope, access::fence_space::global_and_local);
  else
    detail::work_group_barrier(fence_scope, access::fence_space::global_and_local);
}

} // namespace sycl
