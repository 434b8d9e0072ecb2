// One object of ten kernels. All in it has internal linkage, so bench/registration can link it into
// a program a thousand times, and each copy is a unit with an image of its own.
#include <sycl/sycl.hpp>

namespace {

template <int N> struct add {
  int *sum;
  int amount;
  void operator()(sycl::nd_item<1>) const { *sum += N * amount; }
};

template <int N> void launch(sycl::queue &queue, int *sum, int amount) {
  queue.parallel_for(sycl::nd_range<1>(1, 1), add<N>{sum, amount});
}

template <int... N> void launch_one(int which, sycl::queue &queue, int *sum, int amount) {
  ((which == N ? launch<N>(queue, sum, amount) : void()), ...);
}

[[gnu::used, gnu::section("bench_units")]] constexpr auto *entry =
    &launch_one<1, 2, 3, 4, 5, 6, 7, 8, 9, 10>;

} // namespace
