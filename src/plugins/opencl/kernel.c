// Kernels and their launches.
#include "graph.h"
#include "wait.h"

#include <stdlib.h>
#include <string.h>

/// What `held` says of an argument that must be set again. No pointer or local size gives it.
#define HELD_UNKNOWN ((uintptr_t)1)

struct whr_plugin_kernel {
  cl_kernel handle;
  cl_kernel first; ///< what `handle` began as. The program may have it, so it lasts
  cl_uint arg_count;
  bool *had_pointer; ///< for each argument, whether `handle` was ever given an address for it
  size_t list_size;
  void **list;                 ///< what `handle` was given as CL_KERNEL_EXEC_INFO_SVM_PTRS, or NULL
  const size_t *default_local; ///< `required_local`, or NULL for the driver to choose
  size_t required_local[3];
  size_t driver_group_size;
  const whr_plugin_program *program;
  char *name;
  /// For each argument, what `handle` holds: a pointer, or a local size negated.
  uintptr_t held[];
};

static void forget_arguments(whr_plugin_kernel *kernel) {
  for (cl_uint i = 0; i < kernel->arg_count; i++) kernel->held[i] = HELD_UNKNOWN;
}

static cl_int allow_indirect_access(cl_kernel handle, uint64_t features) {
  static const struct {
    uint64_t feature;
    cl_kernel_exec_info flag;
  } kinds[] = {{WHR_FEATURE_DEVICE_MEMORY, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL},
               {WHR_FEATURE_HOST_MEMORY, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL},
               {WHR_FEATURE_SHARED_MEMORY, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL}};
  const cl_bool yes = CL_TRUE;
  cl_int code = CL_SUCCESS;
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds && code == CL_SUCCESS; i++)
    if (features & kinds[i].feature)
      code = clSetKernelExecInfo(handle, kinds[i].flag, sizeof yes, &yes);
  return code;
}

static whr_status create_handle(const whr_plugin_program *program, const char *name,
                                cl_kernel *out_handle) {
  cl_int code;
  *out_handle = clCreateKernel(program->handle, name, &code);
  if (code == CL_INVALID_KERNEL_NAME)
    return ocl_host->fail(WHR_ERROR_NO_KERNEL,
                          "the program has no kernel '%s': clCreateKernel failed with %s", name,
                          ocl_name(code).text);
  if (code != CL_SUCCESS) return ocl_fail("clCreateKernel", code);
  if (program->context->memory != OCL_MEMORY_USM) return WHR_OK;
  code = allow_indirect_access(*out_handle, program->device->info.features);
  if (code == CL_SUCCESS) return WHR_OK;
  clReleaseKernel(*out_handle);
  return ocl_fail("clSetKernelExecInfo", code);
}

static uint32_t ask_sub_groups(const whr_plugin_kernel *kernel, cl_kernel_sub_group_info parameter,
                               size_t local_size) {
  size_t value = 0;
  kernel->program->device->platform->get_sub_group_info(
      kernel->handle, kernel->program->target, parameter, local_size ? sizeof local_size : 0,
      local_size ? &local_size : NULL, sizeof value, &value, NULL);
  return (uint32_t)value;
}

/// No launch needs these, so what the driver does not answer stays 0.
static void add_details(const whr_plugin_kernel *kernel, whr_plugin_kernel_info *info) {
  const whr_plugin_device *device = kernel->program->device;
  cl_ulong private_size = 0;
  clGetKernelWorkGroupInfo(kernel->handle, kernel->program->target, CL_KERNEL_PRIVATE_MEM_SIZE,
                           sizeof private_size, &private_size, NULL);
  info->private_memory_size = private_size;
  const size_t *required = kernel->required_local;
  memcpy(info->required_group_size, required, sizeof info->required_group_size);
  if (device->nvidia) {
    info->max_sub_group_size = OCL_WARP_SIZE;
    info->max_sub_groups = device->info.max_sub_groups;
  }
  if (!(device->info.features & WHR_FEATURE_SUB_GROUPS) || !device->platform->get_sub_group_info)
    return;
  size_t items = required[0] ? required[0] * required[1] * required[2] : info->max_group_size;
  info->max_sub_group_size =
      ask_sub_groups(kernel, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, items);
  info->max_sub_groups = ask_sub_groups(kernel, CL_KERNEL_MAX_NUM_SUB_GROUPS, 0);
  info->required_sub_groups = ask_sub_groups(kernel, CL_KERNEL_COMPILE_NUM_SUB_GROUPS, 0);
  if (device->info.sub_group_sizes)
    info->required_sub_group_size =
        ask_sub_groups(kernel, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, 0);
}

cl_kernel ocl_kernel_handle(const whr_plugin_kernel *kernel) { return kernel->first; }

