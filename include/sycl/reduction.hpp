// sycl::reduction, and the launches that a kernel with reductions becomes.
#pragma once

#include <sycl/accessor.hpp>
#include <sycl/detail/reduction_bodies.hpp>
#include <sycl/handler.hpp>
#include <sycl/property_list.hpp>

#include <algorithm>

namespace sycl {

namespace property::reduction {
struct initialize_to_identity : detail::property<detail::property_kind::initialize_to_identity> {};
} // namespace property::reduction

namespace detail {

inline bool replaces_variable(const property_list &properties) {
  return properties.has_property<sycl::property::reduction::initialize_to_identity>();
}

template <class T> T *reduction_address(T *variable) {
  if (!variable) raise(errc::invalid, "reduction: the variable's address is null");
  return variable;
}

template <class T, int D, class Allocator>
T *reduction_address(buffer<T, D, Allocator> &variable, handler &cgh) {
  if (variable.size() != 1)
    raise(errc::invalid, "reduction: the buffer must hold one element, and it holds " +
                             std::to_string(variable.size()));
  return accessor<T, D, access_mode::read_write, target::device>(variable, cgh).get_pointer();
}

template <class T, size_t Extent> T *reduction_address(span<T, Extent> variables) {
  static_assert(Extent != dynamic_extent, "a reduction takes a span of static extent");
  return Extent == 0 ? nullptr : detail::reduction_address(variables.data());
}

template <size_t Extent, class T, class Op>
reduction_variable<T, Op, true, Extent> reduction_from(T *address, const T &identity, Op op,
                                                       const property_list &properties) {
  return {address, {identity}, op, replaces_variable(properties)};
}

template <size_t Extent, class T, class Op>
auto reduction_at(T *address, Op op, const property_list &properties) {
  if constexpr (has_known_identity_v<Op, T>) {
    return detail::reduction_from<Extent, T>(address, T(known_identity_v<Op, T>), op, properties);
  } else {
    if (replaces_variable(properties))
      raise(errc::invalid, "reduction: initialize_to_identity needs an identity, and none was "
                           "given or is known for this operation and type");
    return reduction_variable<T, Op, false, Extent>{address, {}, op, false};
  }
}

template <class Op>
using if_combiner = std::enable_if_t<!std::is_convertible_v<Op, property_list>, int>;

} // namespace detail

template <class T, class BinaryOperation, detail::if_combiner<BinaryOperation> = 0>
auto reduction(T *variable, const typename detail::undeduced<T>::type &identity,
               BinaryOperation combiner, const property_list &properties = {}) {
  return detail::reduction_from<detail::no_extent>(detail::reduction_address(variable), identity,
                                                   combiner, properties);
}

template <class T, class BinaryOperation>
auto reduction(T *variable, BinaryOperation combiner, const property_list &properties = {}) {
  return detail::reduction_at<detail::no_extent>(detail::reduction_address(variable), combiner,
                                                 properties);
}

template <class T, size_t Extent, class BinaryOperation, detail::if_combiner<BinaryOperation> = 0>
auto reduction(span<T, Extent> variables, const typename detail::undeduced<T>::type &identity,
               BinaryOperation combiner, const property_list &properties = {}) {
  return detail::reduction_from<Extent>(detail::reduction_address(variables), identity, combiner,
                                        properties);
}

template <class T, size_t Extent, class BinaryOperation>
auto reduction(span<T, Extent> variables, BinaryOperation combiner,
               const property_list &properties = {}) {
  return detail::reduction_at<Extent>(detail::reduction_address(variables), combiner, properties);
}

template <class T, int D, class Allocator, class BinaryOperation,
          detail::if_combiner<BinaryOperation> = 0>
auto reduction(buffer<T, D, Allocator> variable, handler &cgh,
               const typename detail::undeduced<T>::type &identity, BinaryOperation combiner,
               const property_list &properties = {}) {
  return sycl::reduction(detail::reduction_address(variable, cgh), identity, combiner, properties);
}

template <class T, int D, class Allocator, class BinaryOperation>
auto reduction(buffer<T, D, Allocator> variable, handler &cgh, BinaryOperation combiner,
               const property_list &properties = {}) {
  return sycl::reduction(detail::reduction_address(variable, cgh), combiner, properties);
}

namespace detail {

/// Chooses the shapes of a reduction's launches, and their memory.
class reduction_planner {
public:
  reduction_planner(handler &cgh, size_t partial_size, size_t partial_alignment)
      : cgh_(cgh), partial_size_(partial_size),
        offset_(handler_access::reserve_local(cgh, 0, partial_alignment)),
        device_(describe(whr_device_get_info,
                         describe(whr_queue_get_info, handler_access::queue(cgh)).device)) {}

