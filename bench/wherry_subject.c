#include "bench_add.h"
#include "subject.h"

#include <stdlib.h>

typedef struct site {
  whr_queue *queue;
  whr_kernel *kernel;
  int *counter;
} site;

typedef struct wherry_subject {
  bench_subject base;
  int contexts, site_count;
  site sites[BENCH_MAX_SITES]; // neighbours are in different contexts
  whr_graph_exec *graph;
  long allocations;
} wherry_subject;

// The arguments and the descriptor are made anew for each launch, as a call site would.
static inline void launch_at(const site *at, int i, whr_event **out_event) {
  int a = i + 1, b = i;
  whr_arg args[] = {whr_arg_pointer(at->counter), whr_arg_value(&a, sizeof a),
                    whr_arg_value(&b, sizeof b)};
  whr_launch launch = {sizeof launch, at->kernel, {1, {1}, {1}, {0}}, 3, args};
  BENCH_CHECK(whr_queue_launch(at->queue, &launch, 0, NULL, out_event));
}

static void launch_plain(bench_subject *base, int count) {
  const wherry_subject *subject = (wherry_subject *)base;
  int mask = subject->site_count - 1;
  for (int i = 0; i < count; i++) launch_at(&subject->sites[i & mask], i, NULL);
}

static inline void launch_with_events(bench_subject *base, int count, bool wait) {
  for (int i = 0; i < count; i++) {
    whr_event *event;
    launch_at(((wherry_subject *)base)->sites, i, &event);
    if (wait) BENCH_CHECK(whr_event_wait(event));
    whr_event_release(event);
  }
}

static void launch_event(bench_subject *base, int count) { launch_with_events(base, count, false); }
static void launch_waited(bench_subject *base, int count) { launch_with_events(base, count, true); }

static whr_context *context_of(whr_queue *queue) {
  whr_queue_info info = {.struct_size = sizeof info};
  BENCH_CHECK(whr_queue_get_info(queue, &info));
  return info.context;
}

static void replay(bench_subject *base, int count) {
  const wherry_subject *subject = (wherry_subject *)base;
  for (int i = 0; i < count; i += BENCH_GRAPH_SIZE)
    BENCH_CHECK(whr_queue_replay(subject->sites->queue, subject->graph, 0, NULL, NULL));
}

static void record(wherry_subject *subject) {
  whr_graph *graph;
  BENCH_CHECK(whr_graph_create(context_of(subject->sites->queue), NULL, &graph));
  BENCH_CHECK(whr_graph_begin_recording(graph, subject->sites->queue));
  launch_plain(&subject->base, BENCH_GRAPH_SIZE);
  BENCH_CHECK(whr_graph_finalize(graph, NULL, &subject->graph));
  whr_graph_release(graph);
}

static void allocate(bench_subject *base, int count) {
  wherry_subject *subject = (wherry_subject *)base;
  whr_context *context = context_of(subject->sites->queue);
  for (int i = 0; i < count; i++, subject->allocations++) {
    void *block;
    BENCH_CHECK(whr_memory_alloc(context, NULL, WHR_MEMORY_DEVICE, BENCH_BLOCK_SIZE, 0, &block));
    BENCH_CHECK(whr_memory_free(context, block));
  }
}

static void wait_all(bench_subject *base) {
  const wherry_subject *subject = (wherry_subject *)base;
  for (int c = 0; c < subject->contexts; c++) BENCH_CHECK(whr_queue_wait(subject->sites[c].queue));
}

static long total(bench_subject *base) {
  const wherry_subject *subject = (wherry_subject *)base;
  long sum = subject->allocations;
  for (int c = 0; c < subject->contexts; c++) {
    const site *at = &subject->sites[c];
    int count = 0;
    BENCH_CHECK(whr_queue_copy(at->queue, &count, at->counter, sizeof count, 0, NULL, NULL));
    BENCH_CHECK(whr_queue_wait(at->queue));
    sum += count;
  }
  return sum;
}

static site open_context(whr_device *device) {
  whr_context_desc desc = {sizeof desc, 1, &device};
  whr_context *context;
  site at = {0};
  BENCH_CHECK(whr_context_create(&desc, &context));
  BENCH_CHECK(whr_queue_create(context, NULL, &at.queue));
  BENCH_CHECK(
      whr_memory_alloc(context, NULL, WHR_MEMORY_DEVICE, sizeof(int), 0, (void **)&at.counter));
  whr_context_release(context);
  return at;
}

// Each is an image of its own, and so a program of its own.
static whr_kernel *new_kernel(void) {
  whr_image_desc desc = {sizeof desc, bench_add, bench_add_size, "add.cl"};
  whr_image *image;
  whr_kernel *kernel;
  BENCH_CHECK(whr_image_create(&desc, &image));
  BENCH_CHECK(whr_image_get_kernel(image, "add", &kernel));
  whr_image_release(image);
  return kernel;
}

static void check_cached(whr_queue *queue, int programs) {
  whr_cache_stats stats = {.struct_size = sizeof stats};
  BENCH_CHECK(whr_context_get_cache_stats(context_of(queue), &stats));
  if (stats.programs != (size_t)programs) bench_fail("set-up", "the cache's limits are too low");
}

bench_subject *bench_wherry(whr_device *device, bench_style style, int programs, int hot,
                            int contexts) {
  static void (*const launchers[])(bench_subject *, int) = {launch_plain, launch_event,
                                                            launch_waited, replay, allocate};
  wherry_subject *subject = calloc(1, sizeof *subject);
  if (!subject) bench_fail("set-up", "out of memory");
  *subject =
      (wherry_subject){.base = {launchers[style], wait_all, total}, contexts, hot * contexts};
  for (int c = 0; c < contexts; c++) subject->sites[c] = open_context(device);

  // Every program is launched once, so that the queues know them all. The hot ones come first,
  // which puts them at the far end of any hash chain.
  for (int p = 0; p < programs; p++) {
    whr_kernel *kernel = new_kernel();
    for (int c = 0; c < contexts; c++) {
      site at = {subject->sites[c].queue, kernel, subject->sites[c].counter};
      launch_at(&at, 0, NULL);
      if (p < hot) subject->sites[p * contexts + c] = at;
    }
  }
  for (int c = 0; c < contexts; c++) {
    const site *at = &subject->sites[c];
    check_cached(at->queue, programs);
    BENCH_CHECK(whr_queue_fill(at->queue, at->counter, &(int){0}, sizeof(int), 1, 0, NULL, NULL));
  }
  if (style == BENCH_GRAPH) record(subject);
  return &subject->base;
}
