// The test kernels, compiled for the host.
#ifndef WHR_TESTS_MOCK_TWINS_H
#define WHR_TESTS_MOCK_TWINS_H

#include "mock/compiler.h"

#define MOCK_TWIN_MAX_ARGS 8

typedef union mock_value {
  char *pointer; ///< to where the data really is
  uint32_t local_size;
  unsigned char bytes[16];
} mock_value;

typedef struct mock_launch {
  size_t global_size[3], local_size[3], offset[3];
  mock_value args[MOCK_TWIN_MAX_ARGS];
} mock_launch;

typedef struct mock_twin {
  const char *name;
  /// A letter a parameter: `p` a pointer, `n` one that may be NULL, `l` local memory, `b` a
  /// `test_box`, and `1`, `2`, `4`, `8` or `w` a value of that size or of 16 bytes.
  const char *params;
  void (*run)(const mock_value *args);
} mock_twin;

/// The twin with that name and those parameters, or NULL.
const mock_twin *mock_twin_find(const whr_signature *signature);
whr_param mock_twin_param(const mock_twin *twin, size_t index);

/// One at a time. False if the kernel faults.
bool mock_twin_run(const mock_twin *twin, const mock_unit *unit, const mock_launch *launch);

#endif
