#include <sycl/sycl.hpp>

#include <cmath>
#include <iostream>

int main() try {
  const size_t slices = 1'000'003;
  sycl::queue queue;
  sycl::buffer<float> area{1};

  queue.submit([&](sycl::handler &handler) {
    auto sum = sycl::reduction(area, handler, sycl::plus<float>(),
                               sycl::property::reduction::initialize_to_identity());
    handler.parallel_for(sycl::range{slices}, sum, [=](sycl::id<1> i, auto &total) {
      float x = (float(i) + 0.5F) / slices;
      total += 4 * sycl::sqrt(1 - x * x) / slices;
    });
  });

  float pi = sycl::host_accessor{area}[0];
  std::cout << "pi is about " << pi << " on "
            << queue.get_device().get_info<sycl::info::device::name>() << '\n';
  return std::abs(pi - 3.14159F) < 1e-3F ? 0 : 1;
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
