// The drivers' types for SYCL's objects. They are pointers to structs that need no definition, so
// no driver's header is read, and a program may include those before or after this one.
#pragma once

#include <sycl/backend.hpp>
#include <sycl/detail/accessor_fwd.hpp>
#include <sycl/detail/bundle_fwd.hpp>

#include <cstdint>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier): the drivers' own names
struct _cl_platform_id;
struct _cl_device_id;
struct _cl_context;
struct _cl_command_queue;
struct _cl_event;
struct _cl_mem;
struct _cl_program;
struct _cl_kernel;
struct _ze_driver_handle_t;
struct _ze_device_handle_t;
struct _ze_context_handle_t;
struct _ze_event_handle_t;
struct _ze_module_handle_t;
struct _ze_kernel_handle_t;
// NOLINTEND(bugprone-reserved-identifier)
struct CUctx_st;
struct CUstream_st;
struct CUevent_st;
struct CUmod_st;
struct CUfunc_st;

namespace sycl {
namespace detail {

/// Stands for every buffer, or every kernel bundle.
struct any_buffer;
struct any_bundle;

template <class T> struct native_key {
  using type = T;
};
template <class T, int D, class A> struct native_key<buffer<T, D, A>> : native_key<any_buffer> {};
template <bundle_state State> struct native_key<kernel_bundle<State>> : native_key<any_bundle> {};

/// What `get_native` gives, and what the `make_` functions take. Level Zero's queue, and its
/// inputs that are structs, are in <sycl/ext/oneapi/backend/level_zero.hpp>.
template <backend Backend, class Key> struct native_output;
template <backend Backend, class Key> struct native_input : native_output<Backend, Key> {};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define WHR_SYCL_NATIVE(direction, which, Key, ...)                                                \
  template <> struct native_##direction<backend::which, Key> {                                     \
    using type = __VA_ARGS__;                                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)
WHR_SYCL_NATIVE(output, opencl, platform, _cl_platform_id *);
WHR_SYCL_NATIVE(output, opencl, device, _cl_device_id *);
WHR_SYCL_NATIVE(output, opencl, context, _cl_context *);
WHR_SYCL_NATIVE(output, opencl, queue, _cl_command_queue *);
WHR_SYCL_NATIVE(output, opencl, event, std::vector<_cl_event *>);
WHR_SYCL_NATIVE(output, opencl, kernel, _cl_kernel *);
WHR_SYCL_NATIVE(output, opencl, any_buffer, std::vector<_cl_mem *>);
WHR_SYCL_NATIVE(input, opencl, any_buffer, _cl_mem *);
WHR_SYCL_NATIVE(output, opencl, any_bundle, std::vector<_cl_program *>);
WHR_SYCL_NATIVE(input, opencl, any_bundle, _cl_program *);

WHR_SYCL_NATIVE(output, ext_oneapi_level_zero, platform, _ze_driver_handle_t *);
WHR_SYCL_NATIVE(output, ext_oneapi_level_zero, device, _ze_device_handle_t *);
WHR_SYCL_NATIVE(output, ext_oneapi_level_zero, context, _ze_context_handle_t *);
WHR_SYCL_NATIVE(output, ext_oneapi_level_zero, event, _ze_event_handle_t *);
WHR_SYCL_NATIVE(output, ext_oneapi_level_zero, kernel, _ze_kernel_handle_t *);
WHR_SYCL_NATIVE(output, ext_oneapi_level_zero, any_buffer, void *);
WHR_SYCL_NATIVE(output, ext_oneapi_level_zero, any_bundle, std::vector<_ze_module_handle_t *>);

WHR_SYCL_NATIVE(output, ext_oneapi_cuda, device, int);
WHR_SYCL_NATIVE(output, ext_oneapi_cuda, context, CUctx_st *);
WHR_SYCL_NATIVE(output, ext_oneapi_cuda, queue, CUstream_st *);
WHR_SYCL_NATIVE(output, ext_oneapi_cuda, event, CUevent_st *);
WHR_SYCL_NATIVE(output, ext_oneapi_cuda, kernel, CUfunc_st *);
WHR_SYCL_NATIVE(output, ext_oneapi_cuda, any_buffer, unsigned long long);
WHR_SYCL_NATIVE(output, ext_oneapi_cuda, any_bundle, std::vector<CUmod_st *>);

/// The way between one of those types and the C API's `void *`.
template <class Native> struct native_form {
  static Native of(void *handle) {
    if constexpr (std::is_integral_v<Native>)
      return static_cast<Native>(reinterpret_cast<std::uintptr_t>(handle));
    else
      return static_cast<Native>(handle);
  }
  static whr_native_desc desc(Native native) {
    auto result = sized<whr_native_desc>();
    if constexpr (std::is_integral_v<Native>)
      result.handle = reinterpret_cast<void *>(static_cast<std::uintptr_t>(native));
    else
      result.handle = native;
    return result;
  }
};

template <class Native> struct native_form<std::vector<Native>> {
  static std::vector<Native> of(void *handle) {
    return std::vector<Native>(handle ? 1 : 0, static_cast<Native>(handle));
  }
};

template <backend Wanted> void expect_backend(backend actual) {
  if (actual != Wanted)
    raise(errc::backend_mismatch, std::string("the object's back end is ") +
                                      plugin_names[static_cast<int>(actual)] + ", not " +
                                      plugin_names[static_cast<int>(Wanted)]);
}

/// Calls one of the C API's `get_native` functions, with all but its last argument.
template <class Native, class Call, class... Args> Native native_of(Call call, Args... args) {
  void *handle = nullptr;
  check(call(args..., &handle));
  return native_form<Native>::of(handle);
}

} // namespace detail

template <backend Backend> class backend_traits {
public:
  template <class T>
  using input_type =
      typename detail::native_input<Backend, typename detail::native_key<T>::type>::type;
  template <class T>
  using return_type =
      typename detail::native_output<Backend, typename detail::native_key<T>::type>::type;
};

template <backend Backend, class T>
using backend_input_t = typename backend_traits<Backend>::template input_type<T>;
template <backend Backend, class T>
using backend_return_t = typename backend_traits<Backend>::template return_type<T>;

} // namespace sycl
