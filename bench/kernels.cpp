// Plain SYCL beside the same kernels in CUDA C, and a SYCL submit beside the raw drivers' launches.
// Usage: wherry-bench-kernels [LOG2_OF_ELEMENTS]
#include "kernels.hpp"

#include <sycl/sycl.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>

namespace {

using work = std::function<void()>;

double seconds_of(const work &run) {
  auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The median time of each. They take turns, so that a drifting clock is fair to all.
std::vector<double> race(int rounds, const std::vector<work> &runs) {
  std::vector<std::vector<double>> times(runs.size());
  for (int round = -1; round < rounds; round++)
    for (size_t i = 0; i < runs.size(); i++)
      if (double time = seconds_of(runs[i]); round >= 0) times[i].push_back(time);
  std::vector<double> medians;
  for (std::vector<double> &each : times) {
    std::sort(each.begin(), each.end());
    medians.push_back(each[rounds / 2]);
  }
  return medians;
}

template <class T> struct array {
  sycl::queue &queue;
  size_t size;
  T *data = sycl::malloc_device<T>(size, queue);

  /// Small whole numbers, so that every order of adding gives one result.
  array(sycl::queue &on, size_t count, unsigned seed) : queue(on), size(count) {
    if (!data) throw std::runtime_error("the device is out of memory");
    queue.parallel_for(size, [to = data, seed](size_t i) {
      to[i] = static_cast<T>(static_cast<int>((i * 2654435761U + seed) % 1021 % 3) - 1);
    });
  }
  array(const array &) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): a failed free may end a benchmark
  ~array() { sycl::free(data, queue); }

  /// Of up to 2^20 elements from each end, which it then clears.
  std::vector<T> take_sample() const {
    size_t part = std::min<size_t>(size, 1 << 20);
    std::vector<T> sample(2 * part);
    queue.copy(data, sample.data(), part);
    queue.copy(data + size - part, sample.data() + part, part);
    queue.memset(data, 0, size * sizeof(T)).wait();
    return sample;
  }
};

/// `amount` is bytes or operations a launch. Both sides must leave the same in `result`.
template <class T>
void compare(const char *name, double amount, const array<T> &result, const work &ours,
             const work &theirs) {
  constexpr int launches = 10;
  auto batch = [](const work &launch, const work &wait) {
    return [=] {
      for (int i = 0; i < launches; i++) launch();
      wait();
    };
  };
  work runs[] = {batch(ours, [&] { result.queue.wait_and_throw(); }), batch(theirs, cuda_c::wait)};
  std::vector<T> samples[3] = {result.take_sample()};
  for (int i = 0; i < 2; i++) {
    runs[i]();
    samples[i + 1] = result.take_sample();
  }
  if (samples[1] != samples[2] || samples[1] == samples[0])
    throw std::runtime_error(std::string(name) + ": SYCL's result is not CUDA C's");
  std::vector<double> times = race(15, {runs[0], runs[1]});
  std::printf("%-8s %-6s %9.1f %9.1f %9.0f %6.3f\n", name, sizeof(T) == 4 ? "float" : "double",
              times[0] / launches * 1e6, times[1] / launches * 1e6,
              amount * launches / times[0] / 1e9, times[1] / times[0]);
}

template <class T> void compare_streams(sycl::queue &queue, size_t n) {
  array<T> first(queue, n, 1), second(queue, n, 2), third(queue, n, 3), total(queue, 1, 4);
  const T *a = first.data, *b = second.data;
  T *c = third.data, *sum = total.data, scale = 3;
  const double bytes = static_cast<double>(n * sizeof(T));
  compare(
      "copy", 2 * bytes, third, [&] { queue.parallel_for(n, [=](size_t i) { c[i] = a[i]; }); },
      [&] { cuda_c::copy(n, a, c); });
  compare(
      "triad", 3 * bytes, third,
      [&] { queue.parallel_for(n, [=](size_t i) { c[i] = a[i] + scale * b[i]; }); },
      [&] { cuda_c::triad(n, a, b, scale, c); });
  compare(
      "dot", 2 * bytes, total,
      [&] {
        auto fresh = sycl::property::reduction::initialize_to_identity();
        queue.parallel_for(sycl::range(n), sycl::reduction(sum, sycl::plus<T>(), fresh),
                           [=](sycl::id<1> i, auto &so_far) { so_far += a[i] * b[i]; });
      },
      [&] { cuda_c::dot(n, a, b, c, sum); });
}

void compare_products(sycl::queue &queue, int n) {
  using cuda_c::tile;
  const size_t side = n;
  array<float> left(queue, side * side, 1), right(queue, side * side, 2),
      out(queue, side * side, 3);
  const float *a = left.data, *b = right.data;
  float *c = out.data;
  auto multiply = [&](sycl::handler &cgh) {
    sycl::local_accessor<float, 2> rows({tile, tile}, cgh), columns({tile, tile}, cgh);
    cgh.parallel_for(sycl::nd_range<2>({side, side}, {tile, tile}), [=](sycl::nd_item<2> it) {
      int y = static_cast<int>(it.get_local_id(0)), row = static_cast<int>(it.get_global_id(0));
      int x = static_cast<int>(it.get_local_id(1)), column = static_cast<int>(it.get_global_id(1));
      float sum = 0;
      for (int first = 0; first < n; first += tile) {
        rows[y][x] = a[row * n + first + x];
        columns[y][x] = b[(first + y) * n + column];
        sycl::group_barrier(it.get_group());
        for (int k = 0; k < tile; k++) sum += rows[y][k] * columns[k][x];
        sycl::group_barrier(it.get_group());
      }
      c[row * n + column] = sum;
    });
  };
  compare(
      "product", 2.0 * n * n * n, out, [&] { queue.submit(multiply); },
      [&] { cuda_c::multiply(n, a, b, c); });
}

void compare_stencils(sycl::queue &queue, size_t n) {
  array<float> before(queue, n * n, 1), after(queue, n * n, 2);
  const float *in = before.data;
  float *out = after.data;
  auto smooth = [=](sycl::id<2> at) {
    size_t y = at[0], x = at[1], i = y * n + x;
    if (y > 0 && y < n - 1 && x > 0 && x < n - 1)
      out[i] = 0.5F * in[i] + 0.125F * (in[i - n] + in[i - 1] + in[i + 1] + in[i + n]);
  };
  compare(
      "stencil", 2.0 * static_cast<double>(n * n * sizeof(float)), after,
      [&] { queue.parallel_for(sycl::range(n, n), smooth); }, [&] { cuda_c::stencil(n, in, out); });
}

void compare_launches(sycl::queue &queue, const char *raw_name, const work &raw) {
  array<int> counts(queue, launch_items, 0);
  int *count = counts.data;
  auto add = [=](size_t i) { count[i] += 1; };
  auto shortcuts = [&] {
    for (int i = 0; i < launch_count; i++) queue.parallel_for(launch_items, add);
    queue.wait_and_throw();
  };
  auto submits = [&] {
    for (int i = 0; i < launch_count; i++)
      queue.submit([&](sycl::handler &cgh) { cgh.parallel_for(launch_items, add); });
    queue.wait_and_throw();
  };
  std::vector<double> times = race(301, {shortcuts, submits, raw});
  const char *names[] = {"queue::parallel_for", "queue::submit", raw_name};
  for (size_t i = 0; i < times.size(); i++)
    std::printf("%-38s %7.2f us %6.3f\n", names[i], times[i] / launch_count * 1e6,
                times[i] / times[2]);
}

sycl::queue queue_on(sycl::backend backend) {
  auto selector = [backend](const sycl::device &each) {
    bool nvidia = each.get_info<sycl::info::device::vendor_id>() == nvidia_vendor_id;
    return nvidia && each.get_backend() == backend ? 1 : -1;
  };
  sycl::queue queue(selector, sycl::property::queue::in_order());
  std::printf("%s, through %s\n", queue.get_device().get_info<sycl::info::device::name>().c_str(),
              backend == sycl::backend::opencl ? "OpenCL" : "CUDA");
  return queue;
}

} // namespace

int main(int argc, char **argv) try {
  char *end = nullptr;
  long bits = argc > 1 ? std::strtol(argv[1], &end, 10) : 28;
  if (argc > 2 || (end && *end) || bits < 14 || bits > 30)
    throw std::runtime_error("usage: wherry-bench-kernels [LOG2_OF_ELEMENTS, from 14 to 30]");
  sycl::queue queue = queue_on(sycl::backend::ext_oneapi_cuda);
  compare_launches(queue, "cuLaunchKernel", cuda_c::launch_raw);
  std::printf("%-15s %9s %9s %9s %6s\n", "", "SYCL, us", "CUDA C", "G/s", "speed");
  compare_streams<float>(queue, size_t{1} << bits);
  compare_streams<double>(queue, size_t{1} << bits);
  compare_products(queue, 1 << (bits / 2 - 2));
  compare_stencils(queue, size_t{1} << bits / 2);
  queue = queue_on(sycl::backend::opencl);
  compare_launches(queue, "clEnqueueNDRangeKernel with an event", launch_raw_opencl);
} catch (const std::exception &error) {
  (void)std::fprintf(stderr, "wherry-bench-kernels: %s\n", error.what());
  return 1;
}
