// What is refused at once, and where later errors go. The mock supplies the faults.
#include "thrown.hpp"

#include <csignal>
#include <future>
#include <sys/wait.h>
#include <unistd.h>

#include "mock/mock.h"
#include "sycl/test.hpp"

using namespace sycl;

namespace {

/// Records each error that a handler is given: its errc, or -1 for any other exception.
struct error_log {
  std::vector<int> codes;
  async_handler handler() {
    return [this](const exception_list &errors) {
      for (const std::exception_ptr &error : errors) {
        try {
          std::rethrow_exception(error);
        } catch (const sycl::exception &known) {
          codes.push_back(known.code().value());
        } catch (...) {
          codes.push_back(-1);
        }
      }
    };
  }
  bool took(const std::vector<int> &expected) { return std::exchange(codes, {}) == expected; }
};

event throwing_task(queue &q) {
  return q.submit(
      [](handler &cgh) { cgh.host_task([] { throw std::runtime_error("from a task"); }); });
}

} // namespace

// First, as a child cannot use a runtime that its parent has started.
static void without_a_handler_an_error_is_printed_and_ends_the_program(void **) {
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  pid_t child = fork();
  if (child == 0) {
    dup2(ends[1], STDERR_FILENO);
    std::set_terminate([] { _exit(42); });
    queue q;
    throwing_task(q).wait_and_throw();
    _exit(0);
  }
  close(ends[1]);
  int status = 0;
  assert_int_equal(waitpid(child, &status, 0), child);
  char text[512] = "";
  assert_true(read(ends[0], text, sizeof text - 1) > 0);
  close(ends[0]);
  assert_int_equal(WEXITSTATUS(status), 42);
  assert_non_null(std::strstr(text, "from a task"));
}

static void an_error_goes_once_to_the_queues_handler_or_else_the_contexts(void **) {
  error_log of_context, of_queue;
  context ctx(of_context.handler());
  queue plain(ctx, device()), handled(ctx, device(), of_queue.handler());
  throwing_task(handled).wait();
  throwing_task(handled);
  throwing_task(plain);
  handled.wait();
  assert_true(of_queue.took({}));
  handled.throw_asynchronous();
  assert_true(of_queue.took({-1, -1}) && of_context.took({}));
  handled.wait_and_throw();
  plain.wait_and_throw();
  assert_true(of_queue.took({}) && of_context.took({-1}));
}

static void what_follows_a_task_that_threw_runs_and_reports_it(void **) {
  error_log errors;
  queue first(errors.handler()), second;
  bool ran = false;
  second
      .submit([&](handler &cgh) {
        cgh.depends_on(throwing_task(first));
        cgh.host_task([&] { ran = true; });
      })
      .wait_and_throw();
  assert_true(ran && errors.took({-1}));
}

static void no_error_is_lost_with_its_queue(void **) {
  error_log errors;
  {
    queue q(errors.handler());
    throwing_task(q).wait();
  }
  assert_true(errors.took({-1}));

  std::promise<void> gate;
  event late = queue(errors.handler()).submit([&](handler &cgh) {
    cgh.host_task([opened = gate.get_future()] {
      opened.wait();
      throw sycl::exception(errc::accessor);
    });
  });
  gate.set_value();
  late.wait_and_throw();
  assert_true(errors.took({static_cast<int>(errc::accessor)}));
}

static void a_handler_may_throw_to_the_caller(void **) {
  queue q([](const exception_list &) { throw sycl::exception(errc::event, "passed on"); });
  throwing_task(q);
  assert_throws(event, "passed on", q.wait_and_throw());
}

static void a_late_refusal_by_the_driver_is_asynchronous(void **) {
  error_log errors;
  queue q(errors.handler(), property::queue::in_order());
  void *block = malloc_device(8, q);
  std::promise<void> gate;
  q.submit([&](handler &cgh) { cgh.host_task([opened = gate.get_future()] { opened.wait(); }); });
  event fill = q.memset(block, 0, 8);
  mock_open()->inject(MOCK_STREAM_FILL, 0, 1, WHR_ERROR_DRIVER);
  gate.set_value();
  fill.wait();
  assert_true(fill.get_info<info::event::command_execution_status>() ==
              info::event_command_status::complete);
  q.wait_and_throw();
  assert_true(errors.took({static_cast<int>(errc::runtime)}));
  fill.wait_and_throw();
  assert_true(errors.took({}));
  sycl::free(block, q);
}

static void a_lost_device_is_reported_and_then_refuses_work(void **) {
  error_log errors;
  queue q(context(), device(), errors.handler());
  void *block = malloc_device(8, q);
  event fill = q.memset(block, 0, 8);
  mock_open()->lose(mock_open()->newest_context());
  fill.wait_and_throw();
  assert_true(errors.took({static_cast<int>(errc::runtime)}));
  assert_throws(runtime, "lost", q.memset(block, 0, 8));
}

