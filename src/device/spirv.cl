// The OpenCL C built-ins that LLVM 22's SPIR-V back end lacks, or translates wrongly.
// wherry-c++ links them in, so that the back end never sees their calls.

#define BUILTIN __attribute__((overloadable, always_inline))

#define FENCE_FOR(order, scope)
#include "atomics.inc"

// SPIR-V's scopes and memory semantics.
enum { SCOPE_DEVICE = 1, SCOPE_GROUP = 2 };
enum { ACQUIRE = 0x2, RELEASE = 0x4, ACQUIRE_RELEASE = 0x8, IN_LOCAL = 0x100, IN_GLOBAL = 0x200 };
__attribute__((overloadable)) void __spirv_MemoryBarrier(int scope, int semantics);

// Each call has constant operands, as the back end needs.
#define FENCE(name, order)                                                                         \
  BUILTIN void name(cl_mem_fence_flags flags) {                                                    \
    if (flags & CLK_GLOBAL_MEM_FENCE) __spirv_MemoryBarrier(SCOPE_DEVICE, order | IN_GLOBAL);      \
    if (flags & CLK_LOCAL_MEM_FENCE) __spirv_MemoryBarrier(SCOPE_GROUP, order | IN_LOCAL);         \
  }

FENCE(mem_fence, ACQUIRE_RELEASE)
FENCE(read_mem_fence, ACQUIRE)
FENCE(write_mem_fence, RELEASE)

#define WIDTHS(each, ...)                                                                          \
  each(2, __VA_ARGS__) each(3, __VA_ARGS__) each(4, __VA_ARGS__) each(8, __VA_ARGS__)              \
      each(16, __VA_ARGS__)

// The back end hands integers to OpAny and OpAll, which take booleans.
#define FOLD_2(x, op) (x.s0 op x.s1)
#define FOLD_3(x, op) (x.s0 op x.s1 op x.s2)
#define FOLD_4(x, op) (FOLD_2(x.lo, op) op FOLD_2(x.hi, op))
#define FOLD_8(x, op) (FOLD_4(x.lo, op) op FOLD_4(x.hi, op))
#define FOLD_16(x, op) (FOLD_8(x.lo, op) op FOLD_8(x.hi, op))
#define ANY_ALL_VECTOR(n, type)                                                                    \
  BUILTIN int any(type##n x) { return FOLD_##n(x, |) < 0; }                                        \
  BUILTIN int all(type##n x) { return FOLD_##n(x, &) < 0; }
#define ANY_ALL(type)                                                                              \
  BUILTIN int any(type x) { return x < 0; }                                                        \
  BUILTIN int all(type x) { return x < 0; }                                                        \
  WIDTHS(ANY_ALL_VECTOR, type)

ANY_ALL(char)
ANY_ALL(short)
ANY_ALL(int)
ANY_ALL(long)

// It does not widen this scalar, as it does that of fmin and clamp.
#define LDEXP(n, type)                                                                             \
  __attribute__((overloadable)) type##n ldexp(type##n x, int##n k); \
  BUILTIN type##n ldexp(type##n x, int k) { return ldexp(x, (int##n)k); }

WIDTHS(LDEXP, float)
WIDTHS(LDEXP, double)

// It takes this for vload_half3, whose stride is 3.
#define VLOADA_HALF3(space)                                                                        \
  __attribute__((overloadable)) float3 vload_half3(size_t offset, const space half *p);            \
  BUILTIN float3 vloada_half3(size_t offset, const space half *p) {                                \
    return vload_half3(0, p + 4 * offset);                                                         \
  }

VLOADA_HALF3(global)
VLOADA_HALF3(local)
VLOADA_HALF3(constant)
VLOADA_HALF3(private)
VLOADA_HALF3(generic)

// It also gives the plain copy a 32-bit stride, which no driver links.
#define COPY(to, from, type)                                                                       \
  BUILTIN event_t async_work_group_copy(to type *destination, const from type *source,             \
                                        size_t count, event_t event) {                             \
    return async_work_group_strided_copy(destination, source, count, 1, event);                    \
  }
#define COPIES_OF(n, type) COPY(local, global, type##n) COPY(global, local, type##n)
#define COPIES(type) COPIES_OF(, type) WIDTHS(COPIES_OF, type)

COPIES(char)
COPIES(uchar)
COPIES(short)
COPIES(ushort)
COPIES(int)
COPIES(uint)
COPIES(long)
COPIES(ulong)
COPIES(float)
COPIES(double)

// Between integers of one width it emits an invalid conversion, and it has no convert_double.
#define CAST_(x, type) ((type)(x))
#define CAST_2 __builtin_convertvector
#define CAST_3 __builtin_convertvector
#define CAST_4 __builtin_convertvector
#define CAST_8 __builtin_convertvector
#define CAST_16 __builtin_convertvector
#define CONVERT_BY_CAST(from, name, to, n)                                                         \
  BUILTIN to##n name(from##n x) { return CAST_##n(x, to##n); }

#define IS_SIGNED(type) ((type) - 1 < 0)
#define MOST(type) (ULONG_MAX >> (64 - 8 * sizeof(type) + IS_SIGNED(type)))
#define LEAST(type) (IS_SIGNED(type) ? -(long)MOST(type) - 1 : 0)
#define CONVERT_BY_CAST_sat(from, name, to, n)                                                     \
  BUILTIN to##n name(from##n x) {                                                                  \
    const from least = LEAST(to) > LEAST(from) ? LEAST(to) : LEAST(from);                          \
    const from most = MOST(to) < MOST(from) ? MOST(to) : MOST(from);                               \
    return CAST_##n(clamp(x, (from##n)least, (from##n)most), to##n);                               \
  }

#define NARROW(each, ...)                                                                          \
  each(char, __VA_ARGS__) each(uchar, __VA_ARGS__) each(short, __VA_ARGS__)                        \
      each(ushort, __VA_ARGS__) each(int, __VA_ARGS__) each(uint, __VA_ARGS__)
#define WIDE(each, ...) each(long, __VA_ARGS__) each(ulong, __VA_ARGS__)

#define TO_integer(name, to, n, sat, rounding)                                                     \
  NARROW(CONVERT_BY_CAST##sat, name, to, n) WIDE(CONVERT_BY_CAST##sat, name, to, n)
#define TO_float(name, to, n, sat, rounding) CONVERT_BY_CAST(float, name, to, n)

// Only 64-bit integers need rounding.
#define CONVERT_ROUNDED(from, name, n, operation)                                                  \
  __attribute__((overloadable)) double##n operation(from##n);                                      \
  BUILTIN double##n name(from##n x) { return operation(x); }
#define TO_double(name, to, n, sat, rounding)                                                      \
  NARROW(CONVERT_BY_CAST, name, to, n)                                                             \
  CONVERT_BY_CAST(float, name, to, n)                                                              \
  CONVERT_BY_CAST(double, name, to, n)                                                             \
  CONVERT_ROUNDED(long, name, n, __spirv_ConvertSToF_Rdouble##n##rounding)                         \
  CONVERT_ROUNDED(ulong, name, n, __spirv_ConvertUToF_Rdouble##n##rounding)

// There are thousands, so the build lists those that the source calls, as in
// TO_integer(convert_int4_sat, int, 4, _sat, ).
CONVERSIONS
