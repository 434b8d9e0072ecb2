// The function objects that reductions know, and their identities.
#pragma once

#include <sycl/half.hpp>

#include <functional>
#include <limits>
#include <type_traits>

namespace sycl {

namespace detail {

template <class T, class Op> constexpr T pair_lanes(const T &x, const T &y, Op op) {
  T result;
  for (int i = 0; i < lanes<T>; i++) result[i] = op(x[i], y[i]);
  return result;
}

/// What `minimum` and `maximum` choose. Of vectors, they choose each lane.
template <class T, class U> constexpr auto lesser(const T &x, const U &y) {
  if constexpr (lanes<T> == 0)
    return y < x ? y : x;
  else
    return detail::pair_lanes<value_t<T>>(x, y,
                                          [](auto a, auto b) { return detail::lesser(a, b); });
}
template <class T, class U> constexpr auto greater(const T &x, const U &y) {
  if constexpr (lanes<T> == 0)
    return x < y ? y : x;
  else
    return detail::pair_lanes<value_t<T>>(x, y,
                                          [](auto a, auto b) { return detail::greater(a, b); });
}

} // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a template
#define WHR_SYCL_FUNCTION_OBJECT(name, result)                                                     \
  template <class T = void> struct name {                                                          \
    constexpr T operator()(const T &x, const T &y) const {                                         \
      if constexpr (detail::lanes<T> == 0)                                                         \
        return static_cast<T>(result);                                                             \
      else                                                                                         \
        return detail::pair_lanes(x, y, name<detail::element_t<T>>());                             \
    }                                                                                              \
  };                                                                                               \
  template <> struct name<void> {                                                                  \
    using is_transparent = void;                                                                   \
    template <class T, class U>                                                                    \
    constexpr auto operator()(T &&x, U &&y) const -> std::decay_t<decltype(result)> {              \
      return result;                                                                               \
    }                                                                                              \
  };
// NOLINTEND(bugprone-macro-parentheses)
// clang-format off
WHR_SYCL_FUNCTION_OBJECT(plus, x + y)
WHR_SYCL_FUNCTION_OBJECT(multiplies, x * y)
WHR_SYCL_FUNCTION_OBJECT(bit_and, x & y)
WHR_SYCL_FUNCTION_OBJECT(bit_or, x | y)
WHR_SYCL_FUNCTION_OBJECT(bit_xor, x ^ y)
WHR_SYCL_FUNCTION_OBJECT(logical_and, x && y)
WHR_SYCL_FUNCTION_OBJECT(logical_or, x || y)
WHR_SYCL_FUNCTION_OBJECT(minimum, detail::lesser(x, y))
WHR_SYCL_FUNCTION_OBJECT(maximum, detail::greater(x, y))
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

template <class V, class T = element_t<V>> constexpr bool has_identity(operation op) {
  switch (op) {
  case operation::unknown: return false;
  case operation::bit_and:
  case operation::bit_or:
  case operation::bit_xor: return std::is_integral_v<T>;
  case operation::logical_and:
  case operation::logical_or: return std::is_same_v<V, bool>;
  default: return std::is_arithmetic_v<T> || is_short_real<T>;
  }
}

template <class T, operation Op> constexpr T identity() {
  using limits = std::numeric_limits<T>;
  // Under -ffast-math, arithmetic on an infinity is undefined.
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
  [[maybe_unused]] constexpr bool infinite = false;
#else
  [[maybe_unused]] constexpr bool infinite = limits::has_infinity;
#endif
  if constexpr (lanes<T> != 0) {
    return T(identity<element_t<T>, Op>());
  } else if constexpr (Op == operation::multiplies || Op == operation::logical_and) {
    return static_cast<T>(1);
  } else if constexpr (Op == operation::bit_and) {
    return static_cast<T>(-1);
  } else if constexpr (Op != operation::minimum && Op != operation::maximum) {
    return T{};
  } else {
    static_assert(limits::is_specialized, "the least and greatest values of this type are unknown");
    if constexpr (infinite)
      return Op == operation::minimum ? limits::infinity() : static_cast<T>(-limits::infinity());
    else
      return Op == operation::minimum ? limits::max() : limits::lowest();
  }
}

template <class T, operation Op, bool = has_identity<T>(Op)> struct identity_value {};
template <class T, operation Op> struct identity_value<T, Op, true> {
  static constexpr T value = identity<T, Op>();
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
