// The default allocator of a buffer's host memory.
#pragma once

#include <sycl/detail/accessor_fwd.hpp>

#include <cstddef>
#include <memory>

namespace sycl {

/// A buffer that has this one leaves its host copy to the runtime, which allocates it on first use.
template <class T> class buffer_allocator {
public:
  using value_type = T;

  buffer_allocator() = default;
  template <class U> constexpr buffer_allocator(const buffer_allocator<U> &) noexcept {}

  T *allocate(std::size_t count) { return std::allocator<T>().allocate(count); }
  void deallocate(T *data, std::size_t count) noexcept {
    std::allocator<T>().deallocate(data, count);
  }

  template <class U> constexpr bool operator==(const buffer_allocator<U> &) const noexcept {
    return true;
  }
  template <class U> constexpr bool operator!=(const buffer_allocator<U> &) const noexcept {
    return false;
  }
};

} // namespace sycl
