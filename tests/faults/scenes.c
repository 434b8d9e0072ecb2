#include "faults/scenes.h"

#include "base/error.h"
#include "kernels/parts.h"

// The stand-in for CUDA runs no kernel.
static uint32_t added(uint32_t amount) { return getenv("WHERRY_TEST_NO_KERNELS") ? 0 : amount; }

static const char *double_it(void *word) {
  *(uint32_t *)word *= 2;
  return NULL;
}

whr_status stage_open_context(stage *on, size_t side) {
  return whr_context_create(&(whr_context_desc){sizeof(whr_context_desc), 1, &on->devices[side]},
                            &on->contexts[side]);
}

whr_status stage_open_queue(stage *on, size_t side) {
  whr_queue_desc desc = {sizeof desc, NULL,
                         side ? 0 : WHR_QUEUE_OUT_OF_ORDER | WHR_QUEUE_PROFILING};
  return whr_queue_create(on->contexts[side], &desc, &on->queues[side]);
}

static whr_status allocate(const stage *on, size_t side, props *p) {
  return whr_memory_alloc(on->contexts[side], NULL, WHR_MEMORY_DEVICE, 1 << 10, 0,
                          (void **)&p->memory[side]);
}

// Leaves 20 + `added(1)` in a result.
static whr_status add_one(const stage *on, whr_kernel *add, uint32_t *memory, uint32_t *result) {
  whr_queue *queue = on->queues[1];
  WHR_TRY(whr_queue_fill(queue, memory, &(uint32_t){20}, 4, 1, 0, NULL, NULL));
  WHR_TRY(launch_add(queue, add, memory, 1, NULL, NULL));
  return whr_queue_copy(queue, result, memory, 4, 0, NULL, NULL);
}

// All from nothing, and all let go of with the commands unfinished.
static whr_status lifetime(const stage *on, props *p) {
  stage own = {.devices = {NULL, on->devices[1]}};
  void *memory;
  p->expected[0] = 20 + added(1);
  whr_image_desc desc = {sizeof desc, test_basic, test_basic_size, NULL};
  WHR_TRY(whr_image_create(&desc, &p->images[0]));
  WHR_TRY(whr_image_get_kernel(p->images[0], "add", &p->kernels[0]));
  WHR_TRY(stage_open_context(&own, 1));
  whr_status status = stage_open_queue(&own, 1);
  if (status == WHR_OK) status = whr_context_pin_kernel(own.contexts[1], NULL, p->kernels[0]);
  if (status == WHR_OK)
    status = whr_memory_alloc(own.contexts[1], NULL, WHR_MEMORY_DEVICE, 4, 0, &memory);
  if (status == WHR_OK) status = add_one(&own, p->kernels[0], memory, p->results);
  if (status == WHR_OK) status = whr_queue_wait(own.queues[1]);
  if (status == WHR_OK) status = launch_add(own.queues[1], p->kernels[0], memory, 1, NULL, NULL);
  whr_queue_release(own.queues[1]);
  whr_context_release(own.contexts[1]);
  return status;
}

static whr_status eviction(const stage *on, props *p) {
  p->expected[0] = p->expected[1] = 20 + added(1);
  WHR_TRY(allocate(on, 1, p));
  WHR_TRY(add_one(on, on->add, p->memory[1], &p->results[0]));
  WHR_TRY(whr_context_evict_all(on->contexts[1], NULL));
  return add_one(on, on->add, p->memory[1], &p->results[1]);
}

static whr_status pointers(const stage *on, props *p) {
  whr_queue *queue = on->queues[0];
  p->expected[0] = 2 * (20 + added(1));
  p->expected[1] = p->expected[0] + added(3);
  WHR_TRY(allocate(on, 0, p));
  WHR_TRY(allocate(on, 1, p));
  uint32_t *memory = p->memory[0];
  WHR_TRY(whr_queue_fill(queue, memory, "\x14\0\0\0\0", 6, 8, 0, NULL, &p->events[0]));
  WHR_TRY(whr_queue_fill(queue, memory + 64, "", 1, 4, 0, NULL, NULL));
  WHR_TRY(launch_add(queue, on->add, memory, 1, p->events[0], NULL));
  WHR_TRY(whr_queue_barrier(queue, 0, NULL, NULL));
  WHR_TRY(whr_queue_copy(queue, &p->results[0], memory, 4, 0, NULL, &p->events[1]));
  p->memory[0] = NULL;
  WHR_TRY(whr_memory_free(on->contexts[0], memory));

  queue = on->queues[1];
  whr_host_task task = {sizeof task, double_it, NULL, &p->results[0]};
  WHR_TRY(whr_queue_host_task(queue, &task, 1, &p->events[1], NULL));
  WHR_TRY(whr_queue_copy(queue, p->memory[1], &p->results[0], 4, 0, NULL, NULL));
  WHR_TRY(launch_add(queue, on->add, p->memory[1], 3, NULL, NULL));
  WHR_TRY(whr_queue_copy(queue, &p->results[1], p->memory[1], 4, 0, NULL, &p->events[2]));
  WHR_TRY(whr_event_query(p->events[2], &(bool){false}));
  return whr_event_get_profile(p->events[0],
                               &(whr_event_profile){.struct_size = sizeof(whr_event_profile)});
}

