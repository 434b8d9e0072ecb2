#include "runtime/source.h"

#include "image/writer.h"
#include "runtime/device.h"
#include "runtime/image.h"
#include "runtime/options.h"

#include <stdlib.h>
#include <string.h>

struct whr_source {
  whr_language language;
  char *data, *name;
  size_t size;
};

static whr_status check_device(whr_device *device, whr_language language, bool object) {
  WHR_CHECK_HANDLE(device, DEVICE);
  uint32_t needed = language == WHR_LANGUAGE_SPIRV                 ? WHR_FORMAT_SPIRV
                    : language == WHR_LANGUAGE_OPENCL_C && !object ? WHR_FORMAT_OPENCL_C
                                                                   : 0;
  if (device->info.formats & needed) return WHR_OK;
  return whr_fail(WHR_ERROR_UNSUPPORTED, WHR_DEVICE_FORMAT " does not take the language",
                  WHR_DEVICE_ARGS(device));
}

whr_status whr_device_can_build(whr_device *device, whr_language language) {
  return check_device(device, language, false);
}

whr_status whr_device_can_compile(whr_device *device, whr_language language) {
  return check_device(device, language, true);
}

whr_status whr_source_create(const whr_source_desc *desc, whr_source **out_source) {
  WHR_CHECK_POINTER(desc->data);
  whr_source *source = calloc(1, sizeof *source);
  if (!source) return whr_fail_no_memory();
  source->language = desc->language;
  source->size = desc->size ? desc->size : strlen(desc->data);
  source->data = calloc(source->size + 1, 1);
  source->name = strdup(desc->name ? desc->name : "source");
  if (!source->data || !source->name) {
    whr_source_destroy(source);
    return whr_fail_no_memory();
  }
  memcpy(source->data, desc->data, source->size);
  *out_source = source;
  return WHR_OK;
}

void whr_source_destroy(whr_source *source) {
  if (!source) return;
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

whr_status whr_source_translate(const whr_source *source, const whr_build_desc *build, bool object,
                                whr_translation *out_translation) {
  *out_translation = (whr_translation){0};
  for (size_t i = 0; i < build->device_count; i++)
    WHR_TRY(check_device(build->devices[i], source->language, object));
  char *options;
  WHR_TRY(whr_options_join(build, &options));
  bool spirv = source->language == WHR_LANGUAGE_SPIRV;
  whr_pack_item item = {.format = spirv ? WHR_FORMAT_SPIRV : WHR_FORMAT_OPENCL_C,
                        .code = source->data,
                        .size = source->size,
                        .options = options};
  void *data = NULL;
  whr_image_desc desc = {.struct_size = sizeof desc, .name = source->name};
  whr_status status = whr_fatbin_write(1, &item, &data, &desc.size);
  desc.data = data;
  if (status == WHR_OK) status = whr_image_create(&desc, &out_translation->image);
  free(data);
  free(options);
  return status;
}
