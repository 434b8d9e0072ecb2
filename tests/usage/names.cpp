// Kernels of every kind of name, and two mistakes whose messages must name what the source does.
#include <sycl/sycl.hpp>

namespace physics {
template <class T> struct scale {
  T *value;
  void operator()() const { *value *= 2; }
};

struct solver {
  template <class T> void operator()(sycl::queue &queue, T *value) const {
    queue.submit([&](sycl::handler &handler) { handler.single_task([=] { *value += 1; }); });
  }
};

SYCL_EXTERNAL int missing(float, int *);
} // namespace physics

template <class Inner> struct wrapper {
  Inner inner;
  void operator()() const { inner(); }
};

int main() try {
  sycl::queue queue{sycl::property::queue::in_order()};
  int *value = sycl::malloc_device<int>(1, queue);
  auto reset = [=] { *value = 0; };
  queue.single_task(reset);
  queue.single_task<class my_name>([=] { *value = 1; });
  queue.single_task(physics::scale<int>{value});
  queue.single_task(wrapper<decltype(reset)>{reset});
  physics::solver()(queue, value);
  queue.wait();
  try {
    queue.single_task<class importer>([=] { *value = physics::missing(1, value); });
  } catch (const sycl::exception &error) {
    std::cout << error.what() << '\n';
  }
  sycl::free(value, queue);
  (void)sycl::get_kernel_id<physics::scale<char>>();
} catch (const std::exception &error) {
  std::cout << error.what() << '\n';
}
