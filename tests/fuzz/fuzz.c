#include "fuzz.h"

void fuzz_fail(const char *file, int line, const char *property) {
  (void)fprintf(stderr, "%s:%d: this does not hold: %s\nThe latest message: %s\n", file, line,
                property, whr_error_message());
  abort();
}

bool fuzz_accepts(whr_status status) {
  REQUIRE(status != WHR_ERROR_OUT_OF_HOST_MEMORY);
  REQUIRE(status == WHR_OK || *whr_error_message());
  return status == WHR_OK;
}

char *fuzz_copy(const void *data, size_t size) {
  char *copy = malloc(size + 1);
  REQUIRE(copy);
  if (size) memcpy(copy, data, size);
  copy[size] = '\0';
  return copy;
}

fuzz_fields fuzz_split(const uint8_t *data, size_t size) {
  fuzz_fields fields = {0};
  for (size_t i = 0, at = 0; i < FUZZ_MAX_FIELDS; i++) {
    size_t length = at < size ? strnlen((const char *)data + at, size - at) : 0;
    fields.count += at < size;
    fields.text[i] = fuzz_copy(length ? data + at : NULL, length);
    at += length + 1;
  }
  return fields;
}

void fuzz_fields_free(fuzz_fields *fields) {
  for (size_t i = 0; i < FUZZ_MAX_FIELDS; i++) free(fields->text[i]);
}
