// Kernels, their arguments and their ranges. This group runs in every format.
#include "conformance/suite.h"

TEST(kernel_info_is_filled_in) {
  static const struct {
    const char *name;
    size_t arg_count;
  } kernels[] = {{"add", 3}, {"ids", 1}, {"values", 8}, {"reverse", 2}, {"indirect", 1}};
  for (size_t i = 0; i < COUNT(kernels); i++) {
    const whr_plugin_kernel_info *info = &basic_kernel(kernels[i].name)->info;
    assert_int_equal(info->struct_size, sizeof *info);
    assert_int_equal(info->arg_count, kernels[i].arg_count);
    assert_in_range(info->max_group_size, 1, the.info->max_group_size);
    assert_in_range(info->preferred_group_multiple, 1, the.info->max_group_size);
    assert_true(info->local_memory_size < the.info->local_memory_size);
  }
}

TEST(unknown_kernel_is_no_kernel) {
  const char *names[] = {"missing", "ad", "add_", ""};
  for (size_t i = 0; i < COUNT(names); i++) {
    whr_plugin_kernel *kernel;
    whr_plugin_kernel_info info = {.struct_size = sizeof info};
    FAILS(WHR_ERROR_NO_KERNEL, plugin->kernel_create(the.basic, names[i], &kernel, &info));
  }
}

TEST(values_of_every_size_arrive) {
  int64_t got[11], *out = zeroed(the.lane, sizeof got);
  const int64_t wanted[] = {-3, -300, -70000, -(1LL << 40), 0x3FC00000, 1,
                            -2, 3,    -4,     -5,           1LL << 50};
  typedef int32_t int4[4];
  launch(the.lane, basic_kernel("values"), ITEMS(1),
         ARGS(POINTER(out), VALUE(int8_t, -3), VALUE(int16_t, -300), VALUE(int32_t, -70000),
              VALUE(int64_t, -(1LL << 40)), VALUE(float, 1.5F), VALUE(int4, 1, -2, 3, -4),
              VALUE(test_pair, -5, 1LL << 50)),
         NULL);
  transfer(the.lane, got, out, sizeof got);
  assert_memory_equal(got, wanted, sizeof got);
}

TEST(arguments_are_captured_by_the_call) {
  int got[100], *out = zeroed(the.lane, sizeof got);
  instance *add = basic_kernel("add");
  spin(the.lane, zeroed(the.lane, sizeof(int)), SLOW, NULL);
  for (int i = 0; i < 100; i++) {
    int value = 3 * i;
    whr_range range = *ITEMS(1);
    whr_arg args[] = {POINTER(out + i), {WHR_ARG_VALUE, sizeof value, &value}, VALUE(int, i)};
    launch(the.lane, add, &range, args, NULL);
    explicit_bzero(&value, sizeof value);
    explicit_bzero(&range, sizeof range);
    explicit_bzero(args, sizeof args);
  }
  transfer(the.lane, got, out, sizeof got);
  for (int i = 0; i < 100; i++) assert_int_equal(got[i], 2 * i);
}

// A plugin that skips unchanged arguments must keep them by instance.
TEST(instances_have_their_own_arguments) {
  int *out = zeroed(the.lane, 2 * sizeof *out);
  instance *adds[] = {basic_kernel("add"), basic_kernel("add")};
  assert_ptr_not_equal(adds[0]->kernel, adds[1]->kernel);
  for (int i = 0; i < 6; i++)
    launch(the.lane, adds[i % 2], ITEMS(1),
           ARGS(POINTER(out + i % 2), VALUE(int, i % 2 ? 100 : 7), VALUE(int, 0)), NULL);
  assert_int_equal(read_u32(the.lane, out), 21);
  assert_int_equal(read_u32(the.lane, out + 1), 300);
}

TEST(pointer_may_be_null) {
  int *out = zeroed(the.lane, 4 * sizeof *out);
  instance *is_null = basic_kernel("is_null");
  for (int i = 0; i < 4; i++)
    launch(the.lane, is_null, ITEMS(1), ARGS(POINTER(out + i), POINTER(i % 2 ? out : NULL)), NULL);
  for (int i = 0; i < 4; i++) assert_int_equal(read_u32(the.lane, out + i), i % 2 == 0);
}

TEST(pointer_may_be_inside_any_kind_of_memory) {
  instance *add = basic_kernel("add"), *constants = basic_kernel("constants");
  for (const whr_memory_kind *kind = memory_kinds(); *kind; kind++) {
    int values[] = {1, 2, 3, 4, 5, 6, 7, 8}, *p = allocate(the.lane, *kind, sizeof values);
    int *out = zeroed(the.lane, sizeof values);
    transfer(the.lane, p, values, sizeof values);
    launch(the.lane, add, ITEMS(3), ARGS(POINTER(p + 5), VALUE(int, 15), VALUE(int, 5)), NULL);
    launch(the.lane, constants, ITEMS(7), ARGS(POINTER(out), POINTER(p + 1)), NULL);
    transfer(the.lane, values, out, sizeof values);
    assert_memory_equal(values, ((int[]){2, 3, 4, 5, 16, 17, 18, 0}), sizeof values);
  }
}

