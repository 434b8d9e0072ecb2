// What runs on the device: the user's kernel function, with what it takes to make its item.
#pragma once

#include <sycl/detail/device.hpp>
#include <sycl/nd_item.hpp>
#include <sycl/nd_range.hpp>
#include <wherry/types.h>

#include <type_traits>

namespace sycl::detail {

template <class Function> struct task_body {
  Function function;
  void operator()() const { function(); }
};

/// The launch is rounded up to whole groups, so some work-items lie past `extent`.
template <int D> bool is_within(const range<D> &extent) {
  id<D> index = global_id<D>();
  bool within = true;
  for (int i = 0; i < D; i++) within &= index[i] < extent[i];
  return within;
}

template <class Function, int D> struct range_body {
  Function function;
  range<D> extent;
  void operator()() const {
    if (!is_within(extent)) return;
    if constexpr (std::is_invocable_v<const Function &, item<D>>)
      function(current_item<D>(extent));
    else
      function(builder::make<item<D, false>>(global_id<D>(), extent));
  }
};

template <class Function, int D> struct offset_range_body {
  Function function;
  range<D> extent;
  id<D> offset;
  void operator()() const {
    if (is_within(extent)) function(current_item<D>(extent, offset));
  }
};

/// Whether an nd_range has an offset is not in its type, and a second kernel for those that do
/// would cost more than the addition.
template <class Function, int D> struct nd_range_body {
  Function function;
  id<D> offset;
  void operator()() const { function(current_nd_item<D>(offset)); }
};

/// The C API's form of a range, with the groups left to be chosen.
template <int D> whr_range to_whr_range(const range<D> &global) {
  whr_range result{};
  result.dimensions = D;
  for (int i = 0; i < D; i++) result.global[i] = global[D - 1 - i];
  return result;
}

} // namespace sycl::detail
