// What the tests of vectors and built-in functions share.
#pragma once

#include <sycl/sycl.hpp>

#include <array>
#include <memory>
#include <numeric>

#include "sycl/test.hpp"

/// Zeroed memory that the host and the device both reach.
template <class T> auto shared_array(sycl::queue &queue, size_t count) {
  const auto release = [queue](T *data) { sycl::free(data, queue); };
  std::unique_ptr<T[], decltype(release)> array(sycl::malloc_shared<T>(count, queue), release);
  assert_non_null(array.get());
  std::fill_n(array.get(), count, T{});
  return array;
}
