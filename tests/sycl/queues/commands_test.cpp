// Kernels, memory operations, host tasks and events on real drivers.
#include "thrown.hpp"

#include <future>

#include "sycl/test.hpp"

using namespace sycl;

namespace {

/// Zeroed ints, in shared memory if there is any, and a queue that is drained before they go.
struct bench {
  queue q;
  size_t size;
  int *at;

  explicit bench(size_t count, const property_list &properties = {})
      : q(properties), size(count),
        at(q.get_device().has(aspect::usm_shared_allocations) ? malloc_shared<int>(count, q)
                                                              : malloc_device<int>(count, q)) {
    q.fill(at, 0, size).wait();
  }
  bench(const bench &) = delete;
  ~bench() { sycl::free(at, q); } // NOLINT(bugprone-exception-escape): only for a foreign pointer

  /// Whether the first `count` hold their own position plus one, and the rest were left alone.
  bool numbered(size_t count) {
    q.wait_and_throw();
    std::vector<int> seen(size);
    q.fill(at, 0, size, q.copy(at, seen.data(), size)).wait();
    bool right = true;
    for (size_t i = 0; i < size; i++) right &= seen[i] == int(i < count ? i + 1 : 0);
    return right;
  }
};

struct number {
  int *at;
  template <class Item> void operator()(Item it) const {
    at[it.get_linear_id()] += int(it.get_linear_id()) + 1;
  }
};

struct number_in_groups {
  int *at;
  template <int D> void operator()(nd_item<D> it) const {
    size_t position = 0;
    for (int d = 0; d < D; d++)
      position = position * it.get_global_range(d) + it.get_global_id(d) - it.get_offset()[d];
    at[it.get_global_linear_id()] += int(position) + 1;
  }
};

struct counted {
  int value;
  explicit counted(int initial) : value(initial) {}
  counted(const counted &other)
      : value(other.value) {} // NOLINT(modernize-use-equals-default): the point
  ~counted() { value = -1; }
};

bool is_complete(const event &e) {
  return e.get_info<info::event::command_execution_status>() ==
         info::event_command_status::complete;
}

} // namespace

template <> struct sycl::is_device_copyable<counted> : std::true_type {};

static void a_range_of_any_size_runs_each_item_once(void **) {
  bench b(20000);
  for (size_t count : {0, 1, 10007}) {
    b.q.parallel_for(count, number{b.at});
    assert_true(b.numbered(count));
  }
  b.q.parallel_for({101, 67}, number{b.at});
  assert_true(b.numbered(size_t{101} * 67));
  b.q.submit([&](handler &cgh) { cgh.parallel_for<class cube>(range(3, 7, 131), number{b.at}); });
  assert_true(b.numbered(size_t{3} * 7 * 131));
}

static void a_kernel_takes_whatever_an_item_converts_to(void **) {
  bench b(8, property::queue::in_order());
  int *at = b.at;
  b.q.parallel_for(1, [=](int i) { at[i] = 1; });
  b.q.parallel_for({2}, [=](id<1> i) { at[i] = int(i) + 1; });
  b.q.parallel_for(range(3), [=](item<1, false> it) { at[2] = int(it.get_range(0)); });
  b.q.parallel_for(1, [=](auto &it) { at[3] = int(it.get_range(0)) + 3; });
  b.q.parallel_for(1, [=](id<1> &i) { at[i + 4] = 5; });
  b.q.parallel_for(nd_range<1>(1, 1), [=](auto &it) { at[it.get_local_id(0) + 5] = 6; });
  assert_true(b.numbered(6));
}

static void an_offset_moves_the_ids_and_nothing_else(void **) {
  bench b(64);
  int *at = b.at;
  b.q.submit([&](handler &cgh) {
    cgh.parallel_for(range(3, 5), {10, 20}, [=](item<2> it) {
      at[it.get_linear_id()] += int((it[0] - 10) * 5 + it[1] - it.get_offset()[1] + 1);
    });
  });
  assert_true(b.numbered(15));
  b.q.parallel_for(nd_range<2>({4, 6}, {2, 3}, {7, 9}), number_in_groups{at});
  assert_true(b.numbered(24));
}

static void a_bad_nd_range_is_refused_and_an_empty_one_is_not(void **) {
  bench b(8);
  auto run = [&](range<2> global, range<2> local) {
    b.q.parallel_for(nd_range(global, local), number_in_groups{b.at});
  };
  size_t most = b.q.get_device().get_info<info::device::max_work_group_size>();
  assert_throws(nd_range, "divide", run({4, 4}, {2, 3}));
  assert_throws(nd_range, "size of 0", run({4, 4}, {0, 0}));
  assert_throws(nd_range, "allows", run({2, most}, {2, most}));
  run({0, 4}, {0, 3});
  assert_true(b.numbered(0));
}

static void captures_may_be_large_aligned_or_only_device_copyable(void **) {
  bench b(3);
  int *at = b.at;
  struct alignas(32) table {
    int values[240];
  } large{};
  large.values[239] = 1;
  counted two(2);
  b.q.single_task([=] { at[0] = large.values[239 - at[2]], at[1] = two.value; });
  assert_true(b.numbered(2));
  assert_int_equal(two.value, 2);
}

