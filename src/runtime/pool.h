// The bookkeeping of a context's memory. It calls no driver, takes no lock and never touches the
// memory that it hands out.
//
// A slab is one allocation from the driver. Some drivers pay for every slab on every launch, so all
// sizes share a few large ones, cut into pages. A run of pages is one block, or many small ones of
// one size. A very large block has a slab to itself.
#ifndef WHR_RUNTIME_POOL_H
#define WHR_RUNTIME_POOL_H

#include <wherry/memory.h>

enum { WHR_POOL_CLASSES = 9, WHR_SLAB_WORDS = 64 };

typedef struct whr_run whr_run;
typedef struct whr_heap whr_heap;

typedef struct whr_block {
  char *pointer; ///< as the user has it
  size_t size;   ///< as the user asked; 0 unless the block is live
  whr_run *run;
  struct whr_block *next; ///< on a free list, or on the caller's list once retired
} whr_block;

typedef struct whr_slab {
  char *base;
  size_t size;
  whr_heap *heap;
  bool whole; ///< it is one page of its own size
  size_t page_count, free_pages;
  uint64_t free_words;                ///< a bit for each of `free_bits` that is not zero
  uint64_t free_bits[WHR_SLAB_WORDS]; ///< a bit for each free page
  struct whr_slab *prev, *next;
  whr_run *pages[]; ///< NULL where free
} whr_slab;

/// The memory of one kind and device.
struct whr_heap {
  whr_memory_kind kind;
  whr_device *device;                   ///< NULL for host memory
  size_t max_slab_size;                 ///< the driver's limit
  bool whole_slabs;                     ///< every block needs a slab to itself
  whr_slab *slabs;                      ///< those of many pages
  whr_slab *idle_wholes;                ///< the others, while they are empty
  whr_run *open_runs[WHR_POOL_CLASSES]; ///< those with a free block
};

typedef struct whr_pool {
  whr_slab **slabs; ///< of all heaps, by address
  size_t slab_capacity;
  size_t idle_bytes; ///< in slabs with no block
  whr_memory_stats stats;
  whr_run *spare_runs[WHR_POOL_CLASSES + 1]; ///< records without pages; the last are of one block
  size_t spare_bytes;
} whr_pool;

typedef struct whr_block_request {
  whr_heap *heap;
  size_t size, alignment;
  size_t span; ///< `size` with room to align
} whr_block_request;

/// Sets `*out_block` to NULL if no slab has room.
whr_status whr_pool_take(whr_pool *pool, const whr_block_request *request, whr_block **out_block);

/// The size of the slab to add for a request: with room for later ones, or else the least.
size_t whr_pool_next_slab_size(const whr_block_request *request, bool generous);

/// Adds memory of a size that `whr_pool_next_slab_size` gave for `request`.
whr_status whr_pool_add_slab(whr_pool *pool, const whr_block_request *request, void *base,
                             size_t size);

/// Ends a block's life, but keeps its memory out of use until it is recycled.
void whr_pool_retire(whr_pool *pool, whr_block *block);
void whr_pool_recycle(whr_pool *pool, whr_block *block);

/// Takes empty slabs out of the pool until at most `keep` idle bytes stay, and prepends them to
/// `*shed`. The caller frees each and its memory.
void whr_pool_shed(whr_pool *pool, size_t keep, whr_slab **shed);

whr_slab *whr_pool_find_slab(const whr_pool *pool, const void *pointer);

/// The live block that holds `pointer`, a byte of `slab`; or NULL.
whr_block *whr_slab_find_block(const whr_slab *slab, const void *pointer);

/// Frees all bookkeeping, after passing each slab's base to `release`.
void whr_pool_destroy(whr_pool *pool, void (*release)(void *owner, void *base), void *owner);

#endif
