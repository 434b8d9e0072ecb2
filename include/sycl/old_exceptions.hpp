// SYCL 1.2.1's subclasses of `exception`. Only <CL/sycl.hpp> includes them: `runtime_error` would
// clash with the standard library's in programs that use both namespaces.
#pragma once

#include <sycl/detail/opencl_code.hpp>

#include <string>

namespace sycl {

namespace detail {
class __attribute__((visibility("default"))) old_error : public exception {
public:
  using exception::exception;
  int get_cl_code() const noexcept { return opencl_code(*this); }
};
} // namespace detail

// Each class, its base, and the code that it is thrown for.
#define WHR_SYCL_OLD_EXCEPTIONS(X)                                                                 \
  X(runtime_error, detail::old_error, runtime)                                                     \
  X(kernel_error, runtime_error, kernel)                                                           \
  X(accessor_error, runtime_error, accessor)                                                       \
  X(nd_range_error, runtime_error, nd_range)                                                       \
  X(event_error, runtime_error, event)                                                             \
  X(invalid_parameter_error, runtime_error, kernel_argument)                                       \
  X(compile_program_error, device_error, build)                                                    \
  X(invalid_object_error, device_error, invalid)                                                   \
  X(memory_allocation_error, device_error, memory_allocation)                                      \
  X(platform_error, device_error, platform)                                                        \
  X(profiling_error, device_error, profiling)                                                      \
  X(feature_not_supported, device_error, feature_not_supported)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define WHR_SYCL_DECLARE(Class, Base, usual)                                                       \
  class __attribute__((visibility("default"))) Class : public Base {                               \
  public:                                                                                          \
    using base = Base;                                                                             \
    using base::base;                                                                              \
    Class() : Base(errc::usual) {}                                                                 \
    explicit Class(const std::string &cause, int = 0) : Base(errc::usual, cause) {}                \
  };
WHR_SYCL_DECLARE(device_error, detail::old_error, invalid)
WHR_SYCL_DECLARE(link_program_error, device_error, build)
WHR_SYCL_OLD_EXCEPTIONS(WHR_SYCL_DECLARE)
#undef WHR_SYCL_DECLARE

namespace detail {

[[gnu::cold]] inline void raise_old(errc code, const char *cause) {
#define WHR_SYCL_THROW(Class, Base, usual)                                                         \
  if (code == errc::usual) throw Class(code, cause);
  WHR_SYCL_OLD_EXCEPTIONS(WHR_SYCL_THROW)
#undef WHR_SYCL_THROW
}
// NOLINTEND(bugprone-macro-parentheses)

WHR_SYCL_HIDDEN inline const bool raises_old = (raise_subclass = raise_old, true);

} // namespace detail

#undef WHR_SYCL_OLD_EXCEPTIONS

} // namespace sycl
