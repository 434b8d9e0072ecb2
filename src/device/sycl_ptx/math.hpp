// OpenCL's math functions: libdevice's where C has them too, and the rest on top of those.
#pragma once

#include "items.hpp"

#include <sycl/detail/math_table.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists
#define FORWARD(Result, name, symbol, parameters, ...)                                             \
  extern "C" Result __nv_##symbol parameters;                                                      \
  Result __spirv_ocl_##name parameters { return __nv_##symbol(__VA_ARGS__); }
#define SAME_AS(T, name, symbol, n)                                                                \
  FORWARD(T, name, symbol, (WHR_SYCL_PARAMETERS_##n(T)), WHR_SYCL_ARGUMENTS_##n)
#define SAME(name, n) SAME_AS(float, name, name##f, n) SAME_AS(double, name, name, n)
#define MIXED(T, f)                                                                                \
  FORWARD(int, ilogb, ilogb##f, (T x), x)                                                          \
  FORWARD(T, ldexp, ldexp##f, (T x, int n), x, n)                                                  \
  FORWARD(T, modf, modf##f, (T x, T * whole), x, whole)                                            \
  FORWARD(T, frexp, frexp##f, (T x, int *exponent), x, exponent)                                   \
  extern "C" void __nv_sincos##f(T, T *, T *);                                                     \
  T __spirv_ocl_sincos(T x, T *cosine) {                                                           \
    __nv_sincos##f(x, &x, cosine);                                                                 \
    return x;                                                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

// libdevice's overflows at the largest double, however small the other side is.
extern "C" double __nv_hypot(double, double);
extern "C" double whr_ptx_hypot(double x, double y) {
  const double a = __builtin_fabs(x), b = __builtin_fabs(y), negligible = 0x1p-27;
  return b < a * negligible ? a : a < b * negligible ? b : __nv_hypot(x, y);
}
#define __nv_hypot whr_ptx_hypot

WHR_SYCL_C_MATH(SAME)
SAME(rsqrt, 1)
SAME(cospi, 1)
SAME(sinpi, 1)
MIXED(float, f)
MIXED(double, )
FORWARD(u64, u_mul_hi, umul64hi, (u64 x, u64 y), x, y)

#define CL(name) __spirv_ocl_##name

namespace {

template <class T> constexpr T pi = static_cast<T>(3.14159265358979323846);
template <class T> constexpr T not_a_number = static_cast<T>(__builtin_nan(""));
template <class T> T magnitude(T x) { return __builtin_elementwise_abs(x); }

template <class T> T acospi(T x) { return CL(acos)(x) / pi<T>; }
template <class T> T asinpi(T x) { return CL(asin)(x) / pi<T>; }
template <class T> T atanpi(T x) { return CL(atan)(x) / pi<T>; }
template <class T> T atan2pi(T x, T y) { return CL(atan2)(x, y) / pi<T>; }
// The sum makes a zero positive, so the sine gives a pole its sign.
template <class T> T tanpi(T x) { return CL(sinpi)(x) / (CL(cospi)(x) + 0); }
template <class T> T mad(T x, T y, T z) { return __builtin_elementwise_fma(x, y, z); }

template <class T> T maxmag(T x, T y) {
  return magnitude(x) > magnitude(y) ? x : magnitude(y) > magnitude(x) ? y : CL(fmax)(x, y);
}
template <class T> T minmag(T x, T y) {
  return magnitude(x) < magnitude(y) ? x : magnitude(y) < magnitude(x) ? y : CL(fmin)(x, y);
}

template <class T> T powr(T x, T y) {
  bool undefined = !(x >= 0) || __builtin_isnan(y) || (x == 1 && __builtin_isinf(y)) ||
                   (y == 0 && (x == 0 || __builtin_isinf(x)));
  return undefined ? not_a_number<T> : CL(pow)(magnitude(x), y);
}

template <class T> T pown(T x, int n) {
  constexpr int exact = 1 << 24;
  if (-exact <= n && n <= exact) return CL(pow)(x, static_cast<T>(n));
  return static_cast<T>(CL(pow)(double{x}, static_cast<double>(n)));
}

// The logarithm makes up for what rounding takes from 1 / n.
template <class T> T rootn(T x, int n) {
  if (!n || (x < 0 && !(n & 1))) return not_a_number<T>;
  const T degree = static_cast<T>(n), power = 1 / degree;
  T root = CL(pow)(magnitude(x), power);
  if (root != 0 && __builtin_isfinite(root))
    root = mad(root, mad(-power, degree, T{1}) * power * CL(log)(magnitude(x)), root);
  return n & 1 ? CL(copysign)(root, x) : root;
}

template <class T> T lgamma_r(T x, int *sign) {
  const T below = CL(floor)(x);
  *sign = x > 0 ? 1 : !(x > below) ? 0 : CL(floor)(below / 2) * 2 == below ? 1 : -1;
  return CL(lgamma)(x);
}

// libdevice's has three bits of the quotient, and OpenCL's seven.
template <class T> T remquo(T x, T y, int *quotient) {
  const T unit = magnitude(y), low = CL(fmod)(magnitude(x), 128 * unit);
  const T rest = CL(remainder)(low, unit), times = CL(rint)(low / unit - rest / unit);
  const int bits = __builtin_isnan(times) ? 0 : static_cast<int>(times) & 127;
  *quotient = __builtin_signbit(x) == __builtin_signbit(y) ? bits : -bits;
  return __builtin_signbit(x) ? -rest : rest;
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define OWN_AS(T, name, n)                                                                         \
  T __spirv_ocl_##name(WHR_SYCL_PARAMETERS_##n(T)) { return name(WHR_SYCL_ARGUMENTS_##n); }
// clang-format off
#define OWN(T)                                                                                     \
  OWN_AS(T, acospi, 1) OWN_AS(T, asinpi, 1) OWN_AS(T, atanpi, 1) OWN_AS(T, atan2pi, 2)             \
  OWN_AS(T, tanpi, 1) OWN_AS(T, mad, 3) OWN_AS(T, maxmag, 2) OWN_AS(T, minmag, 2)                  \
  OWN_AS(T, powr, 2)                                                                               \
  T __spirv_ocl_pown(T x, int n) { return pown(x, n); }                                            \
  T __spirv_ocl_rootn(T x, int n) { return rootn(x, n); }                                          \
  T __spirv_ocl_lgamma_r(T x, int *sign) { return lgamma_r(x, sign); }                             \
  T __spirv_ocl_remquo(T x, T y, int *quotient) { return remquo(x, y, quotient); }
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
OWN(float)
OWN(double)

#define NATIVE(name) SAME_AS(float, native_##name, fast_##name##f, 1)
NATIVE(cos)
NATIVE(exp)
NATIVE(exp10)
NATIVE(log)
NATIVE(log10)
NATIVE(log2)
NATIVE(sin)
NATIVE(tan)
SAME_AS(float, native_divide, fast_fdividef, 2)
SAME_AS(float, native_powr, fast_powf, 2)
float __spirv_ocl_native_exp2(float x) { return CL(exp2)(x); }
float __spirv_ocl_native_recip(float x) { return __nvvm_rcp_approx_ftz_f(x); }
float __spirv_ocl_native_rsqrt(float x) { return __nvvm_rsqrt_approx_ftz_f(x); }
float __spirv_ocl_native_sqrt(float x) { return __nvvm_sqrt_approx_ftz_f(x); }

// The hardware's approximations miss half precision's bounds far from zero.
static float CL(divide)(float x, float y) { return x / y; }
static float CL(recip)(float x) { return 1 / x; }
#define HALF(name, n)                                                                              \
  float __spirv_ocl_half_##name(WHR_SYCL_PARAMETERS_##n(float)) {                                  \
    return __spirv_ocl_##name(WHR_SYCL_ARGUMENTS_##n);                                             \
  }
WHR_SYCL_FAST_MATH(HALF)
