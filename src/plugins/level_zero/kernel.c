#include "kernel.h"

#include "program.h"
#include "shape.h"
#include "stream.h"

#include <stdlib.h>

#define HELD_UNKNOWN ((uintptr_t)1)

// No lock: the runtime makes one call at a time for a kernel, and the driver captures the
// arguments when a launch is appended.
struct whr_plugin_kernel {
  ze_kernel_handle_t handle;
  lz_shape shape;
  size_t arg_count;
  // What each argument is set to: a pointer, or a local size negated. Else `HELD_UNKNOWN`.
  uintptr_t held[];
};

static whr_status find_kernel(const whr_plugin_program *program, const char *name,
                              ze_kernel_handle_t *out_handle) {
  const ze_kernel_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
  for (uint32_t i = 0; i < program->module_count; i++) {
    ze_result_t result = LZ_CALL(zeKernelCreate, program->modules[i], &desc, out_handle);
    if (result != ZE_RESULT_ERROR_INVALID_KERNEL_NAME) return lz_check("zeKernelCreate", result);
  }
  return lz_host->fail(WHR_ERROR_NO_KERNEL,
                       "zeKernelCreate failed with %s: the program has no kernel '%s'",
                       lz_result_name(ZE_RESULT_ERROR_INVALID_KERNEL_NAME), name);
}

// The driver keeps resident only what it sees in pointer arguments, unless it is told of more.
static whr_status allow_indirect_access(ze_kernel_handle_t handle, uint64_t features) {
  ze_kernel_indirect_access_flags_t flags = ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE;
  if (features & WHR_FEATURE_HOST_MEMORY) flags |= ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST;
  if (features & WHR_FEATURE_SHARED_MEMORY) flags |= ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED;
  return LZ_CHECK(zeKernelSetIndirectAccess, handle, flags);
}

static void describe(const whr_device_info *device, const ze_kernel_properties_t *properties,
                     uint32_t multiple, whr_plugin_kernel_info *info) {
  uint64_t most = (uint64_t)properties->maxSubgroupSize * properties->maxNumSubgroups;
  if (!multiple) multiple = properties->maxSubgroupSize;
  info->arg_count = properties->numKernelArgs;
  info->max_group_size = most ? lz_min(most, device->max_group_size) : device->max_group_size;
  info->preferred_group_multiple = multiple ? multiple : 1;
  info->local_memory_size = properties->localMemSize;
  info->private_memory_size = properties->privateMemSize;
  info->required_group_size[0] = properties->requiredGroupSizeX;
  info->required_group_size[1] = properties->requiredGroupSizeY;
  info->required_group_size[2] = properties->requiredGroupSizeZ;
  info->max_sub_group_size = properties->maxSubgroupSize;
  info->max_sub_groups = properties->maxNumSubgroups;
  info->required_sub_group_size = properties->requiredSubgroupSize;
  info->required_sub_groups = properties->requiredNumSubGroups;
}

ze_kernel_handle_t lz_kernel_handle(const whr_plugin_kernel *kernel) { return kernel->handle; }

whr_status lz_kernel_create(whr_plugin_program *program, const char *name,
                            whr_plugin_kernel **out_kernel, whr_plugin_kernel_info *out_info) {
  const whr_plugin_device *device = program->device;
  ze_kernel_handle_t handle = NULL;
  whr_status status = find_kernel(program, name, &handle);
  if (status != WHR_OK) return status;

  ze_kernel_preferred_group_size_properties_t preferred = {
      .stype = ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES};
  ze_kernel_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  if (device->driver->api_version >= ZE_API_VERSION_1_2) properties.pNext = &preferred;
  whr_plugin_kernel *kernel = NULL;
  status = LZ_CHECK(zeKernelGetProperties, handle, &properties);
  if (status == WHR_OK) status = allow_indirect_access(handle, device->info.features);
  if (status == WHR_OK) {
    kernel = calloc(1, sizeof *kernel + properties.numKernelArgs * sizeof *kernel->held);
    if (!kernel) status = lz_out_of_memory("a kernel");
  }
  if (status != WHR_OK) {
    LZ_RELEASE(zeKernelDestroy, handle);
    return status;
  }
  describe(&device->info, &properties, preferred.preferredMultiple, out_info);
  kernel->handle = handle;
  kernel->arg_count = properties.numKernelArgs;
  kernel->shape =
      (lz_shape){.device = &device->info,
                 .max_group_size = out_info->max_group_size,
                 .required = {properties.requiredGroupSizeX, properties.requiredGroupSizeY,
                              properties.requiredGroupSizeZ}};
  *out_kernel = kernel;
  return lz_kernel_set_allocations(kernel, 0, NULL);
}

// The driver ties a pointer argument to the allocation that held it, so each is set again.
whr_status lz_kernel_set_allocations(whr_plugin_kernel *kernel, size_t count,
                                     void *const *pointers) {
  (void)count;
  (void)pointers;
  for (size_t i = 0; i < kernel->arg_count; i++) kernel->held[i] = HELD_UNKNOWN;
  return WHR_OK;
}

