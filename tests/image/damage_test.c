// Cut and corrupted inputs, and a host without memory. The sanitizers see the rest.
#include "support.h"

#include "image/symbols.h"

static size_t allocations_left = SIZE_MAX; // one fails when this is 0

#define FAILING(type, name, params, args)                                                          \
  type __real_##name params;                                                                       \
  type __wrap_##name params { return allocations_left-- ? __real_##name args : NULL; }

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and parameter lists
FAILING(void *, malloc, (size_t size), (size))
FAILING(void *, calloc, (size_t count, size_t size), (count, size))
FAILING(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size))
FAILING(char *, strdup, (const char *text), (text))
FAILING(char *, strndup, (const char *text, size_t size), (text, size))
// NOLINTEND(bugprone-macro-parentheses)

static const char macro_source[] = "#ifdef cl_khr_fp64\n#define T double\n#else\n#define T float\n"
                                   "#endif\n#define K(n, ...) kernel void k_##n(__VA_ARGS__) {}\n"
                                   "typedef struct { T a[2 * 3]; } S;\nK(a, global T *p, S s)\n";

static bytes small_fatbin(void) {
  static const char ptx[] = ".version 7.0 .target sm_70 .address_size 64 .entry k(.param .u64 p){}";
  bytes source = bytes_copy(macro_source, strlen(macro_source));
  return PACK(item_of(WHR_FORMAT_SPIRV, bytes_load(MODULES "FP64.spv"), "u"),
              item_of(WHR_FORMAT_PTX, bytes_copy(ptx, strlen(ptx)), "u"),
              {.format = WHR_FORMAT_OPENCL_C, "kernel", 6, NULL, NULL, "u", "-DA"},
              item_of(WHR_FORMAT_OPENCL_C, source, "alone"));
}

static void expect_every_cut_refused(bytes whole) {
  assert_int_equal(try_read(whole.data, whole.size), WHR_OK);
  for (size_t size = 0; size < whole.size; size++)
    if (try_read(whole.data, size) != WHR_ERROR_INVALID_IMAGE)
      fail_msg("%zu of %zu bytes were not refused", size, whole.size);
}

static void every_cut_of_a_spirv_module_is_refused(void **state) {
  (void)state;
  static const char *const paths[] = {MODULES "signatures-O2.spv", MODULES "pointers-O2.spv",
                                      MODULES "closure-O0.spv", MODULES "LIBRARY.spv"};
  for (size_t i = 0; i < COUNT(paths); i++) expect_every_cut_refused(bytes_load(paths[i]));
}

static void every_cut_of_a_fat_binary_is_refused_even_between_blobs(void **state) {
  (void)state;
  expect_every_cut_refused(small_fatbin());
  expect_every_cut_refused(pack_v2(2, 0, bytes_load(MODULES "FP64.spv"), "arch", "x"));
}

static void ptx_is_accepted_only_if_cut_between_statements(void **state) {
  (void)state;
  bytes ptx = bytes_load(MODULES "signatures-nvcl.ptx");
  const char *text = (char *)bytes_join(ptx, 1, (bytes){ptx.data, 0}).data;
  size_t cuts = 0;
  for (const char *entry = text; (entry = strstr(entry + 1, ".entry"));) {
    for (const char *end = entry + 1, *last = strstr(entry, "\n}") + 1; end <= last;
         end++, cuts++) {
      bytes cut = PACK(item_of(WHR_FORMAT_PTX, (bytes){ptx.data, (size_t)(end - text)}, NULL));
      assert_int_equal(try_read(cut.data, cut.size), WHR_ERROR_INVALID_IMAGE);
    }
  }
  assert_true(cuts > 1000);
}

static bool same_variants(const whr_fatbin *a, const whr_fatbin *b) {
  bool same = a->variant_count == b->variant_count;
  for (size_t i = 0; same && i < a->variant_count; i++) {
    const whr_variant *x = &a->variants[i], *y = &b->variants[i];
    same = x->format == y->format && x->size == y->size && !memcmp(x->code, y->code, x->size) &&
           !strcmp(x->triple, y->triple) && !strcmp(x->arch, y->arch) &&
           !strcmp(x->unit, y->unit) && !strcmp(x->options, y->options);
  }
  return same;
}

