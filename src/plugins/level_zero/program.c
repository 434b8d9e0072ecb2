#include "program.h"

#include "spirv.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A build, in the arrays that the driver takes. Each has one entry a module.
typedef struct inputs {
  const whr_plugin_build *build;
  uint32_t count;
  ze_module_format_t format;
  char *options;
  size_t *sizes;
  const uint8_t **code;
  const char **flags;
} inputs;

static void free_inputs(inputs *in) {
  free(in->options);
  free(in->sizes);
  free(in->code);
  free(in->flags);
}

static whr_status make_inputs(inputs *in, const whr_plugin_build *build, bool as_libraries) {
  size_t count = build->module_count;
  bool native = build->modules[0].format == WHR_FORMAT_NATIVE;
  *in = (inputs){.build = build,
                 .count = (uint32_t)count,
                 .format = native ? ZE_MODULE_FORMAT_NATIVE : ZE_MODULE_FORMAT_IL_SPIRV,
                 .sizes = calloc(count, sizeof(size_t)),
                 .code = calloc(count, sizeof(void *)),
                 .flags = calloc(count, sizeof(void *))};
  bool large = build->flags & WHR_PLUGIN_BUILD_LARGE_ALLOCATIONS;
  // Unless it is built as a library, a module loses the functions that only others call.
  if (asprintf(&in->options, "%s%s%s", build->options,
               large ? " -ze-opt-greater-than-4GB-buffer-required" : "",
               as_libraries ? " -library-compilation" : "") < 0)
    in->options = NULL;
  if (!in->options || !in->sizes || !in->code || !in->flags) return lz_out_of_memory("a build");
  for (size_t i = 0; i < count; i++) {
    in->sizes[i] = build->modules[i].size;
    in->code[i] = build->modules[i].data;
    in->flags[i] = in->options;
  }
  return WHR_OK;
}

// The loader's lifetime checker knows only the logs of builds that succeeded. It lets no other be
// read or destroyed, so with it none is asked for.
static bool logs_work(void) { return !lz_loader_has("ZE_ENABLE_HANDLE_LIFETIME"); }

// Destroys the log, which a driver gives after a failure too. NULL if it has no text.
static char *take_log(ze_module_build_log_handle_t log) {
  if (!log) return NULL;
  size_t size = 0;
  char *text = NULL;
  if (LZ_CALL(zeModuleBuildLogGetString, log, &size, NULL) == ZE_RESULT_SUCCESS)
    text = calloc(size + 1, 1);
  if (text && LZ_CALL(zeModuleBuildLogGetString, log, &size, text) != ZE_RESULT_SUCCESS) *text = 0;
  LZ_RELEASE(zeModuleBuildLogDestroy, log);
  size_t length = text ? strlen(text) : 0;
  while (length > 0 && text[length - 1] == '\n') text[--length] = 0;
  if (length > 0) return text;
  free(text);
  return NULL;
}

// A log is only advice, so a lack of memory just leaves it short.
static void keep_log(whr_plugin_program *program, const char *text) {
  char *both;
  if (asprintf(&both, "%s%s%s", program->log ? program->log : "", program->log ? "\n" : "", text) <
      0)
    return;
  free(program->log);
  program->log = both;
}

static whr_status report(whr_plugin_program *program, const whr_plugin_build *build,
                         const char *call, ze_result_t result, ze_module_build_log_handle_t log) {
  char *text = take_log(log);
  whr_status status = result == ZE_RESULT_SUCCESS ? WHR_OK : lz_result_status(result);
  // The arguments are well formed, so what the driver finds invalid is the code or the options.
  if (result == ZE_RESULT_ERROR_INVALID_ARGUMENT || result == ZE_RESULT_ERROR_INVALID_SIZE)
    status = WHR_ERROR_BUILD;
  if (status == WHR_ERROR_BUILD && !text) text = lz_spirv_missing_imports(build);
  const char *silence = logs_work() ? "the driver gave no log"
                                    : "the log cannot be read with ZE_ENABLE_HANDLE_LIFETIME set";
  if (status == WHR_OK) {
    if (text) keep_log(program, text);
    if (text) lz_host->log(WHR_LOG_INFO, "%s: %s", call, text);
  } else if (text || status == WHR_ERROR_BUILD) {
    lz_host->fail(status, "%s failed with %s:\n%s", call, lz_result_name(result),
                  text ? text : silence);
  } else {
    lz_fail(call, result);
  }
  free(text);
  return status;
}

