// Makes each driver call fail once. The entry must name the call and leave nothing behind, so that
// trying it again works and the result is right.
#include "direct.h"

#include "level_zero/driver/wherry_ze_test.h"

#include <stdio.h>
#include <string.h>

typedef struct target {
  const char *name;
  size_t offset; // in `lz`
} target;

#define TARGET(name) {#name, offsetof(lz_loader, name)}

static const target targets[] = {
    TARGET(zeContextCreate),
    TARGET(zeEventPoolCreate),
    TARGET(zeEventCreate),
    TARGET(zeCommandListCreateImmediate),
    TARGET(zeCommandListReset),
    TARGET(zeMemAllocDevice),
    TARGET(zeMemAllocHost),
    TARGET(zeMemAllocShared),
    TARGET(zeModuleCreate),
    TARGET(zeModuleGetProperties),
    TARGET(zeKernelCreate),
    TARGET(zeKernelGetProperties),
    TARGET(zeKernelSetIndirectAccess),
    TARGET(zeKernelSetArgumentValue),
    TARGET(zeKernelSetGroupSize),
    TARGET(zeKernelSetGlobalOffsetExp),
    TARGET(zeCommandListAppendMemoryFill),
    TARGET(zeCommandListAppendLaunchKernel),
    TARGET(zeCommandListAppendMemoryCopy),
    TARGET(zeCommandListAppendBarrier),
    TARGET(zeMemGetAllocProperties),
    TARGET(zeDeviceCanAccessPeer),
    TARGET(zeDeviceGetGlobalTimestamps),
    TARGET(zeEventQueryKernelTimestamp),
};

static const target *current;
static unsigned refusals;

// It stands in for functions of any type: the caller passes the arguments and cleans up.
static ze_result_t refuse_once(void) {
  lz = direct.real;
  return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
}

static bool was_refused(whr_status status) {
  if (status == WHR_OK) return false;
  must_fail(status, WHR_ERROR_OUT_OF_DEVICE_MEMORY, current->name);
  must_fail(status, WHR_ERROR_OUT_OF_DEVICE_MEMORY, "ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY");
  refusals++;
  return true;
}

#define persist(call)                                                                              \
  do {                                                                                             \
    if (was_refused(call)) must(call);                                                             \
  } while (0)

static void compute(whr_plugin_device *const devices[2]) {
  const whr_plugin *plugin = direct.plugin;
  whr_plugin_program *program = NULL;
  whr_plugin_kernel *add = NULL;
  whr_plugin_kernel_info info = {.struct_size = sizeof info};
  persist(direct_build((whr_plugin_build){.module_count = 1, .modules = &direct.basic}, &program));
  persist(plugin->kernel_create(program, "add", &add, &info));
  void *near = NULL, *far = NULL, *host = NULL;
  persist(plugin->memory_alloc(direct.context, devices[0], WHR_MEMORY_SHARED, 16, &near));
  persist(plugin->memory_alloc(direct.context, devices[1], WHR_MEMORY_DEVICE, 16, &far));
  persist(plugin->memory_alloc(direct.context, NULL, WHR_MEMORY_HOST, 16, &host));

  const int five = 5;
  const whr_range range = {.dimensions = 1, .global = {2}, .offset = {2}};
  whr_plugin_event *event = NULL;
  whr_plugin_times times;
  persist(plugin->stream_fill(direct.stream, near, &five, sizeof five, 16, NULL));
  persist(direct_add(add, range, near, 2));
  persist(plugin->stream_copy(direct.stream, far, near, 16, NULL));
  persist(plugin->stream_copy(direct.stream, host, far, 16, &event));
  must(plugin->stream_flush(direct.stream));
  must(plugin->event_wait(event));
  persist(plugin->event_get_times(event, &times));
  const int expected[] = {5, 5, 7, 7};
  assert_memory_equal(host, expected, sizeof expected);

  plugin->event_destroy(event);
  plugin->kernel_destroy(add);
  plugin->program_destroy(program);
  plugin->memory_free(direct.context, near);
  plugin->memory_free(direct.context, far);
  plugin->memory_free(direct.context, host);
}

static void a_refused_call_is_named_and_leaves_nothing_behind(void **state) {
  (void)state;
  const wherry_ze_test_control *driver = wherry_ze_test_open();
  assert_non_null(driver);
  whr_plugin_device *const devices[] = {direct.device, direct.plugin->devices[1]->handle};
  ze_result_t (*stand_in)(void) = refuse_once;
  for (current = targets; current < targets + sizeof targets / sizeof *targets; current++) {
    refusals = 0;
    memcpy((char *)&lz + current->offset, (const void *)&stand_in, sizeof stand_in);
    persist(direct.plugin->context_create(2, devices, &direct.context));
    persist(direct.plugin->stream_create(direct.context, direct.device, WHR_PLUGIN_STREAM_PROFILING,
                                         &direct.stream));
    compute(devices);
    direct_close(NULL);
    if (refusals != 1) fail_msg("%s was refused %u times", current->name, refusals);
    // The driver itself reports what is left in a context that is destroyed.
    assert_int_equal(driver->counters().contexts, 0);
    assert_int_equal(driver->counters().violations, 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_refused_call_is_named_and_leaves_nothing_behind)};
  return cmocka_run_group_tests(tests, direct_start, NULL);
}
