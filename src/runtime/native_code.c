// The driver's programs and kernels, out of bundles and into them.
#include "runtime/bundle.h"
#include "runtime/native.h"

#include <stdlib.h>
#include <string.h>

/// A handle of the program's that the bundle was made from, or a kernel made to be lent.
struct whr_bundle_native {
  const whr_kernel *kernel; // NULL for a program
  void *imported;           // a reference
  const whr_device *device;
  whr_plugin_kernel *made;
  whr_bundle_native *next;
};

static whr_native_kind kind_of(const whr_kernel *kernel) {
  return kernel ? WHR_NATIVE_KERNEL : WHR_NATIVE_PROGRAM;
}

void whr_bundle_drop_natives(whr_bundle *bundle) {
  whr_bundle_native *each, *next;
  LL_FOREACH_SAFE (bundle->natives, each, next) {
    if (each->made)
      bundle->context->plugin->kernel_destroy(each->made);
    else
      bundle->context->plugin->native_release(kind_of(each->kernel), each->imported);
    free(each);
  }
}

// Needs the bundle's lock.
static whr_bundle_native *find(const whr_bundle *bundle, const whr_kernel *kernel,
                               const whr_device *device) {
  whr_bundle_native *each = bundle->natives;
  while (each && (each->kernel != kernel || (each->made && each->device != device)))
    each = each->next;
  return each;
}

static whr_status list_programs(whr_bundle *bundle, whr_list *handles) {
  whr_lock_take(&bundle->lock);
  const whr_bundle_native *origin = find(bundle, NULL, NULL);
  whr_lock_drop(&bundle->lock);
  if (origin) return whr_list_push(handles, origin->imported);
  if (bundle->state != WHR_BUNDLE_EXECUTABLE)
    return whr_fail(WHR_ERROR_UNSUPPORTED, "the driver has no program for a bundle in %s state",
                    whr_bundle_state_name(bundle->state));
  for (size_t i = 0; i < bundle->placement_count; i++) {
    const whr_program *program = bundle->placements[i].program;
    if (!program) continue;
    void *handle = NULL;
    WHR_TRY(
        whr_native_get(program->device, WHR_NATIVE_PROGRAM, program->driver.handle, 0, &handle));
    if (!whr_list_has(handles, handle)) WHR_TRY(whr_list_push(handles, handle));
  }
  return WHR_OK;
}

whr_status whr_bundle_get_native(whr_bundle *bundle, uint64_t flags, size_t capacity,
                                 void **out_handles, size_t *out_count) {
  WHR_CHECK_LIST(capacity, out_handles, out_count);
  WHR_CHECK_HANDLE(bundle, BUNDLE);
  const whr_device *any = bundle->context->devices[0];
  WHR_NEED_ENTRY(any, native_get);
  whr_list handles = {0};
  whr_status status = list_programs(bundle, &handles);
  for (size_t i = 0; status == WHR_OK && i < handles.count && i < capacity; i++)
    status = whr_native_give(any, WHR_NATIVE_PROGRAM, handles.items[i], flags, &out_handles[i]);
  if (status == WHR_OK) *out_count = handles.count;
  whr_list_free(&handles);
  return status;
}

// Needs the bundle's lock.
static whr_status find_or_make(whr_bundle *bundle, const whr_kernel *kernel,
                               const whr_placement *placement, whr_bundle_native **out_native) {
  *out_native = find(bundle, kernel, placement->device);
  if (*out_native) return WHR_OK;
  const whr_program *program = placement->program;
  char *name = whr_plan_kernel_name(program->plan, placement->member, kernel->name);
  whr_bundle_native *native = name ? calloc(1, sizeof *native) : NULL;
  whr_plugin_kernel_info info = {.struct_size = sizeof info};
  whr_status status = native ? whr_call(bundle->context, kernel_create, program->driver.handle,
                                        name, &native->made, &info)
                             : whr_fail_no_memory();
  free(name);
  if (status != WHR_OK) {
    free(native);
    return status;
  }
  native->kernel = kernel;
  native->device = placement->device;
  LL_APPEND(bundle->natives, native);
  *out_native = native;
  return WHR_OK;
}

