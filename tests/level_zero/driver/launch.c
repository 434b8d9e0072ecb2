// Appending a launch: what it captures, and what it must not get wrong.
#include "allocation.h"
#include "list.h"
#include "module.h"

static const void *pointer_at(const char *bytes) {
  const void *pointer;
  memcpy(&pointer, bytes, sizeof pointer);
  return pointer;
}

static ze_result_t use_pointer(const zt_list *list, const zt_kernel *kernel, zt_work *work,
                               const void *pointer) {
  ZT_TRY(zt_list_use_memory(list, work, pointer, 0, ZT_WRITES));
  ZT_REQUIRE(zt_allocation_find(pointer)->size <= ZT_MAX_ALLOCATION ||
                 kernel->module->binary.options & ZT_LARGE_BUFFERS,
             INVALID_ARGUMENT, "large-buffer",
             "'%s' gets an allocation above 4 GB, and its module was built without "
             "-ze-opt-greater-than-4GB-buffer-required",
             kernel->entry->name);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t use_inner_pointer(const zt_list *list, const zt_kernel *kernel, zt_work *work,
                                     const void *pointer) {
  static const struct {
    ze_kernel_indirect_access_flags_t flag;
    const char *name;
  } needs[] = {[ZE_MEMORY_TYPE_HOST] = {ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST, "HOST"},
               [ZE_MEMORY_TYPE_DEVICE] = {ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE, "DEVICE"},
               [ZE_MEMORY_TYPE_SHARED] = {ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED, "SHARED"}};
  // A closure may well carry a pointer that the kernel never follows.
  const zt_allocation *allocation = zt_allocation_find(pointer);
  if (!allocation) return ZE_RESULT_SUCCESS;
  ZT_REQUIRE(kernel->indirect & needs[allocation->type].flag, INVALID_ARGUMENT, "indirect-access",
             "'%s' gets a pointer inside a struct without ZE_KERNEL_INDIRECT_ACCESS_FLAG_%s",
             kernel->entry->name, needs[allocation->type].name);
  return use_pointer(list, kernel, work, pointer);
}

static ze_result_t use_arguments(const zt_list *list, zt_kernel *kernel, zt_work *work) {
  const zt_entry *entry = kernel->entry;
  bool overwritten = false;
  for (uint32_t i = 0; i < entry->parameter_count; i++) {
    zt_argument *argument = &kernel->arguments[i];
    if (argument->displaced == zt_thread()) {
      overwritten = true;
      argument->displaced = 0;
    }
    argument->setter = 0;
  }
  ZT_REQUIRE(!overwritten, HANDLE_OBJECT_IN_USE, "threads",
             "another thread set an argument of '%s' between this thread's set and its append",
             entry->name);

  size_t local_room = zt_opencl.local_memory;
  bool fits = kernel->static_local_memory <= local_room;
  local_room -= fits ? kernel->static_local_memory : 0;
  for (uint32_t i = 0; i < entry->parameter_count; i++) {
    ZT_REQUIRE(kernel->arguments[i].set, INVALID_ARGUMENT, "kernel-argument",
               "argument %u of '%s' is not set", i, entry->name);
    const zt_parameter *parameter = &entry->parameters[i];
    const char *value = kernel->values + parameter->offset;
    for (size_t p = 0; p < parameter->pointer_count; p++)
      ZT_TRY(use_inner_pointer(list, kernel, work, pointer_at(value + parameter->pointers[p])));
    if (parameter->kind == ZT_GLOBAL_POINTER && pointer_at(value))
      ZT_TRY(use_pointer(list, kernel, work, pointer_at(value)));
    if (parameter->kind == ZT_LOCAL) {
      size_t size;
      memcpy(&size, value, sizeof size);
      fits &= size <= local_room;
      local_room -= fits ? size : 0;
    }
  }
  return fits ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
}

static ze_result_t use_code(zt_kernel *kernel, zt_work *work) {
  zt_module *module = kernel->module;
  zt_work_use(work, &kernel->object);
  zt_work_use(work, &module->object);
  for (size_t i = 0; i < module->exporter_count; i++) {
    zt_object *exporter = (zt_object *)module->exporters[i];
    ZT_REQUIRE(zt_object_survives(exporter, module->linked_at), INVALID_MODULE_UNLINKED,
               "destroy-order", "a module that '%s' was linked with is gone", kernel->entry->name);
    zt_work_use(work, exporter);
  }
  return ZE_RESULT_SUCCESS;
}

static ze_result_t describe_launch(const zt_list *list, zt_kernel *kernel,
                                   const ze_group_count_t *groups, zt_work *work) {
  const zt_entry *entry = kernel->entry;
  ZT_TRY(zt_check_unclaimed(&kernel->object));
  ZT_TRY(zt_check_context(&kernel->object, list->object.context));
  ZT_REQUIRE(kernel->module->device == list->device, INVALID_ARGUMENT, "device",
             "'%s' was built for another device", entry->name);
  ZT_REQUIRE(list->group->computes, INVALID_COMMAND_LIST_TYPE, "engine",
             "the list is on a copy engine");
  ZT_REQUIRE(kernel->group[0], INVALID_GROUP_SIZE_DIMENSION, "group-size",
             "the group size of '%s' was never set", entry->name);
  ZT_TRY(use_code(kernel, work));
  ZT_TRY(use_arguments(list, kernel, work));

  const uint32_t counts[3] = {groups->groupCountX, groups->groupCountY, groups->groupCountZ};
  work->launch = (zt_launch){.kernel = kernel->opencl,
                             .entry = entry,
                             .arguments = zt_copy(kernel->values, entry->block_size)};
  for (int axis = 0; axis < 3; axis++) {
    work->launch.offset[axis] = kernel->offset[axis];
    work->launch.local[axis] = kernel->group[axis];
    work->launch.global[axis] = (size_t)counts[axis] * kernel->group[axis];
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendLaunchKernel(ze_command_list_handle_t hCommandList,
                                            ze_kernel_handle_t hKernel,
                                            const ze_group_count_t *pLaunchFuncArgs,
                                            ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                            ze_event_handle_t *phWaitEvents) {
  ZT_ENTER;
  ZT_CLAIM(list, list, hCommandList);
  ZT_GET(kernel, kernel, hKernel);
  ZT_POINTER(pLaunchFuncArgs);
  zt_work *work = zt_work_create(ZT_LAUNCH);
  return zt_list_append(list, work, describe_launch(list, kernel, pLaunchFuncArgs, work),
                        (zt_sync){hSignalEvent, numWaitEvents, phWaitEvents});
}
