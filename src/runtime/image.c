#include "runtime/image.h"

#include "base/file.h"
#include "base/lock.h"
#include "runtime/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Atomic uint64_t next_image_id = 1, next_kernel_id = 1;

static whr_lock live_lock; // guards the list
static whr_image *live_images;

void whr_image_unref(whr_image *image) {
  if (!whr_refs_drop(&image->refs)) return;
  HASH_CLEAR(hh, image->kernels_by_name);
  whr_fatbin_free(&image->fatbin);
  free(image->definitions);
  free(image->kernels);
  free(image->name);
  free(image);
}

static whr_kernel *find_kernel(const whr_image *image, const char *name) {
  whr_kernel *kernel;
  HASH_FIND_STR(image->kernels_by_name, name, kernel);
  return kernel;
}

// Formats are numbered best first. Within one, newer code suits a device that takes it better.
static int by_preference(const whr_definition *left, const whr_definition *right) {
  const whr_variant *a = left->variant, *b = right->variant;
  if (a->format != b->format) return a->format < b->format ? -1 : 1;
  if (a->ptx_target != b->ptx_target) return a->ptx_target > b->ptx_target ? -1 : 1;
  if (a->ptx_exact != b->ptx_exact) return a->ptx_exact ? -1 : 1;
  if (a->spirv_version != b->spirv_version) return a->spirv_version > b->spirv_version ? -1 : 1;
  return a < b ? -1 : 1;
}

static whr_status define(whr_image *image, whr_definition *definition) {
  const char *name = definition->signature->name;
  whr_kernel *kernel = find_kernel(image, name);
  if (!kernel) {
    kernel = &image->kernels[image->kernel_count++];
    *kernel = (whr_kernel){.tag = WHR_TAG_KERNEL, .name = name, .image = image};
    HASH_ADD_KEYPTR(hh, image->kernels_by_name, name, strlen(name), kernel);
    if (!kernel->hh.tbl) return whr_fail_no_memory();
  }
  LL_PREPEND(kernel->definitions, definition);
  return WHR_OK;
}

static whr_status index_kernels(whr_image *image) {
  const whr_fatbin *fatbin = &image->fatbin;
  size_t count = 0;
  for (size_t v = 0; v < fatbin->variant_count; v++) count += fatbin->variants[v].kernel_count;
  if (!count) return WHR_OK;
  image->definitions = calloc(count, sizeof *image->definitions);
  image->kernels = calloc(count, sizeof *image->kernels);
  if (!image->definitions || !image->kernels) return whr_fail_no_memory();

  whr_definition *definition = image->definitions;
  for (size_t v = 0; v < fatbin->variant_count; v++)
    for (size_t k = 0; k < fatbin->variants[v].kernel_count; k++, definition++) {
      definition->variant = &fatbin->variants[v];
      definition->signature = &fatbin->variants[v].kernels[k];
      WHR_TRY(define(image, definition));
    }
  uint64_t first_id = atomic_fetch_add(&next_kernel_id, image->kernel_count);
  for (size_t k = 0; k < image->kernel_count; k++) {
    image->kernels[k].id = first_id + k;
    LL_SORT(image->kernels[k].definitions, by_preference);
  }
  return WHR_OK;
}

static whr_status read_image(whr_image *image, const whr_image_desc *desc) {
  char unnamed[32];
  (void)snprintf(unnamed, sizeof unnamed, "image %" PRIu64, image->id);
  image->name = strdup(desc->name ? desc->name : unnamed);
  if (!image->name) return whr_fail_no_memory();
  whr_fatbin fatbin;
  whr_status status = whr_fatbin_read(desc->data, desc->size, &fatbin);
  if (status != WHR_OK) return whr_fail_in(status, "cannot read '%s'", image->name);
  image->fatbin = fatbin;
  return index_kernels(image);
}

whr_status whr_image_create(const whr_image_desc *desc, whr_image **out_image) {
  WHR_CLEAR_OUT(out_image);
  WHR_CHECK_POINTER(desc);
  whr_image_desc wanted;
  WHR_READ_STRUCT(wanted, desc);
  if (!wanted.data) return whr_fail(WHR_ERROR_INVALID_VALUE, "desc->data is NULL");

  whr_image *image = malloc(sizeof *image);
  if (!image) return whr_fail_no_memory();
  *image = (whr_image){
      .tag = WHR_TAG_IMAGE, .users = 1, .refs = 1, .id = atomic_fetch_add(&next_image_id, 1)};
  whr_status status = read_image(image, &wanted);
  if (status != WHR_OK) {
    whr_image_unref(image);
    return status;
  }
  whr_lock_take(&live_lock);
  DL_APPEND(live_images, image);
  whr_lock_drop(&live_lock);
  *out_image = image;
  return WHR_OK;
}

whr_status whr_image_load(const char *path, whr_image **out_image) {
  WHR_CLEAR_OUT(out_image);
  WHR_CHECK_POINTER(path);
  void *data;
  size_t size;
  WHR_TRY(whr_file_read(path, &data, &size));
  whr_image_desc desc = {sizeof desc, data, size, path};
  whr_status status = whr_image_create(&desc, out_image);
  free(data);
  return status;
}

void whr_image_retain(whr_image *image) {
  if (whr_is(image, WHR_TAG_IMAGE)) whr_refs_add(&image->users);
}

