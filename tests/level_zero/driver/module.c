#include "module.h"

typedef struct zt_log {
  zt_object object;
  char *text;
  size_t length;
  FILE *stream; // Open while the call that made the log runs.
} zt_log;

static zt_log *log_open(zt_context *context) {
  zt_log *log = zt_object_create(ZT_KIND_log, sizeof *log, &context->object);
  log->stream = open_memstream(&log->text, &log->length);
  if (!log->stream) abort(); // Out of memory, as in zt_alloc.
  return log;
}

static void log_destroy(zt_log *log) {
  free(log->text);
  zt_object_destroy(&log->object);
}

static void log_hand_over(zt_log *log, ze_module_build_log_handle_t *out) {
  fclose(log->stream);
  if (out)
    *out = (ze_module_build_log_handle_t)log;
  else
    log_destroy(log);
}

ze_result_t zeModuleBuildLogDestroy(ze_module_build_log_handle_t hModuleBuildLog) {
  ZT_ENTER;
  ZT_GET(log, log, hModuleBuildLog);
  log_destroy(log);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleBuildLogGetString(ze_module_build_log_handle_t hModuleBuildLog, size_t *pSize,
                                      char *pBuildLog) {
  ZT_ENTER;
  ZT_GET(log, log, hModuleBuildLog);
  return zt_return_bytes(pSize, pBuildLog, log->text, log->length + 1);
}

// The definition of `name` in `binary`, or NULL.
static const zt_symbol *definition(const zt_binary *binary, const char *name) {
  for (size_t u = 0; u < binary->unit_count; u++) {
    const zt_spirv *spirv = &binary->units[u].spirv;
    for (size_t s = 0; s < spirv->symbol_count; s++)
      if (spirv->symbols[s].linkage != ZT_IMPORT && strcmp(spirv->symbols[s].name, name) == 0)
        return &spirv->symbols[s];
  }
  return NULL;
}

// Steps `cursor`, which starts at 0, to the next import that `binary` does not itself define.
static const char *next_import(const zt_binary *binary, size_t *cursor) {
  size_t first = 0;
  for (size_t u = 0; u < binary->unit_count; u++) {
    const zt_spirv *spirv = &binary->units[u].spirv;
    while (*cursor < first + spirv->symbol_count) {
      const zt_symbol *symbol = &spirv->symbols[(*cursor)++ - first];
      if (symbol->linkage == ZT_IMPORT && !definition(binary, symbol->name)) return symbol->name;
    }
    first += spirv->symbol_count;
  }
  return NULL;
}

static bool has_imports(const zt_binary *binary) { return next_import(binary, &(size_t){0}); }

static uint32_t kernel_count(const zt_binary *binary) {
  size_t count = 0;
  for (size_t u = 0; u < binary->unit_count; u++) count += binary->units[u].spirv.entry_count;
  return (uint32_t)count;
}

const zt_entry *zt_module_entry(const zt_module *module, const char *name) {
  for (size_t u = 0; u < module->binary.unit_count; u++) {
    const zt_spirv *spirv = &module->binary.units[u].spirv;
    for (size_t e = 0; e < spirv->entry_count; e++)
      if (strcmp(spirv->entries[e].name, name) == 0) return &spirv->entries[e];
  }
  return NULL;
}

static bool has_flag(const char *flags, const char *flag) {
  size_t length = strlen(flag);
  for (const char *at = flags; at && (at = strstr(at, flag)); at += length)
    if ((at == flags || at[-1] == ' ') && (!at[length] || at[length] == ' ')) return true;
  return false;
}

static ze_result_t add_input(zt_binary *binary, ze_module_format_t format, const uint8_t *bytes,
                             size_t size, const char *flags, const ze_module_constants_t *constants,
                             FILE *log) {
  ZT_POINTER(bytes);
  if (constants && !constants->numConstants) constants = NULL;
  if (format == ZE_MODULE_FORMAT_NATIVE) {
    ZT_REQUIRE(!constants, INVALID_ARGUMENT, "module",
               "specialization constants do not apply to a native binary");
    return zt_binary_read(binary, bytes, size, log) ? ZE_RESULT_SUCCESS
                                                    : ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
  }
  ZT_POINTER(!constants || (constants->pConstantIds && constants->pConstantValues));
  if (has_flag(flags, "-library-compilation")) binary->options |= ZT_LIBRARY;
  if (has_flag(flags, "-ze-opt-greater-than-4GB-buffer-required"))
    binary->options |= ZT_LARGE_BUFFERS;
  return zt_unit_init(zt_binary_grow(binary), bytes, size, constants, log)
             ? ZE_RESULT_SUCCESS
             : ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
}

static ze_result_t add_inputs(zt_binary *binary, const ze_module_desc_t *desc, FILE *log) {
  ZT_REQUIRE(desc->format == ZE_MODULE_FORMAT_IL_SPIRV || desc->format == ZE_MODULE_FORMAT_NATIVE,
             INVALID_ENUMERATION, "argument", "%d is not a module format", desc->format);
  ZT_REQUIRE(desc->pInputModule && desc->inputSize, INVALID_NULL_POINTER, "module",
             "pInputModule and inputSize must be set, with the module-program extension too");
  const ze_module_program_exp_desc_t *program =
      zt_find_next(desc->pNext, ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC);
  if (!program)
    return add_input(binary, desc->format, desc->pInputModule, desc->inputSize, desc->pBuildFlags,
                     desc->pConstants, log);
  ZT_POINTER(program->count && program->pInputModules && program->inputSizes);
  for (uint32_t i = 0; i < program->count; i++)
    ZT_TRY(add_input(binary, desc->format, program->pInputModules[i], program->inputSizes[i],
                     program->pBuildFlags ? program->pBuildFlags[i] : NULL,
                     program->pConstants ? program->pConstants[i] : NULL, log));
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleCreate(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                           const ze_module_desc_t *desc, ze_module_handle_t *phModule,
                           ze_module_build_log_handle_t *phBuildLog) {
  ZT_ENTER;
  ZT_GET(context, context, hContext);
  ZT_GET(device, device, hDevice);
  ZT_STRUCT(desc, MODULE_DESC);
  ZT_POINTER(phModule);
  ZT_TRY(zt_context_admits(context, device));

  zt_log *log = log_open(context);
  zt_binary binary = {0};
  cl_program program = NULL;
  ze_result_t result = add_inputs(&binary, desc, log->stream);
  bool linked = !has_imports(&binary);
  if (!result && linked && kernel_count(&binary)) {
    program = zt_opencl_build(&binary, log->stream);
    if (!program) result = ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
  }
  if (result) {
    zt_binary_free(&binary);
  } else {
    zt_module *module = zt_object_create(ZT_KIND_module, sizeof *module, &context->object);
    module->device = device;
    module->binary = binary;
    module->linked = linked;
    module->program = program;
    zt_counters.native_modules_created += desc->format == ZE_MODULE_FORMAT_NATIVE;
    *phModule = (ze_module_handle_t)module;
  }
  log_hand_over(log, phBuildLog);
  return result;
}

ze_result_t zeModuleDestroy(ze_module_handle_t hModule) {
  ZT_ENTER;
  ZT_GET(module, module, hModule);
  ZT_TRY(zt_check_destroy(&module->object));
  if (module->program) clReleaseProgram(module->program);
  zt_binary_free(&module->binary);
  free(module->exporters);
  zt_object_destroy(&module->object);
  return ZE_RESULT_SUCCESS;
}

// The one module among `modules` that exports `name`.
static zt_module *find_exporter(zt_module **modules, uint32_t count, const char *name, FILE *log) {
  zt_module *found = NULL;
  for (uint32_t i = 0; i < count; i++) {
    const zt_symbol *symbol = definition(&modules[i]->binary, name);
    if (!symbol || modules[i] == found) continue;
    if (!(modules[i]->binary.options & ZT_LIBRARY)) {
      fprintf(log, "note: module %u defines '%s' but lacks -library-compilation\n", i, name);
    } else if (!found) {
      found = modules[i];
    } else if (symbol->linkage != ZT_LINK_ONCE) {
      fprintf(log, "error: more than one module exports '%s'\n", name);
      return NULL;
    }
  }
  if (!found) fprintf(log, "error: unresolved external symbol '%s'\n", name);
  return found;
}

// `whole` borrows the units, so only its array is freed.
static void borrow_units(zt_binary *whole, const zt_module *module) {
  for (size_t u = 0; u < module->binary.unit_count; u++)
    *zt_binary_grow(whole) = module->binary.units[u];
}

static bool link_module(zt_module *module, zt_module **modules, uint32_t count, FILE *log) {
  zt_binary whole = {0};
  zt_module **exporters = zt_alloc(count * sizeof(zt_module *));
  size_t exporter_count = 0;
  borrow_units(&whole, module);
  bool linked = true;
  size_t cursor = 0;
  for (const char *name; (name = next_import(&whole, &cursor));) {
    zt_module *exporter = find_exporter(modules, count, name, log);
    linked &= exporter != NULL;
    if (!exporter) continue;
    exporters[exporter_count++] = exporter;
    borrow_units(&whole, exporter);
  }
  if (linked && kernel_count(&module->binary)) {
    module->program = zt_opencl_build(&whole, log);
    linked = module->program != NULL;
  }
  free(whole.units);
  if (!linked) {
    free(exporters);
    return false;
  }
  module->linked = true;
  module->exporters = exporters;
  module->exporter_count = exporter_count;
  module->linked_at = zt_serial();
  return true;
}

ze_result_t zeModuleDynamicLink(uint32_t numModules, ze_module_handle_t *phModules,
                                ze_module_build_log_handle_t *phLinkLog) {
  ZT_ENTER;
  ZT_POINTER(numModules && phModules);
  ZT_GET(module, first, phModules[0]);
  for (uint32_t i = 0; i < numModules; i++) {
    ZT_GET(module, module, phModules[i]);
    ZT_TRY(zt_check_context(&module->object, first->object.context));
    ZT_TRY(zt_check_unclaimed(&module->object));
    ZT_REQUIRE(module->device == first->device, INVALID_ARGUMENT, "device",
               "the modules were built for different devices");
  }
  ZT_TRY(zt_context_status(first->object.context));

  // Builds drop the lock: exporters may be shared meanwhile, importers not, and neither destroyed.
  zt_module **modules = zt_alloc(numModules * sizeof(zt_module *));
  for (uint32_t i = 0; i < numModules; i++) {
    modules[i] = (zt_module *)phModules[i];
    modules[i]->object.users++;
    modules[i]->object.claimed = !modules[i]->linked;
  }
  zt_log *log = log_open(first->object.context);
  bool linked = true;
  for (uint32_t i = 0; i < numModules && linked; i++)
    linked = modules[i]->linked || link_module(modules[i], modules, numModules, log->stream);
  for (uint32_t i = 0; i < numModules; i++) {
    modules[i]->object.users--;
    modules[i]->object.claimed = false;
  }
  free(modules);
  log_hand_over(log, phLinkLog);
  return linked ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_MODULE_LINK_FAILURE;
}

// Dynamic links are not in the binary: a module made from it has to be linked again.
ze_result_t zeModuleGetNativeBinary(ze_module_handle_t hModule, size_t *pSize,
                                    uint8_t *pModuleNativeBinary) {
  ZT_ENTER;
  ZT_GET(module, module, hModule);
  size_t size;
  void *bytes = zt_binary_write(&module->binary, &size);
  ze_result_t result = zt_return_bytes(pSize, pModuleNativeBinary, bytes, size);
  free(bytes);
  return result;
}

ze_result_t zeModuleGetKernelNames(ze_module_handle_t hModule, uint32_t *pCount,
                                   const char **pNames) {
  ZT_ENTER;
  ZT_GET(module, module, hModule);
  ZT_POINTER(pCount);
  uint32_t wanted = zt_enumerate(pCount, pNames, kernel_count(&module->binary)), written = 0;
  for (size_t u = 0; u < module->binary.unit_count; u++) {
    const zt_spirv *spirv = &module->binary.units[u].spirv;
    for (size_t e = 0; e < spirv->entry_count && written < wanted; e++)
      pNames[written++] = spirv->entries[e].name;
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleGetProperties(ze_module_handle_t hModule,
                                  ze_module_properties_t *pModuleProperties) {
  ZT_ENTER;
  ZT_GET(module, module, hModule);
  ZT_STRUCT(pModuleProperties, MODULE_PROPERTIES);
  pModuleProperties->flags = has_imports(&module->binary) ? ZE_MODULE_PROPERTY_FLAG_IMPORTS : 0;
  return ZE_RESULT_SUCCESS;
}
