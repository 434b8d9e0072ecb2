#include "clock.h"

#include <time.h>

#define NS_PER_SECOND UINT64_C(1000000000)

// How far ahead of an event's stamps a reading may be: drivers estimate it from the host's clock.
#define MAX_SKEW_NS UINT64_C(10000000)

static uint64_t mask_of(uint32_t bits) {
  return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

static uint64_t scale(uint64_t value, uint64_t times, uint64_t over) {
  return value / over * times + value % over * times / over;
}

static uint64_t to_ns(const lz_clock *clock, uint64_t ticks) {
  return scale(ticks, clock->span_ns, clock->span_ticks);
}

static uint64_t to_ticks(const lz_clock *clock, uint64_t ns) {
  return scale(ns, clock->span_ticks, clock->span_ns);
}

bool lz_clock_init(lz_clock *clock, ze_device_handle_t device,
                   const ze_device_properties_t *properties) {
  bool in_hertz = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
  uint64_t global_mask = mask_of(properties->timestampValidBits);
  *clock = (lz_clock){.device = device,
                      .span_ns = in_hertz ? NS_PER_SECOND : properties->timerResolution,
                      .span_ticks = in_hertz ? properties->timerResolution : 1,
                      .global_mask = global_mask,
                      .kernel_mask = mask_of(properties->kernelTimestampValidBits) & global_mask,
                      .lock = PTHREAD_MUTEX_INITIALIZER};
  return properties->timerResolution != 0 && clock->kernel_mask != 0;
}

// The counter tells the time within one turn; the host's clock tells how many turns have passed.
static uint64_t unwrap(const lz_clock *clock, uint64_t counter, uint64_t host_ns) {
  uint64_t mask = clock->global_mask;
  if (!clock->started || mask == UINT64_MAX) return counter & mask;
  uint64_t expected = clock->ticks + to_ticks(clock, host_ns - clock->host_ns);
  uint64_t ahead = (counter - expected) & mask;
  uint64_t behind = (expected - counter) & mask;
  return ahead <= behind || behind > expected ? expected + ahead : expected - behind;
}

whr_status lz_clock_read(lz_clock *clock, uint64_t *out_ticks) {
  uint64_t unused = 0, counter = 0;
  struct timespec now;
  pthread_mutex_lock(&clock->lock);
  whr_status status = LZ_CHECK(zeDeviceGetGlobalTimestamps, clock->device, &unused, &counter);
  if (status == WHR_OK) {
    // The driver's host stamp has no stated unit.
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t host_ns = (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
    uint64_t ticks = unwrap(clock, counter, host_ns);
    // After a suspend the counter may seem to have gone back. Time goes on to its next turn.
    if (ticks < clock->ticks && to_ns(clock, clock->ticks - ticks) > MAX_SKEW_NS)
      ticks = clock->ticks + ((counter - clock->ticks) & clock->global_mask);
    clock->started = true;
    clock->ticks = *out_ticks = ticks;
    clock->host_ns = host_ns;
  }
  pthread_mutex_unlock(&clock->lock);
  return status;
}

whr_plugin_times lz_clock_times(const lz_clock *clock, uint64_t submit, uint64_t start,
                                uint64_t end) {
  uint64_t mask = clock->kernel_mask;
  uint64_t duration = (end - start) & mask;
  // A start just before the reading is skew, and not a wait of almost a whole turn.
  uint64_t early = (submit - start) & mask;
  if (early <= lz_min(to_ticks(clock, MAX_SKEW_NS), mask / 64)) {
    submit -= lz_min(early, submit);
    start = submit;
  } else {
    start = submit + ((start - submit) & mask);
  }
  return (whr_plugin_times){.submit = to_ns(clock, submit),
                            .start = to_ns(clock, start),
                            .end = to_ns(clock, start + duration)};
}
