// The parts of Level Zero after API 1.4, which the oldest supported headers lack. The names are
// our own so that they do not clash with newer headers.
#ifndef ZT_NEWER_API_H
#define ZT_NEWER_API_H

#include <level_zero/ze_api.h>

enum {
  ZT_QUEUE_FLAG_IN_ORDER = 1 << 1,
  ZT_LIST_FLAG_IN_ORDER = 1 << 3,
  ZT_DRIVER_TYPE_GPU = 1 << 0,
  ZT_STYPE_KERNEL_MAX_GROUP_SIZE_PROPERTIES = 0x00010013,
  ZT_STYPE_COUNTER_BASED_POOL_DESC = 0x00020014,
  ZT_STYPE_INIT_DRIVER_TYPE_DESC = 0x00020021,
};

/// The layout of both descriptors.
typedef struct zt_flags_desc {
  uint32_t stype;
  const void *pNext;
  uint32_t flags;
} zt_flags_desc;

typedef struct zt_group_limit_properties {
  uint32_t stype;
  void *pNext;
  uint32_t maxGroupSize;
} zt_group_limit_properties;

typedef ze_result_t zt_init_drivers_fn(uint32_t *count, ze_driver_handle_t *drivers,
                                       zt_flags_desc *desc);
typedef ze_result_t zt_list_synchronize_fn(ze_command_list_handle_t list, uint64_t timeout);

#endif
