// The optional entries: native handles and sub-devices.
#include "conformance/suite.h"

static void *native_of(whr_native_kind kind, void *object) {
  void *handle = NULL;
  OK(plugin->native_get(kind, object, &handle));
  return handle;
}

static bool has_handles(void) {
  return applies(plugin->native_get != NULL, "the plugin gives no native handles");
}

TEST(objects_have_handles_of_their_own) {
  if (!has_handles()) return;
  lane *other = lane_create(the.scope, the.device, 0);
  assert_ptr_not_equal(native_of(WHR_NATIVE_QUEUE, the.lane->stream),
                       native_of(WHR_NATIVE_QUEUE, other->stream));
  assert_ptr_not_equal(native_of(WHR_NATIVE_PROGRAM, the.basic), NULL);
  assert_ptr_not_equal(native_of(WHR_NATIVE_KERNEL, basic_kernel("add")->kernel), NULL);
  if (the.peer)
    assert_ptr_not_equal(native_of(WHR_NATIVE_DEVICE, the.device->handle),
                         native_of(WHR_NATIVE_DEVICE, the.peer->handle));
}

TEST(a_queues_handle_is_described) {
  if (!has_handles() ||
      !applies(plugin->native_describe != NULL, "the driver describes no handles"))
    return;
  void *device = &device;
  whr_plugin_native_info info = {
      .struct_size = sizeof info, .device_capacity = 1, .devices = &device};
  OK(plugin->native_describe(WHR_NATIVE_QUEUE, native_of(WHR_NATIVE_QUEUE, the.lane->stream),
                             &info));
  assert_ptr_equal(info.context, native_of(WHR_NATIVE_CONTEXT, scope_context(the.scope)));
  assert_int_equal(info.device_count, 1);
  assert_ptr_equal(device, native_of(WHR_NATIVE_DEVICE, the.device->handle));
  assert_false(info.out_of_order);
}

TEST(a_borrowed_stream_is_in_order_with_its_owner_and_leaves_it_whole) {
  if (!has_handles() || !applies(plugin->stream_import != NULL, "the plugin imports no streams"))
    return;
  int *counters = zeroed(the.lane, 2 * sizeof *counters);
  lane twin = *the.lane;
  OK(plugin->stream_import(scope_context(the.scope), the.device->handle, 0,
                           native_of(WHR_NATIVE_QUEUE, the.lane->stream), false, &twin.stream));
  spin(the.lane, counters, SLOW, NULL);
  if (plugin->stream_fence) OK(plugin->stream_fence(twin.stream));
  assert_int_equal(read_u32(&twin, counters), 1);
  plugin->stream_destroy(twin.stream);
  spin(the.lane, counters, 1, NULL);
  assert_int_equal(read_u32(the.lane, counters), 2);
}

TEST(a_borrowed_event_orders_a_stream) {
  if (!has_handles() || !applies(plugin->event_import != NULL, "the plugin imports no events"))
    return;
  lane *other = lane_create(the.scope, the.device, 0);
  int *counter = zeroed(the.lane, sizeof *counter);
  whr_plugin_event **own = event_slot(the.scope), **twin = event_slot(the.scope);
  spin(the.lane, counter, SLOW, own);
  flush(the.lane);
  OK(plugin->event_import(scope_context(the.scope), native_of(WHR_NATIVE_EVENT, *own), false,
                          twin));
  wait_event(other, *twin);
  assert_int_equal(read_u32(other, counter), 1);
  assert_true(has_finished(*twin));
  event_drop(twin);
  assert_true(has_finished(*own));
}

TEST(a_borrowed_context_outlives_its_wrapper) {
  if (!has_handles() || !applies(plugin->context_import != NULL, "the plugin imports no contexts"))
    return;
  void *handle = native_of(WHR_NATIVE_CONTEXT, scope_context(the.scope));
  whr_plugin_context *twin;
  OK(plugin->context_import(handle, false, 1, &the.device->handle, &twin));
  assert_ptr_equal(native_of(WHR_NATIVE_CONTEXT, twin), handle);
  plugin->context_destroy(twin);
  assert_int_equal(read_u32(the.lane, zeroed(the.lane, sizeof(uint32_t))), 0);
}

TEST(a_sub_device_is_smaller_and_works_in_its_parents_context) {
  if (!applies(the.info->partition_kinds != 0, "the device cannot be split")) return;
  assert_true(plugin->device_partition && the.info->max_sub_devices >= 2);
  whr_partition how = {.struct_size = sizeof how,
                       .kind = WHR_PARTITION_EQUALLY,
                       .units = the.info->compute_units / 2};
  if (!(the.info->partition_kinds & how.kind))
    how = (whr_partition){
        .struct_size = sizeof how, .kind = WHR_PARTITION_BY_DOMAIN, .domain = WHR_DOMAIN_NEXT};
  const whr_plugin_device_desc **parts = NULL;
  size_t count = 0;
  OK(plugin->device_partition(the.device->handle, &how, &parts, &count));
  assert_in_range(count, 2, the.info->max_sub_devices);
  const whr_plugin_device_desc *part = parts[count - 1];
  free(parts);
  assert_null(part->unusable);
  assert_ptr_equal(part->platform, the.device->platform);
  assert_int_equal(part->info->made_by, how.kind);
  assert_in_range(part->info->compute_units, 1, the.info->compute_units / 2);
  lane *on = lane_create(the.scope, part, 0);
  assert_int_equal(read_u32(on, zeroed(on, sizeof(uint32_t))), 0);
}

TEST(a_kernels_sub_groups_are_within_the_devices) {
  const whr_plugin_kernel_info *info = &basic_kernel("add")->info;
  assert_true(info->max_sub_group_size <= the.info->max_group_size);
  assert_int_equal(info->required_group_size[0], 0);
  assert_int_equal(info->required_sub_groups, 0);
}

int test_natives(void) {
  const struct CMUnitTest tests[] = {
      CASE(objects_have_handles_of_their_own),
      CASE(a_queues_handle_is_described),
      CASE(a_borrowed_stream_is_in_order_with_its_owner_and_leaves_it_whole),
      CASE(a_borrowed_event_orders_a_stream),
      CASE(a_borrowed_context_outlives_its_wrapper),
      CASE(a_sub_device_is_smaller_and_works_in_its_parents_context),
      CASE(a_kernels_sub_groups_are_within_the_devices)};
  return cmocka_run_group_tests_name("natives", tests, NULL, NULL);
}
