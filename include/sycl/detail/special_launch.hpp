// The long way to launch, for kernels that have attributes or assertions. wherry-c++ tells each
// launch site whether to take it, as a constant, so that other kernels pay nothing.
#pragma once

#include <sycl/aspect.hpp>
#include <sycl/detail/assertion.hpp>
#include <sycl/detail/command_group.hpp>
#include <wherry/image.h>

namespace sycl::detail {

inline void check_aspects(const whr_kernel_info &kernel, whr_queue *queue) {
  whr_device_info device =
      describe(whr_device_get_info, describe(whr_queue_get_info, queue).device);
  int missing = missing_aspect(kernel, device);
  if (missing < 0) return;
  char text[512];
  std::snprintf(text, sizeof text,
                "kernel '%.250s': '%.150s' lacks aspect::%s, which its device_has lists",
                kernel.readable_name, device.name, aspect_name(missing));
  raise(errc::kernel_not_supported, text);
}

/// As `command_group::add_launch`. If `padded`, the kernel bears idle work-items past its range.
[[gnu::noinline]] inline void add_special_launch(command_group &group, whr_kernel *kernel,
                                                 const void *body, size_t body_size,
                                                 whr_range space, size_t local_size, bool padded) {
  whr_kernel_info about = describe(whr_kernel_get_info, kernel);
  if (about.aspects) check_aspects(about, group.queue);
  for (uint32_t d = 0; padded && about.required_local[0] && d < space.dimensions; d++) {
    size_t local = space.local[d] = about.required_local[d];
    space.global[d] += (local - space.global[d] % local) % local;
  }
  void *report = nullptr;
  if (about.arg_count > (local_size ? 2u : 1u)) {
    report = group.scratch(sizeof(assertion_report));
    const assertion_report blank{};
    group.add_fill(report, &blank.failed, sizeof blank.failed, 1);
    group.copy_after(&group.add_host_work(blank), report, sizeof blank);
  }
  whr_launch &launch = group.add_launch(kernel, body, body_size, space, local_size);
  if (report) const_cast<whr_arg *>(launch.args)[launch.arg_count++] = whr_arg_pointer(report);
}

} // namespace sycl::detail
