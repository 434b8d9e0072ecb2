#include "module.h"

ze_result_t zeKernelCreate(ze_module_handle_t hModule, const ze_kernel_desc_t *desc,
                           ze_kernel_handle_t *phKernel) {
  ZT_ENTER;
  ZT_GET(module, module, hModule);
  ZT_STRUCT(desc, KERNEL_DESC);
  ZT_POINTER(desc->pKernelName && phKernel);
  ZT_TRY(zt_context_status(module->object.context));
  if (!module->linked) return ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED;
  const zt_entry *entry = zt_module_entry(module, desc->pKernelName);
  if (!entry) return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
  cl_int error;
  cl_kernel opencl = clCreateKernel(module->program, entry->name, &error);
  if (!opencl) {
    zt_note("clCreateKernel failed for '%s' with %d", entry->name, error);
    return ZE_RESULT_ERROR_UNKNOWN;
  }
  zt_kernel *kernel = zt_object_create(ZT_KIND_kernel, sizeof *kernel, &module->object);
  kernel->module = module;
  kernel->entry = entry;
  kernel->opencl = opencl;
  kernel->static_local_memory = zt_opencl_local_memory(opencl);
  kernel->arguments = zt_alloc(entry->parameter_count * sizeof *kernel->arguments);
  kernel->values = zt_alloc(entry->block_size);
  *phKernel = (ze_kernel_handle_t)kernel;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelDestroy(ze_kernel_handle_t hKernel) {
  ZT_ENTER;
  ZT_GET(kernel, kernel, hKernel);
  ZT_TRY(zt_check_destroy(&kernel->object));
  clReleaseKernel(kernel->opencl);
  free(kernel->arguments);
  free(kernel->values);
  zt_object_destroy(&kernel->object);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetGroupSize(ze_kernel_handle_t hKernel, uint32_t groupSizeX,
                                 uint32_t groupSizeY, uint32_t groupSizeZ) {
  ZT_ENTER;
  ZT_CLAIM(kernel, kernel, hKernel);
  const uint32_t group[3] = {groupSizeX, groupSizeY, groupSizeZ};
  const uint32_t *required = kernel->entry->required_group;
  double items = (double)groupSizeX * groupSizeY * groupSizeZ;
  ZT_REQUIRE(items >= 1 && items <= ZT_MAX_GROUP_SIZE, INVALID_GROUP_SIZE_DIMENSION, "group-size",
             "a group of %u x %u x %u is empty or above %d items", groupSizeX, groupSizeY,
             groupSizeZ, ZT_MAX_GROUP_SIZE);
  ZT_REQUIRE(!required[0] || memcmp(group, required, sizeof group) == 0,
             INVALID_GROUP_SIZE_DIMENSION, "group-size", "'%s' requires groups of %u x %u x %u",
             kernel->entry->name, required[0], required[1], required[2]);
  memcpy(kernel->group, group, sizeof group);
  return ZE_RESULT_SUCCESS;
}

// The largest divisors that fit, so a prime range gets groups of one. A required size is ignored:
// the specification does not promise to heed it.
ze_result_t zeKernelSuggestGroupSize(ze_kernel_handle_t hKernel, uint32_t globalSizeX,
                                     uint32_t globalSizeY, uint32_t globalSizeZ,
                                     uint32_t *groupSizeX, uint32_t *groupSizeY,
                                     uint32_t *groupSizeZ) {
  ZT_ENTER;
  ZT_GET(kernel, kernel, hKernel);
  ZT_POINTER(groupSizeX && groupSizeY && groupSizeZ);
  ZT_REQUIRE(globalSizeX && globalSizeY && globalSizeZ, INVALID_GLOBAL_WIDTH_DIMENSION,
             "group-size", "the range is empty");
  const uint32_t global[3] = {globalSizeX, globalSizeY, globalSizeZ};
  uint32_t *group[3] = {groupSizeX, groupSizeY, groupSizeZ}, room = ZT_MAX_GROUP_SIZE;
  for (int axis = 0; axis < 3; axis++) {
    uint32_t size = room;
    while (size > 1 && global[axis] % size) size--;
    *group[axis] = size;
    if (size > 1) room /= size;
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetArgumentValue(ze_kernel_handle_t hKernel, uint32_t argIndex, size_t argSize,
                                     const void *pArgValue) {
  ZT_ENTER;
  ZT_CLAIM(kernel, kernel, hKernel);
  const zt_entry *entry = kernel->entry;
  ZT_REQUIRE(argIndex < entry->parameter_count, INVALID_KERNEL_ARGUMENT_INDEX, "kernel-argument",
             "'%s' has no argument %u", entry->name, argIndex);
  const zt_parameter *parameter = &entry->parameters[argIndex];
  char *value = kernel->values + parameter->offset;
  if (parameter->kind == ZT_LOCAL) {
    ZT_REQUIRE(argSize && !pArgValue, INVALID_KERNEL_ARGUMENT_SIZE, "kernel-argument",
               "argument %u of '%s' is local memory, which takes a size and no value", argIndex,
               entry->name);
    memcpy(value, &argSize, sizeof argSize);
  } else {
    ZT_REQUIRE(argSize == parameter->size, INVALID_KERNEL_ARGUMENT_SIZE, "kernel-argument",
               "argument %u of '%s' takes a value of %zu bytes, and got %zu", argIndex, entry->name,
               parameter->size, argSize);
    if (pArgValue)
      memcpy(value, pArgValue, argSize);
    else
      memset(value, 0, argSize);
  }
  zt_argument *argument = &kernel->arguments[argIndex];
  if (argument->setter && argument->setter != zt_thread())
    argument->displaced = argument->setter;
  else if (argument->displaced == zt_thread())
    argument->displaced = 0;
  argument->setter = zt_thread();
  argument->set = true;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetIndirectAccess(ze_kernel_handle_t hKernel,
                                      ze_kernel_indirect_access_flags_t flags) {
  ZT_ENTER;
  ZT_CLAIM(kernel, kernel, hKernel);
  kernel->indirect = flags;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetIndirectAccess(ze_kernel_handle_t hKernel,
                                      ze_kernel_indirect_access_flags_t *pFlags) {
  ZT_ENTER;
  ZT_GET(kernel, kernel, hKernel);
  ZT_POINTER(pFlags);
  *pFlags = kernel->indirect;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetGlobalOffsetExp(ze_kernel_handle_t hKernel, uint32_t offsetX,
                                       uint32_t offsetY, uint32_t offsetZ) {
  ZT_ENTER;
  ZT_CLAIM(kernel, kernel, hKernel);
  kernel->offset[0] = offsetX;
  kernel->offset[1] = offsetY;
  kernel->offset[2] = offsetZ;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetProperties(ze_kernel_handle_t hKernel,
                                  ze_kernel_properties_t *pKernelProperties) {
  ZT_ENTER;
  ZT_GET(kernel, kernel, hKernel);
  ZT_STRUCT(pKernelProperties, KERNEL_PROPERTIES);
  const zt_entry *entry = kernel->entry;
  uint32_t subgroup = entry->required_subgroup ? entry->required_subgroup : ZT_MAX_SUBGROUP_SIZE;
  *pKernelProperties =
      (ze_kernel_properties_t){.stype = pKernelProperties->stype,
                               .pNext = pKernelProperties->pNext,
                               .numKernelArgs = entry->parameter_count,
                               .requiredGroupSizeX = entry->required_group[0],
                               .requiredGroupSizeY = entry->required_group[1],
                               .requiredGroupSizeZ = entry->required_group[2],
                               .requiredSubgroupSize = entry->required_subgroup,
                               .maxSubgroupSize = subgroup,
                               .maxNumSubgroups = ZT_MAX_GROUP_SIZE / subgroup,
                               .localMemSize = (uint32_t)kernel->static_local_memory};
  ze_kernel_preferred_group_size_properties_t *preferred = zt_find_next(
      pKernelProperties->pNext, ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES);
  if (preferred) preferred->preferredMultiple = subgroup;
  zt_group_limit_properties *limit =
      zt_find_next(pKernelProperties->pNext, ZT_STYPE_KERNEL_MAX_GROUP_SIZE_PROPERTIES);
  if (limit && zt_config.current) limit->maxGroupSize = ZT_MAX_GROUP_SIZE;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetName(ze_kernel_handle_t hKernel, size_t *pSize, char *pName) {
  ZT_ENTER;
  ZT_GET(kernel, kernel, hKernel);
  return zt_return_bytes(pSize, pName, kernel->entry->name, strlen(kernel->entry->name) + 1);
}
