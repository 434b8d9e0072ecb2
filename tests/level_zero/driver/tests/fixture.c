#include "fixture.h"

#include <stdio.h>
#include <unistd.h>

enum { MAX_TESTS = 128, MAX_OWNED = 256, POOL_SIZE = 64 };

const wherry_ze_test_control *control;
bool current_api;
ze_driver_handle_t driver;
ze_device_handle_t devices[2];
ze_context_handle_t context;
ze_command_list_handle_t list;
ze_event_pool_handle_t pool;

static struct CMUnitTest tests[MAX_TESTS];
static const char *groups[MAX_TESTS];
static size_t test_count;

static struct owned {
  kind what;
  void *handle;
  ze_context_handle_t context;
} owned[MAX_OWNED];
static size_t owned_count;
static uint32_t next_event;
static uint64_t expected_violations;
static FILE *captured;
static int real_stderr;

void capture_stderr(void) {
  captured = tmpfile();
  assert_non_null(captured);
  if (captured) dup2(fileno(captured), STDERR_FILENO);
}

void expect_violation(const char *rule, ze_result_t result, const char *file, int line) {
  char text[2048] = "", start[128];
  dup2(real_stderr, STDERR_FILENO);
  ssize_t length = pread(fileno(captured), text, sizeof text - 1, 0);
  fclose(captured);
  size_t lines = 0, matching = 0;
  snprintf(start, sizeof start, "ze-test-driver: violation: %s: ze", rule);
  for (const char *at = text; (at = strchr(at, '\n')); at++) lines++;
  for (const char *at = text; (at = strstr(at, start)); at++) matching++;
  expected_violations += lines;
  // In a race, each thread may run into the other.
  size_t most = strcmp(rule, "threads") == 0 ? 2 : 1;
  if (result != ZE_RESULT_SUCCESS && result != ZE_RESULT_NOT_READY && length > 0 &&
      matching == lines && lines <= most)
    return;
  print_error("wanted an error and one line on '%s', got %#x and: %s\n", rule, result, text);
  _fail(file, line);
}

void *own(kind what, void *handle) {
  if (owned_count >= MAX_OWNED) abort();
  owned[owned_count++] = (struct owned){what, handle, context};
  return handle;
}

static ze_result_t destroy(const struct owned *it) {
  switch (it->what) {
  case CONTEXT: return zeContextDestroy(it->handle);
  case MEMORY: return zeMemFree(it->context, it->handle);
  case QUEUE: return zeCommandQueueDestroy(it->handle);
  case FENCE: return zeFenceDestroy(it->handle);
  case LIST: return zeCommandListDestroy(it->handle);
  case POOL: return zeEventPoolDestroy(it->handle);
  case EVENT: return zeEventDestroy(it->handle);
  case MODULE: return zeModuleDestroy(it->handle);
  case KERNEL: return zeKernelDestroy(it->handle);
  default: free(it->handle); return ZE_RESULT_SUCCESS;
  }
}

ze_result_t destroy_now(void *handle) {
  for (size_t i = 0; i < owned_count; i++) {
    if (owned[i].handle != handle) continue;
    ze_result_t result = destroy(&owned[i]);
    if (result == ZE_RESULT_SUCCESS) owned[i].handle = NULL;
    return result;
  }
  return ZE_RESULT_NOT_READY; // Neither a success nor a violation.
}

void switch_context(void) {
  OK(zeContextCreate(driver, DESC(ze_context_desc_t, CONTEXT_DESC), &context));
  own(CONTEXT, context);
  pool = new_pool(ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, NULL);
  list = another_list();
}

ze_command_list_handle_t new_list(int device, uint32_t ordinal, uint32_t flags,
                                  ze_command_queue_mode_t mode) {
  ze_command_list_handle_t made;
  OK(zeCommandListCreateImmediate(context, devices[device],
                                  DESC(ze_command_queue_desc_t, COMMAND_QUEUE_DESC,
                                       .ordinal = ordinal, .flags = flags, .mode = mode),
                                  &made));
  OK(zeCommandListReset(made)); // The loader's lifetime checker takes a new list for closed.
  return own(LIST, made);
}

