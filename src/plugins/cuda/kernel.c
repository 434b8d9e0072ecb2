#include "kernel.h"

#include <stdlib.h>
#include <string.h>

enum { CHOSEN_GROUP_SIZE = 256 };

static whr_status describe(whr_plugin_kernel *kernel, whr_plugin_kernel_info *info) {
  const whr_signature *signature = kernel->signature;
  CUfunction function = kernel->launch.func;
  int threads = 0, shared = 0, private_size = 0, registers = 0;
  NV_TRY(cuFuncGetAttribute, &threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
  NV_TRY(cuFuncGetAttribute, &shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
  NV_TRY(cuFuncGetAttribute, &private_size, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function);
  NV_TRY(cuFuncGetAttribute, &registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
  kernel->max_group_size = (size_t)threads;
  if (kernel->program->adapted) {
    // A kernel gets above 48 KiB only by asking. What each launch takes is still its own size.
    kernel->max_local_memory =
        kernel->program->site->device->info.local_memory_size - (size_t)shared;
    NV_TRY(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
           (int)kernel->max_local_memory);
  }
  info->arg_count = signature->param_count;
  info->max_group_size = kernel->max_group_size;
  info->preferred_group_multiple = info->max_sub_group_size = NV_WARP_SIZE;
  info->max_sub_groups = (uint32_t)(threads + NV_WARP_SIZE - 1) / NV_WARP_SIZE;
  info->local_memory_size = (size_t)shared;
  info->private_memory_size = (size_t)private_size;
  info->register_count = (uint32_t)registers;
  memcpy(info->required_group_size, signature->required_local, sizeof signature->required_local);
  return WHR_OK;
}

whr_status nv_kernel_create(whr_plugin_program *program, const char *name,
                            whr_plugin_kernel **out_kernel, whr_plugin_kernel_info *out_info) {
  const whr_signature *signature = nv_program_find(program, name);
  if (!signature) return nv_fail(WHR_ERROR_NO_KERNEL, "the program has no kernel '%s'", name);
  NV_ENTER(program->site->handle);
  CUfunction function;
  CUresult result = nv.cuModuleGetFunction(&function, program->handle, name);
  if (result == CUDA_ERROR_NOT_FOUND)
    return nv_fail(WHR_ERROR_NO_KERNEL, "cuModuleGetFunction finds no kernel '%s' in the program",
                   name);
  WHR_TRY(nv_check("cuModuleGetFunction", result));

  size_t count = signature->param_count;
  whr_plugin_kernel *kernel =
      malloc(sizeof *kernel + (count + 1) * sizeof(void *) + count * sizeof(uint64_t));
  if (!kernel) return nv_out_of_memory("a kernel");
  *kernel = (whr_plugin_kernel){.launch = {.func = function, .kernelParams = kernel->params},
                                .program = program,
                                .signature = signature,
                                .offsets = (uint64_t *)(kernel->params + count + 1)};
  kernel->params[count] = &kernel->grid;
  whr_status status = describe(kernel, out_info);
  if (status == WHR_OK)
    *out_kernel = kernel;
  else
    free(kernel);
  return status;
}

// A kernel reaches all memory, and keeps no argument.
whr_status nv_kernel_set_allocations(whr_plugin_kernel *kernel, size_t count,
                                     void *const *pointers) {
  (void)kernel, (void)count, (void)pointers;
  return WHR_OK;
}

void nv_kernel_destroy(whr_plugin_kernel *kernel) { free(kernel); }

// Fills whole warps along dimension 0 if it can, and gives the other dimensions what is left.
static void choose_group(const whr_plugin_kernel *kernel, const whr_range *range, size_t local[3]) {
  const size_t *limits = kernel->program->site->device->info.max_local_size;
  size_t room = nv_min(kernel->max_group_size, CHOSEN_GROUP_SIZE);
  for (uint32_t d = 0; d < range->dimensions; d++) {
    size_t global = range->global[d], size = nv_min(nv_min(room, limits[d]), global);
    size_t warps = size - size % NV_WARP_SIZE;
    while (warps && global % warps) warps -= NV_WARP_SIZE;
    while (global % size) size--;
    local[d] = d == 0 && warps >= 2 * NV_WARP_SIZE ? warps : size;
    room /= local[d];
  }
}

static void size_part(whr_plugin_kernel *kernel) {
  const size_t *most = kernel->program->site->device->max_grid;
  const nv_grid *grid = &kernel->grid;
  unsigned *sizes[] = {&kernel->launch.gridDimX, &kernel->launch.gridDimY,
                       &kernel->launch.gridDimZ};
  for (int d = 0; d < 3; d++)
    *sizes[d] = (unsigned)nv_min((size_t)(grid->group_count[d] - grid->first_group[d]), most[d]);
}

static __attribute__((noinline)) whr_status plan_range(whr_plugin_kernel *kernel,
                                                       const whr_range *range) {
  const size_t *most = kernel->program->site->device->max_grid;
  const size_t *given = range->local[0] ? range->local : kernel->signature->required_local;
  size_t local[3] = {1, 1, 1};
  if (given[0])
    memcpy(local, given, range->dimensions * sizeof *local);
  else
    choose_group(kernel, range, local);

  kernel->range.dimensions = 0;
  kernel->split = false;
  kernel->grid = (nv_grid){.group_count = {1, 1, 1}, .dimensions = (int32_t)range->dimensions};
  for (uint32_t d = 0; d < range->dimensions; d++) {
    size_t groups = range->global[d] / local[d];
    size_t last_start = range->offset[d] + (groups - 1) / most[d] * most[d] * local[d];
    if (groups > INT32_MAX || last_start > INT32_MAX ||
        (groups > most[d] && !kernel->program->adapted))
      return nv_fail(WHR_ERROR_INVALID_RANGE,
                     "%zu groups of %zu in dimension %u are more than CUDA can launch there: it "
                     "takes %zu groups at once%s",
                     groups, local[d], d, most[d],
                     kernel->program->adapted ? ", each part starting below id 2^31" : "");
    kernel->split |= groups > most[d];
    kernel->grid.group_count[d] = (int32_t)groups;
    kernel->grid.first_item[d] = (int32_t)range->offset[d];
  }
  kernel->launch.blockDimX = (unsigned)local[0];
  kernel->launch.blockDimY = (unsigned)local[1];
  kernel->launch.blockDimZ = (unsigned)local[2];
  size_part(kernel);
  if (!kernel->split) kernel->range = *range;
  return WHR_OK;
}

bool nv_kernel_next_part(whr_plugin_kernel *kernel) {
  const CUDA_KERNEL_NODE_PARAMS *launch = &kernel->launch;
  const int64_t sizes[] = {launch->gridDimX, launch->gridDimY, launch->gridDimZ};
  const int64_t local[] = {launch->blockDimX, launch->blockDimY, launch->blockDimZ};
  nv_grid *grid = &kernel->grid;
  for (int d = 0; d < 3 && kernel->split; d++) {
    bool more = grid->first_group[d] + sizes[d] < grid->group_count[d];
    int64_t step = more ? sizes[d] : -(int64_t)grid->first_group[d];
    grid->first_group[d] = (int32_t)(grid->first_group[d] + step);
    grid->first_item[d] = (int32_t)(grid->first_item[d] + step * local[d]);
    if (!more) continue;
    size_part(kernel);
    return true;
  }
  return false;
}

static inline bool is_planned(const whr_range *planned, const whr_range *range) {
  if (planned->dimensions != range->dimensions) return false;
  for (uint32_t d = 0; d < range->dimensions; d++)
    if (planned->global[d] != range->global[d] || planned->local[d] != range->local[d] ||
        planned->offset[d] != range->offset[d])
      return false;
  return true;
}

static WHR_COLD whr_status fail_local(const whr_plugin_kernel *kernel, size_t size) {
  if (!kernel->program->adapted)
    return nv_fail(WHR_ERROR_INVALID_ARGUMENT,
                   "on CUDA a local argument needs PTX with a .ptr .shared parameter");
  return nv_fail(WHR_ERROR_INVALID_ARGUMENT,
                 "its local arguments need %zu bytes, with each aligned to %d, and %zu are left",
                 size, NV_LOCAL_ALIGNMENT, kernel->max_local_memory);
}

static inline whr_status plan(whr_plugin_kernel *kernel, const whr_range *range,
                              const whr_arg *args) {
  size_t shared = 0;
  for (size_t i = 0, count = kernel->signature->param_count; i < count; i++) {
    if (args[i].kind == WHR_ARG_LOCAL) {
      kernel->offsets[i] = (shared + NV_LOCAL_ALIGNMENT - 1) & -(size_t)NV_LOCAL_ALIGNMENT;
      kernel->params[i] = &kernel->offsets[i];
      shared = kernel->offsets[i] + args[i].size;
      if (WHR_UNLIKELY(shared > kernel->max_local_memory)) return fail_local(kernel, shared);
    } else {
      kernel->params[i] = (void *)(args[i].kind == WHR_ARG_VALUE ? args[i].data : &args[i].data);
    }
  }
  kernel->launch.sharedMemBytes = (unsigned)shared;
  return is_planned(&kernel->range, range) ? WHR_OK : plan_range(kernel, range);
}

whr_status nv_kernel_plan(whr_plugin_kernel *kernel, const whr_range *range, const whr_arg *args) {
  return plan(kernel, range, args);
}

whr_status nv_kernel_fail(const whr_plugin_kernel *kernel, const char *call, CUresult result) {
  const CUDA_KERNEL_NODE_PARAMS *launch = &kernel->launch;
  if (result != CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) return nv_fail_call(call, result);
  return nv_fail(WHR_ERROR_INVALID_RANGE,
                 "%s failed with %s: a group of %u work-items needs more registers than the device "
                 "has. Use smaller groups",
                 call, nv_result_name(result),
                 launch->blockDimX * launch->blockDimY * launch->blockDimZ);
}

static __attribute__((noinline)) whr_status launch_generally(whr_plugin_stream *stream,
                                                             whr_plugin_kernel *kernel,
                                                             whr_plugin_event **out_event) {
  NV_ENTER(stream->context);
  WHR_TRY(nv_command_begin(stream, out_event));
  CUresult result = nv_launch(&kernel->launch, stream);
  whr_status status = result ? nv_kernel_fail(kernel, "cuLaunchKernel", result) : WHR_OK;
  // With a part in the stream, a second try would run it twice.
  while (WHR_UNLIKELY(kernel->split) && status == WHR_OK && nv_kernel_next_part(kernel))
    status = nv_check_outcome("cuLaunchKernel", nv_launch(&kernel->launch, stream));
  return nv_command_end(stream, status, out_event);
}

whr_status nv_stream_launch(whr_plugin_stream *stream, whr_plugin_kernel *kernel,
                            const whr_range *range, const whr_arg *args,
                            whr_plugin_event **out_event) {
  WHR_TRY(plan(kernel, range, args));
  if (WHR_UNLIKELY(out_event || kernel->split || stream->needs_context))
    return launch_generally(stream, kernel, out_event);
  // Drivers take the context from the stream, which saves a push and a pop. The manual does not
  // promise it, so a refusal, which launches nothing, is tried again the long way.
  if (!WHR_UNLIKELY(nv_launch(&kernel->launch, stream))) return WHR_OK;
  whr_status status = launch_generally(stream, kernel, NULL);
  stream->needs_context = status == WHR_OK;
  return status;
}
