// Compiled twice. The kernels have one name, and differ in code and in the size of their argument.
// As a program's -D would: the header bears them, and leaves them.
#define N 7
#define V 3
#include "plugin.hpp"

#include <unistd.h>

static_assert(N + V == 10);

#define EXPORT __attribute__((visibility("default")))

namespace {
struct lingerer {
  ~lingerer() { usleep(10000); }
};
} // namespace

static void launch(sycl::handler &cgh, int *out) {
  std::array<long, NUMBER> numbers{};
  numbers.back() = 10;
  cgh.single_task<plugin_kernel>([=] { *out = static_cast<int>(numbers.back()) / 10 * NUMBER; });
}

EXPORT void run_plugin(sycl::queue &queue, int *out) {
  queue.submit([&](sycl::handler &cgh) { launch(cgh, out); }).wait();
  // The runtime destroys a host task after its end, perhaps while this library is being closed.
  queue.submit([](sycl::handler &cgh) { cgh.host_task([slow = std::make_shared<lingerer>()] {}); })
      .wait();
}

EXPORT keepsakes *start_plugin(const sycl::context &context, const sycl::event &gate, int *out) {
  sycl::queue queue(context, context.get_devices()[0]);
  auto bundle = sycl::get_kernel_bundle<plugin_kernel, sycl::bundle_state::executable>(context);
  sycl::event launched = queue.submit([&](sycl::handler &cgh) {
    cgh.depends_on(gate);
    cgh.use_kernel_bundle(bundle);
    launch(cgh, out);
  });
  sycl::queue brief{sycl::context(queue.get_device()), queue.get_device()};
  return new keepsakes{queue,
                       launched,
                       brief.submit([](sycl::handler &) {}),
                       sycl::get_kernel_id<plugin_kernel>(),
                       bundle,
                       bundle.get_kernel<plugin_kernel>()};
}
