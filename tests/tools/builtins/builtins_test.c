// What wherry_add_kernels compiles must compute the right values, in whichever variant the device
// takes. Everything is in the executable, so it can be carried to another machine.
#include "builtin_kernels.h"
#include "include/shared.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wherry/wherry.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define VALUE(variable) whr_arg_value(&(variable), sizeof(variable))
#define ok(call)                                                                                   \
  do {                                                                                             \
    if ((call) != WHR_OK) fail_msg("%s: %s", #call, whr_last_error());                             \
  } while (0)

static whr_context *context;
static whr_queue *queue;
static whr_image *image;
static whr_device_info device = {.struct_size = sizeof device};

static void *upload(const void *data, size_t size) {
  void *memory = NULL;
  ok(whr_memory_alloc(context, NULL, WHR_MEMORY_DEVICE, size, 0, &memory));
  ok(whr_queue_copy(queue, memory, data, size, 0, NULL, NULL));
  ok(whr_queue_wait(queue));
  return memory;
}

static void download(void *data, void *memory, size_t size) {
  ok(whr_queue_copy(queue, data, memory, size, 0, NULL, NULL));
  ok(whr_queue_wait(queue));
  ok(whr_memory_free(context, memory));
}

// Gives the kernel `data` as argument `slot`, and brings it back. Checks the variant on the way.
static whr_status run(const char *name, whr_range range, size_t arg_count, whr_arg *args,
                      size_t slot, void *data, size_t size) {
  whr_kernel *kernel = NULL;
  ok(whr_image_get_kernel(image, name, &kernel));
  void *memory = upload(data, size);
  args[slot] = whr_arg_pointer(memory);
  whr_launch launch = {sizeof launch, kernel, range, arg_count, args};
  whr_status status = whr_queue_launch(queue, &launch, 0, NULL, NULL);
  const char *format = getenv("WHERRY_TEST_FORMAT");
  if (status == WHR_OK && format) {
    whr_kernel_build_info build = {.struct_size = sizeof build};
    ok(whr_context_get_build_info(context, NULL, kernel, &build));
    assert_string_equal(whr_format_name(build.format), format);
  }
  download(data, memory, size);
  whr_kernel_release(kernel);
  return status;
}

static whr_range line(size_t global, size_t local) {
  return (whr_range){.dimensions = 1, .global = {global}, .local = {local}};
}

static void check_place(const place *got, const whr_range *range, size_t item, uint32_t d) {
  place want = {.global_size = 1, .local_size = 1, .num_groups = 1};
  if (d < range->dimensions) {
    size_t position = item, global = range->global[d], local = range->local[d];
    for (uint32_t below = 0; below < d; below++) position /= range->global[below];
    position %= global;
    want = (place){position + range->offset[d],
                   global,
                   range->offset[d],
                   position % local,
                   local,
                   position / local,
                   global / local};
  }
#define SAME(field)                                                                                \
  if (got->field != want.field)                                                                    \
  fail_msg("work-item %zu: get_" #field "(%u) is %lu, not %lu", item, d, got->field, want.field)
  SAME(global_id);
  SAME(global_size);
  SAME(global_offset);
  SAME(local_id);
  SAME(local_size);
  SAME(group_id);
  SAME(num_groups);
}

static void check_work_items(whr_range range) {
  uint32_t offset[4] = {0}, size[4] = {1, 1, 1}, first = 0;
  for (uint32_t d = 0; d < range.dimensions; d++) {
    offset[d] = (uint32_t)range.offset[d];
    size[d] = (uint32_t)range.global[d];
  }
  // PoCL 3 gives sizes of 0 past the third dimension. Level Zero's launches all have three.
  bool old_pocl = !strncmp(device.name, "pthread-", 8) && !(device.formats & WHR_FORMAT_SPIRV);
  bool level_zero = !strcmp(device.backend, "level_zero");
  size_t count = (size_t)size[0] * size[1] * size[2];
  work_item *items = test_calloc(count, sizeof *items);
  whr_arg args[] = {{0}, VALUE(offset), VALUE(size), VALUE(first)};
  ok(run("locate", range, COUNT(args), args, 0, items, count * sizeof *items));
  for (size_t i = 0; i < count; i++) {
    for (uint32_t d = 0; d < (old_pocl ? 3 : ASKED); d++)
      check_place(&items[i].in[d], &range, i, d);
    if (!old_pocl) check_place(&items[i].beyond, &range, i, 7);
    assert_in_range(items[i].dimensions, range.dimensions, level_zero ? 3 : range.dimensions);
  }
  test_free(items);
}

// The tests share group sizes, as CPU drivers compile for each.
static void work_items_know_their_place_in_one_dimension(void **state) {
  (void)state;
  check_work_items((whr_range){1, {12}, {2}, {0}});
  check_work_items((whr_range){1, {12}, {2}, {1000003}});
}

static void work_items_know_their_place_in_two_dimensions(void **state) {
  (void)state;
  check_work_items((whr_range){2, {6, 5}, {2, 1}, {7, 11}});
}

static void work_items_know_their_place_in_three_dimensions(void **state) {
  (void)state;
  check_work_items((whr_range){3, {8, 6, 10}, {4, 3, 2}, {5, 0, 13}});
}

// NVIDIA's driver splits these into several grids.
static void work_items_know_their_place_past_65535_groups(void **state) {
  (void)state;
  check_work_items((whr_range){2, {1, 2 * 66000}, {1, 2}, {3, 9}});
  check_work_items((whr_range){3, {1, 2, 66000}, {1, 2, 1}, {3, 9, 27}});
}

static void math_matches_the_host(void **state) {
  (void)state;
#define X(device, host, error) {#device, error},
  static const struct {
    const char *text;
    double error;
  } cases[] = {MATH(X)};
#undef X
  float in[GROUP], out[COUNT(cases)][GROUP] = {0};
  for (int i = 0; i < GROUP; i++) in[i] = 0.25F + 2.0F * (float)i / GROUP;
  void *input = upload(in, sizeof in);
  whr_arg args[] = {whr_arg_pointer(input), {0}};
  ok(run("calculate", line(GROUP, GROUP), COUNT(args), args, 1, out, sizeof out));
  ok(whr_memory_free(context, input));
  for (int i = 0; i < GROUP; i++) {
    double x = in[i], y = in[GROUP - 1 - i];
#define X(device, host, error) host,
    const double want[] = {MATH(X)};
#undef X
    for (size_t c = 0; c < COUNT(cases); c++)
      if (!(fabs(out[c][i] - want[c]) <= cases[c].error * fmax(fabs(want[c]), 1)))
        fail_msg("%s at %g, %g is %.9g, not %.9g", cases[c].text, x, y, out[c][i], want[c]);
  }
}

static void integer_built_ins_and_definitions_are_exact(void **state) {
  (void)state;
#define X(device, value) {#device, value},
  static const struct {
    const char *text;
    long value;
  } cases[] = {EXACT(X)};
#undef X
  long out[COUNT(cases)];
  memset(out, 0x55, sizeof out);
  int one = 1;
  whr_arg args[] = {{0}, VALUE(one)};
  ok(run("evaluate", line(1, 1), COUNT(args), args, 0, out, sizeof out));
  for (size_t c = 0; c < COUNT(cases); c++)
    if (out[c] != cases[c].value)
      fail_msg("%s is %ld, not %ld", cases[c].text, out[c], cases[c].value);
}

static void check_counters(const int got[COUNTERS], int n) {
  int squares = 0;
  for (int id = 0; id < n; id++) squares ^= id * id;
  int sum = n * (n - 1) / 2;
  const int want[COUNTERS] = {sum, -sum, n + 1000, -n, 4 - n, n - 4, 0xfffff, squares, 2 * n, 5};
  for (int i = 0; i < COUNTERS; i++)
    if (got[i] != want[i]) fail_msg("counter %d of %d items is %d, not %d", i, n, got[i], want[i]);
}

static void atomics_lose_no_update(void **state) {
  (void)state;
  enum { GROUPS = 32 };
  int counters[1 + GROUPS][COUNTERS] = {0};
  whr_arg args[1];
  ok(run("count", line(GROUPS * GROUP, GROUP), 1, args, 0, counters, sizeof counters));
  for (int row = 0; row <= GROUPS; row++)
    check_counters(counters[row], row ? GROUP : GROUPS * GROUP);
}

// Runs a kernel that needs `feature`; false if the device lacks that and the launch was refused.
static bool ran_with(uint64_t feature, whr_status status) {
  if (device.features & feature)
    ok(status);
  else
    assert_int_equal(status, WHR_ERROR_UNSUPPORTED);
  return status == WHR_OK;
}

static void wide_atomics_work_or_are_refused(void **state) {
  (void)state;
  long counters[4] = {0};
  whr_arg args[1];
  whr_status status = run("count_wide", line(256, GROUP), 1, args, 0, counters, sizeof counters);
  if (!ran_with(WHR_FEATURE_ATOMIC64, status)) return;
  const long want[] = {255L * 128 << 33, -(255L << 33), -(1L << 33), -256};
  assert_memory_equal(counters, want, sizeof want);
}

static void doubles_work_or_are_refused(void **state) {
  (void)state;
  double out[4] = {0};
  long odd = (1L << 53) + 3;
  whr_arg args[] = {{0}, VALUE(odd)};
  if (!ran_with(WHR_FEATURE_FP64, run("widen", line(1, 1), COUNT(args), args, 0, out, sizeof out)))
    return;
  assert_int_equal((long)out[0], odd - 1);
  assert_int_equal((long)out[1], odd + 1);
  assert_true(out[2] == -3);
  assert_true(fabs(out[3] - M_E) < 2e-15);
}

static void barriers_order_local_memory(void **state) {
  (void)state;
  int data[8][GROUP];
  for (int i = 0; i < 8 * GROUP; i++) data[i / GROUP][i % GROUP] = i * i;
  whr_arg args[] = {{0}, whr_arg_local(sizeof data[0])};
  ok(run("scan", line(8 * GROUP, GROUP), COUNT(args), args, 0, data, sizeof data));
  for (int group = 0; group < 8; group++) {
    for (int me = 0, sum = 0; me < GROUP; me++) {
      int source = (group + 1) * GROUP - 1 - me;
      sum += source * source;
      assert_int_equal(data[group][me], sum);
    }
  }
}

static void structs_and_small_values_arrive_whole(void **state) {
  (void)state;
  char which = 2;
  padded value = {7, 1L << 40, {100, 200, 300}, 1.5F}, out[2] = {0};
  short more = -5;
  float vector[4] = {2, 3, 4};
  const long addend = 1000;
  void *constant = upload(&addend, sizeof addend);
  whr_arg args[] = {
      VALUE(which), VALUE(value), VALUE(more), VALUE(vector), whr_arg_pointer(constant), {0}};
  ok(run("pass", line(1, 1), COUNT(args), args, 5, out, sizeof out));
  ok(whr_memory_free(context, constant));
  for (int i = 0; i < 2; i++) {
    assert_int_equal(out[i].tag, 7);
    assert_int_equal(out[i].wide, value.wide + (i ? 995 : 0));
    assert_int_equal(out[i].triple[1], 200);
    assert_int_equal(out[i].triple[2], i ? 300 : 307);
    assert_true(out[i].real == (i ? 6 : 1.5F));
  }
}

static int start(void **state) {
  (void)state;
  whr_device *chosen = NULL;
  whr_image_desc desc = {sizeof desc, builtin_kernels, builtin_kernels_size, "builtins"};
  ok(whr_image_create(&desc, &image));
  ok(whr_device_select(NULL, &chosen));
  ok(whr_device_get_info(chosen, &device));
  ok(whr_context_create(NULL, &context));
  ok(whr_queue_create(context, NULL, &queue));
  print_message("on %s:%u %s\n", device.backend, device.index, device.name);
  return 0;
}

static void tables_of_three_element_vectors_keep_their_padding(void **state) {
  (void)state;
  const int expected[3][4] = {{1, 3, 12, 13}, {4, 6, 22, 23}, {7, 7, 30, 33}};
  int actual[3][4] = {{0}};
  whr_arg args[1];
  ok(run("tables", line(3, 1), 1, args, 0, actual, sizeof actual));
  assert_memory_equal(actual, expected, sizeof actual);
}

static int finish(void **state) {
  (void)state;
  whr_queue_release(queue);
  whr_context_release(context);
  whr_image_release(image);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(work_items_know_their_place_in_one_dimension),
      cmocka_unit_test(work_items_know_their_place_in_two_dimensions),
      cmocka_unit_test(work_items_know_their_place_in_three_dimensions),
      cmocka_unit_test(work_items_know_their_place_past_65535_groups),
      cmocka_unit_test(math_matches_the_host),
      cmocka_unit_test(integer_built_ins_and_definitions_are_exact),
      cmocka_unit_test(atomics_lose_no_update),
      cmocka_unit_test(wide_atomics_work_or_are_refused),
      cmocka_unit_test(doubles_work_or_are_refused),
      cmocka_unit_test(tables_of_three_element_vectors_keep_their_padding),
      cmocka_unit_test(barriers_order_local_memory),
      cmocka_unit_test(structs_and_small_values_arrive_whole),
  };
  return cmocka_run_group_tests(tests, start, finish);
}