whr_status whr_kernel_get_native(whr_kernel *kernel, whr_device *device, uint64_t flags,
                                 void **out_handle) {
  WHR_CLEAR_OUT(out_handle);
  whr_kernel_info about = {.struct_size = sizeof about};
  WHR_TRY(whr_kernel_get_info(kernel, &about));
  if (device) WHR_CHECK_HANDLE(device, DEVICE);
  whr_bundle *bundle = about.bundle;
  if (!bundle)
    return whr_fail(WHR_ERROR_INVALID_HANDLE, WHR_KERNEL_FORMAT " is not from an executable bundle",
                    WHR_KERNEL_ARGS(kernel));
  const whr_placement *placement = device ? whr_kernel_placement(kernel, device) : NULL;
  for (size_t i = 0; !device && !placement && i < bundle->devices.count; i++)
    placement = whr_kernel_placement(kernel, bundle->devices.items[i]);
  if (!placement || !placement->program)
    return whr_fail(WHR_ERROR_INVALID_HANDLE,
                    "the bundle does not have " WHR_KERNEL_FORMAT " for the device",
                    WHR_KERNEL_ARGS(kernel));
  WHR_NEED_ENTRY(placement->device, native_get);
  whr_bundle_native *native = NULL;
  whr_lock_take(&bundle->lock);
  whr_status status = find_or_make(bundle, kernel, placement, &native);
  whr_lock_drop(&bundle->lock);
  if (!native) return status;
  if (native->made)
    return whr_native_get(placement->device, WHR_NATIVE_KERNEL, native->made, flags, out_handle);
  return whr_native_give(placement->device, WHR_NATIVE_KERNEL, native->imported, flags, out_handle);
}

// Cuts `text` into its words, in place. Double quotes keep blanks in a word.
static whr_status split_options(char *text, whr_list *words) {
  while (text && *(text += strspn(text, " \t\n"))) {
    char *end = text;
    WHR_TRY(whr_list_push(words, end));
    for (bool quoted = false; *text && (quoted || !strchr(" \t\n", *text)); text++) {
      if (*text == '"')
        quoted = !quoted;
      else
        *end++ = *text;
    }
    if (*text) text++;
    *end = '\0';
  }
  return WHR_OK;
}

static whr_status translate(whr_context *context, const whr_native_desc *desc,
                            const whr_plugin_native_code *code, bool object,
                            whr_translation *out_translation) {
  bool is_spirv = code->module.format == WHR_FORMAT_SPIRV;
  whr_source_desc text = {.struct_size = sizeof text,
                          .language = is_spirv ? WHR_LANGUAGE_SPIRV : WHR_LANGUAGE_OPENCL_C,
                          .data = code->module.data,
                          .size = code->module.size,
                          .name = "imported program"};
  whr_source *source;
  WHR_TRY(whr_source_create(&text, &source));
  whr_list words = {0};
  whr_status status = split_options(code->options, &words);
  whr_build_desc build = {.struct_size = sizeof build,
                          .device_count =
                              desc->device_count ? desc->device_count : context->device_count,
                          .devices = desc->device_count ? desc->devices : context->devices,
                          .option_count = words.count,
                          .options = (const char *const *)words.items};
  if (status == WHR_OK) status = whr_source_translate(source, &build, object, out_translation);
  if (status != WHR_OK) whr_translation_free(out_translation);
  whr_list_free(&words);
  whr_source_destroy(source);
  return status;
}

