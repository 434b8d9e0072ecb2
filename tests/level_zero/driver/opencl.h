// The CPU OpenCL device that really runs the kernels.
#ifndef ZT_OPENCL_H
#define ZT_OPENCL_H

#include "unit.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

/// Constant once opened.
typedef struct zt_opencl_traits {
  uint32_t local_memory, argument_bytes;
  bool fp16, fp64, float_atomics;
} zt_opencl_traits;

extern zt_opencl_traits zt_opencl;

/// Everything that a launch captures when it is appended.
typedef struct zt_launch {
  cl_kernel kernel;
  const zt_entry *entry;
  char *arguments; // Laid out by `entry`. A local-memory argument is its size.
  size_t offset[3], global[3], local[3];
} zt_launch;

/// False, with a line on stderr, if no CPU device takes SPIR-V.
bool zt_opencl_open(void);
/// Links the units of `binary` into a program for the caller to release, or says in `log` why not.
/// Drops the lock while it builds.
cl_program zt_opencl_build(const zt_binary *binary, FILE *log);
size_t zt_opencl_local_memory(cl_kernel kernel);

/// One thread at a time calls these two, without the lock.
cl_int zt_opencl_launch(const zt_launch *launch);
cl_int zt_opencl_finish(void);

#endif
