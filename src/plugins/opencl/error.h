// OpenCL's error codes: their names, and what they mean to the runtime.
#ifndef WHR_OPENCL_ERROR_H
#define WHR_OPENCL_ERROR_H

#include "opencl.h"

#define OCL_COLD __attribute__((cold, noinline))

/// Returned by value so that it can stand in an argument list.
typedef struct ocl_code_name {
  char text[64];
} ocl_code_name;

/// Such as "CL_INVALID_VALUE (-30)".
ocl_code_name ocl_name(cl_int code);

/// What `code` means when it comes from a call that neither submits nor waits.
whr_status ocl_status(cl_int code);

/// Fails with `status`, naming the call and the code.
OCL_COLD whr_status ocl_fail_as(whr_status status, const char *call, cl_int code);

/// For a call that neither submits nor waits.
OCL_COLD whr_status ocl_fail(const char *call, cl_int code);

/// For a call on a handle that came from the program, and may be a bad one.
OCL_COLD whr_status ocl_fail_handle(const char *call, cl_int code);

/// For a flush, wait or query, whose failure means that a command has failed.
OCL_COLD whr_status ocl_fail_wait(const char *call, cl_int code);

/// Whether `code`, from a submission to `queue`, reports the failure of an earlier command.
OCL_COLD bool ocl_is_loss(cl_command_queue queue, cl_int code);

/// For a submission to `queue`.
OCL_COLD whr_status ocl_fail_submit(cl_command_queue queue, const char *call, cl_int code);

/// For the plugin's own allocations.
OCL_COLD whr_status ocl_fail_memory(const char *what);

#endif
