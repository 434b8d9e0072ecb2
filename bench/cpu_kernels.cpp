// How fast five kernels run on the default device. Any SYCL 2020 compiler builds this.
// usage: cpu_kernels [triad] [dot] [stencil] [matmul] [nbody]
// For each it checks the result, and prints the median launch's elapsed and process CPU time.
#include "measured.h"

#include <sycl/sycl.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <functional>
#include <utility>
#include <vector>

namespace {

constexpr int warm_ups = 2, repeats = 21;

double now_ms(clockid_t clock) { return bench_nanoseconds(clock) / 1e6; }

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

struct timing {
  double elapsed, cpu;
};

timing measure(const std::function<sycl::event()> &launch) {
  for (int i = 0; i < warm_ups; i++) launch().wait_and_throw();
  std::vector<double> elapsed, cpu;
  for (int i = 0; i < repeats; i++) {
    double start = now_ms(CLOCK_MONOTONIC), used = now_ms(CLOCK_PROCESS_CPUTIME_ID);
    launch().wait_and_throw();
    cpu.push_back(now_ms(CLOCK_PROCESS_CPUTIME_ID) - used);
    elapsed.push_back(now_ms(CLOCK_MONOTONIC) - start);
  }
  return {median(elapsed), median(cpu)};
}

/// Small whole numbers, so that sums of their products are exact in any order.
template <class T> std::vector<T> pattern(size_t count, size_t period) {
  std::vector<T> values(count);
  for (size_t i = 0; i < count; i++) values[i] = static_cast<T>(i * 31 % period);
  return values;
}

template <class T> class device_array {
public:
  device_array(const sycl::queue &queue, const std::vector<T> &values)
      : queue_(queue), count_(values.size()), data_(sycl::malloc_device<T>(count_, queue)) {
    if (!data_) throw std::bad_alloc();
    queue_.copy(values.data(), data_, count_).wait();
  }
  device_array(const device_array &) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): a failed free should end the program
  ~device_array() { sycl::free(data_, queue_); }

  T *get() const { return data_; }
  std::vector<T> read() {
    std::vector<T> values(count_);
    queue_.copy(data_, values.data(), count_).wait();
    return values;
  }

private:
  sycl::queue queue_;
  size_t count_;
  T *data_;
};

bool triad(sycl::queue &queue, timing &time) {
  constexpr size_t count = size_t{1} << 24;
  const float scale = 3;
  auto x = pattern<float>(count, 7), y = pattern<float>(count, 11);
  device_array<float> a(queue, x), b(queue, x), c(queue, y);
  time = measure([&, to = a.get(), from = b.get(), other = c.get()] {
    return queue.parallel_for(sycl::range<1>(count),
                              [=](sycl::id<1> i) { to[i] = from[i] + scale * other[i]; });
  });
  for (size_t i = 0; i < count; i++) x[i] += scale * y[i];
  return a.read() == x;
}

bool dot(sycl::queue &queue, timing &time) {
  constexpr size_t count = size_t{1} << 23;
  auto x = pattern<double>(count, 7), y = pattern<double>(count, 11);
  device_array<double> a(queue, x), b(queue, y), result(queue, {0});
  time = measure([&, left = a.get(), right = b.get()] {
    auto total = sycl::reduction(result.get(), sycl::plus<double>(),
                                 sycl::property::reduction::initialize_to_identity());
    return queue.parallel_for(sycl::range<1>(count), total,
                              [=](sycl::id<1> i, auto &sum) { sum += left[i] * right[i]; });
  });
  double expected = 0;
  for (size_t i = 0; i < count; i++) expected += x[i] * y[i];
  return result.read()[0] == expected;
}

bool stencil(sycl::queue &queue, timing &time) {
  constexpr size_t rows = 2039, columns = 2053, width = columns + 2;
  auto grid = pattern<float>((rows + 2) * width, 13);
  sycl::buffer<float, 2> before(std::as_const(grid).data(), sycl::range<2>(rows + 2, width));
  sycl::buffer<float, 2> after{sycl::range<2>(rows, columns)};
  time = measure([&] {
    return queue.submit([&](sycl::handler &cgh) {
      sycl::accessor in(before, cgh, sycl::read_only);
      sycl::accessor out(after, cgh, sycl::write_only, sycl::no_init);
      cgh.parallel_for(sycl::range<2>(rows, columns), [=](sycl::id<2> at) {
        size_t y = at[0] + 1, x = at[1] + 1;
        out[at] = in[y][x] / 2 + (in[y - 1][x] + in[y + 1][x] + in[y][x - 1] + in[y][x + 1]) / 8;
      });
    });
  });
  sycl::host_accessor out(after, sycl::read_only);
  for (size_t y = 0; y < rows; y++) {
    for (size_t x = 0; x < columns; x++) {
      const float *middle = &grid[(y + 1) * width + x + 1];
      float around = *(middle - width) + middle[width] + middle[-1] + middle[1];
      if (out[y][x] != *middle / 2 + around / 8) return false;
    }
  }
  return true;
}

