#include "fake_driver.h"

#include "answer.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

// Most calls answer the same whatever they are given.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters): as above

#define EXPORT __attribute__((visibility("default")))
#define INFO_TAIL size_t capacity, void *out_value, size_t *out_size
#define ENQUEUE_TAIL cl_uint wait_count, const cl_event *waits, cl_event *event

#define COARSE CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
#define FINE (CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
#define ACCESS CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL

EXPORT fake_control fake_opencl;
static cl_icd_dispatch table;

struct _cl_platform_id {
  cl_icd_dispatch *dispatch;
  const char *name;
};

struct _cl_device_id {
  cl_icd_dispatch *dispatch;
  const char *name, *extensions, *il;
  cl_bitfield svm, shared_usm;
  bool narrow, unavailable, no_compiler;
  cl_device_info unanswered;
};

static struct _cl_platform_id platforms[] = {
    {&table, "Broken"}, {&table, "Empty"}, {&table, "Zoo"}};

static struct _cl_device_id devices[] = {
    {&table, "nvidia", "cl_nv_device_attribute_query cl_khr_fp64 cl_khr_device_uuid", "",
     .svm = COARSE},
    {&table, "usm",
     "cl_intel_unified_shared_memory cl_khr_fp16 cl_khr_fp64_not cl_intel_subgroups "
     "cl_intel_required_subgroup_size",
     "SPIR-V_1.0 SPIR-V_1.3 SPIR-V_1.2", .svm = COARSE, .shared_usm = ACCESS},
    {&table, "concurrent", "cl_intel_unified_shared_memory", "",
     .shared_usm = ACCESS | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL},
    {&table, "  fine  ", "", "", .svm = FINE},
    {&table, "no compiler", "", "SPIR-V_1.0", .svm = FINE, .no_compiler = true},
    {&table, "no pointers", "", "", .svm = 0},
    {&table, "narrow", "", "", .svm = FINE, .narrow = true},
    {&table, "unavailable", "", "", .svm = FINE, .unavailable = true},
    {&table, "silent", "", "", .svm = FINE, .unanswered = CL_DEVICE_LOCAL_MEM_SIZE},
};

/// A context, queue, program, kernel, event or allocation.
typedef struct object {
  cl_icd_dispatch *dispatch;
  bool fixed_group; ///< a kernel that requires groups of 8
} object;

static cl_int outcome(const char *call) {
  bool fails = fake_opencl.failing_call && strcmp(fake_opencl.failing_call, call) == 0;
  return fails ? fake_opencl.code : CL_SUCCESS;
}

static void *create(const char *call, cl_int *code) {
  object *made = outcome(call) == CL_SUCCESS ? calloc(1, sizeof *made) : NULL;
  if (code) *code = outcome(call);
  if (!made) return NULL;
  made->dispatch = &table;
  fake_opencl.live_objects++;
  return made;
}

static cl_int release(void *handle) {
  fake_opencl.live_objects--;
  free(handle);
  return CL_SUCCESS;
}

static cl_int enqueue(const char *call, cl_event *event) {
  if (event && outcome(call) == CL_SUCCESS) *event = create(call, NULL);
  return outcome(call);
}

static cl_int platform_info(cl_platform_id platform, cl_platform_info parameter, INFO_TAIL) {
  switch (parameter) {
  case CL_PLATFORM_NAME: ANSWER_TEXT(platform->name);
  case CL_PLATFORM_VERSION: ANSWER_TEXT("OpenCL 3.0 fake");
  case CL_PLATFORM_EXTENSIONS: ANSWER_TEXT("cl_khr_icd");
  default: ANSWER_TEXT("FAKE");
  }
}

static cl_int device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                         cl_device_id *out_ids, cl_uint *out_count) {
  const cl_uint count = sizeof devices / sizeof *devices;
  if (platform == &platforms[1] || getenv("FAKE_OPENCL_EMPTY")) return CL_DEVICE_NOT_FOUND;
  if (platform == &platforms[0]) return CL_OUT_OF_RESOURCES;
  for (cl_uint i = 0; i < capacity && i < count; i++) out_ids[i] = &devices[i];
  if (out_count) *out_count = count;
  return CL_SUCCESS;
}

