// Device code for the tests. All of it is in the executable.
#ifndef WHR_TESTS_KERNELS_H
#define WHR_TESTS_KERNELS_H

#include "kernels/types.h"

#include <wherry/types.h>

/// A fat binary of these kernels:
///
///     add(global int *p, int a, int b)     p[id] += a - b
///     ids(global ulong *out)               9 values a work-item, dimension 0 fastest and counted
///                                          from the offset: 3 global ids, 3 local sizes, 3 group
///                                          ids
///     values(global long *out, char c, short s, int i, long l, float f, int4 v, test_pair pair)
///                                          11 values: c, s, i, l, the bits of f, v's 4, pair's 2
///     reverse(global int *p, local int *tile)    reverses each group's part of p
///     fixed(global int *p)                 needs groups of 4 x 2 x 1; writes the 3 local sizes
///     indirect(test_box box)               stores box.value at box.address
///     is_null(global int *out, global int *p)    *out = p == NULL
///     spin(global int *p, int rounds)      slow, then p[0] += 1; for one work-item
///     constants(global int *out, constant int *in)    out[id] = in[id]
extern const unsigned char test_basic[];
extern const size_t test_basic_size;

/// `twice(global double *p)` doubles p[id].
extern const unsigned char test_fp64[];
extern const size_t test_fp64_size;

/// `twice_half(global half *p)` doubles p[id].
extern const unsigned char test_fp16[];
extern const size_t test_fp16_size;

/// `mix_words(global uint *out, global const uint *in, uint keep, uint salt)`, whose launches do
/// not commute: out[id] = out[id] * keep + in[id] + salt.
extern const unsigned char test_mix[];
extern const size_t test_mix_size;

// The functions give memory for the caller to `free`, or NULL if they fail.

/// A fat binary whose code differs by `stamp`, which is below TEST_STAMP_LIMIT:
///
///     stamp(global uint *out, uint index)        out[index] = stamp
///     stamp_add(global uint *out, uint index)    out[index] += stamp
///
/// With `other` it has only
///
///     stamp(uint index, global uint *out, uint extra)    out[index] = stamp + extra
void *test_stamped(unsigned stamp, bool other, size_t *out_size);

/// A copy of `fatbin` with only the variants in `formats`; NULL if there are none.
void *test_only_formats(const void *fatbin, size_t size, uint32_t formats, size_t *out_size);

typedef enum test_module_kind {
  /// Exports `stamp_of()`, and has `exporter(global uint *out)`: *out = stamp.
  TEST_MODULE_EXPORTER,
  /// Imports it, and has `importer(global uint *out)`: *out = stamp_of().
  TEST_MODULE_IMPORTER,
  /// The same kernel, but it imports `defined_nowhere`.
  TEST_MODULE_UNRESOLVED,
  /// `specialized(global ulong *out)` writes the TEST_SPEC_ constants. They default to true, 8, 16,
  /// 32 and 64.
  TEST_MODULE_SPECIALIZED
} test_module_kind;

/// A bare SPIR-V 1.0 module. Only the exporter uses `stamp`.
void *test_module(test_module_kind kind, unsigned stamp, size_t *out_size);

#endif
