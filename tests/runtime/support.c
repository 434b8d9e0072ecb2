#include "runtime/support.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_KEPT = 256, MAX_THREADS = 16 };

const mock_control *mock;
station here;
whr_image *basic;

static struct {
  whr_kernel *kernels[MAX_KEPT];
  whr_event *events[MAX_KEPT];
  whr_queue *queues[MAX_KEPT];
  size_t kernel_count, event_count, queue_count;
} keep;

void expect_status(whr_status actual, whr_status expected, const char *const *texts,
                   const char *call, const char *file, int line) {
  while (*texts && strstr(whr_last_error(), *texts)) texts++;
  if (actual == expected && !*texts) return;
  print_error("%s\n  gave %s: %s\n  expected %s %s\n", call, whr_status_name(actual),
              actual ? whr_last_error() : "", whr_status_name(expected), *texts ? *texts : "");
  _fail(file, line);
}

whr_device *device_at(size_t index) {
  whr_device *devices[8];
  size_t count;
  OK(whr_device_list(NULL, COUNT(devices), devices, &count));
  if (index >= count) OK(whr_device_select(NULL, devices)); // for its account of what is missing
  assert_in_range(index, 0, count - 1);
  return devices[index];
}

whr_device_info info_of(whr_device *device) {
  whr_device_info info = {.struct_size = sizeof info};
  OK(whr_device_get_info(device, &info));
  return info;
}

void *new_memory(const station *at, whr_memory_kind kind, size_t size) {
  void *memory;
  OK(whr_memory_alloc(at->context, at->device, kind, size, 0, &memory));
  return memory;
}

static station new_station(whr_context *context, whr_device *device, uint64_t flags) {
  station at = {context, device, NULL, NULL};
  OK(whr_queue_create(context, &(whr_queue_desc){sizeof(whr_queue_desc), device, flags},
                      &at.queue));
  at.slots = new_memory(&at, WHR_MEMORY_DEVICE, SLOTS * sizeof *at.slots);
  OK(whr_queue_fill(at.queue, at.slots, &(uint32_t){0}, sizeof *at.slots, SLOTS, 0, NULL, NULL));
  OK(whr_queue_wait(at.queue));
  return at;
}

station open_station(size_t first, size_t device_count) {
  whr_device *devices[2] = {device_at(first), device_at(first + device_count - 1)};
  whr_context *context;
  OK(whr_context_create(&(whr_context_desc){sizeof(whr_context_desc), device_count, devices},
                        &context));
  return new_station(context, devices[1], 0);
}

void close_station(station *closed) {
  whr_queue_release(closed->queue);
  whr_context_release(closed->context);
  *closed = (station){0};
}

station kept_station(const station *beside, whr_device *device, uint64_t flags) {
  if (keep.queue_count >= MAX_KEPT) abort();
  station at = new_station(beside->context, device ? device : beside->device, flags);
  keep.queues[keep.queue_count++] = at.queue;
  return at;
}

whr_image *new_image(const void *data, size_t size, const char *name) {
  whr_image *image;
  OK(whr_image_create(&(whr_image_desc){sizeof(whr_image_desc), data, size, name}, &image));
  return image;
}

whr_kernel *new_kernel(whr_image *image, const char *name) {
  whr_kernel *kernel;
  OK(whr_image_get_kernel(image, name, &kernel));
  return kernel;
}

whr_kernel *new_stamped(unsigned stamp, bool other, const char *name) {
  char image_name[32];
  (void)snprintf(image_name, sizeof image_name, "stamp %u", stamp);
  size_t size;
  void *data = test_stamped(stamp, other, &size);
  whr_image *image = new_image(data, size, image_name);
  free(data);
  whr_kernel *kernel = new_kernel(image, name);
  whr_image_release(image);
  return kernel;
}

whr_kernel *kept(whr_kernel *kernel) {
  if (keep.kernel_count >= MAX_KEPT) abort();
  return keep.kernels[keep.kernel_count++] = kernel;
}

whr_kernel *kept_basic(const char *name) { return kept(new_kernel(basic, name)); }
whr_kernel *kept_stamp(unsigned stamp) { return kept(new_stamped(stamp, false, "stamp")); }

whr_event **kept_event(void) {
  if (keep.event_count >= MAX_KEPT) abort();
  return &keep.events[keep.event_count++];
}

int open_fixture(void **state) {
  (void)state;
  mock = mock_open();
  if (mock) mock->reset();
  here = open_station(0, 1);
  basic = new_image(test_basic, test_basic_size, "basic");
  return 0;
}

