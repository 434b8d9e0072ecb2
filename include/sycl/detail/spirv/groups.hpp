// What sub-groups and group algorithms ask of the device, with its meaning on the host, which is
// one work-item. detail/collectives.hpp builds the rest on these.
#pragma once

#include <sycl/detail/device.hpp>
#include <sycl/functional.hpp>

#include <cstdint>

#ifdef __SYCL_DEVICE_ONLY__
[[gnu::const]] std::uint32_t __spirv_BuiltInSubgroupId() noexcept;
[[gnu::const]] std::uint32_t __spirv_BuiltInNumSubgroups() noexcept;
[[gnu::const]] std::uint32_t __spirv_BuiltInSubgroupLocalInvocationId() noexcept;
[[gnu::const]] std::uint32_t __spirv_BuiltInSubgroupSize() noexcept;
[[gnu::const]] std::uint32_t __spirv_BuiltInSubgroupMaxSize() noexcept;

// The core shuffle needs SPIR-V 1.3, which Intel's older GPU drivers lack. A word may be padding.
[[clang::convergent]] std::uint32_t
__spirv_SubgroupShuffleINTEL(__attribute__((maybe_undef)) std::uint32_t, std::uint32_t) noexcept;

#define WHR_SYCL_COLLECTIVE(T, name)                                                               \
  [[clang::convergent]] T __spirv_Group##name(int scope, int part, T) noexcept;
