// What runs on the device: the user's kernel function, with what it takes to make its item.
#pragma once

#include <sycl/detail/device.hpp>
#include <sycl/nd_item.hpp>
#include <sycl/nd_range.hpp>
#include <sycl/specialization_id.hpp>
#include <wherry/types.h>

#include <type_traits>

namespace sycl::detail {

/// Whether a kernel function takes these, and then a kernel_handler.
template <class Function, class... Args>
inline constexpr bool takes_handler =
    std::is_invocable_v<const Function &, Args..., kernel_handler &>;

/// Calls a kernel function, which may take its item by any kind of reference.
template <class Function, class Item, class... Reducers>
void call_with(const Function &function, Item it, Reducers &...reducers) {
  if constexpr (std::is_invocable_v<const Function &, Item &, Reducers &...>) {
    function(it, reducers...);
  } else if constexpr (takes_handler<Function, Item &, Reducers &...> ||
                       takes_handler<Function, Item, Reducers &...>) {
    auto constants = builder::make<kernel_handler>(nullptr);
    call_with(function, it, reducers..., constants);
  } else {
    function(static_cast<Item &&>(it), reducers...);
  }
}

/// The same over a range, where it may also want what an item does not convert to by itself.
template <class Function, int D, class... Reducers>
void call_with_item(const Function &function, item<D> it, Reducers &...reducers) {
  // NOLINTBEGIN(bugprone-branch-clone): the order is that of preference
  if constexpr (std::is_invocable_v<const Function &, item<D> &, Reducers &...>)
    function(it, reducers...);
  else if constexpr (std::is_invocable_v<const Function &, id<D> &, Reducers &...>)
    call_with(function, it.get_id(), reducers...);
  else if constexpr (std::is_invocable_v<const Function &, item<D, false> &, Reducers &...>)
    call_with(function, builder::make<item<D, false>>(it.get_id(), it.get_range()), reducers...);
  else if constexpr (takes_handler<Function, item<D> &, Reducers &...>)
    call_with(function, it, reducers...);
  else if constexpr (takes_handler<Function, id<D> &, Reducers &...>)
    call_with(function, it.get_id(), reducers...);
  else if constexpr (takes_handler<Function, item<D, false> &, Reducers &...>)
    call_with(function, builder::make<item<D, false>>(it.get_id(), it.get_range()), reducers...);
  else
    call_with(function, it, reducers...);
  // NOLINTEND(bugprone-branch-clone)
}

template <class Function> struct task_body {
  Function function;
  void operator()() const {
    if constexpr (std::conjunction_v<std::negation<std::is_invocable<const Function &>>,
                                     std::is_invocable<const Function &, kernel_handler &>>)
      call_with(function, builder::make<kernel_handler>(nullptr));
    else
      function();
  }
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
    if (is_within(extent)) call_with_item(function, current_item<D>(extent));
  }
};

template <class Function, int D> struct offset_range_body {
  Function function;
  range<D> extent;
  id<D> offset;
  void operator()() const {
    if (is_within(extent)) call_with_item(function, current_item<D>(extent, offset));
  }
};

/// Whether an nd_range has an offset is not in its type, and a second kernel for those that do
/// would cost more than the addition.
template <class Function, int D> struct nd_range_body {
  Function function;
  id<D> offset;
  void operator()() const { call_with(function, current_nd_item<D>(offset)); }
};

/// `Sized` says whether the launch gave the size of a group.
template <class Function, int D, bool Sized> struct hierarchical_body {
  Function function;
  void operator()() const {
    enter_group_scope<D>();
    call_with(function, builder::make<group<D>>(builder(), Sized));
  }
};

/// The C API's form of a range, with the groups left to be chosen.
template <int D> whr_range to_whr_range(const range<D> &global) {
  whr_range result{};
  result.dimensions = D;
  for (int i = 0; i < D; i++) result.global[i] = global[D - 1 - i];
  return result;
}

} // namespace sycl::detail
