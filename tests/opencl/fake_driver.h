// An OpenCL driver that runs nothing. It describes devices that are not at hand, and fails on cue.
//
// Its platforms are "Broken", which cannot list its devices, "Empty", and "Zoo". With
// FAKE_OPENCL_EMPTY set, Zoo and Broken have no devices either.
#ifndef WHR_TESTS_OPENCL_FAKE_DRIVER_H
#define WHR_TESTS_OPENCL_FAKE_DRIVER_H

#include <CL/cl_icd.h>

/// The driver exports one as `fake_opencl`. Tests that use it have one thread.
typedef struct fake_control {
  const char *failing_call; ///< fails with `code`
  cl_int code;
  cl_int flush_code;
  cl_int event_state;
  cl_command_queue event_queue;
  cl_uint arg_count;           ///< of new kernels; 0 for 3
  cl_ulong queued, start, end; ///< every event's profile

  int live_objects;
  size_t allocated; ///< the size of the last allocation
  int pointer_sets, local_sets, value_sets;
  int indirect_flags;    ///< how many the newest kernel has
  size_t listed;         ///< pointers in the newest kernel's SVM_PTRS list
  char options[128];     ///< of the last build
  size_t launched_local; ///< of the last launch, or 0 if it was left to the driver
} fake_control;

#endif
