#include "archive.hpp"

#include "../overlap.hpp"

counter::counter(int start) : value(start) {}
int &counter::next() { return ++value; }

int relay(int x) { return twice(far_away(x)); }

triple bumped(triple value) {
  value.small++;
  value.large++;
  value.real++;
  return value;
}

float dot(float a, float b) { return a - b; }

float through_double(float x) { return static_cast<float>(x + 1e-10 - x); }

int opposite(sycl::nd_item<1> item, const sycl::local_accessor<int> &tile) {
  tile[item.get_local_id(0)] = static_cast<int>(item.get_global_id(0));
  sycl::group_barrier(item.get_group());
  return tile[item.get_local_range(0) - 1 - item.get_local_id(0)];
}

bool keeps_its_variables(sycl::nd_item<1> item, int *arrived) {
  return group_keeps_its_variables(item, arrived);
}

int read_constants(sycl::kernel_handler constants) {
  return 100 * constants.get_specialization_constant<everywhere>() +
         constants.get_specialization_constant<per_source>();
}

void set_and_launch_inline(sycl::handler &cgh, int value, int *out) {
  cgh.set_specialization_constant<per_source>(value);
  launch_inline(cgh, out);
}

namespace {
class namesake;
}

sycl::kernel_id archives_namesake(sycl::queue &queue, int *out) {
  queue.single_task<namesake>([=] { *out = 2; }).wait();
  return sycl::get_kernel_id<namesake>();
}
