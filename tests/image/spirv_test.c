// SPIR-V from clang.
#include "support.h"

static void signatures_do_not_depend_on_optimisation(void **state) {
  (void)state;
  expect_kernels(read_one(bytes_load(MODULES "signatures-O0.spv")), SIGNATURES SHAPE);
  expect_kernels(read_one(bytes_load(MODULES "signatures-O2.spv")), SIGNATURES SHAPE);
}

static void the_other_byte_order_is_turned_round(void **state) {
  (void)state;
  bytes module = bytes_load(MODULES "signatures-O2.spv");
  bytes swapped = bytes_copy(module.data, module.size);
  for (size_t i = 0; i < module.size; i++) swapped.data[i] = module.data[i ^ 3];
  const whr_fatbin *fatbin = read_all(swapped);
  assert_int_equal(fatbin->container_version, 0);
  expect_kernels(fatbin->variants, SIGNATURES SHAPE);
  assert_memory_equal(fatbin->variants->code, module.data, module.size);
  assert_int_equal(fatbin->variants->spirv_version, 0x00010400);
}

static void a_sycl_closure_is_one_value_that_holds_pointers(void **state) {
  (void)state;
  static const char *const paths[] = {MODULES "closure-O0.spv", MODULES "closure-O2.spv"};
  for (size_t i = 0; i < COUNT(paths); i++) {
    const whr_variant *variant = read_one(bytes_load(paths[i]));
    expect_kernels(variant, "_ZTS5scale(v24)");
    assert_true(variant->kernels[0].indirect);
  }
}

static void only_kernels_that_make_up_pointers_are_indirect(void **state) {
  (void)state;
  expect_indirect_by_name(read_one(bytes_load(MODULES "pointers-O0.spv")), 12);
  expect_indirect_by_name(read_one(bytes_load(MODULES "pointers-O2.spv")), 12);
  expect_indirect_by_name(read_one(bytes_load(MODULES "signatures-O0.spv")), 6);
}

static void a_module_needs_only_the_features_that_it_uses(void **state) {
  (void)state;
  static const struct {
    const char *path, *kernels;
    uint64_t features;
  } cases[] = {
      {MODULES "FP16.spv", "k(p)", WHR_FEATURE_FP16},
      {MODULES "HALF_STORAGE.spv", "k(p p)", WHR_FEATURE_GENERIC_POINTERS},
      {MODULES "FP64.spv", "k(p)", WHR_FEATURE_FP64},
      {MODULES "ATOMIC64.spv", "k(p)", WHR_FEATURE_ATOMIC64},
      {MODULES "SUB_GROUPS.spv", "k(p)/16", WHR_FEATURE_SUB_GROUPS},
      {MODULES "WORK_GROUPS.spv", "k(p)", 0},
      {MODULES "GENERIC.spv", "k(p)", WHR_FEATURE_GENERIC_POINTERS},
      {MODULES "TEXTURES.spv", "k(p o o)", WHR_FEATURE_TEXTURES},
      {MODULES "LIBRARY.spv", "", 0},
      {MODULES "EMPTY.spv", "", 0},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    const whr_variant *variant = read_one(bytes_load(cases[i].path));
    expect_kernels(variant, cases[i].kernels);
    assert_int_equal(variant->features, cases[i].features);
  }
}

static void a_32_bit_module_is_unsupported(void **state) {
  (void)state;
  expect_refusal(bytes_load(MODULES "signatures-32.spv"), WHR_ERROR_UNSUPPORTED, "32-bit");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(signatures_do_not_depend_on_optimisation),
      cmocka_unit_test(the_other_byte_order_is_turned_round),
      cmocka_unit_test(a_sycl_closure_is_one_value_that_holds_pointers),
      cmocka_unit_test(only_kernels_that_make_up_pointers_are_indirect),
      cmocka_unit_test(a_module_needs_only_the_features_that_it_uses),
      cmocka_unit_test(a_32_bit_module_is_unsupported),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
