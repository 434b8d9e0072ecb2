#include "shape.h"

#include <string.h>

// Level Zero has no partial groups, and counts them in 32 bits.
static bool suits(const lz_shape *shape, const size_t global[3], int d, size_t local) {
  return local != 0 && local <= shape->device->max_local_size[d] && global[d] % local == 0 &&
         global[d] / local <= shape->device->max_group_count[d];
}

static bool suits_all(const lz_shape *shape, const size_t global[3], const uint32_t local[3]) {
  for (int d = 0; d < 3; d++)
    if (!suits(shape, global, d, local[d])) return false;
  return (uint64_t)local[0] * local[1] * local[2] <= shape->max_group_size;
}

static bool ask_driver(const lz_shape *shape, ze_kernel_handle_t kernel, const size_t global[3],
                       uint32_t local[3]) {
  if ((global[0] | global[1] | global[2]) > UINT32_MAX) return false;
  return LZ_CALL(zeKernelSuggestGroupSize, kernel, (uint32_t)global[0], (uint32_t)global[1],
                 (uint32_t)global[2], &local[0], &local[1], &local[2]) == ZE_RESULT_SUCCESS &&
         suits_all(shape, global, local);
}

// Finds the smallest group with which the counts fit, then grows it, dimension 0 first.
static bool search(const lz_shape *shape, const size_t global[3], uint32_t local[3]) {
  for (int d = 0; d < 3; d++)
    for (local[d] = 1; !suits(shape, global, d, local[d]); local[d]++)
      if (local[d] >= shape->max_group_size) return false;
  if (!suits_all(shape, global, local)) return false;
  for (int d = 0; d < 3; d++) {
    size_t size = shape->max_group_size / local[(d + 1) % 3] / local[(d + 2) % 3];
    while (!suits(shape, global, d, size)) size--;
    local[d] = (uint32_t)size;
  }
  return true;
}

static whr_status choose(lz_shape *shape, ze_kernel_handle_t kernel, const size_t global[3],
                         uint32_t local[3]) {
  for (int i = 0; i < LZ_CHOICES; i++) {
    const lz_choice *choice = &shape->choices[i];
    if (memcmp(choice->global, global, sizeof choice->global) != 0) continue;
    memcpy(local, choice->local, sizeof choice->local);
    return WHR_OK;
  }
  if (!ask_driver(shape, kernel, global, local) && !search(shape, global, local)) {
    const size_t *most = shape->device->max_group_count;
    return lz_host->fail(WHR_ERROR_INVALID_RANGE,
                         "no group of up to %zu work-items divides the range %zu x %zu x %zu into "
                         "at most %zu x %zu x %zu groups. Round the range up, or split the launch",
                         shape->max_group_size, global[0], global[1], global[2], most[0], most[1],
                         most[2]);
  }
  lz_choice *choice = &shape->choices[shape->next_choice++ % LZ_CHOICES];
  memcpy(choice->global, global, sizeof choice->global);
  memcpy(choice->local, local, sizeof choice->local);
  return WHR_OK;
}

static whr_status count_groups(lz_shape *shape, const size_t global[3], const uint32_t local[3]) {
  uint32_t counts[3];
  for (int d = 0; d < 3; d++) {
    if (!suits(shape, global, d, local[d]))
      return lz_host->fail(WHR_ERROR_INVALID_RANGE,
                           "dimension %d has %zu work-items in groups of %u, and the device takes "
                           "at most %zu whole groups of at most %zu",
                           d, global[d], local[d], shape->device->max_group_count[d],
                           shape->device->max_local_size[d]);
    counts[d] = (uint32_t)(global[d] / local[d]);
  }
  shape->counts = (ze_group_count_t){counts[0], counts[1], counts[2]};
  return WHR_OK;
}

whr_status lz_shape_set(lz_shape *shape, ze_kernel_handle_t kernel, const whr_range *range) {
  size_t global[3] = {1, 1, 1};
  uint32_t local[3] = {1, 1, 1}, offset[3] = {0, 0, 0};
  for (uint32_t d = 0; d < range->dimensions; d++) {
    global[d] = range->global[d];
    local[d] = (uint32_t)range->local[d];
    offset[d] = (uint32_t)range->offset[d];
  }
  shape->range.dimensions = 0;
  whr_status status = WHR_OK;
  if (range->local[0] == 0 && shape->required[0] != 0)
    memcpy(local, shape->required, sizeof local);
  else if (range->local[0] == 0)
    status = choose(shape, kernel, global, local);
  if (status == WHR_OK) status = count_groups(shape, global, local);
  if (status != WHR_OK) return status;

  if (memcmp(local, shape->local, sizeof local) != 0) {
    // A driver may keep a part of a size that it refuses.
    shape->local[0] = 0;
    status = LZ_CHECK(zeKernelSetGroupSize, kernel, local[0], local[1], local[2]);
    if (status != WHR_OK) return status;
    memcpy(shape->local, local, sizeof local);
  }
  if (memcmp(offset, shape->offset, sizeof offset) != 0) {
    status = LZ_CHECK(zeKernelSetGlobalOffsetExp, kernel, offset[0], offset[1], offset[2]);
    if (status != WHR_OK) return status;
    memcpy(shape->offset, offset, sizeof offset);
  }
  shape->range = *range;
  return WHR_OK;
}
