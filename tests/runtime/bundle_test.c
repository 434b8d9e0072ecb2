// Bundles and specialized kernels against the cache, on the mock.
#include "runtime/bundles.h"

static whr_image *stamp_image(unsigned stamp) {
  whr_kernel *kernel = new_stamped(stamp, false, "stamp");
  whr_kernel_info info = {.struct_size = sizeof info};
  OK(whr_kernel_get_info(kernel, &info));
  return kept_image(info.image); // with the kernel's reference
}

static whr_bundle *built_for(whr_bundle *input, whr_device *device) {
  whr_bundle **made = kept_bundle();
  OK(whr_bundle_build(input, &(whr_build_desc){sizeof(whr_build_desc), 1, &device, 0, 0, 0, 0},
                      made));
  return *made;
}

DEFINE_TEST(only_the_last_step_builds_and_plain_launches_share_its_programs) {
  whr_image *image = stamp_image(7);
  whr_bundle *object = compiled(INPUT(image)), **linked = kept_bundle();
  assert_int_equal(bundle_info(object).state, WHR_BUNDLE_OBJECT);
  assert_int_equal(bundle_info(object).kernel_count, 2);
  assert_int_equal(mock->calls(MOCK_PROGRAM_BUILD), 0);
  OK(whr_bundle_link(1, &object, NULL, linked));
  assert_int_equal(cache_of(&here).programs, 1);
  OK(launch_stamp(&here, kernel_in(*linked, "stamp"), 0));
  OK(launch_stamp(&here, kept(new_kernel(image, "stamp_add")), 0));
  assert_int_equal(read_slot(&here, 0), 14);
  assert_int_equal(mock->calls(MOCK_PROGRAM_BUILD), 1);
}

DEFINE_TEST(bundles_count_towards_the_limits_and_outlive_eviction_without_a_build) {
  limit_cache(&here, 2, 0);
  whr_kernel *kernels[5];
  for (unsigned i = 0; i < COUNT(kernels); i++)
    kernels[i] = kernel_in(built(INPUT(stamp_image(i))), "stamp");
  for (unsigned i = 0; i < 3 * COUNT(kernels); i++) {
    OK(launch_stamp(&here, kernels[i % COUNT(kernels)], 0));
    assert_int_equal(read_slot(&here, 0), i % COUNT(kernels));
  }
  assert_int_equal(cache_of(&here).peak_programs, 2);
  assert_int_equal(cache_of(&here).builds, COUNT(kernels));
  assert_int_equal(mock->calls(MOCK_PROGRAM_BUILD), COUNT(kernels));
  release_kept();
  assert_int_equal(mock->live(MOCK_PROGRAM), 0);
}

DEFINE_TEST(bundle_outlives_the_users_context_and_image) {
  station other = open_station(0, 1);
  whr_kernel *kernel = kernel_in(built(input_of(&other, IMAGES(stamp_image(3)))), "stamp");
  whr_kernel_retain(kernel);
  release_kept();
  OK(launch_stamp(&other, kernel, 0));
  FAILS(launch_stamp(&here, kernel, 0), INVALID_HANDLE, "another context");
  close_station(&other);
  assert_int_equal(mock->live(MOCK_CONTEXT), 2);
  whr_kernel_release(kernel);
  assert_int_equal(mock->live(MOCK_CONTEXT), 1);
}

DEFINE_TEST(join_unites_devices_and_link_takes_those_in_common) {
  station second = open_station(0, 2), first = kept_station(&second, device_at(0), 0);
  whr_bundle *input = input_of(&second, IMAGES(stamp_image(4)));
  whr_bundle *for_first = built_for(input, first.device), **both = kept_bundle();
  whr_kernel *kernel = kernel_in(for_first, "stamp");
  assert_true(whr_bundle_has_kernel(for_first, kernel, first.device));
  assert_false(whr_bundle_has_kernel(for_first, kernel, second.device));
  FAILS(launch_stamp(&second, kernel, 0), NO_VARIANT, "its bundle does not have it");

  OK(whr_bundle_join(BUNDLES(for_first, built_for(input, second.device), for_first), both));
  assert_int_equal(bundle_info(*both).device_count, 2);
  assert_int_equal(bundle_info(*both).kernel_count, 2);
  OK(launch_stamp(&first, kernel_in(*both, "stamp"), 0));
  OK(launch_stamp(&second, kernel_in(*both, "stamp"), 0));
  assert_int_equal(read_slot(&first, 0) + read_slot(&second, 0), 8);
  assert_int_equal(cache_of(&second).builds, 2);

  whr_bundle **objects[] = {kept_bundle(), kept_bundle()}, **linked = kept_bundle();
  whr_build_desc desc = {.struct_size = sizeof desc, 1, &first.device};
  OK(whr_bundle_compile(input, &desc, objects[0]));
  desc.devices = &second.device;
  OK(whr_bundle_compile(input, &desc, objects[1]));
  FAILS(whr_bundle_link(BUNDLES(*objects[0], *objects[1]), NULL, linked), INVALID_VALUE,
        "in common");
  FAILS(whr_bundle_link(1, objects[0], &desc, linked), INVALID_HANDLE,
        "not a device of the bundle");
  OK(whr_bundle_link(BUNDLES(*objects[0], compiled(input)), NULL, linked));
  assert_int_equal(bundle_info(*linked).device_count, 1);
  close_station(&second);
}

