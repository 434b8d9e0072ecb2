// A work-item of a kernel over an nd_range.
#pragma once

#include <sycl/group.hpp>
#include <sycl/nd_range.hpp>

namespace sycl {

template <int Dimensions> class nd_item : public detail::group_member<Dimensions> {
public:
  nd_item() = delete;

  id<Dimensions> get_global_id() const noexcept { return detail::shifted_global_id(offset_); }
  size_t get_global_id(int dimension) const noexcept { return get_global_id()[dimension]; }
  size_t get_global_linear_id() const noexcept {
    return detail::linearize(detail::global_id<Dimensions>(), this->get_global_range());
  }

  group<Dimensions> get_group() const noexcept {
    return detail::builder::make<group<Dimensions>>(detail::builder());
  }
  size_t get_group(int dimension) const noexcept { return get_group()[dimension]; }
  sub_group get_sub_group() const noexcept {
    return detail::builder::make<sub_group>(detail::builder());
  }

  nd_range<Dimensions> get_nd_range() const noexcept {
    return {this->get_global_range(), this->get_local_range(), offset_};
  }
  WHR_SYCL_DEPRECATED("add offsets in the kernel")
  id<Dimensions> get_offset() const noexcept { return offset_; }

  WHR_SYCL_DEPRECATED("use group_barrier")
  void barrier(access::fence_space space = access::fence_space::global_and_local) const {
    detail::work_group_barrier(memory_scope::work_group, space);
  }

  // A work-item can get hold of no nd_item but its own.
  friend bool operator==(const nd_item &, const nd_item &) noexcept { return true; }
  friend bool operator!=(const nd_item &, const nd_item &) noexcept { return false; }

private:
  friend detail::builder;
  explicit nd_item(const id<Dimensions> &offset) : offset_(offset) {}

  id<Dimensions> offset_;
};

} // namespace sycl
