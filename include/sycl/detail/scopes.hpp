// The two scopes of a hierarchical kernel. wherry-c++ is the other half of this file: it has one
// work-item run the group's code, moves that code's variables to local memory, and adds barriers.
#pragma once

#include <sycl/detail/device.hpp>
#include <sycl/h_item.hpp>

#ifdef __SYCL_DEVICE_ONLY__
extern "C" {
void whr_sycl_group_scope(bool (*is_leader)(), void (*barrier)()) noexcept;
void whr_sycl_item_scope(void (*run)(const void *), const void *argument) noexcept;
bool whr_sycl_in_group_scope() noexcept;
std::size_t whr_sycl_reserve_private(std::size_t size, std::size_t alignment) noexcept;
char *whr_sycl_private_base() noexcept;
}
#endif

namespace sycl::detail {

#ifdef __SYCL_DEVICE_ONLY__

/// Makes the calling kernel hierarchical.
template <int D> void enter_group_scope() {
  whr_sycl_group_scope(
      [] { return linearize(local_id<D>(), local_range<D>()) == 0; },
      [] { work_group_barrier(memory_scope::work_group, access::fence_space::global_and_local); });
}

/// From group scope, has every work-item call `work`, and waits for them all.
template <class Work> void on_each_item(const Work &work) {
  whr_sycl_item_scope([](const void *erased) { (*static_cast<const Work *>(erased))(); }, &work);
}

/// Whether the caller stands alone for its group. It is a constant by the time a driver sees it.
inline bool in_group_scope() noexcept { return whr_sycl_in_group_scope(); }

/// Room for a `T` in each work-item. This object is the group's, so it holds no address.
template <class T> class item_storage {
public:
  void *address() const { return whr_sycl_private_base() + offset_; }

private:
  size_t offset_ = whr_sycl_reserve_private(sizeof(T), alignof(T));
};

#else

template <int> void enter_group_scope() {}
template <class Work> void on_each_item(const Work &work) { work(); }
inline bool in_group_scope() noexcept { return false; }

template <class T> class item_storage {
public:
  void *address() const { return bytes_; }

private:
  alignas(T) mutable unsigned char bytes_[sizeof(T)];
};

#endif

/// A launch that is not `sized` gave no global range, so the logical one makes that.
template <int D, class Function>
void call_as_h_item(const Function &function, const id<D> &logical, const range<D> &extent,
                    bool sized) {
  using plain = item<D, false>;
  auto global = sized ? builder::make<plain>(global_id<D>(), global_range<D>())
                      : builder::make<plain>(group_id<D>() * id<D>(extent) + logical,
                                             group_range<D>() * extent);
  auto it = builder::make<h_item<D>>(global, builder::make<plain>(logical, extent),
                                     builder::make<plain>(local_id<D>(), local_range<D>()));
  if constexpr (std::is_invocable_v<const Function &, h_item<D> &>)
    function(it);
  else
    function(static_cast<h_item<D> &&>(it));
}

/// Visits the logical ids that are congruent to this work-item's own, from dimension `At` on.
template <int At, int D, class Function>
void visit_logical(const Function &function, id<D> index, const range<D> &extent, bool sized) {
  if constexpr (At == D) {
    call_as_h_item(function, index, extent, sized);
  } else {
    for (; index[At] < extent[At]; index[At] += local_range<D>()[At])
      visit_logical<At + 1>(function, index, extent, sized);
  }
}

template <int D, class Function> void for_work_items(const Function &function) {
  on_each_item([&] { call_as_h_item(function, local_id<D>(), local_range<D>(), true); });
}

template <int D, class Function>
void for_work_items(const range<D> &extent, bool sized, const Function &function) {
  on_each_item([&] { visit_logical<0>(function, local_id<D>(), extent, sized); });
}

} // namespace sycl::detail
