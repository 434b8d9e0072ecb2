// The C library's math functions for device code, where <cmath> ends up. Clang turns some calls
// into LLVM intrinsics instead; wherry-c++ sees to those.
#pragma once

#include <sycl/detail/math_spirv.hpp>

#include <climits>
#include <cstdlib>

namespace sycl::detail::libm {

// Inline, so that a module holds only those that it calls, and no double that it did not ask for.
// Only the symbol is C's, since some programs define a fmaxf or a round of their own.
#define WHR_SYCL_LIBM(Result, name, parameters, ...)                                               \
  inline Result name parameters noexcept __asm__(#name);                                           \
  inline Result name parameters noexcept { return __VA_ARGS__; }
#define WHR_SYCL_SAME(name, n)                                                                     \
  WHR_SYCL_LIBM(float, name##f, (WHR_SYCL_PARAMETERS_##n(float)),                                  \
                scalar::name(WHR_SYCL_ARGUMENTS_##n))                                              \
  WHR_SYCL_LIBM(double, name, (WHR_SYCL_PARAMETERS_##n(double)),                                   \
                scalar::name(WHR_SYCL_ARGUMENTS_##n))
#define WHR_SYCL_OTHERS(T, f)                                                                      \
  WHR_SYCL_LIBM(T, frexp##f, (T x, int *exponent), scalar::frexp(x, *exponent))                    \
  WHR_SYCL_LIBM(int, ilogb##f, (T x), scalar::ilogb(x))                                            \
  WHR_SYCL_LIBM(T, ldexp##f, (T x, int n), scalar::ldexp(x, n))                                    \
  WHR_SYCL_LIBM(T, lgamma##f##_r, (T x, int *sign), scalar::lgamma_r(x, *sign))                    \
  WHR_SYCL_LIBM(long long, llrint##f, (T x), static_cast<long long>(scalar::rint(x)))              \
  WHR_SYCL_LIBM(long long, llround##f, (T x), static_cast<long long>(scalar::round(x)))            \
  WHR_SYCL_LIBM(long, lrint##f, (T x), static_cast<long>(scalar::rint(x)))                         \
  WHR_SYCL_LIBM(long, lround##f, (T x), static_cast<long>(scalar::round(x)))                       \
  WHR_SYCL_LIBM(T, modf##f, (T x, T * whole), scalar::modf(x, *whole))                             \
  WHR_SYCL_LIBM(T, nan##f, (const char *), scalar::nan<T>(0))                                      \
  WHR_SYCL_LIBM(T, nearbyint##f, (T x), scalar::rint(x))                                           \
  WHR_SYCL_LIBM(T, remquo##f, (T x, T y, int *quotient), scalar::remquo(x, y, *quotient))          \
  WHR_SYCL_LIBM(                                                                                   \
      T, scalbln##f, (T x, long n),                                                                \
      scalar::ldexp(x, n<INT_MIN ? INT_MIN : n> INT_MAX ? INT_MAX : static_cast<int>(n)))          \
  WHR_SYCL_LIBM(T, scalbn##f, (T x, int n), scalar::ldexp(x, n))                                   \
  WHR_SYCL_LIBM(void, sincos##f, (T x, T * sine, T * cosine),                                      \
                void(*sine = scalar::sincos(x, *cosine)))

WHR_SYCL_C_MATH(WHR_SYCL_SAME)
WHR_SYCL_OTHERS(float, f)
WHR_SYCL_OTHERS(double, )
WHR_SYCL_LIBM(div_t, div, (int x, int y), {x / y, x % y})
WHR_SYCL_LIBM(ldiv_t, ldiv, (long x, long y), {x / y, x % y})
WHR_SYCL_LIBM(lldiv_t, lldiv, (long long x, long long y), {x / y, x % y})

#undef WHR_SYCL_OTHERS
#undef WHR_SYCL_SAME
#undef WHR_SYCL_LIBM

} // namespace sycl::detail::libm
