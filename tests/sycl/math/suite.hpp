// What the tests of vectors and built-in functions share.
#pragma once

#include <sycl/sycl.hpp>

#include <array>
#include <memory>
#include <numeric>

#include "sycl/mirrored_array.hpp"

#include "sycl/test.hpp"

/// Keeps the line of the first fact that does not hold in the variable `line`.
#define FACT(...) line = (__VA_ARGS__) || line ? line : __LINE__

template <class A, class... E> bool holds(const A &vector, E... expected) {
  static_assert(A::size() == sizeof...(E));
  int i = 0;
  return ((vector[i++] == static_cast<typename A::value_type>(expected)) && ...);
}
