// A queue's own copy of the slabs that its device can reach.
#include "runtime/context.h"

#include <stdlib.h>

static whr_status reserve(whr_slab_view *view, size_t count) {
  if (count <= view->capacity) return WHR_OK;
  whr_slab_view_free(view);
  view->bases = calloc(2 * count, sizeof *view->bases);
  view->sizes = calloc(2 * count, sizeof *view->sizes);
  if (!view->bases || !view->sizes) return whr_fail_no_memory();
  view->capacity = 2 * count;
  return WHR_OK;
}

whr_status whr_slab_view_update(whr_slab_view *view, whr_context *context,
                                const whr_device *device) {
  if (view->epoch == whr_context_epoch(context)) return WHR_OK;
  const whr_pool *pool = &context->memory.pool;
  whr_lock_take(&context->memory.lock);
  whr_status status = reserve(view, pool->stats.slabs);
  if (status == WHR_OK) {
    view->epoch = whr_context_epoch(context);
    view->count = 0;
    for (size_t i = 0; i < pool->stats.slabs; i++) {
      const whr_slab *slab = pool->slabs[i];
      if (!whr_device_reaches(device, slab->heap->device)) continue;
      view->bases[view->count] = slab->base;
      view->sizes[view->count++] = slab->size;
    }
  }
  whr_lock_drop(&context->memory.lock);
  return status;
}

size_t whr_slab_view_find(const whr_slab_view *view, const void *pointer) {
  if (!view->count) return 0;
  size_t low = 0;
  for (size_t left = view->count; left > 1; left -= left / 2)
    if ((uintptr_t)view->bases[low + left / 2] <= (uintptr_t)pointer) low += left / 2;
  return (uintptr_t)pointer - (uintptr_t)view->bases[low] <= view->sizes[low] ? low : view->count;
}

void whr_slab_view_free(whr_slab_view *view) {
  free(view->bases);
  free(view->sizes);
  *view = (whr_slab_view){0};
}