DEFINE_TEST(wrong_states_and_mixed_contexts_are_refused) {
  station other = open_station(0, 1);
  whr_bundle *input = INPUT(basic), *foreign = input_of(&other, IMAGES(basic));
  whr_bundle **source = kept_bundle(), *none = NULL;
  whr_kernel *kernel;
  OK(whr_bundle_create_from_source(here.context,
                                   &(whr_source_desc){.struct_size = sizeof(whr_source_desc),
                                                      WHR_LANGUAGE_OPENCL_C,
                                                      "kernel void k() {}"},
                                   source));
  FAILS(whr_bundle_join(BUNDLES(*source, *source), &none), INVALID_VALUE, "source bundles");
  FAILS(whr_bundle_join(BUNDLES(input, foreign), &none), INVALID_HANDLE, "different contexts");
  FAILS(whr_bundle_link(BUNDLES(compiled(input), compiled(foreign)), NULL, &none), INVALID_HANDLE,
        "different contexts");
  FAILS(whr_bundle_join(BUNDLES(input, compiled(input)), &none), INVALID_VALUE, "object state");
  FAILS(whr_bundle_join(0, NULL, &none), INVALID_VALUE, "no bundles");
  FAILS(whr_bundle_link(1, &input, NULL, &none), INVALID_VALUE, "cannot link", "input state");
  FAILS(whr_bundle_build(built(input), NULL, &none), INVALID_VALUE, "cannot build", "executable");
  FAILS(whr_bundle_compile((whr_bundle *)basic, NULL, &none), INVALID_HANDLE, "bundle", "image");
  FAILS(whr_bundle_get_kernel(input, "add", &kernel), INVALID_VALUE, "build it first");
  FAILS(whr_bundle_get_kernel(built(input), "ad", &kernel), NO_KERNEL, "'ad'", "'add'");
  FAILS(whr_bundle_set_constant(*source, CONSTANT(int, 1, .id = 1)), INVALID_VALUE, "source text");
  whr_build_desc desc = {sizeof desc, .option_count = 1, .options = (const char *[]){NULL}};
  FAILS(whr_bundle_build(input, &desc, &none), INVALID_VALUE, "option 0 is NULL");
  assert_null(none);
  close_station(&other);
}

DEFINE_TEST(options_are_part_of_the_key) {
  whr_bundle *input = INPUT(stamp_image(1));
  whr_build_desc desc = {sizeof desc, .option_count = 1,
                         .options = (const char *[]){"-cl-opt-disable"}};
  built(input);
  OK(whr_bundle_build(input, &desc, kept_bundle()));
  OK(whr_bundle_build(input, &desc, kept_bundle()));
  assert_int_equal(cache_of(&here).builds, 2);
  size_t count;
  OK(whr_context_evict_name(here.context, NULL, "no such kernel", &count));
  assert_int_equal(count, 0);
  OK(whr_context_evict_name(here.context, NULL, "stamp_add", &count));
  assert_int_equal(count, 2);
}

DEFINE_TEST(failed_build_is_not_repeated_and_a_passing_fault_is_not_remembered) {
  whr_bundle *rejected = INPUT(stamp_image(1)), *unlucky = INPUT(stamp_image(2));
  mock->inject(MOCK_PROGRAM_BUILD, 0, 1, WHR_ERROR_BUILD);
  for (int i = 0; i < 3; i++)
    FAILS(whr_bundle_build(rejected, NULL, kept_bundle()), BUILD, "'stamp 1'");
  assert_int_equal(mock->calls(MOCK_PROGRAM_BUILD), 1);
  mock->inject(MOCK_PROGRAM_BUILD, 0, 2, WHR_ERROR_OUT_OF_DEVICE_MEMORY);
  FAILS(whr_bundle_build(unlucky, NULL, kept_bundle()), OUT_OF_DEVICE_MEMORY, "'stamp 2'");
  built(unlucky);
}