static cl_int device_info(cl_device_id device, cl_device_info parameter, INFO_TAIL) {
  if (parameter == device->unanswered) return CL_INVALID_VALUE;
  switch (parameter) {
  case CL_DEVICE_NAME: ANSWER_TEXT(device->name);
  case CL_DEVICE_VENDOR:
  case CL_DRIVER_VERSION: ANSWER_TEXT("fake");
  case CL_DEVICE_VERSION: ANSWER_TEXT("OpenCL 3.0 fake");
  case CL_DEVICE_OPENCL_C_VERSION: ANSWER_TEXT("OpenCL C 1.2 ");
  case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
    if (device != &devices[1]) return CL_INVALID_VALUE;
    ANSWER(cl_name_version, {CL_MAKE_VERSION(2, 0, 0), ""}, {CL_MAKE_VERSION(1, 0, 0), ""});
  case CL_DEVICE_EXTENSIONS: ANSWER_TEXT(device->extensions);
  case CL_DEVICE_IL_VERSION: ANSWER_TEXT(device->il);
  case CL_DEVICE_UUID_KHR: ANSWER_TEXT("fifteen letters");
  case CL_DEVICE_TYPE: ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
  case CL_DEVICE_AVAILABLE: ANSWER(cl_bool, !device->unavailable);
  case CL_DEVICE_COMPILER_AVAILABLE: ANSWER(cl_bool, !device->no_compiler);
  case CL_DEVICE_ENDIAN_LITTLE: ANSWER(cl_bool, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
  case CL_DEVICE_ADDRESS_BITS: ANSWER(cl_uint, device->narrow ? 32 : 64);
  case CL_DEVICE_SVM_CAPABILITIES: ANSWER(cl_bitfield, device->svm);
  case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
  case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL: ANSWER(cl_bitfield, ACCESS);
  case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
    ANSWER(cl_bitfield, device->shared_usm);
  case CL_DEVICE_SUB_GROUP_SIZES_INTEL: ANSWER(size_t, 8, 12, 32);
  case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: ANSWER(cl_uint, 8);
  case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: ANSWER(cl_uint, 6);
  case CL_DEVICE_VENDOR_ID:
  case CL_DEVICE_MAX_COMPUTE_UNITS: ANSWER(cl_uint, 4);
  case CL_DEVICE_GLOBAL_MEM_SIZE:
  case CL_DEVICE_LOCAL_MEM_SIZE:
  case CL_DEVICE_MAX_MEM_ALLOC_SIZE: ANSWER(cl_ulong, 1 << 16);
  case CL_DEVICE_MAX_PARAMETER_SIZE:
  case CL_DEVICE_MAX_WORK_GROUP_SIZE: ANSWER(size_t, 1024);
  case CL_DEVICE_MAX_WORK_ITEM_SIZES: ANSWER(size_t, 1024, 512, 64);
  default: return CL_INVALID_VALUE;
  }
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *ids,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *user, cl_int *code) {
  return create("clCreateContext", code);
}

static void *alloc_svm(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  fake_opencl.allocated = size;
  return create("clSVMAlloc", NULL);
}

static void free_svm(cl_context context, void *pointer) { release(pointer); }

static void *alloc_usm(cl_context context, cl_device_id device, const cl_properties *properties,
                       size_t size, cl_uint alignment, cl_int *code) {
  fake_opencl.allocated = size;
  return create("clDeviceMemAllocINTEL", code);
}

static void *alloc_host_usm(cl_context context, const cl_properties *properties, size_t size,
                            cl_uint alignment, cl_int *code) {
  return create("clHostMemAllocINTEL", code);
}

static cl_int free_usm(cl_context context, void *pointer) { return release(pointer); }

static cl_program create_from_source(cl_context context, cl_uint count, const char **texts,
                                     const size_t *sizes, cl_int *code) {
  return create("clCreateProgramWithSource", code);
}

static cl_program create_from_il(cl_context context, const void *il, size_t size, cl_int *code) {
  return create("clCreateProgramWithIL", code);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                    void (*notify)(cl_program, void *), void *user) {
  snprintf(fake_opencl.options, sizeof fake_opencl.options, "%s", options);
  return outcome("clBuildProgram");
}

static cl_int compile(cl_program program, cl_uint count, const cl_device_id *ids,
                      const char *options, cl_uint header_count, const cl_program *headers,
                      const char **names, void (*notify)(cl_program, void *), void *user) {
  return outcome("clCompileProgram");
}

static cl_program link_program(cl_context context, cl_uint device_count, const cl_device_id *ids,
                               const char *options, cl_uint count, const cl_program *parts,
                               void (*notify)(cl_program, void *), void *user, cl_int *code) {
  // A failed link still gives a program, which holds the log.
  *code = outcome("clLinkProgram");
  return create("", NULL);
}

static cl_int build_info(cl_program program, cl_device_id device, cl_uint parameter, INFO_TAIL) {
  ANSWER_TEXT("100%s the log\n");
}

/// As a driver that keeps no binaries.
static cl_int program_info(cl_program program, cl_program_info parameter, INFO_TAIL) {
  if (parameter == CL_PROGRAM_NUM_DEVICES) ANSWER(cl_uint, 1);
  if (parameter == CL_PROGRAM_DEVICES) ANSWER(cl_device_id, devices);
  ANSWER(size_t, 0);
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *code) {
  object *kernel = create("clCreateKernel", code);
  if (!kernel) return NULL;
  kernel->fixed_group = strcmp(name, "fixed_group") == 0;
  fake_opencl.indirect_flags = 0;
  fake_opencl.listed = 0;
  return (cl_kernel)kernel;
}

static cl_int kernel_info(cl_kernel kernel, cl_kernel_info parameter, INFO_TAIL) {
  if (outcome("clGetKernelInfo") != CL_SUCCESS) return fake_opencl.code;
  ANSWER(cl_uint, fake_opencl.arg_count ? fake_opencl.arg_count : 3);
}

/// As NVIDIA's driver answers.
static cl_int group_info(cl_kernel kernel, cl_device_id device, cl_uint parameter, INFO_TAIL) {
  if (outcome("clGetKernelWorkGroupInfo") != CL_SUCCESS) return fake_opencl.code;
  size_t fixed = ((object *)kernel)->fixed_group;
  switch (parameter) {
  case CL_KERNEL_WORK_GROUP_SIZE: ANSWER(size_t, 256);
  case CL_KERNEL_LOCAL_MEM_SIZE: ANSWER(cl_ulong, 1);
  case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: ANSWER(size_t, 8 * fixed, fixed, fixed);
  default: ANSWER(size_t, 32);
  }
}

static cl_int sub_group_info(cl_kernel kernel, cl_device_id device, cl_uint parameter,
                             size_t input_size, const void *input, INFO_TAIL) {
  return CL_INVALID_OPERATION;
}

static cl_int set_exec_info(cl_kernel kernel, cl_uint parameter, size_t size, const void *value) {
  if (!size) return CL_INVALID_VALUE;
  if (parameter == CL_KERNEL_EXEC_INFO_SVM_PTRS)
    fake_opencl.listed = size / sizeof(void *);
  else
    fake_opencl.indirect_flags += *(const cl_bool *)value == CL_TRUE;
  return outcome("clSetKernelExecInfo");
}

static cl_int set_value(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
  ++*(value ? &fake_opencl.value_sets : &fake_opencl.local_sets);
  return size ? outcome("clSetKernelArg") : CL_INVALID_ARG_SIZE;
}

static cl_int set_pointer(cl_kernel kernel, cl_uint index, const void *pointer) {
  fake_opencl.pointer_sets++;
  return outcome("clSetKernelArgSVMPointer");
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     const cl_queue_properties *properties, cl_int *code) {
  return create("clCreateCommandQueueWithProperties", code);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local,
                     ENQUEUE_TAIL) {
  fake_opencl.launched_local = local ? *local : 0;
  return enqueue("clEnqueueNDRangeKernel", event);
}

static cl_int copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                   size_t size, ENQUEUE_TAIL) {
  return enqueue("clEnqueueSVMMemcpy", event);
}

