// The operators of vectors, swizzles and marrays.
#pragma once

#include <sycl/detail/vector_traits.hpp>

namespace sycl::detail {

/// An marray of vectors is wider than its element, however many lanes that has.
template <class A, class B>
inline constexpr bool is_wider =
    std::is_same_v<element_t<A>, B> || (lanes<A> > lanes<B> && !std::is_same_v<element_t<B>, A>);

/// The vector in which `L op R` is worked out: that of the wider operand, if the other is such a
/// vector too or converts to its element.
template <class L, class R, class V = value_t<std::conditional_t<is_wider<R, L>, R, L>>,
          class Other = std::conditional_t<is_wider<R, L>, L, R>>
using common_vector_t =
    std::enable_if_t<lanes<V> != 0 && (std::is_convertible_v<const Other &, element_t<V>> ||
                                       std::is_convertible_v<const Other &, V>),
                     V>;

/// An operand of an operator on `V`, as a `V`.
template <class V, class A> constexpr V spread(const A &operand) {
  if constexpr (std::is_convertible_v<const A &, element_t<V>>) {
    const element_t<V> scalar = operand;
    return V(scalar);
  } else {
    return operand;
  }
}

/// How many elements an argument gives to the constructor of `V`; far too many if it cannot be a
/// part of one.
template <class V, class A, class T = element_t<V>>
inline constexpr int part_size =
    lanes<A> != 0 && std::is_same_v<element_t<A>, T> && is_marray<value_t<A>> == is_marray<V>
        ? lanes<A>
    : std::is_convertible_v<const A &, T> ? 1
                                          : lanes<V> + 1;

template <class V, class T, class A> constexpr void append_part(T *&next, const A &part) {
  constexpr int count = part_size<V, A>;
  for (int i = 0; i < count; ++i) *next++ = detail::lane<T, count>(part, i);
}
template <class V, class T, class... A> constexpr void join_parts(T *next, const A &...parts) {
  (detail::append_part<V>(next, parts), ...);
}

// An marray may hold a program's own number type, which is trusted to have the operator.
template <class V, class T = element_t<V>>
inline constexpr bool has_arithmetic = is_marray<V> || is_number<T>;
template <class V, class T = element_t<V>>
inline constexpr bool is_whole =
    std::is_integral_v<T> || (is_marray<V> && !is_real<T> && !std::is_floating_point_v<T>);
template <class V>
inline constexpr bool has_bits = is_whole<V> || std::is_same_v<element_t<V>, std::byte>;

/// What is assigned to when `A` is changed: the vector within it, or else the swizzle itself.
template <class A>
using target_t = std::conditional_t<std::is_convertible_v<A *, value_t<A> *>, value_t<A>, A>;
template <class A>
inline constexpr bool is_writable =
    lanes<A> != 0 && std::is_assignable_v<target_t<A> &, value_t<A>>;
template <class A>
inline constexpr bool can_step =
    is_writable<A> && (is_marray<value_t<A>> || is_real_or_integer<element_t<A>>);

/// A bool is promoted first, as in C++, so its complement is never 0.
template <class T> constexpr T complement(T x) {
  if constexpr (std::is_same_v<T, bool>)
    return true;
  else
    return static_cast<T>(~x);
}

/// The operators are declared once for all types, which keeps each type cheap to instantiate, and
/// only an operand with the base below brings them into a lookup.
namespace lanewise {

/// A type for each `Derived`, or an marray of vectors could not begin at its first element.
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): it is never cast to `Derived`
template <class Derived> struct operand {};

#define WHR_SYCL_BINARY(op, condition, Result, result)                                             \
  template <class L, class R, class V = common_vector_t<L, R>, class T = element_t<V>,             \
            only_if<condition> = 0>                                                                \
  constexpr reshape_t<V, Result> operator op(const L &left, const R &right) {                      \
    const V a = detail::spread<V>(left), b = detail::spread<V>(right);                             \
    reshape_t<V, Result> out{};                                                                    \
    for (int i = 0; i < lanes<V>; ++i) out[i] = static_cast<Result>(result);                       \
    return out;                                                                                    \
  }
#define WHR_SYCL_ARITHMETIC(op, condition)                                                         \
  WHR_SYCL_BINARY(op, condition, T, a[i] op b[i])                                                  \
  template <class Target, class L = std::remove_reference_t<Target>, class R = value_t<L>,         \
            class V = common_vector_t<L, R>, class T = element_t<V>,                               \
            only_if<(condition) && std::is_same_v<V, value_t<L>> && is_writable<L>> = 0>           \
  constexpr L &operator op## = (Target && left, const R &right) {                                  \
    const V a = left;                                                                              \
    static_cast<target_t<L> &>(left) = a op right;                                                 \
    return left;                                                                                   \
  }