static void no_flipped_bit_changes_what_our_fat_binary_says(void **state) {
  (void)state;
  bytes input = small_fatbin();
  const whr_fatbin *original = read_all(input);
  for (size_t bit = 0; bit < 8 * input.size; bit++) {
    whr_fatbin flipped;
    input.data[bit / 8] ^= 1U << (bit % 8);
    whr_status status = whr_fatbin_read(input.data, input.size, &flipped);
    input.data[bit / 8] ^= 1U << (bit % 8);
    if (status != WHR_ERROR_INVALID_IMAGE && !same_variants(original, &flipped))
      fail_msg("bit %zu of byte %zu went unnoticed", bit % 8, bit / 8);
    whr_fatbin_free(&flipped);
  }
}

static size_t random_below(size_t limit) {
  static uint64_t seed = 1;
  seed = seed * 6364136223846793005U + 1442695040888963407U;
  return (size_t)(seed >> 33) % limit;
}

// What is accepted goes on to the linker.
static void prepare_to_link(bytes input, size_t round) {
  whr_fatbin fatbin;
  assert_int_equal(whr_fatbin_read(input.data, input.size, &fatbin), WHR_OK);
  const whr_variant *variant = fatbin.variants;
  bool chosen[256] = {0};
  assert_true(variant->symbol_count <= COUNT(chosen));
  if (variant->symbol_count) {
    size_t index = round % variant->symbol_count, size;
    chosen[index] = true;
    char *code;
    const whr_symbol *symbol = &variant->symbols[index];
    assert_int_equal(whr_symbols_digest(variant, 1, &symbol, &(whr_digest){0}), WHR_OK);
    assert_int_equal(whr_symbols_rename(variant, variant->code, chosen, "_2", &code, &size),
                     WHR_OK);
    free(code);
    if (variant->format == WHR_FORMAT_PTX) {
      assert_int_equal(
          whr_ptx_merge(1, &(whr_ptx_text){variant->code, variant->size}, &code, &size), WHR_OK);
      free(code);
    }
  }
  whr_fatbin_free(&fatbin);
}

static void corrupted_code_is_read_or_refused(void **state) {
  (void)state;
  const struct {
    const char *format;
    bytes code;
  } inputs[] = {{"spirv", bytes_load(MODULES "signatures-O2.spv")},
                {"spirv", bytes_load(MODULES "pointers-O0.spv")},
                {"ptx", bytes_load(MODULES "signatures-cuda.ptx")},
                {"opencl-c", bytes_load(KERNELS "signatures.cl")},
                {"opencl-c", bytes_copy(macro_source, strlen(macro_source))}};
  for (size_t i = 0; i < COUNT(inputs); i++) {
    bytes good = pack_v2(1, 0, inputs[i].code, "wherry.format", inputs[i].format);
    bytes bad = bytes_copy(good.data, good.size);
    size_t accepted = 0, rounds = 1000;
    for (size_t round = 0; round < rounds; round++) {
      memcpy(bad.data, good.data, good.size);
      for (size_t n = 0; n <= round % 4; n++)
        bad.data[random_below(bad.size)] =
            round % 2 ? good.data[random_below(good.size)] : (unsigned char)random_below(256);
      whr_status status = try_read(bad.data, bad.size);
      assert_true(status == WHR_OK || status == WHR_ERROR_INVALID_IMAGE ||
                  status == WHR_ERROR_UNSUPPORTED);
      accepted += status == WHR_OK;
      if (status == WHR_OK) prepare_to_link(bad, round);
    }
    assert_in_range(accepted, 1, rounds - 1);
  }
}

static void each_allocation_can_fail(void **state) {
  (void)state;
  bytes input = small_fatbin();
  size_t failures = 0;
  for (;; failures++) {
    whr_fatbin fatbin;
    allocations_left = failures;
    whr_status status = whr_fatbin_read(input.data, input.size, &fatbin);
    bool one_failed = allocations_left > failures;
    allocations_left = SIZE_MAX;
    assert_int_equal(status, one_failed ? WHR_ERROR_OUT_OF_HOST_MEMORY : WHR_OK);
    if (one_failed) continue;
    whr_fatbin_free(&fatbin);
    break;
  }
  assert_true(failures > 50);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_cut_of_a_spirv_module_is_refused),
      cmocka_unit_test(every_cut_of_a_fat_binary_is_refused_even_between_blobs),
      cmocka_unit_test(ptx_is_accepted_only_if_cut_between_statements),
      cmocka_unit_test(no_flipped_bit_changes_what_our_fat_binary_says),
      cmocka_unit_test(corrupted_code_is_read_or_refused),
      cmocka_unit_test(each_allocation_can_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
