// A work-item of a hierarchical kernel.
#pragma once

#include <sycl/item.hpp>

namespace sycl {

template <int Dimensions> class h_item {
  using item_type = item<Dimensions, false>;

public:
  static constexpr int dimensions = Dimensions;

  h_item() = delete;

#define WHR_SYCL_SPACE(name, member)                                                               \
  item_type get_##name() const noexcept { return member; }                                         \
  range<Dimensions> get_##name##_range() const noexcept { return (member).get_range(); }           \
  size_t get_##name##_range(int dimension) const noexcept {                                        \
    return (member).get_range(dimension);                                                          \
  }                                                                                                \
  id<Dimensions> get_##name##_id() const noexcept { return (member).get_id(); }                    \
  size_t get_##name##_id(int dimension) const noexcept { return (member).get_id(dimension); }
  WHR_SYCL_SPACE(global, global_)
  WHR_SYCL_SPACE(local, logical_)
  WHR_SYCL_SPACE(logical_local, logical_)
  WHR_SYCL_SPACE(physical_local, physical_)
#undef WHR_SYCL_SPACE

  friend bool operator==(const h_item &a, const h_item &b) noexcept {
    return a.global_ == b.global_ && a.logical_ == b.logical_ && a.physical_ == b.physical_;
  }
  friend bool operator!=(const h_item &a, const h_item &b) noexcept { return !(a == b); }

private:
  friend detail::builder;
  h_item(const item_type &global, const item_type &logical, const item_type &physical)
      : global_(global), logical_(logical), physical_(physical) {}

  item_type global_, logical_, physical_;
};

} // namespace sycl
