// Event pools, events and fences.
#ifndef ZT_EVENT_H
#define ZT_EVENT_H

#include "engine.h"

typedef struct zt_pool {
  zt_object object;
  uint32_t count;
  bool *taken; // By index.
  unsigned devices;
  bool host_visible, timestamps, counter_based;
} zt_pool;

/// A fence is one of these too, without a pool.
typedef struct zt_event {
  zt_object object;
  zt_pool *pool;
  uint32_t index;
  bool host_scope;
  zt_signal *signal; // Its latest use, in the order of submission.
} zt_event;

bool zt_event_counter_based(const zt_event *event);
ze_result_t zt_event_check_pooled_state(const zt_event *event);
/// Begins a new use, and returns the reference to the old one.
zt_signal *zt_event_renew(zt_event *event);

#endif
