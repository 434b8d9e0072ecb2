// Ways in which the caches of offload runtimes have failed.
#pragma once

#include "support.hpp"

extern "C" std::size_t heap_in_use();

// What `malloc` may gain over a loop that must not leak.
constexpr std::size_t heap_slack = 32 << 10;

static void each_context_builds_its_own_programs(void **) {
  std::optional<station> a(std::in_place);
  station b;
  add(a->queue, a->slots, 1);
  add(b.queue, b.slots, 2);
  add_stamp(b.queue, b.slots, 3);
  assert_true(a->holds(0, 1));
  assert_int_equal(a->stats().builds, 1);
  a.reset();
  add(b.queue, b.slots, 400);
  assert_true(b.holds(0, 405));
  assert_int_equal(b.stats().builds, 2);
}

static void cold_programs_stay_within_budget_and_spare_the_hot_kernel(void **) {
  const int count = by_rig(1000, 3);
  station at;
  cache::set_cache_limits(at.queue.get_context(), {3, 0});
  for (int i = 1; i <= count; i++) {
    add(at.queue, at.slots, 1);
    add_stamp(at.queue, at.slots + i, i);
  }
  for (int i = 0; i <= count; i++) assert_true(at.holds(i, i ? i : count));
  assert_int_equal(at.stats().builds, count + 1);
  assert_int_equal(at.stats().peak_programs, 3);
  if (mock) assert_int_equal(mock->live(MOCK_PROGRAM), 3);
}

static void eviction_race_is_always_right(void **) {
  const int kernels = by_rig(6, 3), rounds = mock ? 200 : by_rig(20, 1);
  station shared;
  cache::set_cache_limits(shared.queue.get_context(), {2, 0});
  std::atomic<int> right = 0;
  run_threads(4, [&](int t) {
    station own(shared.queue.get_context()), &at = t < 2 ? own : shared;
    for (int i = 0; i < rounds * kernels; i++) {
      int k = (t + i * (t % 2 ? 1 : 5)) % kernels;
      add_stamp(at.queue, at.slots + t * kernels + k, 1 + k);
    }
    for (int k = 0; k < kernels; k++) right += at.holds(t * kernels + k, (1 + k) * rounds);
  });
  assert_int_equal(right, 4 * kernels);
  assert_int_equal(shared.stats().peak_programs, 2);
}

static void build_race_builds_once_and_refused_launches_leak_nothing(void **) {
  station at;
  run_threads(8, [&](int t) { add(at.queue, at.slots + t, 100 + t); });
  for (int t = 0; t < 8; t++) assert_true(at.holds(t, 100 + t));
  assert_int_equal(at.stats().builds, 1);

  std::size_t heap = 0;
  for (int i = 0; i <= 10000; i++) {
    assert_throws(nd_range, "does not divide", add(at.queue, at.slots, 1, 2));
    if (i == 0) heap = heap_in_use();
  }
  assert_true(heap_in_use() <= heap + heap_slack);
  assert_true(at.holds(0, 100));
}

static void two_devices_of_one_context_miss_once_each(void **) {
  std::vector<sycl::device> devices = sycl::platform().get_devices();
  if (devices.size() < 2) {
    print_message("the platform has one device\n");
    skip();
  }
  const int launches = static_cast<int>(by_request(mock ? 100000 : 2000, 1000000));
  sycl::context context(std::vector{devices[0], devices[1]});
  station both[] = {{context, devices[1]}, {context, devices[0]}};
  std::size_t heap = 0;
  for (int i = 0; i < launches; i++) {
    add(both[i % 2].queue, both[i % 2].slots, 1);
    if (i == launches / 4) heap = heap_in_use();
  }
  // How far a real driver lets work queue up is its own affair.
  if (mock) assert_true(heap_in_use() <= heap + heap_slack);
  assert_true(both[0].holds(0, launches / 2) && both[1].holds(0, launches / 2));
  assert_int_equal(both[0].stats().misses, 2);
}

static void contexts_that_come_and_go_leave_nothing(void **) {
  const int count = by_rig(200, 2);
  std::size_t heap = 0;
  for (int i = 1; i <= count; i++) {
    if (i == count / 2) heap = heap_in_use();
    station at;
    add(at.queue, at.slots, i);
    assert_true(at.holds(0, i));
  }
  if (mock) assert_true(heap_in_use() <= heap + heap_slack / 8);
  if (mock) assert_int_equal(mock->live(MOCK_TYPE_COUNT), 0);
}

struct thrower {
  thrower() = default;
  thrower(const thrower &) { throw std::runtime_error("from a copy"); }
  void operator()() const {}
};

static void tasks_and_handlers_call_back_into_the_runtime(void **) {
  station at;
  int refusal = 0, handled = 0, data = 0;
  std::optional<sycl::queue> queue;
  auto on_error = [&](const sycl::exception_list &errors) {
    handled += static_cast<int>(errors.size());
    queue->fill(at.slots, 0, 1).wait();
    queue->throw_asynchronous();
  };
  queue.emplace(at.queue.get_context(), at.queue.get_device(), on_error);
  std::promise<void> dropped;
  {
    auto buffer = std::make_shared<sycl::buffer<int>>(&data, 1);
    queue->submit([&](sycl::handler &cgh) {
      sycl::accessor value(*buffer, cgh, sycl::write_only_host_task);
      cgh.host_task([&, value, last = &buffer, go = dropped.get_future().share()] {
        go.wait();
        value[0] = 8;
        last->reset();
        refusal = thrown_by([&] { queue->wait(); }, "its own queue");
        throw 1;
      });
    });
    dropped.set_value();
    queue->wait_and_throw();
  }
  assert_int_equal(refusal, static_cast<int>(sycl::errc::invalid));
  assert_int_equal(handled, 1);
  assert_int_equal(data, 8);

  try {
    queue->submit(
        [](sycl::handler &cgh) { cgh.host_task(static_cast<const thrower &>(thrower())); });
  } catch (const std::runtime_error &) {
    handled++;
  }
  queue->wait_and_throw();
  assert_int_equal(handled, 2);
}
