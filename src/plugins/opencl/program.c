// Building, linking and saving programs.
#include "error.h"

#include <wherry/image.h>

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// The caller frees it. NULL if there is none.
static char *read_log(cl_program handle, cl_device_id device) {
  size_t size = 0;
  if (clGetProgramBuildInfo(handle, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) != CL_SUCCESS)
    return NULL;
  char *log = calloc(1, size + 1);
  if (!log) return NULL;
  clGetProgramBuildInfo(handle, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  size = strlen(log);
  while (size && isspace((unsigned char)log[size - 1])) log[--size] = '\0';
  if (size) return log;
  free(log);
  return NULL;
}

/// Drivers refuse code with many different codes, so whatever is not passing is the code's fault.
/// Frees `log`, which may be NULL.
static whr_status fail_build(const char *call, cl_int code, char *log) {
  whr_status status = ocl_status(code);
  if (status == WHR_ERROR_DRIVER) status = WHR_ERROR_BUILD;
  if (!log) return ocl_fail_as(status, call, code);
  status = ocl_host->fail(status, "%s failed with %s:\n%s", call, ocl_name(code).text, log);
  free(log);
  return status;
}

static void choose_lockstep(uint32_t *words, size_t count) {
  enum { HEADER_WORDS = 5, SIZE_SHIFT = 16, SPEC_ID = 1 };
  enum { DECORATE = 4 << SIZE_SHIFT | 71, SPEC_CONSTANT = 4 << SIZE_SHIFT | 50 };
  uint32_t constant = 0;
  for (size_t at = HEADER_WORDS; at + 4 <= count && words[at] >> SIZE_SHIFT;
       at += words[at] >> SIZE_SHIFT) {
    uint32_t *op = &words[at];
    if (*op == DECORATE && op[2] == SPEC_ID && op[3] == WHR_CONSTANT_ID_LOCKSTEP) constant = op[1];
    if (*op == SPEC_CONSTANT && op[2] == constant) op[3] = 1;
  }
}

/// `*out_handle` may be set after a failure too, and the caller releases it.
static whr_status load(const whr_plugin_program *program, const whr_plugin_module *module,
                       cl_program *out_handle) {
  const whr_plugin_context *context = program->context;
  cl_int code;
  const char *call;
  if (module->format == WHR_FORMAT_SPIRV) {
    call = "clCreateProgramWithIL";
    uint32_t *copy = NULL;
    if (program->device->pocl) {
      copy = malloc(module->size);
      if (!copy) return ocl_fail_memory("a module");
      choose_lockstep(memcpy(copy, module->data, module->size), module->size / sizeof *copy);
    }
    *out_handle = context->platform->create_program_with_il(
        context->handle, copy ? copy : module->data, module->size, &code);
    free(copy);
  } else if (module->format == WHR_FORMAT_OPENCL_C) {
    call = "clCreateProgramWithSource";
    const char *source = module->data;
    *out_handle = clCreateProgramWithSource(context->handle, 1, &source, &module->size, &code);
  } else {
    call = "clCreateProgramWithBinary";
    const unsigned char *binary = module->data;
    *out_handle = clCreateProgramWithBinary(context->handle, 1, &program->target, &module->size,
                                            &binary, NULL, &code);
  }
  return code == CL_SUCCESS ? WHR_OK : fail_build(call, code, NULL);
}

static whr_status build_one(whr_plugin_program *program, const whr_plugin_build *build,
                            const char *options) {
  whr_status status = load(program, build->modules, &program->handle);
  if (status != WHR_OK) return status;
  cl_int code = clBuildProgram(program->handle, 1, &program->target, options, NULL, NULL);
  if (code == CL_SUCCESS) return WHR_OK;
  return fail_build("clBuildProgram", code, read_log(program->handle, program->target));
}

typedef struct link_report {
  cl_device_id device;
  char *log;
} link_report;

static void CL_CALLBACK keep_log(cl_program handle, void *user) {
  link_report *report = user;
  if (handle) report->log = read_log(handle, report->device);
}

static whr_status link_parts(whr_plugin_program *program, size_t count, const cl_program *parts) {
  link_report report = {.device = program->target};
  cl_int code;
  // PoCL returns no program from a failed link, so only a callback can read the log. It calls back
  // before it returns, which other drivers need not.
  bool call_back = program->device->pocl;
  program->handle =
      clLinkProgram(program->context->handle, 1, &report.device, "", (cl_uint)count, parts,
                    call_back ? keep_log : NULL, call_back ? &report : NULL, &code);
  if (code == CL_SUCCESS) {
    free(report.log);
    return WHR_OK;
  }
  if (!report.log) keep_log(program->handle, &report);
  return fail_build("clLinkProgram", code, report.log);
}

static whr_status build_linked(whr_plugin_program *program, const whr_plugin_build *build,
                               const char *options) {
  const cl_device_id *device = &program->target;
  cl_program *parts = calloc(build->module_count, sizeof(cl_program));
  if (!parts) return ocl_fail_memory("a program's modules");
  whr_status status = WHR_OK;
  for (size_t i = 0; i < build->module_count && status == WHR_OK; i++) {
    status = load(program, &build->modules[i], &parts[i]);
    if (status != WHR_OK) break;
    cl_int code = clCompileProgram(parts[i], 1, device, options, 0, NULL, NULL, NULL, NULL);
    if (code != CL_SUCCESS)
      status = fail_build("clCompileProgram", code, read_log(parts[i], *device));
  }
  if (status == WHR_OK) status = link_parts(program, build->module_count, parts);
  for (size_t i = 0; i < build->module_count && parts[i]; i++) clReleaseProgram(parts[i]);
  free(parts);
  return status;
}

/// Without -cl-std a driver compiles OpenCL C 1.2, whatever else it has, and Intel's CPU runtime
/// links SPIR-V without the built-ins of 2.0. The caller frees the text.
static char *full_options(const whr_plugin_device *device, const whr_plugin_build *build) {
  if (!(build->modules->format & (WHR_FORMAT_OPENCL_C | WHR_FORMAT_SPIRV)) || !device->language ||
      strstr(build->options, "-cl-std="))
    return strdup(build->options);
  char *options;
  return asprintf(&options, "-cl-std=CL%u.%u %s", CL_VERSION_MAJOR(device->language),
                  CL_VERSION_MINOR(device->language), build->options) < 0
             ? NULL
             : options;
}

/// Where a program's binary stands among those of all its devices.
typedef struct binary_place {
  size_t count, index, size;
} binary_place;

static cl_int find_binary(const whr_plugin_program *program, binary_place *out_place) {
  cl_uint count = 0;
  cl_int code =
      clGetProgramInfo(program->handle, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL);
  *out_place = (binary_place){.count = count};
  if (code != CL_SUCCESS || !count) return code;

  cl_device_id *ids = calloc(count, sizeof(cl_device_id));
  size_t *sizes = calloc(count, sizeof *sizes);
  code = ids && sizes ? clGetProgramInfo(program->handle, CL_PROGRAM_DEVICES,
                                         count * sizeof(cl_device_id), ids, NULL)
                      : CL_OUT_OF_HOST_MEMORY;
  if (code == CL_SUCCESS)
    code = clGetProgramInfo(program->handle, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes,
                            NULL);
  for (size_t i = 0; code == CL_SUCCESS && i < count; i++) {
    // PoCL lists all the context's devices, yet packs the binaries that it built at the front.
    if (sizes[i] && (ids[i] == program->target || !out_place->size))
      *out_place = (binary_place){count, i, sizes[i]};
  }
  free(ids);
  free(sizes);
  return code;
}

whr_status ocl_program_build(whr_plugin_context *context, whr_plugin_device *device,
                             const whr_plugin_build *build, whr_plugin_program **out_program,
                             size_t *out_size) {
  whr_plugin_program *program = malloc(sizeof *program);
  char *options = full_options(device, build);
  if (!program || !options) {
    free(program);
    free(options);
    return ocl_fail_memory("a program");
  }
  *program = (whr_plugin_program){
      .context = context, .device = device, .target = ocl_context_target(context, device)};
  whr_status status = build->module_count == 1 ? build_one(program, build, options)
                                               : build_linked(program, build, options);
  free(options);
  if (status != WHR_OK) {
    ocl_program_destroy(program);
    return status;
  }
  // PoCL compiles every kernel to answer even the size.
  binary_place place;
  if (!device->pocl && find_binary(program, &place) == CL_SUCCESS && place.size)
    *out_size = place.size;
  *out_program = program;
  return WHR_OK;
}

whr_status ocl_program_get_binary(whr_plugin_program *program, void **out_data, size_t *out_size) {
  binary_place place;
  cl_int code = find_binary(program, &place);
  if (code != CL_SUCCESS) return ocl_fail("clGetProgramInfo", code);
  if (!place.size)
    return ocl_host->fail(WHR_ERROR_UNSUPPORTED, "the driver keeps no binary of the program");

  // The driver skips the devices whose entry is NULL.
  void **binaries = calloc(place.count, sizeof *binaries);
  void *data = malloc(place.size);
  if (!binaries || !data) {
    free(binaries);
    free(data);
    return ocl_fail_memory("a program's binary");
  }
  binaries[place.index] = data;
  code = clGetProgramInfo(program->handle, CL_PROGRAM_BINARIES, place.count * sizeof *binaries,
                          binaries, NULL);
  free(binaries);
  if (code != CL_SUCCESS) {
    free(data);
    return ocl_fail("clGetProgramInfo(CL_PROGRAM_BINARIES)", code);
  }
  *out_data = data;
  *out_size = place.size;
  return WHR_OK;
}

whr_status ocl_program_get_log(whr_plugin_program *program, char **out_log) {
  *out_log = read_log(program->handle, program->target);
  return WHR_OK;
}

void ocl_program_destroy(whr_plugin_program *program) {
  if (program->handle) clReleaseProgram(program->handle);
  free(program);
}
