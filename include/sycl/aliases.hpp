// The short names of scalar and vector types.
#pragma once

#include <sycl/marray.hpp>
#include <sycl/vec.hpp>

namespace sycl {

using byte WHR_SYCL_DEPRECATED("use std::byte") = std::uint8_t;

// SYCL 1.2.1. Where the C library has such a name too, it is the same type.
using schar = signed char;
using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned int;
using ulong = unsigned long;
using longlong = long long;
using ulonglong = unsigned long long;

// NOLINTBEGIN(bugprone-macro-parentheses): `kind` is a template
#define WHR_SYCL_SIZES(name, kind, T)                                                              \
  using name##2 = kind<T, 2>;                                                                      \
  using name##3 = kind<T, 3>;                                                                      \
  using name##4 = kind<T, 4>;                                                                      \
  using name##8 = kind<T, 8>;                                                                      \
  using name##16 = kind<T, 16>;
// NOLINTEND(bugprone-macro-parentheses)
#define WHR_SYCL_VECTORS(name, T) WHR_SYCL_SIZES(name, vec, T)
#define WHR_SYCL_OPENCL_TYPE(name, T)                                                              \
  namespace opencl {                                                                               \
  using cl_##name = T;                                                                             \
  }                                                                                                \
  using opencl::cl_##name;                                                                         \
  WHR_SYCL_VECTORS(cl_##name, T)                                                                   \
  WHR_SYCL_VECTORS(name, T)                                                                        \
  WHR_SYCL_SIZES(m##name, marray, T)

WHR_SYCL_OPENCL_TYPE(char, std::int8_t)
WHR_SYCL_OPENCL_TYPE(uchar, std::uint8_t)
WHR_SYCL_OPENCL_TYPE(short, std::int16_t)
WHR_SYCL_OPENCL_TYPE(ushort, std::uint16_t)
WHR_SYCL_OPENCL_TYPE(int, std::int32_t)
WHR_SYCL_OPENCL_TYPE(uint, std::uint32_t)
WHR_SYCL_OPENCL_TYPE(long, std::int64_t)
WHR_SYCL_OPENCL_TYPE(ulong, std::uint64_t)
WHR_SYCL_OPENCL_TYPE(half, half)
WHR_SYCL_OPENCL_TYPE(float, float)
WHR_SYCL_OPENCL_TYPE(double, double)
WHR_SYCL_SIZES(mbool, marray, bool)
WHR_SYCL_VECTORS(schar, schar)
WHR_SYCL_VECTORS(longlong, longlong)
WHR_SYCL_VECTORS(ulonglong, ulonglong)

#undef WHR_SYCL_OPENCL_TYPE
#undef WHR_SYCL_VECTORS
#undef WHR_SYCL_SIZES

namespace opencl {
using cl_bool = bool;
}
using opencl::cl_bool;

} // namespace sycl
