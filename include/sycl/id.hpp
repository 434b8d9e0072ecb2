// A point in an index space.
#pragma once

#include <sycl/range.hpp>

namespace sycl {

template <int Dimensions> class id : public detail::coordinates<id<Dimensions>, Dimensions> {
public:
  WHR_SYCL_COORDINATE_CONSTRUCTORS(id)

  constexpr id(const range<Dimensions> &extent) noexcept {
    for (int i = 0; i < Dimensions; i++) this->values_[i] = extent[i];
  }
  template <bool WithOffset>
  constexpr id(const item<Dimensions, WithOffset> &source) noexcept : id(source.get_id()) {}

  constexpr operator detail::scalar_index_t<Dimensions>() const noexcept {
    if constexpr (Dimensions == 1)
      return this->values_[0];
    else
      return {};
  }

  // Without these, `i == 0` could convert either side.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator
#define WHR_SYCL_COMPARE(op)                                                                       \
  template <class T, detail::if_integer<std::conditional_t<Dimensions == 1, T, void>> = 0>         \
  friend constexpr bool operator op(const id &a, const T &b) noexcept {                            \
    return a[0] op static_cast<size_t>(b);                                                         \
  }                                                                                                \
  template <class T, detail::if_integer<std::conditional_t<Dimensions == 1, T, void>> = 0>         \
  friend constexpr bool operator op(const T &a, const id &b) noexcept {                            \
    return static_cast<size_t>(a) op b[0];                                                         \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  WHR_SYCL_COMPARE(==)
  WHR_SYCL_COMPARE(!=)
#undef WHR_SYCL_COMPARE
};

id(size_t) -> id<1>;
id(size_t, size_t) -> id<2>;
id(size_t, size_t, size_t) -> id<3>;

namespace detail {

/// The position of `index` in `extent`, the last dimension varying fastest.
template <int D> constexpr size_t linearize(const id<D> &index, const range<D> &extent) noexcept {
  size_t position = index[0];
  for (int i = 1; i < D; i++) position = position * extent[i] + index[i];
  return position;
}

template <int D> constexpr id<D> delinearize(size_t position, const range<D> &extent) noexcept {
  id<D> index;
  for (int i = D - 1; i > 0; i--) {
    index[i] = position % extent[i];
    position /= extent[i];
  }
  index[0] = position;
  return index;
}

} // namespace detail
} // namespace sycl
