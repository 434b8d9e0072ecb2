// The shape of a kernel's launches: group size, group counts and offset.
#ifndef WHERRY_LEVEL_ZERO_SHAPE_H
#define WHERRY_LEVEL_ZERO_SHAPE_H

#include "device.h"

enum { LZ_CHOICES = 4 };

/// A group size that was chosen for a global size.
typedef struct lz_choice {
  size_t global[3];
  uint32_t local[3];
} lz_choice;

// No lock: the runtime makes one call at a time for a kernel.
typedef struct lz_shape {
  whr_range range;         // what the rest was set for; `dimensions` is 0 if nothing
  ze_group_count_t counts; // for that range
  uint32_t local[3];       // as set on the driver's kernel, where both stay until they are changed
  uint32_t offset[3];
  uint32_t required[3]; // by the kernel, or zeros
  size_t max_group_size;
  const whr_device_info *device;
  lz_choice choices[LZ_CHOICES];
  unsigned next_choice;
} lz_shape;

static inline bool lz_shape_fits(const lz_shape *shape, const whr_range *range) {
  const whr_range *set = &shape->range;
#define SAME(d)                                                                                    \
  (set->global[d] == range->global[d] && set->local[d] == range->local[d] &&                       \
   set->offset[d] == range->offset[d])
  uint32_t dimensions = range->dimensions;
  return set->dimensions == dimensions && SAME(0) &&
         (dimensions == 1 || (SAME(1) && (dimensions == 2 || SAME(2))));
#undef SAME
}

/// Makes `kernel` ready for `range`, telling the driver only what has changed.
whr_status lz_shape_set(lz_shape *shape, ze_kernel_handle_t kernel, const whr_range *range);

#endif
