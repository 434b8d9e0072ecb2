#include "raw.h"

#include <dlfcn.h>
#include <level_zero/ze_api.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// The loader is the one that the plugin has opened.
#define MUST(name, ...)                                                                            \
  assert_int_equal(((__typeof__(name) *)dlsym(loader, #name))(__VA_ARGS__), ZE_RESULT_SUCCESS)

static void *loader;
static ze_driver_handle_t driver;
static ze_device_handle_t device;
static ze_event_pool_handle_t pool; // of the one event that a test has at a time

static void start(void *platform, void *handle) {
  loader = dlopen("libze_loader.so.1", RTLD_NOW | RTLD_NOLOAD);
  assert_non_null(loader);
  driver = platform;
  device = handle;
}

static void *new_context(void) {
  ze_context_handle_t context = NULL;
  MUST(zeContextCreate, driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC},
       &context);
  return context;
}

static void *new_queue(void *context) {
  const ze_command_queue_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                        .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  ze_command_list_handle_t list = NULL;
  MUST(zeCommandListCreateImmediate, context, device, &desc, &list);
  MUST(zeCommandListReset, list); // for the loader's lifetime checker
  return list;
}

static void *new_event(void *context) {
  const ze_event_pool_desc_t pool_desc = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                          .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                          .count = 1};
  const ze_event_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                .wait = ZE_EVENT_SCOPE_FLAG_HOST};
  ze_event_handle_t event = NULL;
  MUST(zeEventPoolCreate, context, &pool_desc, 1, &device, &pool);
  MUST(zeEventCreate, pool, &desc, &event);
  return event;
}

static void signal_event(void *event) { MUST(zeEventHostSignal, event); }
static void wait_event(void *event) { MUST(zeEventHostSynchronize, event, UINT64_MAX); }

static void copy(void *queue, void *destination, const void *source, size_t size) {
  MUST(zeCommandListAppendMemoryCopy, queue, destination, source, size, NULL, 0, NULL);
}

static void *new_memory(void *context, size_t size) {
  const ze_device_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void *memory = NULL;
  MUST(zeMemAllocDevice, context, &desc, size, 64, device, &memory);
  return memory;
}

static void read_memory(void *queue, void *destination, void *memory, size_t size) {
  copy(queue, destination, memory, size);
}

static void release(whr_native_kind kind, void *handle, void *context) {
  if (kind == WHR_NATIVE_CONTEXT) MUST(zeContextDestroy, handle);
  if (kind == WHR_NATIVE_QUEUE) MUST(zeCommandListDestroy, handle);
  if (kind == WHR_NATIVE_MEMORY) MUST(zeMemFree, context, handle);
  if (kind != WHR_NATIVE_EVENT) return;
  MUST(zeEventDestroy, handle);
  MUST(zeEventPoolDestroy, pool);
}

const raw_driver raw_level_zero = {start,        new_context, new_queue, new_event,
                                   signal_event, wait_event,  copy,      new_memory,
                                   read_memory,  copy,        release};