TEST(local_memory_is_shared_by_a_group) {
  instance *reverse = basic_kernel("reverse");
  size_t most = reverse->info.max_group_size < the.info->max_local_size[0]
                    ? reverse->info.max_group_size
                    : the.info->max_local_size[0];
  if (most * sizeof(int) > the.info->local_memory_size / 2)
    most = the.info->local_memory_size / 2 / sizeof(int);
  const size_t groups[] = {most < 6 ? most : 6, most};
  for (size_t g = 0; g < COUNT(groups); g++) {
    size_t group = groups[g], count = 3 * group, size = count * sizeof(int);
    int *values = host_block(the.scope, size), *p = allocate(the.lane, WHR_MEMORY_DEVICE, size);
    for (size_t i = 0; i < count; i++) values[i] = (int)i;
    transfer(the.lane, p, values, size);
    launch(the.lane, reverse, &(whr_range){.dimensions = 1, .global = {count}, .local = {group}},
           ARGS(POINTER(p), LOCAL(group * sizeof(int))), NULL);
    transfer(the.lane, values, p, size);
    for (size_t i = 0; i < count; i++)
      assert_int_equal(values[i], i / group * group + group - 1 - i % group);
  }
  assert_int_equal(basic_kernel("reverse")->info.local_memory_size,
                   reverse->info.local_memory_size);
}

static void check_ids(instance *ids, whr_range range) {
  whr_range given = range;
  for (size_t d = range.dimensions; d < 3; d++) {
    given.global[d] = 7; // all three must be ignored
    given.local[d] = 5;
    given.offset[d] = 3;
    range.global[d] = range.local[d] = 1;
    range.offset[d] = 0;
  }
  // One more item's room shows a range that was rounded up.
  size_t count = range.global[0] * range.global[1] * range.global[2];
  size_t size = 9 * (count + 1) * sizeof(uint64_t);
  uint64_t *got = host_block(the.scope, size), *out = zeroed(the.lane, size);
  launch(the.lane, ids, &given, ARGS(POINTER(out)), NULL);
  transfer(the.lane, got, out, size);

  assert_in_range(got[3] * got[4] * got[5], 1, ids->info.max_group_size);
  for (size_t d = 0, stride = 1; d < 3; stride *= range.global[d++]) {
    size_t local = range.local[d] ? range.local[d] : got[3 + d];
    assert_int_equal(range.global[d] % local, 0);
    for (size_t i = 0; i < count; i++) {
      size_t id = i / stride % range.global[d];
      assert_int_equal(got[9 * i + d], range.offset[d] + id);
      assert_int_equal(got[9 * i + 3 + d], local);
      assert_int_equal(got[9 * i + 6 + d], id / local);
    }
  }
  assert_memory_equal(got + 9 * count, (uint64_t[9]){0}, 9 * sizeof *got);
}

TEST(ranges_have_one_to_three_dimensions) {
  instance *ids = basic_kernel("ids");
  check_ids(ids, (whr_range){.dimensions = 3, .global = {8, 6, 4}, .local = {4, 3, 2}});
  check_ids(ids, (whr_range){.dimensions = 2, .global = {12, 3}, .local = {4, 1}});
  check_ids(ids, (whr_range){.dimensions = 1, .global = {20}, .local = {4}});
}

TEST(offset_holds_for_its_launch_only) {
  if (!applies(the.info->max_offset, "launches cannot have an offset")) return;
  instance *ids = basic_kernel("ids");
  size_t far = the.info->max_offset < INT32_MAX ? the.info->max_offset : INT32_MAX;
  check_ids(ids, (whr_range){3, {8, 6, 4}, {4, 3, 2}, {1, 20, 300}});
  check_ids(ids, (whr_range){2, {12, 3}, {4, 1}, {0, 9}});
  check_ids(ids, (whr_range){1, {20}, {4}, {far}});
  check_ids(ids, (whr_range){1, {20}, {4}, {0}});
  check_ids(ids, (whr_range){3, {8, 6, 4}, {4, 3, 2}, {0}});
}

// NVIDIA's hardware stops at 65,535 groups in these two.
TEST(dimensions_1_and_2_take_many_groups) {
  enum { GROUPS = 65537 };
  if (!applies(the.info->max_group_count[1] >= GROUPS && the.info->max_group_count[2] >= GROUPS,
               "the device has fewer groups"))
    return;
  instance *ids = basic_kernel("ids");
  check_ids(ids, (whr_range){2, {1, GROUPS}, {1, 1}, {0, the.info->max_offset != 0}});
  check_ids(ids, (whr_range){3, {1, 1, GROUPS}, {1, 1, 1}, {0}});
}

