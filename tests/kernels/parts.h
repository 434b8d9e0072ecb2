// Small modules to link with each other, as SPIR-V and as PTX.
#ifndef WHR_TESTS_KERNELS_PARTS_H
#define WHR_TESTS_KERNELS_PARTS_H

#include <wherry/types.h>

/// The module has one function, whose result is `value`, plus the constant with SpecId
/// TEST_PART_SPEC_ID (which defaults to 0) if it is `specialized`, plus that of its import.
typedef struct test_part {
  const char *kernel;  ///< `kernel(global uint *out, ...)` stores that result; may be NULL
  const char *exports; ///< the function's name; if NULL, it is private
  const char *imports; ///< may be NULL
  uint32_t value;
  uint32_t more_args; ///< unused uint parameters of the kernel
  bool weak, specialized;
  bool fp64; ///< its SPIR-V declares that it needs doubles
} test_part;

#define TEST_PART_SPEC_ID 5
/// The name of that constant in the fat binary.
#define TEST_PART_SPEC_NAME "bias"

/// A fat binary for the caller to `free`, or NULL. `formats` may hold SPIR-V and PTX.
void *test_part_image(const test_part *part, uint32_t formats, size_t *out_size);

/// What the SPIR-V of `test_composite` calls "shape": its scalars have the SpecIds from 20 on.
typedef struct test_shape {
  uint8_t small;
  uint32_t pair[2];
  uint64_t large;
} test_shape;

/// A bare SPIR-V module whose `composite(global test_shape *out)` stores that constant, which
/// defaults to {1, {2, 3}, 4}.
void *test_composite(size_t *out_size);

#endif