static whr_status describe(whr_plugin_kernel *kernel, whr_plugin_kernel_info *info) {
  const whr_plugin_device *device = kernel->program->device;
  cl_ulong local_size = 0;
  const struct {
    cl_kernel_work_group_info parameter;
    size_t size;
    void *value;
  } queries[] = {
      {CL_KERNEL_WORK_GROUP_SIZE, sizeof(size_t), &kernel->driver_group_size},
      {CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, sizeof(size_t),
       &info->preferred_group_multiple},
      {CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_size, &local_size},
      {CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof kernel->required_local, kernel->required_local},
  };
  for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
    cl_int code =
        clGetKernelWorkGroupInfo(kernel->handle, kernel->program->target, queries[i].parameter,
                                 queries[i].size, queries[i].value, NULL);
    if (code != CL_SUCCESS) return ocl_fail("clGetKernelWorkGroupInfo", code);
  }
  if (kernel->required_local[0]) kernel->default_local = kernel->required_local;
  info->arg_count = kernel->arg_count;
  // NVIDIA's driver says 256 work-items of every kernel, and 1 byte of one without local memory.
  info->max_group_size = device->nvidia ? device->info.max_group_size : kernel->driver_group_size;
  info->local_memory_size = device->nvidia && local_size == 1 ? 0 : local_size;
  add_details(kernel, info);
  return WHR_OK;
}

whr_status ocl_kernel_create(whr_plugin_program *program, const char *name,
                             whr_plugin_kernel **out_kernel, whr_plugin_kernel_info *out_info) {
  cl_kernel handle;
  whr_status status = create_handle(program, name, &handle);
  if (status != WHR_OK) return status;
  cl_uint count = 0;
  cl_int code = clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
  whr_plugin_kernel *kernel =
      code == CL_SUCCESS ? calloc(1, sizeof *kernel + count * (sizeof *kernel->held + sizeof(bool)))
                         : NULL;
  if (!kernel) {
    clReleaseKernel(handle);
    return code == CL_SUCCESS ? ocl_fail_memory("a kernel") : ocl_fail("clGetKernelInfo", code);
  }
  *kernel = (whr_plugin_kernel){.handle = handle,
                                .first = handle,
                                .arg_count = count,
                                .program = program,
                                .name = strdup(name)};
  kernel->had_pointer = (bool *)(kernel->held + count);
  forget_arguments(kernel);
  status = kernel->name ? describe(kernel, out_info) : ocl_fail_memory("a kernel");
  if (status == WHR_OK)
    *out_kernel = kernel;
  else
    ocl_kernel_destroy(kernel);
  return status;
}

static cl_int give_list(const whr_plugin_kernel *kernel) {
  return clSetKernelExecInfo(kernel->handle, CL_KERNEL_EXEC_INFO_SVM_PTRS, kernel->list_size,
                             kernel->list);
}

/// For state that a driver cannot be made to forget. Launches in flight keep the old handle alive.
static cl_int renew_handle(whr_plugin_kernel *kernel) {
  cl_int code;
  cl_kernel fresh = clCreateKernel(kernel->program->handle, kernel->name, &code);
  if (code != CL_SUCCESS) return code;
  if (kernel->handle != kernel->first) clReleaseKernel(kernel->handle);
  kernel->handle = fresh;
  memset(kernel->had_pointer, 0, kernel->arg_count * sizeof(bool));
  forget_arguments(kernel);
  return CL_SUCCESS;
}

whr_status ocl_kernel_set_allocations(whr_plugin_kernel *kernel, size_t count,
                                      void *const *pointers) {
  forget_arguments(kernel);
  // NVIDIA's driver takes a microsecond of each launch for each entry. With one device there is
  // nowhere to move memory from, and kernels reach it unlisted.
  if (kernel->program->device->nvidia && kernel->program->context->device_count == 1) count = 0;
  // The old list may name freed memory, and drivers refuse an empty one.
  cl_int code = !count && kernel->list ? renew_handle(kernel) : CL_SUCCESS;
  if (code != CL_SUCCESS) return ocl_fail("clCreateKernel", code);
  void **list = count ? calloc(count, sizeof *list) : NULL;
  if (count && !list) return ocl_fail_memory("a list of allocations");
  free(kernel->list);
  kernel->list = list;
  kernel->list_size = count * sizeof *list;
  if (!count) return WHR_OK;
  memcpy(list, pointers, kernel->list_size);
  code = give_list(kernel);
  return code == CL_SUCCESS ? WHR_OK : ocl_fail("clSetKernelExecInfo", code);
}

void ocl_kernel_destroy(whr_plugin_kernel *kernel) {
  if (kernel->handle != kernel->first) clReleaseKernel(kernel->handle);
  clReleaseKernel(kernel->first);
  free(kernel->list);
  free(kernel->name);
  free(kernel);
}

