#include "cubin.h"
#include "support.h"

static whr_pack_item native(const cubin *file, size_t size) {
  return item_of(WHR_FORMAT_NATIVE, bytes_copy(file, size), "u");
}

static void a_cubin_has_its_own_table_of_kernels(void **state) {
  (void)state;
  cubin file = make_cubin();
  const whr_variant *variant = read_one(PACK(native(&file, sizeof file)));
  expect_kernels(variant, "scale(?8 v4 v5000)[32 2 1]");
  assert_string_equal(variant->arch, "sm_90");
  assert_true(variant->kernels[0].indirect);
  assert_true(variant->ignores_offset);

  file.header.e_ident[EI_ABIVERSION] = 7;
  file.header.e_flags = 75 << 16 | 5 << 8 | 75;
  assert_string_equal(read_one(PACK(native(&file, sizeof file)))->arch, "sm_75");
}

static void a_cubin_takes_what_it_can_from_its_ptx(void **state) {
  (void)state;
  cubin file = make_cubin();
  whr_pack_item ptx = item_of(WHR_FORMAT_PTX, bytes_load(MODULES "signatures-nvcl.ptx"), "u");
  const whr_variant *variant = read_all(PACK(native(&file, sizeof file), ptx))->variants;
  expect_kernels(variant, SIGNATURES);
  assert_false(variant->ignores_offset);
  expect_refusal(PACK(native(&file, sizeof file - 1), ptx), WHR_ERROR_INVALID_IMAGE, "cut short");
}

static void other_native_code_needs_a_sibling(void **state) {
  (void)state;
  expect_refusal(pack_text(WHR_FORMAT_NATIVE, "a driver's binary"), WHR_ERROR_INVALID_IMAGE,
                 "native: its kernels are unknown");
}

static void a_damaged_cubin_is_read_or_refused(void **state) {
  (void)state;
  cubin file = make_cubin();
  size_t refused = 0;
  for (size_t i = 0; i < sizeof file; i++) {
    bytes cut = PACK(native(&file, i ? i : 1));
    assert_int_equal(try_read(cut.data, cut.size), WHR_ERROR_INVALID_IMAGE);

    ((unsigned char *)&file)[i] ^= 0xFF;
    bytes flipped = PACK(native(&file, sizeof file));
    ((unsigned char *)&file)[i] ^= 0xFF;
    refused += try_read(flipped.data, flipped.size) == WHR_ERROR_INVALID_IMAGE;
  }
  assert_in_range(refused, 50, sizeof file - 1);
}

static void a_kernel_of_a_cubin_needs_a_name_and_a_whole_group_size(void **state) {
  (void)state;
  cubin file = make_cubin();
  file.required_size[2] = 0;
  expect_refusal(PACK(native(&file, sizeof file)), WHR_ERROR_INVALID_IMAGE, "size has a zero");
  file = make_cubin();
  file.symbols[1].st_name = 0;
  expect_refusal(PACK(native(&file, sizeof file)), WHR_ERROR_INVALID_IMAGE, "has no name");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_kernel_of_a_cubin_needs_a_name_and_a_whole_group_size),
      cmocka_unit_test(a_cubin_has_its_own_table_of_kernels),
      cmocka_unit_test(a_cubin_takes_what_it_can_from_its_ptx),
      cmocka_unit_test(other_native_code_needs_a_sibling),
      cmocka_unit_test(a_damaged_cubin_is_read_or_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
