// What the tests of vectors and built-in functions share.
#pragma once

#include <sycl/sycl.hpp>

#include <array>
#include <memory>
#include <numeric>

#include "sycl/test.hpp"

/// Keeps the line of the first fact that does not hold in the variable `line`.
#define FACT(...) line = (__VA_ARGS__) || line ? line : __LINE__

template <class A, class... E> bool holds(const A &vector, E... expected) {
  static_assert(A::size() == sizeof...(E));
  int i = 0;
  return ((vector[i++] == static_cast<typename A::value_type>(expected)) && ...);
}

/// Zeroed memory that the host and the device both reach.
template <class T> auto shared_array(sycl::queue &queue, size_t count) {
  const auto release = [queue](T *data) { sycl::free(data, queue); };
  std::unique_ptr<T[], decltype(release)> array(sycl::malloc_shared<T>(count, queue), release);
  assert_non_null(array.get());
  std::fill_n(array.get(), count, T{});
  return array;
}
