#include "opencl.h"

#include <wherry/image.h>

enum { MAX_PLATFORMS = 16, MAX_LOCAL_MEMORY = 64 << 10, KEPT_PROGRAMS = 128, MAX_QUEUED = 1024 };

typedef struct kept_program {
  void *key; // The native binary.
  cl_program program;
  UT_hash_handle hh;
} kept_program;

zt_opencl_traits zt_opencl;

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static kept_program *kept; // Least recently used first.
static size_t queued;      // Belongs to the thread that launches.

static bool device_says(cl_device_info what, const char *word) {
  size_t size = 0;
  if (clGetDeviceInfo(device, what, 0, NULL, &size) != CL_SUCCESS) return false;
  char *text = zt_alloc(size + 1);
  bool found = clGetDeviceInfo(device, what, size, text, NULL) == CL_SUCCESS && strstr(text, word);
  free(text);
  return found;
}

static bool find_device(void) {
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint count = 0;
  if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS) return false;
  for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++)
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS &&
        device_says(CL_DEVICE_IL_VERSION, "SPIR-V"))
      return true;
  return false;
}

bool zt_opencl_open(void) {
  if (!find_device()) {
    zt_note("no OpenCL CPU device takes SPIR-V: point OCL_ICD_VENDORS at one that does");
    return false;
  }
  cl_int error;
  cl_ulong local_memory = 0;
  size_t argument_bytes = 0;
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
  if (context) queue = clCreateCommandQueueWithProperties(context, device, NULL, &error);
  if (!queue) {
    zt_note("the OpenCL device gives no context or queue (error %d)", error);
    if (context) clReleaseContext(context);
    return false;
  }
  clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof local_memory, &local_memory, NULL);
  clGetDeviceInfo(device, CL_DEVICE_MAX_PARAMETER_SIZE, sizeof argument_bytes, &argument_bytes,
                  NULL);
  zt_opencl = (zt_opencl_traits){
      .local_memory = local_memory < MAX_LOCAL_MEMORY ? (uint32_t)local_memory : MAX_LOCAL_MEMORY,
      .argument_bytes = (uint32_t)argument_bytes,
      .fp16 = device_says(CL_DEVICE_EXTENSIONS, "cl_khr_fp16"),
      .fp64 = device_says(CL_DEVICE_EXTENSIONS, "cl_khr_fp64"),
      .float_atomics = device_says(CL_DEVICE_EXTENSIONS, "cl_ext_float_atomics")};
  return true;
}

// Passes on `program`, or logs `error` and releases it.
static cl_program checked(cl_program program, cl_int error, FILE *log) {
  if (error == CL_SUCCESS) return program;
  fprintf(log, "error: the OpenCL compiler failed with %d\n", error);
  if (!program) return NULL;
  size_t size = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *text = zt_alloc(size + 1);
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, text, NULL);
  fputs(text, log);
  free(text);
  clReleaseProgram(program);
  return NULL;
}

static cl_program compile(const zt_unit *unit, bool alone, FILE *log) {
  cl_int error;
  cl_program program = clCreateProgramWithIL(context, unit->words, unit->size, &error);
  // A Level Zero device's sub-groups go their own ways, which PoCL's do only with this.
  const uint32_t on = 1;
  for (size_t i = 0; !error && i < unit->spirv.constant_count; i++)
    if (unit->spirv.constants[i].id == WHR_CONSTANT_ID_LOCKSTEP)
      error = clSetProgramSpecializationConstant(program, WHR_CONSTANT_ID_LOCKSTEP, sizeof on, &on);
  for (size_t i = 0; i < unit->value_count && !error; i++)
    error = clSetProgramSpecializationConstant(program, unit->values[i].id, unit->values[i].size,
                                               &unit->values[i].value);
  if (!error)
    error = alone ? clBuildProgram(program, 1, &device, "", NULL, NULL)
                  : clCompileProgram(program, 1, &device, "", 0, NULL, NULL, NULL, NULL);
  return checked(program, error, log);
}

