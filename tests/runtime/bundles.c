#include "runtime/bundles.h"

static whr_image *images[64];
static whr_bundle *bundles[128];
static whr_kernel *kernels[64];
static size_t image_count, bundle_count, kernel_count;

void release_kept(void) {
  while (image_count) whr_image_release(images[--image_count]);
  while (bundle_count) whr_bundle_release(bundles[--bundle_count]);
  while (kernel_count) whr_kernel_release(kernels[--kernel_count]);
}

int close_bundles(void **state) {
  release_kept();
  return close_fixture(state);
}

whr_image *kept_image(whr_image *image) {
  if (image_count == COUNT(images)) abort();
  return images[image_count++] = image;
}

whr_bundle **kept_bundle(void) {
  size_t index = __atomic_fetch_add(&bundle_count, 1, __ATOMIC_RELAXED);
  if (index >= COUNT(bundles)) abort();
  bundles[index] = NULL;
  return &bundles[index];
}

whr_image *module_image(test_module_kind kind, unsigned stamp, const char *name) {
  size_t size;
  void *code = test_module(kind, stamp, &size);
  whr_image *image = new_image(code, size, name);
  free(code);
  return image;
}

whr_image *new_part(const char *name, test_part part) {
  size_t size;
  void *data = test_part_image(&part, WHR_FORMAT_SPIRV | WHR_FORMAT_PTX, &size);
  whr_image *image = new_image(data, size, name);
  free(data);
  return image;
}

whr_bundle *input_of(const station *at, size_t count, whr_image *const *of) {
  whr_bundle **made = kept_bundle();
  OK(whr_bundle_create(
      at->context, &(whr_bundle_desc){sizeof(whr_bundle_desc), .image_count = count, .images = of},
      made));
  return *made;
}

whr_bundle *compiled(whr_bundle *input) {
  whr_bundle **made = kept_bundle();
  OK(whr_bundle_compile(input, NULL, made));
  return *made;
}

whr_bundle *built(whr_bundle *input) {
  whr_bundle **made = kept_bundle();
  OK(whr_bundle_build(input, NULL, made));
  return *made;
}

whr_kernel *kernel_in(whr_bundle *bundle, const char *name) {
  if (kernel_count == COUNT(kernels)) abort();
  OK(whr_bundle_get_kernel(bundle, name, &kernels[kernel_count]));
  return kernels[kernel_count++];
}

whr_bundle_info bundle_info(whr_bundle *bundle) {
  whr_bundle_info info = {.struct_size = sizeof info};
  OK(whr_bundle_get_info(bundle, &info));
  return info;
}

whr_status launch_part(const station *at, whr_kernel *kernel, size_t more_args) {
  const whr_arg args[] = {whr_arg_pointer(at->slots), VALUE(uint32_t, 0), VALUE(uint32_t, 0)};
  whr_launch launch = {sizeof launch, kernel, ONE_ITEM, 1 + more_args, args};
  return whr_queue_launch(at->queue, &launch, 0, NULL, NULL);
}

uint32_t run_part(whr_kernel *kernel, size_t more_args) {
  OK(launch_part(&here, kernel, more_args));
  return read_slot(&here, 0);
}
