// Allocating, freeing and asking about memory.
#include "runtime/memory.h"

#include "base/log.h"
#include "base/names.h"
#include "runtime/context.h"
#include "runtime/device_ranges.h"

#include <inttypes.h>
#include <stdlib.h>

// Freed blocks are reclaimed many at a time, which keeps a free cheap.
#define RECLAIM_AT_BYTES ((size_t)16 << 20)
enum { RECLAIM_AT_BLOCKS = 256 };

static uint64_t feature_for(whr_memory_kind kind) {
  return kind == WHR_MEMORY_DEVICE ? WHR_FEATURE_DEVICE_MEMORY
         : kind == WHR_MEMORY_HOST ? WHR_FEATURE_HOST_MEMORY
                                   : WHR_FEATURE_SHARED_MEMORY;
}

void whr_memory_init(whr_context *context) {
  whr_heap *host = &context->memory.host_heap;
  *host = (whr_heap){.kind = WHR_MEMORY_HOST, .max_slab_size = SIZE_MAX};
  for (size_t i = 0; i < context->device_count; i++) {
    size_t most = context->devices[i]->info.max_allocation_size;
    if (most < host->max_slab_size) host->max_slab_size = most;
  }
}

static whr_device_heaps *find_heaps(const whr_memory *memory, const whr_device *device) {
  whr_device_heaps *heaps = memory->device_heaps;
  while (heaps && heaps->device.device != device) heaps = heaps->next;
  return heaps;
}

// NULL if host memory ran out.
static whr_device_heaps *add_heaps(whr_memory *memory, whr_device *device) {
  whr_lock_take(&memory->lock);
  whr_device_heaps *heaps = find_heaps(memory, device);
  bool is_new = !heaps;
  if (is_new) heaps = calloc(1, sizeof *heaps);
  if (is_new && heaps) {
    size_t most = device->info.max_allocation_size;
    bool moves_whole = device->desc.flags & WHR_PLUGIN_DEVICE_MOVES_WHOLE_ALLOCATIONS;
    heaps->device = (whr_heap){.kind = WHR_MEMORY_DEVICE, device, most};
    heaps->shared = (whr_heap){.kind = WHR_MEMORY_SHARED, device, most, moves_whole};
    heaps->next = memory->device_heaps;
    memory->device_heaps = heaps;
  }
  whr_lock_drop(&memory->lock);
  return heaps;
}

static void free_base(void *owner, void *base) {
  whr_context *context = owner;
  whr_device_ranges_remove(base);
  context->plugin->memory_free(context->handle, base);
}

void whr_memory_free_slabs(whr_context *context, whr_slab *slabs) {
  whr_slab *slab, *next;
  LL_FOREACH_SAFE (slabs, slab, next) {
    free_base(context, slab->base);
    free(slab);
  }
}

void whr_memory_destroy(whr_context *context) {
  whr_memory *memory = &context->memory;
  whr_memory_free_slabs(context, memory->open.slabs);
  whr_memory_free_slabs(context, memory->sealed.slabs);
  whr_pool_destroy(&memory->pool, free_base, context);
  whr_device_heaps *heaps, *next;
  LL_FOREACH_SAFE (memory->device_heaps, heaps, next) free(heaps);
}

static whr_status check_offered(const whr_device *device, whr_memory_kind kind) {
  if (device->info.features & feature_for(kind)) return WHR_OK;
  return whr_fail(WHR_ERROR_UNSUPPORTED,
                  WHR_DEVICE_FORMAT " has no %s memory: use device memory and copies",
                  WHR_DEVICE_ARGS(device), whr_memory_kind_name(kind));
}

static whr_status choose_heap(whr_context *context, whr_device *device, whr_memory_kind kind,
                              whr_heap **out_heap) {
  if (kind < WHR_MEMORY_DEVICE || kind > WHR_MEMORY_SHARED)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "%d is no kind of memory to allocate", (int)kind);
  // A device that has heaps has been checked before.
  whr_device_heaps *heaps = find_heaps(&context->memory, device);
  if (!heaps && (device || kind != WHR_MEMORY_HOST))
    WHR_TRY(whr_context_resolve_device(context, &device));
  if (kind == WHR_MEMORY_HOST) {
    for (size_t i = 0; i < context->device_count; i++)
      WHR_TRY(check_offered(context->devices[i], kind));
    *out_heap = &context->memory.host_heap;
    return WHR_OK;
  }
  WHR_TRY(check_offered(device, kind));
  if (!heaps) heaps = add_heaps(&context->memory, device);
  if (!heaps) return whr_fail_no_memory();
  *out_heap = kind == WHR_MEMORY_SHARED ? &heaps->shared : &heaps->device;
  return WHR_OK;
}

