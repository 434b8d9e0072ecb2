// What the kernels and their test agree on.
#ifndef WHR_TESTS_BUILTINS_SHARED_H
#define WHR_TESTS_BUILTINS_SHARED_H

// Of these dimensions the last is never valid, and `beyond` is a constant one that is not either.
enum { ASKED = 4 };
typedef struct place {
  unsigned long global_id, global_size, global_offset, local_id, local_size, group_id, num_groups;
} place;
typedef struct work_item {
  place in[ASKED], beyond;
  unsigned long dimensions;
} work_item;

typedef struct padded {
  char tag;
  long wide;
  short triple[3];
  float real;
} padded;

enum { GROUP = 64, COUNTERS = 10 };

// X(on the device, on the host, relative error allowed), for x and y in [0.25, 2.25).
#define MATH(X)                                                                                    \
  X(sin(x), sin(x), 1e-6)                                                                          \
  X(cos(x * 4096), cos(x * 4096), 1e-6)                                                            \
  X(exp(x), exp(x), 1e-6)                                                                          \
  X(log(x), log(x), 1e-6)                                                                          \
  X(pow(x, y), pow(x, y), 3e-6)                                                                    \
  X(sqrt(x), sqrt(x), 1e-6)                                                                        \
  X(rsqrt(x), 1 / sqrt(x), 1e-6)                                                                   \
  X(x / y, x / y, 1e-6)                                                                            \
  X(atan2(x, y), atan2(x, y), 1e-6)                                                                \
  X(erf(x), erf(x), 3e-6)                                                                          \
  X(cbrt(x), cbrt(x), 1e-6)                                                                        \
  X(fmod(x, y), fmod(x, y), 0)                                                                     \
  X(fma(x, y, x), (1 + y) * x, 1e-6)                                                               \
  X(length((float2)(x, y)), hypot(x, y), 1e-6)                                                     \
  X(ldexp((float4)(x, y, y, x), 3).z, 8 * y, 0)                                                    \
  X(native_sin(x), sin(x), 2e-3)                                                                   \
  X(native_cos(x), cos(x), 2e-3)                                                                   \
  X(native_exp(x), exp(x), 2e-3)                                                                   \
  X(native_exp((float4)(x, y, y, x)).z, exp(y), 2e-3)                                              \
  X(native_exp10(x), pow(10, x), 2e-3)                                                             \
  X(native_log(x), log(x), 2e-3)                                                                   \
  X(native_log2(x), log2(x), 2e-3)                                                                 \
  X(native_log10(x), log10(x), 2e-3)                                                               \
  X(native_powr(x, y), pow(x, y), 2e-3)                                                            \
  X(native_rsqrt(x), 1 / sqrt(x), 2e-3)                                                            \
  X(native_divide(x, y), x / y, 2e-3)

// X(on the device, its value), where `one` is 1 but the compiler does not know it. Most are what
// LLVM's back ends get wrong unaided.
#define EXACT(X)                                                                                   \
  X(any((int4)(0, 1, -one, 0)), 1)                                                                 \
  X(any((int4)(0, 1, one, 0)), 0)                                                                  \
  X(all((char3)(-1, -one, -2)), 1)                                                                 \
  X(all((long2)(-1, one)), 0)                                                                      \
  X(convert_uint(-one), 4294967295)                                                                \
  X(convert_uint_sat(-one), 0)                                                                     \
  X(convert_int_sat(one * 4000000000U), 2147483647)                                                \
  X(convert_char4_sat((int4)(one * -300)).w, -128)                                                 \
  X(convert_uchar2_sat((long2)(one * 300)).y, 255)                                                 \
  X(convert_long_sat((ulong)(-one)), 9223372036854775807)                                          \
  X(convert_long2((char2)(-one)).x, -1)                                                            \
  X(convert_int_rtn(one * -1.5F), -2)                                                              \
  X(convert_float(one * 3.0F), 3)                                                                  \
  X(sum_of_squares(one * 3000000L), 8999995500000500000)                                           \
  X(overflows(one * 65536U, 65536), 1)                                                             \
  X(through_local_array(scratch, one), 7)                                                          \
  X(vloada_half3(one, (constant half *)halves).x, 5)                                               \
  X(vload2(one, table).y, 40)                                                                      \
  X(sizeof WORDS, sizeof "two \"quoted\" words")                                                   \
  X(SCALED(one), 42)

#endif
