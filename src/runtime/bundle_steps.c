// Compile, link, build and join: from bundles to the next one.
#include "runtime/bundle.h"

#include <stdlib.h>

static whr_status check_bundles(size_t count, whr_bundle *const *bundles) {
  if (!count) return whr_fail(WHR_ERROR_INVALID_VALUE, "there are no bundles");
  WHR_CHECK_POINTER(bundles);
  for (size_t i = 0; i < count; i++) {
    WHR_CHECK_HANDLE(bundles[i], BUNDLE);
    if (bundles[i]->context != bundles[0]->context)
      return whr_fail(WHR_ERROR_INVALID_HANDLE, "bundles 0 and %zu are of different contexts", i);
    if (bundles[i]->state != bundles[0]->state)
      return whr_fail(
          WHR_ERROR_INVALID_VALUE, "bundle 0 is in %s state, and bundle %zu in %s state",
          whr_bundle_state_name(bundles[0]->state), i, whr_bundle_state_name(bundles[i]->state));
  }
  return WHR_OK;
}

static whr_status check_texts(size_t count, const char *const *texts, const char *what) {
  if (count && !texts) return whr_fail(WHR_ERROR_INVALID_VALUE, "the %ss are NULL", what);
  for (size_t i = 0; i < count; i++)
    if (!texts[i]) return whr_fail(WHR_ERROR_INVALID_VALUE, "%s %zu is NULL", what, i);
  return WHR_OK;
}

static whr_status choose_devices(whr_bundle *made, size_t count, whr_bundle *const *inputs,
                                 const whr_build_desc *desc) {
  whr_list common = {0};
  whr_status status = WHR_OK;
  for (size_t d = 0; d < inputs[0]->devices.count && status == WHR_OK; d++) {
    size_t having = 0;
    while (having < count && whr_list_has(&inputs[having]->devices, inputs[0]->devices.items[d]))
      having++;
    if (having == count) status = whr_list_push(&common, inputs[0]->devices.items[d]);
  }
  if (status == WHR_OK && !common.count)
    status = whr_fail(WHR_ERROR_INVALID_VALUE, "the bundles have no device in common");
  if (status == WHR_OK)
    status = whr_bundle_set_devices(made, desc->device_count, desc->devices, &common);
  whr_list_free(&common);
  return status;
}

// Source that was written for a device and has nothing for it is a mistake, not an empty bundle.
static whr_status check_serves(whr_image *image, whr_device *device) {
  whr_status status = WHR_OK;
  for (size_t k = image->kernel_count; k--;) {
    status = whr_kernel_check_device(&image->kernels[k], device);
    if (status == WHR_OK) break;
  }
  return status == WHR_ERROR_UNSUPPORTED || status == WHR_ERROR_NO_VARIANT ? WHR_ERROR_BUILD
                                                                           : status;
}

static whr_status add_translation(whr_bundle *made, const whr_translation *translation) {
  whr_image *image = translation->image;
  for (size_t i = 0; made->recipe && i < made->recipe->count; i++)
    WHR_TRY(whr_value_check(&made->recipe->values[i], 1, &image));
  for (size_t d = 0; d < made->devices.count; d++)
    WHR_TRY(check_serves(image, made->devices.items[d]));
  WHR_TRY(whr_bundle_add_image(made, image));
  for (size_t i = 0; i < translation->alias_count; i++) {
    whr_kernel *kernel;
    WHR_TRY(whr_image_get_kernel(image, translation->aliases[i].kernel, &kernel));
    whr_kernel_release(kernel); // the placements keep the image
    WHR_TRY(whr_bundle_add_alias(made, translation->aliases[i].name, kernel));
  }
  return whr_bundle_add_log(made, translation->log);
}

static whr_status translate(whr_bundle *made, const whr_source *source, whr_build_desc desc) {
  desc.device_count = made->devices.count;
  desc.devices = (whr_device *const *)made->devices.items;
  whr_translation translation = {0};
  WHR_TRY(whr_source_translate(source, &desc, made->state == WHR_BUNDLE_OBJECT, &translation));
  whr_status status = add_translation(made, &translation);
  whr_translation_free(&translation);
  return status;
}