static cl_program build(const zt_binary *binary, FILE *log) {
  if (binary->unit_count == 1) return compile(binary->units, true, log);
  cl_program *parts = zt_alloc(binary->unit_count * sizeof(cl_program)), program = NULL;
  cl_uint count = 0;
  for (; count < binary->unit_count; count++) {
    parts[count] = compile(&binary->units[count], false, log);
    if (!parts[count]) break;
  }
  if (count == binary->unit_count) {
    cl_int error;
    program = clLinkProgram(context, 1, &device, "", count, parts, NULL, NULL, &error);
    program = checked(program, error, log);
  }
  while (count) clReleaseProgram(parts[--count]);
  free(parts);
  return program;
}

static void forget(kept_program *entry) {
  HASH_DEL(kept, entry);
  clReleaseProgram(entry->program);
  free(entry->key);
  free(entry);
}

// Takes `key`, and makes `program` the most recently used.
static void keep(void *key, size_t size, cl_program program) {
  clRetainProgram(program);
  kept_program *entry;
  HASH_FIND(hh, kept, key, size, entry);
  if (entry)
    forget(entry);
  else if (HASH_COUNT(kept) == KEPT_PROGRAMS)
    forget(kept);
  entry = zt_alloc(sizeof *entry);
  *entry = (kept_program){.key = key, .program = program};
  HASH_ADD_KEYPTR(hh, kept, key, size, entry);
}

cl_program zt_opencl_build(const zt_binary *binary, FILE *log) {
  // Options never reach the compiler, so they stay out of the key.
  size_t size;
  void *key = zt_binary_write(&(zt_binary){binary->units, binary->unit_count, 0}, &size);
  kept_program *entry;
  HASH_FIND(hh, kept, key, size, entry);
  cl_program program;
  if (entry) {
    program = entry->program;
    clRetainProgram(program);
  } else {
    zt_counters.opencl_builds++;
    zt_unlock();
    program = build(binary, log);
    zt_lock();
  }
  // Modules that shared a program would share its variables too.
  bool has_state = false;
  for (size_t i = 0; i < binary->unit_count; i++) has_state |= binary->units[i].spirv.has_state;
  if (program && !has_state)
    keep(key, size, program);
  else
    free(key);
  return program;
}

size_t zt_opencl_local_memory(cl_kernel kernel) {
  cl_ulong size = 0;
  clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof size, &size, NULL);
  return size;
}

static cl_int set_argument(const zt_launch *launch, cl_uint index) {
  const zt_parameter *parameter = &launch->entry->parameters[index];
  const char *value = launch->arguments + parameter->offset;
  if (parameter->kind == ZT_BY_VALUE)
    return clSetKernelArg(launch->kernel, index, parameter->size, value);
  uintptr_t word;
  memcpy(&word, value, sizeof word);
  // A CPU device reaches any address, whoever mapped it.
  return parameter->kind == ZT_LOCAL
             ? clSetKernelArg(launch->kernel, index, word, NULL)
             : clSetKernelArgSVMPointer(launch->kernel, index, (void *)word);
}

cl_int zt_opencl_launch(const zt_launch *launch) {
  if (!launch->global[0] || !launch->global[1] || !launch->global[2]) return CL_SUCCESS;
  cl_int error = queued < MAX_QUEUED ? CL_SUCCESS : zt_opencl_finish();
  for (cl_uint i = 0; i < launch->entry->parameter_count && !error; i++)
    error = set_argument(launch, i);
  if (error) return error;
  queued++;
  return clEnqueueNDRangeKernel(queue, launch->kernel, 3, launch->offset, launch->global,
                                launch->local, 0, NULL, NULL);
}

cl_int zt_opencl_finish(void) {
  if (!queued) return CL_SUCCESS;
  queued = 0;
  return clFinish(queue);
}