bool matmul(sycl::queue &queue, timing &time) {
  constexpr size_t tile = 16;
  const size_t n = 512;
  auto x = pattern<float>(n * n, 7), y = pattern<float>(n * n, 11);
  device_array<float> a(queue, x), b(queue, y), c(queue, x);
  time = measure([&, left = a.get(), right = b.get(), product = c.get()] {
    return queue.submit([&](sycl::handler &cgh) {
      sycl::local_accessor<float, 2> left_tile({tile, tile}, cgh), right_tile({tile, tile}, cgh);
      cgh.parallel_for(sycl::nd_range<2>({n, n}, {tile, tile}), [=](sycl::nd_item<2> it) {
        size_t row = it.get_global_id(0), column = it.get_global_id(1);
        size_t i = it.get_local_id(0), j = it.get_local_id(1);
        float sum = 0;
        for (size_t start = 0; start < n; start += tile) {
          left_tile[i][j] = left[row * n + start + j];
          right_tile[i][j] = right[(start + i) * n + column];
          sycl::group_barrier(it.get_group());
          for (size_t k = 0; k < tile; k++) sum += left_tile[i][k] * right_tile[k][j];
          sycl::group_barrier(it.get_group());
        }
        product[row * n + column] = sum;
      });
    });
  });
  std::vector<float> expected(n * n);
  for (size_t i = 0; i < n; i++)
    for (size_t k = 0; k < n; k++)
      for (size_t j = 0; j < n; j++) expected[i * n + j] += x[i * n + k] * y[k * n + j];
  return c.read() == expected;
}

struct body {
  float x, y, z, mass;
};

body after_step(const body *bodies, size_t count, size_t self) {
  constexpr float softening = 0.5F, step = 0.01F;
  body own = bodies[self];
  float x = 0, y = 0, z = 0;
  for (size_t i = 0; i < count; i++) {
    float dx = bodies[i].x - own.x, dy = bodies[i].y - own.y, dz = bodies[i].z - own.z;
    float inverse = sycl::rsqrt(dx * dx + dy * dy + dz * dz + softening);
    float pull = bodies[i].mass * inverse * inverse * inverse;
    x += dx * pull;
    y += dy * pull;
    z += dz * pull;
  }
  return {own.x + step * x, own.y + step * y, own.z + step * z, own.mass};
}

bool nbody(sycl::queue &queue, timing &time) {
  const size_t count = 4096;
  auto x = pattern<float>(count, 17), y = pattern<float>(count, 19), z = pattern<float>(count, 23);
  std::vector<body> bodies(count);
  for (size_t i = 0; i < count; i++) bodies[i] = {x[i], y[i], z[i], 1 + x[i] / 16};
  device_array<body> before(queue, bodies), after(queue, bodies);
  time = measure([&, from = before.get(), to = after.get()] {
    return queue.parallel_for(sycl::range<1>(count), [=](sycl::item<1> it) {
      to[it] = after_step(from, it.get_range(0), it[0]);
    });
  });
  std::vector<body> moved = after.read();
  for (size_t i = 0; i < count; i += 61) {
    body expected = after_step(bodies.data(), count, i);
    float error = std::abs(moved[i].x - expected.x) + std::abs(moved[i].y - expected.y) +
                  std::abs(moved[i].z - expected.z);
    if (error > 1e-3F || moved[i].mass != expected.mass) return false;
  }
  return true;
}

struct benchmark {
  const char *name;
  bool (*run)(sycl::queue &, timing &);
};
constexpr benchmark benchmarks[] = {
    {"triad", triad}, {"dot", dot}, {"stencil", stencil}, {"matmul", matmul}, {"nbody", nbody}};

} // namespace

int main(int argc, char **argv) try {
  std::vector<benchmark> chosen;
  for (int i = 1; i < argc; i++) {
    const benchmark *found =
        std::find_if(std::begin(benchmarks), std::end(benchmarks),
                     [&](const benchmark &each) { return std::strcmp(each.name, argv[i]) == 0; });
    if (found == std::end(benchmarks)) {
      std::fprintf(stderr, "'%s' is not triad, dot, stencil, matmul or nbody\n", argv[i]);
      return 2;
    }
    chosen.push_back(*found);
  }
  if (chosen.empty()) chosen.assign(std::begin(benchmarks), std::end(benchmarks));

  sycl::queue queue{sycl::property::queue::in_order()};
  for (const benchmark &each : chosen) {
    timing time{};
    if (!each.run(queue, time)) {
      std::fprintf(stderr, "%s: the result is wrong\n", each.name);
      return 1;
    }
    std::printf("%s_elapsed %.3f ms\n%s_cpu %.3f ms\n", each.name, time.elapsed, each.name,
                time.cpu);
  }
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
