#include "runtime/source.h"

#include "image/reader.h"
#include "image/text.h"
#include "image/writer.h"
#include "runtime/device.h"
#include "runtime/image.h"
#include "runtime/options.h"
#include "runtime/source_cache.h"
#include "runtime/source_support.h"

#include <stdlib.h>

/// PTX for this GPU runs on every later one.
enum { COMMON_PTX_TARGET = 70 };

struct whr_source {
  whr_language language;
  char *data, *name;
  size_t size;
  size_t include_count;
  whr_include *includes;
};

static whr_status copy_bytes(const void *data, size_t size, char **out_copy) {
  *out_copy = calloc(size + 1, 1);
  if (!*out_copy) return whr_fail_no_memory();
  memcpy(*out_copy, data, size);
  return WHR_OK;
}

static whr_status copy_string(const char *text, char **out_copy) {
  return copy_bytes(text, strlen(text), out_copy);
}

static whr_status check_size(const char *name, size_t size, size_t limit) {
  return whr_check_size(size, limit) == WHR_OK ? WHR_OK
                                               : whr_fail_in(WHR_ERROR_INVALID_VALUE, "'%s'", name);
}

// A size may count the terminator. The copy is tidy, so how a file was saved is no part of a key.
static whr_status copy_text(const char *name, const char *text, size_t size, char **out_copy) {
  if (!size) size = strlen(text);
  WHR_TRY(check_size(name, size, WHR_MAX_SOURCE_SIZE));
  if (whr_text_check(text, size, WHR_ERROR_INVALID_VALUE) != WHR_OK)
    return whr_fail_in(WHR_ERROR_INVALID_VALUE, "'%s'", name);
  WHR_TRY(copy_bytes(text, size, out_copy));
  whr_text_tidy(*out_copy);
  return WHR_OK;
}

static whr_status copy_include(whr_source *source, const whr_include *given) {
  if (!given->name || !*basename(given->name) || !given->text)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "include file %zu lacks a name or a text",
                    source->include_count);
  char *name = NULL, *text = NULL;
  whr_status status = copy_string(given->name, &name);
  if (status == WHR_OK) status = copy_text(name, given->text, given->size, &text);
  source->includes[source->include_count++] = (whr_include){.name = name, .text = text};
  return status;
}

static whr_status copy_source(whr_source *source, const whr_source_desc *desc) {
  source->language = desc->language;
  WHR_TRY(copy_string(desc->name && *desc->name ? desc->name : "source", &source->name));
  if (desc->language == WHR_LANGUAGE_SPIRV) {
    if (desc->include_count)
      return whr_fail(WHR_ERROR_INVALID_VALUE, "SPIR-V cannot have include files");
    if (!desc->size) return whr_fail(WHR_ERROR_INVALID_VALUE, "SPIR-V needs a size");
    WHR_TRY(check_size(source->name, desc->size, WHR_MAX_MODULE_SIZE));
    source->size = desc->size;
    return copy_bytes(desc->data, desc->size, &source->data);
  }
  if (desc->language != WHR_LANGUAGE_OPENCL_C && desc->language != WHR_LANGUAGE_SYCL)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "%d is not a whr_language", (int)desc->language);
  WHR_TRY(copy_text(source->name, desc->data, desc->size, &source->data));
  if (!desc->include_count) return WHR_OK;
  WHR_CHECK_POINTER(desc->includes);
  if (desc->include_count > WHR_MAX_INCLUDE_FILES)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "'%s' has %zu include files, and the limit is %d",
                    source->name, desc->include_count, WHR_MAX_INCLUDE_FILES);
  source->includes = calloc(desc->include_count, sizeof *source->includes);
  if (!source->includes) return whr_fail_no_memory();
  for (size_t i = 0; i < desc->include_count; i++)
    WHR_TRY(copy_include(source, &desc->includes[i]));
  return whr_inline_sort(source->include_count, source->includes);
}

whr_status whr_source_create(const whr_source_desc *desc, whr_source **out_source) {
  *out_source = NULL;
  WHR_CHECK_POINTER(desc->data);
  whr_source *source = calloc(1, sizeof *source);
  whr_status status = source ? copy_source(source, desc) : whr_fail_no_memory();
  if (status == WHR_OK)
    *out_source = source;
  else
    whr_source_destroy(source);
  return status;
}

void whr_source_destroy(whr_source *source) {
  if (!source) return;
  for (size_t i = 0; i < source->include_count; i++) {
    free((void *)source->includes[i].name);
    free((void *)source->includes[i].text);
  }
  free(source->includes);
  free(source->data);
  free(source->name);
  free(source);
}

void whr_translation_free(whr_translation *translation) {
  whr_image_release(translation->image);
  for (size_t i = 0; i < translation->alias_count; i++) {
    free(translation->aliases[i].name);
    free(translation->aliases[i].kernel);
  }
  free(translation->aliases);
  free(translation->log);
  *translation = (whr_translation){0};
}