#define WHR_SYCL_COMPARISON(op, condition)                                                         \
  WHR_SYCL_BINARY(op, condition, typename truth<V>::type, (a[i] op b[i]) ? -1 : 0)
#define WHR_SYCL_UNARY(op, condition, Result, result)                                              \
  template <class A, class V = value_t<A>, class T = element_t<A>,                                 \
            only_if<lanes<A> != 0 && (condition)> = 0>                                             \
  constexpr reshape_t<A, Result> operator op(const A &a) {                                         \
    reshape_t<A, Result> out{};                                                                    \
    for (int i = 0; i < lanes<A>; ++i) out[i] = static_cast<Result>(result);                       \
    return out;                                                                                    \
  }
#define WHR_SYCL_STEP(op, assign)                                                                  \
  template <class Target, class A = std::remove_reference_t<Target>, only_if<can_step<A>> = 0>     \
  constexpr A &operator op(Target &&a) {                                                           \
    return a assign 1;                                                                             \
  }                                                                                                \
  template <class Target, class A = std::remove_reference_t<Target>, only_if<can_step<A>> = 0>     \
  constexpr value_t<A> operator op(Target &&a, int) {                                              \
    const value_t<A> before = a;                                                                   \
    a assign 1;                                                                                    \
    return before;                                                                                 \
  }

WHR_SYCL_ARITHMETIC(+, has_arithmetic<V>)
WHR_SYCL_ARITHMETIC(-, has_arithmetic<V>)
WHR_SYCL_ARITHMETIC(*, has_arithmetic<V>)
WHR_SYCL_ARITHMETIC(/, has_arithmetic<V>)
WHR_SYCL_ARITHMETIC(%, is_whole<V>)
WHR_SYCL_ARITHMETIC(<<, is_whole<V>)
WHR_SYCL_ARITHMETIC(>>, is_whole<V>)
WHR_SYCL_ARITHMETIC(&, has_bits<V>)
WHR_SYCL_ARITHMETIC(|, has_bits<V>)
WHR_SYCL_ARITHMETIC(^, has_bits<V>)
WHR_SYCL_COMPARISON(&&, has_arithmetic<V>)
WHR_SYCL_COMPARISON(||, has_arithmetic<V>)
WHR_SYCL_COMPARISON(==, true)
WHR_SYCL_COMPARISON(!=, true)
WHR_SYCL_COMPARISON(<, true)
WHR_SYCL_COMPARISON(>, true)
WHR_SYCL_COMPARISON(<=, true)
WHR_SYCL_COMPARISON(>=, true)
WHR_SYCL_UNARY(+, has_arithmetic<V>, T, a[i])
WHR_SYCL_UNARY(-, has_arithmetic<V>, T, -a[i])
WHR_SYCL_UNARY(~, has_bits<V>, T, detail::complement(a[i]))
WHR_SYCL_UNARY(!, has_arithmetic<V>, typename truth<V>::type, !a[i] ? -1 : 0)
WHR_SYCL_STEP(++, +=)
WHR_SYCL_STEP(--, -=)

#undef WHR_SYCL_STEP
#undef WHR_SYCL_UNARY
#undef WHR_SYCL_COMPARISON
#undef WHR_SYCL_ARITHMETIC
#undef WHR_SYCL_BINARY

} // namespace lanewise

} // namespace sycl::detail
