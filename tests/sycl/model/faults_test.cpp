// Through pieces of a SYCL program on the mock, each allocation fails in turn, `new` included, and
// then each call of the plugin. The mock's kernels change nothing, so copies and tasks carry the
// results. With the argument "footprint" it measures a context on any device instead.
#include <sycl/sycl.hpp>

#include <atomic>
#include <cstring>
#include <optional>

#include "faults/heap.h"
#include "faults/sweep.h"
#include "mock/mock.h"
#include "model/footprint.h"
#include "sycl/test.hpp"

using namespace sycl;

static std::atomic<size_t> live_objects;

// cmocka, the mock and libwherry are C, so all that comes here is the header's and the test's.
void *operator new(size_t size) {
  void *memory = sweep_allocation_fails("new") ? nullptr : std::malloc(size);
  if (!memory) throw std::bad_alloc();
  live_objects++;
  return memory;
}

void operator delete(void *memory) noexcept {
  live_objects -= memory != nullptr;
  std::free(memory);
}

void operator delete(void *memory, size_t) noexcept { operator delete(memory); }

constexpr specialization_id<int> addend(1);

namespace {

/// The first error, whichever way it came. Keeping it allocates nothing.
struct outcome {
  std::optional<errc> code;
  char message[256] = "";

  void keep(const std::exception_ptr &error) {
    if (code) return;
    try {
      std::rethrow_exception(error);
    } catch (const sycl::exception &known) {
      code = static_cast<errc>(known.code().value());
      std::strncpy(message, known.what(), sizeof message - 1);
    } catch (const std::bad_alloc &known) {
      code = errc::memory_allocation;
      std::strncpy(message, known.what(), sizeof message - 1);
    }
  }
} first;

void keep_all(const exception_list &errors) {
  for (const std::exception_ptr &error : errors) first.keep(error);
}

struct stage {
  device near = device::get_devices().front(), far = device::get_devices().back();
  queue loose{context(near), near, keep_all};
  queue ordered{context(far), far, keep_all, property::queue::in_order()};
  int *memory = nullptr;
  int words[4] = {};
};

struct store {
  void operator()(id<1>, kernel_handler constants) const {
    *out = constants.get_specialization_constant<addend>() + 6;
  }
  int *out;
};

int *allocate(stage &on, queue &q) {
  on.memory = malloc_device<int>(4, q);
  if (!on.memory) throw std::bad_alloc();
  return on.memory;
}

// Each scene leaves 42 in `words[0]`.

void pointers(stage &on) {
  int *memory = allocate(on, on.loose), *word = on.words;
  event filled = on.loose.fill(memory, 21, 4);
  event launched = on.loose.parallel_for(range<1>(2), filled, [=](id<1> i) { memory[2 + i] = 0; });
  event copied = on.loose.copy(memory, word, 1, {filled, launched});
  on.ordered.submit([&](handler &cgh) {
    cgh.depends_on(copied);
    cgh.host_task([=] { *word *= 2; });
  });
}

void buffers(stage &on) {
  int total = 0, start = 20;
  buffer<int> result(on.words, range<1>(4)), source(range<1>(4)), sum(&total, range<1>(1));
  on.loose.submit(
      [&](handler &cgh) { cgh.fill(accessor(source, cgh, write_only, no_init), start); });
  on.loose.submit([&](handler &cgh) {
    accessor read(source, cgh, read_only);
    cgh.parallel_for(range<1>(4), reduction(sum, cgh, plus<>()),
                     [=](id<1> i, auto &all) { all += read[i]; });
  });
  host_accessor(source, range<1>(1))[0]++;
  on.ordered.submit([&](handler &cgh) {
    accessor word(source, cgh, read_write_host_task);
    cgh.host_task([=] { word[0] *= 2; });
  });
  on.ordered.submit([&](handler &cgh) {
    cgh.copy(accessor(source, cgh, read_only), accessor(result, cgh, write_only, no_init));
  });
}

void bundles(stage &on) {
  int *memory = allocate(on, on.loose);
  auto input = get_kernel_bundle<store, bundle_state::input>(on.loose.get_context());
  input.set_specialization_constant<addend>(36);
  auto linked = link(compile(input));
  on.loose.submit([&](handler &cgh) {
    cgh.use_kernel_bundle(linked);
    cgh.parallel_for<store>(range<1>(1), store{memory});
  });
  on.words[0] = linked.get_specialization_constant<addend>() + 6;
}

void graphs(stage &on) {
  int *memory = allocate(on, on.loose), *word = on.words;
  ext::oneapi::experimental::command_graph graph(on.loose.get_context(), on.near);
  graph.begin_recording(on.loose);
  event filled = on.loose.fill(memory, 21, 4);
  event copied = on.loose.copy(memory, word, 1, filled);
  on.loose.submit([&](handler &cgh) {
    cgh.depends_on(copied);
    cgh.host_task([=] { *word *= 2; });
  });
  graph.end_recording();
  on.loose.ext_oneapi_graph(graph.finalize());
}

void lifetime(stage &on) {
  queue own(context(on.near), on.near, keep_all);
  buffer<int> result(on.words, range<1>(4));
  own.submit([&](handler &cgh) { cgh.fill(accessor(result, cgh, write_only), 42); });
}

template <class Action> void attempt(Action action) {
  try {
    action();
  } catch (...) {
    first.keep(std::current_exception());
  }
}

void settle(stage &on) {
  for (queue *each : {&on.loose, &on.ordered}) attempt([&] { each->wait_and_throw(); });
}

// False if the scene has too few calls for one to fail.
bool run(void (*scene)(stage &), const sweep_kind &kind, size_t skip, size_t &refusals) {
  stage on;
  first = {};
  sweep_arm(&kind, skip);
  attempt([&] { scene(on); });
  settle(on);
  const char *call = sweep_disarm();
  if (getenv("WHERRY_TEST_TRACE"))
    (void)fprintf(stderr, "%s at %zu (%s): %s\n", kind.name, skip, call, first.message);
  outcome got = first;
  settle(on);
  bool is_memory = kind.of_driver != FAULT_REFUSAL && kind.of_driver != FAULT_LOSS;
  // `malloc_device` gives NULL for any failure, and a replay that is half done is not tried again.
  bool is_vague =
      got.code && (std::strstr(got.message, "bad_alloc") || std::strstr(got.message, "replay"));
  if (got.code ? !call || (!is_vague &&
                           *got.code != (is_memory ? errc::memory_allocation : errc::runtime))
               : on.words[0] != 42) {
    print_error("%s at %zu (%s) gave %d and '%s'\n", kind.name, skip, call, on.words[0],
                got.message);
    _fail(__FILE__, __LINE__);
  }
  refusals += got.code.has_value();
  if (kind.of_driver == FAULT_LOSS) return call;

  first = {};
  on.words[0] = 0;
  scene(on);
  settle(on);
  assert_string_equal(first.message, "");
  assert_int_equal(on.words[0], 42);
  return call;
}

template <void (*Scene)(stage &)> void sweep(void **) {
  size_t refusals = 0;
  run(Scene, sweep_kinds[0], SIZE_MAX, refusals);
  expect_mock_empty();
  size_t blocks = sweep_settled_blocks(), objects = live_objects;
  for (size_t k = 0; k < sweep_kind_count; k++) {
    size_t runs = refusals = 0;
    while (run(Scene, sweep_kinds[k], runs, refusals)) runs++;
    print_message("%s: %zu runs, %zu errors\n", sweep_kinds[k].name, runs, refusals);
    assert_true(runs > 2);
    expect_mock_empty();
  }
  sweep_expect_blocks(blocks);
  assert_in_range(live_objects, 0, objects);
}

void loss_reaches_accessors_destructors_and_the_handler(void **) {
  stage on;
  first = {};
  {
    buffer<int> result(on.words, range<1>(4));
    on.ordered.submit([&](handler &cgh) { cgh.fill(accessor(result, cgh, write_only), 42); });
    mock_open()->lose(nullptr);
    attempt([&] { host_accessor(result, read_only); });
    assert_true(first.code == errc::runtime && std::strstr(first.message, "lost"));
    first = {};
  }
  assert_false(first.code.has_value());
  on.ordered.throw_asynchronous();
  assert_true(first.code == errc::runtime && std::strstr(first.message, "lost"));
}

void one_context() {
  device target;
  queue q(context(target), target, property::queue::in_order());
  int *memory = malloc_device<int>(1, q), result = 0;
  q.parallel_for<store>(range<1>(1), store{memory});
  q.copy(memory, &result, 1).wait();
  assert_int_equal(result, 7);
  sycl::free(memory, q);
}

void dropped_context_leaves_at_most_16_kib(void **) {
  footprint_expect_small("a context in SYCL", one_context);
}

} // namespace

int main(int argc, char **) {
  const CMUnitTest measures[] = {cmocka_unit_test(dropped_context_leaves_at_most_16_kib)};
  if (argc > 1) return cmocka_run_group_tests(measures, nullptr, nullptr);
  sweep_prepare();
  const CMUnitTest tests[] = {
      cmocka_unit_test(sweep<pointers>),
      cmocka_unit_test(sweep<buffers>),
      cmocka_unit_test(sweep<bundles>),
      cmocka_unit_test(sweep<graphs>),
      cmocka_unit_test(sweep<lifetime>),
      cmocka_unit_test(loss_reaches_accessors_destructors_and_the_handler),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
