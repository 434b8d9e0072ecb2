#include "program.h"

#include "adapt.h"
#include "image/reader.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LOG_SIZE = 16 << 10, MAX_OPTIONS = 8 };

// Follows a saved cubin that was made from adapted PTX.
static const char adapted_mark[8] = {'W', 'H', 'R', 'G', 'R', 'I', 'D', '1'};

typedef struct linker {
  CUlinkState state;
  unsigned count;
  CUjit_option options[MAX_OPTIONS]; // the driver writes to these and the values until the end
  void *values[MAX_OPTIONS];
  char errors[LOG_SIZE], notes[LOG_SIZE];
} linker;

static void set_option(linker *link, CUjit_option option, uintptr_t value) {
  unsigned i = 0;
  while (i < link->count && link->options[i] != option) i++;
  link->count += i == link->count;
  link->options[i] = option;
  link->values[i] = (void *)value;
}

static bool is_word(const char *word, size_t length, const char *text) {
  return length == strlen(text) && memcmp(word, text, length) == 0;
}

// True if the word is `prefix` and a number up to `most`.
static bool has_number(const char *word, size_t length, const char *prefix, unsigned long most,
                       unsigned long *out_number) {
  size_t skip = strlen(prefix);
  if (length <= skip || memcmp(word, prefix, skip) != 0 || !isdigit((unsigned char)word[skip]))
    return false;
  char *end;
  *out_number = strtoul(word + skip, &end, 10);
  return end == word + length && *out_number <= most;
}

static whr_status read_option(linker *link, const char *word, size_t length) {
  unsigned long number;
  if (has_number(word, length, "-O", 4, &number))
    set_option(link, CU_JIT_OPTIMIZATION_LEVEL, number);
  else if (has_number(word, length, "--maxrregcount=", 255, &number) ||
           has_number(word, length, "-cl-nv-maxrregcount=", 255, &number))
    set_option(link, CU_JIT_MAX_REGISTERS, number);
  else if (is_word(word, length, "-g") || is_word(word, length, "-lineinfo"))
    set_option(link, CU_JIT_GENERATE_LINE_INFO, 1);
  else if (is_word(word, length, "-v") || is_word(word, length, "-cl-nv-verbose"))
    set_option(link, CU_JIT_LOG_VERBOSE, 1);
  // The rest of what OpenCL C takes has done its work before there is PTX.
  else if (*word == '-' && strncmp(word, "-cl-", 4) != 0 &&
           !(length > 1 && strchr("DUIWw", word[1])))
    return nv_fail(WHR_ERROR_BUILD,
                   "'%.*s' is no option for PTX: there are -O0 to -O4, --maxrregcount=N, "
                   "-lineinfo and -v",
                   (int)nv_min(length, 80), word);
  return WHR_OK;
}

static whr_status read_options(linker *link, const char *text) {
  static const char blanks[] = " \t\r\n";
  set_option(link, CU_JIT_ERROR_LOG_BUFFER, (uintptr_t)link->errors);
  set_option(link, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, LOG_SIZE - 1);
  set_option(link, CU_JIT_INFO_LOG_BUFFER, (uintptr_t)link->notes);
  set_option(link, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, LOG_SIZE - 1);
  for (size_t length; *(text += strspn(text, blanks)); text += length) {
    length = strcspn(text, blanks);
    WHR_TRY(read_option(link, text, length));
  }
  return WHR_OK;
}

// The driver refuses code with many different codes, so whatever is not passing is the code's
// fault.
static whr_status check_build(const char *call, CUresult result, const char *log) {
  bool is_unexplained = result == CUDA_ERROR_UNKNOWN && !*log;
  if (result == CUDA_SUCCESS || is_unexplained || nv_result_status(result) != WHR_ERROR_DRIVER)
    return nv_check(call, result);
  if (result == CUDA_ERROR_JIT_COMPILER_NOT_FOUND || result == CUDA_ERROR_JIT_COMPILATION_DISABLED)
    return nv_fail(
        WHR_ERROR_DRIVER,
        "%s failed with %s: the driver cannot compile PTX. It needs libnvidia-ptxjitcompiler "
        "of its own release, and CUDA_DISABLE_PTX_JIT unset",
        call, nv_result_name(result));
  const char *advice = result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION
                           ? ". The PTX is newer than the driver: update the driver"
                           : "";
  return nv_fail(WHR_ERROR_BUILD, "%s failed with %s%s%s%s", call, nv_result_name(result), advice,
                 *log ? ":\n" : "", log);
}

