// What id and range share: one to three numbers, and element-wise operators.
#pragma once

#include <sycl/detail/config.hpp>

#include <cstddef>
#include <type_traits>

namespace sycl {

using std::size_t;

template <int Dimensions = 1> class range;
template <int Dimensions = 1> class id;
template <int Dimensions = 1, bool WithOffset = true> class item;
template <int Dimensions = 1> class nd_item;
template <int Dimensions = 1> class group;

namespace detail {

/// Makes the objects that users cannot.
struct builder {
  template <class T, class... Args> static constexpr T make(const Args &...args) {
    return T(args...);
  }
};

/// A conversion to size_t that exists in one dimension only. A conversion template would not do:
/// it cannot go on to int or bool, nor index a pointer.
template <int Dimensions> struct not_a_scalar {};
template <int Dimensions>
using scalar_index_t = std::conditional_t<Dimensions == 1, size_t, not_a_scalar<Dimensions>>;

template <class T>
using if_integer = std::enable_if_t<
    std::is_integral_v<T> || (std::is_enum_v<T> && std::is_convertible_v<T, size_t>), int>;

template <class Self, int Dimensions> class coordinates {
  static_assert(Dimensions >= 1 && Dimensions <= 3, "SYCL has one, two or three dimensions");

public:
  static constexpr int dimensions = Dimensions;

  constexpr size_t get(int dimension) const noexcept { return values_[dimension]; }
  constexpr size_t &operator[](int dimension) noexcept { return values_[dimension]; }
  constexpr size_t operator[](int dimension) const noexcept { return values_[dimension]; }

  friend constexpr bool operator==(const Self &a, const Self &b) noexcept {
    bool same = true;
    for (int i = 0; i < Dimensions; i++) same &= a.values_[i] == b.values_[i];
    return same;
  }
  friend constexpr bool operator!=(const Self &a, const Self &b) noexcept { return !(a == b); }

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators
#define WHR_SYCL_BINARY(op)                                                                        \
  friend constexpr Self operator op(const Self &a, const Self &b) noexcept {                       \
    Self result;                                                                                   \
    for (int i = 0; i < Dimensions; i++) result.values_[i] = a.values_[i] op b.values_[i];         \
    return result;                                                                                 \
  }                                                                                                \
  template <class T, if_integer<T> = 0>                                                            \
  friend constexpr Self operator op(const Self &a, const T &b) noexcept {                          \
    return a op all(static_cast<size_t>(b));                                                       \
  }                                                                                                \
  template <class T, if_integer<T> = 0>                                                            \
  friend constexpr Self operator op(const T &a, const Self &b) noexcept {                          \
    return all(static_cast<size_t>(a)) op b;                                                       \
  }
#define WHR_SYCL_ASSIGNING(op)                                                                     \
  WHR_SYCL_BINARY(op)                                                                              \
  friend constexpr Self &operator op## = (Self & a, const Self &b) noexcept { return a = a op b; } \
  template <class T, if_integer<T> = 0>                                                            \
  friend constexpr Self &operator op## = (Self & a, const T &b) noexcept {                         \
    return a = a op b;                                                                             \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  WHR_SYCL_ASSIGNING(+)
  WHR_SYCL_ASSIGNING(-)
  WHR_SYCL_ASSIGNING(*)
  WHR_SYCL_ASSIGNING(/)
  WHR_SYCL_ASSIGNING(%)
  WHR_SYCL_ASSIGNING(<<)
  WHR_SYCL_ASSIGNING(>>)
  WHR_SYCL_ASSIGNING(&)
  WHR_SYCL_ASSIGNING(|)
  WHR_SYCL_ASSIGNING(^)
  WHR_SYCL_BINARY(&&)
  WHR_SYCL_BINARY(||)
  WHR_SYCL_BINARY(<)
  WHR_SYCL_BINARY(>)
  WHR_SYCL_BINARY(<=)
  WHR_SYCL_BINARY(>=)
#undef WHR_SYCL_ASSIGNING
#undef WHR_SYCL_BINARY

  friend constexpr Self operator+(const Self &a) noexcept { return a; }
  friend constexpr Self operator-(const Self &a) noexcept { return Self() - a; }
  friend constexpr Self &operator++(Self &a) noexcept { return a += 1; }
  friend constexpr Self &operator--(Self &a) noexcept { return a -= 1; }
  friend constexpr Self operator++(Self &a, int) noexcept { return ++a - 1; }
  friend constexpr Self operator--(Self &a, int) noexcept { return --a + 1; }

private:
  friend Self;
  constexpr coordinates() noexcept = default;

  static constexpr Self all(size_t value) noexcept {
    Self result;
    for (int i = 0; i < Dimensions; i++) result.values_[i] = value;
    return result;
  }

  size_t values_[Dimensions] = {};
};

} // namespace detail
} // namespace sycl

/// The constructors of both id and range.
#define WHR_SYCL_COORDINATE_CONSTRUCTORS(name)                                                     \
  constexpr name() noexcept = default;                                                             \
  template <int D = Dimensions, std::enable_if_t<D == 1, int> = 0>                                 \
  constexpr name(size_t dim0) noexcept {                                                           \
    this->values_[0] = dim0;                                                                       \
  }                                                                                                \
  template <int D = Dimensions, std::enable_if_t<D == 2, int> = 0>                                 \
  constexpr name(size_t dim0, size_t dim1) noexcept {                                              \
    this->values_[0] = dim0;                                                                       \
    this->values_[1] = dim1;                                                                       \
  }                                                                                                \
  template <int D = Dimensions, std::enable_if_t<D == 3, int> = 0>                                 \
  constexpr name(size_t dim0, size_t dim1, size_t dim2) noexcept {                                 \
    this->values_[0] = dim0;                                                                       \
    this->values_[1] = dim1;                                                                       \
    this->values_[2] = dim2;                                                                       \
  }
