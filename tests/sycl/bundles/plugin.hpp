#pragma once

#include <sycl/sycl.hpp>

class plugin_kernel;

/// What a plugin has made, for its caller to keep.
struct keepsakes {
  sycl::queue queue;
  sycl::event launch; ///< stores the plugin's NUMBER, once `gate` has finished
  sycl::event of_dead_queue;
  sycl::kernel_id id;
  sycl::kernel_bundle<sycl::bundle_state::executable> bundle;
  sycl::kernel kernel;
};

extern "C" {
/// Stores the plugin's NUMBER, and waits.
void run_plugin(sycl::queue &queue, int *out);
keepsakes *start_plugin(const sycl::context &context, const sycl::event &gate, int *out);
}
