// What every kind of accessor offers: subscripts, iterators and sizes.
#pragma once

#include <sycl/access.hpp>
#include <sycl/detail/box_iterator.hpp>
#include <sycl/item.hpp>

#include <cstdint>

namespace sycl::detail {

/// An accessor of no dimensions is kept as one of one.
constexpr int rank_of(int dimensions) { return dimensions > 0 ? dimensions : 1; }

/// Stands for a parameter or result of a member that this accessor does not have.
template <int Which> class absent {
  absent() {}
};
template <int D> using range_arg = std::conditional_t<D == 0, absent<0>, range<rank_of(D)>>;
template <int D> using id_arg = std::conditional_t<D == 0, absent<1>, id<rank_of(D)>>;

template <class T, access_mode Mode>
using accessed_t = std::conditional_t<Mode == access_mode::read, const T, T>;

/// What a subscript leaves of an accessor, with `D` more to come.
template <class V, int D> struct slice {
  V *first;
  size_t row;
  slice<V, 1> operator[](size_t index) const { return {first + index * row}; }
};
template <class V> struct slice<V, 1> {
  V *first;
  V &operator[](size_t index) const { return first[index]; }
};

/// `Where` says where the elements are, and is shared by all element types: `first(alignment)`,
/// `extent_`, `width(d)` of the array around them for d > 0, `same(other)` and `hash()`.
template <class V, int D, class Where> class elements : protected Where {
  static_assert(D >= 0 && D <= 3, "an accessor has zero to three dimensions");

public:
  using value_type = V;
  using reference = V &;
  using const_reference = const V &;
  using iterator = std::conditional_t<(D > 1 && Where::has_gaps), box_iterator<V>, V *>;
  using const_iterator =
      std::conditional_t<(D > 1 && Where::has_gaps), box_iterator<const V>, const V *>;
  using reverse_iterator = std::reverse_iterator<iterator>;
  using const_reverse_iterator = std::reverse_iterator<const_iterator>;
  using difference_type = std::ptrdiff_t;
  using size_type = size_t;

  size_t size() const noexcept { return this->extent_.size(); }
  size_t byte_size() const noexcept { return size() * sizeof(V); }
  bool empty() const noexcept { return size() == 0; }
  range<rank_of(D)> get_range() const { return this->extent_; }
  WHR_SYCL_DEPRECATED("use size") size_t get_count() const noexcept { return size(); }
  WHR_SYCL_DEPRECATED("use byte_size") size_t get_size() const noexcept { return byte_size(); }
  WHR_SYCL_DEPRECATED("it has no use") size_t max_size() const noexcept {
    return PTRDIFF_MAX / sizeof(V);
  }

  // Not a template, or the built-in operators would not consider it.
  operator std::conditional_t<D == 0, V &, absent<2>>() const { return *data(); }

  V &operator[](id_arg<D> index) const {
    size_t position = index[0];
    for (int d = 1; d < D; d++) position = position * this->width(d) + index[d];
    return data()[position];
  }
  // An item of one dimension converts equally well to an id and to a number.
  template <bool WithOffset> V &operator[](const item<rank_of(D), WithOffset> &index) const {
    return (*this)[index.get_id()];
  }
  std::conditional_t<(D > 1), slice<V, D - 1>, V &>
  operator[](std::conditional_t<D == 0, absent<3>, size_t> index) const {
    if constexpr (D == 3)
      return {data() + index * this->width(1) * this->width(2), this->width(2)};
    else if constexpr (D == 2)
      return {data() + index * this->width(1)};
    else
      return data()[index];
  }

  iterator begin() const noexcept {
    if constexpr (std::is_pointer_v<iterator>)
      return data();
    else
      return {data(), this->shape()};
  }
  iterator end() const noexcept { return begin() + static_cast<difference_type>(size()); }
  const_iterator cbegin() const noexcept { return begin(); }
  const_iterator cend() const noexcept { return end(); }
  reverse_iterator rbegin() const noexcept { return reverse_iterator(end()); }
  reverse_iterator rend() const noexcept { return reverse_iterator(begin()); }
  const_reverse_iterator crbegin() const noexcept { return const_reverse_iterator(cend()); }
  const_reverse_iterator crend() const noexcept { return const_reverse_iterator(cbegin()); }

  friend bool operator==(const elements &a, const elements &b) noexcept { return a.same(b); }
  friend bool operator!=(const elements &a, const elements &b) noexcept { return !a.same(b); }

protected:
  elements() = default;
  explicit elements(const Where &where) : Where(where) {}

  V *data() const noexcept { return static_cast<V *>(this->first(alignof(V))); }

private:
  friend struct accessor_access;
};

struct accessor_access {
  template <class V, int D, class Where>
  static const Where &where(const elements<V, D, Where> &accessor) noexcept {
    return accessor;
  }
};

struct accessor_hash {
  template <class Accessor> size_t operator()(const Accessor &accessor) const noexcept {
    return accessor_access::where(accessor).hash();
  }
};

} // namespace sycl::detail

/// Assignment to the one element of a writable accessor of no dimensions.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define WHR_SYCL_SCALAR_ASSIGNMENT(Self, V)                                                        \
  template <int D = Dimensions, std::enable_if_t<D == 0 && !std::is_const_v<V>, int> = 0>          \
  const Self &operator=(const V &value) const {                                                    \
    *this->data() = value;                                                                         \
    return *this;                                                                                  \
  }                                                                                                \
  template <int D = Dimensions, std::enable_if_t<D == 0 && !std::is_const_v<V>, int> = 0>          \
  const Self &operator=(V &&value) const {                                                         \
    *this->data() = static_cast<V &&>(value);                                                      \
    return *this;                                                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)
