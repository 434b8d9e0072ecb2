// Usage: faults_sweep_test SCENE...
//
// Through each scene, each of our allocations fails in turn, and then each call of the driver. The
// scene must give the right results or the fault's own status, leave nothing behind, and then run
// cleanly on the same queues. WHERRY_TEST_KIND leaves one kind of fault, and WHERRY_TEST_TRACE
// prints each run.
#include "faults/scenes.h"
#include "faults/sweep.h"

#include <stdio.h>

static stage on;
static bool is_evicting;
static size_t losses;
static char run_name[160];

static void open_contexts(void) {
  for (size_t side = 0; side < SIDES; side++) {
    OK(stage_open_context(&on, side));
    // Else each lack of memory would cost a build.
    if (!mock && !is_evicting) OK(whr_context_pin_kernel(on.contexts[side], NULL, on.add));
  }
}

static void close_contexts(void) {
  for (size_t side = 0; side < SIDES; side++) whr_context_release(on.contexts[side]);
}

static void open_queues(void) {
  for (size_t side = 0; side < SIDES; side++) OK(stage_open_queue(&on, side));
}

static void close_queues(void) {
  for (size_t side = 0; side < SIDES; side++) {
    whr_queue_release(on.queues[side]);
    // So that the next run asks the driver for memory again.
    (void)whr_memory_trim(on.contexts[side]);
  }
}

typedef struct outcome {
  whr_status status;
  char message[512];
} outcome;

static void keep_first(outcome *first, whr_status status) {
  if (first->status != WHR_OK || status == WHR_OK) return;
  first->status = status;
  (void)snprintf(first->message, sizeof first->message, "%s", whr_last_error());
}

static outcome play(const scene *which, props *p) {
  outcome first = {0};
  keep_first(&first, which->play(&on, p));
  if (p->graph) (void)whr_graph_end_recording(p->graph, NULL);
  for (size_t side = 0; side < SIDES; side++) keep_first(&first, whr_queue_wait(on.queues[side]));
  return first;
}

// False if a context is lost.
static bool drain(void) {
  bool alive = true;
  for (size_t side = 0; side < SIDES; side++) {
    while (whr_queue_wait(on.queues[side]) != WHR_OK && whr_queue_flush(on.queues[side]) == WHR_OK)
      continue;
    alive &= whr_queue_flush(on.queues[side]) != WHR_ERROR_DEVICE_LOST;
  }
  return alive;
}

static void expect_results(const props *p) {
  for (size_t i = 0; i < RESULTS; i++)
    if (p->results[i] != p->expected[i])
      fail_msg("%s: no error, and result %zu is %u in place of %u", run_name, i, p->results[i],
               p->expected[i]);
}

static void play_cleanly(const scene *which) {
  props p = {0};
  outcome got = play(which, &p);
  if (got.status != WHR_OK) fail_msg("%s: the next run fails too: %s", run_name, got.message);
  expect_results(&p);
  props_release(&on, &p);
}

static bool tells_of(const sweep_kind *kind, const outcome *got) {
  if (!*got->message) return false;
  if (kind->of_driver == FAULT_LOSS) return got->status == WHR_ERROR_DEVICE_LOST;
  // A real plugin cannot go on if the driver takes only half of a command, or it cannot wait.
  if (got->status == WHR_ERROR_DEVICE_LOST) return !mock && (kind->of_driver || kind->count > 1);
  // It has no status that would have it tried again from its start.
  if (strstr(got->message, "a replay stopped")) return got->status == WHR_ERROR_DRIVER;
  if (kind->of_driver == FAULT_NONE) return got->status == WHR_ERROR_OUT_OF_HOST_MEMORY;
  // The status is the plugin's guess at the cause.
  if (kind->of_driver == FAULT_REFUSAL) return !mock || got->status == WHR_ERROR_DRIVER;
  // Some calls give no code, and some drivers have one for both kinds of memory.
  return got->status == WHR_ERROR_OUT_OF_HOST_MEMORY ||
         got->status == WHR_ERROR_OUT_OF_DEVICE_MEMORY;
}