/// One translation. All that the items point to is kept here.
typedef struct translator {
  const whr_source *source;
  const whr_build_desc *build;
  bool object, unrepeatable;
  whr_options options;
  whr_inline_settings includes;
  char *driver_options, *direct_options;
  whr_inlined inlined;
  size_t result_count; ///< one for SPIR-V and one for PTX
  whr_source_result results[2];
  whr_fatbin fatbins[2];
  size_t item_count;
  whr_pack_item *items;
} translator;

static whr_status add_item(translator *self, whr_pack_item item) {
  WHR_TRY(whr_array_grow((void *)&self->items, self->item_count, sizeof item));
  self->items[self->item_count++] = item;
  return WHR_OK;
}

static whr_status read_options(translator *self) {
  const whr_options *options = &self->options;
  WHR_TRY(whr_options_read(self->build, self->source->language, &self->options));
  self->includes =
      (whr_inline_settings){.mode = WHR_INLINE_LENIENT,
                            .folder_count = options->folders.count,
                            .folders = (const char **)options->folders.items,
                            .macros = calloc(options->macros.count + 1, sizeof(whr_macro)),
                            .macro_count = options->macros.count,
                            .file_count = self->source->include_count,
                            .files = self->source->includes};
  if (!self->includes.macros) return whr_fail_no_memory();
  for (size_t i = 0; i < options->macros.count; i++) {
    const char *option = options->macros.items[i];
    self->includes.macros[i] = (whr_macro){option + 2, option[1] == 'U'};
  }
  return whr_words_join(&options->driver, &self->driver_options);
}

// The devices that get one format share a module, which has what they all can do.
typedef struct audience {
  bool wanted;
  uint64_t abilities;
  uint32_t ptx_target;
} audience;

static whr_status run_compiler(translator *self, const char *target, char *abilities,
                               whr_source_result *out_result) {
  const whr_source *source = self->source;
  bool sycl = source->language == WHR_LANGUAGE_SYCL;
  whr_list arguments = {0};
  const whr_list *macros = &self->options.macros, *flags = &self->options.clang;
  whr_source_job job = {.name = source->name,
                        .text = source->data,
                        .includes = &self->includes,
                        .arguments = &arguments,
                        .registered_name_count = self->build->registered_name_count,
                        .registered_names = self->build->registered_names};
  WHR_TRY(whr_compiler_find(&job.compiler));
  // SYCL always has its exports and imports, so its objects and programs are the same.
  const char *start[] = {"--translate", sycl ? "sycl" : "opencl-c",
                         target,        sycl || self->object ? "object" : "program",
                         abilities,     "-U__IMAGE_SUPPORT__"};
  size_t count = WHR_COUNT(start) - (sycl ? 2 : 0);
  WHR_TRY(whr_list_reserve(&arguments, count + macros->count + flags->count));
  for (size_t i = 0; i < count; i++) arguments.items[arguments.count++] = (void *)start[i];
  for (size_t i = 0; i < macros->count; i++) arguments.items[arguments.count++] = macros->items[i];
  for (size_t i = 0; i < flags->count; i++) arguments.items[arguments.count++] = flags->items[i];
  whr_status status = whr_source_job_run(&job, out_result);
  whr_list_free(&arguments);
  return status == WHR_ERROR_BUILD ? whr_fail_in(status, "cannot compile '%s'", source->name)
                                   : status;
}

static whr_status add_compiled(translator *self, whr_format format, audience devices) {
  char target[16] = "spirv", *abilities;
  // SYCL's code is the same for all later GPUs, which the compiler may not know.
  if (self->source->language == WHR_LANGUAGE_SYCL && devices.ptx_target > 80)
    devices.ptx_target = 80;
  if (format == WHR_FORMAT_PTX) (void)snprintf(target, sizeof target, "sm_%u", devices.ptx_target);
  WHR_TRY(whr_opencl_c_option(devices.abilities, &abilities));
  whr_source_result *result = &self->results[self->result_count];
  whr_fatbin *fatbin = &self->fatbins[self->result_count++];
  whr_status status = run_compiler(self, target, abilities, result);
  free(abilities);
  WHR_TRY(status);
  WHR_TRY(whr_fatbin_read(result->fatbin.data, result->fatbin.size, fatbin));
  for (size_t i = 0; i < fatbin->variant_count; i++) {
    whr_pack_item item = whr_pack_item_of(&fatbin->variants[i]);
    if (format == WHR_FORMAT_SPIRV) item.options = self->driver_options;
    WHR_TRY(add_item(self, item));
  }
  return WHR_OK;
}

