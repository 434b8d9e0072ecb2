// A child forked before the first use works. One forked after it is refused, and harms nothing.
#include "life/handles.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static handles h;

static struct {
  const char *calls[256];
  size_t count;
} made;

static void note(const char *call) { made.calls[made.count++ % COUNT(made.calls)] = call; }

#define REFUSED(call)                                                                              \
  (note(#call), FAILS(call, FORKED, "forked after its parent had used a device"))
#define WORKS(call) (note(#call), OK(call))
#define RETURNS(call) (note(#call), (void)(call))
#define OUT(type) (&(type){0})
#define SIZED(type) (&(type){.struct_size = sizeof(type)})

static const char *never_run(void *unused) { return unused; }

static void call_on_devices(void) {
  whr_platform *platform = info_of(h.device).platform;
  WORKS(whr_platform_get_info(platform, SIZED(whr_platform_info)));
  WORKS(whr_device_get_info(h.device, SIZED(whr_device_info)));
  REFUSED(whr_process_check());
  REFUSED(whr_platform_list(0, NULL, OUT(size_t)));
  REFUSED(whr_device_list(NULL, 0, NULL, OUT(size_t)));
  REFUSED(whr_skipped_list(0, NULL, OUT(size_t)));
  REFUSED(whr_device_select(NULL, OUT(whr_device *)));
  REFUSED(whr_device_get_free_memory(h.device, OUT(uint64_t)));
  REFUSED(whr_device_partition(h.device, SIZED(whr_partition), 0, NULL, OUT(size_t)));
  REFUSED(whr_device_can_build(h.device, WHR_LANGUAGE_SYCL));
  REFUSED(whr_device_can_compile(h.device, WHR_LANGUAGE_SYCL));
  REFUSED(whr_disk_cache_check(h.device));
  REFUSED(whr_context_get_default(platform, OUT(whr_context *)));
  REFUSED(whr_context_get_default_for(h.device, OUT(whr_context *)));
  REFUSED(whr_context_create(NULL, OUT(whr_context *)));
  REFUSED(whr_context_create(&(whr_context_desc){sizeof(whr_context_desc), 1, &h.device},
                             OUT(whr_context *)));
  REFUSED(whr_platform_get_native(platform, OUT(void *)));
  RETURNS(whr_device_suits_units(h.device));
  RETURNS(whr_device_has_opencl_c(h.device, "CL1.2", NULL));
  RETURNS(whr_disk_cache_flush());
  REFUSED(whr_log_set_callback(WHR_LOG_OFF, NULL, NULL));
  RETURNS(whr_log_level_name(WHR_LOG_OFF));
  RETURNS(whr_version());
  RETURNS(whr_last_error());
  RETURNS(whr_status_name(WHR_ERROR_FORKED));
  RETURNS(whr_format_name(WHR_FORMAT_PTX));
  RETURNS(whr_feature_name(WHR_FEATURE_FP16));
  RETURNS(whr_print_log(NULL, 0, stdout, OUT(size_t)));
}

static void call_on_contexts(void) {
  WORKS(whr_context_get_devices(h.context, 0, NULL, OUT(size_t)));
  REFUSED(whr_context_set_cache_limits(h.context, SIZED(whr_cache_limits)));
  REFUSED(whr_context_get_cache_limits(h.context, SIZED(whr_cache_limits)));
  REFUSED(whr_context_get_cache_stats(h.context, SIZED(whr_cache_stats)));
  REFUSED(whr_context_warm_kernel(h.context, NULL, h.kernel));
  REFUSED(whr_context_warm_image(h.context, NULL, h.image));
  REFUSED(whr_context_get_build_info(h.context, NULL, h.kernel, SIZED(whr_kernel_build_info)));
  REFUSED(whr_context_pin_kernel(h.context, NULL, h.kernel));
  REFUSED(whr_context_unpin_kernel(h.context, NULL, h.kernel));
  REFUSED(whr_context_evict_kernel(h.context, NULL, h.kernel, NULL));
  REFUSED(whr_context_evict_image(h.context, h.image, NULL));
  REFUSED(whr_context_evict_name(h.context, NULL, "stamp", NULL));
  REFUSED(whr_context_evict_all(h.context, NULL));
  REFUSED(whr_memory_alloc(h.context, NULL, WHR_MEMORY_DEVICE, 4, 0, OUT(void *)));
  REFUSED(whr_memory_get_info(h.context, h.slots, SIZED(whr_memory_info)));
  REFUSED(whr_memory_get_stats(h.context, SIZED(whr_memory_stats)));
  REFUSED(whr_memory_trim(h.context));
  WORKS(whr_memory_free(h.context, h.slots));
}

static void call_on_code(void) {
  WORKS(whr_image_get_info(h.image, SIZED(whr_image_info)));
  WORKS(whr_kernel_get_info(h.kernel, SIZED(whr_kernel_info)));
  WORKS(whr_kernel_get_arg_info(h.kernel, 0, SIZED(whr_arg_info)));
  WORKS(whr_kernel_id_get_info(h.id, SIZED(whr_kernel_id_info)));
  WORKS(whr_bundle_get_info(h.bundle, SIZED(whr_bundle_info)));
  REFUSED(whr_image_create(SIZED(whr_image_desc), OUT(whr_image *)));
  REFUSED(whr_image_load("none", OUT(whr_image *)));
  REFUSED(whr_image_get_kernel(h.image, "stamp", OUT(whr_kernel *)));
  REFUSED(whr_image_get_kernel_at(h.image, 0, OUT(whr_kernel *)));
  REFUSED(whr_kernel_find("stamp", OUT(whr_kernel *)));
  REFUSED(whr_kernel_specialize(h.kernel, 0, NULL, OUT(whr_kernel *)));
  REFUSED(whr_kernel_check_device(h.kernel, h.device));
  REFUSED(whr_kernel_id_find(NULL, "key", OUT(whr_kernel_id *)));
  REFUSED(whr_kernel_id_list(NULL, 0, NULL, OUT(size_t)));
  REFUSED(whr_unit_register(h.unit));
  REFUSED(whr_unit_get_image(h.unit, OUT(whr_image *)));
  REFUSED(whr_site_get_kernel(h.site, OUT(whr_kernel *)));
  REFUSED(whr_bundle_create(h.context, SIZED(whr_bundle_desc), OUT(whr_bundle *)));
  REFUSED(whr_bundle_create_from_source(h.context, SIZED(whr_source_desc), OUT(whr_bundle *)));
  REFUSED(whr_bundle_compile(h.input, NULL, OUT(whr_bundle *)));
  REFUSED(whr_bundle_link(1, &h.input, NULL, OUT(whr_bundle *)));
  REFUSED(whr_bundle_build(h.input, NULL, OUT(whr_bundle *)));
  REFUSED(whr_bundle_join(1, &h.bundle, OUT(whr_bundle *)));
  REFUSED(whr_bundle_set_constant(h.input, SIZED(whr_constant)));
  REFUSED(whr_bundle_get_constant(h.input, SIZED(whr_constant), OUT(int), OUT(bool)));
  REFUSED(whr_bundle_find_kernel(h.bundle, "stamp", OUT(whr_kernel *)));
  REFUSED(whr_bundle_get_kernel(h.bundle, "stamp", OUT(whr_kernel *)));
  REFUSED(whr_bundle_get_kernel_of(h.bundle, h.kernel, OUT(whr_kernel *)));
  RETURNS(whr_bundle_has_kernel(h.bundle, h.kernel, h.device));
  RETURNS(whr_unit_launches(h.unit, h.kernel));
  RETURNS(whr_site_report_missing(OUT(whr_kernel *)));
  RETURNS(whr_image_unregister(h.image));
  RETURNS(whr_unit_finalize(h.unit));
}

static void call_on_queues(void) {
  const whr_launch *warm = LAUNCH(h.kernel, ONE_ITEM, whr_arg_pointer(h.slots), VALUE(int, 1));
  whr_access access = {h.buffer, 0, 4, WHR_ACCESS_READ, true};
  WORKS(whr_queue_get_info(h.queue, SIZED(whr_queue_info)));
  WORKS(whr_event_get_queue(h.event, OUT(whr_queue *)));
  WORKS(whr_graph_exec_get_info(h.exec, SIZED(whr_graph_exec_info)));
  REFUSED(whr_queue_create(h.context, NULL, OUT(whr_queue *)));
  REFUSED(whr_queue_launch(h.queue, warm, 0, NULL, NULL));
  REFUSED(whr_queue_launch(h.queue, warm, 0, NULL, OUT(whr_event *)));
  REFUSED(whr_queue_launch(h.second_queue, warm, 1, &h.parked_event, NULL));
  REFUSED(whr_queue_copy(h.queue, OUT(int), h.slots, 4, 0, NULL, NULL));
  REFUSED(whr_queue_fill(h.queue, h.slots, OUT(int), 4, 1, 0, NULL, NULL));
  REFUSED(whr_queue_host_task(h.queue, TASK(never_run, NULL), 0, NULL, NULL));
  REFUSED(whr_queue_barrier(h.queue, 0, NULL, NULL));
  REFUSED(whr_queue_submit(h.queue, SIZED(whr_submission), NULL));
  REFUSED(whr_queue_replay(h.queue, h.exec, 0, NULL, NULL));
  REFUSED(whr_queue_flush(h.queue));
  REFUSED(whr_queue_query(h.queue, OUT(bool)));
  REFUSED(whr_queue_wait(h.second_queue));
  REFUSED(whr_queue_take_error(h.queue));
  REFUSED(whr_queue_round_range(h.queue, &ONE_ITEM));
  REFUSED(whr_queue_set_user_data(h.queue, &h, NULL));
  REFUSED(whr_queue_get_user_data(h.queue, OUT(void *)));
  REFUSED(whr_queue_get_graph(h.queue, OUT(whr_graph *)));
  REFUSED(whr_event_wait(h.parked_event));
  REFUSED(whr_event_query(h.event, OUT(bool)));
  REFUSED(whr_event_get_profile(h.event, SIZED(whr_event_profile)));
  REFUSED(whr_graph_create(h.context, NULL, OUT(whr_graph *)));
  REFUSED(whr_graph_get_info(h.graph, SIZED(whr_graph_info)));
  REFUSED(whr_graph_begin_recording(h.graph, h.queue));
  REFUSED(whr_graph_end_recording(h.graph, NULL));
  REFUSED(whr_graph_finalize(h.graph, NULL, OUT(whr_graph_exec *)));
  REFUSED(whr_buffer_create(SIZED(whr_buffer_desc), OUT(whr_buffer *)));
  REFUSED(whr_buffer_get_address(h.buffer, NULL, OUT(void *)));
  REFUSED(whr_buffer_get_address(h.buffer, h.queue, OUT(void *)));
  REFUSED(whr_buffer_map(&access, OUT(void *), OUT(whr_mapping *)));
  REFUSED(whr_buffer_read(h.buffer, 0, 4, OUT(int)));
}

static void call_on_natives(void) {
  whr_native_desc desc = {sizeof desc, &h, .device_count = 1, &h.device};
  whr_native_memory *memory = (whr_native_memory *)&h; // no call may look at it
  const char *backend = info_of(h.device).backend;
  REFUSED(whr_device_get_native(h.device, 0, OUT(void *)));
  REFUSED(whr_context_get_native(h.context, 0, OUT(void *)));
  REFUSED(whr_queue_get_native(h.queue, 0, OUT(void *)));
  REFUSED(whr_queue_get_native_memory(h.queue, h.slots, 4, false, OUT(void *)));
  REFUSED(whr_event_get_native(h.event, 0, OUT(void *)));
  REFUSED(whr_bundle_get_native(h.bundle, 0, 0, NULL, OUT(size_t)));
  REFUSED(whr_kernel_get_native(h.bundled, h.device, 0, OUT(void *)));
  REFUSED(whr_platform_import(backend, &h, OUT(whr_platform *)));
  REFUSED(whr_device_import(backend, &h, OUT(whr_device *)));
  REFUSED(whr_context_import(backend, &desc, OUT(whr_context *)));
  REFUSED(whr_queue_import(h.context, &desc, OUT(whr_queue *)));
  REFUSED(whr_event_import(h.context, &desc, OUT(whr_event *)));
  REFUSED(whr_bundle_import(h.context, &desc, WHR_BUNDLE_EXECUTABLE, OUT(whr_bundle *)));
  REFUSED(whr_kernel_import(h.context, &desc, OUT(whr_kernel *)));
  REFUSED(whr_native_memory_import(h.context, &desc, OUT(whr_native_memory *), OUT(size_t)));
  REFUSED(whr_native_memory_get_native(memory, 0, OUT(void *)));
  REFUSED(whr_native_memory_read(memory, OUT(int)));
  REFUSED(whr_native_memory_write(memory, OUT(int)));
  RETURNS(whr_native_memory_destroy(memory));
}

static void retain_and_release(void) {
  RETURNS(whr_context_retain(h.context));
  RETURNS(whr_queue_retain(h.queue));
  RETURNS(whr_event_retain(h.event));
  RETURNS(whr_image_retain(h.image));
  RETURNS(whr_kernel_retain(h.specialized));
  RETURNS(whr_kernel_id_retain(h.id));
  RETURNS(whr_bundle_retain(h.bundle));
  RETURNS(whr_buffer_retain(h.buffer));
  RETURNS(whr_graph_retain(h.graph));
  RETURNS(whr_graph_exec_retain(h.exec));
  whr_event_release(h.event);
#define RELEASE(type, name, release) (note(#release "("), release(h.name));
  HANDLE_KINDS(RELEASE)
}

static void call_everything(void) {
  call_on_devices();
  call_on_contexts();
  call_on_code();
  call_on_queues();
  call_on_natives();
  retain_and_release();
}

// So that a new entry point cannot be forgotten.
static void expect_every_export_called(void) {
  // NOLINTNEXTLINE(bugprone-command-processor,cert-env33-c): the command is fixed
  FILE *names = popen("nm -D --defined-only '" LIBWHERRY "' | grep -o 'whr_[a-z0-9_]*'", "r");
  assert_non_null(names);
  size_t count = 0;
  for (char name[128]; fgets(name, sizeof name, names); count++) {
    name[strcspn(name, "\n")] = '(';
    size_t i = 0;
    while (i < made.count && strncmp(made.calls[i], name, strlen(name)) != 0) i++;
    if (i == made.count) fail_msg("this test does not call %s) in a forked child", name);
  }
  assert_int_equal(pclose(names), 0);
  assert_in_range(count, 100, made.count);
}

static void finish_as_parent(void) {
  for (size_t i = 0; i < HANDLE_COUNT; i++) release_handle(&h, i);
  assert_int_equal(h.result, HANDLES_RESULT);
}

#define IN_FORK for (; start_child(0, NULL); allow_leaks(), exit(0))

DEFINE_TEST(child_forked_after_use_is_refused_by_every_call) {
  (void)remove("fork-stats.json");
  IN_CHILD(PATIENT, "WHERRY_STATS=fork-stats.json") {
    mock = mock_open();
    open_handles(&h);
    whr_context *shared;
    OK(whr_context_get_default_for(h.device, &shared));
    whr_context_release(shared);
    OK(whr_event_wait(h.event));
    OK(whr_queue_wait(h.queue));
    IN_FORK {
      size_t calls = mock ? mock->calls(MOCK_ANY_ENTRY) : 0;
      call_everything();
      assert_int_equal(h.result, 0);
      if (mock) assert_int_equal(mock->calls(MOCK_ANY_ENTRY), calls);
      if (mock) expect_every_export_called();
    }
    assert_int_not_equal(access("fork-stats.json", F_OK), 0);
    OK(whr_process_check());
    finish_as_parent();
  }
  assert_int_equal(remove("fork-stats.json"), 0);
}

static void use_device(void) {
  open_fixture(NULL);
  OK(launch_stamp(&here, kept_stamp(HANDLES_RESULT), 0));
  assert_int_equal(read_slot(&here, 0), HANDLES_RESULT);
  close_fixture(NULL);
}

static atomic_bool enough;

// It takes the locks of the units and of the images, and allocates nothing: a sanitizer's `malloc`
// is not safe across a fork.
static void *look_up(void *started) {
  whr_kernel *kernel;
  (void)whr_kernel_find("none", &kernel);
  sem_post(started);
  while (!enough) (void)whr_kernel_find("none", &kernel);
  return NULL;
}

DEFINE_TEST(child_forked_before_use_works_whatever_other_threads_did) {
  IN_CHILD(PATIENT) {
    mock = mock_open();
    whr_image *image = new_image(test_basic, test_basic_size, "the parent's");
    sem_t started;
    sem_init(&started, 0, 0);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, look_up, &started), 0);
    sem_wait(&started);
    for (size_t i = 0; i < (mock ? 20 : 1); i++) IN_FORK use_device();
    enough = true;
    pthread_join(thread, NULL);
    whr_image_release(image);
    if (mock) use_device();
  }
}