static OCL_COLD whr_status fail_argument(whr_plugin_kernel *kernel, whr_arg_kind kind, size_t index,
                                         cl_int code) {
  forget_arguments(kernel);
  whr_status status = ocl_status(code);
  const char *call = kind == WHR_ARG_POINTER ? kernel->program->context->calls.set_argument_name
                                             : "clSetKernelArg";
  return ocl_host->fail(status == WHR_ERROR_DRIVER ? WHR_ERROR_INVALID_ARGUMENT : status,
                        "argument %zu: %s failed with %s", index, call, ocl_name(code).text);
}

static OCL_COLD whr_status fail_launch(whr_plugin_stream *stream, whr_plugin_kernel *kernel,
                                       const whr_range *range, cl_int code) {
  static const char call[] = "clEnqueueNDRangeKernel";
  ocl_command_end(stream, NULL);
  forget_arguments(kernel);
  if (ocl_is_loss(stream->queue, code)) return ocl_fail_as(WHR_ERROR_DEVICE_LOST, call, code);
  switch (code) {
  case CL_OUT_OF_RESOURCES:
  case CL_INVALID_WORK_GROUP_SIZE: break;
  case CL_INVALID_WORK_ITEM_SIZE:
  case CL_INVALID_GLOBAL_WORK_SIZE:
  case CL_INVALID_GLOBAL_OFFSET: return ocl_fail_as(WHR_ERROR_INVALID_RANGE, call, code);
  case CL_INVALID_KERNEL_ARGS: return ocl_fail_as(WHR_ERROR_INVALID_ARGUMENT, call, code);
  default: return ocl_fail(call, code);
  }

  // Freeing memory would not help here: the group needs more than one compute unit has.
  size_t group = 1;
  for (uint32_t i = 0; i < range->dimensions; i++) group *= range->local[i];
  if (group > kernel->driver_group_size)
    return ocl_host->fail(WHR_ERROR_INVALID_RANGE,
                          "%s failed with %s: a group of %zu work-items needs more registers or "
                          "local memory than the device has. Use groups of at most %zu",
                          call, ocl_name(code).text, group, kernel->driver_group_size);
  if (code == CL_INVALID_WORK_GROUP_SIZE) return ocl_fail_as(WHR_ERROR_INVALID_RANGE, call, code);
  return ocl_host->fail(WHR_ERROR_DRIVER,
                        "%s failed with %s: the launch needs more registers, local memory or "
                        "constant arguments than the device has",
                        call, ocl_name(code).text);
}

static inline cl_int set_argument(whr_plugin_kernel *kernel, const whr_arg *args, cl_uint index);

/// NVIDIA's driver refuses to launch with a NULL SVM pointer. It takes a NULL buffer, but only for
/// an argument that has never been an SVM pointer.
static cl_int set_null(whr_plugin_kernel *kernel, const whr_arg *args, cl_uint index) {
  cl_int code = CL_SUCCESS;
  if (kernel->program->device->nvidia && kernel->had_pointer[index]) {
    code = renew_handle(kernel);
    if (code == CL_SUCCESS && kernel->list) code = give_list(kernel);
    for (cl_uint i = 0; i < index && code == CL_SUCCESS; i++) code = set_argument(kernel, args, i);
    kernel->held[index] = 0;
  }
  if (code != CL_SUCCESS) return code;
  return clSetKernelArg(kernel->handle, index, sizeof(cl_mem), &(cl_mem){NULL});
}

/// Sets a pointer or a local size. Out of line, as a warm launch seldom changes one.
static __attribute__((noinline)) cl_int set_reference(whr_plugin_kernel *kernel,
                                                      const whr_arg *args, cl_uint index) {
  const whr_arg *arg = &args[index];
  const whr_plugin_context *context = kernel->program->context;
  // OpenCL refuses an empty local array.
  if (arg->kind != WHR_ARG_POINTER)
    return clSetKernelArg(kernel->handle, index, arg->size ? arg->size : 1, NULL);
  if (!arg->data && context->memory != OCL_MEMORY_USM) return set_null(kernel, args, index);
  kernel->had_pointer[index] = true;
  return context->calls.set_argument(kernel->handle, index, arg->data);
}

static inline cl_int set_value(whr_plugin_kernel *kernel, const whr_arg *arg, cl_uint index) {
  // Where the code does not give an argument's kind, the next launch may pass a pointer here.
  kernel->held[index] = HELD_UNKNOWN;
  return clSetKernelArg(kernel->handle, index, arg->size, arg->data);
}