static cl_int fill(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size,
                   size_t size, ENQUEUE_TAIL) {
  return enqueue("clEnqueueSVMMemFill", event);
}

static cl_int mark(cl_command_queue queue, ENQUEUE_TAIL) {
  return enqueue("clEnqueueMarkerWithWaitList", event);
}

static cl_int flush(cl_command_queue queue) { return fake_opencl.flush_code; }
static cl_int finish(cl_command_queue queue) { return outcome("clFinish"); }
static cl_int wait_for(cl_uint count, const cl_event *events) { return outcome("clWaitForEvents"); }

static cl_int event_info(cl_event event, cl_event_info parameter, INFO_TAIL) {
  if (parameter == CL_EVENT_COMMAND_QUEUE) ANSWER(cl_command_queue, fake_opencl.event_queue);
  ANSWER(cl_int, fake_opencl.event_state);
}

/// Every queue that is asked about has been released.
static cl_int queue_info(cl_command_queue queue, cl_uint parameter, INFO_TAIL) {
  return CL_INVALID_COMMAND_QUEUE;
}

static cl_int profiling_info(cl_event event, cl_profiling_info parameter, INFO_TAIL) {
  ANSWER(cl_ulong, parameter == CL_PROFILING_COMMAND_QUEUED  ? fake_opencl.queued
                   : parameter == CL_PROFILING_COMMAND_START ? fake_opencl.start
                                                             : fake_opencl.end);
}

