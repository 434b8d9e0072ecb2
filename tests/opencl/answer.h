// The driver's side of a clGet*Info call.
#ifndef WHR_TESTS_OPENCL_ANSWER_H
#define WHR_TESTS_OPENCL_ANSWER_H

#include <CL/cl.h>
#include <string.h>

static inline cl_int answer(const void *value, size_t size, size_t capacity, void *out_value,
                            size_t *out_size) {
  if (out_value && capacity < size) return CL_INVALID_VALUE;
  if (out_value) memcpy(out_value, value, size);
  if (out_size) *out_size = size;
  return CL_SUCCESS;
}

// These two return from a function whose last parameters are `capacity`, `out_value`, `out_size`.
#define ANSWER(type, ...)                                                                          \
  return answer((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), capacity, out_value, out_size)
#define ANSWER_TEXT(text) return answer(text, strlen(text) + 1, capacity, out_value, out_size)

#endif
