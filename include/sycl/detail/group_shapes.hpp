// The shapes of a hierarchical kernel's launch.
#pragma once

#include <sycl/detail/handle.hpp>
#include <sycl/nd_range.hpp>
#include <wherry/device.h>
#include <wherry/queue.h>

namespace sycl::detail {

template <int D> nd_range<D> in_groups(const range<D> &groups, const range<D> &size) {
  range<D> global = groups;
  for (int i = 0; i < D; i++) {
    if (groups[i] && !size[i]) raise(errc::nd_range, "a work-group has a size of 0");
    if (__builtin_mul_overflow(groups[i], size[i], &global[i]))
      raise(errc::nd_range, "the range overflows a size_t");
  }
  return {global, size};
}

/// Unless a size is `required`, up to 64 work-items as a line, a square or a cube.
template <int D> range<D> choose_group(whr_queue *queue, const range<3> &required) {
  range<D> size;
  for (int i = 0; i < D; i++) size[i] = required[0] ? required[3 - D + i] : 1;
  if (required[0]) return size;
  whr_device_info device =
      describe(whr_device_get_info, describe(whr_queue_get_info, queue).device);
  for (int step = 0; step < 6 && 2 * size.size() <= device.max_group_size; step++) {
    size_t &side = size[D - 1 - step % D];
    if (2 * side <= device.max_local_size[step % D]) side *= 2;
  }
  return size;
}

} // namespace sycl::detail
