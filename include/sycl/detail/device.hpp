// Everything that work-items, barriers and atomics ask of the device, with its meaning on the host.
// A new kind of device code is added here and nowhere else.
#pragma once

#include <sycl/item.hpp>
#include <sycl/memory_model.hpp>

#ifdef __SYCL_DEVICE_ONLY__
[[gnu::const]] std::size_t __spirv_BuiltInGlobalInvocationId(int) noexcept;
[[gnu::const]] std::size_t __spirv_BuiltInGlobalSize(int) noexcept;
[[gnu::const]] std::size_t __spirv_BuiltInLocalInvocationId(int) noexcept;
[[gnu::const]] std::size_t __spirv_BuiltInWorkgroupSize(int) noexcept;
[[gnu::const]] std::size_t __spirv_BuiltInWorkgroupId(int) noexcept;
[[gnu::const]] std::size_t __spirv_BuiltInNumWorkgroups(int) noexcept;
[[clang::convergent]] void __spirv_ControlBarrier(int execution, int scope, int semantics) noexcept;
[[clang::convergent]] void __spirv_MemoryBarrier(int scope, int semantics) noexcept;
#endif

namespace sycl::detail {

// The device's dimension 0 is SYCL's last. The host is one work-item in one group.
#ifdef __SYCL_DEVICE_ONLY__
#define WHR_SYCL_READ(builtin, axis, on_host) __spirv_BuiltIn##builtin(axis)
#else
#define WHR_SYCL_READ(builtin, axis, on_host) on_host
#endif
#define WHR_SYCL_QUERY(type, name, builtin, on_host)                                               \
  template <int D> type<D> name() noexcept {                                                       \
    type<D> result;                                                                                \
    result[D - 1] = WHR_SYCL_READ(builtin, 0, on_host);                                            \
    if constexpr (D > 1) result[D - 2] = WHR_SYCL_READ(builtin, 1, on_host);                       \
    if constexpr (D > 2) result[D - 3] = WHR_SYCL_READ(builtin, 2, on_host);                       \
    return result;                                                                                 \
  }
WHR_SYCL_QUERY(id, global_id, GlobalInvocationId, 0)
WHR_SYCL_QUERY(id, local_id, LocalInvocationId, 0)
WHR_SYCL_QUERY(id, group_id, WorkgroupId, 0)
WHR_SYCL_QUERY(range, global_range, GlobalSize, 1)
WHR_SYCL_QUERY(range, local_range, WorkgroupSize, 1)
WHR_SYCL_QUERY(range, group_range, NumWorkgroups, 1)
#undef WHR_SYCL_QUERY
#undef WHR_SYCL_READ

/// `extent` is the user's range, which the launch may have rounded up.
template <int D> item<D> current_item(const range<D> &extent, const id<D> &offset = {}) noexcept {
  return builder::make<item<D>>(global_id<D>() + offset, extent, offset);
}

template <int D> nd_item<D> current_nd_item(const id<D> &offset = {}) noexcept {
  return builder::make<nd_item<D>>(offset);
}

/// The memory that a barrier or fence orders. The values are SPIR-V's.
enum fenced_memory { fence_local = 0x100, fence_global = 0x200, fence_all = 0x300 };

#ifdef __SYCL_DEVICE_ONLY__

constexpr int spirv_scope(memory_scope scope) { return 4 - static_cast<int>(scope); }

constexpr int spirv_semantics(memory_order order, fenced_memory memory) {
  return order == memory_order::relaxed ? 0 : 1 << static_cast<int>(order) | memory;
}

template <memory_scope Scope, fenced_memory Memory> void work_group_barrier() noexcept {
  constexpr int execution = spirv_scope(memory_scope::work_group), scope = spirv_scope(Scope);
  constexpr int semantics = spirv_semantics(memory_order::seq_cst, Memory);
  __spirv_ControlBarrier(execution, scope, semantics);
}

template <memory_order Order, memory_scope Scope, fenced_memory Memory> void fence() noexcept {
  constexpr int scope = spirv_scope(Scope), semantics = spirv_semantics(Order, Memory);
  __spirv_MemoryBarrier(scope, semantics);
}

#else

constexpr int host_order(memory_order order) {
  switch (order) {
  case memory_order::relaxed: return __ATOMIC_RELAXED;
  case memory_order::acquire: return __ATOMIC_ACQUIRE;
  case memory_order::release: return __ATOMIC_RELEASE;
  case memory_order::acq_rel: return __ATOMIC_ACQ_REL;
  default: return __ATOMIC_SEQ_CST;
  }
}

template <memory_scope, fenced_memory> void work_group_barrier() noexcept {}

template <memory_order Order, memory_scope, fenced_memory> void fence() noexcept {
  __atomic_thread_fence(host_order(Order));
}

#endif

} // namespace sycl::detail
