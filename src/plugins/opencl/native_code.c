// The code behind a cl_program or cl_kernel that the program made.
#include "error.h"

#include <stdlib.h>

/// One of the three calls that give a text or bytes of unknown size.
typedef struct question {
  cl_kernel kernel; ///< asks the kernel if set; else the program
  cl_program program;
  cl_device_id device; ///< asks the program's build if set
  cl_uint parameter;
} question;

static cl_int ask(question q, size_t size, void *value, size_t *out_size) {
  if (q.kernel) return clGetKernelInfo(q.kernel, q.parameter, size, value, out_size);
  if (q.device)
    return clGetProgramBuildInfo(q.program, q.device, q.parameter, size, value, out_size);
  return clGetProgramInfo(q.program, q.parameter, size, value, out_size);
}

/// With a NUL after it. NULL if the driver has nothing, or host memory ran out.
static char *read_all(question q, size_t *out_size) {
  *out_size = 0;
  if (ask(q, 0, NULL, out_size) != CL_SUCCESS || *out_size < 2) return NULL;
  char *bytes = calloc(1, *out_size + 1);
  if (!bytes || ask(q, *out_size, bytes, NULL) == CL_SUCCESS) return bytes;
  free(bytes);
  return NULL;
}

/// The first device of the context that the program has been built for, or NULL.
static cl_device_id find_build(const whr_plugin_context *context, cl_program program) {
  for (size_t i = 0; i < context->device_count; i++) {
    cl_build_status built = CL_BUILD_NONE;
    ask((question){NULL, program, context->devices[i], CL_PROGRAM_BUILD_STATUS}, sizeof built,
        &built, NULL);
    if (built == CL_BUILD_SUCCESS) return context->devices[i];
  }
  return NULL;
}

whr_status ocl_native_get_code(whr_plugin_context *context, whr_native_kind kind, void *handle,
                               whr_plugin_native_code *out_code) {
  cl_program program = handle;
  size_t size;
  if (kind == WHR_NATIVE_KERNEL) {
    cl_int code = clGetKernelInfo(handle, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    if (code != CL_SUCCESS) return ocl_fail_handle("clGetKernelInfo", code);
    out_code->kernel_name =
        read_all((question){.kernel = handle, .parameter = CL_KERNEL_FUNCTION_NAME}, &size);
    if (!out_code->kernel_name) return ocl_fail_memory("a kernel's name");
  }
  cl_device_id device = find_build(context, program);
  if (device) {
    cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
    ask((question){NULL, program, device, CL_PROGRAM_BINARY_TYPE}, sizeof type, &type, NULL);
    out_code->compiled = type != CL_PROGRAM_BINARY_TYPE_NONE;
    out_code->linked = type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    out_code->options =
        read_all((question){NULL, program, device, CL_PROGRAM_BUILD_OPTIONS}, &size);
  }

  char *bytes = read_all((question){.program = program, .parameter = CL_PROGRAM_IL}, &size);
  out_code->module = (whr_plugin_module){WHR_FORMAT_SPIRV, bytes, size};
  if (bytes) return WHR_OK;
  bytes = read_all((question){.program = program, .parameter = CL_PROGRAM_SOURCE}, &size);
  if (!bytes)
    return ocl_host->fail(
        WHR_ERROR_UNSUPPORTED,
        "the cl_program has neither source nor SPIR-V, which Wherry needs for its "
        "kernels' parameters: it was linked, or made from a binary");
  while (size && !bytes[size - 1]) size--;
  out_code->module = (whr_plugin_module){WHR_FORMAT_OPENCL_C, bytes, size};
  return WHR_OK;
}

void ocl_native_release(whr_native_kind kind, void *handle) {
  if (kind == WHR_NATIVE_KERNEL)
    clReleaseKernel(handle);
  else
    clReleaseProgram(handle);
}
