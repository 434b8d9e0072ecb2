// Handles to kernels: finding, keeping and describing them.
#include "image/titles.h"
#include "runtime/program.h"
#include "runtime/registration.h"
#include "runtime/specialize.h"
#include "runtime/variant.h"

#include <wherry/bundle.h>

#include <inttypes.h>
#include <string.h>

uint64_t whr_kernel_take_ids(size_t count) {
  static _Atomic uint64_t next = 1;
  return atomic_fetch_add(&next, count);
}

whr_kernel whr_kernel_derive(whr_kernel *origin, uint64_t id) {
  return (whr_kernel){
      .tag = WHR_TAG_KERNEL, id, origin->name, origin->image, origin->definitions, origin};
}

const char *whr_kernel_title(const whr_kernel *kernel) {
  return whr_signature_title(kernel->definitions->signature);
}

whr_status whr_kernel_check_own(const whr_kernel *kernel) {
  WHR_CHECK_HANDLE(kernel, KERNEL);
  if (kernel->origin == kernel) return WHR_OK;
  return whr_fail(WHR_ERROR_INVALID_VALUE,
                  WHR_KERNEL_FORMAT " is %s: give its origin, which whr_kernel_get_info has",
                  WHR_KERNEL_ARGS(kernel), kernel->bundle ? "a bundle's" : "specialized already");
}

void whr_kernels_list(size_t count, const whr_kernel *kernels) {
  enum { MAX_LISTED = 16 };
  whr_error_append(": it has%s", count ? "" : " none");
  for (size_t k = 0; k < count && k < MAX_LISTED; k++)
    whr_error_append("%s '%s'", k ? "," : "", whr_kernel_title(&kernels[k]));
  if (count > MAX_LISTED) whr_error_append(" and %zu more", count - MAX_LISTED);
}

static void blame_image(const whr_image *image) {
  whr_error_append(" '%s' (id %" PRIu64 ");", image->name, image->id);
}

void whr_kernel_blame_rivals(const char *name, const whr_kernel *first, const whr_kernel *rival) {
  if (first) {
    whr_error_set("kernel '%s' is defined by several images:", name);
    blame_image(first->image);
  }
  blame_image(rival->image);
}

typedef struct lookup {
  const char *name;
  whr_kernel *first;
  bool ambiguous;
} lookup;

static void look_in(whr_image *image, void *argument) {
  lookup *l = argument;
  whr_kernel *kernel = whr_image_find_kernel(image, l->name);
  if (!kernel || !atomic_load(&image->users)) return;
  if (l->first) {
    whr_kernel_blame_rivals(l->name, l->ambiguous ? NULL : l->first, kernel);
    l->ambiguous = true;
  } else if (whr_refs_try_add(&image->users)) {
    l->first = kernel;
  }
}

whr_status whr_kernel_find(const char *name, whr_kernel **out_kernel) {
  WHR_CLEAR_OUT(out_kernel);
  WHR_CHECK_POINTER(name);
  WHR_TRY(whr_units_load(false));
  lookup l = {.name = name};
  whr_images_visit(look_in, &l);
  if (!l.first) return whr_fail(WHR_ERROR_NO_KERNEL, "no registered image has a kernel '%s'", name);
  if (l.ambiguous) {
    whr_error_append(" ask one of them with whr_image_get_kernel");
    whr_kernel_release(l.first);
    return WHR_ERROR_AMBIGUOUS_KERNEL;
  }
  *out_kernel = l.first;
  return WHR_OK;
}

void whr_kernel_retain(whr_kernel *kernel) {
  if (!whr_is_usable(kernel, WHR_TAG_KERNEL)) return;
  if (kernel->recipe) whr_refs_add(&((whr_specialized *)kernel)->refs);
  if (kernel->bundle)
    whr_bundle_retain(kernel->bundle);
  else
    whr_image_retain(kernel->image);
}

void whr_kernel_release(whr_kernel *kernel) {
  if (!whr_is_usable(kernel, WHR_TAG_KERNEL)) return;
  whr_bundle *bundle = kernel->bundle;
  whr_image *image = kernel->image;
  if (kernel->recipe) whr_specialized_unref((whr_specialized *)kernel);
  if (bundle)
    whr_bundle_release(bundle);
  else
    whr_image_release(image);
}

static whr_status check_device(whr_kernel *kernel, const whr_device *device) {
  const whr_definition *definition;
  if (!kernel->bundle) {
    WHR_TRY(whr_variant_choose_for(kernel, device, kernel->recipe, false, &definition));
    if (!definition->variant->import_count) return WHR_OK;
  }
  whr_plan *plan = NULL;
  whr_status status = whr_kernel_plan(kernel, device, &plan);
  whr_plan_release(plan);
  // What is missing now may yet be registered, or be given to a link.
  return status == WHR_ERROR_LINK ? WHR_OK : status;
}

whr_status whr_kernel_check_device(whr_kernel *kernel, whr_device *device) {
  WHR_CHECK_HANDLE(kernel, KERNEL);
  WHR_CHECK_HANDLE(device, DEVICE);
  whr_status status = check_device(kernel, device);
  return status == WHR_OK ? status
                          : whr_fail_in(status, WHR_KERNEL_FORMAT, WHR_KERNEL_ARGS(kernel));
}

whr_status whr_kernel_get_info(whr_kernel *kernel, whr_kernel_info *out_info) {
  WHR_CHECK_TAG(kernel, KERNEL);
  const whr_definition *best = kernel->definitions;
  whr_kernel_info info = {.name = kernel->name,
                          .readable_name = whr_kernel_title(kernel),
                          .image = kernel->image,
                          .arg_count = best->signature->param_count,
                          .features = best->variant->features,
                          .origin = kernel->origin,
                          .bundle = kernel->bundle,
                          .required_sub_group = best->signature->required_sub_group,
                          .aspects = best->variant->aspects};
  memcpy(info.required_local, best->signature->required_local, sizeof info.required_local);
  return whr_write_struct(out_info, info);
}

whr_status whr_kernel_get_arg_info(whr_kernel *kernel, size_t index, whr_arg_info *out_info) {
  WHR_CHECK_TAG(kernel, KERNEL);
  const whr_signature *signature = kernel->definitions->signature;
  if (index >= signature->param_count)
    return whr_fail(WHR_ERROR_INVALID_VALUE, WHR_KERNEL_FORMAT " has no argument %zu: it takes %zu",
                    WHR_KERNEL_ARGS(kernel), index, signature->param_count);
  whr_param param = signature->params[index];
  whr_arg_info info = {.kind = param.kind == WHR_PARAM_OPAQUE ? 0 : (whr_arg_kind)param.kind,
                       .size = param.size};
  return whr_write_struct(out_info, info);
}
