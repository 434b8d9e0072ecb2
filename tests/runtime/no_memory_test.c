// Each allocation of the library fails in turn. The mock counts the driver's objects, and the
// sanitizers see the rest.
#include "base/error.h"
#include "kernels/parts.h"
#include "runtime/support.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

// Allocations are numbered from 0, and those from `first_bad` to before `end_bad` fail.
static atomic_size_t allocations, first_bad, end_bad;

static bool must_fail(void) {
  size_t number = allocations++;
  return number >= first_bad && number < end_bad;
}

static void fail_allocations(size_t first, size_t end) {
  allocations = 0;
  first_bad = first;
  end_bad = end;
}

// False if the program made too few for one to fail.
static bool stop_failing(void) {
  end_bad = 0;
  return allocations > first_bad;
}

#define WRAP(type, name, failure, params, ...)                                                     \
  type __real_##name params;                                                                       \
  type __wrap_##name params { return must_fail() ? failure : __real_##name(__VA_ARGS__); }

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a parameter list
WRAP(void *, malloc, NULL, (size_t n), n)
WRAP(void *, calloc, NULL, (size_t n, size_t each), n, each)
WRAP(void *, realloc, NULL, (void *p, size_t n), p, n)
WRAP(void *, reallocarray, NULL, (void *p, size_t n, size_t each), p, n, each)
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t n), alignment, n)
WRAP(int, posix_memalign, ENOMEM, (void **p, size_t alignment, size_t n), p, alignment, n)
WRAP(char *, strdup, NULL, (const char *s), s)
WRAP(char *, strndup, NULL, (const char *s, size_t n), s, n)
// NOLINTEND(bugprone-macro-parentheses)

enum { FOUND, REFUSED, NONE_FAILED, WRONG = 9 };

static int discover_without(size_t allocation) {
  whr_device *device;
  fail_allocations(allocation, allocation + 1);
  whr_status status = whr_device_select(NULL, &device);
  if (!stop_failing()) return status == WHR_OK ? NONE_FAILED : WRONG;
  if (status == WHR_OK) return FOUND;
  return status == WHR_ERROR_OUT_OF_HOST_MEMORY ? REFUSED : WRONG;
}

// Discovery runs once a process, so this test comes first and forks.
DEFINE_TEST(each_allocation_of_discovery_can_fail) {
  enum { BASE = 40 }; // clear of the sanitizers' exit codes
  size_t refusals = 0;
  for (size_t allocation = 0;; allocation++) {
    (void)fflush(NULL);
    pid_t child = fork();
    if (child == 0) exit(BASE + discover_without(allocation));
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    int outcome = WEXITSTATUS(status) - BASE;
    assert_in_range(outcome, FOUND, NONE_FAILED);
    if (outcome == NONE_FAILED) break;
    refusals += outcome == REFUSED;
  }
  assert_true(refusals > 10);
}

enum { WORDS = 4 };

typedef struct program {
  whr_image *image;
  whr_kernel *add;
  whr_context *contexts[2];
  whr_queue *queues[2]; // out of order, and in order
  whr_event *events[2];
  whr_buffer *buffer;
  whr_event *recorded;
  whr_graph_exec *execs[2];
  uint32_t replayed, copied, read[2], mapped[WORDS];
} program;

static const char *double_it(void *word) {
  *(uint32_t *)word *= 2;
  return NULL;
}

static whr_status set_up(program *p) {
  WHR_TRY(whr_image_create(
      &(whr_image_desc){sizeof(whr_image_desc), test_basic, test_basic_size, 0}, &p->image));
  WHR_TRY(whr_image_get_kernel(p->image, "add", &p->add));
  for (size_t i = 0; i < 2; i++) {
    whr_device *device = device_at(i);
    WHR_TRY(whr_context_create(&(whr_context_desc){sizeof(whr_context_desc), 1, &device},
                               &p->contexts[i]));
    whr_queue_desc desc = {sizeof desc, NULL, i ? 0 : WHR_QUEUE_OUT_OF_ORDER | WHR_QUEUE_PROFILING};
    WHR_TRY(whr_queue_create(p->contexts[i], &desc, &p->queues[i]));
  }
  return whr_context_pin_kernel(p->contexts[1], NULL, p->add);
}

