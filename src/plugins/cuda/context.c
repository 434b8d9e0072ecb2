#include "context.h"

#include "event.h"
#include "transfer.h"

#include <stdlib.h>

static whr_status retain_primary(whr_plugin_device *device, CUcontext *out_handle) {
  NV_TRY(cuDevicePrimaryCtxRetain, out_handle, device->handle);
  CUcontext again;
  if (!atomic_exchange(&device->kept, true) &&
      nv.cuDevicePrimaryCtxRetain(&again, device->handle) != CUDA_SUCCESS)
    atomic_store(&device->kept, false);
  return WHR_OK;
}

static void add_site(whr_plugin_context *context, whr_plugin_device *device, CUcontext handle,
                     nv_tenure tenure) {
  context->sites[context->count++] = (nv_site){.handle = handle,
                                               .device = device,
                                               .tenure = tenure,
                                               .lock = PTHREAD_MUTEX_INITIALIZER,
                                               .clock_lock = PTHREAD_MUTEX_INITIALIZER};
}

whr_status nv_context_create(size_t device_count, whr_plugin_device *const *devices,
                             whr_plugin_context **out_context) {
  whr_plugin_context *context = calloc(1, sizeof *context + device_count * sizeof(nv_site));
  if (!context) return nv_out_of_memory("a context");
  for (size_t i = 0; i < device_count; i++) {
    CUcontext handle;
    whr_status status = retain_primary(devices[i], &handle);
    if (status != WHR_OK) {
      nv_context_destroy(context);
      return status;
    }
    add_site(context, devices[i], handle, NV_PRIMARY);
  }
  *out_context = context;
  return WHR_OK;
}

whr_status nv_context_import(void *handle, bool owned, size_t device_count,
                             whr_plugin_device *const *devices, whr_plugin_context **out_context) {
  if (device_count != 1)
    return nv_fail(WHR_ERROR_INVALID_VALUE, "a CUcontext has one device, and %zu were given",
                   device_count);
  whr_plugin_context *context = calloc(1, sizeof *context + sizeof(nv_site));
  if (!context) return nv_out_of_memory("a context");
  // A primary context is released, and any other destroyed.
  nv_tenure tenure = owned ? NV_OWNED : NV_BORROWED;
  CUcontext primary;
  if (owned && nv.cuDevicePrimaryCtxRetain(&primary, devices[0]->handle) == CUDA_SUCCESS) {
    if (primary == handle) tenure = NV_PRIMARY;
    NV_RELEASE(cuDevicePrimaryCtxRelease, devices[0]->handle);
  }
  add_site(context, devices[0], handle, tenure);
  *out_context = context;
  return WHR_OK;
}

// True if the CUDA context is lost.
static bool empty_site(nv_site *site) {
  NV_ENTER(site->handle);
  nv_events_clear(site);
  nv_clock_clear(site);
  nv_transfers_clear(site);
  return nv_result_status(nv.cuStreamQuery(NULL)) == WHR_ERROR_DEVICE_LOST;
}

void nv_context_destroy(whr_plugin_context *context) {
  for (nv_site *site = context->sites; site < context->sites + context->count; site++) {
    bool lost = empty_site(site);
    if (site->tenure == NV_OWNED) NV_RELEASE(cuCtxDestroy, site->handle);
    if (site->tenure != NV_PRIMARY) continue;
    // The driver starts afresh only once nobody holds the context.
    if (lost && atomic_exchange(&site->device->kept, false))
      NV_RELEASE(cuDevicePrimaryCtxRelease, site->device->handle);
    NV_RELEASE(cuDevicePrimaryCtxRelease, site->device->handle);
  }
  free(context);
}

static whr_status read_free_memory(CUcontext handle, uint64_t *out_size) {
  NV_ENTER(handle);
  size_t free_size = 0, total_size = 0;
  NV_TRY(cuMemGetInfo, &free_size, &total_size);
  *out_size = free_size;
  return WHR_OK;
}

whr_status nv_device_get_free_memory(whr_plugin_device *device, uint64_t *out_size) {
  CUcontext handle;
  WHR_TRY(retain_primary(device, &handle));
  whr_status status = read_free_memory(handle, out_size);
  NV_RELEASE(cuDevicePrimaryCtxRelease, device->handle);
  return status;
}

whr_status nv_memory_pin(size_t size, void **out_pointer) {
  CUresult result =
      nv.cuMemHostAlloc(out_pointer, size, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  if (result != CUDA_ERROR_OUT_OF_MEMORY) return nv_check("cuMemHostAlloc", result);
  return nv_fail(WHR_ERROR_OUT_OF_HOST_MEMORY, "cuMemHostAlloc failed with %s",
                 nv_result_name(result));
}

whr_status nv_memory_alloc(whr_plugin_context *context, whr_plugin_device *device,
                           whr_memory_kind kind, size_t size, void **out_pointer) {
  NV_ENTER(nv_site_of(context, device)->handle);
  if (kind == WHR_MEMORY_HOST) return nv_memory_pin(size, out_pointer);
  CUdeviceptr address = 0;
  if (kind == WHR_MEMORY_SHARED)
    NV_TRY(cuMemAllocManaged, &address, size, CU_MEM_ATTACH_GLOBAL);
  else
    NV_TRY(cuMemAlloc, &address, size);
  *out_pointer = (void *)(uintptr_t)address;
  return WHR_OK;
}

whr_memory_kind nv_memory_kind(const void *pointer) {
  unsigned type = 0, managed = 0;
  CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                  CU_POINTER_ATTRIBUTE_IS_MANAGED};
  // This form succeeds for memory that the driver does not know.
  nv.cuPointerGetAttributes(2, wanted, (void *[]){&type, &managed}, (uintptr_t)pointer);
  if (managed) return WHR_MEMORY_SHARED;
  if (type == CU_MEMORYTYPE_HOST) return WHR_MEMORY_HOST;
  return type ? WHR_MEMORY_DEVICE : WHR_MEMORY_UNKNOWN;
}

// With unified addresses, any context may free another's memory.
void nv_memory_free(whr_plugin_context *context, void *pointer) {
  NV_ENTER(context->sites->handle);
  if (nv_memory_kind(pointer) == WHR_MEMORY_HOST)
    NV_RELEASE(cuMemFreeHost, pointer);
  else
    NV_RELEASE(cuMemFree, (uintptr_t)pointer);
}