// Builds the module at `index`, or if `all` is given, the ones that it lists into one.
static whr_status add_module(whr_plugin_context *context, whr_plugin_program *program,
                             const inputs *in, uint32_t index,
                             const ze_module_program_exp_desc_t *all) {
  // With `all` the code here is ignored, yet it must not be NULL.
  const ze_module_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                 .pNext = all,
                                 .format = in->format,
                                 .inputSize = in->sizes[index],
                                 .pInputModule = in->code[index],
                                 .pBuildFlags = in->options};
  ze_module_handle_t module = NULL;
  ze_module_build_log_handle_t log = NULL;
  ze_result_t result = LZ_CALL(zeModuleCreate, context->handle, program->device->handle, &desc,
                               &module, logs_work() ? &log : NULL);
  if (result == ZE_RESULT_SUCCESS) program->modules[program->module_count++] = module;
  return report(program, in->build, "zeModuleCreate", result, log);
}

// A module with unresolved imports is created, and only its kernels fail. Linking it, even alone,
// gets their names into a log.
static whr_status resolve_imports(whr_plugin_program *program, const whr_plugin_build *build) {
  bool imports = false;
  for (uint32_t i = 0; i < program->module_count; i++) {
    ze_module_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_MODULE_PROPERTIES};
    whr_status status = LZ_CHECK(zeModuleGetProperties, program->modules[i], &properties);
    if (status != WHR_OK) return status;
    imports |= (properties.flags & ZE_MODULE_PROPERTY_FLAG_IMPORTS) != 0;
  }
  if (!imports) return WHR_OK;
  ze_module_build_log_handle_t log = NULL;
  ze_result_t result = LZ_CALL(zeModuleDynamicLink, program->module_count, program->modules,
                               logs_work() ? &log : NULL);
  return report(program, build, "zeModuleDynamicLink", result, log);
}

static void measure(const whr_plugin_program *program, size_t *out_size) {
  size_t total = 0;
  for (uint32_t i = 0; i < program->module_count; i++) {
    size_t size = 0;
    if (LZ_CALL(zeModuleGetNativeBinary, program->modules[i], &size, NULL) != ZE_RESULT_SUCCESS)
      return;
    total += size;
  }
  if (total) *out_size = total;
}

whr_status lz_program_build(whr_plugin_context *context, whr_plugin_device *device,
                            const whr_plugin_build *build, whr_plugin_program **out_program,
                            size_t *out_size) {
  whr_plugin_program *program =
      calloc(1, sizeof *program + build->module_count * sizeof(ze_module_handle_t));
  if (!program) return lz_out_of_memory("a program");
  program->device = device;
  bool several = build->module_count > 1;
  bool into_one = several && context->driver->has_module_program;
  inputs in;
  whr_status status = make_inputs(&in, build, several && !into_one);
  if (status == WHR_OK && into_one) {
    const ze_module_program_exp_desc_t all = {.stype = ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
                                              .count = in.count,
                                              .inputSizes = in.sizes,
                                              .pInputModules = in.code,
                                              .pBuildFlags = in.flags};
    status = add_module(context, program, &in, 0, &all);
  }
  for (uint32_t i = 0; status == WHR_OK && !into_one && i < in.count; i++)
    status = add_module(context, program, &in, i, NULL);
  free_inputs(&in);
  if (status == WHR_OK) status = resolve_imports(program, build);
  if (status != WHR_OK) {
    lz_program_destroy(program);
    return status;
  }
  measure(program, out_size);
  *out_program = program;
  return WHR_OK;
}

whr_status lz_program_get_binary(whr_plugin_program *program, void **out_data, size_t *out_size) {
  if (program->module_count > 1)
    return lz_host->fail(WHR_ERROR_UNSUPPORTED,
                         "a linked program has no single native binary on '%s', whose driver "
                         "lacks " ZE_MODULE_PROGRAM_EXP_NAME,
                         program->device->name);
  size_t size = 0;
  ze_result_t result = LZ_CALL(zeModuleGetNativeBinary, program->modules[0], &size, NULL);
  if (result == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE || (result == ZE_RESULT_SUCCESS && size == 0))
    return lz_host->fail(WHR_ERROR_UNSUPPORTED, "the driver of '%s' gives no native binary",
                         program->device->name);
  if (result != ZE_RESULT_SUCCESS) return lz_fail("zeModuleGetNativeBinary", result);
  uint8_t *data = malloc(size);
  if (!data) return lz_out_of_memory("a native binary");
  whr_status status = LZ_CHECK(zeModuleGetNativeBinary, program->modules[0], &size, data);
  if (status != WHR_OK) {
    free(data);
    return status;
  }
  *out_data = data;
  *out_size = size;
  return WHR_OK;
}

whr_status lz_program_get_log(whr_plugin_program *program, char **out_log) {
  *out_log = program->log ? strdup(program->log) : NULL;
  return program->log && !*out_log ? lz_out_of_memory("a build's log") : WHR_OK;
}

void lz_program_destroy(whr_plugin_program *program) {
  free(program->log);
  for (uint32_t i = 0; i < program->module_count; i++)
    LZ_RELEASE(zeModuleDestroy, program->modules[i]);
  free(program);
}
