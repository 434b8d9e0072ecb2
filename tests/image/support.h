// What the tests of src/image share. Inputs are copied to blocks of their exact size, so that a
// sanitizer sees any read past their end.
#ifndef WHR_TESTS_IMAGE_SUPPORT_H
#define WHR_TESTS_IMAGE_SUPPORT_H

#include "image/fatbin.h"
#include "image/writer.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/// What kernels/signatures.cl holds, as `expect_kernels` writes it, but for the last group size.
#define SIGNATURES                                                                                 \
  "nothing() pointers(p p l) scalars(p v1 v2 v4 v8 v4 v8) vectors(p v2 v4 v16 v16 v128) "          \
  "structs(p v32 v5 v40) shaped(p)"
#define SHAPE "[8 4 2]"

/// The memory of these, and of the fat binaries below, lasts until the program ends.
typedef struct bytes {
  unsigned char *data;
  size_t size;
} bytes;

bytes bytes_copy(const void *data, size_t size);
bytes bytes_join(bytes first, size_t padding, bytes second);
bytes bytes_load(const char *path);
/// Stores a little-endian number.
void bytes_put(bytes to, size_t offset, size_t width, uint64_t value);
/// Text made by `format`, which may use %1$zu for each number below `count`, between two others.
bytes bytes_repeat(const char *before, const char *format, size_t count, const char *after);

whr_pack_item item_of(whr_format format, bytes code, const char *unit);
bytes pack(size_t count, const whr_pack_item *items);
bytes pack_text(whr_format format, const char *text);
#define PACK(...) pack(COUNT(((whr_pack_item[]){__VA_ARGS__})), (whr_pack_item[]){__VA_ARGS__})

/// An OffloadBinary v2 with `count` entries of LLVM's `kind`, which all name one copy of `code`.
bytes pack_v2(size_t count, uint16_t kind, bytes code, const char *key, const char *value);

/// Reads the first `size` bytes and frees the result. A failure must have a message.
whr_status try_read(const void *data, size_t size);
const whr_fatbin *read_all(bytes input);
/// For an input with exactly one variant.
const whr_variant *read_one(bytes input);
void expect_refusal(bytes input, whr_status status, const char *part_of_message);

/// `expected` is like "a(p l v4 v ?8 ? o) b(v1 ...)[8 1 1]/16": pointer, local, value, not said and
/// opaque with their sizes; an unknown count; the group's size; the sub-group's.
void expect_kernels(const whr_variant *variant, const char *expected);
/// The kernels whose names begin with "indirect" are, and the others are not.
void expect_indirect_by_name(const whr_variant *variant, size_t kernel_count);

#endif
