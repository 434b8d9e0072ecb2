// One object of ten kernels. All in it has internal linkage, so it can be linked into submit.cpp's
// program a thousand times, and each copy is a unit with an image of its own.
#include <sycl/sycl.hpp>

namespace {

template <int N> struct add {
  int *sum;
  int a, b;
  void operator()(sycl::nd_item<1>) const { *sum += a - b; }
};

template <int N> void launch(sycl::queue &queue, int *sum, int a, int b) {
  queue.parallel_for(sycl::nd_range<1>(1, 1), add<N>{sum, a, b});
}

template <int... N> void launch_one(int kernel, sycl::queue &queue, int *sum, int a, int b) {
  static constexpr decltype(&launch<0>) launches[] = {&launch<N>...};
  launches[kernel](queue, sum, a, b);
}

[[gnu::used, gnu::section("bench_units")]] constexpr auto *entry =
    &launch_one<0, 1, 2, 3, 4, 5, 6, 7, 8, 9>;

} // namespace