// The runtime makes room and tries these again, so one lack of memory is never seen.
static bool is_tried_again(const char *call) {
  static const char *const calls[] = {"memory_alloc",  "program_build",         "kernel_create",
                                      "stream_create", "stream_launch",         "stream_copy",
                                      "stream_fill",   "kernel_set_allocations"};
  for (size_t i = 0; i < COUNT(calls); i++)
    if (strcmp(call, calls[i]) == 0) return true;
  return false;
}

// False if the scene has too few calls for one to fail.
static bool run(const scene *which, const sweep_kind *kind, size_t skip, size_t *refusals) {
  static props p; // a device that is only taken for lost goes on writing there
  p = (props){0};
  open_queues();
  sweep_arm(kind, skip);
  outcome got = play(which, &p);
  const char *call = sweep_disarm();
  (void)snprintf(run_name, sizeof run_name, "%s, %s at %zu (%s)", which->name, kind->name, skip,
                 call ? call : "none");
  if (getenv("WHERRY_TEST_TRACE")) (void)fprintf(stderr, "%s: %s\n", run_name, got.message);

  bool alive = drain();
  if (got.status == WHR_OK)
    expect_results(&p);
  else if (!call || !tells_of(kind, &got) ||
           (kind->of_driver == FAULT_DEVICE_MEMORY && is_tried_again(call)))
    fail_msg("%s: gave %s: %s", run_name, whr_status_name(got.status), got.message);
  *refusals += got.status != WHR_OK;
  losses += !alive;
  props_release(&on, &p);
  if (alive) play_cleanly(which);
  close_queues();
  // A real driver takes long over a context.
  if (!alive || mock) {
    close_contexts();
    if (mock) expect_mock_empty();
    open_contexts();
  }
  return call != NULL;
}

static void warm_up(const scene *which) {
  (void)snprintf(run_name, sizeof run_name, "%s, with no fault", which->name);
  open_contexts();
  open_queues();
  play_cleanly(which);
  close_queues();
}

static void sweep(void **state) {
  const scene *which = *state;
  is_evicting = strcmp(which->name, "eviction") == 0;
  const char *only = getenv("WHERRY_TEST_KIND");
  warm_up(which);
  close_contexts();
  size_t blocks = sweep_settled_blocks();
  warm_up(which);
  for (const sweep_kind *kind = sweep_kinds; kind < sweep_kinds + sweep_kind_count; kind++) {
    if ((kind->of_driver == FAULT_LOSS && !mock) || (only && strcmp(only, kind->name) != 0))
      continue;
    size_t runs = 0, refusals = losses = 0;
    while (run(which, kind, runs, &refusals)) runs++;
    print_message("%s, %s: %zu runs, %zu errors, %zu lost contexts\n", which->name, kind->name,
                  runs, refusals, losses);
    assert_true(runs > 2 && (refusals || kind->count == 1));
  }
  close_contexts();
  sweep_expect_blocks(blocks);
}

static int open_stage(void **state) {
  (void)state;
  size_t count;
  mock = mock_open();
  on.devices[0] = device_at(0);
  OK(whr_device_list(NULL, 0, NULL, &count));
  on.devices[1] = device_at(count > 1);
  basic = new_image(test_basic, test_basic_size, "basic");
  on.add = new_kernel(basic, "add");
  sweep_prepare();
  return 0;
}

static int close_stage(void **state) {
  (void)state;
  whr_kernel_release(on.add);
  whr_image_release(basic);
  return 0;
}

int main(int argc, char **argv) {
  struct CMUnitTest tests[16];
  size_t count = 0;
  for (int i = 1; i < argc && count < COUNT(tests); i++) {
    const scene *which = scenes;
    while (which < scenes + scene_count && strcmp(which->name, argv[i]) != 0) which++;
    if (which == scenes + scene_count) return fprintf(stderr, "no scene '%s'\n", argv[i]) > 0;
    tests[count++] = (struct CMUnitTest){which->name, sweep, .initial_state = (void *)which};
  }
  return !count || _cmocka_run_group_tests("faults", tests, count, open_stage, close_stage);
}
