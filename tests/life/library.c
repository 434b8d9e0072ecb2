// A library with device code, and the only user of libwherry in its process. It is compiled twice.
#include "kernels/kernels.h"

#include <wherry/wherry.h>

#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

static _Alignas(8) char code[1 << 16];
static whr_unit unit = {sizeof unit, code, .name = "library", WHR_THIS_LIBRARY};
static whr_site site = {.unit = &unit, .name = "stamp"};

__attribute__((constructor)) static void register_code(void) {
  void *data = test_stamped(NUMBER, false, &unit.size);
  if (!data || unit.size > sizeof code) abort();
  memcpy(code, data, unit.size);
  free(data);
  whr_unit_register(&unit);
}

static whr_context *context;
static whr_queue *queue;
static void *slot;

__attribute__((destructor)) static void release_all(void) {
  if (slot) whr_memory_free(context, slot);
  whr_queue_release(queue);
  whr_context_release(context);
  whr_unit_finalize(&unit);
}

static const char *wait_for(void *semaphore) {
  sem_wait(semaphore);
  return NULL;
}

/// After `run_alone`, submits a host task that takes the semaphore.
__attribute__((visibility("default"))) whr_status start_task(sem_t *semaphore) {
  whr_host_task task = {sizeof task, wait_for, NULL, semaphore};
  return whr_queue_host_task(queue, &task, 0, NULL, NULL);
}

static void give(void *semaphore) { sem_post(semaphore); }

/// After `run_alone`, replays and releases a graph: a host task that takes the semaphore, and then
/// a fill. The task's `dispose` gives the semaphore back.
__attribute__((visibility("default"))) bool start_graph(sem_t *semaphore) {
  whr_host_task task = {sizeof task, wait_for, give, semaphore};
  whr_queue_info about = {.struct_size = sizeof about};
  whr_graph *graph = NULL;
  whr_graph_exec *exec = NULL;
  bool failed =
      whr_queue_get_info(queue, &about) ||
      whr_graph_create(context, &(whr_graph_desc){sizeof(whr_graph_desc), about.device, 0},
                       &graph) ||
      whr_graph_begin_recording(graph, queue) || whr_queue_host_task(queue, &task, 0, NULL, NULL) ||
      whr_queue_fill(queue, slot, "", 1, 1, 0, NULL, NULL) ||
      whr_graph_finalize(graph, NULL, &exec);
  whr_graph_release(graph);
  failed = failed || whr_queue_replay(queue, exec, 0, NULL, NULL);
  whr_graph_exec_release(exec);
  return !failed;
}

/// Gives NUMBER, as the device computes it; 0 if that fails.
__attribute__((visibility("default"))) int run_alone(void) {
  int result = 0;
  whr_device *device;
  whr_kernel *kernel;
  if (whr_device_select(NULL, &device) || whr_context_get_default_for(device, &context) ||
      whr_queue_create(context, &(whr_queue_desc){sizeof(whr_queue_desc), device, 0}, &queue) ||
      whr_memory_alloc(context, device, WHR_MEMORY_DEVICE, sizeof result, 0, &slot) ||
      whr_site_get_kernel(&site, &kernel))
    return 0;
  whr_arg args[] = {whr_arg_pointer(slot), whr_arg_value(&(int){0}, sizeof(int))};
  whr_launch launch = {sizeof launch, kernel, {1, {1}, {1}, {0}}, 2, args};
  if (whr_queue_launch(queue, &launch, 0, NULL, NULL) ||
      whr_queue_copy(queue, &result, slot, sizeof result, 0, NULL, NULL) || whr_queue_wait(queue))
    return 0;
  return result;
}
