// What the host and the test kernels agree on.
#ifndef WHR_TESTS_KERNELS_TYPES_H
#define WHR_TESTS_KERNELS_TYPES_H

#include <stdint.h>

typedef struct test_pair {
  int8_t small;
  int64_t large;
} test_pair;

typedef struct test_box {
  uint64_t address;
  int32_t value;
} test_box;

/// Code with a stamp holds the constant TEST_STAMP_BASE + stamp, which always has ten digits.
#define TEST_STAMP_BASE 1987000000U
#define TEST_STAMP_LIMIT 1000000U

/// The SpecIds of TEST_MODULE_SPECIALIZED, in the order in which its kernel writes them.
enum { TEST_SPEC_BOOL = 10, TEST_SPEC_8, TEST_SPEC_16, TEST_SPEC_32, TEST_SPEC_64 };
#define TEST_SPEC_COUNT 5

#endif
