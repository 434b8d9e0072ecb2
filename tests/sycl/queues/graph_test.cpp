// Recording and replaying through oneAPI's graph extension.
#include "thrown.hpp"

#include "sycl/test.hpp"

namespace {

namespace ext = sycl::ext::oneapi::experimental;

struct affine {
  void operator()(sycl::id<1> i) const { values[i] = values[i] * factor + addend; }
  int *values;
  int factor, addend;
};

constexpr size_t count = 20000; // enough for a reduction to need scratch memory

struct numbers {
  explicit numbers(const sycl::queue &where)
      : queue(where), at(sycl::malloc_shared<int>(count + 1, where)) {
    std::fill_n(at, count + 1, 0);
  }
  numbers(const numbers &) = delete;
  ~numbers() { sycl::free(at, queue); }
  sycl::queue queue;
  int *at;
};

void an_in_order_queue_is_replayed_with_its_reduction_and_host_task(void **) {
  needs_aspect(usm_shared_allocations);
  sycl::queue queue(sycl::property::queue::in_order{});
  numbers data(queue);
  int *values = data.at;
  std::vector<int> sums;
  auto exec = [&] {
    ext::command_graph graph(queue.get_context(), queue.get_device());
    graph.begin_recording(queue);
    assert_true(graph.empty() && queue.ext_oneapi_get_state() == ext::queue_state::recording);
    assert_true(queue.ext_oneapi_get_graph() == graph);
    queue.parallel_for(count, affine{values, 1, 1});
    queue.memset(values + count, 0, sizeof *values);
    queue.parallel_for(sycl::range(count), sycl::reduction(values + count, sycl::plus<>()),
                       [=](sycl::id<1> i, auto &sum) { sum += values[i]; });
    queue.submit([&](sycl::handler &cgh) {
      cgh.host_task([&sums, values] { sums.push_back(values[count]); });
    });
    return graph.finalize(); // and its end ends the recording
  }();
  assert_true(queue.ext_oneapi_get_state() == ext::queue_state::executing);
  whr_memory_stats held =
      sycl::detail::describe(whr_memory_get_stats, sycl::detail::handles::of(queue.get_context()));
  assert_int_equal(held.allocations, 2);
  queue.wait();
  assert_int_equal(values[0], 0);
  queue.ext_oneapi_graph(exec);
  queue.submit([&](sycl::handler &cgh) { cgh.ext_oneapi_graph(exec); });
  queue.ext_oneapi_graph(exec, std::vector<sycl::event>{}).wait();
  assert_true(sums == (std::vector<int>{count, 2 * count, 3 * count}));
}

void events_order_several_queues_and_graphs_nest(void **) {
  needs_aspect(usm_shared_allocations);
  sycl::queue first, second(first.get_context(), first.get_device());
  numbers data(first);
  ext::command_graph inner(first),
      outer(first.get_device(), {ext::property::graph::no_cycle_check{}});
  assert_true(outer.get_id() > inner.get_id());
  inner.begin_recording(first);
  second.parallel_for(count, first.parallel_for(count, affine{data.at, 1, 1}),
                      affine{data.at, 2, 0});
  assert_true(second.ext_oneapi_get_graph() == inner);
  inner.end_recording({first, second});
  auto step = inner.finalize();

  outer.begin_recording({first, second});
  second.ext_oneapi_graph(step, first.ext_oneapi_graph(step));
  outer.end_recording();
  auto both = outer.finalize();
  second.ext_oneapi_graph(both, first.fill(data.at, 1, count)).wait();
  assert_int_equal(data.at[count - 1], 10);
}

void add_through(sycl::queue &queue, sycl::buffer<int> &buffer, int factor) {
  queue.submit([&](sycl::handler &cgh) {
    sycl::accessor all(buffer, cgh);
    cgh.single_task([=] { all[0] = all[0] * factor + 1; });
  });
}

void buffers_are_recorded_under_the_promise(void **) {
  sycl::queue queue;
  int home = 1;
  sycl::buffer<int> buffer(&home, 1);
  ext::command_graph plain(queue),
      graph(queue, ext::property::graph::assume_buffer_outlives_graph{});
  graph.begin_recording(queue);
  assert_throws(invalid, "set_write_back", add_through(queue, buffer, 2));
  buffer.set_write_back(false);
  for (int factor : {2, 10}) add_through(queue, buffer, factor);
  assert_throws(invalid, "being recorded", sycl::host_accessor(buffer, sycl::read_only));
  graph.end_recording(queue);
  auto exec = graph.finalize();
  for (int wanted : {31, 631}) {
    queue.ext_oneapi_graph(exec);
    assert_int_equal(sycl::host_accessor(buffer, sycl::read_only)[0], wanted);
  }
  plain.begin_recording(queue);
  assert_throws(invalid, "assume_buffer_outlives_graph", add_through(queue, buffer, 2));
}

void misuse_throws_at_once(void **) {
  needs_aspect(usm_shared_allocations);
  sycl::queue queue(sycl::property::queue::enable_profiling{}), idle,
      foreign(sycl::context(queue.get_device()), queue.get_device());
  assert_true(queue.get_device().has(sycl::aspect::ext_oneapi_limited_graph));
  assert_false(queue.get_device().has(sycl::aspect::ext_oneapi_graph));
  numbers data(queue);
  sycl::event ran = queue.fill(data.at, 1, 1);
  ext::command_graph graph(queue);
  assert_throws(invalid, "not recording", queue.ext_oneapi_get_graph());
  assert_throws(invalid, "another context", graph.begin_recording({idle, foreign}));
  assert_true(idle.ext_oneapi_get_state() == ext::queue_state::executing);
  graph.begin_recording(queue);
  sycl::event recorded = queue.fill(data.at, 2, 1);
  assert_throws(invalid, "already", graph.begin_recording(queue));
  assert_throws(invalid, "waited for", queue.wait());
  assert_throws(invalid, "was recorded", recorded.wait());
  assert_throws(invalid, "was recorded",
                recorded.get_info<sycl::info::event::command_execution_status>());
  assert_throws(invalid, "was recorded",
                recorded.get_profiling_info<sycl::info::event_profiling::command_end>());
  assert_throws(invalid, "its own graph", queue.fill(data.at, 3, 1, ran));
  graph.end_recording();
  assert_throws(invalid, "has ended", queue.fill(data.at, 3, 1, recorded));
  assert_throws(feature_not_supported, "updated",
                graph.finalize(ext::property::graph::updatable{}));
  auto exec = graph.finalize(ext::property::graph::enable_profiling{});
  assert_throws(invalid, "another context", foreign.ext_oneapi_graph(exec));
  assert_true(queue.ext_oneapi_graph(exec, ran)
                  .get_profiling_info<sycl::info::event_profiling::command_end>() > 0);
  assert_int_equal(data.at[0], 2);
}

} // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(an_in_order_queue_is_replayed_with_its_reduction_and_host_task),
      cmocka_unit_test(events_order_several_queues_and_graphs_nest),
      cmocka_unit_test(buffers_are_recorded_under_the_promise),
      cmocka_unit_test(misuse_throws_at_once)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
