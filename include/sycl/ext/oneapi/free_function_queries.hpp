// oneAPI's way to the running work-item, for functions that were not passed it.
#pragma once

#include <sycl/nd_item.hpp>

#define SYCL_EXT_ONEAPI_FREE_FUNCTION_QUERIES 1

namespace sycl::ext::oneapi {
namespace this_work_item {

template <int Dimensions> nd_item<Dimensions> get_nd_item() {
  return sycl::detail::current_nd_item<Dimensions>();
}
template <int Dimensions> group<Dimensions> get_work_group() {
  return get_nd_item<Dimensions>().get_group();
}
inline sycl::sub_group get_sub_group() {
  return sycl::detail::builder::make<sycl::sub_group>(sycl::detail::builder());
}

} // namespace this_work_item

/// Their earlier names.
namespace experimental {

template <int Dimensions> nd_item<Dimensions> this_nd_item() {
  return this_work_item::get_nd_item<Dimensions>();
}
template <int Dimensions> group<Dimensions> this_group() {
  return this_work_item::get_work_group<Dimensions>();
}
inline sycl::sub_group this_sub_group() { return this_work_item::get_sub_group(); }

} // namespace experimental
} // namespace sycl::ext::oneapi
