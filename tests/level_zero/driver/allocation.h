// Unified shared memory. Every allocation is a lazily committed mapping of its own.
#ifndef ZT_ALLOCATION_H
#define ZT_ALLOCATION_H

#include "device.h"

typedef struct zt_allocation {
  zt_object object;
  ze_memory_type_t type;
  zt_device *device; // NULL for host memory, and for shared memory without a home.
  char *base, *mapping;
  size_t size, mapping_size;
  unsigned times_hidden;
  struct zt_allocation **list, *prev, *next; // Among the hidden, the revealed, or neither.
} zt_allocation;

/// The allocation that `pointer` points into or just past, or NULL.
zt_allocation *zt_allocation_find(const void *pointer);
/// Whether `device` may touch `size` bytes at `pointer`, which lies in `allocation`.
ze_result_t zt_allocation_check(const zt_allocation *allocation, const zt_context *context,
                                const zt_device *device, const void *pointer, size_t size);

/// Device memory is mapped only while commands run, so that the host faults on it.
void zt_reveal_device_memory(void);
void zt_hide_device_memory(void);

#endif