int close_fixture(void **state) {
  (void)state;
  size_t violations = mock ? mock->violations() : 0;
  if (mock) mock->reset(); // a failed test may have left the device held
  while (keep.event_count) whr_event_release(keep.events[--keep.event_count]);
  while (keep.queue_count) whr_queue_release(keep.queues[--keep.queue_count]);
  while (keep.kernel_count) whr_kernel_release(keep.kernels[--keep.kernel_count]);
  memset(&keep, 0, sizeof keep);
  whr_image_release(basic);
  close_station(&here);
  assert_int_equal(violations, 0);
  if (mock) expect_mock_empty();
  return 0;
}

void expect_mock_empty(void) {
  // Only a leak lasts through all of these.
  for (int naps = 0; naps < 200000 && mock->live(MOCK_TYPE_COUNT); naps++) usleep(100);
  assert_int_equal(mock->violations(), 0);
  assert_int_equal(mock->live(MOCK_TYPE_COUNT), 0);
}

whr_status launch_stamp(const station *at, whr_kernel *kernel, uint32_t slot) {
  return whr_queue_launch(
      at->queue, LAUNCH(kernel, ONE_ITEM, whr_arg_pointer(at->slots), VALUE(uint32_t, slot)), 0,
      NULL, NULL);
}

whr_status launch_add(whr_queue *queue, whr_kernel *add, uint32_t *slot, int amount, whr_event *dep,
                      whr_event **out_event) {
  return whr_queue_launch(
      queue, LAUNCH(add, ONE_ITEM, whr_arg_pointer(slot), VALUE(int, amount + 7), VALUE(int, 7)),
      dep != NULL, &dep, out_event);
}

void read_memory(const station *at, void *host, const void *memory, size_t size) {
  OK(whr_queue_barrier(at->queue, 0, NULL, NULL));
  OK(whr_queue_copy(at->queue, host, memory, size, 0, NULL, NULL));
  OK(whr_queue_wait(at->queue));
}

uint32_t read_slot(const station *at, uint32_t slot) {
  uint32_t value = UINT32_MAX;
  read_memory(at, &value, at->slots + slot, sizeof value);
  return value;
}

bool has_finished(whr_event *event) {
  // The mock runs nothing until it is asked twice.
  bool finished = false;
  for (int i = 0; i < 3; i++) OK(whr_event_query(event, &finished));
  return finished;
}

whr_cache_stats cache_of(const station *at) {
  whr_cache_stats stats = {.struct_size = sizeof stats};
  OK(whr_context_get_cache_stats(at->context, &stats));
  return stats;
}

whr_memory_stats pool_of(const station *at) {
  whr_memory_stats stats = {.struct_size = sizeof stats};
  OK(whr_memory_get_stats(at->context, &stats));
  return stats;
}

void limit_cache(const station *at, size_t max_programs, size_t max_bytes) {
  whr_cache_limits limits = {sizeof limits, max_programs, max_bytes};
  OK(whr_context_set_cache_limits(at->context, &limits));
}

// The sanitizers replace `malloc`, and then only they know.
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

size_t heap_in_use(void) {
  if (__sanitizer_get_current_allocated_bytes) return __sanitizer_get_current_allocated_bytes();
  struct mallinfo2 info = mallinfo2();
  return info.uordblks + info.hblkhd;
}

typedef struct runner {
  pthread_t thread;
  pthread_barrier_t *start;
  whr_status (*body)(size_t index);
  size_t index;
  whr_status status;
} runner;

static void *run(void *argument) {
  runner *self = argument;
  pthread_barrier_wait(self->start);
  self->status = self->body(self->index);
  if (self->status) (void)fprintf(stderr, "thread %zu: %s\n", self->index, whr_last_error());
  return NULL;
}

void run_threads(size_t count, whr_status (*body)(size_t index), void (*meanwhile)(void)) {
  static runner runners[MAX_THREADS];
  static pthread_barrier_t start;
  assert_in_range(count, 1, MAX_THREADS);
  pthread_barrier_init(&start, NULL, (unsigned)count);
  for (size_t i = 0; i < count; i++) {
    runners[i] = (runner){.start = &start, .body = body, .index = i};
    assert_int_equal(pthread_create(&runners[i].thread, NULL, run, &runners[i]), 0);
  }
  if (meanwhile) meanwhile();
  for (size_t i = 0; i < count; i++) pthread_join(runners[i].thread, NULL);
  pthread_barrier_destroy(&start);
  for (size_t i = 0; i < count; i++) assert_int_equal(runners[i].status, WHR_OK);
}
