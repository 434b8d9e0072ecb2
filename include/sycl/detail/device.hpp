// Everything that work-items, barriers and atomics ask of the device, with its meaning on the host.
// The built-ins are SPIR-V's for every target: for PTX, wherry-c++ links in their definitions.
#pragma once

#include <sycl/access.hpp>
#include <sycl/item.hpp>
#include <sycl/memory_model.hpp>

#include <cstdint>

#ifdef __SYCL_DEVICE_ONLY__
[[gnu::const]] std::size_t __spirv_BuiltInGlobalInvocationId(int) noexcept;
[[gnu::const]] std::size_t __spirv_BuiltInGlobalSize(int) noexcept;
[[gnu::const]] std::size_t __spirv_BuiltInLocalInvocationId(int) noexcept;
[[gnu::const]] std::size_t __spirv_BuiltInWorkgroupSize(int) noexcept;
[[gnu::const]] std::size_t __spirv_BuiltInWorkgroupId(int) noexcept;
[[gnu::const]] std::size_t __spirv_BuiltInNumWorkgroups(int) noexcept;
[[clang::convergent]] void __spirv_ControlBarrier(int execution, int scope, int semantics) noexcept;
[[clang::convergent]] void __spirv_MemoryBarrier(int scope, int semantics) noexcept;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and attributes
#define WHR_SYCL_ATOMICS(T, space)                                                                 \
  T __spirv_AtomicLoad(space T *, int, int) noexcept;                                              \
  void __spirv_AtomicStore(space T *, int, int, T) noexcept;                                       \
  T __spirv_AtomicCompareExchange(space T *, int, int, int, T, T) noexcept;                        \
  T __spirv_AtomicExchange(space T *, int, int, T) noexcept;                                       \
  T __spirv_AtomicIAdd(space T *, int, int, T) noexcept;                                           \
  T __spirv_AtomicAnd(space T *, int, int, T) noexcept;                                            \
  T __spirv_AtomicOr(space T *, int, int, T) noexcept;                                             \
  T __spirv_AtomicXor(space T *, int, int, T) noexcept;                                            \
  T __spirv_AtomicSMin(space T *, int, int, T) noexcept;                                           \
  T __spirv_AtomicSMax(space T *, int, int, T) noexcept;                                           \
  T __spirv_AtomicUMin(space T *, int, int, T) noexcept;                                           \
  T __spirv_AtomicUMax(space T *, int, int, T) noexcept;
// NOLINTEND(bugprone-macro-parentheses)
WHR_SYCL_ATOMICS(std::uint32_t, )
WHR_SYCL_ATOMICS(std::uint64_t, )
WHR_SYCL_ATOMICS(std::uint32_t, __attribute__((opencl_global)))
WHR_SYCL_ATOMICS(std::uint64_t, __attribute__((opencl_global)))
WHR_SYCL_ATOMICS(std::uint32_t, __attribute__((opencl_local)))
WHR_SYCL_ATOMICS(std::uint64_t, __attribute__((opencl_local)))
#undef WHR_SYCL_ATOMICS
// For PTX alone, since few drivers of SPIR-V have the extension.
float __spirv_AtomicFAddEXT(float *, int, int, float) noexcept;
double __spirv_AtomicFAddEXT(double *, int, int, double) noexcept;

/// One pass of clang serves all targets, so wherry-c++ makes this a constant afterwards.
extern "C" [[gnu::const]] bool whr_sycl_targets_ptx() noexcept;
/// For PTX alone. It gives `width`, which wherry-c++ then hopes is a multiple of 4.
extern "C" [[gnu::const]] std::size_t whr_sycl_row_width(std::size_t width) noexcept;
/// For SPIR-V alone. It gives the sum, which wherry-c++ then knows not to overflow.
extern "C" [[gnu::const]] std::size_t whr_sycl_shift(std::size_t id, std::size_t offset) noexcept;

__attribute__((opencl_global)) void *__spirv_GenericCastToPtrExplicit_ToGlobal(void *,
                                                                               int) noexcept;
__attribute__((opencl_local)) void *__spirv_GenericCastToPtrExplicit_ToLocal(void *, int) noexcept;
__attribute__((opencl_private)) void *__spirv_GenericCastToPtrExplicit_ToPrivate(void *,
                                                                                 int) noexcept;
#endif

