// Allocations. The address of device memory is a range that faults, and its data lies elsewhere.
#include "mock/state.h"

#include <search.h>
#include <sys/mman.h>

#define LAZY_SIZE ((size_t)1 << 20) // from here up, pages are committed when touched
#define POISON 0xCD
#define FREED_LIMIT 64

static void *tree; // every allocation, and the freed ones below, by address
// The latest device memory freed, newest first, is kept to be reused and to be recognized.
static mock_allocation *freed;
static size_t freed_count;

/// Ranges that overlap are equal.
static int compare(const void *left, const void *right) {
  const mock_allocation *a = left, *b = right;
  if ((uintptr_t)a->address + a->size <= (uintptr_t)b->address) return -1;
  return (uintptr_t)b->address + b->size <= (uintptr_t)a->address;
}

static mock_allocation *find(const void *pointer, size_t size) {
  mock_allocation key = {.address = (char *)pointer, .size = size};
  mock_allocation **node = tfind(&key, &tree, compare);
  return node ? *node : NULL;
}

/// Aligned as the contract asks, and no better.
static char *map(size_t size, int protection) {
  char *start = mmap(NULL, size + WHR_PLUGIN_ALIGNMENT, protection,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? NULL : start + WHR_PLUGIN_ALIGNMENT;
}

static void unmap(char *address, size_t size) {
  if (address) munmap(address - WHR_PLUGIN_ALIGNMENT, size + WHR_PLUGIN_ALIGNMENT);
}

static char *bytes_create(size_t size) {
  if (size >= LAZY_SIZE) return map(size, PROT_READ | PROT_WRITE);
  void *bytes;
  return posix_memalign(&bytes, WHR_PLUGIN_ALIGNMENT, size) ? NULL : memset(bytes, POISON, size);
}

static void bytes_destroy(char *bytes, size_t size) {
  if (size >= LAZY_SIZE)
    unmap(bytes, size);
  else
    free(bytes);
}

/// Gives a record that is in the tree, with its address, size and kind set.
static mock_allocation *reserve(whr_memory_kind kind, size_t size, char *bytes) {
  mock_allocation *allocation = NULL;
  if (kind == WHR_MEMORY_DEVICE) DL_SEARCH_SCALAR(freed, allocation, size, size);
  if (allocation) {
    DL_DELETE(freed, allocation);
    freed_count--;
    return allocation;
  }
  allocation = malloc(sizeof *allocation);
  if (!allocation) return NULL;
  *allocation = (mock_allocation){.size = size, .kind = kind};
  allocation->address = kind == WHR_MEMORY_DEVICE ? map(size, PROT_NONE) : bytes;
  if (allocation->address && tsearch(allocation, &tree, compare)) return allocation;
  if (kind == WHR_MEMORY_DEVICE) unmap(allocation->address, size);
  free(allocation);
  return NULL;
}

static void retire(mock_allocation *allocation) {
  if (allocation->kind == WHR_MEMORY_DEVICE) {
    DL_PREPEND(freed, allocation);
    if (++freed_count <= FREED_LIMIT) return;
    allocation = freed->prev;
    DL_DELETE(freed, allocation);
    freed_count--;
    unmap(allocation->address, allocation->size);
  }
  tdelete(allocation, &tree, compare);
  free(allocation);
}

static uint64_t note_change(whr_plugin_context *context) {
  context->changed_by = pthread_self();
  return context->changed_at = ++mock.serial;
}

static whr_status check_request(const mock_call *call, const whr_plugin_context *context,
                                const whr_plugin_device *device, whr_memory_kind kind,
                                size_t size) {
  static const uint64_t features[] = {[WHR_MEMORY_DEVICE] = WHR_FEATURE_DEVICE_MEMORY,
                                      [WHR_MEMORY_HOST] = WHR_FEATURE_HOST_MEMORY,
                                      [WHR_MEMORY_SHARED] = WHR_FEATURE_SHARED_MEMORY};
  if (kind == WHR_MEMORY_HOST) {
    MOCK_REQUIRE(call, !device, "host memory is given a device");
    device = context->devices[0];
  }
  WHR_TRY(mock_check_device(call, context, device));
  MOCK_REQUIRE(call, kind <= WHR_MEMORY_SHARED && (device->info.features & features[kind]),
               "the device lacks memory of kind %d", (int)kind);
  MOCK_REQUIRE(call, size >= 1 && size <= device->info.max_allocation_size,
               "the size %zu is out of range", size);
  return WHR_OK;
}

whr_status mock_memory_alloc(whr_plugin_context *context, whr_plugin_device *device,
                             whr_memory_kind kind, size_t size, void **out_pointer) {
  MOCK_CALL(MOCK_MEMORY_ALLOC);
  WHR_TRY(mock_use(&call, context, MOCK_CONTEXT, ACCESS_SHARED));
  WHR_TRY(check_request(&call, context, device, kind, size));
  WHR_TRY(mock_admit(&call, context));
  size_t used = mock.bytes[WHR_MEMORY_DEVICE] + mock.bytes[WHR_MEMORY_SHARED];
  if (kind != WHR_MEMORY_HOST && used + size > mock.memory_cap)
    return mock_fail(WHR_ERROR_OUT_OF_DEVICE_MEMORY, "no room for %zu more bytes", size);

  char *bytes = bytes_create(size);
  mock_allocation *allocation = bytes ? reserve(kind, size, bytes) : NULL;
  if (!allocation) {
    bytes_destroy(bytes, size);
    return mock_no_memory();
  }
  allocation->bytes = bytes;
  allocation->context = context;
  allocation->device = device;
  allocation->serial = note_change(context);
  if (size > context->largest_size) {
    context->largest_size = size;
    context->largest_by = pthread_self();
  }
  mock.live[MOCK_ALLOCATION]++;
  context->live[MOCK_ALLOCATION]++;
  mock.bytes[kind] += size;
  *out_pointer = allocation->address;
  return WHR_OK;
}

static whr_status memory_free(mock_call *call, whr_plugin_context *context, void *pointer) {
  WHR_TRY(mock_use(call, context, MOCK_CONTEXT, ACCESS_SHARED));
  mock_pause(call);
  mock_allocation *allocation;
  WHR_TRY(mock_locate(call, context, pointer, 1, &allocation));
  MOCK_REQUIRE(call, allocation && allocation->address == pointer,
               "%p is not the start of an allocation", pointer);
  MOCK_REQUIRE(call, !allocation->in_flight, "the memory is in flight");

  note_change(context);
  if (allocation->size == context->largest_size) context->largest_size = 0;
  mock.live[MOCK_ALLOCATION]--;
  context->live[MOCK_ALLOCATION]--;
  mock.bytes[allocation->kind] -= allocation->size;
  bytes_destroy(allocation->bytes, allocation->size);
  allocation->bytes = NULL;
  retire(allocation);
  return WHR_OK;
}

void mock_memory_free(whr_plugin_context *context, void *pointer) {
  MOCK_CALL(MOCK_MEMORY_FREE);
  memory_free(&call, context, pointer);
}

whr_status mock_locate(const mock_call *call, const whr_plugin_context *context,
                       const void *pointer, size_t size, mock_allocation **out_allocation) {
  MOCK_REQUIRE(call, pointer, "a pointer is NULL");
  mock_allocation *allocation = *out_allocation = find(pointer, size);
  if (!allocation) return WHR_OK;
  MOCK_REQUIRE(call, allocation->bytes, "%p is in freed memory", pointer);
  MOCK_REQUIRE(call, allocation->context == context, "%p is in another context's memory", pointer);
  size_t offset = (uintptr_t)pointer - (uintptr_t)allocation->address;
  MOCK_REQUIRE(call, offset < allocation->size && size <= allocation->size - offset,
               "%zu bytes at %p cross the end of an allocation", size, pointer);
  return WHR_OK;
}
