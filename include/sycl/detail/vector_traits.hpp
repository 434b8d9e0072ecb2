// What operators and built-in functions ask of an argument: is it a vector, and of what.
#pragma once

#include <sycl/detail/config.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace sycl {

template <class T, int N> class vec;

namespace detail {

template <class Element, int... Position> class swizzle_view;

template <bool Condition> using only_if = std::enable_if_t<Condition, int>;

/// The floating-point types that a device has.
template <class T> inline constexpr bool is_real = false;
template <> inline constexpr bool is_real<float> = true;
template <> inline constexpr bool is_real<double> = true;

template <class T>
inline constexpr bool is_integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;
template <class T> inline constexpr bool is_number = is_real<T> || std::is_integral_v<T>;
template <class T> inline constexpr bool is_real_or_integer = is_real<T> || is_integer<T>;

template <std::size_t Bytes> struct integers_of_size;
template <> struct integers_of_size<1> {
  using type = std::int8_t;
};
template <> struct integers_of_size<2> {
  using type = std::int16_t;
};
template <> struct integers_of_size<4> {
  using type = std::int32_t;
};
template <> struct integers_of_size<8> {
  using type = std::int64_t;
};

/// The signed integer as wide as `T`: what comparing vectors of `T` gives, -1 for true.
template <class T> using mask_t = typename integers_of_size<sizeof(T)>::type;

constexpr bool is_vector_size(std::size_t n) { return (n >= 1 && n <= 4) || n == 8 || n == 16; }

/// A scalar has no lanes. `with<U>` is the type of the same shape whose elements are `U`.
template <class T> struct scalar_shape {
  static constexpr int lanes = 0;
  using element = T;
  template <class U> using with = U;
};

template <class T, int N> struct vec_shape {
  static constexpr int lanes = N;
  using element = T;
  template <class U> using with = vec<U, N>;
};

// Overloads, not specializations, so that a class derived from a vector counts as one.
template <class A> scalar_shape<A> shape_of(const volatile void *);
template <class A, class T, int N> vec_shape<T, N> shape_of(const vec<T, N> *);
template <class A, class T, int... P>
vec_shape<std::remove_const_t<T>, sizeof...(P)> shape_of(const swizzle_view<T, P...> *);

template <class A> using shape = decltype(detail::shape_of<A>(static_cast<A *>(nullptr)));
template <class A> using element_t = typename shape<A>::element;
template <class A> inline constexpr int lanes = shape<A>::lanes;
template <class A, class U> using reshape_t = typename shape<A>::template with<U>;

/// `A` itself, or for a swizzle the vector that it stands for.
template <class A> using value_t = reshape_t<A, element_t<A>>;

/// Lane `i` of an operand that goes with `N` lanes of `T`: a scalar stands in every lane.
template <class T, int N, class A> constexpr T lane(const A &operand, [[maybe_unused]] int i) {
  if constexpr (N != 0 && lanes<A> == N)
    return static_cast<T>(operand[i]);
  else
    return static_cast<T>(operand);
}

} // namespace detail
} // namespace sycl