DEFINE_TEST(kernel_needs_what_its_imports_need) {
  whr_device *modest = device_at(1);
  assert_false(info_of(modest).features & WHR_FEATURE_FP64);
  whr_image *user = PART("user", .kernel = "k", .imports = "f");
  whr_kernel *kernel = kept(new_kernel(user, "k"));
  OK(whr_kernel_check_device(kernel, modest));
  whr_image *doubles = PART("doubles", .exports = "f", .fp64 = true);
  OK(whr_kernel_check_device(kernel, here.device));
  FAILS(whr_kernel_check_device(kernel, modest), UNSUPPORTED, "'f'", "'doubles'", "fp64");
  station other = open_station(1, 1);
  whr_bundle *without = built(input_of(&other, IMAGES(user)));
  assert_int_equal(bundle_info(without).kernel_count, 0);
  FAILS(whr_bundle_get_kernel(without, "k", &kernel), NO_KERNEL, "left out", "fp64");
  close_station(&other);

  whr_image_unregister(doubles);
  size_t size;
  void *ptx = test_part_image(&(test_part){.exports = "f"}, WHR_FORMAT_PTX, &size);
  kept_image(new_image(ptx, size, "only ptx"));
  free(ptx);
  FAILS(launch_part(&here, kept(new_kernel(user, "k")), 0), NO_VARIANT, "'only ptx'", "spirv");
}

static uint64_t run_specialized(whr_kernel *kernel, uint32_t id) {
  uint64_t values[TEST_SPEC_COUNT];
  OK(launch_part(&here, kernel, 0));
  read_memory(&here, values, here.slots, sizeof values);
  return values[id - TEST_SPEC_BOOL];
}

static whr_kernel *plain_specialized(void) {
  return kept(new_kernel(kept_image(module_image(TEST_MODULE_SPECIALIZED, 0, "s")), "specialized"));
}

DEFINE_TEST(each_set_of_values_is_one_program_and_the_defaults_are_the_plain_one) {
  whr_kernel *plain = plain_specialized(), *kernel, *again;
  const whr_constant values[] = {*CONSTANT(bool, false, .id = TEST_SPEC_BOOL),
                                 *CONSTANT(uint8_t, 255, .id = TEST_SPEC_8),
                                 *CONSTANT(uint64_t, 1ULL << 63, .id = TEST_SPEC_64)};
  OK(whr_kernel_specialize(plain, COUNT(values), values, &kernel));
  OK(whr_kernel_specialize(plain, COUNT(values), values, &again));
  assert_ptr_equal(kept(kernel), kept(again));
  assert_int_equal(run_specialized(kernel, TEST_SPEC_BOOL), 0);
  assert_int_equal(run_specialized(kernel, TEST_SPEC_8), 255);
  assert_int_equal(run_specialized(kernel, TEST_SPEC_16), 16);
  assert_int_equal(run_specialized(kernel, TEST_SPEC_64), 1ULL << 63);
  assert_int_equal(run_specialized(plain, TEST_SPEC_8), 8);
  OK(whr_kernel_specialize(plain, 1, CONSTANT(uint32_t, 32, .id = TEST_SPEC_32), &again));
  assert_int_equal(run_specialized(kept(again), TEST_SPEC_32), 32);
  assert_int_equal(cache_of(&here).builds, 2);

  OK(whr_context_pin_kernel(here.context, NULL, kernel));
  FAILS(whr_context_unpin_kernel(here.context, NULL, plain), INVALID_VALUE, "not pinned");
  OK(whr_context_unpin_kernel(here.context, NULL, kernel));
  size_t count;
  OK(whr_context_evict_kernel(here.context, NULL, plain, &count));
  assert_int_equal(count, 2);
}

