// A work-item of a kernel over a range.
#pragma once

#include <sycl/id.hpp>

namespace sycl {

template <int Dimensions, bool WithOffset> class item {
public:
  static constexpr int dimensions = Dimensions;

  item() = delete;

  constexpr id<Dimensions> get_id() const noexcept { return id_; }
  constexpr size_t get_id(int dimension) const noexcept { return id_[dimension]; }
  constexpr size_t operator[](int dimension) const noexcept { return id_[dimension]; }
  constexpr range<Dimensions> get_range() const noexcept { return range_; }
  constexpr size_t get_range(int dimension) const noexcept { return range_[dimension]; }
  constexpr size_t get_linear_id() const noexcept {
    return detail::linearize(id_ - offset_, range_);
  }

  template <bool Has = WithOffset, std::enable_if_t<Has, int> = 0>
  WHR_SYCL_DEPRECATED("add offsets in the kernel")
  constexpr id<Dimensions> get_offset() const noexcept {
    return offset_;
  }

  template <bool To, std::enable_if_t<To && !WithOffset, int> = 0>
  constexpr operator item<Dimensions, To>() const noexcept {
    return detail::builder::make<item<Dimensions, To>>(id_, range_, offset_);
  }

  constexpr operator detail::scalar_index_t<Dimensions>() const noexcept { return id_; }

  friend constexpr bool operator==(const item &a, const item &b) noexcept {
    return a.id_ == b.id_ && a.range_ == b.range_ && a.offset_ == b.offset_;
  }
  friend constexpr bool operator!=(const item &a, const item &b) noexcept { return !(a == b); }

private:
  friend detail::builder;

  /// `index` includes the offset.
  constexpr item(const id<Dimensions> &index, const range<Dimensions> &extent,
                 const id<Dimensions> &offset = {})
      : id_(index), range_(extent), offset_(offset) {}

  id<Dimensions> id_;
  range<Dimensions> range_;
  id<Dimensions> offset_;
};

} // namespace sycl
