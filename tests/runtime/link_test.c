// Linking, constants and unloading on real drivers, where the results show which code ran.
#include "runtime/bundles.h"

static whr_kernel *own(whr_image *image, const char *name) { return kept(new_kernel(image, name)); }

DEFINE_TEST(imports_come_from_registered_images_transitively) {
  whr_image *top = PART("top", .kernel = "k", .imports = "middle", .value = 1);
  FAILS(launch_part(&here, own(top, "k"), 0), LINK, "'middle'", "'top'");
  PART("in between", .exports = "middle", .imports = "bottom", .value = 20);
  FAILS(launch_part(&here, own(top, "k"), 0), LINK, "'bottom'", "'in between'");
  assert_int_equal(cache_of(&here).builds, 0);
  PART("last", .exports = "bottom", .value = 300);
  PART("unused", .exports = "other", .imports = "nowhere");
  assert_int_equal(run_part(own(top, "k"), 0), 321);
  assert_int_equal(cache_of(&here).builds, 1);
}

DEFINE_TEST(three_images_make_one_program_and_keep_their_own_metadata) {
  whr_image *a = PART("a", .kernel = "in_a", .imports = "b", .value = 1);
  whr_image *b =
      PART("b", .kernel = "in_b", .exports = "b", .imports = "c", .value = 20, .more_args = 1);
  whr_image *c = PART("c", .kernel = "in_c", .exports = "c", .value = 300, .more_args = 2);
  // The link must find them among its inputs.
  whr_image_unregister(b);
  whr_image_unregister(c);
  whr_bundle **all = kept_bundle();
  OK(whr_bundle_link(BUNDLES(compiled(INPUT(c)), compiled(INPUT(a)), compiled(INPUT(b))), NULL,
                     all));
  assert_int_equal(run_part(kernel_in(*all, "in_a"), 0), 321);
  assert_int_equal(run_part(kernel_in(*all, "in_b"), 1), 320);
  assert_int_equal(run_part(kernel_in(*all, "in_c"), 2), 300);
  FAILS(launch_part(&here, kernel_in(*all, "in_c"), 1), INVALID_ARGUMENT, "of 'c'", "takes 3");
  assert_int_equal(cache_of(&here).builds, 1);
  assert_int_equal(cache_of(&here).programs, 1);
}

// Of the `cl_kernel` that a bundle's kernel gives.
static uint32_t count_native_args(whr_kernel *kernel) {
  enum { NUM_ARGS = 0x1191 };
  int (*get_info)(void *, uint32_t, size_t, void *, size_t *) =
      dlsym(dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_NOLOAD), "clGetKernelInfo");
  void *handle;
  uint32_t count = 0;
  OK(whr_kernel_get_native(kernel, NULL, 0, &handle));
  assert_int_equal(get_info(handle, NUM_ARGS, sizeof count, &count, NULL), 0);
  return count;
}

DEFINE_TEST(kernels_of_one_name_in_one_program_each_run_their_own_code) {
  whr_image *a = PART("a", .kernel = "k", .imports = "b", .value = 1);
  whr_image *b =
      PART("b", .kernel = "k", .exports = "b", .imports = "c", .value = 20, .more_args = 1);
  whr_image *c = PART("c", .kernel = "k", .exports = "c", .value = 300);
  whr_bundle *all = built(INPUT(a, b, c));
  whr_kernel *in_bundle[3], *origins[] = {own(a, "k"), own(b, "k"), own(c, "k")};
  FAILS(whr_bundle_get_kernel(all, "k", in_bundle), AMBIGUOUS_KERNEL, "'a'", "'b'", "'c'");
  for (size_t i = 0; i < 3; i++) OK(whr_bundle_get_kernel_of(all, origins[i], &in_bundle[i]));
  assert_int_equal(run_part(kept(in_bundle[0]), 0), 321);
  assert_int_equal(run_part(kept(in_bundle[1]), 1), 320);
  assert_int_equal(run_part(kept(in_bundle[2]), 0), 300);
  for (size_t i = 0; i < 3 && strcmp(info_of(here.device).backend, "opencl") == 0; i++)
    assert_int_equal(count_native_args(in_bundle[i]), 1 + (i == 1));
  // A plain launch links the same three, so it is the same program.
  assert_int_equal(run_part(origins[0], 0), 321);
  assert_int_equal(cache_of(&here).builds, 1);
}

DEFINE_TEST(different_strong_definitions_are_an_error_and_equal_ones_merge) {
  whr_kernel *kernel = own(PART("user", .kernel = "k", .imports = "f", .value = 1), "k");
  whr_image *one = PART("one", .exports = "f", .value = 20);
  whr_image *other = PART("other", .exports = "f", .value = 30);
  FAILS(launch_part(&here, kernel, 0), LINK, "'f'", "'one'", "'other'");
  FAILS(whr_bundle_build(INPUT(one, other), NULL, kept_bundle()), LINK, "'f'", "'one'", "'other'");
  whr_image_unregister(other);
  PART("twin", .kernel = "more", .exports = "f", .value = 20, .more_args = 2);
  PART("inline", .exports = "f", .value = 40, .weak = true);
  assert_int_equal(run_part(kernel, 0), 21);
}

