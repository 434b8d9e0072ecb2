// The types of oneAPI's Level Zero back end that <sycl/sycl.hpp> leaves out. It does not need
// Level Zero's own header.
#pragma once

#include <sycl/sycl.hpp>

#include <variant>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier): the driver's own names
struct _ze_command_queue_handle_t;
struct _ze_command_list_handle_t;
// NOLINTEND(bugprone-reserved-identifier)

namespace sycl {

namespace ext::oneapi::level_zero {
enum class ownership { transfer, keep };
}

namespace detail {

using ze_ownership = ext::oneapi::level_zero::ownership;
using ze_queue = std::variant<_ze_command_queue_handle_t *, _ze_command_list_handle_t *>;

template <class Handle> struct ze_input {
  Handle NativeHandle;
  ze_ownership Ownership = ze_ownership::transfer;
};
struct ze_context_input {
  _ze_context_handle_t *NativeHandle;
  std::vector<device> DeviceList;
  ze_ownership Ownership = ze_ownership::transfer;
};
struct ze_queue_input {
  ze_queue NativeHandle;
  device Device;
  ze_ownership Ownership = ze_ownership::transfer;
  property_list Properties = {};
};
struct ze_kernel_input {
  kernel_bundle<bundle_state::executable> KernelBundle;
  _ze_kernel_handle_t *NativeHandle;
  ze_ownership Ownership = ze_ownership::transfer;
};

WHR_SYCL_NATIVE(output, ext_oneapi_level_zero, queue, ze_queue);
WHR_SYCL_NATIVE(input, ext_oneapi_level_zero, queue, ze_queue_input);
WHR_SYCL_NATIVE(input, ext_oneapi_level_zero, context, ze_context_input);
WHR_SYCL_NATIVE(input, ext_oneapi_level_zero, event, ze_input<_ze_event_handle_t *>);
WHR_SYCL_NATIVE(input, ext_oneapi_level_zero, any_buffer, ze_input<void *>);
WHR_SYCL_NATIVE(input, ext_oneapi_level_zero, any_bundle, ze_input<_ze_module_handle_t *>);
WHR_SYCL_NATIVE(input, ext_oneapi_level_zero, kernel, ze_kernel_input);

inline whr_native_desc ze_desc(void *handle, ze_ownership owner, const device *devices = nullptr,
                               std::size_t count = 0) {
  whr_native_desc desc = desc_of(handle);
  if (owner == ze_ownership::transfer) desc.flags = WHR_NATIVE_TRANSFER;
  desc.device_count = count;
  desc.devices = as_handles<whr_device>(const_cast<device *>(devices));
  return desc;
}

template <> struct native_form<ze_queue> {
  static ze_queue of(void *handle) { return static_cast<_ze_command_list_handle_t *>(handle); }
};
template <class Handle> struct native_form<ze_input<Handle>> {
  static whr_native_desc desc(const ze_input<Handle> &input) {
    return ze_desc(input.NativeHandle, input.Ownership);
  }
};
template <> struct native_form<ze_kernel_input> {
  static whr_native_desc desc(const ze_kernel_input &input) {
    return ze_desc(input.NativeHandle, input.Ownership);
  }
};
template <> struct native_form<ze_context_input> {
  static whr_native_desc desc(const ze_context_input &input) {
    return ze_desc(input.NativeHandle, input.Ownership, input.DeviceList.data(),
                   input.DeviceList.size());
  }
};
template <> struct native_form<ze_queue_input> {
  static whr_native_desc desc(const ze_queue_input &input) {
    auto *list = std::get_if<_ze_command_list_handle_t *>(&input.NativeHandle);
    if (!list)
      raise(errc::feature_not_supported,
            "make_queue takes an immediate command list, not a ze_command_queue_handle_t");
    whr_native_desc desc = ze_desc(*list, input.Ownership, &input.Device, 1);
    if (!input.Properties.has_property<sycl::property::queue::in_order>())
      desc.queue_flags |= WHR_QUEUE_OUT_OF_ORDER;
    if (input.Properties.has_property<sycl::property::queue::enable_profiling>())
      desc.queue_flags |= WHR_QUEUE_PROFILING;
    return desc;
  }
};

} // namespace detail
} // namespace sycl
