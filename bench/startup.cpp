// The least SYCL program: one queue, one kernel, and a check of its result. scripts/bench times it.
#include <sycl/sycl.hpp>

int main() { // NOLINT(bugprone-exception-escape): a failure should end it
  constexpr int count = 64;
  sycl::queue queue{sycl::property::queue::in_order{}};
  int *values = sycl::malloc_shared<int>(count, queue);
  int slope = 3, base = 4;
  queue
      .parallel_for(sycl::nd_range<1>{count, 1},
                    [=](sycl::nd_item<1> item) {
                      const int i = static_cast<int>(item.get_global_id(0));
                      values[i] = slope * i + base;
                    })
      .wait();
  int wrong = 0;
  for (int i = 0; i < count; i++) wrong += values[i] != slope * i + base;
  sycl::free(values, queue);
  return wrong;
}
