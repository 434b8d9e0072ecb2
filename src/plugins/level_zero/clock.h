// Turns a device's wrapping tick counters into nanoseconds that do not wrap.
#ifndef WHERRY_LEVEL_ZERO_CLOCK_H
#define WHERRY_LEVEL_ZERO_CLOCK_H

#include "loader.h"

#include <pthread.h>

typedef struct lz_clock {
  ze_device_handle_t device;
  uint64_t span_ns, span_ticks; // so many nanoseconds pass in so many ticks
  uint64_t global_mask;         // the valid bits of the device's counter
  uint64_t kernel_mask;         // and those that events' stamps share with it

  pthread_mutex_t lock; // guards the latest reading, below
  bool started;
  uint64_t ticks;   // with the wraps counted in
  uint64_t host_ns; // when it was taken
} lz_clock;

/// `properties` is as the driver filled it. False if the device has no usable clock.
bool lz_clock_init(lz_clock *clock, ze_device_handle_t device,
                   const ze_device_properties_t *properties);

whr_status lz_clock_read(lz_clock *clock, uint64_t *out_ticks);

/// Places an event's stamps after `submit`, the reading taken before its command was appended.
whr_plugin_times lz_clock_times(const lz_clock *clock, uint64_t submit, uint64_t start,
                                uint64_t end);

#endif
