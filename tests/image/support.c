#include "support.h"

#include "base/error.h"
#include "base/file.h"

#include <endian.h>

typedef struct kept {
  struct kept *next;
  void *memory;
  whr_fatbin fatbin;
} kept;

static kept *all_kept;

__attribute__((destructor)) static void free_kept(void) {
  while (all_kept) {
    kept *one = all_kept;
    all_kept = one->next;
    whr_fatbin_free(&one->fatbin);
    free(one->memory);
    free(one);
  }
}

static void *checked(void *memory) {
  if (!memory) abort();
  return memory;
}

static kept *keep(void *memory) {
  kept *one = checked(malloc(sizeof *one));
  *one = (kept){.next = all_kept, .memory = memory};
  return all_kept = one;
}

static bytes zeros(size_t size) {
  return (bytes){keep(checked(calloc(size ? size : 1, 1)))->memory, size};
}

bytes bytes_copy(const void *data, size_t size) {
  bytes copy = zeros(size);
  memcpy(copy.data, data, size);
  return copy;
}

bytes bytes_join(bytes first, size_t padding, bytes second) {
  bytes both = zeros(first.size + padding + second.size);
  memcpy(both.data, first.data, first.size);
  memcpy(both.data + first.size + padding, second.data, second.size);
  return both;
}

bytes bytes_load(const char *path) {
  void *data;
  size_t size;
  if (whr_file_read(path, &data, &size) != WHR_OK) fail_msg("%s", whr_error_message());
  return bytes_copy(keep(data)->memory, size);
}

void bytes_put(bytes to, size_t offset, size_t width, uint64_t value) {
  assert_true(offset + width <= to.size);
  value = htole64(value);
  memcpy(to.data + offset, &value, width);
}

bytes bytes_repeat(const char *before, const char *format, size_t count, const char *after) {
  char *text;
  size_t size;
  FILE *out = checked(open_memstream(&text, &size));
  (void)fputs(before, out);
  for (size_t i = 0; i < count; i++) (void)fprintf(out, format, i, i + 1);
  (void)fputs(after, out);
  assert_int_equal(fclose(out), 0);
  return (bytes){keep(text)->memory, size};
}

whr_pack_item item_of(whr_format format, bytes code, const char *unit) {
  return (whr_pack_item){.format = format, .code = code.data, .size = code.size, .unit = unit};
}

bytes pack(size_t count, const whr_pack_item *items) {
  void *data;
  size_t size;
  if (whr_fatbin_write(count, items, &data, &size) != WHR_OK) fail_msg("%s", whr_error_message());
  return (bytes){keep(data)->memory, size};
}

bytes pack_text(whr_format format, const char *text) {
  return PACK(item_of(format, bytes_copy(text, strlen(text)), NULL));
}

bytes pack_v2(size_t count, uint16_t kind, bytes code, const char *key, const char *value) {
  size_t table = 32 + 40 * count, key_at = table + 24, value_at = key_at + strlen(key) + 1;
  size_t code_at = value_at + strlen(value); // in v2 a value needs no NUL
  bytes blob = bytes_join(zeros(code_at), 0, code);
  bytes_put(blob, 0, 8, 0x2AD10FF10);
  bytes_put(blob, 8, 8, blob.size);
  bytes_put(blob, 16, 8, 32);
  bytes_put(blob, 24, 8, count);
  for (size_t i = 0; i < count; i++) {
    const uint64_t fields[] = {kind, table, 1, code_at, code.size};
    for (size_t f = 0; f < COUNT(fields); f++) bytes_put(blob, 32 + 40 * i + 8 * f, 8, fields[f]);
  }
  bytes_put(blob, table, 8, key_at);
  bytes_put(blob, table + 8, 8, value_at);
  bytes_put(blob, table + 16, 8, strlen(value));
  memcpy(blob.data + key_at, key, value_at - key_at);
  memcpy(blob.data + value_at, value, code_at - value_at);
  return blob;
}

whr_status try_read(const void *data, size_t size) {
  void *copy = memcpy(checked(malloc(size ? size : 1)), data, size);
  whr_fatbin fatbin;
  whr_status status = whr_fatbin_read(copy, size, &fatbin);
  free(copy);
  assert_int_equal(fatbin.variant_count != 0, status == WHR_OK);
  if (status == WHR_OK)
    whr_fatbin_free(&fatbin);
  else
    assert_true(*whr_error_message());
  return status;
}

const whr_fatbin *read_all(bytes input) {
  whr_fatbin *fatbin = &keep(NULL)->fatbin;
  if (whr_fatbin_read(input.data, input.size, fatbin) != WHR_OK)
    fail_msg("%s", whr_error_message());
  return fatbin;
}

const whr_variant *read_one(bytes input) {
  const whr_fatbin *fatbin = read_all(input);
  assert_int_equal(fatbin->variant_count, 1);
  return fatbin->variants;
}

void expect_refusal(bytes input, whr_status status, const char *part_of_message) {
  whr_status actual = try_read(input.data, input.size);
  if (actual != status || !strstr(whr_error_message(), part_of_message))
    fail_msg("expected '%s', got %s: %s", part_of_message, whr_status_name(actual),
             actual == WHR_OK ? "" : whr_error_message());
}

static void describe(FILE *out, const whr_signature *kernel) {
  (void)fprintf(out, "%s(", kernel->name);
  for (size_t i = 0; i < kernel->param_count; i++) {
    whr_param param = kernel->params[i];
    (void)fprintf(out, "%s%c", i ? " " : "",
                  param.kind == WHR_PARAM_OPAQUE ? 'o' : "?vpl"[param.kind]);
    if (param.size) (void)fprintf(out, "%u", param.size);
  }
  (void)fputs(kernel->count_unknown ? " ...)" : ")", out);
  const size_t *local = kernel->required_local;
  if (local[0] || local[1] || local[2])
    (void)fprintf(out, "[%zu %zu %zu]", local[0], local[1], local[2]);
  if (kernel->required_sub_group) (void)fprintf(out, "/%u", kernel->required_sub_group);
}

void expect_kernels(const whr_variant *variant, const char *expected) {
  char *text;
  size_t size;
  FILE *out = checked(open_memstream(&text, &size));
  for (size_t i = 0; i < variant->kernel_count; i++) {
    if (i) (void)fputc(' ', out);
    describe(out, &variant->kernels[i]);
  }
  assert_int_equal(fclose(out), 0);
  assert_string_equal(keep(text)->memory, expected);
}

void expect_indirect_by_name(const whr_variant *variant, size_t kernel_count) {
  assert_int_equal(variant->kernel_count, kernel_count);
  for (size_t i = 0; i < kernel_count; i++) {
    const whr_signature *kernel = &variant->kernels[i];
    if (kernel->indirect != (strncmp(kernel->name, "indirect", 8) == 0))
      fail_msg("%s is misjudged", kernel->name);
  }
}
