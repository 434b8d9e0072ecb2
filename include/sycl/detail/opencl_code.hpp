// The OpenCL error behind an exception.
#pragma once

#include <sycl/exception.hpp>

#include <cstdlib>
#include <cstring>

namespace sycl::detail {

/// The plugin ends each name of a code as in "failed with CL_INVALID_VALUE (-30)". 0 for none.
inline int opencl_code(const exception &error) noexcept {
  const char *failure = std::strstr(error.what(), " with ");
  const char *number = failure ? std::strstr(failure, " (-") : nullptr;
  return number ? static_cast<int>(std::strtol(number + 2, nullptr, 10)) : 0;
}

} // namespace sycl::detail