// Needs the lock. Sets `*out_pointer` to NULL if no slab has room.
static whr_status take_locked(whr_memory *memory, const whr_block_request *request,
                              void **out_pointer) {
  whr_block *block;
  WHR_TRY(whr_pool_take(&memory->pool, request, &block));
  *out_pointer = block ? block->pointer : NULL;
  return WHR_OK;
}

static whr_status take(whr_memory *memory, const whr_block_request *request, void **out_pointer) {
  whr_lock_take(&memory->lock);
  whr_status status = take_locked(memory, request, out_pointer);
  whr_lock_drop(&memory->lock);
  return status;
}

static void note_slab_size(whr_context *context, size_t size) {
  for (size_t i = 0; i < context->device_count; i++) {
    uint64_t large = context->devices[i]->desc.large_allocation_size;
    if (large && size > large)
      atomic_fetch_or(&context->build_flags, WHR_PLUGIN_BUILD_LARGE_ALLOCATIONS);
  }
}

static whr_status grow(whr_context *context, const whr_block_request *request, bool generous,
                       void **out_pointer) {
  whr_memory *memory = &context->memory;
  const whr_heap *heap = request->heap;
  whr_lock_take(&memory->lock);
  size_t size = whr_pool_next_slab_size(request, generous);
  whr_lock_drop(&memory->lock);

  void *base = NULL;
  whr_plugin_device *device = heap->device ? heap->device->desc.handle : NULL;
  WHR_CALL(context, memory_alloc, context->handle, device, heap->kind, size, &base);
  whr_log(WHR_LOG_DEBUG, "new slab of %zu bytes of %s memory", size,
          whr_memory_kind_name(heap->kind));
  note_slab_size(context, size);

  whr_status status = heap->kind == WHR_MEMORY_DEVICE ? whr_device_ranges_add(base, size) : WHR_OK;
  // One hold of the lock, so that no other thread takes the slab first.
  whr_lock_take(&memory->lock);
  if (status == WHR_OK) status = whr_pool_add_slab(&memory->pool, request, base, size);
  bool added = status == WHR_OK;
  if (added) {
    whr_context_advance_epoch(context);
    status = take_locked(memory, request, out_pointer);
  }
  whr_lock_drop(&memory->lock);
  if (!added) free_base(context, base);
  return status;
}

// A program that frees memory in use and never waits would else run ahead until nothing is left.
static bool is_far_ahead(whr_context *context) {
  whr_memory *memory = &context->memory;
  whr_lock_take(&memory->lock);
  size_t retired = memory->open.block_bytes + memory->sealed.block_bytes;
  whr_lock_drop(&memory->lock);
  return retired > context->devices[0]->info.global_memory_size / 4;
}

__attribute__((noinline)) static whr_status find_room(whr_context *context,
                                                      const whr_block_request *request,
                                                      bool generous, void **out_pointer) {
  if (atomic_load(&context->memory.any_retired)) {
    if (is_far_ahead(context)) whr_context_finish(context);
    whr_memory_tend(context);
    WHR_TRY(take(&context->memory, request, out_pointer));
  }
  return *out_pointer ? WHR_OK : grow(context, request, generous, out_pointer);
}

static inline whr_status allocate(whr_context *context, const whr_block_request *request,
                                  bool generous, void **out_pointer) {
  WHR_TRY(whr_context_check_alive(context));
  WHR_TRY(take(&context->memory, request, out_pointer));
  return *out_pointer ? WHR_OK : find_room(context, request, generous, out_pointer);
}

whr_status whr_memory_alloc(whr_context *context, whr_device *device, whr_memory_kind kind,
                            size_t size, size_t alignment, void **out_pointer) {
  WHR_CLEAR_OUT(out_pointer);
  WHR_CHECK_HANDLE(context, CONTEXT);
  if (alignment & (alignment - 1))
    return whr_fail(WHR_ERROR_INVALID_VALUE, "the alignment %zu is no power of two", alignment);
  if (alignment < WHR_PLUGIN_ALIGNMENT) alignment = WHR_PLUGIN_ALIGNMENT;
  whr_block_request request = {.size = size, .alignment = alignment};
  WHR_TRY(choose_heap(context, device, kind, &request.heap));
  if (!size) return WHR_OK;

  whr_status status;
  if (__builtin_add_overflow(size, alignment - WHR_PLUGIN_ALIGNMENT, &request.span) ||
      request.span > request.heap->max_slab_size) {
    status = whr_fail(WHR_ERROR_OUT_OF_DEVICE_MEMORY, "the driver allows %zu in one allocation",
                      request.heap->max_slab_size);
  } else {
    status = allocate(context, &request, true, out_pointer);
    if (whr_context_made_room(context, status))
      status = allocate(context, &request, false, out_pointer);
  }
  if (status == WHR_OK) return status;
  return whr_fail_in(status, "cannot allocate %zu bytes of %s memory, aligned to %zu", size,
                     whr_memory_kind_name(kind), alignment);
}

