// Assembles SPIR-V word by word.
#ifndef WHR_TESTS_KERNELS_ASSEMBLER_H
#define WHR_TESTS_KERNELS_ASSEMBLER_H

#include <spirv/unified1/spirv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct assembler {
  uint32_t words[1024];
  size_t count;
  size_t latest; ///< where the latest instruction starts
  uint32_t next_id;
} assembler;

static inline void append(assembler *a, const void *data, size_t size) {
  size_t count = (size + 3) / 4;
  memcpy(&a->words[a->count], data, size);
  a->count += count;
  a->words[a->latest] += (uint32_t)count << SpvWordCountShift;
}

#define MORE(a, ...) append(a, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))
#define OP(a, ...) ((a)->latest = (a)->count, MORE(a, __VA_ARGS__))

static inline void text(assembler *a, const char *string) { append(a, string, strlen(string) + 1); }

/// A copy for the caller to `free`, or NULL.
static inline void *finish(assembler *a, size_t *out_size) {
  a->words[3] = a->next_id;
  *out_size = a->count * sizeof *a->words;
  void *copy = malloc(*out_size);
  return copy ? memcpy(copy, a->words, *out_size) : NULL;
}

#endif
