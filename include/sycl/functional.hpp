// The function objects that reductions know, and their identities.
#pragma once

#include <sycl/half.hpp>

#include <functional>
#include <limits>
#include <type_traits>

namespace sycl {

#define WHR_SYCL_FUNCTION_OBJECT(name, result)                                                     \
  template <class T = void> struct name {                                                          \
    constexpr T operator()(const T &x, const T &y) const { return static_cast<T>(result); }        \
  };                                                                                               \
  template <> struct name<void> {                                                                  \
    using is_transparent = void;                                                                   \
    template <class T, class U>                                                                    \
    constexpr auto operator()(T &&x, U &&y) const -> std::decay_t<decltype(result)> {              \
      return result;                                                                               \
    }                                                                                              \
  };
// clang-format off
WHR_SYCL_FUNCTION_OBJECT(plus, x + y)
WHR_SYCL_FUNCTION_OBJECT(multiplies, x * y)
WHR_SYCL_FUNCTION_OBJECT(bit_and, x & y)
WHR_SYCL_FUNCTION_OBJECT(bit_or, x | y)
WHR_SYCL_FUNCTION_OBJECT(bit_xor, x ^ y)
WHR_SYCL_FUNCTION_OBJECT(logical_and, x && y)
WHR_SYCL_FUNCTION_OBJECT(logical_or, x || y)
WHR_SYCL_FUNCTION_OBJECT(minimum, y < x ? y : x)
WHR_SYCL_FUNCTION_OBJECT(maximum, x < y ? y : x)
// clang-format on
#undef WHR_SYCL_FUNCTION_OBJECT

namespace detail {

enum class operation {
  unknown,
  plus,
  multiplies,
  bit_and,
  bit_or,
  bit_xor,
  logical_and,
  logical_or,
  minimum,
  maximum
};

/// What `Function` does to values of type `T`. Programs pass the standard library's objects too.
template <class Function, class T> inline constexpr operation operation_of = operation::unknown;

#define WHR_SYCL_OPERATION(space, name)                                                            \
  template <class U, class T>                                                                      \
  inline constexpr operation operation_of<space::name<U>, T> =                                     \
      std::is_void_v<U> || std::is_same_v<std::remove_cv_t<U>, T> ? operation::name                \
                                                                  : operation::unknown;
#define WHR_SYCL_STANDARD_OPERATION(name)                                                          \
  WHR_SYCL_OPERATION(sycl, name) WHR_SYCL_OPERATION(std, name)
WHR_SYCL_STANDARD_OPERATION(plus)
WHR_SYCL_STANDARD_OPERATION(multiplies)
WHR_SYCL_STANDARD_OPERATION(bit_and)
WHR_SYCL_STANDARD_OPERATION(bit_or)
WHR_SYCL_STANDARD_OPERATION(bit_xor)
WHR_SYCL_STANDARD_OPERATION(logical_and)
WHR_SYCL_STANDARD_OPERATION(logical_or)
WHR_SYCL_OPERATION(sycl, minimum)
WHR_SYCL_OPERATION(sycl, maximum)
#undef WHR_SYCL_STANDARD_OPERATION
#undef WHR_SYCL_OPERATION

template <class T> constexpr bool has_identity(operation op) {
  switch (op) {
  case operation::unknown: return false;
  case operation::bit_and:
  case operation::bit_or:
  case operation::bit_xor: return std::is_integral_v<T>;
  case operation::logical_and:
  case operation::logical_or: return std::is_same_v<T, bool>;
  default: return std::is_arithmetic_v<T> || is_short_real<T>;
  }
}

template <class T> constexpr T identity(operation op) {
  T highest = std::numeric_limits<T>::max(), lowest = std::numeric_limits<T>::lowest();
  // Under -ffast-math, arithmetic on an infinity is undefined.
#if !defined(__FINITE_MATH_ONLY__) || !__FINITE_MATH_ONLY__
  if constexpr (std::numeric_limits<T>::has_infinity) {
    highest = std::numeric_limits<T>::infinity();
    lowest = -highest;
  }
#endif
  switch (op) {
  case operation::multiplies:
  case operation::logical_and: return static_cast<T>(1);
  case operation::bit_and: return static_cast<T>(-1);
  case operation::minimum: return highest;
  case operation::maximum: return lowest;
  default: return T{};
  }
}

template <class T, operation Op, bool = has_identity<T>(Op)> struct identity_value {};
template <class T, operation Op> struct identity_value<T, Op, true> {
  static constexpr T value = identity<T>(Op);
};

template <class Function, class T>
inline constexpr operation operation_on =
    operation_of<std::remove_cv_t<Function>, std::remove_cv_t<T>>;

} // namespace detail

template <class BinaryOperation, class AccumulatorT>
struct has_known_identity : std::bool_constant<detail::has_identity<std::remove_cv_t<AccumulatorT>>(
                                detail::operation_on<BinaryOperation, AccumulatorT>)> {};
template <class BinaryOperation, class AccumulatorT>
inline constexpr bool has_known_identity_v =
    has_known_identity<BinaryOperation, AccumulatorT>::value;

template <class BinaryOperation, class AccumulatorT>
struct known_identity
    : detail::identity_value<std::remove_cv_t<AccumulatorT>,
                             detail::operation_on<BinaryOperation, AccumulatorT>> {};
template <class BinaryOperation, class AccumulatorT>
inline constexpr AccumulatorT known_identity_v =
    known_identity<BinaryOperation, AccumulatorT>::value;

} // namespace sycl