static whr_status use_pointers(program *p) {
  whr_queue *queue = p->queues[0];
  uint32_t *memory;
  WHR_TRY(whr_memory_alloc(p->contexts[0], NULL, WHR_MEMORY_DEVICE, 1 << 10, 0, (void **)&memory));
  WHR_TRY(whr_queue_fill(queue, memory, "\x14\0\0\0\0", 6, 100, 0, NULL, &p->events[0]));
  WHR_TRY(launch_add(queue, p->add, memory, 1, p->events[0], NULL));
  WHR_TRY(whr_context_evict_all(p->contexts[0], NULL));
  WHR_TRY(whr_queue_barrier(queue, 0, NULL, NULL));
  WHR_TRY(whr_queue_copy(queue, &p->copied, memory, 4, 0, NULL, &p->events[1]));
  WHR_TRY(whr_memory_free(p->contexts[0], memory));
  whr_host_task task = {sizeof task, double_it, NULL, &p->copied};
  return whr_queue_host_task(p->queues[1], &task, 1, &p->events[1], NULL);
}

static whr_status use_buffer(program *p) {
  whr_buffer_desc desc = {sizeof desc, sizeof p->mapped, 0, p->mapped, WHR_BUFFER_COPY_DATA};
  WHR_TRY(whr_buffer_create(&desc, &p->buffer));
  for (size_t i = 0; i < 2; i++) {
    char *base;
    WHR_TRY(whr_buffer_get_address(p->buffer, p->queues[i], (void **)&base));
    whr_access accesses[] = {{p->buffer, 0, desc.size, WHR_ACCESS_READ, false},
                             {p->buffer, 4 * (i + 1), 8, WHR_ACCESS_WRITE, false}};
    whr_step step = {WHR_STEP_LAUNCH,
                     {LAUNCH(p->add, RANGE_1D(2, 1), whr_arg_pointer(base + accesses[1].offset),
                             VALUE(int, 1 + (int)i), VALUE(int, 0))}};
    whr_submission submission = {sizeof submission, 1, &step, 2, accesses, .dep_count = 0};
    WHR_TRY(whr_queue_submit(p->queues[i], &submission, NULL));
  }
  WHR_TRY(whr_buffer_read(p->buffer, 4, sizeof p->read, p->read));
  void *address;
  whr_mapping *mapping;
  WHR_TRY(whr_buffer_map(&(whr_access){p->buffer, 0, desc.size, WHR_ACCESS_READ, true}, &address,
                         &mapping));
  memcpy(p->mapped, address, desc.size);
  whr_buffer_unmap(mapping);
  return WHR_OK;
}

// Once directly and once as a graph within: a launch with scratch memory and a buffer, a copy to
// the host, and a host task.
static whr_status record_graph(program *p, whr_graph *graph, uint32_t *scratch) {
  whr_queue *queue = p->queues[0];
  whr_access access = {p->buffer, 0, 4, WHR_ACCESS_READ, false};
  whr_host_task task = {sizeof task, double_it, NULL, &p->replayed};
  whr_step steps[] = {
      {WHR_STEP_FILL, {.fill = {scratch, &(uint32_t){1}, 4, 1}}},
      {WHR_STEP_LAUNCH,
       {LAUNCH(p->add, ONE_ITEM, whr_arg_pointer(scratch), VALUE(int, 2), VALUE(int, 0))}}};
  whr_submission submission = {sizeof submission, 2, steps, 1, &access, .scratch_count = 1,
                               (void **)&scratch};
  WHR_TRY(whr_graph_begin_recording(graph, queue));
  WHR_TRY(whr_queue_submit(queue, &submission, &p->recorded));
  WHR_TRY(whr_queue_copy(queue, &p->replayed, scratch, 4, 1, &p->recorded, NULL));
  WHR_TRY(whr_queue_barrier(queue, 0, NULL, NULL));
  WHR_TRY(whr_queue_host_task(queue, &task, 0, NULL, NULL));
  WHR_TRY(whr_graph_finalize(graph, NULL, &p->execs[0]));
  WHR_TRY(whr_queue_replay(queue, p->execs[0], 0, NULL, NULL));
  return whr_graph_finalize(graph, NULL, &p->execs[1]);
}