ze_command_list_handle_t another_list(void) {
  return new_list(0, 0, 0, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
}

ze_command_list_handle_t new_regular_list(void) {
  ze_command_list_handle_t made;
  OK(zeCommandListCreate(context, devices[0], DESC(ze_command_list_desc_t, COMMAND_LIST_DESC),
                         &made));
  OK(zeCommandListReset(made));
  return own(LIST, made);
}

ze_command_queue_handle_t new_queue(uint32_t ordinal) {
  ze_command_queue_handle_t made;
  OK(zeCommandQueueCreate(context, devices[0],
                          DESC(ze_command_queue_desc_t, COMMAND_QUEUE_DESC, .ordinal = ordinal),
                          &made));
  return own(QUEUE, made);
}

ze_fence_handle_t new_fence(ze_command_queue_handle_t queue) {
  ze_fence_handle_t made;
  OK(zeFenceCreate(queue, DESC(ze_fence_desc_t, FENCE_DESC), &made));
  return own(FENCE, made);
}

ze_event_pool_handle_t new_pool(ze_event_pool_flags_t flags, const void *next) {
  ze_event_pool_handle_t made;
  OK(zeEventPoolCreate(context,
                       DESC(ze_event_pool_desc_t, EVENT_POOL_DESC, .pNext = next, .flags = flags,
                            .count = POOL_SIZE),
                       0, NULL, &made));
  return own(POOL, made);
}

ze_event_handle_t new_event_in(ze_event_pool_handle_t from, ze_event_scope_flags_t signal) {
  ze_event_handle_t made;
  OK(zeEventCreate(from, DESC(ze_event_desc_t, EVENT_DESC, .index = next_event++, .signal = signal),
                   &made));
  return own(EVENT, made);
}

ze_event_handle_t new_event(void) { return new_event_in(pool, ZE_EVENT_SCOPE_FLAG_HOST); }

static int *allocate(ze_memory_type_t type, size_t size, const void *next) {
  const ze_device_mem_alloc_desc_t *device =
      DESC(ze_device_mem_alloc_desc_t, DEVICE_MEM_ALLOC_DESC, .pNext = next);
  const ze_host_mem_alloc_desc_t *host = DESC(ze_host_mem_alloc_desc_t, HOST_MEM_ALLOC_DESC);
  void *made = NULL;
  if (type == ZE_MEMORY_TYPE_DEVICE)
    OK(zeMemAllocDevice(context, device, size, 0, devices[0], &made));
  else if (type == ZE_MEMORY_TYPE_HOST)
    OK(zeMemAllocHost(context, host, size, 0, &made));
  else
    OK(zeMemAllocShared(context, device, host, size, 0, devices[0], &made));
  return own(MEMORY, made);
}

int *new_ints(ze_memory_type_t type, size_t count) {
  int *made = allocate(type, count * sizeof(int), NULL);
  if (type != ZE_MEMORY_TYPE_DEVICE) memset(made, 0, count * sizeof(int));
  return made;
}

int *new_huge(void) {
  return allocate(ZE_MEMORY_TYPE_SHARED, 5ULL << 30,
                  DESC(ze_relaxed_allocation_limits_exp_desc_t, RELAXED_ALLOCATION_LIMITS_EXP_DESC,
                       .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE));
}

// The files lie in the working folder.
bytes read_spirv(const char *name) {
  enum { ROOM = 1 << 16 };
  char path[64];
  snprintf(path, sizeof path, "%s.spv", name);
  bytes read = {own(HEAP, malloc(ROOM)), 0};
  FILE *file = fopen(path, "rb");
  if (file) {
    read.size = fread(read.data, 1, ROOM, file);
    fclose(file);
  }
  assert_in_range(read.size, 1, ROOM - 1);
  return read;
}

ze_module_desc_t module_desc(ze_module_format_t format, bytes input) {
  return *DESC(ze_module_desc_t, MODULE_DESC, .format = format, .inputSize = input.size,
               .pInputModule = input.data);
}

ze_module_handle_t new_module_from(const ze_module_desc_t *desc) {
  ze_module_handle_t made;
  OK(zeModuleCreate(context, devices[0], desc, &made, NULL));
  return own(MODULE, made);
}

ze_module_handle_t new_module(const char *name, const char *flags) {
  ze_module_desc_t desc = module_desc(ZE_MODULE_FORMAT_IL_SPIRV, read_spirv(name));
  desc.pBuildFlags = flags;
  return new_module_from(&desc);
}

bytes native_binary(ze_module_handle_t module) {
  bytes binary = {0};
  OK(zeModuleGetNativeBinary(module, &binary.size, NULL));
  binary.data = own(HEAP, malloc(binary.size + 1));
  OK(zeModuleGetNativeBinary(module, &binary.size, binary.data));
  return binary;
}

ze_kernel_handle_t new_kernel_in(ze_module_handle_t module, const char *name) {
  ze_kernel_handle_t made;
  OK(zeKernelCreate(module, DESC(ze_kernel_desc_t, KERNEL_DESC, .pKernelName = name), &made));
  ze_kernel_properties_t *properties = DESC(ze_kernel_properties_t, KERNEL_PROPERTIES);
  OK(zeKernelGetProperties(made, properties));
  OK(zeKernelSetGroupSize(made, properties->requiredGroupSizeX ? properties->requiredGroupSizeX : 1,
                          1, 1));
  return own(KERNEL, made);
}

ze_kernel_handle_t new_kernel(const char *name) {
  return new_kernel_in(new_module("kernels", NULL), name);
}

ze_kernel_handle_t with_arguments(ze_kernel_handle_t kernel, int *out, int value) {
  OK(zeKernelSetArgumentValue(kernel, 0, sizeof out, &out));
  OK(zeKernelSetArgumentValue(kernel, 1, sizeof value, &value));
  return kernel;
}

ze_result_t launch(ze_command_list_handle_t on, ze_kernel_handle_t kernel, ze_event_handle_t signal,
                   ze_event_handle_t wait) {
  return zeCommandListAppendLaunchKernel(on, kernel, &(ze_group_count_t){1, 1, 1}, signal,
                                         wait != NULL, wait ? &wait : NULL);
}

ze_result_t put(ze_command_list_handle_t on, int *out, int value, ze_event_handle_t signal,
                ze_event_handle_t wait) {
  return zeCommandListAppendMemoryFill(on, out, &value, sizeof value, sizeof value, signal,
                                       wait != NULL, wait ? &wait : NULL);
}

void finish(ze_command_list_handle_t on) {
  ze_event_handle_t done = new_event();
  OK(zeCommandListAppendBarrier(on, done, 0, NULL));
  OK(zeEventHostSynchronize(done, FOREVER));
}

void run(ze_kernel_handle_t kernel) {
  OK(launch(list, kernel, NULL, NULL));
  finish(list);
}

static int start_driver(void **state) {
  (void)state;
  real_stderr = dup(STDERR_FILENO);
  const char *api = getenv("WHERRY_ZE_TEST_API");
  current_api = !api || strcmp(api, "1.3") != 0;
  control = wherry_ze_test_open();
  assert_non_null(control);
  OK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  OK(zeDriverGet(&(uint32_t){1}, &driver));
  OK(zeDeviceGet(driver, &(uint32_t){2}, devices));
  return 0;
}

static int set_up(void **state) {
  (void)state;
  next_event = 0;
  owned_count = 0;
  expected_violations = control->counters().violations;
  switch_context();
  return 0;
}

static int tear_down(void **state) {
  (void)state;
  control->hold(false);
  while (owned_count)
    if (owned[--owned_count].handle) OK(destroy(&owned[owned_count]));
  assert_int_equal(control->counters().violations, expected_violations);
  assert_int_equal(control->counters().contexts, 0);
  return 0;
}

void add_test(const char *group, const char *name, CMUnitTestFunction function) {
  if (test_count == MAX_TESTS) abort();
  groups[test_count] = group;
  tests[test_count++] = (struct CMUnitTest){name, function, set_up, tear_down, NULL};
}

int main(int argc, char **argv) {
  size_t chosen = 0;
  for (size_t i = 0; i < test_count; i++)
    if (argc == 2 && strcmp(argv[1], groups[i]) == 0) tests[chosen++] = tests[i];
  if (chosen) return _cmocka_run_group_tests(argv[1], tests, chosen, start_driver, NULL) != 0;
  fprintf(stderr, "usage: %s GROUP, with a group that has tests\n", argv[0]);
  return 2;
}
