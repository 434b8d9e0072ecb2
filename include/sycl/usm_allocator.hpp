// Host and shared USM for the standard containers.
#pragma once

#include <sycl/usm.hpp>

#include <cstddef>
#include <type_traits>

namespace sycl {

template <class T, usm::alloc Kind, std::size_t Alignment = 0> class usm_allocator {
  static_assert(Kind == usm::alloc::host || Kind == usm::alloc::shared,
                "usm_allocator needs memory that the host can reach: host or shared");

public:
  using value_type = T;
  using propagate_on_container_copy_assignment = std::true_type;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;
  template <class U> struct rebind {
    using other = usm_allocator<U, Kind, Alignment>;
  };

  usm_allocator() = delete;
  usm_allocator(const context &ctx, const device &dev, const property_list & = {})
      : context_(ctx), device_(dev) {
    // An empty allocation makes the checks of the device, and no more.
    detail::usm_place(dev, ctx).allocate(Kind, 0, 0);
  }
  usm_allocator(const queue &q, const property_list & = {})
      : usm_allocator(q.get_context(), q.get_device()) {}
  template <class U>
  usm_allocator(const usm_allocator<U, Kind, Alignment> &other) noexcept
      : context_(other.context_), device_(other.device_) {}
  // Moves copy: a container that was moved from goes on using its allocator.
  usm_allocator(const usm_allocator &) noexcept = default;
  usm_allocator &operator=(const usm_allocator &) noexcept = default;

  T *allocate(std::size_t count) {
    T *block = sycl::aligned_alloc<T>(Alignment, count, device_, context_, Kind);
    if (count && !block)
      detail::raise(errc::memory_allocation, "usm_allocator cannot allocate " +
                                                 std::to_string(count) + " elements of " +
                                                 std::to_string(sizeof(T)) + " bytes");
    return block;
  }
  void deallocate(T *block, std::size_t) {
    sycl::free(const_cast<std::remove_cv_t<T> *>(block), context_);
  }

  template <class U, usm::alloc OtherKind, std::size_t OtherAlignment>
  bool operator==(const usm_allocator<U, OtherKind, OtherAlignment> &other) const noexcept {
    return Kind == OtherKind && Alignment == OtherAlignment && context_ == other.context_ &&
           device_ == other.device_;
  }
  template <class U, usm::alloc OtherKind, std::size_t OtherAlignment>
  bool operator!=(const usm_allocator<U, OtherKind, OtherAlignment> &other) const noexcept {
    return !(*this == other);
  }

private:
  template <class, usm::alloc, std::size_t> friend class usm_allocator;

  context context_;
  device device_;
};

} // namespace sycl
