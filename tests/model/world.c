// What players share, and their threads.
#include "kernels/kernels.h"
#include "model/player.h"

#include <stdlib.h>

whr_context *model_new_context(const model_world *world, size_t count, whr_device *const *devices) {
  whr_context *context;
  whr_cache_limits limits = {sizeof limits, world->options.max_programs, 0};
  MUST(NULL,
       whr_context_create(&(whr_context_desc){sizeof(whr_context_desc), count, devices}, &context));
  MUST(NULL, whr_context_set_cache_limits(context, &limits));
  return context;
}

whr_queue *model_new_queue(const site *at, uint64_t flags) {
  whr_queue *queue;
  whr_queue_desc desc = {sizeof desc, at->device, flags};
  MUST(NULL, whr_queue_create(at->context, &desc, &queue));
  return queue;
}

static whr_kernel *new_kernel(const void *data, size_t size, const char *name) {
  whr_image *image;
  whr_kernel *kernel;
  MUST(NULL, whr_image_create(&(whr_image_desc){sizeof(whr_image_desc), data, size, name}, &image));
  MUST(NULL, whr_image_get_kernel(image, name, &kernel));
  whr_image_release(image);
  return kernel;
}

whr_kernel *model_new_stamp(uint32_t value) {
  size_t size = 0;
  void *data = test_stamped(value, false, &size);
  whr_kernel *kernel = new_kernel(data, size, "stamp_add");
  free(data);
  return kernel;
}

static whr_platform *platform_of(whr_device *device) {
  whr_device_info info = {.struct_size = sizeof info};
  MUST(NULL, whr_device_get_info(device, &info));
  return info.platform;
}

model_world *model_open(const model_options *options) {
  model_world *world = calloc(1, sizeof *world);
  if (!world) abort();
  world->options = *options;
  whr_device **devices = world->devices;
  size_t count;
  MUST(NULL, whr_device_list(NULL, 2, devices, &count));
  if (!count) MUST(NULL, whr_device_select(NULL, devices));
  count = count > 1 && platform_of(devices[0]) == platform_of(devices[1]) ? 2 : 1;
  devices[1] = devices[count - 1];

  whr_context *both = model_new_context(world, count, devices);
  world->sites[0] = (site){both, devices[0]};
  world->sites[1] = (site){both, devices[1]};
  world->sites[2] = (site){model_new_context(world, 1, devices + 1), devices[1]};
  for (size_t s = 0; s < SHARED_SITES; s++) {
    world->queues[s][0] = model_new_queue(&world->sites[s], 0);
    world->queues[s][1] = model_new_queue(&world->sites[s], WHR_QUEUE_OUT_OF_ORDER);
  }
  whr_buffer_desc desc = {sizeof desc, .size = options->players * WORDS * sizeof(uint32_t)};
  for (size_t b = 0; b < SHARED_BUFFERS; b++)
    MUST(NULL, whr_buffer_create(&desc, &world->buffers[b]));
  world->mix = new_kernel(test_mix, test_mix_size, "mix_words");
  for (uint32_t s = 0; s < STAMPS; s++) world->stamps[s] = model_new_stamp(s + 1);
  return world;
}

void model_close(model_world *world) {
  whr_context_release(world->sites[0].context);
  whr_context_release(world->sites[2].context);
  for (size_t s = 0; s < SHARED_SITES; s++)
    for (size_t q = 0; q < 2; q++) whr_queue_release(world->queues[s][q]);
  for (size_t b = 0; b < SHARED_BUFFERS; b++) whr_buffer_release(world->buffers[b]);
  for (size_t s = 0; s < STAMPS; s++) whr_kernel_release(world->stamps[s]);
  whr_kernel_release(world->mix);
  free(world);
}

typedef struct seat {
  player player;
  size_t moves, operations;
  pthread_t thread;
} seat;

static void *play(void *argument) {
  seat *self = argument;
  player *p = &self->player;
  player_begin(p);
  for (; p->move < self->moves; p->move++) {
    uint64_t before = p->serial;
    moves_make_one(p);
    self->operations += p->serial == before;
  }
  player_end(p);
  self->operations += p->serial;
  return NULL;
}

// Intel's CPU runtime keeps a compiler of 38 MB for each `pthread_t` that has ever built, and that
// is the address of the stack. So each seat's threads get the same one.
static void start_player(seat *self, size_t index) {
  enum { STACK_SIZE = 8 << 20 };
  static _Alignas(4096) char stacks[MODEL_MAX_PLAYERS][STACK_SIZE];
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) ||
      pthread_attr_setstack(&attributes, stacks[index], STACK_SIZE) ||
      pthread_create(&self->thread, &attributes, play, self))
    model_fail(NULL, "cannot start a thread");
  pthread_attr_destroy(&attributes);
}

size_t model_play(model_world *world, uint64_t seed, size_t moves) {
  size_t count = world->options.players;
  seat *seats = calloc(count, sizeof *seats);
  if (!seats) abort();
  uint64_t dice = seed;
  for (size_t i = 0; i < count; i++) {
    seats[i] = (seat){{world, i, seed, .dice = dice_roll(&dice)}, .moves = moves};
    if (i) start_player(&seats[i], i);
  }
  play(seats);
  for (size_t i = 1; i < count; i++) pthread_join(seats[i].thread, NULL);
  size_t operations = 0;
  for (size_t i = 0; i < count; i++) operations += seats[i].operations;
  free(seats);
  return operations;
}
