#include "error.h"

#include <stdio.h>

#define NAMED(code) {code, #code}

static const struct {
  cl_int code;
  const char *name;
} names[] = {
    NAMED(CL_SUCCESS),
    NAMED(CL_DEVICE_NOT_FOUND),
    NAMED(CL_DEVICE_NOT_AVAILABLE),
    NAMED(CL_COMPILER_NOT_AVAILABLE),
    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
    NAMED(CL_OUT_OF_RESOURCES),
    NAMED(CL_OUT_OF_HOST_MEMORY),
    NAMED(CL_PROFILING_INFO_NOT_AVAILABLE),
    NAMED(CL_MEM_COPY_OVERLAP),
    NAMED(CL_IMAGE_FORMAT_MISMATCH),
    NAMED(CL_IMAGE_FORMAT_NOT_SUPPORTED),
    NAMED(CL_BUILD_PROGRAM_FAILURE),
    NAMED(CL_MAP_FAILURE),
    NAMED(CL_MISALIGNED_SUB_BUFFER_OFFSET),
    NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
    NAMED(CL_COMPILE_PROGRAM_FAILURE),
    NAMED(CL_LINKER_NOT_AVAILABLE),
    NAMED(CL_LINK_PROGRAM_FAILURE),
    NAMED(CL_DEVICE_PARTITION_FAILED),
    NAMED(CL_KERNEL_ARG_INFO_NOT_AVAILABLE),
    NAMED(CL_INVALID_VALUE),
    NAMED(CL_INVALID_DEVICE_TYPE),
    NAMED(CL_INVALID_PLATFORM),
    NAMED(CL_INVALID_DEVICE),
    NAMED(CL_INVALID_CONTEXT),
    NAMED(CL_INVALID_QUEUE_PROPERTIES),
    NAMED(CL_INVALID_COMMAND_QUEUE),
    NAMED(CL_INVALID_HOST_PTR),
    NAMED(CL_INVALID_MEM_OBJECT),
    NAMED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
    NAMED(CL_INVALID_IMAGE_SIZE),
    NAMED(CL_INVALID_SAMPLER),
    NAMED(CL_INVALID_BINARY),
    NAMED(CL_INVALID_BUILD_OPTIONS),
    NAMED(CL_INVALID_PROGRAM),
    NAMED(CL_INVALID_PROGRAM_EXECUTABLE),
    NAMED(CL_INVALID_KERNEL_NAME),
    NAMED(CL_INVALID_KERNEL_DEFINITION),
    NAMED(CL_INVALID_KERNEL),
    NAMED(CL_INVALID_ARG_INDEX),
    NAMED(CL_INVALID_ARG_VALUE),
    NAMED(CL_INVALID_ARG_SIZE),
    NAMED(CL_INVALID_KERNEL_ARGS),
    NAMED(CL_INVALID_WORK_DIMENSION),
    NAMED(CL_INVALID_WORK_GROUP_SIZE),
    NAMED(CL_INVALID_WORK_ITEM_SIZE),
    NAMED(CL_INVALID_GLOBAL_OFFSET),
    NAMED(CL_INVALID_EVENT_WAIT_LIST),
    NAMED(CL_INVALID_EVENT),
    NAMED(CL_INVALID_OPERATION),
    NAMED(CL_INVALID_GL_OBJECT),
    NAMED(CL_INVALID_BUFFER_SIZE),
    NAMED(CL_INVALID_MIP_LEVEL),
    NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
    NAMED(CL_INVALID_PROPERTY),
    NAMED(CL_INVALID_IMAGE_DESCRIPTOR),
    NAMED(CL_INVALID_COMPILER_OPTIONS),
    NAMED(CL_INVALID_LINKER_OPTIONS),
    NAMED(CL_INVALID_DEVICE_PARTITION_COUNT),
    NAMED(CL_INVALID_PIPE_SIZE),
    NAMED(CL_INVALID_DEVICE_QUEUE),
    NAMED(CL_INVALID_SPEC_ID),
    NAMED(CL_MAX_SIZE_RESTRICTION_EXCEEDED),
    NAMED(CL_PLATFORM_NOT_FOUND_KHR),
    NAMED(CL_CONTEXT_TERMINATED_KHR),
};

/// What NVIDIA's driver returns once a kernel has faulted. No header names it.
#define NVIDIA_KERNEL_FAULT (-9999)

ocl_code_name ocl_name(cl_int code) {
  const char *name = code == NVIDIA_KERNEL_FAULT ? "a fault in a kernel" : "an unknown code";
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (names[i].code == code) name = names[i].name;
  ocl_code_name result;
  snprintf(result.text, sizeof result.text, "%s (%d)", name, code);
  return result;
}

whr_status ocl_status(cl_int code) {
  switch (code) {
  case CL_OUT_OF_HOST_MEMORY: return WHR_ERROR_OUT_OF_HOST_MEMORY;
  case CL_OUT_OF_RESOURCES:
  case CL_MEM_OBJECT_ALLOCATION_FAILURE: return WHR_ERROR_OUT_OF_DEVICE_MEMORY;
  // The plugin passes only live queues, so a driver that disowns one has lost it.
  case CL_INVALID_COMMAND_QUEUE:
  case CL_DEVICE_NOT_AVAILABLE:
  case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
  case CL_CONTEXT_TERMINATED_KHR:
  case NVIDIA_KERNEL_FAULT: return WHR_ERROR_DEVICE_LOST;
  default: return WHR_ERROR_DRIVER;
  }
}

whr_status ocl_fail_as(whr_status status, const char *call, cl_int code) {
  return ocl_host->fail(status, "%s failed with %s", call, ocl_name(code).text);
}

whr_status ocl_fail(const char *call, cl_int code) {
  return ocl_fail_as(ocl_status(code), call, code);
}

whr_status ocl_fail_handle(const char *call, cl_int code) {
  switch (code) {
  case CL_INVALID_DEVICE:
  case CL_INVALID_CONTEXT:
  case CL_INVALID_COMMAND_QUEUE:
  case CL_INVALID_EVENT:
  case CL_INVALID_MEM_OBJECT:
  case CL_INVALID_PROGRAM:
  case CL_INVALID_KERNEL: return ocl_fail_as(WHR_ERROR_INVALID_HANDLE, call, code);
  default: return ocl_fail(call, code);
  }
}

whr_status ocl_fail_wait(const char *call, cl_int code) {
  if (code == CL_OUT_OF_HOST_MEMORY) return ocl_fail(call, code);
  return ocl_fail_as(WHR_ERROR_DEVICE_LOST, call, code);
}

bool ocl_is_loss(cl_command_queue queue, cl_int code) {
  if (code != CL_OUT_OF_RESOURCES) return ocl_status(code) == WHR_ERROR_DEVICE_LOST;
  // This one code is both "not this command" and "an earlier one faulted". Only a dead queue also
  // refuses a flush.
  cl_int flushed = clFlush(queue);
  return flushed != CL_SUCCESS && flushed != CL_OUT_OF_HOST_MEMORY;
}

whr_status ocl_fail_submit(cl_command_queue queue, const char *call, cl_int code) {
  return ocl_fail_as(ocl_is_loss(queue, code) ? WHR_ERROR_DEVICE_LOST : ocl_status(code), call,
                     code);
}

whr_status ocl_fail_memory(const char *what) {
  return ocl_host->fail(WHR_ERROR_OUT_OF_HOST_MEMORY, "out of host memory for %s", what);
}