// NVIDIA's OpenCL gives PTX as its own binary.
static bool is_ptx(const whr_plugin_module *module) {
  return module->format == WHR_FORMAT_PTX || whr_ptx_detect(module->data, module->size);
}

static bool is_marked(const whr_plugin_module *module) {
  size_t size = sizeof adapted_mark;
  return module->size > size &&
         memcmp((const char *)module->data + module->size - size, adapted_mark, size) == 0;
}

static int by_name(const void *a, const void *b) {
  return strcmp(((const whr_signature *)a)->name, ((const whr_signature *)b)->name);
}

const whr_signature *nv_program_find(const whr_plugin_program *program, const char *name) {
  const whr_signature key = {.name = (char *)name}, *found = NULL;
  for (size_t m = 0; m < program->modules.variant_count && !found; m++) {
    const whr_variant *module = &program->modules.variants[m];
    if (module->kernel_count)
      found = bsearch(&key, module->kernels, module->kernel_count, sizeof key, by_name);
  }
  return found;
}

// This is also what makes a cubin safe to load, as the driver is not told its size.
static whr_status read_kernels(whr_variant *code, const whr_plugin_module *module) {
  bool ptx = is_ptx(module);
  if (!ptx && !whr_cubin_target(module->data, module->size).arch[0])
    return nv_fail(WHR_ERROR_BUILD, "the native code is no cubin");
  code->format = ptx ? WHR_FORMAT_PTX : WHR_FORMAT_NATIVE;
  code->code = (void *)module->data;
  code->size = module->size;
  whr_status status = ptx ? whr_ptx_read(code) : whr_cubin_read(code, &(whr_budget){SIZE_MAX});
  code->code = NULL;
  if (status != WHR_OK)
    return nv_fail(status == WHR_ERROR_OUT_OF_HOST_MEMORY ? status : WHR_ERROR_BUILD,
                   "the %s cannot be read: %s", ptx ? "PTX" : "cubin", whr_error_message());
  for (size_t i = 0; i < code->kernel_count && !ptx && is_marked(module); i++) {
    if (!code->kernels[i].param_count) return nv_fail(WHR_ERROR_BUILD, "the cubin is damaged");
    code->kernels[i].param_count--;
  }
  if (code->kernel_count) qsort(code->kernels, code->kernel_count, sizeof *code->kernels, by_name);
  return WHR_OK;
}

static whr_status keep_cubin(whr_plugin_program *program, const void *cubin, size_t size) {
  program->cubin = malloc(size);
  if (!program->cubin) return nv_out_of_memory("a program's binary");
  memcpy(program->cubin, cubin, size);
  program->size = size;
  return WHR_OK;
}

static whr_status add_module(linker *link, const whr_plugin_module *module,
                             const nv_dialect *dialect) {
  if (!is_ptx(module))
    return nv_fail(WHR_ERROR_BUILD, "only PTX can be linked, and one of the modules is a cubin");
  char *text = dialect->opencl ? nv_ptx_adapt(module->data, module->size, dialect)
                               : strndup(module->data, module->size);
  if (!text) return nv_out_of_memory("PTX");
  CUresult result =
      nv.cuLinkAddData(link->state, CU_JIT_INPUT_PTX, text, strlen(text) + 1, "PTX", 0, NULL, NULL);
  free(text);
  return check_build("cuLinkAddData", result, link->errors);
}

