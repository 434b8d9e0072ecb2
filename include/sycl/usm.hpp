// Unified shared memory.
#pragma once

#include <sycl/queue.hpp>

#include <cstddef>
#include <cstdint>

namespace sycl {

namespace usm {
enum class alloc : char { host, device, shared, unknown };
}

namespace detail {

struct usm_place {
  whr_context *owner;
  whr_device *target = nullptr;

  explicit usm_place(const context &ctx) : owner(handles::of(ctx)) {}
  usm_place(const device &dev, const context &ctx)
      : owner(handles::of(ctx)), target(handles::of(dev)) {}
  explicit usm_place(const queue &q) : usm_place(q.state_->target, q.state_->owner) {}

  /// Null if there is no room, or no such alignment. Throws if the request can never be met here.
  void *allocate(usm::alloc kind, std::size_t alignment, std::size_t size) const {
    if (kind == usm::alloc::unknown || (alignment & (alignment - 1))) return nullptr;
    bool on_host = kind == usm::alloc::host;
    whr_memory_kind memory = on_host                      ? WHR_MEMORY_HOST
                             : kind == usm::alloc::device ? WHR_MEMORY_DEVICE
                                                          : WHR_MEMORY_SHARED;
    void *block = nullptr;
    whr_status status =
        whr_memory_alloc(owner, on_host ? nullptr : target, memory, size, alignment, &block);
    if (status == WHR_ERROR_UNSUPPORTED || status == WHR_ERROR_INVALID_HANDLE) check(status);
    return block;
  }

  template <class T>
  T *allocate_array(usm::alloc kind, std::size_t alignment, std::size_t count) const {
    if (count > SIZE_MAX / sizeof(T) || (alignment & (alignment - 1))) return nullptr;
    return static_cast<T *>(
        allocate(kind, alignment > alignof(T) ? alignment : alignof(T), count * sizeof(T)));
  }

  whr_memory_info find(const void *pointer) const {
    auto found = sized<whr_memory_info>();
    check(whr_memory_get_info(owner, pointer, &found));
    return found;
  }
};

} // namespace detail

// Four functions: with and without an alignment, in bytes and in elements. `place` is the arguments
// of a `usm_place`, and the rest is the parameters after the size.
#define WHR_SYCL_ALLOCATORS(suffix, kind, place, ...)                                              \
  inline void *malloc##suffix(std::size_t size, __VA_ARGS__, const property_list & = {}) {         \
    return detail::usm_place place.allocate(kind, 0, size);                                        \
  }                                                                                                \
  template <class T>                                                                               \
  T *malloc##suffix(std::size_t count, __VA_ARGS__, const property_list & = {}) {                  \
    return detail::usm_place place.allocate_array<T>(kind, 0, count);                              \
  }                                                                                                \
  inline void *aligned_alloc##suffix(std::size_t alignment, std::size_t size, __VA_ARGS__,         \
                                     const property_list & = {}) {                                 \
    return detail::usm_place place.allocate(kind, alignment, size);                                \
  }                                                                                                \
  template <class T>                                                                               \
  T *aligned_alloc##suffix(std::size_t alignment, std::size_t count, __VA_ARGS__,                  \
                           const property_list & = {}) {                                           \
    return detail::usm_place place.allocate_array<T>(kind, alignment, count);                      \
  }
WHR_SYCL_ALLOCATORS(_device, usm::alloc::device, (dev, ctx), const device &dev, const context &ctx)
WHR_SYCL_ALLOCATORS(_device, usm::alloc::device, (q), const queue &q)
WHR_SYCL_ALLOCATORS(_shared, usm::alloc::shared, (dev, ctx), const device &dev, const context &ctx)
WHR_SYCL_ALLOCATORS(_shared, usm::alloc::shared, (q), const queue &q)
WHR_SYCL_ALLOCATORS(_host, usm::alloc::host, (ctx), const context &ctx)
WHR_SYCL_ALLOCATORS(_host, usm::alloc::host, (q), const queue &q)
WHR_SYCL_ALLOCATORS(, kind, (dev, ctx), const device &dev, const context &ctx, usm::alloc kind)
WHR_SYCL_ALLOCATORS(, kind, (q), const queue &q, usm::alloc kind)
#undef WHR_SYCL_ALLOCATORS

/// Does not wait, and commands submitted earlier may go on using the memory.
inline void free(void *pointer, const context &ctx) {
  detail::check(whr_memory_free(detail::usm_place(ctx).owner, pointer));
}
inline void free(void *pointer, const queue &q) {
  detail::check(whr_memory_free(detail::usm_place(q).owner, pointer));
}

inline usm::alloc get_pointer_type(const void *pointer, const context &ctx) {
  switch (detail::usm_place(ctx).find(pointer).kind) {
  case WHR_MEMORY_HOST: return usm::alloc::host;
  case WHR_MEMORY_DEVICE: return usm::alloc::device;
  case WHR_MEMORY_SHARED: return usm::alloc::shared;
  default: return usm::alloc::unknown;
  }
}

inline device get_pointer_device(const void *pointer, const context &ctx) {
  whr_memory_info found = detail::usm_place(ctx).find(pointer);
  if (found.kind == WHR_MEMORY_UNKNOWN)
    detail::raise(errc::invalid, "get_pointer_device: the pointer is not into USM of this context");
  return found.device ? detail::handles::wrap<device>(found.device) : ctx.get_devices()[0];
}

} // namespace sycl