#define WHR_SYCL_COLLECTIVES(T, sum, order)                                                        \
  WHR_SYCL_COLLECTIVE(T, sum) WHR_SYCL_COLLECTIVE(T, order##Min) WHR_SYCL_COLLECTIVE(T, order##Max)
WHR_SYCL_COLLECTIVES(std::int32_t, IAdd, S)
WHR_SYCL_COLLECTIVES(std::int64_t, IAdd, S)
WHR_SYCL_COLLECTIVES(std::uint32_t, IAdd, U)
WHR_SYCL_COLLECTIVES(std::uint64_t, IAdd, U)
WHR_SYCL_COLLECTIVES(float, FAdd, F)
WHR_SYCL_COLLECTIVES(double, FAdd, F)
#undef WHR_SYCL_COLLECTIVES
#undef WHR_SYCL_COLLECTIVE

/// wherry-c++ gives each call a variable of its own, after inlining.
extern "C" __attribute__((opencl_local)) void *whr_sycl_group_variable(std::size_t size) noexcept;
/// It gives all of a kernel's calls with one size the same variable.
extern "C" __attribute__((opencl_local)) void *whr_sycl_group_scratch(std::size_t size) noexcept;
/// It makes this a constant then, too.
extern "C" bool whr_sycl_may_require_sub_group_size() noexcept;
#endif

namespace sycl::detail {

/// Whose values a work-item gets the combination of. The order is SPIR-V's.
enum class group_part { all, through_self, before_self };

inline constexpr size_t group_variable_alignment = 64;

#ifdef __SYCL_DEVICE_ONLY__

inline std::uint32_t sub_group_id() noexcept { return __spirv_BuiltInSubgroupId(); }
inline std::uint32_t sub_group_lane() noexcept {
  return __spirv_BuiltInSubgroupLocalInvocationId();
}
inline std::uint32_t sub_group_max_size() noexcept { return __spirv_BuiltInSubgroupMaxSize(); }

/// Given a required size, PoCL leaves a partial last sub-group out of its count, and calls it full.
inline std::uint32_t uncounted_work_items() noexcept {
  if (whr_sycl_targets_ptx()) return 0;
  auto size =
      static_cast<std::uint32_t>(__spirv_BuiltInWorkgroupSize(0) * __spirv_BuiltInWorkgroupSize(1) *
                                 __spirv_BuiltInWorkgroupSize(2));
  std::uint32_t counted = __spirv_BuiltInNumSubgroups() * sub_group_max_size();
  return size > counted ? size - counted : 0;
}
inline std::uint32_t sub_group_count() noexcept {
  return __spirv_BuiltInNumSubgroups() + (uncounted_work_items() != 0);
}
inline std::uint32_t sub_group_size() noexcept {
  return whr_sycl_targets_ptx() || sub_group_id() < __spirv_BuiltInNumSubgroups()
             ? __spirv_BuiltInSubgroupSize()
             : uncounted_work_items();
}

inline constexpr int spirv_sub_group = 3;

[[gnu::always_inline]] inline void sub_group_barrier(memory_scope scope) noexcept {
  __spirv_ControlBarrier(spirv_sub_group,
                         scope <= memory_scope::sub_group ? spirv_sub_group : spirv_scope(scope),
                         spirv_semantics(memory_order::seq_cst));
}

/// The `word` of the work-item in `lane`, which must exist.
inline std::uint32_t shuffle_word(__attribute__((maybe_undef)) std::uint32_t word,
                                  std::uint32_t lane) noexcept {
  return __spirv_SubgroupShuffleINTEL(word, lane);
}

/// Whether `native_collective` does `Op` over a group of `Scope`.
template <memory_scope Scope, operation Op>
inline constexpr bool has_native_collective =
    Op == operation::plus || Op == operation::minimum || Op == operation::maximum;

/// PoCL's own collectives would run past the end of the sub-group that it does not count.
inline bool sub_group_collectives_are_sound() noexcept {
  return whr_sycl_targets_ptx() || !whr_sycl_may_require_sub_group_size();
}

/// `T` is a float, a double or an integer of 32 or 64 bits.
template <memory_scope Scope, group_part Part, operation Op, class T> T native_collective(T x) {
  constexpr int scope = Scope == memory_scope::sub_group ? spirv_sub_group : spirv_scope(Scope);
  constexpr int part = static_cast<int>(Part);
#define WHR_SYCL_CHOOSE(sum, order)                                                                \
  if constexpr (Op == operation::plus)                                                             \
    return __spirv_Group##sum(scope, part, x);                                                     \
  else if constexpr (Op == operation::minimum)                                                     \
    return __spirv_Group##order##Min(scope, part, x);                                              \
  else                                                                                             \
    return __spirv_Group##order##Max(scope, part, x);
  if constexpr (std::is_floating_point_v<T>) {
    WHR_SYCL_CHOOSE(FAdd, F)
  } else if constexpr (std::is_signed_v<T>) {
    WHR_SYCL_CHOOSE(IAdd, S)
  } else {
    WHR_SYCL_CHOOSE(IAdd, U)
  }
#undef WHR_SYCL_CHOOSE
}

/// Local memory that no other call gives, for as long as the kernel runs.
template <size_t Size> void *group_variable() noexcept { return whr_sycl_group_variable(Size); }

/// Local memory that all calls share.
template <size_t Size> void *group_scratch() noexcept { return whr_sycl_group_scratch(Size); }

#else

inline std::uint32_t sub_group_id() noexcept { return 0; }
inline std::uint32_t sub_group_lane() noexcept { return 0; }
inline std::uint32_t sub_group_max_size() noexcept { return 1; }
inline std::uint32_t sub_group_count() noexcept { return 1; }
inline std::uint32_t sub_group_size() noexcept { return 1; }
inline void sub_group_barrier(memory_scope) noexcept {}
inline std::uint32_t shuffle_word(std::uint32_t word, std::uint32_t) noexcept { return word; }

template <memory_scope, operation> inline constexpr bool has_native_collective = false;
inline bool sub_group_collectives_are_sound() noexcept { return true; }
template <memory_scope, group_part, operation, class T> T native_collective(T x);

// Only kernels have groups, so nothing reaches these.
template <size_t> void *group_variable() noexcept { __builtin_trap(); }
template <size_t> void *group_scratch() noexcept { __builtin_trap(); }

#endif

} // namespace sycl::detail
