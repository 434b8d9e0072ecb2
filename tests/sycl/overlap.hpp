// Kernel code that has two work-groups use their variables at the same time.
#pragma once

#include <sycl/sycl.hpp>

/// For two groups of three work-items. `arrived` starts at 0.
inline bool group_keeps_its_variables(sycl::nd_item<1> it, int *arrived) {
  // A device need not run the groups side by side, so the wait has an end.
  auto add_once_both_are_here = [arrived](size_t a, size_t b) {
    sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device> count(*arrived);
    count++;
    for (int tries = 0; tries < 1 << 26 && count.load() < 2; tries++) {
    }
    sycl::atomic_fence(sycl::memory_order::acq_rel, sycl::memory_scope::device);
    return a + b;
  };
  sycl::group<1> g = it.get_group();
  volatile size_t &variable = *sycl::ext::oneapi::group_local_memory<size_t>(g, g[0]);
  size_t sum = sycl::reduce_over_group(g, g[0] + 1, add_once_both_are_here);
  return sum == 3 * (g[0] + 1) && variable == g[0];
}