// Adds `side + 1` to the words `side + 1` and `side + 2`.
static whr_status add_in_buffer(const stage *on, size_t side, whr_buffer *buffer) {
  char *base;
  WHR_TRY(whr_buffer_get_address(buffer, on->queues[side], (void **)&base));
  whr_access accesses[] = {{buffer, 0, 16, WHR_ACCESS_READ, false},
                           {buffer, 4 * (side + 1), 8, WHR_ACCESS_WRITE, false}};
  whr_step step = {WHR_STEP_LAUNCH,
                   {LAUNCH(on->add, RANGE_1D(2, 1), whr_arg_pointer(base + accesses[1].offset),
                           VALUE(int, 1 + (int)side), VALUE(int, 0))}};
  whr_submission submission = {sizeof submission, 1, &step, 2, accesses, .dep_count = 0};
  return whr_queue_submit(on->queues[side], &submission, NULL);
}

static whr_status new_buffer(props *p, uint64_t flags) {
  memcpy(p->words, (uint32_t[]){10, 20, 30, 40}, sizeof p->words);
  whr_buffer_desc desc = {sizeof desc, sizeof p->words, 0, p->words, flags};
  return whr_buffer_create(&desc, &p->buffer);
}

static whr_status buffers(const stage *on, props *p) {
  uint32_t expected[] = {10, 20 + added(1), 30 + added(3), 40 + added(2)};
  memcpy(p->expected, expected, sizeof expected);
  memcpy(p->expected + 4, expected + 1, 8);
  WHR_TRY(new_buffer(p, WHR_BUFFER_COPY_DATA));
  for (size_t side = 0; side < SIDES; side++) WHR_TRY(add_in_buffer(on, side, p->buffer));
  WHR_TRY(whr_buffer_read(p->buffer, 4, 8, p->results + 4));
  void *address;
  whr_mapping *mapping;
  WHR_TRY(
      whr_buffer_map(&(whr_access){p->buffer, 0, 16, WHR_ACCESS_WRITE, true}, &address, &mapping));
  memcpy(p->results, address, 16);
  // These wait for the mapping, and then their moves use the host's copy, which the release frees.
  whr_status status = add_in_buffer(on, 0, p->buffer);
  if (status == WHR_OK) status = add_in_buffer(on, 1, p->buffer);
  whr_buffer_unmap(mapping);
  whr_buffer_release(p->buffer);
  p->buffer = NULL;
  return status;
}

// Once while it records, so as a graph within, and once directly: a launch with scratch memory and
// a buffer, a copy to the host, and a host task.
static whr_status graphs(const stage *on, props *p) {
  whr_queue *queue = on->queues[0];
  p->expected[0] = 2 * (1 + added(2));
  WHR_TRY(new_buffer(p, 0));
  WHR_TRY(allocate(on, 0, p));
  uint32_t *scratch = p->memory[0];
  whr_access access = {p->buffer, 0, 4, WHR_ACCESS_READ, false};
  whr_host_task task = {sizeof task, double_it, NULL, p->results};
  whr_step steps[] = {
      {WHR_STEP_FILL, {.fill = {scratch, &(uint32_t){1}, 4, 1}}},
      {WHR_STEP_LAUNCH,
       {LAUNCH(on->add, ONE_ITEM, whr_arg_pointer(scratch), VALUE(int, 2), VALUE(int, 0))}}};
  whr_submission submission = {sizeof submission, 2, steps, 1, &access, .scratch_count = 1,
                               (void **)&scratch};
  WHR_TRY(whr_graph_create(on->contexts[0], NULL, &p->graph));
  WHR_TRY(whr_graph_begin_recording(p->graph, queue));
  WHR_TRY(whr_queue_submit(queue, &submission, &p->events[0]));
  p->memory[0] = NULL;
  WHR_TRY(whr_queue_copy(queue, p->results, scratch, 4, 1, &p->events[0], NULL));
  WHR_TRY(whr_queue_barrier(queue, 0, NULL, NULL));
  WHR_TRY(whr_queue_host_task(queue, &task, 0, NULL, NULL));
  WHR_TRY(whr_graph_finalize(p->graph, NULL, &p->execs[0]));
  WHR_TRY(whr_queue_replay(queue, p->execs[0], 0, NULL, NULL));
  WHR_TRY(whr_graph_finalize(p->graph, NULL, &p->execs[1]));
  WHR_TRY(whr_graph_end_recording(p->graph, NULL));
  return whr_queue_replay(queue, p->execs[1], 0, NULL, NULL);
}

