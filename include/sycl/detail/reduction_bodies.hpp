// The device's side of reductions. Work-items accumulate privately, each group combines in local
// memory, and `combining_body` combines the groups' results. No step depends on timing, so a
// reduction of floats gives the same result each time on one device.
#pragma once

#include <sycl/detail/collectives.hpp>
#include <sycl/detail/kernel_bodies.hpp>
#include <sycl/detail/kernel_entry.hpp>
#include <sycl/nd_item.hpp>
#include <sycl/reducer.hpp>

#include <utility>

namespace sycl::detail {

/// A tuple that is trivially copyable, and quick to compile.
template <size_t I, class T> struct pack_entry {
  T entry;
};
template <class Indices, class... T> struct indexed_pack;
template <size_t... I, class... T>
struct indexed_pack<std::index_sequence<I...>, T...> : pack_entry<I, T>... {};
template <class... T> using pack = indexed_pack<std::index_sequence_for<T...>, T...>;

template <size_t I, class T> T &at(pack_entry<I, T> &from) { return from.entry; }
template <size_t I, class T> const T &at(const pack_entry<I, T> &from) { return from.entry; }

template <class Variable> inline constexpr bool is_native = false;
template <class T, class Op>
inline constexpr bool is_native<reduction_variable<T, Op, true, no_extent>> =
    std::is_arithmetic_v<T> && has_native_collective<memory_scope::work_group, operation_on<Op, T>>;

template <class T, class Op>
T reduce_natively(const reduction_variable<T, Op, true, no_extent> &, T value) {
  return static_cast<T>(
      native_collective<memory_scope::work_group, group_part::all, operation_on<Op, T>>(
          static_cast<native_t<T>>(value)));
}

/// All the reductions of one launch, and where its groups leave their results.
template <class Indices, class... Variables> struct reduction_set;
template <size_t... I, class... Variables>
struct reduction_set<std::index_sequence<I...>, Variables...> {
  using partials = pack<typename Variables::partial...>;

  pack<Variables...> variables;
  partials *results = nullptr; ///< one a group; null if the only group updates the variables
  size_t local_offset = 0;
  size_t slots = 0; ///< how many `partials` fit there; at most one a work-item

  partials empty() const { return {{at<I>(variables).start()}...}; }

  void merge(partials &into, const partials &other) const {
    (at<I>(variables).merge(at<I>(into), at<I>(other)), ...);
  }

  /// Calls `work` with a reducer for each variable, and returns what they were given.
  template <class Work> partials gather(const Work &work) const {
    return gather_in(work, typename Variables::reducer_type(at<I>(variables))...);
  }

  /// Every work-item of the group must call this.
  void combine_group(partials mine) const {
    size_t self = linearize(local_id<3>(), local_range<3>());
    if (!combine_natively(mine)) combine_in_slots(mine, self);
    if (self != 0) return;
    if (results)
      results[linearize(group_id<3>(), group_range<3>())] = mine;
    else
      (at<I>(variables).finish(at<I>(mine)), ...);
  }

  partials sum(const partials *values, size_t first, size_t end, size_t stride) const {
    partials total = empty();
    for (size_t i = first; i < end; i += stride) merge(total, values[i]);
    return total;
  }

private:
  /// A CPU's driver does this in its vector registers.
  bool combine_natively([[maybe_unused]] partials &mine) const {
    if constexpr ((is_native<Variables> && ...)) {
      if (targets_ptx()) return false;
      ((at<I>(mine).value = reduce_natively(at<I>(variables), at<I>(mine).value)), ...);
      return true;
    }
    return false;
  }

