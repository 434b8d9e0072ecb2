// The math functions, and their faster forms in sycl::native and sycl::half_precision.
#pragma once

#include <sycl/detail/elementwise.hpp>

namespace sycl {
namespace detail {
namespace scalar {

template <class T> T fract(T x, T &whole) {
  using W = wide_t<T>;
  const W below = floor<W>(x),
          below_one = 1 - static_cast<W>(std::numeric_limits<T>::epsilon()) / 2;
  whole = below;
  if (isnan(x)) return x;
  if (x == 0 || isinf(x)) return copysign<W>(0, x);
  return fmin<W>(x - below, below_one);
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

template <class V, class Pointer>
using if_int_output = only_if<std::is_same_v<typename output<Pointer>::type, ints_t<V>>>;

} // namespace detail

#define WHR_SYCL_PLAIN(name, n)                                                                    \
  WHR_SYCL_BUILTIN(name, name, n, converting_rule, detail::is_real<T>, V)
#define WHR_SYCL_WITH_INT(name)                                                                    \
  template <class X, class N, class V = detail::real_call_t<X>,                                    \
            detail::only_if<detail::fits<detail::ints_t<V>, N>> = 0>                               \
  V name(X x, N n) {                                                                               \
    return detail::each_lane<&detail::scalar::name<detail::work_t<V>>>::template apply<V>(x, n);   \
  }
#define WHR_SYCL_WITH_REAL_OUTPUT(name, Work)                                                      \
  template <class X, class Pointer, class V = typename detail::output<Pointer>::type,              \
            detail::only_if<std::is_same_v<V, detail::real_call_t<V>> && detail::fits<V, X>> = 0>  \
  V name(X x, Pointer output) {                                                                    \
    return detail::with_output<&detail::scalar::name<detail::Work<V>>, V>(output, x);              \
  }
#define WHR_SYCL_WITH_INT_OUTPUT(name)                                                             \
  template <class X, class Pointer, class V = detail::real_call_t<X>,                              \
            detail::if_int_output<V, Pointer> = 0>                                                 \
  V name(X x, Pointer output) {                                                                    \
    return detail::with_output<&detail::scalar::name<detail::work_t<V>>, V>(output, x);            \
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
WHR_SYCL_WITH_REAL_OUTPUT(fract, element_t)
WHR_SYCL_WITH_REAL_OUTPUT(modf, work_t)
WHR_SYCL_WITH_REAL_OUTPUT(sincos, work_t)
WHR_SYCL_WITH_INT_OUTPUT(frexp)
WHR_SYCL_WITH_INT_OUTPUT(lgamma_r)

template <class X, class Y, class Pointer, class V = detail::real_call_t<X, Y>,
          detail::if_int_output<V, Pointer> = 0>
V remquo(X x, Y y, Pointer quotient) {
  return detail::with_output<&detail::scalar::remquo<detail::work_t<V>>, V>(quotient, x, y);
}

template <class Code, class U = detail::element_t<Code>,
          detail::only_if<std::is_unsigned_v<U> && (sizeof(U) > 1)> = 0,
          class T = std::conditional_t<sizeof(U) == 2, half,
                                       std::conditional_t<sizeof(U) == 4, float, double>>>
detail::reshape_t<Code, T> nan(Code code) {
  return detail::each_lane<&detail::scalar::nan<T>>::template apply<detail::reshape_t<Code, T>>(
      code);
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
#undef WHR_SYCL_WITH_INT_OUTPUT
#undef WHR_SYCL_WITH_REAL_OUTPUT
#undef WHR_SYCL_WITH_INT
#undef WHR_SYCL_PLAIN

} // namespace sycl
