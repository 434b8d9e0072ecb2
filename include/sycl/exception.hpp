// Errors: their codes, the exception that carries one, and the list that an async handler gets.
#pragma once

#include <sycl/detail/config.hpp>
#include <sycl/detail/ref_ptr.hpp>
#include <wherry/status.h>

#include <cstddef>
#include <exception>
#include <functional>
#include <stdexcept>
#include <string>
#include <system_error>
#include <type_traits>
#include <vector>

namespace sycl {

class context;

namespace detail {
class async_errors;
} // namespace detail

enum class errc : int {
  success = 0,
  runtime,
  kernel,
  accessor,
  nd_range,
  event,
  kernel_argument,
  build,
  invalid,
  memory_allocation,
  platform,
  profiling,
  feature_not_supported,
  kernel_not_supported,
  backend_mismatch
};

} // namespace sycl

template <> struct std::is_error_code_enum<sycl::errc> : std::true_type {};

namespace sycl {
namespace detail {

class error_category final : public std::error_category {
public:
  const char *name() const noexcept override { return "sycl"; }
  std::string message(int code) const override {
    constexpr const char *texts[] = {"success",
                                     "runtime error",
                                     "kernel error",
                                     "accessor error",
                                     "invalid nd_range",
                                     "event error",
                                     "invalid kernel argument",
                                     "build failed",
                                     "invalid use",
                                     "allocation failed",
                                     "platform error",
                                     "no profiling information",
                                     "feature not supported",
                                     "kernel not supported",
                                     "back end mismatch"};
    bool known = code >= 0 && code <= static_cast<int>(errc::backend_mismatch);
    return known ? texts[code] : "unknown error";
  }
};

} // namespace detail

// Categories compare by address, so all libraries of a process must share this one.
// g++ would give an inline function's variable a binding that keeps its library loaded for ever.
#ifdef __clang__
#define WHR_SYCL_ONE_COPY __attribute__((visibility("default"), noinline)) inline
#else
#define WHR_SYCL_ONE_COPY __attribute__((visibility("default"), weak))
#endif
WHR_SYCL_ONE_COPY const std::error_category &sycl_category() noexcept {
  static const detail::error_category category;
  return category;
}
#undef WHR_SYCL_ONE_COPY

inline std::error_code make_error_code(errc code) noexcept {
  return {static_cast<int>(code), sycl_category()};
}

class __attribute__((visibility("default"))) exception : public virtual std::exception {
public:
  exception(std::error_code ec, const std::string &what_arg) : code_(ec), what_(what_arg) {}
  exception(std::error_code ec, const char *what_arg)
      : code_(ec), what_(what_arg ? what_arg : "") {}
  exception(std::error_code ec) : exception(ec, ec.message()) {}
  exception(int ev, const std::error_category &category, const std::string &what_arg)
      : exception({ev, category}, what_arg) {}
  exception(int ev, const std::error_category &category, const char *what_arg)
      : exception({ev, category}, what_arg) {}
  exception(int ev, const std::error_category &category)
      : exception(std::error_code(ev, category)) {}

  // These and get_context are defined in context.hpp.
  exception(context ctx, std::error_code ec, const std::string &what_arg);
  exception(context ctx, std::error_code ec, const char *what_arg);
  exception(context ctx, std::error_code ec);
  exception(context ctx, int ev, const std::error_category &category, const std::string &what_arg);
  exception(context ctx, int ev, const std::error_category &category, const char *what_arg);
  exception(context ctx, int ev, const std::error_category &category);

  const std::error_code &code() const noexcept { return code_; }
  const std::error_category &category() const noexcept { return code_.category(); }
  const char *what() const noexcept override { return what_.what(); }
  bool has_context() const noexcept { return static_cast<bool>(context_); }
  context get_context() const;

private:
  std::error_code code_;
  std::runtime_error what_;                  ///< a string whose copy cannot throw
  detail::ref_ptr<detail::counted> context_; ///< a `held_context`
};

class exception_list {
public:
  using value_type = std::exception_ptr;
  using reference = value_type &;
  using const_reference = const value_type &;
  using size_type = std::size_t;
  using iterator = std::vector<std::exception_ptr>::const_iterator;
  using const_iterator = iterator;

  size_type size() const { return errors_.size(); }
  iterator begin() const { return errors_.begin(); }
  iterator end() const { return errors_.end(); }

private:
  friend class detail::async_errors;
  std::vector<std::exception_ptr> errors_;
};

using async_handler = std::function<void(exception_list)>;

namespace detail {

constexpr errc to_errc(whr_status status) {
  switch (status) {
  case WHR_OK: return errc::success;
  case WHR_ERROR_INVALID_VALUE:
  case WHR_ERROR_INVALID_HANDLE:
  case WHR_ERROR_INVALID_POINTER:
  case WHR_ERROR_INVALID_IMAGE:
  case WHR_ERROR_RECORDING:
  case WHR_ERROR_DEADLOCK:
  case WHR_ERROR_INVALID_SETTING: return errc::invalid;
  case WHR_ERROR_INVALID_ARGUMENT: return errc::kernel_argument;
  case WHR_ERROR_INVALID_RANGE: return errc::nd_range;
  case WHR_ERROR_NO_KERNEL:
  case WHR_ERROR_AMBIGUOUS_KERNEL: return errc::kernel;
  case WHR_ERROR_NO_VARIANT: return errc::kernel_not_supported;
  case WHR_ERROR_UNSUPPORTED: return errc::feature_not_supported;
  case WHR_ERROR_LINK:
  case WHR_ERROR_BUILD: return errc::build;
  case WHR_ERROR_OUT_OF_HOST_MEMORY:
  case WHR_ERROR_OUT_OF_DEVICE_MEMORY: return errc::memory_allocation;
  default: return errc::runtime;
  }
}

/// Set by old_exceptions.hpp. Each library has its own, since another's may be unloaded.
WHR_SYCL_HIDDEN inline void (*raise_subclass)(errc code, const char *cause);

[[noreturn, gnu::cold, gnu::noinline]] inline void raise(errc code, const char *cause) {
  if (raise_subclass) raise_subclass(code, cause);
  throw exception(code, cause);
}

[[noreturn, gnu::cold]] inline void raise(errc code, const std::string &cause) {
  raise(code, cause.c_str());
}

/// Throws the failure of a call to the C API, if it is one.
inline void check(whr_status status) {
  if (status != WHR_OK) raise(to_errc(status), whr_last_error());
}

/// For a wait, whose other failures are asynchronous: throws if it was refused.
inline void check_refusal(whr_status status) {
  if (status == WHR_ERROR_RECORDING || status == WHR_ERROR_FORKED || status == WHR_ERROR_DEADLOCK)
    check(status);
}

} // namespace detail
} // namespace sycl
