#pragma once

#include "../queues/thrown.hpp"

#include <sycl/ext/wherry/cache.hpp>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <future>
#include <optional>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#include "life/child.h"
#include "mock/mock.h"
#include "sycl/test.hpp"

namespace cache = sycl::ext::wherry;

/// Null on a real driver. The mock runs no SYCL kernel, so it shows counts and not results.
static const mock_control *mock;

/// The full number on the mock and on request. A real driver's builds are slow.
static int by_rig(int full, int quick) {
  return mock ? full : static_cast<int>(by_request(quick, full));
}

static constexpr sycl::specialization_id<int> stamp_id(0);

/// Each stamp is a program of its own.
static sycl::event add_stamp(sycl::queue &queue, int *slot, int stamp) {
  return queue.submit([&](sycl::handler &cgh) {
    cgh.set_specialization_constant<stamp_id>(stamp);
    cgh.single_task(
        [=](sycl::kernel_handler with) { *slot += with.get_specialization_constant<stamp_id>(); });
  });
}

class adder;

static sycl::event add(sycl::queue &queue, int *slot, int amount, std::size_t group_size = 1) {
  return queue.parallel_for<adder>(sycl::nd_range<1>(1, group_size),
                                   [=](sycl::nd_item<1>) { *slot += amount; });
}

/// An in-order queue and zeroed device memory, by default in a context of its own.
struct station {
  static constexpr int slot_count = 1024;
  sycl::queue queue;
  int *slots = sycl::malloc_device<int>(slot_count, queue);

  station(const sycl::context &context, const sycl::device &device)
      : queue(context, device, sycl::property::queue::in_order()) {
    queue.fill(slots, 0, slot_count).wait();
  }
  explicit station(const sycl::context &context) : station(context, context.get_devices()[0]) {}
  station() : station(sycl::context(sycl::device())) {}
  station(const station &) = delete;
  ~station() { sycl::free(slots, queue); }

  bool holds(int slot, int expected) {
    int value = -1;
    queue.copy(slots + slot, &value, 1).wait_and_throw();
    return value == (mock ? 0 : expected);
  }
  cache::cache_stats stats() const { return cache::get_cache_stats(queue.get_context()); }
};

/// Runs `body(0)` to `body(count - 1)` on threads that start together.
static void run_threads(int count, const std::function<void(int)> &body) {
  std::atomic<int> ready = 0;
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int t = 0; t < count; t++)
    threads.emplace_back([&, t] {
      for (ready++; ready < count;) std::this_thread::yield();
      body(t);
    });
  for (std::thread &each : threads) each.join();
}
