// The driver, its two devices, their clock, and contexts.
#ifndef ZT_DEVICE_H
#define ZT_DEVICE_H

#include "core.h"

enum {
  ZT_MAX_GROUP_SIZE = 512,
  ZT_MAX_SUBGROUP_SIZE = 32,
  ZT_MAX_FILL_PATTERN = 128,
  ZT_QUEUE_GROUPS = 2,
  ZT_SUB_DEVICES = 2,
};
#define ZT_MAX_ALLOCATION (4ULL << 30)

typedef struct zt_device {
  zt_object object;
  unsigned index; // A sub-device has its root's, and shares its memory.
  struct zt_device *parent, *children[ZT_SUB_DEVICES];
  uint64_t allocated;
  size_t lost_contexts; // The device counts as lost until these are destroyed.
} zt_device;

typedef struct zt_context {
  zt_object object;
  unsigned devices;              // A bit for each device index.
  zt_device *lost;               // Where the context was lost, if it was.
  struct zt_timeline *timelines; // Of its queues and immediate lists.
} zt_context;

typedef struct zt_queue_group {
  bool computes;
  size_t max_fill_pattern;
  uint32_t queues;
} zt_queue_group;

/// `ordinal` is below ZT_QUEUE_GROUPS.
const zt_queue_group *zt_device_queue_group(const zt_device *device, uint32_t ordinal);
/// Turns a list of device handles into bits; an empty list means `all`, which bounds it.
ze_result_t zt_device_set(uint32_t count, const ze_device_handle_t *handles, unsigned all,
                          unsigned *out_set);
/// The device clock, cut to the valid bits of a global or a kernel timestamp.
uint64_t zt_global_timestamp(void);
uint64_t zt_kernel_timestamp(void);

ze_result_t zt_context_status(const zt_context *context);
/// Whether something may be made in `context` for `device`, which may be NULL.
ze_result_t zt_context_admits(const zt_context *context, const zt_device *device);

zt_init_drivers_fn zt_init_drivers;

#endif
