// Atomics. LLVM's back end drops the scope and part of the order of an update, so each is a relaxed
// one between fences. It stays LLVM's own where it can, which lets that find the address space.
#pragma once

#include "items.hpp"

static void fence_before(int scope, int semantics) {
  if (semantics & ~acquire & 0xFF) __spirv_MemoryBarrier(scope, semantics);
}
static void fence_after(int scope, int semantics) {
  if (semantics & ~release & 0xFF) __spirv_MemoryBarrier(scope, acquire);
}

/// Without a scope, `atom` has the device's.
static bool needs_system(int scope) {
  return scope == system_scope && whr_ptx_architecture() >= 60;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, attributes and strings
#define UPDATE(space, T, letter, name, As, builtin, instruction)                                   \
  T __spirv_Atomic##name(space T *address, int scope, int semantics, T value) {                    \
    fence_before(scope, semantics);                                                                \
    if (needs_system(scope))                                                                       \
      __asm__ volatile("atom.sys." instruction " %0, [%1], %2;"                                    \
                       : "=" letter(value)                                                         \
                       : "l"((T *)address), letter(value)                                          \
                       : "memory");                                                                \
    else                                                                                           \
      value = (T)__atomic_##builtin((space As *)address, (As)value, __ATOMIC_RELAXED);             \
    fence_after(scope, semantics);                                                                 \
    return value;                                                                                  \
  }

#define ATOMICS(space, T, Signed, letter, bits)                                                    \
  T __spirv_AtomicLoad(space T *address, int scope, int semantics) {                               \
    if (semantics & sequential) __spirv_MemoryBarrier(scope, semantics);                           \
    T value = __atomic_load_n(address, __ATOMIC_RELAXED);                                          \
    fence_after(scope, semantics);                                                                 \
    return value;                                                                                  \
  }                                                                                                \
  void __spirv_AtomicStore(space T *address, int scope, int semantics, T value) {                  \
    fence_before(scope, semantics);                                                                \
    __atomic_store_n(address, value, __ATOMIC_RELAXED);                                            \
  }                                                                                                \
  T __spirv_AtomicCompareExchange(space T *address, int scope, int success, int, T desired,        \
                                  T expected) {                                                    \
    fence_before(scope, success);                                                                  \
    if (needs_system(scope))                                                                       \
      __asm__ volatile("atom.sys.cas.b" bits " %0, [%1], %2, %3;"                                  \
                       : "=" letter(expected)                                                      \
                       : "l"((T *)address), letter(expected), letter(desired)                      \
                       : "memory");                                                                \
    else                                                                                           \
      __atomic_compare_exchange_n(address, &expected, desired, false, __ATOMIC_RELAXED,            \
                                  __ATOMIC_RELAXED);                                               \
    fence_after(scope, success);                                                                   \
    return expected;                                                                               \
  }                                                                                                \
  UPDATE(space, T, letter, Exchange, T, exchange_n, "exch.b" bits)                                 \
  UPDATE(space, T, letter, IAdd, T, fetch_add, "add.u" bits)                                       \
  UPDATE(space, T, letter, And, T, fetch_and, "and.b" bits)                                        \
  UPDATE(space, T, letter, Or, T, fetch_or, "or.b" bits)                                           \
  UPDATE(space, T, letter, Xor, T, fetch_xor, "xor.b" bits)                                        \
  UPDATE(space, T, letter, SMin, Signed, fetch_min, "min.s" bits)                                  \
  UPDATE(space, T, letter, SMax, Signed, fetch_max, "max.s" bits)                                  \
  UPDATE(space, T, letter, UMin, T, fetch_min, "min.u" bits)                                       \
  UPDATE(space, T, letter, UMax, T, fetch_max, "max.u" bits)

#define ATOMICS_IN(space)                                                                          \
  ATOMICS(space, u32, int, "r", "32")                                                              \
  ATOMICS(space, u64, long, "l", "64")
// NOLINTEND(bugprone-macro-parentheses)

ATOMICS_IN()
ATOMICS_IN(GLOBAL)
ATOMICS_IN(SHARED)
UPDATE(, float, "f", FAddEXT, float, fetch_add, "add.f32")
UPDATE(, double, "d", FAddEXT, double, fetch_add, "add.f64")
