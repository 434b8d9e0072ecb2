// Command lists and command queues.
#ifndef ZT_LIST_H
#define ZT_LIST_H

#include "engine.h"

typedef struct zt_list {
  zt_object object;
  zt_device *device;
  const zt_queue_group *group;
  bool immediate, in_order, closed;
  zt_timeline timeline; // Of an immediate list.
  zt_work *recorded;    // Of a regular list.
} zt_list;

/// The events that every append may name.
typedef struct zt_sync {
  ze_event_handle_t signal;
  uint32_t wait_count;
  const ze_event_handle_t *waits;
} zt_sync;

zt_work *zt_work_create(zt_operation operation);
/// Takes `work`, and records or submits it if `described`, the result of filling it in, is success.
ze_result_t zt_list_append(zt_list *list, zt_work *work, ze_result_t described, zt_sync sync);
ze_result_t zt_list_check_event(const zt_list *list, ze_event_handle_t handle);
/// Notes that `work` touches `size` bytes at `pointer`, which `list` must be able to reach.
ze_result_t zt_list_use_memory(const zt_list *list, zt_work *work, const void *pointer, size_t size,
                               unsigned access);
enum { ZT_WRITES = 1, ZT_PAGEABLE_TOO = 2 };

zt_list_synchronize_fn zt_list_synchronize;

#endif
