// A simulation of many small steps: records ten of them as a graph, and replays that.
#include "wave_kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <wherry/wherry.h>

enum { POINTS = 256, STEPS_A_GRAPH = 10, REPLAYS = 30, HEIGHT = 9 };

static void check(whr_status status) {
  if (status == WHR_OK) return;
  (void)fprintf(stderr, "%s\n", whr_last_error());
  exit(EXIT_FAILURE);
}

// While the queue records, its launches are checked and built, but do not run.
static whr_graph_exec *record(whr_context *context, whr_queue *queue, whr_kernel *advance,
                              void *const rows[2]) {
  whr_graph *graph;
  whr_graph_exec *steps;
  check(whr_graph_create(context, NULL, &graph));
  check(whr_graph_begin_recording(graph, queue));
  for (int step = 0; step < STEPS_A_GRAPH; step++) {
    whr_arg args[] = {whr_arg_pointer(rows[step % 2]), whr_arg_pointer(rows[1 - step % 2])};
    whr_launch launch = {sizeof launch, advance, {.dimensions = 1, .global = {POINTS}}, 2, args};
    check(whr_queue_launch(queue, &launch, 0, NULL, NULL));
  }
  check(whr_graph_end_recording(graph, queue));
  check(whr_graph_finalize(graph, NULL, &steps));
  whr_graph_release(graph);
  return steps;
}

int main(void) {
  whr_context *context;
  whr_queue *queue;
  check(whr_context_create(NULL, &context));
  check(whr_queue_create(context, NULL, &queue));

  whr_image_desc desc = {sizeof desc, wave_kernels, wave_kernels_size, "wave"};
  whr_image *image;
  whr_kernel *advance;
  check(whr_image_create(&desc, &image));
  check(whr_image_get_kernel(image, "advance", &advance));

  // A pulse that has just moved from the last point to the first.
  int heights[2][POINTS] = {{[POINTS - 1] = HEIGHT}, {[0] = HEIGHT}};
  void *rows[2];
  for (int i = 0; i < 2; i++) {
    check(whr_memory_alloc(context, NULL, WHR_MEMORY_DEVICE, sizeof heights[i], 0, &rows[i]));
    check(whr_queue_copy(queue, rows[i], heights[i], sizeof heights[i], 0, NULL, NULL));
  }

  whr_graph_exec *steps = record(context, queue, advance, rows);
  for (int i = 0; i < REPLAYS; i++) check(whr_queue_replay(queue, steps, 0, NULL, NULL));
  check(whr_queue_copy(queue, heights[1], rows[1], sizeof heights[1], 0, NULL, NULL));
  check(whr_queue_wait(queue));
  for (int i = 0; i < POINTS; i++)
    if (heights[1][i])
      printf("after %d steps a pulse of %d is at point %d\n", REPLAYS * STEPS_A_GRAPH,
             heights[1][i], i);

  whr_graph_exec_release(steps);
  whr_kernel_release(advance);
  whr_image_release(image);
  whr_queue_release(queue);
  whr_context_release(context);
  return 0;
}
