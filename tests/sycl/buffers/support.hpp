// What the tests of buffers and of accessors share.
#pragma once

#include "../queues/thrown.hpp"

#include <atomic>
#include <list>
#include <numeric>
#include <sstream>
#include <thread>

#include "../test.hpp"

using ints = std::vector<int>;

#define EQUALS(actual, ...) assert_true((actual) == ints(__VA_ARGS__))
#define HAS_TYPE(expression, ...) static_assert(std::is_same_v<decltype(expression), __VA_ARGS__>)

template <class Buffer> ints contents(Buffer &source) {
  sycl::host_accessor all(source, sycl::read_only);
  return {all.begin(), all.end()};
}

/// One queue for a whole program, so that its kernels are built once.
inline sycl::queue *q;

template <std::size_t Count> int run_with_queue(const CMUnitTest (&tests)[Count]) try {
  sycl::queue only([](const sycl::exception_list &errors) {
    for (const std::exception_ptr &error : errors) std::rethrow_exception(error);
  });
  q = &only;
  int failed = cmocka_run_group_tests(tests, nullptr, nullptr);
  only.wait_and_throw();
  q = nullptr;
  return failed;
} catch (const std::exception &error) {
  print_error("%s\n", error.what());
  return 1;
}