static whr_status add_options(whr_bundle *made, const whr_build_desc *desc) {
  if (desc->registered_name_count)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "only a source bundle takes registered names");
  if (!desc->option_count) return WHR_OK;
  char *options;
  WHR_TRY(whr_options_join(desc, &options));
  whr_status status = whr_bundle_extend(made, options, NULL);
  free(options);
  return status;
}

static whr_status fill(whr_bundle *made, size_t count, whr_bundle *const *inputs,
                       const whr_build_desc *desc) {
  whr_build_desc wanted;
  WHR_READ_STRUCT(wanted, desc);
  WHR_TRY(check_texts(wanted.option_count, wanted.options, "option"));
  WHR_TRY(check_texts(wanted.registered_name_count, wanted.registered_names, "registered name"));
  WHR_TRY(choose_devices(made, count, inputs, &wanted));
  for (size_t i = 0; i < count; i++) WHR_TRY(whr_bundle_add_bundle(made, inputs[i]));
  const whr_source *source = inputs[0]->source;
  WHR_TRY(source ? translate(made, source, wanted) : add_options(made, &wanted));
  return whr_bundle_seal(made, made->state == WHR_BUNDLE_EXECUTABLE);
}

static whr_status step(const char *verb, bool links, whr_bundle_state state, size_t count,
                       whr_bundle *const *inputs, const whr_build_desc *desc,
                       whr_bundle **out_bundle) {
  WHR_CLEAR_OUT(out_bundle);
  WHR_TRY(check_bundles(count, inputs));
  whr_bundle_state from = inputs[0]->state;
  if (links ? from != WHR_BUNDLE_OBJECT : from > WHR_BUNDLE_INPUT)
    return whr_fail(WHR_ERROR_INVALID_VALUE,
                    "cannot %s a bundle in %s state: it must be in %s state", verb,
                    whr_bundle_state_name(from), links ? "object" : "source or input");
  whr_bundle *made;
  WHR_TRY(whr_bundle_start(inputs[0]->context, state, &made));
  return whr_bundle_finish(fill(made, count, inputs, desc), made, out_bundle);
}

whr_status whr_bundle_compile(whr_bundle *bundle, const whr_build_desc *desc,
                              whr_bundle **out_bundle) {
  return step("compile", false, WHR_BUNDLE_OBJECT, 1, &bundle, desc, out_bundle);
}

whr_status whr_bundle_build(whr_bundle *bundle, const whr_build_desc *desc,
                            whr_bundle **out_bundle) {
  return step("build", false, WHR_BUNDLE_EXECUTABLE, 1, &bundle, desc, out_bundle);
}

whr_status whr_bundle_link(size_t count, whr_bundle *const *bundles, const whr_build_desc *desc,
                           whr_bundle **out_bundle) {
  return step("link", true, WHR_BUNDLE_EXECUTABLE, count, bundles, desc, out_bundle);
}

static whr_status unite(whr_bundle *made, size_t count, whr_bundle *const *bundles) {
  for (size_t i = 0; i < count; i++)
    WHR_TRY(whr_bundle_set_devices(made, 0, NULL, &bundles[i]->devices));
  for (size_t i = 0; i < count; i++) WHR_TRY(whr_bundle_add_bundle(made, bundles[i]));
  return whr_bundle_seal(made, false);
}

whr_status whr_bundle_join(size_t count, whr_bundle *const *bundles, whr_bundle **out_bundle) {
  WHR_CLEAR_OUT(out_bundle);
  WHR_TRY(check_bundles(count, bundles));
  if (bundles[0]->state == WHR_BUNDLE_SOURCE)
    return whr_fail(WHR_ERROR_INVALID_VALUE,
                    "source bundles cannot be joined: compile or build each, then join or link");
  whr_bundle *made;
  WHR_TRY(whr_bundle_start(bundles[0]->context, bundles[0]->state, &made));
  return whr_bundle_finish(unite(made, count, bundles), made, out_bundle);
}
