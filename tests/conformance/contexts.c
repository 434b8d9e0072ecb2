// Several contexts, and several devices in one.
#include "conformance/suite.h"

TEST(context_outlives_another_on_its_device) {
  lane *lanes[2];
  whr_plugin_program *programs[2];
  for (size_t i = 0; i < 2; i++) {
    the.extra[i] = scope_create(1, &the.device);
    lanes[i] = lane_create(the.extra[i], the.device, 0);
    programs[i] = build_stamped(lanes[i], the.format, 11, false, 0);
  }
  for (size_t i = 0; i < 2; i++) assert_int_equal(run_stamp(lanes[i], programs[i], "stamp"), 11);
  scope_destroy(the.extra[0]);
  the.extra[0] = NULL;
  assert_int_equal(run_stamp(lanes[1], programs[1], "stamp"), 11);
  assert_int_equal(run_stamp(lanes[1], programs[1], "stamp_add"), 11);
}

TEST(contexts_come_and_go) {
  for (uint8_t round = 0; round < 10; round++) {
    the.extra[0] = scope_create(1, &the.device);
    if (round % 2) {
      lane *on = lane_create(the.extra[0], the.device, 0);
      void *p = allocate(on, WHR_MEMORY_DEVICE, 4);
      fill(on, p, &round, 1, 4, NULL);
      assert_int_equal(read_u32(on, p), 0x01010101U * round);
    }
    scope_destroy(the.extra[0]);
    the.extra[0] = NULL;
  }
}

static instance *stamp_add_on(lane *on, unsigned stamp) {
  whr_format format = WHR_FORMAT_SPIRV;
  while (format < WHR_FORMAT_OPENCL_C &&
         !device_takes(on->device, (code){format, test_basic, test_basic_size}))
    format *= 2;
  return instance_create(on->scope, build_stamped(on, format, stamp, false, 0), "stamp_add");
}

/// Has `second` wait for all that `first` has been given.
static void hand_over(lane *first, lane *second) {
  whr_plugin_event **done = event_slot(first->scope);
  mark(first, done);
  flush(first);
  wait_event(second, *done);
}

TEST(two_devices_share_a_context) {
  if (!applies(the.peer, "the platform has no other device under test")) return;
  the.extra[0] = scope_create(2, (const whr_plugin_device_desc *[]){the.peer, the.device});
  lane *ours = lane_create(the.extra[0], the.device, 0);
  lane *theirs = lane_create(the.extra[0], the.peer, 0);
  instance *add_11 = stamp_add_on(ours, 11), *add_100 = stamp_add_on(theirs, 100);
  uint32_t *here = zeroed(ours, sizeof *here), *there = zeroed(theirs, sizeof *there);

  launch(ours, add_11, ITEMS(1), ARGS(POINTER(here), VALUE(uint32_t, 0)), NULL);
  copy(ours, there, here, sizeof *here, NULL);
  hand_over(ours, theirs);
  launch(theirs, add_100, ITEMS(1), ARGS(POINTER(there), VALUE(uint32_t, 0)), NULL);
  hand_over(theirs, ours);
  copy(ours, here, there, sizeof *here, NULL);
  assert_int_equal(read_u32(ours, here), 111);

  if (!applies(the.info->features & the.peer->info->features & WHR_FEATURE_HOST_MEMORY,
               "one of the devices has no host memory"))
    return;
  uint32_t *both = allocate(ours, WHR_MEMORY_HOST, sizeof *both);
  *both = 1000;
  launch(ours, add_11, ITEMS(1), ARGS(POINTER(both), VALUE(uint32_t, 0)), NULL);
  hand_over(ours, theirs);
  launch(theirs, add_100, ITEMS(1), ARGS(POINTER(both), VALUE(uint32_t, 0)), NULL);
  finish(theirs);
  assert_int_equal(*both, 1111);
}

int test_contexts(void) {
  const struct CMUnitTest tests[] = {CASE(context_outlives_another_on_its_device),
                                     CASE(contexts_come_and_go), CASE(two_devices_share_a_context)};
  return cmocka_run_group_tests_name("contexts", tests, NULL, NULL);
}