whr_status whr_memory_free(whr_context *context, void *pointer) {
  WHR_CHECK_TAG(context, CONTEXT);
  if (!pointer || whr_forked) return WHR_OK;
  whr_memory *memory = &context->memory;
  whr_lock_take(&memory->lock);
  whr_slab *slab = whr_pool_find_slab(&memory->pool, pointer);
  whr_block *block = slab ? whr_slab_find_block(slab, pointer) : NULL;
  if (!block || block->pointer != pointer) {
    whr_lock_drop(&memory->lock);
    return whr_fail(WHR_ERROR_INVALID_POINTER, "cannot free %p: %s", pointer,
                    block ? "it is inside an allocation, not its start"
                          : "it was freed already, or not allocated from this context");
  }
  memory->open.block_bytes += block->size;
  bool reclaim = ++memory->open.block_count % RECLAIM_AT_BLOCKS == 0 ||
                 memory->open.block_bytes >= RECLAIM_AT_BYTES;
  whr_pool_retire(&memory->pool, block);
  LL_PREPEND(memory->open.blocks, block);
  atomic_store_explicit(&memory->any_retired, true, memory_order_relaxed);
  whr_lock_drop(&memory->lock);
  if (reclaim) whr_memory_tend(context);
  return WHR_OK;
}

// False if `pointer` is in none of the context's slabs.
static bool describe(whr_context *context, const void *pointer, whr_memory_info *out_info) {
  whr_memory *memory = &context->memory;
  *out_info = (whr_memory_info){0};
  whr_lock_take(&memory->lock);
  const whr_slab *slab = whr_pool_find_slab(&memory->pool, pointer);
  const whr_block *block = slab ? whr_slab_find_block(slab, pointer) : NULL;
  if (block)
    *out_info = (whr_memory_info){
        .kind = slab->heap->kind, slab->heap->device, block->pointer, block->size};
  whr_lock_drop(&memory->lock);
  return slab != NULL;
}

whr_status whr_memory_get_info(whr_context *context, const void *pointer,
                               whr_memory_info *out_info) {
  WHR_CHECK_HANDLE(context, CONTEXT);
  whr_memory_info info;
  describe(context, pointer, &info);
  return whr_write_struct(out_info, info);
}

whr_status whr_memory_locate(whr_context *context, const void *pointer, size_t size,
                             whr_place *out_place) {
  const whr_status bad = WHR_ERROR_INVALID_POINTER;
  if (!pointer) return whr_fail(bad, "it is NULL");
  if (size > UINTPTR_MAX - (uintptr_t)pointer)
    return whr_fail(bad, "%zu bytes at %p pass the end of the address space", size, pointer);
  whr_memory_info info;
  if (describe(context, pointer, &info)) {
    if (!info.base) return whr_fail(bad, "%p has been freed, or is past its allocation", pointer);
    size_t offset = (size_t)((const char *)pointer - (char *)info.base);
    if (size > info.size - offset)
      return whr_fail(bad, "%zu bytes at offset %zu pass the end of an allocation of %zu", size,
                      offset, info.size);
  } else if (whr_device_ranges_hold(pointer)) {
    return whr_fail(bad, "%p is device memory of another context", pointer);
  }
  *out_place = (whr_place){info.kind, info.device};
  return WHR_OK;
}

whr_status whr_memory_trim(whr_context *context) {
  WHR_CHECK_HANDLE(context, CONTEXT);
  whr_memory_reclaim(context, 0);
  return WHR_OK;
}

whr_status whr_memory_get_stats(whr_context *context, whr_memory_stats *out_stats) {
  WHR_CHECK_HANDLE(context, CONTEXT);
  whr_memory *memory = &context->memory;
  whr_lock_take(&memory->lock);
  whr_memory_stats stats = memory->pool.stats;
  const whr_slab *leaving[] = {memory->open.slabs, memory->sealed.slabs};
  for (size_t i = 0; i < 2; i++)
    for (const whr_slab *slab = leaving[i]; slab; slab = slab->next) {
      stats.slabs++;
      stats.slab_bytes += slab->size;
    }
  whr_lock_drop(&memory->lock);
  return whr_write_struct(out_stats, stats);
}
