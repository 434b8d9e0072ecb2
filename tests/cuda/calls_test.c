// Contexts, copies, events, failures and the program's own handles.
#include "cuda/fixture.h"

TEST(without_a_gpu_the_plugin_says_what_to_check) {
  fail_call("cuInit", 0, CUDA_ERROR_NO_DEVICE);
  FAILS_SAYING(start_plugin(WHR_PLUGIN_ABI_VERSION), WHR_ERROR_NO_DEVICE, "CUDA_ERROR_NO_DEVICE");
  expect_words(plugin_message(), "nvidia-smi");
  OK(start_plugin(WHR_PLUGIN_ABI_VERSION));
  const whr_device_info *info = device_named("Fake GPU 1")->info;
  assert_string_equal(info->architecture, "sm_90");
  assert_string_equal(info->driver_version, "12.4");
  assert_int_equal(info->local_memory_size, FAKE_MAX_SHARED);
}

static void use_everything(void) {
  lane *other = lane_create(both, plugin->devices[0], WHR_PLUGIN_STREAM_PROFILING);
  whr_plugin_event **done = event_slot(both);
  for (whr_memory_kind kind = WHR_MEMORY_DEVICE; kind <= WHR_MEMORY_SHARED; kind++) {
    uint32_t *word = allocate(other, kind, sizeof *word);
    fill(other, word, &(uint16_t){0x1234}, 2, sizeof *word, done);
    wait_event(on, *done);
    event_drop(done);
    assert_int_equal(read_u32(on, word), 0x12341234);
    deallocate(both, word);
  }
  launch(on, new_probe(), ITEMS(1), PROBE_ARGS(0), NULL);
  scope_clear(both);
}

TEST(the_threads_own_context_stays_current) {
  CUcontext own = fake_context(1), current;
  cuCtxPushCurrent(own);
  use_everything();
  cuCtxPopCurrent(&current);
  assert_ptr_equal(current, own);
  cuCtxDestroy(own);
}

TEST(launch_changes_no_context_unless_the_driver_asks) {
  instance *probe = new_probe();
  fake.pushes = 0;
  launch(on, probe, ITEMS(1), PROBE_ARGS(1), NULL);
  assert_int_equal(fake.pushes, 0);
  fake.launch_needs_context = true;
  for (int i = 2; i <= 3; i++) launch(on, probe, ITEMS(1), PROBE_ARGS(i), NULL);
  assert_int_equal(fake.pushes, 2);
  assert_int_equal(seen_count, 3);
  for (int i = 0; i < 3; i++) assert_int_equal(seen[i].value, i + 1);
}

TEST(no_copy_waits_for_a_busy_stream) {
  enum { SIZE = (4 << 20) + 5 }; // above one stage
  char *places[4], *wanted = host_block(both, SIZE);
  for (size_t i = 0; i < SIZE; i += 997) wanted[i] = (char)(i / 997);
  wanted[SIZE - 1] = 1;
  for (whr_memory_kind kind = 0; kind < 4; kind++)
    places[kind] = kind ? allocate(on, kind, 2 * (size_t)SIZE) : host_block(both, 2 * (size_t)SIZE);
  for (size_t pair = 0; pair < 16; pair++) {
    char *to = places[pair / 4], *from = places[pair % 4] + SIZE;
    memset(to, 0, SIZE);
    memset(from, 0, SIZE);
    fill(on, places[WHR_MEMORY_DEVICE] + 1, "", 1, 1, NULL);
    copy(on, from, wanted, SIZE, NULL);
    copy(on, to, from, SIZE, NULL);
    assert_int_equal(to[SIZE - 1], 0);
    finish(on);
    assert_int_equal(memcmp(to, wanted, SIZE), 0);
  }
  assert_int_equal(fake.waits, 0);
}

static uint64_t wide_fill[4];

static void see_fill(const CUDA_KERNEL_NODE_PARAMS *launch) {
  for (size_t i = 0; i < 4; i++) wide_fill[i] = *(uint64_t *)launch->kernelParams[i];
}

TEST(wide_patterns_are_filled_by_a_kernel_unless_they_repeat) {
  uint64_t *words = allocate(on, WHR_MEMORY_HOST, 64);
  fake.on_launch = see_fill;
  fill(on, words, (uint32_t[]){7, 7, 7, 7}, 16, 64, NULL);
  finish(on);
  assert_int_equal(words[7], 0x700000007);
  fill(on, words, (uint64_t[]){1, 2}, 16, 64, NULL);
  assert_memory_equal(wide_fill, ((uint64_t[]){(uintptr_t)words, 8, 1, 2}), sizeof wide_fill);
  fill(on, words + 1, (uint64_t[]){3}, 8, 24, NULL);
  assert_memory_equal(wide_fill, ((uint64_t[]){(uintptr_t)&words[1], 3, 3, 3}), sizeof wide_fill);
}