static whr_status use_graph(program *p) {
  uint32_t *scratch;
  whr_graph *graph;
  WHR_TRY(whr_memory_alloc(p->contexts[0], NULL, WHR_MEMORY_DEVICE, 4, 0, (void **)&scratch));
  WHR_TRY(whr_graph_create(p->contexts[0], NULL, &graph));
  whr_status status = record_graph(p, graph, scratch);
  whr_graph_release(graph);
  return status == WHR_OK ? whr_queue_replay(p->queues[0], p->execs[1], 0, NULL, NULL) : status;
}

static whr_status run_program(program *p) {
  whr_status status = set_up(p);
  if (status == WHR_OK) status = use_pointers(p);
  if (status == WHR_OK) status = use_buffer(p);
  if (status == WHR_OK) status = use_graph(p);
  whr_event_release(p->recorded);
  whr_buffer_release(p->buffer);
  for (size_t i = 0; i < 2; i++) {
    whr_status waited = p->queues[i] ? whr_queue_wait(p->queues[i]) : WHR_OK;
    if (status == WHR_OK) status = waited;
    whr_graph_exec_release(p->execs[i]);
    whr_event_release(p->events[i]);
    whr_queue_release(p->queues[i]);
    whr_context_release(p->contexts[i]);
  }
  whr_kernel_release(p->add);
  whr_image_release(p->image);
  return status;
}

// With `lasting`, every later allocation fails too, so that no second try hides the failure.
static void fail_each_allocation(bool lasting) {
  mock = mock_open();
  device_at(1); // discovers
  size_t refusals = 0;
  for (size_t allocation = 0, any_failed = true; any_failed; allocation++) {
    program p = {0};
    fail_allocations(allocation, lasting ? SIZE_MAX : allocation + 1);
    whr_status status = run_program(&p);
    any_failed = stop_failing();
    assert_int_equal(mock->live(MOCK_TYPE_COUNT) + mock->violations(), 0);
    if (any_failed && status == WHR_ERROR_OUT_OF_HOST_MEMORY) {
      refusals++;
      continue;
    }
    OK(status);
    assert_int_equal(p.copied, 42);
    assert_int_equal(p.replayed, 6);
    assert_memory_equal(p.read, p.mapped + 1, sizeof p.read);
    assert_memory_equal(p.mapped, ((uint32_t[]){0, 1, 3, 2}), sizeof p.mapped);
  }
  assert_true(refusals > 50);
}

DEFINE_TEST(each_allocation_of_a_program_can_fail) { fail_each_allocation(false); }
DEFINE_TEST(memory_can_run_out_for_good_at_each_allocation) { fail_each_allocation(true); }

typedef struct linking {
  void *data[3];
  size_t sizes[3];
  whr_image *images[3];
  whr_bundle *bundles[4];
  whr_kernel *kernels[3];
} linking;

static whr_status link_and_specialize(linking *l, whr_context *context) {
  for (size_t i = 0; i < 3; i++)
    WHR_TRY(whr_image_create(&(whr_image_desc){sizeof(whr_image_desc), l->data[i], l->sizes[i], 0},
                             &l->images[i]));
  whr_bundle_desc desc = {sizeof desc, .image_count = 3, .images = l->images};
  WHR_TRY(whr_bundle_create(context, &desc, &l->bundles[0]));
  whr_constant constant = {sizeof constant, TEST_PART_SPEC_NAME, .data = &(int){1}, .size = 4};
  WHR_TRY(whr_bundle_set_constant(l->bundles[0], &constant));
  whr_build_desc build = {sizeof build, .option_count = 1, .options = (const char *[]){"-w"}};
  WHR_TRY(whr_bundle_compile(l->bundles[0], &build, &l->bundles[1]));
  WHR_TRY(whr_bundle_join(2, (whr_bundle *[]){l->bundles[1], l->bundles[1]}, &l->bundles[2]));
  WHR_TRY(whr_bundle_link(1, &l->bundles[2], NULL, &l->bundles[3]));
  WHR_TRY(whr_image_get_kernel(l->images[0], "k", &l->kernels[0]));
  WHR_TRY(whr_bundle_get_kernel_of(l->bundles[3], l->kernels[0], &l->kernels[1]));
  WHR_TRY(whr_kernel_specialize(l->kernels[0], 1, &constant, &l->kernels[2]));
  WHR_TRY(whr_context_warm_kernel(context, NULL, l->kernels[1]));
  return whr_context_warm_kernel(context, NULL, l->kernels[2]);
}