namespace sycl::detail {

// The device's dimension 0 is SYCL's last. The host is one work-item in one group.
#ifdef __SYCL_DEVICE_ONLY__
#define WHR_SYCL_READ(builtin, axis, on_host) __spirv_BuiltIn##builtin(axis)
#else
#define WHR_SYCL_READ(builtin, axis, on_host) on_host
#endif
// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a template
#define WHR_SYCL_QUERY(type, name, builtin, on_host)                                               \
  template <int D> type<D> name() noexcept {                                                       \
    type<D> result;                                                                                \
    result[D - 1] = WHR_SYCL_READ(builtin, 0, on_host);                                            \
    if constexpr (D > 1) result[D - 2] = WHR_SYCL_READ(builtin, 1, on_host);                       \
    if constexpr (D > 2) result[D - 3] = WHR_SYCL_READ(builtin, 2, on_host);                       \
    return result;                                                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)
WHR_SYCL_QUERY(id, global_id, GlobalInvocationId, 0)
WHR_SYCL_QUERY(id, local_id, LocalInvocationId, 0)
WHR_SYCL_QUERY(id, group_id, WorkgroupId, 0)
WHR_SYCL_QUERY(range, global_range, GlobalSize, 1)
WHR_SYCL_QUERY(range, local_range, WorkgroupSize, 1)
WHR_SYCL_QUERY(range, group_range, NumWorkgroups, 1)
#undef WHR_SYCL_QUERY
#undef WHR_SYCL_READ

inline bool targets_ptx() noexcept {
#ifdef __SYCL_DEVICE_ONLY__
  return whr_sycl_targets_ptx();
#else
  return false;
#endif
}

template <int D> id<D> shifted_global_id(const id<D> &offset) noexcept {
  id<D> result = global_id<D>();
#ifdef __SYCL_DEVICE_ONLY__
  if (!whr_sycl_targets_ptx()) {
    for (int i = 0; i < D; i++) result[i] = whr_sycl_shift(result[i], offset[i]);
    return result;
  }
#endif
  return result + offset;
}

/// `extent` is the user's range, which the launch may have rounded up.
template <int D> item<D> current_item(const range<D> &extent, const id<D> &offset = {}) noexcept {
  return builder::make<item<D>>(global_id<D>() + offset, extent, offset);
}

template <int D> nd_item<D> current_nd_item(const id<D> &offset = {}) noexcept {
  return builder::make<nd_item<D>>(offset);
}

/// The elements in a row of a local accessor.
inline size_t row_width(size_t width) noexcept {
#ifdef __SYCL_DEVICE_ONLY__
  if (whr_sycl_targets_ptx()) return whr_sycl_row_width(width);
#endif
  return width;
}

/// The indivisible updates of a 32- or 64-bit word.
enum class atomic_op { exchange, add, bit_and, bit_or, bit_xor, smin, smax, umin, umax };

#ifdef __SYCL_DEVICE_ONLY__

/// The narrower scopes are widened to the work-group, which is the least that OpenCL must take.
constexpr int spirv_scope(memory_scope scope) {
  constexpr int cross_device = 0, device = 1, work_group = 2;
  if (scope == memory_scope::system) return cross_device;
  return scope == memory_scope::device ? device : work_group;
}

constexpr int spirv_semantics(memory_order order,
                              access::fence_space space = access::fence_space::global_and_local) {
  constexpr int local = 0x100, global = 0x200;
  if (order == memory_order::relaxed) return 0;
  return 1 << static_cast<int>(order) | (space == access::fence_space::global_space ? 0 : local) |
         (space == access::fence_space::local_space ? 0 : global);
}

[[gnu::always_inline]] inline void work_group_barrier(memory_scope scope,
                                                      access::fence_space space) noexcept {
  __spirv_ControlBarrier(spirv_scope(memory_scope::work_group), spirv_scope(scope),
                         spirv_semantics(memory_order::seq_cst, space));
}

[[gnu::always_inline]] inline void fence(memory_order order, memory_scope scope,
                                         access::fence_space space) noexcept {
  __spirv_MemoryBarrier(spirv_scope(scope), spirv_semantics(order, space));
}

/// `address`, or null if the device can tell that it lies outside `Space`.
template <access::address_space Space> void *checked_address(void *address) noexcept {
  constexpr int work_group = 4, cross_work_group = 5, function = 7;
  if constexpr (Space == access::address_space::global_space)
    return __spirv_GenericCastToPtrExplicit_ToGlobal(address, cross_work_group);
  else if constexpr (Space == access::address_space::local_space)
    return __spirv_GenericCastToPtrExplicit_ToLocal(address, work_group);
  else if constexpr (Space == access::address_space::private_space)
    return __spirv_GenericCastToPtrExplicit_ToPrivate(address, function);
  else
    return address;
}

template <class Word, access::address_space Space> struct atomic_word {
  Word *address;

  auto *target() const noexcept {
    if constexpr (Space == access::address_space::global_space)
      return (__attribute__((opencl_global)) Word *)address;
    else if constexpr (Space == access::address_space::local_space)
      return (__attribute__((opencl_local)) Word *)address;
    else
      return address;
  }

  Word load(memory_order order, memory_scope scope) const noexcept {
    return __spirv_AtomicLoad(target(), spirv_scope(scope), spirv_semantics(order));
  }
  void store(Word value, memory_order order, memory_scope scope) const noexcept {
    __spirv_AtomicStore(target(), spirv_scope(scope), spirv_semantics(order), value);
  }
  /// Like `update`, returns what was there before.
  Word compare_exchange(Word expected, Word desired, memory_order success, memory_order failure,
                        memory_scope scope) const noexcept {
    return __spirv_AtomicCompareExchange(target(), spirv_scope(scope), spirv_semantics(success),
                                         spirv_semantics(failure), desired, expected);
  }
  template <atomic_op Op>
  Word update(Word operand, memory_order order, memory_scope scope) const noexcept {
#define WHR_SYCL_UPDATE(op, name)                                                                  \
  if constexpr (Op == atomic_op::op)                                                               \
    return __spirv_Atomic##name(target(), spirv_scope(scope), spirv_semantics(order), operand);
    WHR_SYCL_UPDATE(exchange, Exchange)
    WHR_SYCL_UPDATE(add, IAdd)
    WHR_SYCL_UPDATE(bit_and, And)
    WHR_SYCL_UPDATE(bit_or, Or)
    WHR_SYCL_UPDATE(bit_xor, Xor)
    WHR_SYCL_UPDATE(smin, SMin)
    WHR_SYCL_UPDATE(smax, SMax)
    WHR_SYCL_UPDATE(umin, UMin)
    WHR_SYCL_UPDATE(umax, UMax)
#undef WHR_SYCL_UPDATE
  }
  /// False if the device has no such instruction. Else `operand` becomes what was there before.
  template <class Real>
  bool add_real(Real &operand, memory_order order, memory_scope scope) const noexcept {
    if (!whr_sycl_targets_ptx()) return false;
    operand = __spirv_AtomicFAddEXT(reinterpret_cast<Real *>(address), spirv_scope(scope),
                                    spirv_semantics(order), operand);
    return true;
  }
};

#else

// The host gives every operation the strongest order, at the widest scope.

inline void work_group_barrier(memory_scope, access::fence_space) noexcept {}

inline void fence(memory_order, memory_scope, access::fence_space) noexcept {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

template <access::address_space> void *checked_address(void *address) noexcept { return address; }

template <class Word, access::address_space> struct atomic_word {
  Word *address;

  Word load(memory_order, memory_scope) const noexcept {
    return __atomic_load_n(address, __ATOMIC_SEQ_CST);
  }
  void store(Word value, memory_order, memory_scope) const noexcept {
    __atomic_store_n(address, value, __ATOMIC_SEQ_CST);
  }
  Word compare_exchange(Word expected, Word desired, memory_order, memory_order,
                        memory_scope) const noexcept {
    return __sync_val_compare_and_swap(address, expected, desired);
  }
  template <atomic_op Op>
  Word update(Word operand, memory_order order, memory_scope scope) const noexcept {
    switch (Op) {
    case atomic_op::exchange: return __atomic_exchange_n(address, operand, __ATOMIC_SEQ_CST);
    case atomic_op::add: return __atomic_fetch_add(address, operand, __ATOMIC_SEQ_CST);
    case atomic_op::bit_and: return __atomic_fetch_and(address, operand, __ATOMIC_SEQ_CST);
    case atomic_op::bit_or: return __atomic_fetch_or(address, operand, __ATOMIC_SEQ_CST);
    case atomic_op::bit_xor: return __atomic_fetch_xor(address, operand, __ATOMIC_SEQ_CST);
    default: break;
    }
    using T = std::conditional_t<Op == atomic_op::smin || Op == atomic_op::smax,
                                 std::make_signed_t<Word>, Word>;
    constexpr bool least = Op == atomic_op::smin || Op == atomic_op::umin;
    for (;;) {
      Word old = load(order, scope);
      Word next = (static_cast<T>(operand) < static_cast<T>(old)) == least ? operand : old;
      if (compare_exchange(old, next, order, order, scope) == old) return old;
    }
  }
  template <class Real> bool add_real(Real &, memory_order, memory_scope) const noexcept {
    return false;
  }
};

#endif

} // namespace sycl::detail
