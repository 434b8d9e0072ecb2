#include "allocation.h"

#include "engine.h"

#include <search.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utlist.h>

enum {
  JUNK_BYTES = 64 << 10,
  MAX_ALIGNMENT = 2 << 20,
  // Hiding costs two system calls a wait for each allocation, so it stops after this many.
  MAX_TIMES_HIDDEN = 64,
};

static void *by_address;
static zt_allocation *hidden, *revealed;

// Ranges include their end. No two touch, since each mapping is longer than its allocation.
static int compare_ranges(const void *left, const void *right) {
  const zt_allocation *a = left, *b = right;
  if ((uintptr_t)a->base + a->size < (uintptr_t)b->base) return -1;
  return (uintptr_t)b->base + b->size < (uintptr_t)a->base;
}

zt_allocation *zt_allocation_find(const void *pointer) {
  zt_allocation key = {.base = (char *)pointer};
  zt_allocation **found = tfind(&key, &by_address, compare_ranges);
  return found ? *found : NULL;
}

ze_result_t zt_allocation_check(const zt_allocation *allocation, const zt_context *context,
                                const zt_device *device, const void *pointer, size_t size) {
  ZT_TRY(zt_check_context(&allocation->object, context));
  ZT_REQUIRE(allocation->type != ZE_MEMORY_TYPE_DEVICE ||
                 allocation->device->index == device->index || zt_config.peer,
             INVALID_ARGUMENT, "device", "device %u has no peer access to the memory of device %u",
             device->index, allocation->device->index);
  size_t offset = (size_t)((const char *)pointer - allocation->base);
  ZT_REQUIRE(size <= allocation->size - offset, INVALID_SIZE, "memory",
             "%zu bytes at offset %zu overrun an allocation of %zu", size, offset,
             allocation->size);
  return ZE_RESULT_SUCCESS;
}

static void move_to(zt_allocation *allocation, zt_allocation **list) {
  if (allocation->list) DL_DELETE(*allocation->list, allocation);
  allocation->list = list;
  if (list) DL_APPEND(*list, allocation);
}

static void hide(zt_allocation *allocation) {
  mprotect(allocation->mapping, allocation->mapping_size, PROT_NONE);
  allocation->times_hidden++;
  move_to(allocation, &hidden);
}

void zt_hide_device_memory(void) {
  while (revealed) hide(revealed);
}

void zt_reveal_device_memory(void) {
  while (hidden) {
    if (mprotect(hidden->mapping, hidden->mapping_size, PROT_READ | PROT_WRITE) != 0)
      zt_note("cannot make %zu bytes of device memory accessible", hidden->size);
    move_to(hidden, hidden->times_hidden < MAX_TIMES_HIDDEN ? &revealed : NULL);
  }
}

