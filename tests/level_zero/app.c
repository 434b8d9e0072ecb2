#include "level_zero/app.h"

#include "kernels/kernels.h"

#include <string.h>

enum { COUNT = 4 };

whr_status app_open(uint64_t queue_flags, app *a) {
  const whr_context_desc context = {.struct_size = sizeof context};
  const whr_queue_desc queue = {.struct_size = sizeof queue, .flags = queue_flags};
  const whr_image_desc image = {sizeof image, test_basic, test_basic_size, "basic"};
  *a = (app){0};
  whr_status status = whr_context_create(&context, &a->context);
  if (status == WHR_OK) status = whr_queue_create(a->context, &queue, &a->queue);
  if (status == WHR_OK) status = whr_image_create(&image, &a->image);
  if (status == WHR_OK) status = whr_image_get_kernel(a->image, "add", &a->add);
  if (status == WHR_OK)
    status = whr_memory_alloc(a->context, NULL, WHR_MEMORY_HOST, COUNT * sizeof(int), 0,
                              (void **)&a->sums);
  if (status == WHR_OK) memset(a->sums, 0, COUNT * sizeof(int));
  return status;
}

whr_status app_add(const app *a, int *p, whr_event **out_event) {
  const int three = 3, two = 2;
  const whr_arg args[] = {whr_arg_pointer(p), whr_arg_value(&three, sizeof three),
                          whr_arg_value(&two, sizeof two)};
  const whr_launch launch = {sizeof launch, a->add, {.dimensions = 1, .global = {COUNT}}, 3, args};
  return whr_queue_launch(a->queue, &launch, 0, NULL, out_event);
}

void app_close(app *a) {
  whr_kernel_release(a->add);
  whr_image_release(a->image);
  whr_queue_release(a->queue);
  whr_context_release(a->context);
  *a = (app){0};
}
