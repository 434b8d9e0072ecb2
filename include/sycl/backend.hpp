// The back ends.
#pragma once

#include <sycl/detail/handle.hpp>

#include <cstring>
#include <ostream>

#define SYCL_BACKEND_OPENCL 1
// Programs take these as leave to include the driver's header.
#if __has_include(<level_zero/ze_api.h>)
#define SYCL_EXT_ONEAPI_BACKEND_LEVEL_ZERO 1
#endif
#if __has_include(<cuda.h>)
#define SYCL_EXT_ONEAPI_BACKEND_CUDA 1
#endif

namespace sycl {

/// Level Zero and CUDA go by the names that existing programs know them by. No platform has
/// those after `ext_wherry_other`, which programs name in comparisons.
enum class backend {
  opencl,
  ext_oneapi_level_zero,
  ext_oneapi_cuda,
  ext_wherry_other,
  ext_oneapi_hip,
  ext_oneapi_native_cpu,
  host,
  all
};

/// Plugins are found at run time, so any of them may be there.
template <backend Backend>
struct is_backend_active : std::bool_constant<Backend <= backend::ext_wherry_other> {};
template <backend Backend>
inline constexpr bool is_backend_active_v = is_backend_active<Backend>::value;

namespace detail {

inline constexpr const char *plugin_names[] = {"opencl", "level_zero", "cuda", "other",
                                               "hip",    "native_cpu", "host", "all"};

inline backend backend_of(const char *plugin) noexcept {
  int i = 0;
  while (i < static_cast<int>(backend::ext_wherry_other) &&
         std::strcmp(plugin, plugin_names[i]) != 0)
    i++;
  return static_cast<backend>(i);
}

/// With no device there is no back end to name.
inline backend backend_of(whr_device *target) noexcept {
  if (!target) return backend::ext_wherry_other;
  return backend_of(describe(whr_device_get_info, target).backend);
}

} // namespace detail

inline std::ostream &operator<<(std::ostream &out, backend which) {
  bool plain = which == backend::opencl || which >= backend::host;
  const char *prefix = plain                                ? ""
                       : which == backend::ext_wherry_other ? "ext_wherry_"
                                                            : "ext_oneapi_";
  return out << prefix << detail::plugin_names[static_cast<int>(which)];
}

} // namespace sycl
