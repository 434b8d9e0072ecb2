#include "support.h"

static whr_pack_item spirv(const char *path, const char *unit) {
  return item_of(WHR_FORMAT_SPIRV, bytes_load(path), unit);
}

static whr_pack_item text(whr_format format, const char *code, const char *unit) {
  return item_of(format, bytes_copy(code, strlen(code)), unit);
}

static whr_pack_item source(const char *unit) {
  return text(WHR_FORMAT_OPENCL_C, "kernel void scanned(int n) {}", unit);
}

static whr_pack_item ptx(const char *unit) {
  return text(WHR_FORMAT_PTX,
              ".version 7.0 .target sm_70 .address_size 64 .entry k(.param .u64 p) {} "
              ".entry extra() {} .entry shaped(.param .u64 p) {}",
              unit);
}

static void source_and_native_code_take_after_spirv_before_ptx(void **state) {
  (void)state;
  const whr_variant *variants = read_all(PACK(source("u"), text(WHR_FORMAT_NATIVE, "binary", "u"),
                                              ptx("u"), spirv(MODULES "SUB_GROUPS.spv", "u")))
                                    ->variants;
  for (size_t i = 0; i < 2; i++) {
    expect_kernels(&variants[i], "k(p)/16");
    assert_int_equal(variants[i].features, WHR_FEATURE_SUB_GROUPS);
    assert_false(variants[i].kernels[0].indirect);
  }
}

static void ptx_serves_where_there_is_no_spirv(void **state) {
  (void)state;
  const whr_variant *variant = read_all(PACK(source("u"), ptx("u")))->variants;
  expect_kernels(variant, "k(?8) extra() shaped(?8)");
  assert_true(variant->kernels[0].indirect);
}

static void ptx_learns_what_it_cannot_say_by_kernel_name(void **state) {
  (void)state;
  const whr_variant *variant = read_all(PACK(ptx("u"), spirv(MODULES "FP64.spv", "u"),
                                             spirv(MODULES "signatures-O2.spv", "u")))
                                   ->variants;
  expect_kernels(variant, "k(?8) extra() shaped(?8)" SHAPE);
  assert_false(variant->kernels[0].indirect);
  assert_true(variant->kernels[1].indirect);
}

static void only_variants_of_one_named_unit_are_siblings(void **state) {
  (void)state;
  const whr_variant *variants =
      read_all(PACK(source(NULL), source("other"), ptx(NULL), spirv(MODULES "FP64.spv", NULL),
                    spirv(MODULES "FP64.spv", "u")))
          ->variants;
  expect_kernels(&variants[0], "scanned(v4)");
  expect_kernels(&variants[1], "scanned(v4)");
  assert_int_equal(variants[1].features, 0);
  assert_true(variants[2].kernels[0].indirect);
}

static void a_unit_may_be_split_over_modules(void **state) {
  (void)state;
  const whr_variant *variant =
      read_all(PACK(source("u"), spirv(MODULES "FP16.spv", "u"), spirv(MODULES "FP64.spv", "u"),
                    spirv(MODULES "closure-O2.spv", "u")))
          ->variants;
  expect_kernels(variant, "k(p) _ZTS5scale(v24)");
  // The closure's generic pointers are the compiler's choice, not a need of the source.
  assert_int_equal(variant->features, WHR_FEATURE_FP16 | WHR_FEATURE_FP64);
  assert_true(variant->kernels[1].indirect);
}

static void many_small_variants_cannot_each_copy_a_large_table(void **state) {
  (void)state;
  bytes large = bytes_repeat(".version 7.0 .target sm_70 .address_size 64",
                             ".entry k%1$04000zu() {}", 100, "");
  bytes small = pack_v2(1000, 1, bytes_copy("\177ELF", 4), "wherry.unit", "u");
  expect_refusal(bytes_join(small, 0, PACK(item_of(WHR_FORMAT_PTX, large, "u"))),
                 WHR_ERROR_INVALID_IMAGE, "many times its size");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(source_and_native_code_take_after_spirv_before_ptx),
      cmocka_unit_test(ptx_serves_where_there_is_no_spirv),
      cmocka_unit_test(ptx_learns_what_it_cannot_say_by_kernel_name),
      cmocka_unit_test(only_variants_of_one_named_unit_are_siblings),
      cmocka_unit_test(a_unit_may_be_split_over_modules),
      cmocka_unit_test(many_small_variants_cannot_each_copy_a_large_table),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
