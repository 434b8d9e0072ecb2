// The math functions, and their faster forms in sycl::native and sycl::half_precision.
#pragma once

#include <sycl/detail/elementwise.hpp>

namespace sycl {
namespace detail {
namespace scalar {

/// The largest fraction is that of `T`, though the work may be in a wider type.
template <class T, class W = wide_t<T>> W fraction(W x, W &whole) {
  whole = floor(x);
  if (isnan(x)) return x;
  if (x == 0 || isinf(x)) return copysign(W{0}, x);
  return fmin(x - whole, 1 - static_cast<W>(std::numeric_limits<T>::epsilon()) / 2);
}

/// With one rounding, for the short reals too.
template <class T> T fused(T x, T y, T z) {
  if constexpr (!is_short_real<T>) {
    return fma(x, y, z);
#ifdef __SYCL_DEVICE_ONLY__
  } else if constexpr (std::is_same_v<T, half>) {
    const auto native = [](T value) { return __builtin_bit_cast(half_storage, value); };
    return __builtin_bit_cast(T, __builtin_fmaf16(native(x), native(y), native(z)));
#else
  } else if constexpr (std::is_same_v<T, half>) {
    return fma<double>(x, y, z);
#endif
  } else {
    // A float on a tie is moved off it, toward what its own rounding left out.
    const float near = fma<float>(x, y, z);
    if ((to_bits(near) & 0xffff) != 0x8000) return near;
    const float rest = fabs(float{x} * float{y}) < fabs<float>(z)
                           ? fma<float>(x, y, float{z} - near)
                           : fma<float>(x, y, -near) + float{z};
    if (rest == 0) return near;
    return from_bits<float>(signbit(rest) == signbit(near) ? to_bits(near) + 1 : to_bits(near) - 1);
  }
}

template <class T> T neighbour(T x, T toward) {
  if constexpr (!is_short_real<T>) {
    return nextafter(x, toward);
  } else {
    if (isnan(x)) return x;
    if (isnan(toward) || x == toward) return toward;
    if (magnitude(x) == 0) return from_bits<T>(signbit(toward) ? 0x8001 : 1);
    return from_bits<T>(static_cast<bits_t<T>>(to_bits(x) + ((x < toward) != signbit(x) ? 1 : -1)));
  }
}

} // namespace scalar

template <class... A>
using real_call_t = std::enable_if_t<is_real<element_t<call_t<converting_rule<A...>>>>,
                                     call_t<converting_rule<A...>>>;

template <class V> using work_t = wide_t<element_t<V>>;
template <class V> using ints_t = reshape_t<V, int>;

/// What a pointer that may be written through points to.
template <class Pointer> struct output {};
template <class T> struct output<T *> {
  using type = remove_decoration_t<T>;
};
template <class T, access::address_space Space, access::decorated Decorated>
struct output<multi_ptr<T, Space, Decorated>>
    : std::enable_if<Space != access::address_space::constant_space, T> {};

template <class T> inline constexpr auto fract_of = &scalar::fraction<T>;
template <class T> inline constexpr auto modf_of = &scalar::modf<wide_t<T>>;
template <class T> inline constexpr auto sincos_of = &scalar::sincos<wide_t<T>>;

template <class T, class Second> Second second_result(T (*)(T, Second &));
template <class T, class Second> Second second_result(T (*)(T, T, Second &));

/// For the functions whose second result goes to `*pointer`.
template <auto Function, class V, class Pointer, class... A>
V with_output(Pointer pointer, const A &...args) {
  V first{};
  typename output<Pointer>::type second{};
  const auto one_lane = [&](auto &result, auto &other, [[maybe_unused]] int i) {
    decltype(detail::second_result(Function)) wide{};
    result = Function(detail::lane<element_t<V>, lanes<V>>(args, i)..., wide);
    other = wide;
  };
  if constexpr (lanes<V> == 0) {
    one_lane(first, second, 0);
  } else {
    for (int i = 0; i < lanes<V>; ++i) one_lane(first[i], second[i], i);
  }
  if constexpr (std::is_pointer_v<Pointer>)
    *static_cast<decltype(second) *>(pointer) = second;
  else
    *pointer.get_raw() = second;
  return first;
}

template <class V, class Pointer, bool Vector>
using if_int_output =
    only_if<(lanes<V> != 0) == Vector && std::is_same_v<typename output<Pointer>::type, ints_t<V>>>;

half real_of_code(unsigned short);
float real_of_code(unsigned);
double real_of_code(unsigned long);
double real_of_code(unsigned long long);

} // namespace detail

#define WHR_SYCL_PLAIN(name, n)                                                                    \
  WHR_SYCL_BUILTIN(name, name, n, converting_rule, detail::is_real<T>, V)
#define WHR_SYCL_WITH_INT(name)                                                                    \
  template <class X, class N, class V = detail::real_call_t<X>,                                    \
            detail::only_if<detail::fits<detail::ints_t<V>, N>> = 0>                               \
  V name(X x, N n) {                                                                               \
    return detail::each_lane<&detail::scalar::name<detail::work_t<V>>>::template apply<V>(x, n);   \
  }
// The specification puts the pointer first among a scalar form's template parameters, and last in
// the other.
#define WHR_SYCL_BOTH_FORMS(define, name, ...)                                                     \
  define(name, false, class Pointer, __VA_ARGS__) define(name, true, __VA_ARGS__, class Pointer)
#define WHR_SYCL_WITH_REAL_OUTPUT(name, vector, ...)                                               \
  template <__VA_ARGS__, class V = typename detail::output<Pointer>::type,                         \
            detail::only_if<(detail::lanes<V> != 0) == (vector) &&                                 \
                            std::is_same_v<V, detail::real_call_t<V>> && detail::fits<V, X>> = 0>  \
  V name(X x, Pointer output) {                                                                    \
    return detail::with_output<detail::name##_of<detail::element_t<V>>, V>(output, x);             \
  }
#define WHR_SYCL_WITH_INT_OUTPUT(name, vector, ...)                                                \
  template <__VA_ARGS__, class V = detail::real_call_t<X>,                                         \
            detail::if_int_output<V, Pointer, vector> = 0>                                         \
  V name(X x, Pointer output) {                                                                    \
    return detail::with_output<&detail::scalar::name<detail::work_t<V>>, V>(output, x);            \
  }
#define WHR_SYCL_WITH_QUOTIENT(name, vector, ...)                                                  \
  template <__VA_ARGS__, class V = detail::real_call_t<X, Y>,                                      \
            detail::if_int_output<V, Pointer, vector> = 0>                                         \
  V name(X x, Y y, Pointer quotient) {                                                             \
    return detail::with_output<&detail::scalar::name<detail::work_t<V>>, V>(quotient, x, y);       \
  }

WHR_SYCL_WIDENING_C_MATH(WHR_SYCL_PLAIN)
WHR_SYCL_OPENCL_MATH(WHR_SYCL_PLAIN)
WHR_SYCL_HALF_TURN_MATH(WHR_SYCL_PLAIN)
WHR_SYCL_BUILTIN_IN(T, fma, fused, 3, converting_rule, detail::is_real<T>, V)
WHR_SYCL_BUILTIN_IN(T, nextafter, neighbour, 2, converting_rule, detail::is_real<T>, V)
WHR_SYCL_BUILTIN(ilogb, ilogb, 1, converting_rule, detail::is_real<T>, detail::ints_t<V>)
WHR_SYCL_WITH_INT(ldexp)
WHR_SYCL_WITH_INT(pown)
WHR_SYCL_WITH_INT(rootn)
WHR_SYCL_BOTH_FORMS(WHR_SYCL_WITH_REAL_OUTPUT, fract, class X)
WHR_SYCL_BOTH_FORMS(WHR_SYCL_WITH_REAL_OUTPUT, modf, class X)
WHR_SYCL_BOTH_FORMS(WHR_SYCL_WITH_REAL_OUTPUT, sincos, class X)
WHR_SYCL_BOTH_FORMS(WHR_SYCL_WITH_INT_OUTPUT, frexp, class X)
WHR_SYCL_BOTH_FORMS(WHR_SYCL_WITH_INT_OUTPUT, lgamma_r, class X)
WHR_SYCL_BOTH_FORMS(WHR_SYCL_WITH_QUOTIENT, remquo, class X, class Y)

template <class Code,
          class T = decltype(detail::real_of_code(std::declval<detail::element_t<Code>>())),
          class V = detail::reshape_t<Code, T>>
V nan(Code code) {
  return detail::each_lane<&detail::scalar::nan<T>>::template apply<V>(code);
}

#define WHR_SYCL_NATIVE(name, n) WHR_SYCL_BUILTIN(name, native_##name, n, float_rule, true, V)
#define WHR_SYCL_HALF(name, n) WHR_SYCL_BUILTIN(name, half_##name, n, float_rule, true, V)
namespace native {
WHR_SYCL_FAST_MATH(WHR_SYCL_NATIVE)
}
namespace half_precision {
WHR_SYCL_FAST_MATH(WHR_SYCL_HALF)
}

#undef WHR_SYCL_HALF
#undef WHR_SYCL_NATIVE
#undef WHR_SYCL_WITH_QUOTIENT
#undef WHR_SYCL_WITH_INT_OUTPUT
#undef WHR_SYCL_WITH_REAL_OUTPUT
#undef WHR_SYCL_BOTH_FORMS
#undef WHR_SYCL_WITH_INT
#undef WHR_SYCL_PLAIN

} // namespace sycl
