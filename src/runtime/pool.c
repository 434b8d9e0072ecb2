#include "runtime/pool.h"

#include "base/error.h"
#include "base/hash.h"

#include <wherry/plugin.h>

#include <stdlib.h>
#include <string.h>

#define MIN_BLOCK ((size_t)WHR_PLUGIN_ALIGNMENT)
#define PAGE (MIN_BLOCK << WHR_POOL_CLASSES) // 64 KiB, twice the largest class
#define MIN_SLAB ((size_t)4 << 20)
#define MAX_SLAB ((size_t)256 << 20)
#define MAX_PAGED_BLOCK (MAX_SLAB / 4)
#define MAX_SPARE_BYTES ((size_t)256 << 10)

// The size class of a block that has its run to itself.
enum { LARGE = WHR_POOL_CLASSES };

struct whr_run {
  whr_slab *slab;
  size_t first_page, page_count;
  unsigned size_class;
  size_t taken; // blocks live or retired
  whr_block *free_blocks;
  whr_run *prev, *next;
  whr_block blocks[];
};

static size_t pages_for(size_t size) { return (size - 1) / PAGE + 1; }

static bool needs_whole_slab(const whr_block_request *request) {
  return request->heap->whole_slabs || request->span > MAX_PAGED_BLOCK ||
         pages_for(request->span) * PAGE > request->heap->max_slab_size;
}

static bool is_empty(const whr_slab *slab) { return slab->free_pages == slab->page_count; }

static char *run_base(const whr_run *run) { return run->slab->base + run->first_page * PAGE; }

_Static_assert(MAX_SLAB / PAGE <= (size_t)64 * WHR_SLAB_WORDS, "each page has a bit");

static void mark_page(whr_slab *slab, size_t page, whr_run *run) {
  uint64_t *word = &slab->free_bits[page / 64];
  uint64_t bit = (uint64_t)1 << page % 64, word_bit = (uint64_t)1 << page / 64;
  slab->pages[page] = run;
  *word = run ? *word & ~bit : *word | bit;
  slab->free_words = *word ? slab->free_words | word_bit : slab->free_words & ~word_bit;
}

// The first free page from `page` on, or SIZE_MAX.
static size_t next_free(const whr_slab *slab, size_t page) {
  if (page >= slab->page_count) return SIZE_MAX;
  uint64_t near = slab->free_bits[page / 64] >> page % 64;
  if (near) return page + (size_t)__builtin_ctzll(near);
  uint64_t later = slab->free_words >> page / 64 >> 1;
  if (!later) return SIZE_MAX;
  size_t word = page / 64 + 1 + (size_t)__builtin_ctzll(later);
  return 64 * word + (size_t)__builtin_ctzll(slab->free_bits[word]);
}

// First fit, which keeps the later slabs empty so that they can go back to the driver.
static size_t find_pages(const whr_slab *slab, size_t count) {
  if (slab->free_pages < count) return SIZE_MAX;
  for (size_t start = next_free(slab, 0); start <= slab->page_count - count;) {
    size_t end = start + 1;
    while (end < start + count && !slab->pages[end]) end++;
    if (end == start + count) return start;
    start = next_free(slab, end);
  }
  return SIZE_MAX;
}

// The list that holds the slab while it is empty.
static whr_slab **list_of(const whr_slab *slab) {
  return slab->whole ? &slab->heap->idle_wholes : &slab->heap->slabs;
}

static void assign_pages(whr_pool *pool, whr_run *run, bool taken) {
  whr_slab *slab = run->slab;
  if (is_empty(slab)) pool->idle_bytes -= slab->size;
  for (size_t i = 0; i < run->page_count; i++)
    mark_page(slab, run->first_page + i, taken ? run : NULL);
  slab->free_pages += taken ? -run->page_count : run->page_count;
  if (is_empty(slab)) pool->idle_bytes += slab->size;
  if (slab->whole && taken) DL_DELETE(slab->heap->idle_wholes, slab);
  if (slab->whole && !taken) DL_APPEND(slab->heap->idle_wholes, slab);
}

static size_t blocks_in(unsigned size_class) { return (size_t)1 << (LARGE - size_class); }

static size_t record_size(unsigned size_class) {
  return sizeof(whr_run) + blocks_in(size_class) * sizeof(whr_block);
}