void lz_kernel_destroy(whr_plugin_kernel *kernel) {
  LZ_RELEASE(zeKernelDestroy, kernel->handle);
  free(kernel);
}

__attribute__((cold, noinline)) static whr_status
refuse_argument(whr_plugin_kernel *kernel, uint32_t index, ze_result_t result) {
  kernel->held[index] = HELD_UNKNOWN;
  whr_status status = lz_result_status(result);
  if (result == ZE_RESULT_ERROR_INVALID_ARGUMENT) status = WHR_ERROR_INVALID_ARGUMENT;
  return lz_host->fail(status, "zeKernelSetArgumentValue failed with %s for argument %u",
                       lz_result_name(result), index);
}

#define INLINE static inline __attribute__((always_inline))

// Out of line, as a warm launch seldom changes a pointer or a local size.
__attribute__((noinline)) static ze_result_t set_reference(whr_plugin_kernel *kernel,
                                                           uint32_t index, const whr_arg *arg) {
  kernel->held[index] = (uintptr_t)arg->data - arg->size;
  return lz.zeKernelSetArgumentValue(kernel->handle, index,
                                     arg->kind == WHR_ARG_LOCAL ? arg->size : sizeof arg->data,
                                     arg->data ? &arg->data : NULL);
}

INLINE whr_status set_arguments(whr_plugin_kernel *kernel, const whr_arg *arg) {
  for (size_t i = 0; i < kernel->arg_count; i++, arg++) {
    ze_result_t result;
    if (arg->kind == WHR_ARG_VALUE) {
      kernel->held[i] = HELD_UNKNOWN;
      result = lz.zeKernelSetArgumentValue(kernel->handle, (uint32_t)i, arg->size, arg->data);
    } else if (LZ_UNLIKELY(kernel->held[i] != (uintptr_t)arg->data - arg->size)) {
      result = set_reference(kernel, (uint32_t)i, arg);
    } else {
      continue;
    }
    if (LZ_UNLIKELY(result != ZE_RESULT_SUCCESS))
      return lz_failure(refuse_argument(kernel, (uint32_t)i, result));
  }
  return WHR_OK;
}

INLINE whr_status append(whr_plugin_stream *stream, const whr_plugin_kernel *kernel,
                         whr_plugin_event **out_event) {
  ze_result_t result;
  if (!out_event && !stream->chained) {
    result = lz.zeCommandListAppendLaunchKernel(stream->list, kernel->handle, &kernel->shape.counts,
                                                NULL, 0, NULL);
  } else {
    if (LZ_UNLIKELY(!stream->spare || (out_event && stream->shelf->timed))) {
      whr_status status = lz_stream_prepare(stream, out_event != NULL);
      if (status != WHR_OK) return status;
    }
    result = lz.zeCommandListAppendLaunchKernel(stream->list, kernel->handle, &kernel->shape.counts,
                                                stream->spare->handle, stream->wait_count,
                                                &stream->previous);
    if (result == ZE_RESULT_SUCCESS) lz_stream_commit(stream, out_event);
  }
  if (result == ZE_RESULT_SUCCESS) return WHR_OK;
  return lz_context_fail(stream->context, "zeCommandListAppendLaunchKernel", result);
}

INLINE whr_status prepare(whr_plugin_kernel *kernel, const whr_range *range, const whr_arg *args) {
  if (lz_gone()) return lz_fail("zeKernelSetArgumentValue", ZE_RESULT_ERROR_UNINITIALIZED);
  whr_status status = set_arguments(kernel, args);
  // After the arguments, because local memory bears on the group size that the driver suggests.
  if (status == WHR_OK && !lz_shape_fits(&kernel->shape, range))
    status = lz_shape_set(&kernel->shape, kernel->handle, range);
  return status;
}

whr_status lz_kernel_record(ze_command_list_handle_t list, whr_plugin_kernel *kernel,
                            const whr_range *range, const whr_arg *args) {
  whr_status status = prepare(kernel, range, args);
  if (status != WHR_OK) return status;
  return LZ_CHECK(zeCommandListAppendLaunchKernel, list, kernel->handle, &kernel->shape.counts,
                  NULL, 0, NULL);
}

__attribute__((noinline)) static whr_status
launch_generally(whr_plugin_stream *stream, whr_plugin_kernel *kernel, const whr_range *range,
                 const whr_arg *args, whr_plugin_event **out_event) {
  whr_status status = prepare(kernel, range, args);
  return status == WHR_OK ? append(stream, kernel, out_event) : status;
}

// The hot path: the range of last time, and no event. Both paths check once that the loader is
// there, and then call it directly.
whr_status lz_kernel_launch(whr_plugin_stream *stream, whr_plugin_kernel *kernel,
                            const whr_range *range, const whr_arg *args,
                            whr_plugin_event **out_event) {
  if (LZ_UNLIKELY(out_event || lz_gone() || !lz_shape_fits(&kernel->shape, range)))
    return launch_generally(stream, kernel, range, args, out_event);
  whr_status status = set_arguments(kernel, args);
  return status == WHR_OK ? append(stream, kernel, NULL) : status;
}
