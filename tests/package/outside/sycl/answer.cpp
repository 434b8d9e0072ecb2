#include "answer.hpp"

#include <sycl/sycl.hpp>

int answer() {
  sycl::queue queue;
  int *number = sycl::malloc_shared<int>(1, queue);
  *number = 6;
  queue.single_task([=] { *number *= factor; }).wait();
  const int result = *number;
  sycl::free(number, queue);
  return result;
}
