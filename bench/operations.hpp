// The operations that submit.cpp measures. Every kernel has one work-item, a pointer or an
// accessor, and two integers that change on each submit.
#ifndef WHR_BENCH_OPERATIONS_HPP
#define WHR_BENCH_OPERATIONS_HPP

#include <sycl/sycl.hpp>

#include <functional>
#include <utility>
#include <vector>

/// A queue and all that its commands touch. Threads share no cache line of it.
struct alignas(128) lane {
  sycl::queue queue;
  sycl::event last;
  std::vector<int *> blocks;
  std::vector<sycl::buffer<int>> buffers;
};

/// Where one operation works.
struct site {
  lane *on;
  int *block;
  sycl::buffer<int> *buffer;
};

using operation = std::function<void(int)>;

constexpr std::size_t block_size = 4096;
constexpr int kernel_count = 8;

template <int N> struct add {
  int *sum;
  int a, b;
  void operator()(sycl::nd_item<1> item) const { sum[item.get_global_id(0)] += a - b; }
};

/// Never writes, so that any number may run at once.
struct peek {
  int *sum;
  int a, b;
  void operator()(sycl::nd_item<1>) const {
    if (*sum < 0) *sum = a - b;
  }
};

inline sycl::nd_range<1> one_item() { return {1, 1}; }

template <int N> struct in_order {
  static operation at(site here) {
    return [&queue = here.on->queue, sum = here.block, one = one_item()](int i) {
      queue.parallel_for(one, add<N>{sum, i + 1, i});
    };
  }
};

template <int N> struct through_handler {
  static operation at(site here) {
    return [&queue = here.on->queue, sum = here.block, one = one_item()](int i) {
      queue.submit([&](sycl::handler &cgh) { cgh.parallel_for(one, add<N>{sum, i + 1, i}); });
    };
  }
};

template <int N> struct chained {
  static operation at(site here) {
    return [&on = *here.on, sum = here.block, one = one_item()](int i) {
      on.last = on.queue.parallel_for(one, on.last, add<N>{sum, i + 1, i});
    };
  }
};

template <int N> struct round_trip {
  static operation at(site here) {
    return [&queue = here.on->queue, sum = here.block, one = one_item()](int i) {
      queue.parallel_for(one, add<N>{sum, i + 1, i}).wait();
    };
  }
};

template <int N> struct buffer_writer {
  static operation at(site here) {
    return [&queue = here.on->queue, &buffer = *here.buffer, one = one_item()](int i) {
      queue.submit([&](sycl::handler &cgh) {
        sycl::accessor sum{buffer, cgh, sycl::read_write};
        const int a = i + 1, b = i;
        cgh.parallel_for(one, [=](sycl::nd_item<1> item) { sum[item.get_global_id(0)] += a - b; });
      });
    };
  }
};

inline operation buffer_reader(site here, int) {
  return
      [&queue = here.on->queue, &buffer = *here.buffer, sum = here.block, one = one_item()](int i) {
        queue.submit([&](sycl::handler &cgh) {
          sycl::accessor value{buffer, cgh, sycl::read_only};
          cgh.parallel_for(one, [=](sycl::nd_item<1>) {
            if (value[0] < 0) *sum = i;
          });
        });
      };
}

inline operation fan_out(site here, int) {
  return [&on = *here.on, sum = here.block, one = one_item()](int i) {
    on.queue.parallel_for(one, on.last, peek{sum, i + 1, i});
  };
}

inline operation allocate(site here, int) {
  return
      [&queue = here.on->queue](int) { sycl::free(sycl::malloc_device(block_size, queue), queue); };
}

inline operation control(site, int) {
  return [](int i) {
    volatile int own = 0;
    for (int step = 0; step < 64; step++) own = own + i;
  };
}

template <template <int> class Kind, int... N>
operation pick(site here, int kernel, std::integer_sequence<int, N...>) {
  constexpr operation (*makers[])(site) = {&Kind<N>::at...};
  return makers[kernel](here);
}

template <template <int> class Kind> operation of_kernel(site here, int kernel) {
  return pick<Kind>(here, kernel, std::make_integer_sequence<int, kernel_count>{});
}

// Each copy of unit.cpp that is linked in puts one launcher in a section.
using launcher = void (*)(int kernel, sycl::queue &queue, int *sum, int a, int b);
[[gnu::weak]] extern const launcher first_unit[] __asm__("__start_bench_units");
[[gnu::weak]] extern const launcher past_units[] __asm__("__stop_bench_units");
constexpr int kernels_in_unit = 10;

inline int unit_kernel_count() noexcept {
  return static_cast<int>(+past_units - +first_unit) * kernels_in_unit;
}

inline operation of_unit(site here, int kernel) {
  return [&queue = here.on->queue, sum = here.block, which = kernel % kernels_in_unit,
          launch = past_units[-1 - kernel / kernels_in_unit]](int i) {
    launch(which, queue, sum, i + 1, i);
  };
}

#endif
