// The scalar math functions on the host, with OpenCL's results for special values.
#pragma once

#include <sycl/detail/math_table.hpp>
#include <sycl/detail/real_bits.hpp>

#include <cmath>

namespace sycl::detail::scalar {

#define WHR_SYCL_FROM_C(name, ...)                                                                 \
  if constexpr (std::is_same_v<T, float>)                                                          \
    return ::name##f(__VA_ARGS__);                                                                 \
  else                                                                                             \
    return ::name(__VA_ARGS__);
#define WHR_SYCL_DEFINE(name, n)                                                                   \
  template <class T> T name(WHR_SYCL_PARAMETERS_##n(T)) {                                          \
    WHR_SYCL_FROM_C(name, WHR_SYCL_ARGUMENTS_##n)                                                  \
  }
WHR_SYCL_C_MATH(WHR_SYCL_DEFINE)
#undef WHR_SYCL_DEFINE
#undef WHR_SYCL_FROM_C

template <class T> int ilogb(T x) { return std::ilogb(x); }
template <class T> T ldexp(T x, int n) { return std::ldexp(x, n); }
template <class T> T frexp(T x, int &exponent) { return std::frexp(x, &exponent); }
template <class T> T modf(T x, T &whole) { return std::modf(x, &whole); }

// What C lacks is worked out in long double, so that only the last rounding shows.
inline constexpr long double pi = 3.141592653589793238462643383279502884L;

template <class T> T acospi(T x) { return static_cast<T>(::acosl(x) / pi); }
template <class T> T asinpi(T x) { return static_cast<T>(::asinl(x) / pi); }
template <class T> T atanpi(T x) { return static_cast<T>(::atanl(x) / pi); }
template <class T> T atan2pi(T y, T x) { return static_cast<T>(::atan2l(y, x) / pi); }
template <class T> T pown(T x, int n) { return static_cast<T>(::powl(x, n)); }
template <class T> T rsqrt(T x) { return 1 / sqrt(x); }
template <class T> T mad(T x, T y, T z) { return x * y + z; }
template <class T> T maxmag(T x, T y) {
  return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);
}
template <class T> T minmag(T x, T y) {
  return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);
}

template <class T> T sinpi(T x) {
  T turn = remainder(x, T{2});
  if (fabs(turn) > T{0.5}) turn = copysign(T{1}, turn) - turn;
  return turn == 0 ? copysign(T{0}, x) : static_cast<T>(::sinl(pi * turn));
}
template <class T> T cospi(T x) {
  return static_cast<T>(::sinl(pi * (0.5L - fabs(remainder(x, T{2})))));
}
template <class T> T tanpi(T x) { return sinpi(x) / cospi(x); }

template <class T> T powr(T x, T y) {
  if (x < 0 || isnan(x) || isnan(y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y)))
    return nan<T>(0);
  return pow(fabs(x), y);
}

template <class T> T rootn(T x, int n) {
  const bool odd = n % 2 != 0;
  if (n == 0 || (x < 0 && !odd)) return nan<T>(0);
  const T root = static_cast<T>(::powl(fabs(x), 1.0L / n));
  return odd ? copysign(root, x) : root;
}

template <class T> T sincos(T x, T &cosine) {
  cosine = cos(x);
  return sin(x);
}

template <class T> T lgamma_r(T x, int &sign) { return static_cast<T>(::lgamma_r(x, &sign)); }

/// OpenCL promises seven bits of the quotient, and C only three.
template <class T> T remquo(T x, T y, int &quotient) {
  const T rest = remainder(x, y);
  quotient = 0;
  if (isnan(rest) || isinf(y)) return rest;
  const long double divisor = fabs(y), part = ::fmodl(fabs(x), 128 * divisor);
  quotient = static_cast<int>(::roundl((part - ::remainderl(part, divisor)) / divisor)) % 128;
  if (signbit(x) != signbit(y)) quotient = -quotient;
  return rest;
}

template <class T> T divide(T x, T y) { return x / y; }
template <class T> T recip(T x) { return 1 / x; }

#define WHR_SYCL_DEFINE_AS(fast, name, n)                                                          \
  template <class T> T fast(WHR_SYCL_PARAMETERS_##n(T)) { return name(WHR_SYCL_ARGUMENTS_##n); }
#define WHR_SYCL_DEFINE(name, n)                                                                   \
  WHR_SYCL_DEFINE_AS(native_##name, name, n) WHR_SYCL_DEFINE_AS(half_##name, name, n)
WHR_SYCL_FAST_MATH(WHR_SYCL_DEFINE)
#undef WHR_SYCL_DEFINE
#undef WHR_SYCL_DEFINE_AS

inline std::uint64_t high_product(std::uint64_t x, std::uint64_t y) {
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(x) * y >> 64);
}

} // namespace sycl::detail::scalar
