// Heat diffusion: runs the kernels of heat.cl on the best device, checks the result against the
// host and writes a picture of it.
#include "heat_kernels.h" // written by wherry_add_kernels
#include "host.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wherry/wherry.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { GROUPS = 32, GROUP_SIZE = 64 };

static const whr_range every_cell = {.dimensions = 2, .global = {WIDTH, HEIGHT}};

typedef struct session {
  whr_context *context; // owns the memory, and the cache of built programs
  whr_queue *queue;     // runs commands in order
  whr_kernel *burn, *diffuse, *summarize, *paint;
} session;

static void check(whr_status status) {
  if (status == WHR_OK) return;
  (void)fprintf(stderr, "wherry-heat: %s: %s\n", whr_status_name(status), whr_last_error());
  exit(EXIT_FAILURE);
}

static session start(void) {
  session s;
  check(whr_context_create(NULL, &s.context));
  check(whr_queue_create(s.context, NULL, &s.queue));

  whr_image *image;
  whr_image_desc desc = {sizeof desc, heat_kernels, heat_kernels_size, "heat.cl"};
  check(whr_image_create(&desc, &image));
  check(whr_image_get_kernel(image, "burn", &s.burn));
  check(whr_image_get_kernel(image, "diffuse", &s.diffuse));
  check(whr_image_get_kernel(image, "summarize", &s.summarize));
  check(whr_image_get_kernel(image, "paint", &s.paint));
  whr_image_release(image); // its kernels keep it alive
  return s;
}

static void finish(const session *s) {
  whr_kernel_release(s->burn);
  whr_kernel_release(s->diffuse);
  whr_kernel_release(s->summarize);
  whr_kernel_release(s->paint);
  whr_queue_release(s->queue);
  whr_context_release(s->context);
}

static void *allocate(const session *s, size_t size) {
  void *memory;
  check(whr_memory_alloc(s->context, NULL, WHR_MEMORY_DEVICE, size, 0, &memory));
  return memory;
}

// Returns at once. The first launch builds the program, and the others find it in the cache.
static void launch(const session *s, whr_kernel *kernel, whr_range range, size_t arg_count,
                   const whr_arg *args) {
  whr_launch command = {sizeof command, kernel, range, arg_count, args};
  check(whr_queue_launch(s->queue, &command, 0, NULL, NULL));
}

// Copies device memory to the host, once the commands before it are done, and frees it.
static void take(const session *s, void *host, void *device, size_t size) {
  check(whr_queue_copy(s->queue, host, device, size, 0, NULL, NULL));
  check(whr_queue_wait(s->queue));
  check(whr_memory_free(s->context, device));
}

// Gives the final temperatures, in device memory.
static float *simulate(const session *s) {
  float *plate = allocate(s, CELLS * sizeof(float));
  float *next = allocate(s, CELLS * sizeof(float));
  const float cold = 0;
  check(whr_queue_fill(s->queue, plate, &cold, sizeof cold, CELLS, 0, NULL, NULL));

  const whr_range flame = {.dimensions = 2, .global = {TORCH_SIZE, TORCH_SIZE}};
  for (int step = 0; step < STEPS; step++) {
    torch at = torch_at(step);
    whr_arg burn_args[] = {whr_arg_pointer(plate), whr_arg_value(&at, sizeof at)};
    launch(s, s->burn, flame, COUNT(burn_args), burn_args);

    whr_arg diffuse_args[] = {whr_arg_pointer(plate), whr_arg_pointer(next)};
    launch(s, s->diffuse, every_cell, COUNT(diffuse_args), diffuse_args);
    float *done = next;
    next = plate;
    plate = done;
  }
  check(whr_memory_free(s->context, next)); // safe while launches still use it
  return plate;
}

static summary summarize(const session *s, const float *plate) {
  summary of_group[GROUPS];
  summary *on_device = allocate(s, sizeof of_group);
  whr_range range = {.dimensions = 1, .global = {GROUPS * GROUP_SIZE}, .local = {GROUP_SIZE}};
  whr_arg args[] = {whr_arg_pointer(plate), whr_arg_pointer(on_device),
                    whr_arg_local(GROUP_SIZE * sizeof(summary))};
  launch(s, s->summarize, range, COUNT(args), args);
  take(s, of_group, on_device, sizeof of_group);

  summary all = {0, 0};
  for (int group = 0; group < GROUPS; group++)
    all = (summary){all.total + of_group[group].total, fmaxf(all.peak, of_group[group].peak)};
  return all;
}

static void paint(const session *s, const float *plate, float peak, unsigned char *pixels) {
  void *on_device = allocate(s, 4 * CELLS);
  whr_arg args[] = {whr_arg_pointer(plate), whr_arg_pointer(on_device),
                    whr_arg_value(&peak, sizeof peak)};
  launch(s, s->paint, every_cell, COUNT(args), args);
  take(s, pixels, on_device, 4 * CELLS);
}

static void print_device(const session *s) {
  whr_queue_info queue = {.struct_size = sizeof queue};
  whr_device_info device = {.struct_size = sizeof device};
  whr_kernel_build_info build = {.struct_size = sizeof build};
  check(whr_queue_get_info(s->queue, &queue));
  check(whr_device_get_info(queue.device, &device));
  printf("device:  %s:%u %s\n", device.backend, device.index, device.name);
  check(whr_context_get_build_info(s->context, NULL, s->diffuse, &build));
  printf("variant: %s\n", whr_format_name(build.format));
}

static void print_cache(const session *s) {
  whr_cache_stats cache = {.struct_size = sizeof cache};
  check(whr_context_get_cache_stats(s->context, &cache));
  printf("cache:   hits %" PRIu64 ", misses %" PRIu64 ", builds %" PRIu64 ", evictions %" PRIu64
         ", programs %zu, bytes %zu\n",
         cache.hits, cache.misses, cache.builds, cache.evictions, cache.programs, cache.bytes);
}

int main(int argc, char **argv) {
  const char *path = argc > 1 ? argv[1] : "heat.png";
  if (argc > 2 || path[0] == '-') {
    bool asked = !strcmp(path, "--help");
    (void)fputs("Usage: wherry-heat [PICTURE.png]\n", asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : 2;
  }
  static float temperatures[CELLS];
  static unsigned char pixels[4 * CELLS];

  session s = start();
  print_device(&s);
  float *plate = simulate(&s);
  summary all = summarize(&s, plate);
  paint(&s, plate, all.peak, pixels);
  take(&s, temperatures, plate, sizeof temperatures);
  printf("plate:   %d x %d cells after %d steps: total heat %.0f, peak %.3f\n", WIDTH, HEIGHT,
         STEPS, all.total, all.peak);
  print_cache(&s);
  finish(&s);

  bool right = agrees_with_host(temperatures, all) && is_painted_right(temperatures, pixels);
  if (!write_picture(path, pixels)) {
    (void)fprintf(stderr, "wherry-heat: cannot write '%s': %s\n", path, strerror(errno));
    return EXIT_FAILURE;
  }
  printf("picture: %s\n", path);
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