void whr_image_release(whr_image *image) {
  if (!whr_is(image, WHR_TAG_IMAGE) || !whr_refs_drop(&image->users)) return;
  whr_lock_take(&live_lock);
  DL_DELETE(live_images, image);
  whr_lock_drop(&live_lock);
  image->tag = WHR_TAG_DEAD;
  for (size_t k = 0; k < image->kernel_count; k++) image->kernels[k].tag = WHR_TAG_DEAD;
  whr_program_discard_image(image);
  whr_image_unref(image);
}

whr_status whr_image_get_info(whr_image *image, whr_image_info *out_info) {
  WHR_CHECK_HANDLE(image, IMAGE);
  whr_image_info info = {.id = image->id, .name = image->name, .kernel_count = image->kernel_count};
  for (size_t v = 0; v < image->fatbin.variant_count; v++)
    info.formats |= image->fatbin.variants[v].format;
  return whr_write_struct(out_info, info);
}

whr_status whr_image_get_kernel_at(whr_image *image, size_t index, whr_kernel **out_kernel) {
  WHR_CLEAR_OUT(out_kernel);
  WHR_CHECK_HANDLE(image, IMAGE);
  if (index >= image->kernel_count)
    return whr_fail(WHR_ERROR_NO_KERNEL, "'%s' has no kernel at index %zu: it has %zu", image->name,
                    index, image->kernel_count);
  whr_refs_add(&image->users);
  *out_kernel = &image->kernels[index];
  return WHR_OK;
}

whr_status whr_image_get_kernel(whr_image *image, const char *name, whr_kernel **out_kernel) {
  enum { MAX_LISTED = 16 };
  WHR_CLEAR_OUT(out_kernel);
  WHR_CHECK_HANDLE(image, IMAGE);
  WHR_CHECK_POINTER(name);
  const whr_kernel *kernel = find_kernel(image, name);
  if (kernel) return whr_image_get_kernel_at(image, (size_t)(kernel - image->kernels), out_kernel);

  whr_error_set("'%s' has no kernel '%s': it has%s", image->name, name,
                image->kernel_count ? "" : " none");
  for (size_t k = 0; k < image->kernel_count && k < MAX_LISTED; k++)
    whr_error_append("%s '%s'", k ? "," : "", image->kernels[k].name);
  if (image->kernel_count > MAX_LISTED)
    whr_error_append(" and %zu more", image->kernel_count - MAX_LISTED);
  return WHR_ERROR_NO_KERNEL;
}

static void blame_image(const whr_image *image) {
  whr_error_append(" '%s' (id %" PRIu64 ");", image->name, image->id);
}

whr_status whr_kernel_find(const char *name, whr_kernel **out_kernel) {
  WHR_CLEAR_OUT(out_kernel);
  WHR_CHECK_POINTER(name);
  whr_kernel *first = NULL;
  bool ambiguous = false;
  whr_lock_take(&live_lock);
  for (whr_image *image = live_images; image; image = image->next) {
    whr_kernel *kernel = find_kernel(image, name);
    if (!kernel || !atomic_load(&image->users)) continue;
    if (!first) {
      if (whr_refs_try_add(&image->users)) first = kernel;
      continue;
    }
    if (!ambiguous) {
      whr_error_set("kernel '%s' is defined by several images:", name);
      blame_image(first->image);
    }
    ambiguous = true;
    blame_image(image);
  }
  whr_lock_drop(&live_lock);

  if (!first) return whr_fail(WHR_ERROR_NO_KERNEL, "no live image has a kernel '%s'", name);
  if (ambiguous) {
    whr_error_append(" ask one of them with whr_image_get_kernel");
    whr_kernel_release(first);
    return WHR_ERROR_AMBIGUOUS_KERNEL;
  }
  *out_kernel = first;
  return WHR_OK;
}

void whr_kernel_retain(whr_kernel *kernel) {
  if (whr_is(kernel, WHR_TAG_KERNEL)) whr_image_retain(kernel->image);
}

void whr_kernel_release(whr_kernel *kernel) {
  if (whr_is(kernel, WHR_TAG_KERNEL)) whr_image_release(kernel->image);
}

whr_status whr_kernel_get_info(whr_kernel *kernel, whr_kernel_info *out_info) {
  WHR_CHECK_HANDLE(kernel, KERNEL);
  const whr_definition *best = kernel->definitions;
  whr_kernel_info info = {.name = kernel->name,
                          .image = kernel->image,
                          .arg_count = best->signature->param_count,
                          .features = best->variant->features};
  memcpy(info.required_local, best->signature->required_local, sizeof info.required_local);
  return whr_write_struct(out_info, info);
}

whr_status whr_kernel_get_arg_info(whr_kernel *kernel, size_t index, whr_arg_info *out_info) {
  WHR_CHECK_HANDLE(kernel, KERNEL);
  const whr_signature *signature = kernel->definitions->signature;
  if (index >= signature->param_count)
    return whr_fail(WHR_ERROR_INVALID_VALUE, WHR_KERNEL_FORMAT " has no argument %zu: it takes %zu",
                    WHR_KERNEL_ARGS(kernel), index, signature->param_count);
  whr_param param = signature->params[index];
  whr_arg_info info = {.kind = param.kind == WHR_PARAM_OPAQUE ? 0 : (whr_arg_kind)param.kind,
                       .size = param.size};
  return whr_write_struct(out_info, info);
}