TEST(chosen_groups_cover_the_range_exactly) {
  instance *ids = basic_kernel("ids");
  check_ids(ids, (whr_range){.dimensions = 1, .global = {20}, .local = {4}});
  check_ids(ids, (whr_range){.dimensions = 1, .global = {1}});
  check_ids(ids, (whr_range){.dimensions = 1, .global = {10007}});
  check_ids(ids, (whr_range){.dimensions = 2, .global = {37, 131}});
  check_ids(ids, (whr_range){.dimensions = 3, .global = {64, 3, 67}});
}

static void check_fixed(const whr_range *range) {
  int got[3], *out = zeroed(the.lane, sizeof got);
  launch(the.lane, basic_kernel("fixed"), range, ARGS(POINTER(out)), NULL);
  transfer(the.lane, got, out, sizeof got);
  assert_memory_equal(got, ((int[]){4, 2, 1}), sizeof got);
}

TEST(required_group_size_can_be_given) {
  check_fixed(&(whr_range){.dimensions = 2, .global = {16, 8}, .local = {4, 2}});
}

TEST(required_group_size_is_the_one_chosen) {
  check_fixed(&(whr_range){.dimensions = 2, .global = {16, 8}});
}

// Each round frees its memory, so that the next may get the same address.
TEST(memory_is_reached_through_a_struct) {
  instance *indirect = basic_kernel("indirect");
  for (const whr_memory_kind *kind = memory_kinds(); *kind; kind++)
    for (int round = 1; round <= 3; round++) {
      int *p = allocate(the.lane, *kind, 4096), value = 10 * (int)*kind + round;
      launch(the.lane, indirect, ITEMS(1), ARGS(VALUE(test_box, (uintptr_t)(p + 9), value)), NULL);
      assert_int_equal(read_u32(the.lane, p + 9), value);
      deallocate(the.scope, p);
    }
}

TEST(reused_address_means_the_new_memory) {
  instance *add = basic_kernel("add");
  for (size_t round = 0; round < 4; round++) {
    int *p = zeroed(the.lane, 4096 >> round % 2);
    launch(the.lane, add, ITEMS(1), ARGS(POINTER(p), VALUE(int, 5), VALUE(int, 0)), NULL);
    assert_int_equal(read_u32(the.lane, p), 5);
    deallocate(the.scope, p);
  }
}

static void check_doubling(code source, const char *name, const void *from, const void *to,
                           size_t size) {
  if (!applies(device_takes(the.device, source), "the kernel was not built in this format")) return;
  char got[8], *p = allocate(the.lane, WHR_MEMORY_DEVICE, size);
  transfer(the.lane, p, from, size);
  instance *twice = instance_create(the.scope, build_code(the.lane, source, 0), name);
  launch(the.lane, twice, ITEMS(1), ARGS(POINTER(p)), NULL);
  transfer(the.lane, got, p, size);
  assert_memory_equal(got, to, size);
}

TEST(reported_fp64_works) {
  if (applies(the.info->features & WHR_FEATURE_FP64, "the device has no fp64"))
    check_doubling((code){the.format, test_fp64, test_fp64_size}, "twice", &(double){1e100},
                   &(double){2e100}, sizeof(double));
}

TEST(reported_fp16_works) {
  const uint16_t one_and_a_half = 0x3E00, three = 0x4200;
  if (applies(the.info->features & WHR_FEATURE_FP16, "the device has no fp16"))
    check_doubling((code){the.format, test_fp16, test_fp16_size}, "twice_half", &one_and_a_half,
                   &three, sizeof three);
}

int test_launches(void) {
  const struct CMUnitTest tests[] = {CASE(kernel_info_is_filled_in),
                                     CASE(unknown_kernel_is_no_kernel),
                                     CASE(values_of_every_size_arrive),
                                     CASE(arguments_are_captured_by_the_call),
                                     CASE(instances_have_their_own_arguments),
                                     CASE(pointer_may_be_null),
                                     CASE(pointer_may_be_inside_any_kind_of_memory),
                                     CASE(local_memory_is_shared_by_a_group),
                                     CASE(ranges_have_one_to_three_dimensions),
                                     CASE(offset_holds_for_its_launch_only),
                                     CASE(dimensions_1_and_2_take_many_groups),
                                     CASE(chosen_groups_cover_the_range_exactly),
                                     CASE(required_group_size_can_be_given),
                                     CASE(required_group_size_is_the_one_chosen),
                                     CASE(memory_is_reached_through_a_struct),
                                     CASE(reused_address_means_the_new_memory),
                                     CASE(reported_fp64_works),
                                     CASE(reported_fp16_works)};
  return cmocka_run_group_tests_name("launches", tests, NULL, NULL);
}