// Each of these stops in the driver, with locks or a claim on the disk cache.
static const mock_entry stops[] = {MOCK_STREAM_LAUNCH, MOCK_CONTEXT_CREATE, MOCK_PROGRAM_BUILD};
static station builder;
static whr_kernel *cold;

static whr_status get_stuck(size_t which) {
  whr_context *shared;
  if (stops[which] == MOCK_STREAM_LAUNCH)
    return launch_stamp(&(station){.queue = h.queue, h.slots}, h.kernel, 1);
  if (stops[which] == MOCK_PROGRAM_BUILD) return launch_stamp(&builder, cold, 0);
  whr_status status = whr_context_get_default_for(h.device, &shared);
  whr_context_release(shared);
  return status;
}

static void fork_among_stuck_threads(void) {
  for (size_t i = 0; i < COUNT(stops); i++) mock->await_stalled(stops[i], 1);
  size_t files = count_entries("fork-cache");
  struct stat before, after;
  assert_int_equal(stat("fork-trace.json", &before), 0);
  IN_FORK call_everything();
  assert_int_equal(stat("fork-trace.json", &after), 0);
  assert_int_equal(after.st_size, before.st_size);
  assert_int_equal(count_entries("fork-cache"), files);
  for (size_t i = 0; i < COUNT(stops); i++) mock->resume(stops[i]);
}

