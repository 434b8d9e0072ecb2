// A kernel of an executable bundle, and its information descriptors.
#pragma once

#include <sycl/kernel_bundle.hpp>
#include <sycl/range.hpp>

#include <cstdint>
#include <string>

namespace sycl {
namespace detail {

/// A template, so that only programs with a `kernel` compile what it takes to hold one.
template <bundle_state State> struct kernel_data {
  kernel_bundle<State> bundle;
  shared_handle<whr_kernel, whr_kernel_retain, whr_kernel_release> handle;
  bool of_program; ///< a lambda or functor, whose arguments only the header knows
};

struct kernels;
struct kernel_on_device;

} // namespace detail

class kernel {
public:
  kernel() = delete;

  WHR_SYCL_HANDLE_MEMBERS(kernel)

  backend get_backend() const noexcept { return data_.bundle.get_backend(); }
  context get_context() const { return data_.bundle.get_context(); }
  template <bundle_state State = bundle_state::executable>
  kernel_bundle<State> get_kernel_bundle() const {
    return data_.bundle;
  }

  template <class Param>
  detail::info_t<Param, detail::kernel_on_device> get_info(const device &target) const {
    return Param::read(typename Param::object_type(*this, target));
  }

private:
  friend struct detail::kernels;

  /// Takes over `owned`, which is one of the bundle's.
  template <bundle_state State>
  kernel(detail::handles, const kernel_bundle<State> &bundle, whr_kernel *owned,
         bool of_program = false) noexcept
      : data_{bundle, decltype(data_.handle)(owned), of_program} {}
  whr_kernel *handle() const noexcept { return data_.handle.get(); }

  detail::kernel_data<bundle_state::executable> data_;
};

namespace detail {

struct kernels {
  template <class Kernel> static bool is_of_program(const Kernel &object) {
    return object.data_.of_program;
  }

  template <class Kernel> static bool runs_on(const Kernel &object, whr_device *target) {
    whr_kernel_info about = describe(whr_kernel_get_info, handles::of(object));
    return whr_bundle_has_kernel(about.bundle, about.origin, target);
  }

  template <class Kernel> static std::uint32_t arg_count(const Kernel &object) {
    if (is_of_program(object))
      raise(errc::invalid, "num_args is for kernels from source or from a back end, and this one "
                           "is a lambda or function object");
    return static_cast<std::uint32_t>(describe(whr_kernel_get_info, handles::of(object)).arg_count);
  }

  /// Attributes count dimensions as SYCL does, which is the other way round.
  template <class Kernel> static std::string attributes(const Kernel &object) {
    whr_kernel_info about = describe(whr_kernel_get_info, handles::of(object));
    std::string text;
    for (int i = 0; i < 3 && about.required_local[0]; i++)
      text += (i ? "," : "reqd_work_group_size(") +
              std::to_string(about.required_local[is_of_program(object) ? 2 - i : i]) +
              (i == 2 ? ")" : "");
    return text;
  }

  template <class T> [[noreturn]] static T refuse_global_size() {
    raise(errc::invalid, "global_work_size is for custom devices and built-in kernels");
  }
};

/// What the descriptors for one device read.
struct kernel_on_device {
  template <class Kernel> kernel_on_device(const Kernel &object, const device &target) {
    if (!kernels::runs_on(object, handles::of(target)))
      raise(errc::invalid, "get_info: the kernel's bundle does not have it for this device");
    about = describe(whr_kernel_get_info, handles::of(object));
    check(whr_context_get_build_info(handles::of(object.get_context()), handles::of(target),
                                     handles::of(object), &built));
  }

  whr_kernel_info about;
  whr_kernel_build_info built = sized<whr_kernel_build_info>();
};

} // namespace detail

namespace info::kernel {
WHR_SYCL_DESCRIPTOR(sycl::kernel, num_args, std::uint32_t, detail::kernels::arg_count(self));
WHR_SYCL_DESCRIPTOR(sycl::kernel, attributes, std::string, detail::kernels::attributes(self));
} // namespace info::kernel

namespace info::kernel_device_specific {
#define WHR_SYCL_INFO(...) WHR_SYCL_DESCRIPTOR(detail::kernel_on_device, __VA_ARGS__)
WHR_SYCL_INFO(global_work_size, range<3>, detail::kernels::refuse_global_size<R>());
WHR_SYCL_INFO(work_group_size, std::size_t, self.built.max_group_size);
WHR_SYCL_INFO(compile_work_group_size, range<3>,
              R(self.about.required_local[2], self.about.required_local[1],
                self.about.required_local[0]));
WHR_SYCL_INFO(preferred_work_group_size_multiple, std::size_t,
              self.built.preferred_group_multiple < self.built.max_group_size
                  ? self.built.preferred_group_multiple
                  : self.built.max_group_size);
WHR_SYCL_INFO(private_mem_size, std::size_t, self.built.private_memory_size);
WHR_SYCL_INFO(max_num_sub_groups, std::uint32_t,
              self.built.max_sub_groups ? self.built.max_sub_groups : 1);
WHR_SYCL_INFO(compile_num_sub_groups, std::uint32_t, self.built.required_sub_groups);
WHR_SYCL_INFO(max_sub_group_size, std::uint32_t, self.built.max_sub_group_size);
WHR_SYCL_INFO(compile_sub_group_size, std::uint32_t, self.built.required_sub_group_size);
#undef WHR_SYCL_INFO
} // namespace info::kernel_device_specific

} // namespace sycl

WHR_SYCL_HANDLE_HASH(kernel);
