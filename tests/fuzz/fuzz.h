// What the fuzz targets share. Each checks properties of a parser's results, beside its safety.
#ifndef WHR_TESTS_FUZZ_FUZZ_H
#define WHR_TESTS_FUZZ_FUZZ_H

#include "base/error.h"
#include "image/fatbin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void fuzz_fail(const char *file, int line, const char *property);
#define REQUIRE(property) ((property) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #property))

/// Whether `call` succeeds. If it does not, it must have left a message of its own.
#define ACCEPTS(call) (whr_error_set("%s", ""), fuzz_accepts(call))
bool fuzz_accepts(whr_status status);

/// A copy with a NUL after it, and no byte more. The caller frees it.
char *fuzz_copy(const void *data, size_t size);

enum { FUZZ_MAX_FIELDS = 12 };

/// An input cut at its NULs, each part in a block of its own. Those that it lacks are "".
typedef struct fuzz_fields {
  size_t count;
  char *text[FUZZ_MAX_FIELDS];
} fuzz_fields;

fuzz_fields fuzz_split(const uint8_t *data, size_t size);
void fuzz_fields_free(fuzz_fields *fields);

/// `whr_fatbin_read`, and a check of all that fatbin.h promises of the result.
bool fuzz_read(const void *data, size_t size, whr_fatbin *out_fatbin);
/// The same for other code with the options and constants of `like`.
bool fuzz_read_code(const whr_variant *like, const void *code, size_t size, whr_fatbin *out_fatbin);

void fuzz_require_same(const whr_fatbin *a, const whr_fatbin *b);

/// Writes what was read, and reads that again.
void fuzz_round_trip(const whr_fatbin *fatbin);

/// Specializes, digests and renames a variant of SPIR-V or PTX, as the linker would.
void fuzz_rewrite(const whr_variant *variant);

#endif