DEFINE_TEST(unknown_constant_or_wrong_size_is_refused) {
  whr_kernel *plain = plain_specialized(), *kernel;
  FAILS(whr_kernel_specialize(plain, 1, CONSTANT(int, 1, .id = 99), &kernel), INVALID_VALUE,
        "id 99");
  FAILS(whr_kernel_specialize(plain, 1, CONSTANT(int, 1, .id = TEST_SPEC_64), &kernel),
        INVALID_VALUE, "8 bytes", "has 4");
  OK(whr_kernel_specialize(plain, 1, CONSTANT(int, 1, .name = "x", .flags = WHR_CONSTANT_OPTIONAL),
                           &kernel));
  FAILS(whr_kernel_specialize(kept(kernel), 0, NULL, &kernel), INVALID_VALUE,
        "specialized already");

  whr_bundle *input = INPUT(basic);
  FAILS(whr_bundle_set_constant(input, CONSTANT(int, 1, .name = "x")), INVALID_VALUE, "'x'");
  const whr_constant *optional = CONSTANT(int, 9, .name = "x", .flags = WHR_CONSTANT_OPTIONAL);
  whr_bundle *before = built(input);
  OK(whr_bundle_set_constant(input, optional));
  int value = 0;
  bool used = true;
  OK(whr_bundle_get_constant(before, optional, &value, &used));
  assert_true(value == 0 && !used);
  OK(whr_bundle_get_constant(built(input), optional, &value, NULL));
  assert_int_equal(value, 9);
}

DEFINE_TEST(constant_reads_back_as_it_runs_however_it_was_set) {
  whr_bundle *input = INPUT(PART("a", .kernel = "k", .specialized = true));
  const whr_constant *by_name = CONSTANT(uint32_t, 7, .name = TEST_PART_SPEC_NAME);
  const whr_constant *by_id = CONSTANT(uint32_t, 9, .id = TEST_PART_SPEC_ID);
  uint32_t value = 0;
  OK(whr_bundle_set_constant(input, by_name));
  OK(whr_bundle_get_constant(input, by_id, &value, NULL));
  assert_int_equal(value, 7);
  OK(whr_bundle_set_constant(input, by_id));
  OK(whr_bundle_get_constant(built(input), by_name, &value, NULL));
  assert_int_equal(value, 9);
}

DEFINE_TEST(kernels_that_are_made_and_dropped_leave_nothing_on_a_queue) {
  enum { VALUES = 40 }; // more than a kernel remembers
  whr_kernel *plain = plain_specialized(), *kernel;
  whr_bundle *input = INPUT(stamp_image(1)), *bundle;
  for (uint32_t i = 0; i < 10 * VALUES; i++) {
    OK(whr_kernel_specialize(plain, 1, CONSTANT(uint32_t, i % VALUES, .id = TEST_SPEC_32),
                             &kernel));
    assert_int_equal(run_specialized(kernel, TEST_SPEC_32), i % VALUES);
    whr_kernel_release(kernel);
    OK(whr_bundle_build(input, NULL, &bundle));
    OK(whr_bundle_get_kernel(bundle, "stamp", &kernel));
    whr_bundle_release(bundle);
    OK(launch_stamp(&here, kernel, 0));
    whr_kernel_release(kernel);
  }
  assert_int_equal(cache_of(&here).builds, VALUES + 1);
  assert_in_range(mock->live(MOCK_KERNEL), VALUES + 1, VALUES + 3);
}

DEFINE_TEST(source_that_is_built_again_and_again_leaves_nothing_on_a_queue) {
  whr_source_desc desc = {.struct_size = sizeof desc, .language = WHR_LANGUAGE_SPIRV};
  void *code = test_module(TEST_MODULE_EXPORTER, 1, &desc.size);
  desc.data = code;
  whr_bundle **source = kept_bundle(), *bundle;
  OK(whr_bundle_create_from_source(here.context, &desc, source));
  free(code);
  for (int i = 0; i < 10; i++) {
    whr_kernel *kernel;
    OK(whr_bundle_build(*source, NULL, &bundle));
    OK(whr_bundle_find_kernel(bundle, "exporter", &kernel));
    assert_int_equal(run_part(kernel, 0), 1);
    whr_bundle_release(bundle);
  }
  assert_int_equal(cache_of(&here).builds, 1);
  assert_int_equal(mock->live(MOCK_KERNEL), 1);
}

DEFINE_TEST(libraries_load_run_and_unload_a_hundred_times_in_every_context) {
  station other = open_station(0, 1);
  whr_kernel *user =
      kept(new_kernel(kept_image(module_image(TEST_MODULE_IMPORTER, 0, "user")), "importer"));
  for (unsigned round = 0; round < 200; round++) {
    whr_image *library = module_image(TEST_MODULE_EXPORTER, round % 2 + 1, "library");
    OK(launch_part(&here, user, 0));
    OK(launch_part(&other, user, 0));
    whr_image_unregister(library);
    assert_int_equal(cache_of(&here).programs + cache_of(&other).programs, 0);
    assert_int_equal(read_slot(&here, 0) + read_slot(&other, 0), 2 * (round % 2 + 1));
    whr_image_release(library);
    assert_int_equal(mock->live(MOCK_PROGRAM), 0);
  }
  close_station(&other);
}