// Launches and fills alone, which a driver may take as a graph of its own.
static whr_status driver_graphs(const stage *on, props *p) {
  whr_queue *queue = on->queues[1];
  p->expected[0] = 5 + added(6);
  WHR_TRY(allocate(on, 1, p));
  WHR_TRY(whr_queue_fill(queue, p->memory[1], &(uint32_t){5}, 4, 1, 0, NULL, NULL));
  WHR_TRY(whr_graph_create(on->contexts[1], NULL, &p->graph));
  WHR_TRY(whr_graph_begin_recording(p->graph, queue));
  for (int i = 1; i <= 2; i++) WHR_TRY(launch_add(queue, on->add, p->memory[1], i, NULL, NULL));
  WHR_TRY(whr_graph_end_recording(p->graph, NULL));
  WHR_TRY(whr_graph_finalize(p->graph, NULL, &p->execs[0]));
  for (int i = 0; i < 2; i++) WHR_TRY(whr_queue_replay(queue, p->execs[0], 0, NULL, NULL));
  return whr_queue_copy(queue, p->results, p->memory[1], 4, 0, NULL, NULL);
}

static whr_status new_part(size_t index, whr_image **out_image) {
  static const test_part parts[PARTS] = {
      {"k", NULL, "f", .specialized = true}, {"k", "f", .value = 1}, {"other", "f", .value = 1}};
  whr_image_desc desc = {.struct_size = sizeof desc};
  void *data = test_part_image(&parts[index], WHR_FORMAT_SPIRV | WHR_FORMAT_PTX, &desc.size);
  desc.data = data;
  whr_status status = whr_image_create(&desc, out_image);
  free(data);
  return status;
}

static whr_status bundles(const stage *on, props *p) {
  whr_context *context = on->contexts[0];
  for (size_t i = 0; i < PARTS; i++) WHR_TRY(new_part(i, &p->images[i]));
  whr_bundle_desc desc = {sizeof desc, .image_count = PARTS, .images = p->images};
  WHR_TRY(whr_bundle_create(context, &desc, &p->bundles[0]));
  whr_constant constant = {sizeof constant, TEST_PART_SPEC_NAME, .data = &(int){1}, .size = 4};
  WHR_TRY(whr_bundle_set_constant(p->bundles[0], &constant));
  whr_build_desc build = {sizeof build, .option_count = 1, .options = (const char *[]){"-w"}};
  WHR_TRY(whr_bundle_compile(p->bundles[0], &build, &p->bundles[1]));
  WHR_TRY(whr_bundle_join(2, (whr_bundle *[]){p->bundles[1], p->bundles[1]}, &p->bundles[2]));
  WHR_TRY(whr_bundle_link(1, &p->bundles[2], NULL, &p->bundles[3]));
  WHR_TRY(whr_image_get_kernel(p->images[0], "k", &p->kernels[0]));
  WHR_TRY(whr_bundle_get_kernel_of(p->bundles[3], p->kernels[0], &p->kernels[1]));
  WHR_TRY(whr_kernel_specialize(p->kernels[0], 1, &constant, &p->kernels[2]));
  WHR_TRY(whr_context_warm_kernel(context, NULL, p->kernels[1]));
  return whr_context_warm_kernel(context, NULL, p->kernels[2]);
}

// A build that is saved, and then one that is loaded. Each play has code that the disk has not.
static whr_status disk(const stage *on, props *p) {
  static unsigned plays;
  whr_image_desc desc = {.struct_size = sizeof desc};
  void *data = test_stamped(++plays, false, &desc.size);
  desc.data = data;
  whr_status status = whr_image_create(&desc, &p->images[0]);
  free(data);
  WHR_TRY(status);
  p->expected[0] = added(plays);
  WHR_TRY(whr_image_get_kernel(p->images[0], "stamp", &p->kernels[0]));
  WHR_TRY(whr_context_warm_kernel(on->contexts[0], NULL, p->kernels[0]));
  whr_disk_cache_flush();
  WHR_TRY(whr_context_evict_image(on->contexts[0], p->images[0], NULL));
  WHR_TRY(allocate(on, 0, p));
  WHR_TRY(whr_queue_launch(
      on->queues[0], LAUNCH(p->kernels[0], ONE_ITEM, whr_arg_pointer(p->memory[0]), VALUE(int, 0)),
      0, NULL, &p->events[0]));
  return whr_queue_copy(on->queues[0], p->results, p->memory[0], added(4), 1, p->events, NULL);
}

const scene scenes[] = {{"pointers", pointers}, {"buffers", buffers},
                        {"graphs", graphs},     {"driver_graphs", driver_graphs},
                        {"lifetime", lifetime}, {"eviction", eviction},
                        {"bundles", bundles},   {"disk", disk}};
const size_t scene_count = COUNT(scenes);

void props_release(const stage *on, props *p) {
  for (size_t i = 0; i < COUNT(p->events); i++) whr_event_release(p->events[i]);
  for (size_t i = 0; i < COUNT(p->execs); i++) whr_graph_exec_release(p->execs[i]);
  for (size_t i = 0; i < COUNT(p->bundles); i++) whr_bundle_release(p->bundles[i]);
  for (size_t i = 0; i < COUNT(p->kernels); i++) whr_kernel_release(p->kernels[i]);
  for (size_t i = 0; i < PARTS; i++) whr_image_release(p->images[i]);
  for (size_t i = 0; i < SIDES; i++) (void)whr_memory_free(on->contexts[i], p->memory[i]);
  whr_graph_release(p->graph);
  whr_buffer_release(p->buffer);
}
