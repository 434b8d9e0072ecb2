// OpenCL 1.2's atomic functions, with the 64-bit extensions. libclc and LLVM's SPIR-V back end each
// lack some, and the latter confines those on global memory to the work-group.

#define SCOPE_global __MEMORY_SCOPE_DEVICE
#define SCOPE_local __MEMORY_SCOPE_WRKGRP

#define ATOMIC(name, space, type, operation)                                                       \
  BUILTIN type name(volatile space type *p, type x) {                                              \
    return __scoped_atomic_##operation(p, x, __ATOMIC_RELAXED, SCOPE_##space);                     \
  }

#define ATOMICS(prefix, space, type)                                                               \
  ATOMIC(prefix##add, space, type, fetch_add)                                                      \
  ATOMIC(prefix##sub, space, type, fetch_sub)                                                      \
  ATOMIC(prefix##min, space, type, fetch_min)                                                      \
  ATOMIC(prefix##max, space, type, fetch_max)                                                      \
  ATOMIC(prefix##and, space, type, fetch_and)                                                      \
  ATOMIC(prefix##or, space, type, fetch_or)                                                        \
  ATOMIC(prefix##xor, space, type, fetch_xor)                                                      \
  ATOMIC(prefix##xchg, space, type, exchange_n)                                                    \
  BUILTIN type prefix##inc(volatile space type *p) { return prefix##add(p, (type)1); }             \
  BUILTIN type prefix##dec(volatile space type *p) { return prefix##sub(p, (type)1); }             \
  BUILTIN type prefix##cmpxchg(volatile space type *p, type expected, type x) {                    \
    __scoped_atomic_compare_exchange_n(p, &expected, x, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED, \
                                       SCOPE_##space);                                             \
    return expected;                                                                               \
  }

#define ATOMICS_IN(space)                                                                          \
  ATOMICS(atomic_, space, int)                                                                     \
  ATOMICS(atomic_, space, uint)                                                                    \
  ATOMICS(atom_, space, int)                                                                       \
  ATOMICS(atom_, space, uint)                                                                      \
  ATOMICS(atom_, space, long)                                                                      \
  ATOMICS(atom_, space, ulong)                                                                     \
  BUILTIN float atomic_xchg(volatile space float *p, float x) {                                    \
    return as_float(atomic_xchg((volatile space int *)p, as_int(x)));                              \
  }

ATOMICS_IN(global)
ATOMICS_IN(local)

// OpenCL 2.0's read-modify-write functions. The includer defines FENCE_FOR(order, scope) as
// whatever its back end needs on each side of one.
#define UPDATE(name, type)                                                                         \
  BUILTIN type atomic_##name##_explicit(volatile atomic_##type *p, type x, memory_order order,     \
                                        memory_scope scope) {                                      \
    FENCE_FOR(order, scope);                                                                       \
    type old = __opencl_atomic_##name(p, x, order, scope);                                         \
    FENCE_FOR(order, scope);                                                                       \
    return old;                                                                                    \
  }                                                                                                \
  BUILTIN type atomic_##name##_explicit(volatile atomic_##type *p, type x, memory_order order) {   \
    return atomic_##name##_explicit(p, x, order, memory_scope_device);                             \
  }                                                                                                \
  BUILTIN type atomic_##name(volatile atomic_##type *p, type x) {                                  \
    return atomic_##name##_explicit(p, x, memory_order_seq_cst);                                   \
  }
#define UPDATES(name) UPDATE(name, int) UPDATE(name, uint) UPDATE(name, long) UPDATE(name, ulong)

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
UPDATES(fetch_min)
UPDATES(fetch_max)
