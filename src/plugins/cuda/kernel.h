// Kernels and their launches.
#ifndef WHR_CUDA_KERNEL_H
#define WHR_CUDA_KERNEL_H

#include "adapt.h"
#include "program.h"
#include "stream.h"

// No lock: the runtime makes one call at a time, and the driver copies the parameters in the call.
struct whr_plugin_kernel {
  CUDA_KERNEL_NODE_PARAMS launch; ///< the current part of the planned launch
  nv_grid grid;
  bool split;      ///< the launch has several parts
  whr_range range; ///< that `launch` and `grid` were planned for, if not split
  const whr_plugin_program *program;
  const whr_signature *signature;
  size_t max_group_size, max_local_memory;
  uint64_t *offsets; ///< by argument, for the local ones
  void *params[];    ///< one for each argument, and one for `grid`
};

whr_status nv_kernel_create(whr_plugin_program *program, const char *name,
                            whr_plugin_kernel **out_kernel, whr_plugin_kernel_info *out_info);
whr_status nv_kernel_set_allocations(whr_plugin_kernel *kernel, size_t count,
                                     void *const *pointers);
void nv_kernel_destroy(whr_plugin_kernel *kernel);

/// Makes `kernel->launch` the first part of a launch. It points into `args`.
whr_status nv_kernel_plan(whr_plugin_kernel *kernel, const whr_range *range, const whr_arg *args);

/// Makes it the next part, if the launch is beyond the hardware's grid and there is one.
bool nv_kernel_next_part(whr_plugin_kernel *kernel);

/// For what `call` said of `kernel->launch`.
WHR_COLD whr_status nv_kernel_fail(const whr_plugin_kernel *kernel, const char *call,
                                   CUresult result);

whr_status nv_stream_launch(whr_plugin_stream *stream, whr_plugin_kernel *kernel,
                            const whr_range *range, const whr_arg *args,
                            whr_plugin_event **out_event);

static inline CUresult nv_launch(const CUDA_KERNEL_NODE_PARAMS *launch,
                                 const whr_plugin_stream *stream) {
  return nv.cuLaunchKernel(launch->func, launch->gridDimX, launch->gridDimY, launch->gridDimZ,
                           launch->blockDimX, launch->blockDimY, launch->blockDimZ,
                           launch->sharedMemBytes, stream->handle, launch->kernelParams, NULL);
}

#endif
