// oneAPI's printf. C's own works in kernels too.
#pragma once

#include <cstdio>

#ifdef __SYCL_DEVICE_ONLY__
extern "C" int whr_sycl_printf(int, ...) noexcept;
#endif

namespace sycl::ext::oneapi::experimental {

template <class Char, class... Args> int printf(const Char *format, Args... args) {
#ifdef __SYCL_DEVICE_ONLY__
  return whr_sycl_printf(0, format, args...);
#else
  // The last argument only keeps a compiler from warning of a format that stands alone.
  return std::printf(format, args..., 0);
#endif
}

} // namespace sycl::ext::oneapi::experimental
