// Walking a box of elements that lies inside a larger array.
#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>

namespace sycl::detail {

/// Planes of rows. All four numbers count the same unit, except `rows`.
struct box {
  std::size_t row = 0;  ///< the length of one; 0 if there are no gaps, and the rest is then unused
  std::size_t rows = 0; ///< in a plane
  std::size_t row_pitch = 0, plane_pitch = 0;

  bool has_gaps() const noexcept { return row != 0; }

  /// How far the box's element number `index` is from its first.
  std::size_t locate(std::size_t index) const noexcept {
    if (!has_gaps()) return index;
    std::size_t line = index / row;
    return line / rows * plane_pitch + line % rows * row_pitch + index % row;
  }

  /// The same box, with each element as `parts` smaller ones.
  box split(std::size_t parts) const noexcept {
    return {row * parts, rows, row_pitch * parts, plane_pitch * parts};
  }
  /// The reverse.
  box join(std::size_t parts) const noexcept {
    return {row / parts, rows, row_pitch / parts, plane_pitch / parts};
  }
};

template <class V> class box_iterator {
public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_cv_t<V>;
  using difference_type = std::ptrdiff_t;
  using pointer = V *;
  using reference = V &;

  box_iterator() = default;
  box_iterator(V *first, const box &shape) : first_(first), shape_(shape) {}
  template <class U, std::enable_if_t<std::is_same_v<const U, V>, int> = 0>
  box_iterator(const box_iterator<U> &other)
      : first_(other.first_), shape_(other.shape_), index_(other.index_) {}

  V &operator[](difference_type n) const {
    return first_[shape_.locate(static_cast<std::size_t>(index_ + n))];
  }
  V &operator*() const { return (*this)[0]; }
  V *operator->() const { return __builtin_addressof((*this)[0]); }

  box_iterator &operator+=(difference_type n) {
    index_ += n;
    return *this;
  }
  box_iterator &operator-=(difference_type n) { return *this += -n; }
  box_iterator &operator++() { return *this += 1; }
  box_iterator &operator--() { return *this -= 1; }
  box_iterator operator++(int) { return ++*this - 1; }
  box_iterator operator--(int) { return --*this + 1; }
  friend box_iterator operator+(box_iterator a, difference_type n) { return a += n; }
  friend box_iterator operator+(difference_type n, box_iterator a) { return a += n; }
  friend box_iterator operator-(box_iterator a, difference_type n) { return a -= n; }

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and an operator
#define WHR_SYCL_BY_INDEX(Result, op)                                                              \
  friend Result operator op(const box_iterator &a, const box_iterator &b) {                        \
    return a.index_ op b.index_;                                                                   \
  }
  WHR_SYCL_BY_INDEX(difference_type, -)
  WHR_SYCL_BY_INDEX(bool, ==)
  WHR_SYCL_BY_INDEX(bool, !=)
  WHR_SYCL_BY_INDEX(bool, <)
  WHR_SYCL_BY_INDEX(bool, >)
  WHR_SYCL_BY_INDEX(bool, <=)
  WHR_SYCL_BY_INDEX(bool, >=)
#undef WHR_SYCL_BY_INDEX
  // NOLINTEND(bugprone-macro-parentheses)

private:
  template <class> friend class box_iterator;

  V *first_ = nullptr;
  box shape_;
  difference_type index_ = 0;
};

} // namespace sycl::detail