  /// Leaves the total with work-item 0. Two short serial passes need two barriers where a tree
  /// would need one a level.
  void combine_in_slots(partials &mine, size_t self) const {
    constexpr size_t lanes = 16;
    auto *shared = reinterpret_cast<partials *>(local_memory_base() + local_offset);
    size_t size = local_range<3>().size();

    for (size_t first = 0; first < size; first += slots) {
      if (self - first < slots) {
        if (first) merge(mine, shared[self - first]);
        shared[self - first] = mine;
      }
      synchronize();
    }
    if (self < lanes && self < slots) shared[self] = sum(shared, self, slots, lanes);
    synchronize();
    if (self == 0) mine = sum(shared, 0, slots < lanes ? slots : lanes, 1);
  }

  template <class Work, class... Reducers>
  static partials gather_in(const Work &work, Reducers &&...reducers) {
    work(reducers...);
    return {{reducer_access::result(reducers)}...};
  }

  static void synchronize() {
    work_group_barrier(memory_scope::work_group, access::fence_space::local_space);
  }
};

/// Shares out `count` positions. Each group takes `chunk` in a row, and its work-items take turns
/// within them, so that a GPU's reads coalesce.
struct work_share {
  size_t count, chunk;

  size_t begin() const { return group_id<1>()[0] * chunk; }
  size_t first() const { return begin() + local_id<1>()[0]; }
  size_t end() const {
    size_t last = (group_id<1>()[0] + 1) * chunk;
    return last < count ? last : count;
  }
  static size_t stride() { return local_range<1>()[0]; }
};

template <class Function, int D, class Set> struct range_reduction_body {
  Function function;
  Set set;
  range<D> extent;
  work_share share;

  void operator()() const {
    set.combine_group(set.gather([this](auto &...reducers) {
      if (targets_ptx())
        this->visit_alone(reducers...);
      else
        this->visit_together(reducers...);
    }));
  }

  /// Each work-item counts for itself.
  template <class... Reducers> void visit_alone(Reducers &...reducers) const {
    size_t position = share.first(), end = share.end(), stride = work_share::stride();
    if constexpr (D == 1) {
      // A counted loop can be unrolled, and a GPU needs several loads in flight.
      size_t turns = position < end ? (end - position - 1) / stride + 1 : 0;
      for (; turns; turns--, position += stride) call(position, reducers...);
    } else {
      // Division is slow, so it is done once a row.
      while (position < end) {
        id<D> index = delinearize(position, extent);
        do {
          call(index, reducers...);
          position += stride;
          index[D - 1] += stride;
        } while (position < end && index[D - 1] < extent[D - 1]);
      }
    }
  }

  /// The group moves along a row as one, so a vectoriser needs a mask only at the row's end.
  template <class... Reducers> void visit_together(Reducers &...reducers) const {
    size_t end = share.end(), stride = work_share::stride(), lane = local_id<1>()[0];
    for (size_t position = share.begin(); position < end;) {
      id<D> index = delinearize(position, extent);
      size_t left = end - position, in_row = extent[D - 1] - index[D - 1];
      if (D > 1 && in_row < left) left = in_row;
      position += left;
      index[D - 1] += lane;
      for (; left >= stride; left -= stride, index[D - 1] += stride) call(index, reducers...);
      if (lane < left) call(index, reducers...);
    }
  }

  template <class... Reducers> void call(const id<D> &index, Reducers &...reducers) const {
    call_with_item(function, builder::make<item<D>>(index, extent), reducers...);
  }
};

template <class Function, int D, class Set> struct nd_range_reduction_body {
  Function function;
  Set set;
  id<D> offset;

  void operator()() const {
    set.combine_group(set.gather([this](auto &...reducers) {
      call_with(function, current_nd_item<D>(offset), reducers...);
    }));
  }
};

/// Sets a span that is reduced in place to the identity.
template <class T> struct resetting_body {
  T *address;
  T identity;
  work_share share;

  void operator()() const {
    for (size_t i = share.first(); i < share.end(); i += work_share::stride())
      address[i] = identity;
  }
};

template <class Set> struct combining_body {
  Set set;
  const typename Set::partials *values;
  work_share share;

  void operator()() const {
    set.combine_group(set.sum(values, share.first(), share.end(), work_share::stride()));
  }
};

} // namespace sycl::detail
