// oneAPI's kernels that are plain functions. They are kernels only in source that is compiled at
// run time, where wherry-c++ reads the annotations.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sycl::detail {

struct function_property {
  enum : int { is_kernel, group_size, sub_group_size } kind;
  /// Laid out as for a kernel attribute.
  struct {
    std::uint64_t count, first, second, third, bits, largest;
  } sizes;
};

template <int Dimensions> constexpr function_property kernel_of() {
  static_assert(Dimensions >= 1 && Dimensions <= 3, "a kernel has 1, 2 or 3 dimensions");
  return {};
}

} // namespace sycl::detail

namespace sycl::ext::oneapi::experimental {

template <int Dimensions>
inline constexpr sycl::detail::function_property nd_range_kernel =
    sycl::detail::kernel_of<Dimensions>();
inline constexpr sycl::detail::function_property single_task_kernel = {};

template <std::size_t First, std::size_t Second = 0, std::size_t Third = 0>
inline constexpr sycl::detail::function_property work_group_size = {
    sycl::detail::function_property::group_size,
    {Third    ? 3U
     : Second ? 2U
              : 1U,
     First, Second, Third, 0, 0}};

template <std::uint32_t Size>
inline constexpr sycl::detail::function_property sub_group_size = {
    sycl::detail::function_property::sub_group_size, {1, Size, 0, 0, 0, Size}};

} // namespace sycl::ext::oneapi::experimental

#ifdef WHR_SYCL_RUN_TIME_SOURCE
#define SYCL_EXT_ONEAPI_FREE_FUNCTION_KERNELS 1
#define SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(...)                                                     \
  [[clang::sycl_external,                                                                          \
    clang::annotate("function property", (__VA_ARGS__).sizes, (__VA_ARGS__).kind)]]
#else
#define SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(...)
#endif
