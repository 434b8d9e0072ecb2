// Kernels whose PTX ptx_test.c reads, and a program that tells where it would run them.
#include <sycl/sycl.hpp>

#include <cstdio>

// NOLINTBEGIN(clang-diagnostic-unknown-attributes): only wherry-c++ knows them

constexpr sycl::specialization_id<int> answer(42);

template <sycl::memory_order Order, sycl::memory_scope Scope> static auto atomic(float &object) {
  return sycl::atomic_ref<float, Order, Scope>(object);
}

static void tiled(sycl::handler &cgh, float *data) {
  using sycl::memory_order, sycl::memory_scope;
  sycl::local_accessor<float, 2> tile({16, 16}, cgh);
  cgh.parallel_for(sycl::nd_range<2>({16, 16}, {16, 16}),
                   [=](sycl::nd_item<2> it) [[sycl::reqd_work_group_size(16, 16)]] {
                     tile[it.get_local_id()] = data[it.get_global_linear_id()];
                     it.barrier();
                     float sum = 0;
                     for (int k = 0; k < 16; k++) sum += tile[it.get_local_id(0)][k];
                     atomic<memory_order::relaxed, memory_scope::device>(data[0]) += sum;
                     atomic<memory_order::acq_rel, memory_scope::system>(data[1]) += sum;
                   });
}

static void demanding(sycl::handler &cgh, sycl::half *data) {
  cgh.parallel_for(sycl::nd_range<1>(16, 16),
                   [=](sycl::nd_item<1>, sycl::kernel_handler constants)
                       [[sycl::reqd_sub_group_size(64)]] {
                         *data *= constants.get_specialization_constant<answer>();
                       });
}

// NOLINTEND(clang-diagnostic-unknown-attributes)

// With an argument, it launches on device 1 too.
int main(int count, char **) try {
  std::printf("%d\n", sycl::device().is_gpu());
  if (count == 1) return 0;
  sycl::queue queue(sycl::device::get_devices().at(1));
  queue.submit([](sycl::handler &cgh) { demanding(cgh, nullptr); });
  queue.submit([](sycl::handler &cgh) { tiled(cgh, nullptr); });
} catch (const sycl::exception &error) {
  (void)std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