DEFINE_TEST(inline_duplicates_merge) {
  whr_image *a =
      PART("a", .kernel = "in_a", .exports = "f", .imports = "g", .value = 1, .weak = true);
  whr_image *b =
      PART("b", .kernel = "in_b", .exports = "f", .imports = "g", .value = 1, .weak = true);
  whr_image *user = PART("user", .kernel = "k", .imports = "f", .value = 300);
  whr_bundle *all = built(INPUT(a, b, user, PART("g", .exports = "g", .value = 20)));
  assert_int_equal(run_part(kernel_in(all, "in_a"), 0), 21);
  assert_int_equal(run_part(kernel_in(all, "in_b"), 0), 21);
  assert_int_equal(run_part(kernel_in(all, "k"), 0), 321);
  assert_int_equal(cache_of(&here).builds, 1);
}

DEFINE_TEST(unloading_a_library_relinks_its_users_and_spares_its_bundles) {
  whr_image *user = PART("user", .kernel = "k", .imports = "f", .value = 1);
  whr_kernel *plain = own(user, "k");
  whr_image *library = new_part("old", (test_part){.exports = "f", .value = 20});
  whr_kernel *held = kernel_in(built(INPUT(user)), "k");
  OK(launch_part(&here, plain, 0));
  whr_image_release(library);
  assert_int_equal(cache_of(&here).programs, 0);
  assert_int_equal(read_slot(&here, 0), 21);
  FAILS(launch_part(&here, plain, 0), LINK, "'f'");

  PART("new", .exports = "f", .value = 300);
  assert_int_equal(run_part(plain, 0), 301);
  assert_int_equal(run_part(held, 0), 21);
  assert_int_equal(cache_of(&here).builds, 2);
}

DEFINE_TEST(images_that_come_and_go_never_lend_each_other_code_or_arguments) {
  for (uint32_t round = 0; round < 4; round++) {
    whr_image *image =
        PART("visitor", .kernel = "k", .imports = "f", .value = round, .more_args = round % 2);
    PART("its helper", .exports = "f", .value = 10 * round);
    whr_kernel *kernel = kernel_in(built(INPUT(image)), "k");
    whr_image_unregister(image);
    assert_int_equal(cache_of(&here).programs, 0);
    FAILS(launch_part(&here, kernel, !(round % 2)), INVALID_ARGUMENT, "takes");
    OK(launch_part(&here, kernel, round % 2));
    release_kept();
    assert_int_equal(cache_of(&here).programs, 0);
    assert_int_equal(read_slot(&here, 0), 11 * round);
  }
  assert_int_equal(cache_of(&here).builds, 4);
}

static whr_kernel *specialized(whr_kernel *kernel, const whr_constant *constant) {
  whr_kernel *made;
  OK(whr_kernel_specialize(kernel, 1, constant, &made));
  return kept(made);
}

DEFINE_TEST(constants_reach_imported_code_unless_they_name_an_image) {
  whr_image *user = PART("user", .kernel = "k", .imports = "f", .value = 1, .specialized = true);
  PART("library", .exports = "f", .value = 2, .specialized = true);
  whr_kernel *kernel = own(user, "k");
  whr_kernel *both = specialized(kernel, CONSTANT(uint32_t, 100, .name = TEST_PART_SPEC_NAME));
  whr_kernel *one =
      specialized(kernel, CONSTANT(uint32_t, 100, .id = TEST_PART_SPEC_ID, .image = user));
  assert_int_equal(run_part(both, 0), 203);
  assert_int_equal(run_part(one, 0), 103);
  assert_int_equal(run_part(both, 0), 203);
  assert_int_equal(cache_of(&here).builds, 2);
}

DEFINE_TEST(composite_constant_is_set_whole_and_by_its_scalars) {
  size_t size;
  void *code = test_composite(&size);
  whr_bundle *input = INPUT(kept_image(new_image(code, size, "composite")));
  free(code);
  test_shape shape = {0}, wanted = {200, {6, 7}, 1ULL << 40};
  whr_constant whole = {sizeof whole, "shape", .data = &wanted, .size = sizeof wanted};
  bool used = false;
  OK(whr_bundle_get_constant(input, &whole, &shape, &used));
  assert_true(used && shape.small == 1 && shape.pair[0] == 2 && shape.pair[1] == 3 &&
              shape.large == 4);

  OK(whr_bundle_set_constant(input, &whole));
  OK(whr_bundle_set_constant(input, CONSTANT(uint32_t, 70, .id = 22)));
  OK(launch_part(&here, kernel_in(built(input), "composite"), 0));
  read_memory(&here, &shape, here.slots, sizeof shape);
  assert_true(shape.small == 200 && shape.pair[0] == 6 && shape.pair[1] == 70);
  assert_int_equal(shape.large, wanted.large);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      BUNDLE_TEST(imports_come_from_registered_images_transitively),
      BUNDLE_TEST(three_images_make_one_program_and_keep_their_own_metadata),
      BUNDLE_TEST(kernels_of_one_name_in_one_program_each_run_their_own_code),
      BUNDLE_TEST(different_strong_definitions_are_an_error_and_equal_ones_merge),
      BUNDLE_TEST(inline_duplicates_merge),
      BUNDLE_TEST(unloading_a_library_relinks_its_users_and_spares_its_bundles),
      BUNDLE_TEST(images_that_come_and_go_never_lend_each_other_code_or_arguments),
      BUNDLE_TEST(constants_reach_imported_code_unless_they_name_an_image),
  };
  const struct CMUnitTest spirv_tests[] = {
      BUNDLE_TEST(composite_constant_is_set_whole_and_by_its_scalars),
  };
  int failed = cmocka_run_group_tests(tests, NULL, NULL);
  if (info_of(device_at(0)).formats & WHR_FORMAT_SPIRV)
    return failed + cmocka_run_group_tests(spirv_tests, NULL, NULL);
  print_message("The device takes no SPIR-V, so SPIR-V's own composites were not tested.\n");
  return failed;
}