static void every_form_of_dependency_holds_a_command_back(void **) {
  bench b(9);
  int *at = b.at;
  std::promise<void> gate;
  event held = b.q.submit(
      [&](handler &cgh) { cgh.host_task([opened = gate.get_future()] { opened.wait(); }); });
  std::vector<event> list{event(), held};
  auto idle = [] {};
  int nine = 9;
  std::vector<event> all{
      b.q.parallel_for(0, held, number{at}),
      b.q.parallel_for(range(0), list, number{at}),
      b.q.parallel_for(0, {held}, number{at}),
      b.q.parallel_for(nd_range<2>({1, 4}, {1, 2}), {held, held}, number_in_groups{at}),
      b.q.single_task(held, idle),
      b.q.single_task(list, idle),
      b.q.fill(at + 4, 5, 1, held),
      b.q.memset(at + 8, 0, sizeof(int), list),
      b.q.prefetch(at, 4, {held, held}),
      b.q.mem_advise(at, 4, 0, held),
      b.q.submit([&](handler &cgh) {
        cgh.copy(&nine, at + 5, 1);
        cgh.depends_on(list);
      })};
  bool any_ran = false, all_follow = true;
  for (event &each : all) {
    any_ran |= is_complete(each);
    all_follow &= each.get_wait_list().at(0) == held;
  }
  nine = 6;
  gate.set_value();
  assert_true(!any_ran && all_follow);
  event last = b.q.submit([&](handler &cgh) { cgh.depends_on(all); });
  assert_true(last.get_wait_list() == all);
  last.wait();
  assert_true(is_complete(all[3]) && is_complete(event()) && b.numbered(6));
}

static void memory_operations_copy_their_pattern_and_count_in_elements(void **) {
  bench b(8, property::queue::in_order());
  struct triple {
    int values[3];
  };
  triple *device_side = malloc_device<triple>(2, b.q);
  b.q.submit([&](handler &cgh) {
    triple pattern{{1, 2, 3}};
    cgh.fill(device_side, pattern, 2);
    pattern = {};
  });
  b.q.memset(&device_side[1], 0x100, sizeof(triple));
  b.q.copy(device_side, reinterpret_cast<triple *>(b.at), 2);
  b.q.memcpy(nullptr, nullptr, 0);
  assert_true(b.numbered(3));
  assert_throws(invalid, "copy", b.q.memcpy(b.at, device_side, 32));
  sycl::free(device_side, b.q);
}

static void a_host_task_takes_its_turn_between_kernels(void **) {
  needs_aspect(usm_shared_allocations);
  bench b(3, property::queue::in_order());
  backend seen = backend::ext_wherry_other;
  b.q.parallel_for(1, number{b.at});
  b.q.submit([&](handler &cgh) {
    cgh.host_task([&](interop_handle interop) {
      seen = interop.get_backend();
      b.at[1] = b.at[0] * 2;
      b.at[0] = 0;
    });
  });
  event last = b.q.parallel_for(1, number{b.at});
  assert_true(b.numbered(2) && seen == b.q.get_backend() && seen == last.get_backend());
}

static void only_a_profiling_queue_gives_times(void **) {
  using namespace info::event_profiling;
  bench b(64, property::queue::enable_profiling());
  for (const event &done : {b.q.parallel_for(64, number{b.at}), b.q.prefetch(b.at, 4),
                            b.q.submit([](handler &cgh) { cgh.host_task([] {}); })})
    assert_in_range(done.get_profiling_info<command_start>(),
                    done.get_profiling_info<command_submit>(),
                    done.get_profiling_info<command_end>());
  assert_throws(invalid, "enable_profiling", event().get_profiling_info<command_end>());
  assert_throws(invalid, "enable_profiling",
                queue().prefetch(b.at, 4).get_profiling_info<command_end>());
}

static void the_device_describes_itself(void **) {
  device real;
  assert_false(real.get_info<info::device::version>().empty());
  assert_true(real.get_info<info::device::global_mem_cache_size>() >= 4096);
  assert_true(real.get_info<info::device::profiling_timer_resolution>() >= 1);
  assert_true(real.get_info<info::device::native_vector_width_float>() >= 1);
  assert_true(real.get_info<info::device::atomic_fence_order_capabilities>().size() >= 4);
  if (real.get_backend() != backend::ext_oneapi_cuda)
    assert_int_equal(real.has_extension("cl_khr_fp64"), real.has(aspect::fp64));
}

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(a_range_of_any_size_runs_each_item_once),
      cmocka_unit_test(a_kernel_takes_whatever_an_item_converts_to),
      cmocka_unit_test(an_offset_moves_the_ids_and_nothing_else),
      cmocka_unit_test(a_bad_nd_range_is_refused_and_an_empty_one_is_not),
      cmocka_unit_test(captures_may_be_large_aligned_or_only_device_copyable),
      cmocka_unit_test(every_form_of_dependency_holds_a_command_back),
      cmocka_unit_test(memory_operations_copy_their_pattern_and_count_in_elements),
      cmocka_unit_test(a_host_task_takes_its_turn_between_kernels),
      cmocka_unit_test(only_a_profiling_queue_gives_times),
      cmocka_unit_test(the_device_describes_itself)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