// All its blocks are free. NULL if host memory ran out.
static whr_run *take_record(whr_pool *pool, unsigned size_class) {
  whr_run *run = pool->spare_runs[size_class];
  if (run) {
    pool->spare_runs[size_class] = run->next;
    pool->spare_bytes -= record_size(size_class);
    return run;
  }
  run = malloc(record_size(size_class));
  if (!run) return NULL;
  *run = (whr_run){.size_class = size_class};
  for (size_t i = blocks_in(size_class); i--;) {
    run->blocks[i] = (whr_block){.run = run, .next = run->free_blocks};
    run->free_blocks = &run->blocks[i];
  }
  return run;
}

static void give_record(whr_pool *pool, whr_run *run) {
  if (pool->spare_bytes >= MAX_SPARE_BYTES) {
    free(run);
    return;
  }
  LL_PREPEND(pool->spare_runs[run->size_class], run);
  pool->spare_bytes += record_size(run->size_class);
}

// Sets `*out_run` to NULL if no slab has room.
__attribute__((noinline)) static whr_status
make_run(whr_pool *pool, const whr_block_request *request, unsigned size_class, whr_run **out_run) {
  bool whole = needs_whole_slab(request);
  size_t page_count = whole ? 1 : pages_for(request->span), first_page = SIZE_MAX;
  whr_slab *slab;
  *out_run = NULL;
  DL_FOREACH (whole ? request->heap->idle_wholes : request->heap->slabs, slab) {
    // A slab to itself is reused only for a block that wastes little of it.
    if (whole && (slab->size < request->span || slab->size - request->span > slab->size / 4))
      continue;
    first_page = find_pages(slab, page_count);
    if (first_page != SIZE_MAX) break;
  }
  if (!slab) return WHR_OK;

  whr_run *run = take_record(pool, size_class);
  if (!run) return whr_fail_no_memory();
  run->slab = slab;
  run->first_page = first_page;
  run->page_count = page_count;
  assign_pages(pool, run, true);
  if (size_class != LARGE) DL_PREPEND(request->heap->open_runs[size_class], run);
  *out_run = run;
  return WHR_OK;
}

static unsigned class_of(const whr_block_request *request) {
  if (request->span > PAGE / 2 || request->heap->whole_slabs || request->heap->max_slab_size < PAGE)
    return LARGE;
  return (unsigned)(__builtin_clzl(MIN_BLOCK - 1) -
                    __builtin_clzl((request->span - 1) | (MIN_BLOCK - 1)));
}

whr_status whr_pool_take(whr_pool *pool, const whr_block_request *request, whr_block **out_block) {
  unsigned size_class = class_of(request);
  whr_run *run = size_class == LARGE ? NULL : request->heap->open_runs[size_class];
  if (!run) {
    whr_run *made;
    *out_block = NULL;
    WHR_TRY(make_run(pool, request, size_class, &made));
    if (!made) return WHR_OK;
    run = made;
  }

  whr_block *block = run->free_blocks;
  run->free_blocks = block->next;
  run->taken++;
  if (size_class != LARGE && !run->free_blocks)
    DL_DELETE(request->heap->open_runs[size_class], run);
  char *start = run_base(run) + ((size_t)(block - run->blocks) * MIN_BLOCK << size_class);
  block->pointer = start + (-(uintptr_t)start & (request->alignment - 1));
  block->size = request->size;
  pool->stats.allocations++;
  pool->stats.allocated_bytes += block->size;
  *out_block = block;
  return WHR_OK;
}

void whr_pool_retire(whr_pool *pool, whr_block *block) {
  pool->stats.allocations--;
  pool->stats.allocated_bytes -= block->size;
  block->size = 0;
}

void whr_pool_recycle(whr_pool *pool, whr_block *block) {
  whr_run *run = block->run;
  whr_run **open_runs = run->slab->heap->open_runs;
  bool is_shared = run->size_class != LARGE;
  if (is_shared && !run->free_blocks) DL_PREPEND(open_runs[run->size_class], run);
  LL_PREPEND(run->free_blocks, block);
  if (--run->taken) return;
  if (is_shared) DL_DELETE(open_runs[run->size_class], run);
  assign_pages(pool, run, false);
  give_record(pool, run);
}