static bool relaxes_limit(const void *next) {
  const ze_relaxed_allocation_limits_exp_desc_t *desc =
      zt_find_next(next, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
  return desc && desc->flags & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE;
}

static ze_result_t allocate(ze_context_handle_t handle, zt_device *device, ze_memory_type_t type,
                            size_t size, size_t alignment, bool relaxed, void **out) {
  ZT_GET(context, context, handle);
  ZT_POINTER(out);
  ZT_TRY(zt_context_admits(context, device));
  if (!size || (size > ZT_MAX_ALLOCATION && !relaxed)) return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  if (alignment & (alignment - 1) || alignment > MAX_ALIGNMENT)
    return ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT;
  ze_result_t full =
      device ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY : ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  if (size > zt_config.memory - (device ? device->allocated : 0)) return full;

  if (alignment < 64) alignment = 64;
  size_t mapping_size = size + 2 * alignment;
  char *mapping = mmap(NULL, mapping_size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return full;

  zt_allocation *made = zt_object_create(ZT_KIND_allocation, sizeof *made, &context->object);
  made->type = type;
  made->device = device;
  made->mapping = mapping;
  made->mapping_size = mapping_size;
  made->base = mapping + (alignment - (uintptr_t)mapping % alignment) % alignment;
  made->size = size;
  if (!tsearch(made, &by_address, compare_ranges)) {
    munmap(mapping, mapping_size);
    zt_object_destroy(&made->object);
    return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  }
  memset(made->base, 0xA5, size < JUNK_BYTES ? size : JUNK_BYTES);
  if (type == ZE_MEMORY_TYPE_DEVICE) hide(made);
  if (device) device->allocated += size;
  *out = made->base;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemAllocDevice(ze_context_handle_t hContext,
                             const ze_device_mem_alloc_desc_t *device_desc, size_t size,
                             size_t alignment, ze_device_handle_t hDevice, void **pptr) {
  ZT_ENTER;
  ZT_GET(device, device, hDevice);
  ZT_STRUCT(device_desc, DEVICE_MEM_ALLOC_DESC);
  return allocate(hContext, device, ZE_MEMORY_TYPE_DEVICE, size, alignment,
                  relaxes_limit(device_desc->pNext), pptr);
}

ze_result_t zeMemAllocHost(ze_context_handle_t hContext, const ze_host_mem_alloc_desc_t *host_desc,
                           size_t size, size_t alignment, void **pptr) {
  ZT_ENTER;
  ZT_STRUCT(host_desc, HOST_MEM_ALLOC_DESC);
  return allocate(hContext, NULL, ZE_MEMORY_TYPE_HOST, size, alignment,
                  relaxes_limit(host_desc->pNext), pptr);
}

ze_result_t zeMemAllocShared(ze_context_handle_t hContext,
                             const ze_device_mem_alloc_desc_t *device_desc,
                             const ze_host_mem_alloc_desc_t *host_desc, size_t size,
                             size_t alignment, ze_device_handle_t hDevice, void **pptr) {
  ZT_ENTER;
  zt_device *device = hDevice ? zt_get(hDevice, ZT_KIND_device) : NULL;
  if (hDevice && !device) return ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
  ZT_STRUCT(device_desc, DEVICE_MEM_ALLOC_DESC);
  ZT_STRUCT(host_desc, HOST_MEM_ALLOC_DESC);
  return allocate(hContext, device, ZE_MEMORY_TYPE_SHARED, size, alignment,
                  relaxes_limit(device_desc->pNext) || relaxes_limit(host_desc->pNext), pptr);
}

static ze_result_t release(const zt_context *context, void *ptr) {
  zt_allocation *allocation = zt_allocation_find(ptr);
  ZT_REQUIRE(allocation && allocation->base == ptr, INVALID_ARGUMENT, "memory",
             "%p is not the start of a live allocation", ptr);
  ZT_TRY(zt_check_context(&allocation->object, context));
  ZT_TRY(zt_check_destroy(&allocation->object));
  tdelete(allocation, &by_address, compare_ranges);
  move_to(allocation, NULL);
  munmap(allocation->mapping, allocation->mapping_size);
  if (allocation->device) allocation->device->allocated -= allocation->size;
  zt_object_destroy(&allocation->object);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemFree(ze_context_handle_t hContext, void *ptr) {
  ZT_ENTER;
  ZT_GET(context, context, hContext);
  return release(context, ptr);
}

static bool in_use(const zt_context *context, const void *pointer) {
  const zt_allocation *found = zt_allocation_find(pointer);
  return found && found->object.context == context && found->object.users;
}

ze_result_t zeMemFreeExt(ze_context_handle_t hContext,
                         const ze_memory_free_ext_desc_t *pMemFreeDesc, void *ptr) {
  ZT_ENTER;
  ZT_GET(context, context, hContext);
  ZT_STRUCT(pMemFreeDesc, MEMORY_FREE_EXT_DESC);
  if (pMemFreeDesc->freePolicy & ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE)
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  bool blocks = pMemFreeDesc->freePolicy & ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE;
  for (zt_timeline *timeline = context->timelines; blocks && timeline && in_use(context, ptr);
       timeline = timeline->next) {
    ze_result_t result = zt_wait_timeline(timeline, UINT64_MAX);
    if (result && !context->lost) return result;
  }
  return release(context, ptr);
}

static const zt_allocation *containing(const zt_context *context, const void *pointer) {
  const zt_allocation *found = zt_allocation_find(pointer);
  return found && found->object.context == context && pointer != found->base + found->size ? found
                                                                                           : NULL;
}

ze_result_t zeMemGetAllocProperties(ze_context_handle_t hContext, const void *ptr,
                                    ze_memory_allocation_properties_t *pMemAllocProperties,
                                    ze_device_handle_t *phDevice) {
  ZT_ENTER;
  ZT_GET(context, context, hContext);
  ZT_STRUCT(pMemAllocProperties, MEMORY_ALLOCATION_PROPERTIES);
  const zt_allocation *found = containing(context, ptr);
  pMemAllocProperties->type = found ? found->type : ZE_MEMORY_TYPE_UNKNOWN;
  pMemAllocProperties->id = found ? found->object.serial : 0;
  pMemAllocProperties->pageSize = (uint64_t)getpagesize();
  if (phDevice) *phDevice = found ? (ze_device_handle_t)found->device : NULL;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemGetAddressRange(ze_context_handle_t hContext, const void *ptr, void **pBase,
                                 size_t *pSize) {
  ZT_ENTER;
  ZT_GET(context, context, hContext);
  const zt_allocation *found = containing(context, ptr);
  if (!found) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (pBase) *pBase = found->base;
  if (pSize) *pSize = found->size;
  return ZE_RESULT_SUCCESS;
}

// Everything is always resident, which leaves only the arguments to check.
static ze_result_t check_residency(ze_context_handle_t context_handle,
                                   ze_device_handle_t device_handle, void *pointer, size_t size) {
  ZT_GET(context, context, context_handle);
  ZT_GET(device, device, device_handle);
  ZT_TRY(zt_context_admits(context, device));
  const zt_allocation *allocation = zt_allocation_find(pointer);
  ZT_REQUIRE(allocation, INVALID_ARGUMENT, "memory", "%p is in no live allocation", pointer);
  return zt_allocation_check(allocation, context, device, pointer, size);
}

ze_result_t zeContextMakeMemoryResident(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                        void *ptr, size_t size) {
  ZT_ENTER;
  return check_residency(hContext, hDevice, ptr, size);
}

ze_result_t zeContextEvictMemory(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                 void *ptr, size_t size) {
  ZT_ENTER;
  return check_residency(hContext, hDevice, ptr, size);
}
