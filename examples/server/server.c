// A process that runs for ever must bound its programs. This one serves four models with room for
// two: it pins the busy one, lets the others take turns, and retires one.
#include "times_2.h"
#include "times_3.h"
#include "times_5.h"
#include "times_7.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <wherry/wherry.h>

typedef struct model {
  const char *name;
  const unsigned char *code;
  size_t size;
  whr_kernel *kernel;
} model;

static whr_context *context;
static whr_queue *queue;
static void *on_device;

static void check(whr_status status) {
  if (status == WHR_OK) return;
  (void)fprintf(stderr, "%s\n", whr_last_error());
  exit(EXIT_FAILURE);
}

// Nothing is built yet.
static void load(model *self) {
  whr_image_desc desc = {sizeof desc, self->code, self->size, self->name};
  whr_image *image;
  check(whr_image_create(&desc, &image));
  check(whr_image_get_kernel(image, "answer", &self->kernel));
  whr_image_release(image); // the kernel keeps it alive
}

// If the model's program was evicted, the launch builds it again or takes it from the disk cache.
static int serve(const model *self, int value) {
  whr_arg argument = whr_arg_pointer(on_device);
  whr_launch launch = {sizeof launch, self->kernel, {.dimensions = 1, .global = {1}}, 1, &argument};
  check(whr_queue_copy(queue, on_device, &value, sizeof value, 0, NULL, NULL));
  check(whr_queue_launch(queue, &launch, 0, NULL, NULL));
  check(whr_queue_copy(queue, &value, on_device, sizeof value, 0, NULL, NULL));
  check(whr_queue_wait(queue));
  return value;
}

static void show(const char *when) {
  whr_cache_stats stats = {.struct_size = sizeof stats};
  check(whr_context_get_cache_stats(context, &stats));
  printf("%s: %zu cached, %zu pinned, %" PRIu64 " missed, %" PRIu64 " evicted\n", when,
         stats.programs, stats.pinned, stats.misses, stats.evictions);
}

int main(void) {
  model models[] = {{"double", times_2, times_2_size, NULL},
                    {"triple", times_3, times_3_size, NULL},
                    {"quintuple", times_5, times_5_size, NULL},
                    {"septuple", times_7, times_7_size, NULL}};
  const size_t count = sizeof models / sizeof *models;
  check(whr_context_create(NULL, &context));
  check(whr_queue_create(context, NULL, &queue));
  check(whr_memory_alloc(context, NULL, WHR_MEMORY_DEVICE, sizeof(int), 0, &on_device));
  for (size_t i = 0; i < count; i++) load(&models[i]);

  whr_cache_limits limits = {.struct_size = sizeof limits, .max_programs = 2};
  check(whr_context_set_cache_limits(context, &limits));
  check(whr_context_pin_kernel(context, NULL, models[0].kernel)); // builds it now
  show("started");

  for (size_t i = 1; i < count; i++)
    printf("%s of 10 is %d, %s of 10 is %d\n", models[i].name, serve(&models[i], 10),
           models[0].name, serve(&models[0], 10));
  show("busy");

  // Releasing a model's last handle drops its programs from every context.
  whr_kernel_release(models[count - 1].kernel);
  show("retired one");

  // When idle, give back all that can be made again.
  check(whr_context_unpin_kernel(context, NULL, models[0].kernel));
  check(whr_context_evict_all(context, NULL));
  check(whr_memory_trim(context));
  show("idle");

  for (size_t i = 0; i < count - 1; i++) whr_kernel_release(models[i].kernel);
  whr_queue_release(queue);
  whr_context_release(context);
  return 0;
}