TEST(events_are_reused_and_timed_in_nanoseconds) {
  lane *timed = lane_create(both, on->device, WHR_PLUGIN_STREAM_PROFILING);
  finish(timed);
  int objects = fake.objects;
  whr_plugin_event **done = event_slot(both);
  mark(timed, done);
  assert_int_equal(fake.objects, objects);
  whr_plugin_times times;
  fake.elapsed = 1.5F;
  OK(plugin->event_get_times(*done, &times));
  assert_int_equal(times.end - times.start, 1500000);
  assert_true(times.submit <= times.start);
}

TEST(refusals_have_their_status_and_leave_nothing) {
  void *pointer;
  fail_call("cuMemAlloc", 0, CUDA_ERROR_OUT_OF_MEMORY);
  FAILS(WHR_ERROR_OUT_OF_DEVICE_MEMORY,
        try_allocate(both, on->device, WHR_MEMORY_DEVICE, 1, &pointer));
  fail_call("cuMemHostAlloc", 0, CUDA_ERROR_OUT_OF_MEMORY);
  FAILS(WHR_ERROR_OUT_OF_HOST_MEMORY, try_allocate(both, on->device, WHR_MEMORY_HOST, 1, &pointer));

  whr_plugin_event *event = NULL;
  instance *probe = new_probe();
  fail_call("cuLaunchKernel", 0, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  FAILS_SAYING(plugin->stream_launch(on->stream, probe->kernel, ITEMS(1), PROBE_ARGS(0), &event),
               WHR_ERROR_INVALID_RANGE, "registers");
  assert_null(event);
  lane *timed = lane_create(both, on->device, WHR_PLUGIN_STREAM_PROFILING);
  for (int successes = 0; successes < 3; successes++) { // the two of a command, and the anchor
    fail_call("cuEventCreate", successes, CUDA_ERROR_OUT_OF_MEMORY);
    FAILS(WHR_ERROR_OUT_OF_DEVICE_MEMORY, plugin->stream_mark(timed->stream, &event));
  }

  whr_plugin_context *context;
  whr_plugin_device *devices[] = {plugin->devices[0]->handle, plugin->devices[1]->handle};
  fail_call("cuDevicePrimaryCtxRetain", 1, CUDA_ERROR_DEVICE_UNAVAILABLE);
  FAILS_SAYING(plugin->context_create(2, devices, &context), WHR_ERROR_DRIVER, "PrimaryCtxRetain");
}

TEST(loss_is_reported_and_the_primary_context_let_go) {
  instance *probe = new_probe();
  whr_plugin_event **done = event_slot(both);
  int *memory = zeroed(on, sizeof *memory);
  launch(on, probe, ITEMS(1), PROBE_ARGS(0), NULL);
  copy(on, host_block(both, sizeof *memory), memory, sizeof *memory, done);
  fake.lost = true;
  FAILS_SAYING(plugin->event_wait(*done), WHR_ERROR_DEVICE_LOST, "CUDA_ERROR_ILLEGAL_ADDRESS");
  FAILS(WHR_ERROR_DEVICE_LOST, plugin->stream_finish(on->stream));
  FAILS(WHR_ERROR_DEVICE_LOST,
        plugin->stream_launch(on->stream, probe->kernel, ITEMS(1), PROBE_ARGS(0), NULL));
}

TEST(every_error_that_sticks_is_a_loss) {
  enum { CONTAINED = 226, TENSOR_MEMORY_LEAK = 721 };
  const int codes[] = {CONTAINED, TENSOR_MEMORY_LEAK, CUDA_ERROR_MPS_CLIENT_TERMINATED,
                       CUDA_ERROR_ASSERT, CUDA_ERROR_LAUNCH_FAILED};
  for (size_t i = 0; i < COUNT(codes); i++) {
    void *pointer;
    fail_call("cuMemAlloc", 0, (CUresult)codes[i]);
    FAILS(WHR_ERROR_DEVICE_LOST, try_allocate(both, on->device, WHR_MEMORY_DEVICE, 1, &pointer));
  }
}

TEST(wait_that_a_capture_forbids_is_no_loss) {
  whr_plugin_event **done = event_slot(both);
  bool finished;
  mark(on, done);
  fail_call("cuEventQuery", 0, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  FAILS(WHR_ERROR_RECORDING, plugin->event_query(*done, &finished));
  fail_call("cuEventSynchronize", 0, CUDA_ERROR_CAPTURED_EVENT);
  FAILS(WHR_ERROR_RECORDING, plugin->event_wait(*done));
  fail_call("cuStreamSynchronize", 0, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  FAILS(WHR_ERROR_RECORDING, plugin->stream_finish(on->stream));
  fail_call("cuEventSynchronize", 0, CUDA_ERROR_UNKNOWN);
  FAILS(WHR_ERROR_DEVICE_LOST, plugin->event_wait(*done));
}

TEST(staged_copy_that_fails_leaves_no_piece_to_run) {
  enum { SIZE = (4 << 20) + 1 };
  char *from = allocate(on, WHR_MEMORY_DEVICE, SIZE), *to = host_block(both, SIZE);
  fill(on, from, "x", 1, 1, NULL);
  fail_call("cuMemHostAlloc", 0, CUDA_ERROR_OUT_OF_MEMORY);
  FAILS(WHR_ERROR_OUT_OF_HOST_MEMORY, plugin->stream_copy(on->stream, to, from, SIZE, NULL));
  fail_call("cuLaunchHostFunc", 1, CUDA_ERROR_NOT_SUPPORTED);
  FAILS_SAYING(plugin->stream_copy(on->stream, to, from, SIZE, NULL), WHR_ERROR_DRIVER,
               "cuLaunchHostFunc");
  *to = 'y';
  finish(on);
  assert_int_equal(*to, 'y');
}

TEST(faults_of_the_driver_are_not_blamed_on_the_code) {
  whr_plugin_module module = ptx_module(probe_ptx);
  whr_plugin_program *program;
  fail_call("cuLinkAddData", 0, CUDA_ERROR_JIT_COMPILER_NOT_FOUND);
  FAILS_SAYING(try_build(on, (whr_plugin_build){.module_count = 1, .modules = &module}, &program),
               WHR_ERROR_DRIVER, "libnvidia-ptxjitcompiler");
}

TEST(kernel_that_the_driver_does_not_find_is_no_kernel) {
  whr_plugin_program *program = build_module(on, ptx_module(probe_ptx));
  whr_plugin_kernel *kernel;
  whr_plugin_kernel_info info = {.struct_size = sizeof info};
  fail_call("cuModuleGetFunction", 0, CUDA_ERROR_NOT_FOUND);
  FAILS_SAYING(plugin->kernel_create(program, "bare", &kernel, &info), WHR_ERROR_NO_KERNEL,
               "'bare'");
}

TEST(events_of_a_stream_that_has_ended_serve_the_next) {
  lane *first = lane_create(both, on->device, 0);
  finish(first);
  int objects = fake.objects;
  lane_destroy(first);
  finish(lane_create(both, on->device, 0));
  assert_int_equal(fake.objects, objects);
}

TEST(graph_that_copies_shared_memory_needs_concurrent_access_everywhere) {
  char *shared = allocate(on, WHR_MEMORY_SHARED, 1), *plain = allocate(on, WHR_MEMORY_DEVICE, 1);
  for (int to_shared = 0; to_shared < 2; to_shared++) {
    const whr_plugin_node node = {WHR_PLUGIN_NODE_COPY, .destination = to_shared ? shared : plain,
                                  to_shared ? plain : shared, 1, 0};
    const whr_plugin_graph_desc desc = {sizeof desc, 1, sizeof node, &node};
    whr_plugin_graph *graph;
    FAILS(WHR_ERROR_UNSUPPORTED,
          plugin->graph_create(scope_context(both), on->device->handle, &desc, &graph));
  }
}

TEST(graph_has_every_part_of_a_launch_and_leaves_nothing_if_refused) {
  uint32_t *words = allocate(on, WHR_MEMORY_HOST, 4 * sizeof *words);
  const whr_plugin_node nodes[] = {
      {WHR_PLUGIN_NODE_FILL, .destination = words, (uint32_t[]){7, 7}, 8, 8},
      {WHR_PLUGIN_NODE_LAUNCH, .kernel = new_probe()->kernel,
       &(whr_range){2, {1, 65536}, {1, 1}, {0}}, PROBE_ARGS(5)},
      {WHR_PLUGIN_NODE_EMPTY, .dep_count = 2, .deps = (size_t[]){0, 1}},
      {WHR_PLUGIN_NODE_COPY, 1, (size_t[]){2}, .destination = words + 2, words, 8, 0}};
  const whr_plugin_graph_desc desc = {sizeof desc, COUNT(nodes), sizeof *nodes, nodes};
  whr_plugin_graph *graph = NULL, *refused;
  OK(plugin->graph_create(scope_context(both), on->device->handle, &desc, &graph));
  assert_int_equal(seen_count, 2);
  assert_int_equal(seen[1].grid[1], 65535);
  assert_int_equal(fake.graph_edges, 4);
  OK(plugin->stream_run_graph(on->stream, graph, event_slot(both)));
  assert_int_equal(read_u32(on, words + 3), 7);
  plugin->graph_destroy(graph);
  const char *calls[] = {"cuGraphCreate", "cuGraphAddKernelNode", "cuGraphInstantiate"};
  for (size_t i = 0; i < COUNT(calls); i++) {
    fail_call(calls[i], 0, CUDA_ERROR_OUT_OF_MEMORY);
    FAILS_SAYING(plugin->graph_create(scope_context(both), on->device->handle, &desc, &refused),
                 WHR_ERROR_OUT_OF_DEVICE_MEMORY, calls[i]);
  }
}

static void *native(whr_native_kind kind, void *object) {
  void *handle = NULL;
  OK(plugin->native_get(kind, object, &handle));
  return handle;
}

TEST(the_programs_handles_are_destroyed_only_if_given_away) {
  whr_plugin_device *device = on->device->handle;
  CUcontext own = fake_context(1);
  CUstream own_stream;
  CUevent own_event;
  cuCtxPushCurrent(own);
  cuStreamCreate(&own_stream, CU_STREAM_NON_BLOCKING);
  cuEventCreate(&own_event, 0);
  cuEventRecord(own_event, own_stream);
  cuCtxPopCurrent(&own);

  void *its_device = NULL;
  whr_plugin_native_info info = {sizeof info, .device_capacity = 1, .devices = &its_device};
  OK(plugin->native_describe(WHR_NATIVE_QUEUE, own_stream, &info));
  assert_ptr_equal(info.context, own);
  assert_ptr_equal(its_device, native(WHR_NATIVE_DEVICE, device));
  whr_plugin_stream *refused;
  FAILS_SAYING(plugin->stream_import(scope_context(both), device, 0, own_stream, false, &refused),
               WHR_ERROR_INVALID_HANDLE, "another context");
  for (int owned = 0; owned < 2; owned++) {
    int objects = fake.objects;
    whr_plugin_context *context = NULL;
    whr_plugin_stream *stream = NULL;
    whr_plugin_event *event = NULL;
    OK(plugin->context_import(own, owned, 1, &device, &context));
    OK(plugin->stream_import(context, device, 0, own_stream, owned, &stream));
    OK(plugin->event_import(context, own_event, owned, &event));
    assert_ptr_equal(native(WHR_NATIVE_CONTEXT, context), own);
    assert_ptr_equal(native(WHR_NATIVE_QUEUE, stream), own_stream);
    assert_ptr_equal(native(WHR_NATIVE_EVENT, event), own_event);
    OK(plugin->stream_wait_event(stream, event));
    plugin->event_destroy(event);
    plugin->stream_destroy(stream);
    plugin->context_destroy(context);
    assert_int_equal(fake.objects, objects - 3 * owned);
  }
  // A primary context that is given away is released.
  whr_plugin_context *context = NULL;
  cuDevicePrimaryCtxRetain(&own, 1);
  OK(plugin->context_import(own, true, 1, &device, &context));
  plugin->context_destroy(context);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(without_a_gpu_the_plugin_says_what_to_check),
      CASE(the_threads_own_context_stays_current),
      CASE(launch_changes_no_context_unless_the_driver_asks),
      CASE(no_copy_waits_for_a_busy_stream),
      CASE(wide_patterns_are_filled_by_a_kernel_unless_they_repeat),
      CASE(events_are_reused_and_timed_in_nanoseconds),
      CASE(refusals_have_their_status_and_leave_nothing),
      CASE(every_error_that_sticks_is_a_loss),
      CASE(wait_that_a_capture_forbids_is_no_loss),
      CASE(staged_copy_that_fails_leaves_no_piece_to_run),
      CASE(faults_of_the_driver_are_not_blamed_on_the_code),
      CASE(kernel_that_the_driver_does_not_find_is_no_kernel),
      CASE(events_of_a_stream_that_has_ended_serve_the_next),
      CASE(graph_that_copies_shared_memory_needs_concurrent_access_everywhere),
      CASE(graph_has_every_part_of_a_launch_and_leaves_nothing_if_refused),
      CASE(loss_is_reported_and_the_primary_context_let_go),
      CASE(the_programs_handles_are_destroyed_only_if_given_away)};
  int failures = cmocka_run_group_tests_name("calls", tests, NULL, NULL);
  return failures + test_code();
}
