// The OpenCL C built-ins that LLVM 22's SPIR-V back end lacks, or translates wrongly.
// wherry_add_kernels links them in, so that the back end never sees their calls.

#define BUILTIN __attribute__((overloadable, always_inline))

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