DEFINE_TEST(each_allocation_of_a_link_can_fail) {
  static const test_part parts[] = {
      {"k", NULL, "f", .specialized = true}, {"k", "f", .value = 1}, {"other", "f", .value = 1}};
  linking clean = {0};
  for (size_t i = 0; i < 3; i++)
    clean.data[i] = test_part_image(&parts[i], WHR_FORMAT_SPIRV | WHR_FORMAT_PTX, &clean.sizes[i]);
  size_t refusals = 0;
  for (size_t allocation = 0, any_failed = true; any_failed; allocation++) {
    linking l = clean;
    fail_allocations(allocation, SIZE_MAX);
    whr_status status = link_and_specialize(&l, here.context);
    for (size_t i = 0; i < 4; i++) whr_bundle_release(l.bundles[i]);
    for (size_t i = 0; i < 3; i++) whr_kernel_release(l.kernels[i]);
    for (size_t i = 0; i < 3; i++) whr_image_release(l.images[i]);
    any_failed = stop_failing();
    assert_int_equal(mock->live(MOCK_PROGRAM), 0);
    refusals += status != WHR_OK;
    if (!any_failed || status != WHR_ERROR_OUT_OF_HOST_MEMORY) OK(status);
  }
  assert_true(refusals > 100);
  for (size_t i = 0; i < 3; i++) free(clean.data[i]);
}

static void submit_every_warm_kind(const station *loose, whr_kernel *add, whr_buffer *buffer,
                                   whr_event **last) {
  whr_event *event;
  OK(launch_add(here.queue, add, here.slots, 1, NULL, &event));
  whr_event_release(event);
  OK(launch_add(loose->queue, add, loose->slots, 1, *last, &event));
  whr_event_release(*last);
  *last = event;

  void *address;
  OK(whr_buffer_get_address(buffer, loose->queue, &address));
  whr_step step = {WHR_STEP_LAUNCH,
                   {LAUNCH(add, ONE_ITEM, whr_arg_pointer(address), VALUE(int, 0), VALUE(int, 0))}};
  for (whr_access_mode mode = WHR_ACCESS_READ; mode <= WHR_ACCESS_OVERWRITE; mode++) {
    whr_access access = {buffer, 0, 4, mode, false};
    whr_submission submission = {sizeof submission, 1, &step, 1, &access, .dep_count = 0};
    OK(whr_queue_submit(loose->queue, &submission, &event));
    whr_event_release(event);
  }
  for (size_t size = 100; size < 1 << 20; size *= 30)
    OK(whr_memory_free(here.context, new_memory(&here, WHR_MEMORY_DEVICE, size)));
}

DEFINE_TEST(warm_operations_allocate_nothing) {
  station loose = kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER);
  whr_kernel *add = kept_basic("add");
  whr_buffer *buffer;
  whr_event *last = NULL;
  OK(whr_buffer_create(&(whr_buffer_desc){sizeof(whr_buffer_desc), .size = 4}, &buffer));
  for (int i = 0; i < 1000; i++) {
    if (i == 500) fail_allocations(0, 0);
    submit_every_warm_kind(&loose, add, buffer, &last);
    if (i % 50 != 49) continue;
    OK(whr_queue_wait(loose.queue));
    OK(whr_queue_wait(here.queue));
  }
  assert_int_equal(allocations, 0);
  assert_int_equal(read_slot(&loose, 0), 1000);
  whr_event_release(last);
  whr_buffer_release(buffer);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_allocation_of_discovery_can_fail),
      cmocka_unit_test(each_allocation_of_a_program_can_fail),
      cmocka_unit_test(memory_can_run_out_for_good_at_each_allocation),
      TEST(each_allocation_of_a_link_can_fail),
      TEST(warm_operations_allocate_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