static inline cl_int set_argument(whr_plugin_kernel *kernel, const whr_arg *args, cl_uint index) {
  const whr_arg *arg = &args[index];
  if (__builtin_expect(arg->kind == WHR_ARG_VALUE, 1)) return set_value(kernel, arg, index);
  uintptr_t wanted = (uintptr_t)arg->data - arg->size;
  if (__builtin_expect(kernel->held[index] == wanted, 1)) return CL_SUCCESS;
  kernel->held[index] = wanted;
  return set_reference(kernel, args, index);
}

enum { UNROLLED = 8 };

static __attribute__((noinline)) whr_status set_later_arguments(whr_plugin_kernel *kernel,
                                                                const whr_arg *args) {
  for (cl_uint i = UNROLLED; i < kernel->arg_count; i++) {
    cl_int code = set_argument(kernel, args, i);
    if (code != CL_SUCCESS) return fail_argument(kernel, args[i].kind, i, code);
  }
  return WHR_OK;
}

__attribute__((always_inline)) static inline whr_status set_arguments(whr_plugin_kernel *kernel,
                                                                      const whr_arg *args) {
  // With constant indices, an argument costs no loop.
#pragma GCC unroll 8
  for (cl_uint i = 0; i < UNROLLED; i++) {
    if (i == kernel->arg_count) return WHR_OK;
    cl_int code = set_argument(kernel, args, i);
    if (code != CL_SUCCESS) return fail_argument(kernel, args[i].kind, i, code);
  }
  return set_later_arguments(kernel, args);
}

static inline const size_t *local_size(const whr_plugin_kernel *kernel, const whr_range *range) {
  return range->local[0] ? range->local : kernel->default_local;
}

whr_status ocl_kernel_prepare(const whr_plugin_node *launch, cl_kernel *out_handle,
                              const size_t **out_local) {
  whr_status status = set_arguments(launch->kernel, launch->args);
  *out_handle = launch->kernel->handle;
  *out_local = local_size(launch->kernel, launch->range);
  return status;
}

static inline whr_status enqueue(whr_plugin_stream *stream, whr_plugin_kernel *kernel,
                                 const whr_range *range, whr_plugin_event **out_event) {
  whr_status status = ocl_command_begin(stream);
  if (status != WHR_OK) return status;
  cl_int code = clEnqueueNDRangeKernel(stream->queue, kernel->handle, range->dimensions,
                                       range->offset, range->global, local_size(kernel, range), 0,
                                       NULL, (cl_event *)out_event);
  if (code != CL_SUCCESS) return fail_launch(stream, kernel, range, code);
  ocl_command_end(stream, out_event);
  return WHR_OK;
}

// Sets only the first argument if `closure`, and then that is a value.
__attribute__((always_inline)) static inline whr_status
launch(whr_plugin_stream *stream, whr_plugin_kernel *kernel, const whr_range *range,
       const whr_arg *args, whr_plugin_event **out_event, bool closure) {
  if (closure) {
    cl_int code = set_value(kernel, args, 0);
    if (code != CL_SUCCESS) return fail_argument(kernel, WHR_ARG_VALUE, 0, code);
  } else {
    whr_status status = set_arguments(kernel, args);
    if (status != WHR_OK) return status;
  }
  return enqueue(stream, kernel, range, out_event);
}

// A function for each case, so that none saves registers for another.
#define LAUNCH_CASE(name, event, closure)                                                          \
  static __attribute__((noinline, flatten)) whr_status name(                                       \
      whr_plugin_stream *stream, whr_plugin_kernel *kernel, const whr_range *range,                \
      const whr_arg *args, __attribute__((unused)) whr_plugin_event **out_event) {                 \
    return launch(stream, kernel, range, args, event, closure);                                    \
  }
LAUNCH_CASE(launch_plain, NULL, false)
LAUNCH_CASE(launch_with_event, out_event, false)
LAUNCH_CASE(launch_closure, NULL, true)
LAUNCH_CASE(launch_closure_with_event, out_event, true)

whr_status ocl_stream_launch(whr_plugin_stream *stream, whr_plugin_kernel *kernel,
                             const whr_range *range, const whr_arg *args,
                             whr_plugin_event **out_event) {
  // A SYCL kernel takes its closure, and maybe local memory whose size seldom changes.
  bool closure = kernel->arg_count <= 2 &&
                 (kernel->arg_count == 2
                      ? args[1].kind == WHR_ARG_LOCAL && kernel->held[1] == -(uintptr_t)args[1].size
                      : kernel->arg_count == 1) &&
                 args->kind == WHR_ARG_VALUE;
  if (closure && out_event)
    return launch_closure_with_event(stream, kernel, range, args, out_event);
  if (closure) return launch_closure(stream, kernel, range, args, NULL);
  if (out_event) return launch_with_event(stream, kernel, range, args, out_event);
  return launch_plain(stream, kernel, range, args, NULL);
}
