#include "runtime/image.h"

#include "base/file.h"
#include "runtime/binding.h"
#include "runtime/specialize.h"
#include "runtime/variant.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Atomic uint64_t next_image_id = 1;

whr_lock whr_images_lock; // guards the list
static whr_image *registered_images;

void whr_image_unref(whr_image *image) {
  if (!whr_refs_drop(&image->refs)) return;
  HASH_CLEAR(hh, image->kernels_by_name);
  whr_fatbin_free(&image->fatbin);
  free(image->definitions);
  free(image->kernels);
  free(image->name);
  free(image);
}

whr_kernel *whr_image_find_kernel(const whr_image *image, const char *name) {
  whr_kernel *kernel;
  HASH_FIND_STR(image->kernels_by_name, name, kernel);
  return kernel;
}

static int by_preference(const whr_definition *left, const whr_definition *right) {
  int order = whr_variant_order(left->variant, right->variant);
  return order ? order : left->variant < right->variant ? -1 : 1;
}

static whr_status define(whr_image *image, whr_definition *definition) {
  const char *name = definition->signature->name;
  whr_kernel *kernel = whr_image_find_kernel(image, name);
  if (!kernel) {
    kernel = &image->kernels[image->kernel_count++];
    *kernel = (whr_kernel){.tag = WHR_TAG_KERNEL, .name = name, .image = image, .origin = kernel};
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
  uint64_t first_id = whr_kernel_take_ids(image->kernel_count);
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

whr_status whr_image_create_from(const whr_image_desc *desc, whr_image_origin origin,
                                 whr_image **out_image) {
  WHR_CLEAR_OUT(out_image);
  WHR_CHECK_PROCESS();
  WHR_CHECK_POINTER(desc);
  whr_image_desc wanted;
  WHR_READ_STRUCT(wanted, desc);
  if (!wanted.data) return whr_fail(WHR_ERROR_INVALID_VALUE, "desc->data is NULL");

  whr_image *image = malloc(sizeof *image);
  if (!image) return whr_fail_no_memory();
  *image = (whr_image){.tag = WHR_TAG_IMAGE,
                       .users = 1,
                       .refs = 1,
                       .id = atomic_fetch_add(&next_image_id, 1),
                       .origin = origin};
  whr_status status = read_image(image, &wanted);
  if (status != WHR_OK) {
    whr_image_unref(image);
    return status;
  }
  *out_image = image;
  if (origin.compiled) return WHR_OK;
  whr_lock_take(&whr_images_lock);
  atomic_store(&image->registered, true);
  DL_APPEND(registered_images, image);
  whr_lock_drop(&whr_images_lock);
  return WHR_OK;
}

whr_status whr_image_create(const whr_image_desc *desc, whr_image **out_image) {
  return whr_image_create_from(desc, (whr_image_origin){0}, out_image);
}

whr_status whr_image_load(const char *path, whr_image **out_image) {
  WHR_CLEAR_OUT(out_image);
  WHR_CHECK_PROCESS();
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

static void leave_registry(whr_image *image) {
  whr_lock_take(&whr_images_lock);
  if (atomic_exchange(&image->registered, false)) DL_DELETE(registered_images, image);
  whr_lock_drop(&whr_images_lock);
}

void whr_image_unregister(whr_image *image) {
  if (!whr_is(image, WHR_TAG_IMAGE)) return;
  leave_registry(image);
  whr_program_discard_image(image);
}

void whr_image_release(whr_image *image) {
  if (!whr_is(image, WHR_TAG_IMAGE) || !whr_refs_drop(&image->users)) return;
  leave_registry(image);
  image->tag = WHR_TAG_DEAD;
  for (size_t k = 0; k < image->kernel_count; k++) {
    image->kernels[k].tag = WHR_TAG_DEAD;
    whr_specialized_forget(&image->kernels[k]);
  }
  // The programs of compiled code stay, for whoever compiles the same again.
  if (!image->origin.compiled || image->origin.unrepeatable)
    whr_program_discard_image(image);
  else if (image->kernel_count)
    whr_binding_forget_everywhere(image->kernels->id, image->kernel_count);
  whr_image_unref(image);
}

void whr_images_visit(void (*visit)(whr_image *image, void *argument), void *argument) {
  whr_lock_take(&whr_images_lock);
  for (whr_image *image = registered_images; image; image = image->next) visit(image, argument);
  whr_lock_drop(&whr_images_lock);
}

whr_status whr_image_get_info(whr_image *image, whr_image_info *out_info) {
  WHR_CHECK_TAG(image, IMAGE);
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

static whr_status find_by_title(const whr_image *image, const char *title,
                                const whr_kernel **out_kernel) {
  for (size_t k = 0; k < image->kernel_count; k++) {
    if (strcmp(whr_kernel_title(&image->kernels[k]), title) != 0) continue;
    if (*out_kernel)
      return whr_fail(WHR_ERROR_AMBIGUOUS_KERNEL,
                      "'%s' has several kernels '%s': give the exact name, such as '%s'",
                      image->name, title, (*out_kernel)->name);
    *out_kernel = &image->kernels[k];
  }
  return WHR_OK;
}

whr_status whr_image_get_kernel(whr_image *image, const char *name, whr_kernel **out_kernel) {
  WHR_CLEAR_OUT(out_kernel);
  WHR_CHECK_HANDLE(image, IMAGE);
  WHR_CHECK_POINTER(name);
  const whr_kernel *kernel = whr_image_find_kernel(image, name);
  if (!kernel) WHR_TRY(find_by_title(image, name, &kernel));
  if (kernel) return whr_image_get_kernel_at(image, (size_t)(kernel - image->kernels), out_kernel);

  whr_error_set("'%s' has no kernel '%s'", image->name, name);
  whr_kernels_list(image->kernel_count, image->kernels);
  return WHR_ERROR_NO_KERNEL;
}
