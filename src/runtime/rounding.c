// Group sizes for kernels that do not mind which they get.
#include "runtime/check.h"
#include "runtime/queue.h"

// The greatest power of two that is at most `number`; 1 for 0.
static size_t floor_power(size_t number) { return (size_t)1 << (63 - __builtin_clzl(number | 1)); }

static size_t lesser(size_t a, size_t b) { return a < b ? a : b; }

// Powers of two only: some drivers compile a kernel again for each group size.
static size_t group_size(const whr_device_info *device, size_t items) {
  bool is_cpu = device->type == WHR_DEVICE_CPU;
  // A CPU runs a group as one loop, so larger is better. Every GPU takes 256 of any kernel.
  size_t most = is_cpu ? 1024 : 256, least = is_cpu ? 1 : 64;
  size_t two_each = items / 2 / (device->compute_units ? device->compute_units : 1);
  size_t size = two_each | least;
  // Larger still, while that leaves enough groups to balance the cores.
  if (size > most) size = is_cpu ? lesser(8 * most, size / 8 | most) : most;
  return floor_power(lesser(size, device->max_group_size));
}

static size_t padding(size_t global, size_t local) { return -global & (local - 1); }

static size_t local_size(size_t global, size_t most, size_t least) {
  size_t local = floor_power(lesser(most, global ? 2 * global - 1 : 1));
  while (local > least && padding(global, local) > global / 8) local /= 2;
  return local;
}

whr_status whr_queue_round_range(whr_queue *queue, whr_range *range) {
  WHR_CHECK_HANDLE(queue, QUEUE);
  WHR_CHECK_POINTER(range);
  WHR_TRY(whr_check_dimensions(range));
  const whr_device_info *device = &queue->device->info;
  size_t items = 1;
  for (uint32_t d = 0; d < range->dimensions; d++)
    if (__builtin_mul_overflow(items, range->global[d], &items) || range->global[d] > SIZE_MAX / 2)
      return whr_fail(WHR_ERROR_INVALID_RANGE, "the range overflows a size_t in dimension %u", d);

  size_t left = group_size(device, items);
  // Dimension 0 is the one that vectorizes and coalesces, which is worth some idle work-items.
  size_t least = device->type == WHR_DEVICE_CPU ? 128 : 16;
  for (uint32_t d = 0; d < range->dimensions; d++) {
    size_t most = lesser(left, device->max_local_size[d]);
    size_t local = local_size(range->global[d], most, least);
    least = 1;
    range->local[d] = local;
    range->global[d] += padding(range->global[d], local);
    left /= local;
  }
  return WHR_OK;
}