static cl_int release_context(cl_context handle) { return release(handle); }
static cl_int release_queue(cl_command_queue handle) { return release(handle); }
static cl_int release_program(cl_program handle) { return release(handle); }
static cl_int release_kernel(cl_kernel handle) { return release(handle); }
static cl_int release_event(cl_event handle) { return release(handle); }

static cl_int platform_ids(cl_uint capacity, cl_platform_id *out_ids, cl_uint *out_count) {
  // As Khronos's loader does at about this moment.
  char *list = getenv("OCL_ICD_FILENAMES");
  if (list) list[strcspn(list, ":")] = '\0';
  const cl_uint count = sizeof platforms / sizeof *platforms;
  for (cl_uint i = 0; i < capacity && i < count; i++) out_ids[i] = &platforms[i];
  if (out_count) *out_count = count;
  return CL_SUCCESS;
}

static void *find_function(cl_platform_id platform, const char *name) {
  const struct {
    const char *name;
    void *function;
  } functions[] = {{"clIcdGetPlatformIDsKHR", platform_ids},
                   {"clGetPlatformInfo", platform_info},
                   {"clHostMemAllocINTEL", alloc_host_usm},
                   {"clDeviceMemAllocINTEL", alloc_usm},
                   {"clSharedMemAllocINTEL", alloc_usm},
                   {"clMemFreeINTEL", free_usm},
                   {"clSetKernelArgMemPointerINTEL", set_pointer},
                   {"clEnqueueMemcpyINTEL", copy},
                   {"clEnqueueMemFillINTEL", fill}};
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
    if (strcmp(functions[i].name, name) == 0) return functions[i].function;
  return NULL;
}

EXPORT void *clGetExtensionFunctionAddress(const char *func_name) {
  return find_function(NULL, func_name);
}

// NOLINTEND(misc-unused-parameters)

static cl_icd_dispatch table = {
    .clGetPlatformInfo = platform_info,
    .clGetExtensionFunctionAddressForPlatform = find_function,
    .clGetDeviceIDs = device_ids,
    .clGetDeviceInfo = device_info,
    .clCreateContext = create_context,
    .clReleaseContext = release_context,
    .clSVMAlloc = alloc_svm,
    .clSVMFree = free_svm,
    .clCreateProgramWithSource = create_from_source,
    .clCreateProgramWithIL = create_from_il,
    .clBuildProgram = build,
    .clCompileProgram = compile,
    .clLinkProgram = link_program,
    .clGetProgramBuildInfo = build_info,
    .clGetProgramInfo = program_info,
    .clReleaseProgram = release_program,
    .clCreateKernel = create_kernel,
    .clGetKernelInfo = kernel_info,
    .clGetKernelWorkGroupInfo = group_info,
    .clGetKernelSubGroupInfo = sub_group_info,
    .clSetKernelExecInfo = set_exec_info,
    .clSetKernelArg = set_value,
    .clSetKernelArgSVMPointer = set_pointer,
    .clReleaseKernel = release_kernel,
    .clCreateCommandQueueWithProperties = create_queue,
    .clReleaseCommandQueue = release_queue,
    .clEnqueueNDRangeKernel = launch,
    .clEnqueueSVMMemcpy = copy,
    .clEnqueueSVMMemFill = fill,
    .clEnqueueMarkerWithWaitList = mark,
    .clFlush = flush,
    .clFinish = finish,
    .clWaitForEvents = wait_for,
    .clGetCommandQueueInfo = queue_info,
    .clGetEventInfo = event_info,
    .clGetEventProfilingInfo = profiling_info,
    .clReleaseEvent = release_event,
};
