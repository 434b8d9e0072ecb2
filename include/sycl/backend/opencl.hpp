// The part of the OpenCL back end that needs OpenCL's own header. `get_reference_count` needs
// -lOpenCL too.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/cl.h>
#include <sycl/detail/opencl_code.hpp>
#include <sycl/sycl.hpp>

#include <string>
#include <vector>

namespace sycl {
namespace detail {

template <class Object>
bool has_opencl_extension(const Object &object, const char *words, const std::string &name) {
  expect_backend<backend::opencl>(object.get_backend());
  return has_word(' ' + std::string(words) + ' ', name);
}

template <bundle_state State, class Native, class Import>
kernel_bundle<State> join_imports(const context &owner, const std::vector<device> &devices,
                                  const std::vector<Native> &natives, Import import) {
  using bundle_ref = shared_handle<whr_bundle, whr_bundle_retain, whr_bundle_release>;
  whr_context *within = detail::natives<backend::opencl>::handle_of(owner);
  std::vector<bundle_ref> parts(natives.size());
  std::vector<whr_bundle *> all;
  for (std::size_t i = 0; i < natives.size(); i++) {
    whr_native_desc desc = desc_of(natives[i]);
    desc.device_count = devices.size();
    desc.devices = as_handles<whr_device>(const_cast<device *>(devices.data()));
    whr_status status = import(within, &desc, parts[i].out());
    if (status == WHR_ERROR_DRIVER) raise(errc::build, whr_last_error());
    check(status);
    all.push_back(parts[i].get());
  }
  whr_bundle *joined;
  check(whr_bundle_join(all.size(), all.data(), &joined));
  return bundles::adopt<State>(owner, joined);
}

} // namespace detail

namespace opencl {

inline bool has_extension(const platform &object, const std::string &extension) {
  return sycl::detail::has_opencl_extension(object, sycl::detail::about(object).extensions,
                                            extension);
}
inline bool has_extension(const device &object, const std::string &extension) {
  return sycl::detail::has_opencl_extension(object, sycl::detail::about(object).extensions,
                                            extension);
}

inline cl_int get_error_code(const exception &error) { return sycl::detail::opencl_code(error); }

template <class Native> cl_uint get_reference_count(Native object) {
  cl_uint count = 0;
  auto ask = [&](auto call, cl_uint parameter) {
    if (cl_int code = call(object, parameter, sizeof count, &count, nullptr))
      sycl::detail::raise(errc::invalid, "get_reference_count failed with an OpenCL error (" +
                                             std::to_string(code) + ")");
  };
  if constexpr (std::is_same_v<Native, cl_device_id>)
    ask(clGetDeviceInfo, CL_DEVICE_REFERENCE_COUNT);
  else if constexpr (std::is_same_v<Native, cl_context>)
    ask(clGetContextInfo, CL_CONTEXT_REFERENCE_COUNT);
  else if constexpr (std::is_same_v<Native, cl_command_queue>)
    ask(clGetCommandQueueInfo, CL_QUEUE_REFERENCE_COUNT);
  else if constexpr (std::is_same_v<Native, cl_event>)
    ask(clGetEventInfo, CL_EVENT_REFERENCE_COUNT);
  else if constexpr (std::is_same_v<Native, cl_mem>)
    ask(clGetMemObjectInfo, CL_MEM_REFERENCE_COUNT);
  else if constexpr (std::is_same_v<Native, cl_program>)
    ask(clGetProgramInfo, CL_PROGRAM_REFERENCE_COUNT);
  else if constexpr (std::is_same_v<Native, cl_sampler>)
    ask(clGetSamplerInfo, CL_SAMPLER_REFERENCE_COUNT);
  else
    ask(clGetKernelInfo, CL_KERNEL_REFERENCE_COUNT);
  return count;
}

/// Each program is built by itself: none sees another's functions.
template <bundle_state State>
kernel_bundle<State> create_bundle(const context &owner, const std::vector<device> &devices,
                                   const std::vector<cl_program> &programs) {
  return sycl::detail::join_imports<State>(
      owner, devices, programs,
      [](whr_context *within, const whr_native_desc *desc, whr_bundle **out) {
        return whr_bundle_import(within, desc, sycl::detail::state_of(State), out);
      });
}

inline kernel_bundle<bundle_state::executable>
create_bundle(const context &owner, const std::vector<device> &devices,
              const std::vector<cl_kernel> &kernels) {
  return sycl::detail::join_imports<bundle_state::executable>(
      owner, devices, kernels,
      [](whr_context *within, const whr_native_desc *desc, whr_bundle **out) {
        whr_kernel *made;
        whr_status status = whr_kernel_import(within, desc, &made);
        if (made)
          whr_bundle_retain(*out = sycl::detail::describe(whr_kernel_get_info, made).bundle);
        whr_kernel_release(made);
        return status;
      });
}

} // namespace opencl
} // namespace sycl
