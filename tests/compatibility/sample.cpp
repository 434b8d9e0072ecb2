// The program whose object is recorded. It uses what an object stores: a unit, its sites, the
// catalog of kernel ids, and a named specialization constant. It prints 42 and 1.
#include <cstdio>
#include <sycl/sycl.hpp>

constexpr sycl::specialization_id<int> factor(1);
class scale;

int main() {
  sycl::queue queue;
  int number = 6;
  {
    sycl::buffer<int> buffer(&number, 1);
    queue.submit([&](sycl::handler &group) {
      const sycl::accessor data(buffer, group);
      group.set_specialization_constant<factor>(7);
      group.parallel_for<scale>(1, [=](sycl::id<1> i, sycl::kernel_handler kernel) {
        data[i] *= kernel.get_specialization_constant<factor>();
      });
    });
  }
  std::printf("%d %d\n", number, sycl::get_kernel_id<scale>() == sycl::get_kernel_ids().at(0));
}
