#include "faults/sweep.h"

#include "faults/heap.h"
#include "runtime/support.h"

#include <pthread.h>
#include <unistd.h>

const sweep_kind sweep_kinds[] = {
    {"allocation", FAULT_NONE, 1},
    {"all-allocations", FAULT_NONE, SIZE_MAX},
    {"device-memory", FAULT_DEVICE_MEMORY, 1},
    {"refusal", FAULT_REFUSAL, 1},
    {"outage", FAULT_HOST_MEMORY, 8},
    {"loss", FAULT_LOSS, 1},
};
const size_t sweep_kind_count = COUNT(sweep_kinds);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; // guards the four below
static const sweep_kind *armed;
static size_t to_skip, to_fail;
static const char *first_failed;

// From a real driver's wait, any code but a lack of the host's memory says that the device is
// lost, and a stand-in's would go on working. CUDA's give no such code.
static bool can_give(const char *call, fault planned) {
  static const char *const waits[] = {"clFinish",       "clFlush",       "clWaitForEvents",
                                      "clGetEventInfo", "Synchronize",   "QueryStatus",
                                      "cuEventQuery",   "cuStreamQuery", "cuEventRecord"};
  for (size_t i = 0; i < COUNT(waits); i++)
    if (strstr(call, waits[i])) return planned == FAULT_HOST_MEMORY && strncmp(call, "cu", 2) != 0;
  return true;
}

static const sweep_kind *strike(bool of_driver, const char *call) {
  pthread_mutex_lock(&mutex);
  const sweep_kind *kind = armed;
  if (kind && (of_driver != (kind->of_driver != FAULT_NONE) || !to_fail)) kind = NULL;
  if (kind && of_driver && !can_give(call, kind->of_driver)) kind = NULL;
  if (kind && to_skip) {
    to_skip--;
    kind = NULL;
  }
  if (kind) to_fail--;
  if (kind && !first_failed) first_failed = call;
  pthread_mutex_unlock(&mutex);
  return kind;
}

fault whr_test_fault(const char *call) {
  const sweep_kind *kind = strike(true, call);
  return kind ? kind->of_driver : FAULT_NONE;
}

bool sweep_allocation_fails(const char *call) { return strike(false, call) != NULL; }

// The runtime keeps the events of ended mappings for later ones, as many as there have been at
// once.
static void stock_spare_gates(void) {
  whr_buffer *buffer;
  whr_mapping *mappings[8];
  OK(whr_buffer_create(&(whr_buffer_desc){sizeof(whr_buffer_desc), .size = 1}, &buffer));
  for (size_t i = 0; i < COUNT(mappings); i++)
    OK(whr_buffer_map(&(whr_access){buffer, 0, 0, WHR_ACCESS_READ, true}, &(void *){NULL},
                      &mappings[i]));
  for (size_t i = 0; i < COUNT(mappings); i++) whr_buffer_unmap(mappings[i]);
  whr_buffer_release(buffer);
}

void sweep_prepare(void) {
  mock = mock_open();
  device_at(0);
  stock_spare_gates();
  heap_watch(sweep_allocation_fails);
}

void sweep_arm(const sweep_kind *kind, size_t skip) {
  pthread_mutex_lock(&mutex);
  armed = kind;
  to_skip = skip;
  to_fail = kind->count;
  first_failed = NULL;
  pthread_mutex_unlock(&mutex);
}

const char *sweep_disarm(void) {
  pthread_mutex_lock(&mutex);
  armed = NULL;
  const char *call = first_failed;
  pthread_mutex_unlock(&mutex);
  return call;
}

void sweep_expect_blocks(size_t blocks) {
  // Only a leak lasts through all of these.
  for (int naps = 0; naps < 200000 && heap_ours().blocks > blocks; naps++) usleep(100);
  assert_in_range(heap_ours().blocks, 0, blocks);
}

// Too early a count is too high, which can only hide a leak of a block or two in one run.
size_t sweep_settled_blocks(void) {
  usleep(2000);
  return heap_ours().blocks;
}
