#include "runtime/device_ranges.h"

#include "base/lock.h"

#include <stdlib.h>
#include <string.h>

typedef struct range {
  uintptr_t base;
  size_t size;
} range;

static whr_lock lock; // guards these three
static range *ranges; // ascending
static size_t count, capacity;

// How many begin at or below `pointer`.
static size_t count_below(const void *pointer) {
  size_t low = 0;
  for (size_t high = count; low < high;) {
    size_t middle = (low + high) / 2;
    if (ranges[middle].base <= (uintptr_t)pointer)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static whr_status insert(const void *base, size_t size) {
  if (count == capacity) {
    range *grown = reallocarray(ranges, 2 * capacity + 8, sizeof *grown);
    if (!grown) return whr_fail_no_memory();
    ranges = grown;
    capacity = 2 * capacity + 8;
  }
  size_t at = count_below(base);
  memmove(ranges + at + 1, ranges + at, (count++ - at) * sizeof *ranges);
  ranges[at] = (range){(uintptr_t)base, size};
  return WHR_OK;
}

whr_status whr_device_ranges_add(const void *base, size_t size) {
  whr_lock_take(&lock);
  whr_status status = insert(base, size);
  whr_lock_drop(&lock);
  return status;
}

void whr_device_ranges_remove(const void *base) {
  whr_lock_take(&lock);
  size_t after = count_below(base);
  if (after && ranges[after - 1].base == (uintptr_t)base)
    memmove(ranges + after - 1, ranges + after, (count-- - after) * sizeof *ranges);
  if (!count) {
    free(ranges);
    ranges = NULL;
    capacity = 0;
  }
  whr_lock_drop(&lock);
}

bool whr_device_ranges_hold(const void *pointer) {
  whr_lock_take(&lock);
  size_t after = count_below(pointer);
  bool holds = after && (uintptr_t)pointer - ranges[after - 1].base < ranges[after - 1].size;
  whr_lock_drop(&lock);
  return holds;
}