static whr_status rebuild(whr_context *context, const whr_native_desc *desc,
                          const whr_plugin_native_code *code, whr_bundle_state state,
                          whr_bundle **out_bundle) {
  if ((code->compiled && state == WHR_BUNDLE_INPUT) || (code->linked && state == WHR_BUNDLE_OBJECT))
    return whr_fail(WHR_ERROR_INVALID_VALUE, "the driver's program is past %s state",
                    whr_bundle_state_name(state));
  whr_translation translation = {0};
  WHR_TRY(translate(context, desc, code, state != WHR_BUNDLE_EXECUTABLE, &translation));
  whr_bundle_desc contents = {.struct_size = sizeof contents,
                              .device_count = desc->device_count,
                              .devices = desc->devices,
                              .image_count = 1,
                              .images = &translation.image};
  whr_bundle *input;
  whr_status status = whr_bundle_create(context, &contents, &input);
  whr_translation_free(&translation);
  if (status != WHR_OK || state == WHR_BUNDLE_INPUT) {
    *out_bundle = input;
    return status;
  }
  status =
      (state == WHR_BUNDLE_OBJECT ? whr_bundle_compile : whr_bundle_build)(input, NULL, out_bundle);
  whr_bundle_release(input);
  return status;
}

// No other thread has the bundle yet.
static whr_status keep_origin(whr_bundle *bundle, const whr_kernel *kernel,
                              const whr_native_desc *desc) {
  whr_bundle_native *native = calloc(1, sizeof *native);
  if (!native) return whr_fail_no_memory();
  *native = (whr_bundle_native){.kernel = kernel, .imported = desc->handle};
  whr_status status = desc->flags & WHR_NATIVE_TRANSFER
                          ? WHR_OK
                          : whr_call(bundle->context, native_retain, kind_of(kernel), desc->handle);
  if (status == WHR_OK)
    LL_APPEND(bundle->natives, native);
  else
    free(native);
  return status;
}

// With `out_kernel` the handle is a kernel. The caller releases both, after a failure too.
static whr_status import(whr_context *context, const whr_native_desc *desc, whr_bundle_state state,
                         whr_bundle **out_bundle, whr_kernel **out_kernel) {
  WHR_CHECK_HANDLE(context, CONTEXT);
  whr_native_desc wanted;
  WHR_TRY(whr_native_read_desc(desc, &wanted));
  whr_device *device = wanted.device_count ? wanted.devices[0] : context->devices[0];
  WHR_TRY(whr_context_resolve_device(context, &device));
  WHR_NEED_ENTRY(device, native_get_code);
  WHR_CHECK_POINTER(wanted.handle);
  whr_native_kind kind = out_kernel ? WHR_NATIVE_KERNEL : WHR_NATIVE_PROGRAM;
  WHR_TRY(whr_native_describe(context, kind, wanted.handle, NULL));

  whr_plugin_native_code code = {.struct_size = sizeof code};
  whr_status status =
      whr_call(context, native_get_code, context->handle, kind, wanted.handle, &code);
  if (status == WHR_OK) status = rebuild(context, &wanted, &code, state, out_bundle);
  if (status == WHR_OK && out_kernel)
    status = whr_bundle_get_kernel(*out_bundle, code.kernel_name, out_kernel);
  if (status == WHR_OK) status = keep_origin(*out_bundle, out_kernel ? *out_kernel : NULL, &wanted);
  free((void *)code.module.data);
  free(code.options);
  free(code.kernel_name);
  return status;
}

whr_status whr_bundle_import(whr_context *context, const whr_native_desc *desc,
                             whr_bundle_state state, whr_bundle **out_bundle) {
  WHR_CLEAR_OUT(out_bundle);
  if (state < WHR_BUNDLE_INPUT || state > WHR_BUNDLE_EXECUTABLE)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "%d is no state to import a program in", (int)state);
  whr_bundle *bundle = NULL;
  whr_status status = import(context, desc, state, &bundle, NULL);
  return whr_bundle_finish(status, bundle, out_bundle);
}

whr_status whr_kernel_import(whr_context *context, const whr_native_desc *desc,
                             whr_kernel **out_kernel) {
  WHR_CLEAR_OUT(out_kernel);
  whr_bundle *bundle = NULL;
  whr_status status = import(context, desc, WHR_BUNDLE_EXECUTABLE, &bundle, out_kernel);
  if (status != WHR_OK) {
    whr_kernel_release(*out_kernel);
    *out_kernel = NULL;
  }
  whr_bundle_release(bundle);
  return status;
}