  /// Shares `count` positions, in rows of `row`, among a launch. A group gets `least` or more.
  whr_range share(size_t count, size_t least, work_share &result, size_t required = 0,
                  size_t row = SIZE_MAX) const {
    size_t units = std::max<size_t>(device_.compute_units, 1);
    size_t local = std::min({size_t{256}, device_.max_group_size, device_.max_local_size[0]});
    size_t groups = units * 8;
    if (device_.type == WHR_DEVICE_CPU) {
      // A group of one vector reads in order, several times as fast as a wider one. Short chunks
      // balance the cores, and keep the rounding error of a long sum small.
      size_t lanes = vector_lanes();
      local = lanes <= local && lanes <= row ? lanes : 1;
      groups = std::max(units * 32, std::min<size_t>(count / 4096, 16384));
    } else if (device_.formats & WHR_FORMAT_SPIRV) {
      for (; local > 16 && local / 2 >= row; local /= 2) groups *= 2;
    }
    if (required) local = required;
    size_t chunk = divide_up(std::max(divide_up(count, groups), least), local) * local;
    result = {count, chunk};
    return {1, {std::max<size_t>(divide_up(count, chunk), 1) * local, 1, 1}, {local, 1, 1}, {}};
  }

  /// Gives `set` its memory for a launch over `space`, and returns the number of groups.
  template <class Set> size_t equip(Set &set, const whr_range &space) {
    size_t groups = 1, group_size = 1;
    for (uint32_t d = 0; d < space.dimensions; d++) {
      group_size *= space.local[d];
      if (__builtin_mul_overflow(groups, space.global[d] / space.local[d], &groups))
        raise(errc::nd_range, "the range overflows a size_t");
    }
    set.local_offset = offset_;
    set.slots = reserve_slots(group_size);
    set.results = static_cast<typename Set::partials *>(groups > 1 ? scratch(groups) : nullptr);
    return groups;
  }

private:
  static size_t divide_up(size_t a, size_t b) { return a / b + (a % b != 0); }

  /// A driver that vectorises across work-items prefers scalar source. Large results, as a span's,
  /// would stay in memory.
  size_t vector_lanes() const {
    const whr_scalar_info &real = device_.scalars[WHR_SCALAR_FP32];
    return real.preferred_width == 1 && real.native_width && partial_size_ <= 48 ? real.native_width
                                                                                 : 1;
  }

  /// Keeps within what the user's local accessors have left, and modest so that many groups fit.
  size_t reserve_slots(size_t group_size) {
    size_t taken = offset_ + local_memory_slack;
    size_t left = device_.local_memory_size > taken ? device_.local_memory_size - taken : 0;
    size_t slots = std::min(group_size, std::min<size_t>(left, 16384) / partial_size_);
    slots = std::max<size_t>(slots, 1);
    if (slots > reserved_) {
      handler_access::reserve_local(cgh_, (slots - reserved_) * partial_size_, 1);
      reserved_ = slots;
    }
    return slots;
  }

  void *scratch(size_t groups) {
    if (groups > SIZE_MAX / partial_size_)
      raise(errc::nd_range, "reduction: the nd_range has too many work-groups");
    return handler_access::scratch(cgh_, groups * partial_size_);
  }

