// Ids, barriers and fences. docs/cuda.md says how a launch is described.
#pragma once

using u32 = unsigned;
using u64 = unsigned long;

/// wherry-c++ makes this a constant: 70 for sm_70.
extern "C" [[gnu::const]] int whr_ptx_architecture();

// SPIR-V's scopes and memory semantics.
enum { system_scope, device_scope, group_scope, sub_group_scope };
enum { acquire = 2, release = 4, acquire_release = 8, sequential = 16 };

constexpr u32 warp_size = 32;
/// Lanes that a partial warp lacks count as having exited, which is allowed.
constexpr u32 whole_warp = ~0U;

// An envreg is never negative.
#define REGISTER(name, suffix) [[gnu::const]] u32 name() __asm__("llvm.nvvm.read.ptx.sreg." suffix);
#define REGISTERS(name, x, y, z)                                                                   \
  REGISTER(name##_x, x) REGISTER(name##_y, y) REGISTER(name##_z, z) static u32 name(int d) {       \
    return d == 0 ? name##_x() : d == 1 ? name##_y() : name##_z();                                 \
  }
REGISTERS(tid, "tid.x", "tid.y", "tid.z")
REGISTERS(ntid, "ntid.x", "ntid.y", "ntid.z")
REGISTERS(ctaid, "ctaid.x", "ctaid.y", "ctaid.z")
REGISTERS(first_group, "envreg0", "envreg1", "envreg2")
REGISTERS(first_item, "envreg3", "envreg4", "envreg5")
REGISTERS(group_count, "envreg6", "envreg7", "envreg8")
REGISTER(lane, "laneid")

// What is done in 32 bits cannot wrap: a grid has at most 65,535 groups in dimensions 1 and 2.
u64 __spirv_BuiltInGlobalInvocationId(int d) {
  const u32 within = first_item(d) + tid(d);
  return d ? ntid(d) * ctaid(d) + within : u64{ntid(d)} * ctaid(d) + within;
}
u64 __spirv_BuiltInWorkgroupId(int d) { return first_group(d) + ctaid(d); }
u64 __spirv_BuiltInLocalInvocationId(int d) { return tid(d); }
u64 __spirv_BuiltInWorkgroupSize(int d) { return ntid(d); }
// NVIDIA's OpenCL need not set the registers of the dimensions that a launch lacks.
u64 __spirv_BuiltInNumWorkgroups(int d) { return d && !group_count(d) ? 1 : group_count(d); }
u64 __spirv_BuiltInGlobalSize(int d) { return __spirv_BuiltInNumWorkgroups(d) * ntid(d); }

static u32 group_size() { return ntid(0) * ntid(1) * ntid(2); }

u32 __spirv_BuiltInSubgroupMaxSize() { return warp_size; }
u32 __spirv_BuiltInSubgroupLocalInvocationId() { return lane(); }
u32 __spirv_BuiltInSubgroupId() {
  return ((tid(2) * ntid(1) + tid(1)) * ntid(0) + tid(0)) / warp_size;
}
u32 __spirv_BuiltInNumSubgroups() { return (group_size() + warp_size - 1) / warp_size; }
u32 __spirv_BuiltInSubgroupSize() {
  u32 left = group_size() - __spirv_BuiltInSubgroupId() * warp_size;
  return left < warp_size ? left : warp_size;
}

/// Runs `ACT` with PTX's name for `scope`.
#define IN_SCOPE(scope, ACT)                                                                       \
  if ((scope) == system_scope)                                                                     \
    ACT(".sys");                                                                                   \
  else if ((scope) == device_scope)                                                                \
    ACT(".gpu");                                                                                   \
  else                                                                                             \
    ACT(".cta")

static bool has_orders() { return whr_ptx_architecture() >= 70; }

void __spirv_MemoryBarrier(int scope, int semantics) {
  if (!(semantics & (acquire | release | acquire_release | sequential))) return;
  if (has_orders() && !(semantics & sequential)) {
#define FENCE(name) __asm__ volatile("fence.acq_rel" name ";" ::: "memory")
    IN_SCOPE(scope, FENCE);
  } else if (scope == system_scope) {
    __nvvm_membar_sys();
  } else if (scope == device_scope) {
    __nvvm_membar_gl();
  } else {
    __nvvm_membar_cta();
  }
}

// A barrier orders the memory of those who meet at it by itself.
void __spirv_ControlBarrier(int execution, int scope, int semantics) {
  if (scope < execution) __spirv_MemoryBarrier(scope, semantics);
  if (execution == sub_group_scope)
    __nvvm_bar_warp_sync(whole_warp);
  else
    __syncthreads();
  if (scope < execution) __spirv_MemoryBarrier(scope, acquire);
}

#define GLOBAL __attribute__((address_space(1)))
#define SHARED __attribute__((address_space(3)))

GLOBAL void *__spirv_GenericCastToPtrExplicit_ToGlobal(void *address, int) {
  return (GLOBAL void *)(__nvvm_isspacep_global(address) ? address : nullptr);
}
SHARED void *__spirv_GenericCastToPtrExplicit_ToLocal(void *address, int) {
  return (SHARED void *)(__nvvm_isspacep_shared(address) ? address : nullptr);
}
void *__spirv_GenericCastToPtrExplicit_ToPrivate(void *address, int) {
  return __nvvm_isspacep_local(address) ? address : nullptr;
}