static whr_status run_linker(whr_plugin_program *program, const whr_plugin_build *build,
                             linker *link) {
  nv_dialect dialect = {0};
  for (size_t i = 0; i < build->module_count; i++)
    nv_ptx_survey(build->modules[i].data, build->modules[i].size, &dialect);
  program->adapted = dialect.opencl;
  WHR_TRY(read_options(link, build->options));
  NV_TRY(cuLinkCreate, link->count, link->options, link->values, &link->state);
  for (size_t i = 0; i < build->module_count; i++)
    WHR_TRY(add_module(link, &build->modules[i], &dialect));
  void *cubin = NULL;
  size_t size = 0;
  WHR_TRY(
      check_build("cuLinkComplete", nv.cuLinkComplete(link->state, &cubin, &size), link->errors));
  if (link->notes[0]) program->log = strdup(link->notes);
  if (link->notes[0] && !program->log) return nv_out_of_memory("a build log");
  return keep_cubin(program, cubin, size);
}

// One module goes through the linker too, since nothing else gives the cubin back.
static whr_status compile(whr_plugin_program *program, const whr_plugin_build *build) {
  linker *link = calloc(1, sizeof *link);
  if (!link) return nv_out_of_memory("a build log");
  whr_status status = run_linker(program, build, link);
  if (link->state) NV_RELEASE(cuLinkDestroy, link->state);
  free(link);
  return status;
}

static whr_status build_program(whr_plugin_program *program, const whr_plugin_build *build) {
  const whr_plugin_module *first = build->modules;
  whr_fatbin *modules = &program->modules;
  modules->variants = calloc(build->module_count, sizeof *modules->variants);
  if (!modules->variants) return nv_out_of_memory("a program");
  modules->variant_count = build->module_count;
  for (size_t i = 0; i < build->module_count; i++)
    WHR_TRY(read_kernels(&modules->variants[i], &build->modules[i]));
  NV_ENTER(program->site->handle);
  if (build->module_count == 1 && !is_ptx(first)) {
    program->adapted = is_marked(first);
    WHR_TRY(keep_cubin(program, first->data,
                       first->size - (program->adapted ? sizeof adapted_mark : 0)));
  } else {
    WHR_TRY(compile(program, build));
  }
  CUmodule handle = NULL;
  WHR_TRY(check_build("cuModuleLoadData", nv.cuModuleLoadData(&handle, program->cubin), ""));
  program->handle = handle;
  return WHR_OK;
}

whr_status nv_program_build(whr_plugin_context *context, whr_plugin_device *device,
                            const whr_plugin_build *build, whr_plugin_program **out_program,
                            size_t *out_size) {
  whr_plugin_program *program = calloc(1, sizeof *program);
  if (!program) return nv_out_of_memory("a program");
  program->site = nv_site_of(context, device);
  whr_status status = build_program(program, build);
  if (status != WHR_OK) {
    nv_program_destroy(program);
    return status;
  }
  *out_size = program->size;
  *out_program = program;
  return WHR_OK;
}

whr_status nv_program_get_binary(whr_plugin_program *program, void **out_data, size_t *out_size) {
  size_t size = program->size, mark_size = program->adapted ? sizeof adapted_mark : 0;
  char *data = malloc(size + mark_size);
  if (!data) return nv_out_of_memory("a program's binary");
  memcpy(data, program->cubin, size);
  memcpy(data + size, adapted_mark, mark_size);
  *out_data = data;
  *out_size = size + mark_size;
  return WHR_OK;
}

whr_status nv_program_get_log(whr_plugin_program *program, char **out_log) {
  *out_log = program->log ? strdup(program->log) : NULL;
  return program->log && !*out_log ? nv_out_of_memory("a build log") : WHR_OK;
}

void nv_program_destroy(whr_plugin_program *program) {
  if (program->handle) {
    NV_ENTER(program->site->handle);
    NV_RELEASE(cuModuleUnload, program->handle);
  }
  whr_fatbin_free(&program->modules);
  free(program->cubin);
  free(program->log);
  free(program);
}
