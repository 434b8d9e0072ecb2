// The math functions whose arguments and result all have one type, as X(name, arguments).
#pragma once

// clang-format off

/// Those that C has too, under the same name and with the same meaning.
#define WHR_SYCL_C_MATH(X) WHR_SYCL_WIDENING_C_MATH(X) X(fma, 3) X(nextafter, 2)

/// Of those, the ones that can be worked out in a wider type.
#define WHR_SYCL_WIDENING_C_MATH(X) \
  X(acos, 1) X(acosh, 1) X(asin, 1) X(asinh, 1) X(atan, 1) X(atan2, 2) X(atanh, 1) X(cbrt, 1) \
  X(ceil, 1) X(copysign, 2) X(cos, 1) X(cosh, 1) X(erf, 1) X(erfc, 1) X(exp, 1) X(exp10, 1) \
  X(exp2, 1) X(expm1, 1) X(fabs, 1) X(fdim, 2) X(floor, 1) X(fmax, 2) X(fmin, 2) \
  X(fmod, 2) X(hypot, 2) X(lgamma, 1) X(log, 1) X(log10, 1) X(log1p, 1) X(log2, 1) X(logb, 1) \
  X(pow, 2) X(remainder, 2) X(rint, 1) X(round, 1) X(sin, 1) X(sinh, 1) \
  X(sqrt, 1) X(tan, 1) X(tanh, 1) X(tgamma, 1) X(trunc, 1)

/// Those that come from OpenCL.
#define WHR_SYCL_OPENCL_MATH(X) \
  X(acospi, 1) X(asinpi, 1) X(atan2pi, 2) X(mad, 3) X(maxmag, 2) X(minmag, 2) X(powr, 2) \
  X(rsqrt, 1)

/// More from OpenCL, whose zeros PoCL gives the wrong sign.
#define WHR_SYCL_HALF_TURN_MATH(X) X(atanpi, 1) X(cospi, 1) X(sinpi, 1) X(tanpi, 1)

/// Those of sycl::native and sycl::half_precision, for float only.
#define WHR_SYCL_FAST_MATH(X) \
  X(cos, 1) X(divide, 2) X(exp, 1) X(exp10, 1) X(exp2, 1) X(log, 1) X(log10, 1) X(log2, 1) \
  X(powr, 2) X(recip, 1) X(rsqrt, 1) X(sin, 1) X(sqrt, 1) X(tan, 1)

// clang-format on

#define WHR_SYCL_PARAMETERS_1(T) T x
#define WHR_SYCL_PARAMETERS_2(T) T x, T y
#define WHR_SYCL_PARAMETERS_3(T) T x, T y, T z
#define WHR_SYCL_ARGUMENTS_1 x
#define WHR_SYCL_ARGUMENTS_2 x, y
#define WHR_SYCL_ARGUMENTS_3 x, y, z