static void a_kernel_that_needs_what_the_device_lacks_is_not_supported(void **) {
  queue q(cpu_selector_v);
  double *value = malloc_device<double>(1, q);
  assert_throws(kernel_not_supported, "fp64", q.single_task([=] { *value *= 3; }));
  sycl::free(value, q);
}

// Times 4, or times each other, these wrap round to something small.
static void no_size_wraps_round(void **) {
  queue q;
  int *p = malloc_device<int>(16, q);
  auto each = [](item<2>) {};
  auto grouped = [](nd_item<2>) {};
  for (size_t huge : {SIZE_MAX, SIZE_MAX / 4 + 2, SIZE_MAX / 2 + 1}) {
    assert_null(malloc_device<int>(huge, q));
    assert_null(malloc_host<int>(huge, q));
    assert_null(aligned_alloc_shared<int>(4096, huge, q));
    assert_null(aligned_alloc_device(4096, huge, q));
    assert_throws(memory_allocation, "cannot allocate",
                  (usm_allocator<int, usm::alloc::host>(q).allocate(huge)));
    assert_throws(invalid, "overflows", q.copy(p, p + 8, huge));
    assert_throws(invalid, "overflows", q.fill(p, 7, huge));
    assert_throws(invalid, "the end", q.memset(p + 8, 0, huge));
    assert_throws(invalid, "the end", q.memcpy(p + 8, p, huge));

    range<2> wide(huge, 4);
    assert_throws(memory_allocation, "too large", buffer<int>(huge));
    assert_throws(memory_allocation, "too large", (buffer<char, 2>(wide)));
    assert_throws(memory_allocation, "too large", buffer<char>(4).reinterpret<char>(wide));
    assert_throws(memory_allocation, "too large",
                  q.submit([&](handler &cgh) { local_accessor<char, 2>(wide, cgh); }));
    assert_throws(nd_range, "overflows", q.parallel_for(wide, each));
    assert_throws(nd_range, "overflows", q.parallel_for(nd_range<2>(wide, {1, 1}), grouped));
    assert_throws(nd_range, "overflows",
                  q.parallel_for(nd_range<2>(wide, {1, 1}), reduction(p, plus<>()),
                                 [](nd_item<2>, auto &) {}));
    assert_throws(nd_range, "allows", q.parallel_for(nd_range<2>(wide, wide), grouped));
  }
  assert_throws(nd_range, "offset",
                q.parallel_for(nd_range<2>({1, 2}, {1, 1}, {0, SIZE_MAX}), grouped));
  // The C API has 32 bits for the size of local memory.
  auto with_local = [&](size_t first, size_t second) {
    q.submit([&](handler &cgh) {
      local_accessor<char> a(first, cgh), b(second, cgh);
      cgh.parallel_for(nd_range<2>({1, 1}, {1, 1}), grouped);
    });
  };
  assert_throws(memory_allocation, "4 GiB", with_local(UINT32_MAX - 15, 32));
  assert_throws(kernel_argument, "local memory", with_local(UINT32_MAX - 31, 16));
  sycl::free(p, q);
}

static void a_group_with_two_actions_or_that_throws_submits_nothing(void **) {
  queue q;
  auto token = std::make_shared<bool>(false);
  auto task = [&](handler &cgh) { cgh.host_task([token] { *token = true; }); };
  assert_throws(invalid, "already",
                q.submit([&](handler &cgh) { task(cgh), cgh.prefetch(&q, 1); }));
  assert_throws(event, "mine", q.submit([&](handler &cgh) {
    task(cgh);
    throw sycl::exception(errc::event, "mine");
  }));
  q.wait();
  assert_true(!*token && token.use_count() == 1);
}

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(without_a_handler_an_error_is_printed_and_ends_the_program),
      cmocka_unit_test(an_error_goes_once_to_the_queues_handler_or_else_the_contexts),
      cmocka_unit_test(what_follows_a_task_that_threw_runs_and_reports_it),
      cmocka_unit_test(no_error_is_lost_with_its_queue),
      cmocka_unit_test(a_handler_may_throw_to_the_caller),
      cmocka_unit_test(a_late_refusal_by_the_driver_is_asynchronous),
      cmocka_unit_test(a_lost_device_is_reported_and_then_refuses_work),
      cmocka_unit_test(a_kernel_that_needs_what_the_device_lacks_is_not_supported),
      cmocka_unit_test(no_size_wraps_round),
      cmocka_unit_test(a_group_with_two_actions_or_that_throws_submits_nothing)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
