// What operators and built-in functions ask of an argument: is it a vector, and of what.
#pragma once

#include <sycl/detail/config.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace sycl {

class half;
template <class T, int N> class vec;
template <class T, std::size_t N> class marray;

namespace ext::oneapi {
class bfloat16;
}

namespace detail {

using ext::oneapi::bfloat16;

template <class Element, int... Position> class swizzle_view;

template <bool Condition> using only_if = std::enable_if_t<Condition, int>;

template <class T>
inline constexpr bool is_short_real = std::is_same_v<T, half> || std::is_same_v<T, bfloat16>;

/// The type in which functions of a `T` are worked out.
template <class T> using wide_t = std::conditional_t<is_short_real<T>, float, T>;

/// The floating-point types that a device has.
template <class T> inline constexpr bool is_real = is_short_real<T>;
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

template <class T, std::size_t N> struct marray_shape {
  static constexpr int lanes = N;
  using element = T;
  template <class U> using with = marray<U, N>;
};

// Overloads, not specializations, so that a class derived from a vector counts as one.
template <class A> scalar_shape<A> shape_of(const volatile void *);
template <class A, class T, int N> vec_shape<T, N> shape_of(const vec<T, N> *);
template <class A, class T, std::size_t N> marray_shape<T, N> shape_of(const marray<T, N> *);
template <class A, class T, int... P>
vec_shape<std::remove_const_t<T>, sizeof...(P)> shape_of(const swizzle_view<T, P...> *);

template <class A> using shape = decltype(detail::shape_of<A>(static_cast<A *>(nullptr)));
template <class A> using element_t = typename shape<A>::element;
template <class A> inline constexpr int lanes = shape<A>::lanes;
template <class A, class U> using reshape_t = typename shape<A>::template with<U>;

/// `A` itself, or for a swizzle the vector that it stands for.
template <class A> using value_t = reshape_t<A, element_t<A>>;

template <class V> inline constexpr bool is_marray = false;
template <class T, std::size_t N> inline constexpr bool is_marray<marray<T, N>> = true;

/// What a lane of a comparison is, where -1 is true.
template <class V, bool = is_marray<V> || lanes<V> == 0> struct truth {
  using type = bool;
};
template <class V> struct truth<V, false> {
  using type = mask_t<element_t<V>>;
};
template <class V> using truth_t = reshape_t<V, typename truth<value_t<V>>::type>;

/// Lane `i` of an operand that goes with `N` lanes of `T`: a scalar stands in every lane.
template <class T, int N, class A> constexpr T lane(const A &operand, [[maybe_unused]] int i) {
  if constexpr (N != 0 && lanes<A> == N)
    return static_cast<T>(operand[i]);
  else
    return static_cast<T>(operand);
}

} // namespace detail
} // namespace sycl
