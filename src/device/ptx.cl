// The OpenCL C built-ins that libclc lacks, or has wrong, for NVIDIA's OpenCL driver.
// wherry-c++ links this file before libclc, so these definitions win.

#define BUILTIN __attribute__((overloadable, always_inline))

// The driver describes a launch in the envreg registers, because it splits a large one into
// several grids. All are signed. For dimension d:
//   envreg(d)      the group id of this grid's first group
//   envreg(3 + d)  the global id of its first work-item
//   envreg(6 + d)  the number of groups in the whole launch
//   envreg9        the number of dimensions
#define REGISTER(name, suffix)                                                                     \
  __attribute__((const)) int name(void) __asm("llvm.nvvm.read.ptx.sreg." suffix)
#define REGISTERS(name, x, y, z, beyond)                                                           \
  REGISTER(name##_x, x);                                                                           \
  REGISTER(name##_y, y);                                                                           \
  REGISTER(name##_z, z);                                                                           \
  static BUILTIN long name(uint d) {                                                               \
    return d == 0 ? name##_x() : d == 1 ? name##_y() : d == 2 ? name##_z() : beyond;               \
  }

REGISTERS(tid, "tid.x", "tid.y", "tid.z", 0)
REGISTERS(ntid, "ntid.x", "ntid.y", "ntid.z", 1)
REGISTERS(ctaid, "ctaid.x", "ctaid.y", "ctaid.z", 0)
REGISTERS(first_group, "envreg0", "envreg1", "envreg2", 0)
REGISTERS(first_item, "envreg3", "envreg4", "envreg5", 0)
REGISTERS(group_count, "envreg6", "envreg7", "envreg8", 1)
REGISTER(dimensions, "envreg9");

BUILTIN uint get_work_dim(void) { return dimensions(); }
BUILTIN size_t get_local_id(uint d) { return tid(d); }
BUILTIN size_t get_local_size(uint d) { return ntid(d); }
BUILTIN size_t get_enqueued_local_size(uint d) { return ntid(d); }
BUILTIN size_t get_group_id(uint d) { return first_group(d) + ctaid(d); }
BUILTIN size_t get_num_groups(uint d) { return group_count(d); }
BUILTIN size_t get_global_id(uint d) { return first_item(d) + ntid(d) * ctaid(d) + tid(d); }
BUILTIN size_t get_global_size(uint d) { return group_count(d) * ntid(d); }
BUILTIN size_t get_global_offset(uint d) { return first_item(d) - first_group(d) * ntid(d); }

BUILTIN size_t get_local_linear_id(void) { return (tid(2) * ntid(1) + tid(1)) * ntid(0) + tid(0); }

static BUILTIN size_t position(uint d) { return get_group_id(d) * ntid(d) + tid(d); }
BUILTIN size_t get_global_linear_id(void) {
  return (position(2) * get_global_size(1) + position(1)) * get_global_size(0) + position(0);
}

// libclc's fences stop at the work-group, and programs rely on more for global memory.
BUILTIN void mem_fence(cl_mem_fence_flags flags) {
  if (flags & CLK_GLOBAL_MEM_FENCE)
    __nvvm_membar_gl();
  else
    __nvvm_membar_cta();
}
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                    memory_scope scope) {
  if (order == memory_order_relaxed) return;
  if (scope == __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES)
    __nvvm_membar_sys();
  else
    mem_fence(scope == memory_scope_device ? flags : CLK_LOCAL_MEM_FENCE);
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { barrier(flags); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  atomic_work_item_fence(flags, memory_order_release, scope);
  barrier(flags);
}

// The back end keeps only part of the memory order of a read-modify-write.
#define FENCE_FOR(order, scope) atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, order, scope)
#include "atomics.inc"

UPDATES(fetch_add)
UPDATES(fetch_sub)
UPDATES(fetch_and)
UPDATES(fetch_or)
UPDATES(fetch_xor)
UPDATES(exchange)
UPDATE(exchange, float)

// libclc has only the forms that name a scope.
#define WITH_DEFAULTS(type)                                                                        \
  BUILTIN type atomic_load(volatile atomic_##type *p) {                                            \
    return __opencl_atomic_load(p, memory_order_seq_cst, memory_scope_device);                     \
  }                                                                                                \
  BUILTIN void atomic_store(volatile atomic_##type *p, type x) {                                   \
    __opencl_atomic_store(p, x, memory_order_seq_cst, memory_scope_device);                        \
  }                                                                                                \
  BUILTIN bool atomic_compare_exchange_strong(volatile atomic_##type *p, type *expected, type x) { \
    return __opencl_atomic_compare_exchange_strong(p, expected, x, memory_order_seq_cst,           \
                                                   memory_order_seq_cst, memory_scope_device);     \
  }                                                                                                \
  BUILTIN bool atomic_compare_exchange_weak(volatile atomic_##type *p, type *expected, type x) {   \
    return atomic_compare_exchange_strong(p, expected, x);                                         \
  }

WITH_DEFAULTS(int)
WITH_DEFAULTS(uint)
WITH_DEFAULTS(long)
WITH_DEFAULTS(ulong)

// libclc writes these with LLVM intrinsics that the PTX back end cannot lower.
BUILTIN float native_log2(float x) { return __nvvm_lg2_approx_f(x); }
BUILTIN float native_log(float x) { return native_log2(x) * M_LN2_F; }
BUILTIN float native_log10(float x) { return native_log2(x) * (M_LN2_F * M_LOG10E_F); }
BUILTIN float native_exp(float x) { return native_exp2(x * M_LOG2E_F); }

#define WIDEN(name, n)                                                                             \
  BUILTIN float##n name(float##n x) {                                                              \
    _Pragma("unroll") for (int i = 0; i < n; i++) x[i] = name(x[i]);                               \
    return x;                                                                                      \
  }
#define NATIVE_POWR(type)                                                                          \
  BUILTIN type native_powr(type x, type y) { return native_exp2(y * native_log2(x)); }
#define NATIVE_VECTORS(n)                                                                          \
  WIDEN(native_log2, n)                                                                            \
  WIDEN(native_log, n)                                                                             \
  WIDEN(native_log10, n)                                                                           \
  WIDEN(native_exp, n)                                                                             \
  NATIVE_POWR(float##n)

NATIVE_POWR(float)
NATIVE_VECTORS(2)
NATIVE_VECTORS(3)
NATIVE_VECTORS(4)
NATIVE_VECTORS(8)
NATIVE_VECTORS(16)
