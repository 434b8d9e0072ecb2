// The back ends.
#pragma once

#include <sycl/detail/handle.hpp>

#include <cstring>
#include <ostream>

namespace sycl {

/// Level Zero and CUDA go by the names that existing programs know them by.
enum class backend { opencl, ext_oneapi_level_zero, ext_oneapi_cuda, ext_wherry_other };

namespace detail {

inline constexpr const char *plugin_names[] = {"opencl", "level_zero", "cuda", "other"};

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
  return out << detail::plugin_names[static_cast<int>(which)];
}

} // namespace sycl
