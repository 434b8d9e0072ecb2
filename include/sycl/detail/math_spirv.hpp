// The scalar math functions on a device. math_host.hpp defines the same names.
#pragma once

#include <sycl/detail/math_table.hpp>
#include <sycl/detail/real_bits.hpp>

#include <cmath>

#define WHR_SYCL_PRIVATE(T) __attribute__((opencl_private)) T *

#define WHR_SYCL_DECLARE_AS(T, name, n)                                                            \
  [[gnu::const]] T __spirv_ocl_##name(WHR_SYCL_PARAMETERS_##n(T)) noexcept;
#define WHR_SYCL_DECLARE(name, n)                                                                  \
  WHR_SYCL_DECLARE_AS(float, name, n) WHR_SYCL_DECLARE_AS(double, name, n)
#define WHR_SYCL_DECLARE_FAST(name, n)                                                             \
  WHR_SYCL_DECLARE_AS(float, native_##name, n) WHR_SYCL_DECLARE_AS(float, half_##name, n)
#define WHR_SYCL_DECLARE_MIXED(T)                                                                  \
  [[gnu::const]] int __spirv_ocl_ilogb(T) noexcept;                                                \
  [[gnu::const]] T __spirv_ocl_ldexp(T, int) noexcept;                                             \
  [[gnu::const]] T __spirv_ocl_pown(T, int) noexcept;                                              \
  [[gnu::const]] T __spirv_ocl_rootn(T, int) noexcept;                                             \
  T __spirv_ocl_modf(T, WHR_SYCL_PRIVATE(T)) noexcept;                                             \
  T __spirv_ocl_sincos(T, WHR_SYCL_PRIVATE(T)) noexcept;                                           \
  T __spirv_ocl_frexp(T, WHR_SYCL_PRIVATE(int)) noexcept;                                          \
  T __spirv_ocl_lgamma_r(T, WHR_SYCL_PRIVATE(int)) noexcept;                                       \
  T __spirv_ocl_remquo(T, T, WHR_SYCL_PRIVATE(int)) noexcept;

WHR_SYCL_C_MATH(WHR_SYCL_DECLARE)
WHR_SYCL_OPENCL_MATH(WHR_SYCL_DECLARE)
WHR_SYCL_HALF_TURN_MATH(WHR_SYCL_DECLARE)
WHR_SYCL_FAST_MATH(WHR_SYCL_DECLARE_FAST)
WHR_SYCL_DECLARE_MIXED(float)
WHR_SYCL_DECLARE_MIXED(double)
[[gnu::const]] std::uint64_t __spirv_ocl_u_mul_hi(std::uint64_t, std::uint64_t) noexcept;

namespace sycl::detail::scalar {

#define WHR_SYCL_DEFINE(name, n)                                                                   \
  template <class T> T name(WHR_SYCL_PARAMETERS_##n(T)) {                                          \
    return __spirv_ocl_##name(WHR_SYCL_ARGUMENTS_##n);                                             \
  }
#define WHR_SYCL_DEFINE_FAST(name, n)                                                              \
  WHR_SYCL_DEFINE(native_##name, n) WHR_SYCL_DEFINE(half_##name, n)
#define WHR_SYCL_DEFINE_WITH_INT(name)                                                             \
  template <class T> T name(T x, int n) { return __spirv_ocl_##name(x, n); }
// The second result always lands in a private variable, which every driver takes.
#define WHR_SYCL_DEFINE_WITH_OUTPUT(name, n, Output)                                               \
  template <class T> T name(WHR_SYCL_PARAMETERS_##n(T), Output &output) {                          \
    Output second;                                                                                 \
    const T first =                                                                                \
        __spirv_ocl_##name(WHR_SYCL_ARGUMENTS_##n, (WHR_SYCL_PRIVATE(Output)) & second);           \
    output = second;                                                                               \
    return first;                                                                                  \
  }

WHR_SYCL_C_MATH(WHR_SYCL_DEFINE)
WHR_SYCL_OPENCL_MATH(WHR_SYCL_DEFINE)
WHR_SYCL_FAST_MATH(WHR_SYCL_DEFINE_FAST)
WHR_SYCL_DEFINE_WITH_INT(ldexp)
WHR_SYCL_DEFINE_WITH_INT(pown)
WHR_SYCL_DEFINE_WITH_INT(rootn)
WHR_SYCL_DEFINE_WITH_OUTPUT(modf, 1, T)
WHR_SYCL_DEFINE_WITH_OUTPUT(sincos, 1, T)
WHR_SYCL_DEFINE_WITH_OUTPUT(frexp, 1, int)
WHR_SYCL_DEFINE_WITH_OUTPUT(lgamma_r, 1, int)
WHR_SYCL_DEFINE_WITH_OUTPUT(remquo, 2, int)

template <class T> T with_zero_like(T sign, T value) {
  return value == 0 ? copysign(value, sign) : value;
}
template <class T> T atanpi(T x) { return with_zero_like(x, __spirv_ocl_atanpi(x)); }
template <class T> T cospi(T x) { return with_zero_like(T{1}, __spirv_ocl_cospi(x)); }
template <class T> T sinpi(T x) { return with_zero_like(x, __spirv_ocl_sinpi(x)); }
template <class T> T tanpi(T x) {
  const bool odd = fabs(x - 2 * trunc(x / 2)) == 1;
  return with_zero_like(odd ? -x : x, __spirv_ocl_tanpi(x));
}

/// Each driver has its own values for the two special cases; a program knows only the host's.
template <class T> int ilogb(T x) {
  return isnan(x) ? FP_ILOGBNAN : magnitude(x) == 0 ? FP_ILOGB0 : __spirv_ocl_ilogb(x);
}

inline std::uint64_t high_product(std::uint64_t x, std::uint64_t y) {
  return __spirv_ocl_u_mul_hi(x, y);
}

} // namespace sycl::detail::scalar

#undef WHR_SYCL_DEFINE_WITH_OUTPUT
#undef WHR_SYCL_DEFINE_WITH_INT
#undef WHR_SYCL_DEFINE_FAST
#undef WHR_SYCL_DEFINE
#undef WHR_SYCL_DECLARE_MIXED
#undef WHR_SYCL_DECLARE_FAST
#undef WHR_SYCL_DECLARE
#undef WHR_SYCL_DECLARE_AS
#undef WHR_SYCL_PRIVATE
