#include "runtime/expected_kernels.h"

#include "image/spirv_module.h"

#include <stdlib.h>

/// Gives false to end the walk.
typedef bool (*visitor)(const char *name, void *user);

// Entry points come before the code, so this reads only the top of the module.
static whr_status visit_spirv(const whr_plugin_module *module, visitor visit, void *user) {
  enum { NAME_WORD = 3 };
  const uint32_t *words = module->data;
  size_t count = module->size / sizeof *words, length;
  bool more = true;
  for (size_t at = WHR_SPIRV_HEADER_WORDS; more && at < count; at += length) {
    length = whr_spirv_length(words + at);
    uint32_t op = whr_spirv_op(words + at);
    if (!length || length > count - at || op == SpvOpFunction) break;
    if (op != SpvOpEntryPoint || length <= NAME_WORD || words[at + 1] != SpvExecutionModelKernel)
      continue;
    size_t size = (length - NAME_WORD) * sizeof *words;
    char *name = calloc(size + 1, 1);
    if (!name) return whr_fail_no_memory();
    for (size_t i = 0; i < size; i++) name[i] = whr_spirv_char(words + at + NAME_WORD, i);
    more = visit(name, user);
    free(name);
  }
  return WHR_OK;
}

// Text that the readers cannot follow is still the driver's to compile, and expects no kernel.
static void visit_text(const whr_plugin_module *module, const char *options, visitor visit,
                       void *user) {
  whr_budget budget = whr_budget_for(module->size);
  whr_variant text = {.format = module->format,
                      .code = (void *)module->data,
                      .size = module->size,
                      .options = (char *)options};
  whr_status status =
      module->format == WHR_FORMAT_PTX ? whr_ptx_read(&text) : whr_source_read(&text, &budget);
  for (size_t k = 0; status == WHR_OK && k < text.kernel_count; k++)
    if (!visit(text.kernels[k].name, user)) break;
  text.code = text.options = NULL; // they are the caller's
  whr_variant_free(&text);
}

static whr_status visit_all(const whr_plugin_build *build, visitor visit, void *user) {
  for (size_t i = 0; i < build->module_count; i++) {
    const whr_plugin_module *module = &build->modules[i];
    if (module->format == WHR_FORMAT_SPIRV)
      WHR_TRY(visit_spirv(module, visit, user));
    else
      visit_text(module, build->options, visit, user);
  }
  return WHR_OK;
}

typedef struct probe {
  const whr_plugin *plugin;
  whr_plugin_program *program;
  bool one_will_do; // the driver's own macros may leave any given kernel out of a source
  whr_status status;
} probe;

static bool try_kernel(const char *name, void *user) {
  probe *self = user;
  if (self->status != WHR_OK && !self->one_will_do) return false;
  whr_plugin_kernel *kernel;
  whr_plugin_kernel_info info = {.struct_size = sizeof info};
  self->status = self->plugin->kernel_create(self->program, name, &kernel, &info);
  if (self->status == WHR_OK) self->plugin->kernel_destroy(kernel);
  return self->status != WHR_OK || !self->one_will_do;
}

whr_status whr_expected_kernels_check(const whr_plugin *plugin, whr_plugin_program *program,
                                      const whr_plugin_build *build) {
  probe self = {plugin, program, build->modules->format == WHR_FORMAT_OPENCL_C, WHR_OK};
  WHR_TRY(visit_all(build, try_kernel, &self));
  return self.status;
}