DEFINE_TEST(unpinning_a_kernel_spares_the_program_that_imports_its_module) {
  whr_kernel *user = kept(new_kernel(PART("user", .kernel = "k", .imports = "f"), "k"));
  whr_kernel *used = kept(new_kernel(PART("library", .kernel = "own", .exports = "f"), "own"));
  OK(whr_context_pin_kernel(here.context, NULL, user));
  OK(whr_context_pin_kernel(here.context, NULL, used));
  OK(whr_context_unpin_kernel(here.context, NULL, used));
  OK(whr_context_evict_all(here.context, NULL));
  OK(whr_context_warm_kernel(here.context, NULL, user));
  assert_int_equal(cache_of(&here).builds, 2);
  OK(whr_context_unpin_kernel(here.context, NULL, user));
}

static whr_kernel *importer;
static whr_image *leaving;

static whr_status launch_importer(size_t index) { return launch_part(&here, importer, index); }

static void unload_during_the_build(void) {
  mock->await_stalled(MOCK_PROGRAM_BUILD, 1);
  whr_image_release(leaving);
  mock->resume(MOCK_PROGRAM_BUILD);
}

DEFINE_TEST(library_that_goes_during_a_build_is_not_left_in_the_cache) {
  importer =
      kept(new_kernel(kept_image(module_image(TEST_MODULE_IMPORTER, 0, "user")), "importer"));
  leaving = module_image(TEST_MODULE_EXPORTER, 5, "library");
  mock->stall(MOCK_PROGRAM_BUILD, 1);
  run_threads(1, launch_importer, unload_during_the_build);
  assert_int_equal(read_slot(&here, 0), 5);
  assert_int_equal(cache_of(&here).programs, 0);
  FAILS(launch_importer(0), LINK, "'stamp_of'");
}

// The linker changes to an index of the registry partway through.
DEFINE_TEST(a_long_chain_of_imports_resolves_as_a_short_one) {
  enum { LINKS = 20 };
  whr_image *top = PART("top", .kernel = "k", .imports = "a");
  for (int i = 0; i < LINKS; i++)
    PART("link", .exports = (char[]){(char)('a' + i), 0},
         .imports = i + 1 < LINKS ? (char[]){(char)('b' + i), 0} : "last");
  FAILS(whr_bundle_build(INPUT(top), NULL, kept_bundle()), LINK, "'last'", "no registered image");
  PART("one", .exports = "last", .value = 1);
  whr_image *other = PART("other", .exports = "last", .value = 2);
  FAILS(whr_bundle_build(INPUT(top), NULL, kept_bundle()), LINK, "'last'", "'one'", "'other'");
  whr_image_unregister(other);
  OK(whr_bundle_build(INPUT(top), NULL, kept_bundle()));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      BUNDLE_TEST(a_long_chain_of_imports_resolves_as_a_short_one),
      BUNDLE_TEST(only_the_last_step_builds_and_plain_launches_share_its_programs),
      BUNDLE_TEST(bundles_count_towards_the_limits_and_outlive_eviction_without_a_build),
      BUNDLE_TEST(bundle_outlives_the_users_context_and_image),
      BUNDLE_TEST(join_unites_devices_and_link_takes_those_in_common),
      BUNDLE_TEST(wrong_states_and_mixed_contexts_are_refused),
      BUNDLE_TEST(options_are_part_of_the_key),
      BUNDLE_TEST(failed_build_is_not_repeated_and_a_passing_fault_is_not_remembered),
      BUNDLE_TEST(kernel_needs_what_its_imports_need),
      BUNDLE_TEST(each_set_of_values_is_one_program_and_the_defaults_are_the_plain_one),
      BUNDLE_TEST(unknown_constant_or_wrong_size_is_refused),
      BUNDLE_TEST(constant_reads_back_as_it_runs_however_it_was_set),
      BUNDLE_TEST(kernels_that_are_made_and_dropped_leave_nothing_on_a_queue),
      BUNDLE_TEST(source_that_is_built_again_and_again_leaves_nothing_on_a_queue),
      BUNDLE_TEST(libraries_load_run_and_unload_a_hundred_times_in_every_context),
      BUNDLE_TEST(unpinning_a_kernel_spares_the_program_that_imports_its_module),
      BUNDLE_TEST(library_that_goes_during_a_build_is_not_left_in_the_cache),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
