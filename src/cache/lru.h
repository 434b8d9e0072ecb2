// A bounded cache of values that are dear to build. It knows keys, costs and callbacks only.
//
// The order of use is kept as stamps and not as a list, so that the holder of an entry can record a
// use without the lock. Only an eviction, which follows a build, pays to sort them.
#ifndef WHR_CACHE_LRU_H
#define WHR_CACHE_LRU_H

#include "base/hash.h"
#include "base/lock.h"
#include "base/refs.h"

#include <wherry/cache.h>

typedef enum whr_lru_state { WHR_LRU_BUILDING, WHR_LRU_READY, WHR_LRU_FAILED } whr_lru_state;

typedef struct whr_lru_entry {
  _Atomic uint64_t stamp; ///< the clock at its last use
  atomic_bool dropped;    ///< it has left the cache, and holders should let go
  whr_refs refs;
  void *value; ///< fixed once built

  // Guarded by the cache's lock.
  whr_lru_state state;
  bool evicted;
  whr_failure failure;
  whr_signal built;
  size_t cost;
  size_t pins;
  uint64_t sort_stamp;
  UT_hash_handle hh;
  struct whr_lru_entry *next_dropped;

  uint64_t key[];
} whr_lru_entry;

/// All are called without the cache's lock.
typedef struct whr_lru_hooks {
  void (*destroy)(void *value);
  void (*evicted)(const void *value); ///< may be NULL
  void (*entries_dropped)(void *owner);
  void *owner;
} whr_lru_hooks;

typedef struct whr_lru {
  _Alignas(WHR_CACHE_LINE) _Atomic uint64_t clock;
  whr_lru_hooks hooks;

  _Alignas(WHR_CACHE_LINE) whr_lock lock; // guards all below
  whr_lru_entry *entries;
  size_t failures; ///< entries that remember a failed build
  whr_cache_limits limits;
  whr_cache_stats stats;
} whr_lru;

typedef enum whr_lru_source { WHR_LRU_BUILT, WHR_LRU_FROM_DISK, WHR_LRU_KEPT } whr_lru_source;

typedef struct whr_lru_product {
  void *value;
  size_t cost;
  whr_lru_source source; ///< for the statistics; a kept value is one that its user still had
} whr_lru_product;

typedef struct whr_lru_request {
  const void *key;
  size_t key_size;
  bool pin;
  /// Runs without the lock, once a key however many threads ask. `WHR_ERROR_BUILD` is remembered;
  /// other failures are tried again.
  whr_status (*build)(void *argument, whr_lru_product *out_product);
  void *argument;
} whr_lru_request;

/// Called under the lock, for an entry that is ready or has failed.
typedef bool (*whr_lru_filter)(const whr_lru_entry *entry, const void *argument);

void whr_lru_init(whr_lru *lru, const whr_lru_hooks *hooks, const whr_cache_limits *limits);

/// Finds or builds an entry, which the caller releases.
whr_status whr_lru_acquire(whr_lru *lru, const whr_lru_request *request, whr_lru_entry **out_entry);
void whr_lru_release(whr_lru *lru, whr_lru_entry *entry);

/// Records a use. Using the most recent entry again writes nothing, so threads that share one hot
/// entry share no written line.
static inline void whr_lru_touch(whr_lru *lru, whr_lru_entry *entry) {
  if (atomic_load_explicit(&entry->stamp, memory_order_relaxed) !=
      atomic_load_explicit(&lru->clock, memory_order_relaxed))
    atomic_store_explicit(&entry->stamp,
                          atomic_fetch_add_explicit(&lru->clock, 1, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

/// Takes one pin off an entry that `filter` accepts. False if none has a pin.
bool whr_lru_unpin(whr_lru *lru, whr_lru_filter filter, const void *argument);

/// Drops the unpinned entries that `filter` accepts (all, if it is NULL), and gives how many had a
/// value.
size_t whr_lru_evict(whr_lru *lru, whr_lru_filter filter, const void *argument);

/// The same for keys that nobody can ask for again: pins do not hold, and it is no eviction. With
/// no filter and no build under way, the cache is left owning nothing.
void whr_lru_discard(whr_lru *lru, whr_lru_filter filter, const void *argument);

void whr_lru_set_limits(whr_lru *lru, const whr_cache_limits *limits);
whr_cache_limits whr_lru_get_limits(whr_lru *lru);

/// Its `hits` leave out the uses recorded by `whr_lru_touch`.
whr_cache_stats whr_lru_get_stats(whr_lru *lru);

#endif
