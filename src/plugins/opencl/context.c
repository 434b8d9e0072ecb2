// Contexts and their memory.
#include "error.h"

#include <pthread.h>
#include <stdlib.h>

// In NVIDIA's driver, clSVMAlloc often fails while another thread is in clSVMFree.
static pthread_mutex_t svm_lock = PTHREAD_MUTEX_INITIALIZER;

static void CL_CALLBACK log_driver_message(const char *message, const void *details, size_t size,
                                           void *user) {
  (void)details, (void)size, (void)user;
  ocl_host->log(WHR_LOG_INFO, "the OpenCL driver says: %s", message);
}

/// All but its handle.
static whr_plugin_context *new_context(size_t device_count, whr_plugin_device *const *devices) {
  whr_plugin_context *context = malloc(sizeof *context + device_count * sizeof(cl_device_id));
  if (!context) return NULL;
  const ocl_pointer_calls svm = {clSetKernelArgSVMPointer, clEnqueueSVMMemcpy,
                                 clEnqueueSVMMemFill,      "clSetKernelArgSVMPointer",
                                 "clEnqueueSVMMemcpy",     "clEnqueueSVMMemFill"};
  context->platform = devices[0]->platform;
  context->memory = devices[0]->memory;
  context->calls = context->memory == OCL_MEMORY_USM ? context->platform->usm.calls : svm;
  context->device_count = device_count;
  uint64_t limit = UINT64_MAX;
  bool strict = false;
  for (size_t i = 0; i < device_count; i++) {
    const whr_device_info *info = &devices[i]->info;
    context->devices[i] = devices[i]->id;
    if (info->max_allocation_size < limit) limit = info->max_allocation_size;
    strict |= info->type != WHR_DEVICE_CPU && !devices[i]->nvidia;
  }
  context->pad_below = strict ? limit : 0;
  return context;
}

static whr_status finish_context(whr_plugin_context *context, const char *call, cl_int code,
                                 whr_status (*fail)(const char *, cl_int),
                                 whr_plugin_context **out_context) {
  if (code != CL_SUCCESS) {
    free(context);
    return fail(call, code);
  }
  *out_context = context;
  return WHR_OK;
}

whr_status ocl_context_create(size_t device_count, whr_plugin_device *const *devices,
                              whr_plugin_context **out_context) {
  whr_plugin_context *context = new_context(device_count, devices);
  if (!context) return ocl_fail_memory("a context");
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              (cl_context_properties)context->platform->id, 0};
  cl_int code;
  context->handle = clCreateContext(properties, (cl_uint)device_count, context->devices,
                                    log_driver_message, NULL, &code);
  return finish_context(context, "clCreateContext", code, ocl_fail, out_context);
}

whr_status ocl_context_import(void *handle, bool owned, size_t device_count,
                              whr_plugin_device *const *devices, whr_plugin_context **out_context) {
  whr_plugin_context *context = new_context(device_count, devices);
  if (!context) return ocl_fail_memory("a context");
  context->handle = handle;
  return finish_context(context, "clRetainContext", owned ? CL_SUCCESS : clRetainContext(handle),
                        ocl_fail_handle, out_context);
}

cl_device_id ocl_context_target(const whr_plugin_context *context,
                                const whr_plugin_device *device) {
  for (cl_device_id id = device->id; id; id = ocl_device_parent(id))
    for (size_t i = 0; i < context->device_count; i++)
      if (context->devices[i] == id) return id;
  return device->id;
}

void ocl_context_destroy(whr_plugin_context *context) {
  clReleaseContext(context->handle);
  free(context);
}

static whr_status out_of_memory(whr_memory_kind kind) {
  return kind == WHR_MEMORY_HOST ? WHR_ERROR_OUT_OF_HOST_MEMORY : WHR_ERROR_OUT_OF_DEVICE_MEMORY;
}

static whr_status alloc_usm(const whr_plugin_context *context, const whr_plugin_device *device,
                            whr_memory_kind kind, size_t size, void **out_pointer) {
  const ocl_platform *platform = context->platform;
  cl_int code = CL_SUCCESS;
  const char *call;
  void *pointer;
  if (kind == WHR_MEMORY_HOST) {
    call = "clHostMemAllocINTEL";
    pointer = platform->usm.alloc_host(context->handle, NULL, size, WHR_PLUGIN_ALIGNMENT, &code);
  } else {
    bool shared = kind == WHR_MEMORY_SHARED;
    call = shared ? "clSharedMemAllocINTEL" : "clDeviceMemAllocINTEL";
    pointer = (shared ? platform->usm.alloc_shared : platform->usm.alloc_device)(
        context->handle, ocl_context_target(context, device), NULL, size, WHR_PLUGIN_ALIGNMENT,
        &code);
  }
  if (pointer) {
    *out_pointer = pointer;
    return WHR_OK;
  }
  // Some drivers give no code, and a size can be too large for another device of the context.
  if (code == CL_SUCCESS || code == CL_INVALID_BUFFER_SIZE || code == CL_OUT_OF_RESOURCES)
    return ocl_fail_as(out_of_memory(kind), call, code);
  return ocl_fail(call, code);
}

static whr_status alloc_svm(const whr_plugin_context *context, whr_memory_kind kind, size_t size,
                            void **out_pointer) {
  cl_svm_mem_flags flags = CL_MEM_READ_WRITE;
  if (kind != WHR_MEMORY_DEVICE) {
    if (context->memory == OCL_MEMORY_COARSE_SVM)
      return ocl_host->fail(WHR_ERROR_UNSUPPORTED,
                            "host and shared memory need fine-grained SVM, which the driver lacks");
    flags |= CL_MEM_SVM_FINE_GRAIN_BUFFER;
    if (context->memory == OCL_MEMORY_ATOMIC_SVM) flags |= CL_MEM_SVM_ATOMICS;
  }
  pthread_mutex_lock(&svm_lock);
  void *pointer = clSVMAlloc(context->handle, flags, size, WHR_PLUGIN_ALIGNMENT);
  pthread_mutex_unlock(&svm_lock);
  if (!pointer) return ocl_host->fail(out_of_memory(kind), "clSVMAlloc refused %zu bytes", size);
  *out_pointer = pointer;
  return WHR_OK;
}

whr_status ocl_memory_alloc(whr_plugin_context *context, whr_plugin_device *device,
                            whr_memory_kind kind, size_t size, void **out_pointer) {
  size += size < context->pad_below;
  return context->memory == OCL_MEMORY_USM ? alloc_usm(context, device, kind, size, out_pointer)
                                           : alloc_svm(context, kind, size, out_pointer);
}

void ocl_memory_free(whr_plugin_context *context, void *pointer) {
  if (context->memory != OCL_MEMORY_USM) {
    pthread_mutex_lock(&svm_lock);
    clSVMFree(context->handle, pointer);
    pthread_mutex_unlock(&svm_lock);
    return;
  }
  cl_int code = context->platform->usm.free(context->handle, pointer);
  if (code != CL_SUCCESS)
    ocl_host->log(WHR_LOG_WARNING, "clMemFreeINTEL failed with %s", ocl_name(code).text);
}
