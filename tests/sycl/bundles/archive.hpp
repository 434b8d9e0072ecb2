// What archive.cpp and far.cpp define.
#pragma once

#include <sycl/sycl.hpp>

struct triple {
  char small;
  long large;
  float real;
};

struct counter {
  SYCL_EXTERNAL explicit counter(int start);
  SYCL_EXTERNAL int &next();
  int value;
};

inline constexpr sycl::specialization_id<int> everywhere(5);
/// Each source has its own.
static constexpr sycl::specialization_id<int> per_source(6);

SYCL_EXTERNAL int far_away(int x);
SYCL_EXTERNAL int comes_late(int x);
template <class T> SYCL_EXTERNAL T twice(T x);

/// twice(far_away(x))
SYCL_EXTERNAL int relay(int x);
/// Adds 1 to each member of its own copy.
SYCL_EXTERNAL triple bumped(triple value);
/// It has a built-in's name, and subtracts.
SYCL_EXTERNAL float dot(float a, float b);
SYCL_EXTERNAL float through_double(float x);
/// The global id of the work-item at the other end of the group.
SYCL_EXTERNAL int opposite(sycl::nd_item<1> item, const sycl::local_accessor<int> &tile);
SYCL_EXTERNAL bool keeps_its_variables(sycl::nd_item<1> item, int *arrived);
/// 100 * everywhere + per_source
SYCL_EXTERNAL int read_constants(sycl::kernel_handler constants);

/// A kernel that both sources have a copy of. It reads `per_source`.
template <int = 0> void launch_inline(sycl::handler &cgh, int *out) {
  cgh.single_task<class inline_kernel>([=](sycl::kernel_handler constants) {
    *out = constants.get_specialization_constant<per_source>();
  });
}

/// These run in archive.cpp.
void set_and_launch_inline(sycl::handler &cgh, int value, int *out);
sycl::kernel_id archives_namesake(sycl::queue &queue, int *out);