  handler &cgh_;
  size_t partial_size_, offset_, reserved_ = 0;
  whr_device_info device_;
};

/// Combines the `count` results that the last launch left, in as many launches as it takes.
template <class Set>
WHR_SYCL_HIDDEN void combine_results(handler &cgh, reduction_planner &planner, Set set,
                                     size_t count) {
  constexpr size_t least_chunk = 16384; // less is not worth another launch
  while (count != 1) {
    combining_body<Set> body{set, set.results, {}};
    whr_range space = planner.share(count, least_chunk, body.share);
    count = planner.equip(body.set, space);
    handler_access::add_group_launch<unnamed_kernel, combining_body<Set>>(cgh, body, space);
    set.results = body.set.results;
  }
}

template <class T, class Op, bool HasIdentity, size_t Extent>
WHR_SYCL_HIDDEN void
reset_variable(handler &cgh, const reduction_planner &planner,
               const reduction_variable<T, Op, HasIdentity, Extent> &variable) {
  if constexpr (HasIdentity && reduction_variable<T, Op, HasIdentity, Extent>::in_place) {
    if (!variable.replaces) return;
    resetting_body<T> body{variable.address, variable.empty.value, {}};
    whr_range space = planner.share(Extent, 4096, body.share);
    handler_access::add_group_launch<unnamed_kernel, resetting_body<T>>(cgh, body, space);
  }
}

/// These two return the number of groups.
template <class Name, int D, class Set, class Kernel>
WHR_SYCL_HIDDEN size_t launch_reducing(handler &cgh, reduction_planner &planner, Set &set,
                                       const range<D> &extent, const Kernel &kernel) {
  size_t count = 1;
  for (int i = 0; i < D; i++)
    if (__builtin_mul_overflow(count, extent[i], &count) || count > SIZE_MAX / 2)
      raise(errc::nd_range, "the range overflows a size_t");
  work_share share;
  whr_range space = planner.share(
      count, 1, share,
      handler_access::required_group<Name, Kernel, range_reduction_body<Kernel, D, Set>>()[2],
      extent[D - 1]);
  size_t groups = planner.equip(set, space);
  handler_access::add_group_launch<Name, Kernel>(
      cgh, range_reduction_body<Kernel, D, Set>{kernel, set, extent, share}, space);
  return groups;
}

template <class Name, int D, class Set, class Kernel>
WHR_SYCL_HIDDEN size_t launch_reducing(handler &cgh, reduction_planner &planner, Set &set,
                                       const nd_range<D> &extent, const Kernel &kernel) {
  whr_range space = to_whr_range(extent);
  if (!space.local[0]) return 0; // it is empty
  size_t groups = planner.equip(set, space);
  handler_access::add_group_launch<Name, Kernel>(
      cgh, nd_range_reduction_body<Kernel, D, Set>{kernel, set, extent.get_offset()}, space);
  return groups;
}

template <class Name, class Range, class Arguments, size_t... I>
WHR_SYCL_HIDDEN void reduce_packed(handler &cgh, const Range &extent, const Arguments &arguments,
                                   std::index_sequence<I...>) {
  using Set =
      reduction_set<std::index_sequence<I...>, std::decay_t<decltype(*at<I>(arguments))>...>;
  using partials = typename Set::partials;
  handler_access::begin_action(cgh);
  Set set{{{*at<I>(arguments)}...}};
  reduction_planner planner(cgh, sizeof(partials), alignof(partials));
  (detail::reset_variable(cgh, planner, at<I>(set.variables)), ...);
  size_t groups = launch_reducing<Name>(cgh, planner, set, extent, *at<sizeof...(I)>(arguments));
  combine_results(cgh, planner, set, groups);
}

template <class Name, class Range, class... Rest>
WHR_SYCL_HIDDEN void reduce(handler &cgh, Range space, Rest &&...rest) {
  static_assert(sizeof...(Rest) != 0, "parallel_for needs a kernel function");
  reduce_packed<Name>(cgh, space, pack<const std::decay_t<Rest> *...>{{std::addressof(rest)}...},
                      std::make_index_sequence<sizeof...(Rest) ? sizeof...(Rest) - 1 : 0>());
}

} // namespace detail
} // namespace sycl