static whr_status add_direct(translator *self) {
  const whr_source *source = self->source;
  if (self->inlined.open && source->include_count)
    return whr_fail(WHR_ERROR_UNSUPPORTED,
                    "'%s' needs a preprocessor to tell what it includes, and only clang's can see "
                    "files in memory. Spell out each #include",
                    source->name);
  self->unrepeatable = self->inlined.open || whr_tells_time(self->inlined.text);
  WHR_TRY(whr_options_for_opencl_c(&self->options, self->inlined.open, &self->direct_options));
  return add_item(self, (whr_pack_item){.format = WHR_FORMAT_OPENCL_C,
                                        .code = self->inlined.text,
                                        .size = self->inlined.size,
                                        .options = self->direct_options});
}

static whr_status add_text(translator *self) {
  const whr_source *source = self->source;
  bool for_driver = false;
  audience spirv = {.abilities = UINT64_MAX},
           ptx = {.abilities = UINT64_MAX, .ptx_target = COMMON_PTX_TARGET};
  for (size_t i = 0; i < self->build->device_count; i++) {
    const whr_device *device = self->build->devices[i];
    bool direct = source->language == WHR_LANGUAGE_OPENCL_C && !self->object &&
                  (device->info.formats & WHR_FORMAT_OPENCL_C);
    if (direct && !self->inlined.text)
      WHR_TRY(whr_inline(&self->includes, NULL, source->name, source->data, &self->inlined));
    // Our reader could not see the kernels in a file that only the driver finds.
    whr_format format;
    whr_status status = direct && !self->inlined.open
                            ? WHR_ERROR_UNSUPPORTED
                            : whr_source_choose_format(device, source->language, &format);
    if (direct && status == WHR_ERROR_UNSUPPORTED) {
      for_driver = true;
      continue;
    }
    WHR_TRY(status);
    audience *group = format == WHR_FORMAT_SPIRV ? &spirv : &ptx;
    group->wanted = true;
    group->abilities &= whr_opencl_c_abilities(device, format);
    if (device->info.ptx_target < group->ptx_target) group->ptx_target = device->info.ptx_target;
  }
  if (spirv.wanted) WHR_TRY(add_compiled(self, WHR_FORMAT_SPIRV, spirv));
  if (ptx.wanted) WHR_TRY(add_compiled(self, WHR_FORMAT_PTX, ptx));
  return for_driver ? add_direct(self) : WHR_OK;
}

static whr_status make_image(const translator *self, whr_image **out_image) {
  void *data;
  whr_image_desc desc = {.struct_size = sizeof desc, .name = self->source->name};
  WHR_TRY(whr_fatbin_write(self->item_count, self->items, &data, &desc.size));
  desc.data = data;
  whr_status status = whr_image_create_from(
      &desc, (whr_image_origin){.compiled = true, .unrepeatable = self->unrepeatable}, out_image);
  free(data);
  return status == WHR_ERROR_INVALID_IMAGE ? WHR_ERROR_BUILD : status;
}

static whr_status make_aliases(const translator *self, whr_translation *made) {
  size_t count = self->build->registered_name_count;
  if (!count) return WHR_OK;
  made->aliases = calloc(count, sizeof *made->aliases);
  if (!made->aliases) return whr_fail_no_memory();
  whr_fields kernels = self->results->kernels;
  while (made->alias_count < count) {
    const char *name = self->build->registered_names[made->alias_count];
    whr_alias *alias = &made->aliases[made->alias_count++];
    WHR_TRY(copy_string(name, &alias->name));
    WHR_TRY(copy_string(whr_fields_take(&kernels), &alias->kernel));
  }
  return WHR_OK;
}

static whr_status translate(translator *self, whr_translation *made) {
  const whr_source *source = self->source;
  const whr_build_desc *build = self->build;
  for (size_t i = 0; i < build->device_count; i++)
    WHR_TRY(whr_source_check_device(build->devices[i], source->language, self->object));
  WHR_TRY(whr_names_check(build, source->language));
  WHR_TRY(read_options(self));
  if (source->language == WHR_LANGUAGE_SPIRV)
    WHR_TRY(add_item(self, (whr_pack_item){.format = WHR_FORMAT_SPIRV,
                                           .code = source->data,
                                           .size = source->size,
                                           .options = self->driver_options}));
  else
    WHR_TRY(add_text(self));
  if (self->result_count && *self->results->log)
    WHR_TRY(copy_string(self->results->log, &made->log));
  WHR_TRY(make_aliases(self, made));
  return make_image(self, &made->image);
}

whr_status whr_source_translate(const whr_source *source, const whr_build_desc *build, bool object,
                                whr_translation *out_translation) {
  *out_translation = (whr_translation){0};
  translator self = {.source = source, .build = build, .object = object};
  whr_status status = translate(&self, out_translation);
  if (status != WHR_OK) whr_translation_free(out_translation);
  for (size_t i = 0; i < self.result_count; i++) {
    whr_fatbin_free(&self.fatbins[i]);
    free(self.results[i].data);
  }
  free(self.items);
  free(self.inlined.text);
  free(self.driver_options);
  free(self.direct_options);
  free(self.includes.macros);
  whr_options_free(&self.options);
  return status;
}