size_t whr_pool_next_slab_size(const whr_block_request *request, bool generous) {
  if (needs_whole_slab(request)) return request->span;
  size_t least = pages_for(request->span) * PAGE, size = 0;
  if (!generous) return least;
  // Each slab quadruples the heap, so four of them reach the largest size.
  for (const whr_slab *slab = request->heap->slabs; slab; slab = slab->next) size += 3 * slab->size;
  if (size < MIN_SLAB) size = MIN_SLAB;
  if (size > MAX_SLAB) size = MAX_SLAB;
  if (size > request->heap->max_slab_size) size = request->heap->max_slab_size / PAGE * PAGE;
  return size > least ? size : least;
}

// How many slabs start at or below `pointer`.
static size_t count_below(const whr_pool *pool, const void *pointer) {
  size_t low = 0, high = pool->stats.slabs;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if ((uintptr_t)pool->slabs[middle]->base <= (uintptr_t)pointer)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

whr_status whr_pool_add_slab(whr_pool *pool, const whr_block_request *request, void *base,
                             size_t size) {
  if (pool->stats.slabs == pool->slab_capacity) {
    size_t capacity = pool->slab_capacity * 2 + 8;
    whr_slab **grown = realloc(pool->slabs, capacity * sizeof(whr_slab *));
    if (!grown) return whr_fail_no_memory();
    pool->slabs = grown;
    pool->slab_capacity = capacity;
  }
  bool whole = needs_whole_slab(request);
  size_t page_count = whole ? 1 : size / PAGE;
  whr_slab *slab = calloc(1, sizeof *slab + page_count * sizeof(whr_run *));
  if (!slab) return whr_fail_no_memory();
  *slab = (whr_slab){base, size, request->heap, whole, page_count, .free_pages = page_count};
  for (size_t page = 0; page < page_count; page++) mark_page(slab, page, NULL);
  DL_APPEND(*list_of(slab), slab);

  size_t at = count_below(pool, base);
  memmove(pool->slabs + at + 1, pool->slabs + at, (pool->stats.slabs - at) * sizeof(whr_slab *));
  pool->slabs[at] = slab;
  pool->stats.slabs++;
  pool->stats.slab_bytes += size;
  pool->idle_bytes += size;
  return WHR_OK;
}

void whr_pool_shed(whr_pool *pool, size_t keep, whr_slab **shed) {
  // A slab that could never be kept goes first, so that it does not take the small ones with it.
  for (int pass = 0; pass < 2 && pool->idle_bytes > keep; pass++) {
    size_t kept = 0;
    for (size_t i = 0; i < pool->stats.slabs; i++) {
      whr_slab *slab = pool->slabs[i];
      if (pool->idle_bytes <= keep || !is_empty(slab) || (pass == 0 && slab->size <= keep)) {
        pool->slabs[kept++] = slab;
        continue;
      }
      pool->idle_bytes -= slab->size;
      pool->stats.slab_bytes -= slab->size;
      DL_DELETE(*list_of(slab), slab);
      LL_PREPEND(*shed, slab);
    }
    pool->stats.slabs = kept;
  }
}

whr_slab *whr_pool_find_slab(const whr_pool *pool, const void *pointer) {
  size_t below = count_below(pool, pointer);
  whr_slab *slab = below ? pool->slabs[below - 1] : NULL;
  return slab && (uintptr_t)pointer - (uintptr_t)slab->base < slab->size ? slab : NULL;
}

whr_block *whr_slab_find_block(const whr_slab *slab, const void *pointer) {
  const char *byte = pointer;
  whr_run *run = slab->pages[slab->whole ? 0 : (size_t)(byte - slab->base) / PAGE];
  if (!run) return NULL;
  whr_block *block = run->blocks;
  if (run->size_class != LARGE)
    block += (size_t)(byte - run_base(run)) / MIN_BLOCK >> run->size_class;
  return (uintptr_t)byte - (uintptr_t)block->pointer < block->size ? block : NULL;
}

void whr_pool_destroy(whr_pool *pool, void (*release)(void *owner, void *base), void *owner) {
  for (size_t i = 0; i < pool->stats.slabs; i++) {
    whr_slab *slab = pool->slabs[i];
    for (size_t page = 0; page < slab->page_count;) {
      whr_run *run = slab->pages[page];
      page += run ? run->page_count : 1;
      free(run);
    }
    release(owner, slab->base);
    free(slab);
  }
  free(pool->slabs);
  whr_run *run, *next;
  for (unsigned size_class = 0; size_class <= LARGE; size_class++)
    LL_FOREACH_SAFE (pool->spare_runs[size_class], run, next) free(run);
}