DEFINE_TEST(child_is_refused_while_its_parents_threads_hold_locks) {
  // NOLINTNEXTLINE(bugprone-command-processor,cert-env33-c): the command is fixed
  assert_int_equal(system("rm -rf fork-cache"), 0);
  IN_CHILD(PATIENT, "WHERRY_DISK_CACHE=1", "WHERRY_DISK_CACHE_DIR=fork-cache",
           "WHERRY_TRACE=fork-trace.json") {
    mock = mock_open();
    open_handles(&h);
    OK(whr_event_wait(h.event));
    whr_disk_cache_flush();
    builder = open_station(0, 1);
    cold = new_stamped(9, false, "stamp");
    static barrier task;
    submit_barrier(h.second_queue, &task, NULL);
    sem_wait(&task.entered);
    for (size_t i = 0; i < COUNT(stops); i++) mock->stall(stops[i], 1);
    run_threads(COUNT(stops), get_stuck, fork_among_stuck_threads);
    sem_post(&task.open);
    assert_int_equal(read_slot(&builder, 0), 9);
    whr_kernel_release(cold);
    close_station(&builder);
    finish_as_parent();
  }
}

static const char *fork_and_return(void *unused) {
  if (start_child(0, NULL)) allow_leaks();
  return unused;
}

DEFINE_TEST(child_of_a_host_task_ends_when_the_task_returns) {
  IN_CHILD(PATIENT) {
    open_fixture(NULL);
    OK(whr_queue_host_task(here.queue, TASK(fork_and_return, NULL), 0, NULL, NULL));
    OK(whr_queue_wait(here.queue));
    close_fixture(NULL);
  }
}

int main(void) {
  const struct CMUnitTest everywhere[] = {
      cmocka_unit_test(child_forked_after_use_is_refused_by_every_call),
      cmocka_unit_test(child_forked_before_use_works_whatever_other_threads_did),
  };
  const struct CMUnitTest on_the_mock[] = {
      cmocka_unit_test(child_is_refused_while_its_parents_threads_hold_locks),
      cmocka_unit_test(child_of_a_host_task_ends_when_the_task_returns),
  };
  return cmocka_run_group_tests(everywhere, NULL, NULL) +
         (mock_open() ? cmocka_run_group_tests(on_the_mock, NULL, NULL) : 0);
}
