// What a device must know of oneAPI's kernel_compiler extension.
#pragma once

#include <wherry/source.h>

namespace sycl::ext::oneapi::experimental {

enum class source_language : int {
  opencl = WHR_LANGUAGE_OPENCL_C,
  spirv = WHR_LANGUAGE_SPIRV,
  sycl = WHR_LANGUAGE_SYCL
};

struct cl_version {
  unsigned major : 10;
  unsigned minor : 10;
  unsigned patch : 12;
};

inline constexpr cl_version opencl_c_1_0 = {1, 0, 0};
inline constexpr cl_version opencl_c_1_1 = {1, 1, 0};
inline constexpr cl_version opencl_c_1_2 = {1, 2, 0};
inline constexpr cl_version opencl_c_2_0 = {2, 0, 0};
inline constexpr cl_version opencl_c_3_0 = {3, 0, 0};

} // namespace sycl::ext::oneapi::experimental
