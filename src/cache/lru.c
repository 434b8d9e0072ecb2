#include "cache/lru.h"

#include <stdlib.h>
#include <string.h>

// Failed builds are bounded apart from the limits, so that they never push out a working program.
enum { MAX_FAILURES = 64 };

void whr_lru_init(whr_lru *lru, const whr_lru_hooks *hooks, const whr_cache_limits *limits) {
  *lru = (whr_lru){.clock = 1, .hooks = *hooks, .limits = *limits};
}

void whr_lru_release(whr_lru *lru, whr_lru_entry *entry) {
  if (!whr_refs_drop(&entry->refs)) return;
  if (entry->state == WHR_LRU_READY) lru->hooks.destroy(entry->value);
  whr_failure_clear(&entry->failure);
  free(entry);
}

// Moves the cache's reference to `entry` onto the `dropped` list.
static void drop(whr_lru *lru, whr_lru_entry *entry, whr_lru_entry **dropped) {
  HASH_DEL(lru->entries, entry); // NOLINT(clang-analyzer-core.NullDereference): it is in there
  if (entry->state == WHR_LRU_READY) {
    lru->stats.programs--;
    lru->stats.bytes -= entry->cost;
    if (entry->pins) lru->stats.pinned--;
  } else {
    lru->failures--;
  }
  atomic_store(&entry->dropped, true);
  LL_PREPEND2(*dropped, entry, next_dropped);
}

// Destroying a value calls a driver, so it waits until the lock is free.
static void unlock_and_release(whr_lru *lru, whr_lru_entry *dropped) {
  whr_lock_drop(&lru->lock);
  if (!dropped) return;
  lru->hooks.entries_dropped(lru->hooks.owner);
  whr_lru_entry *entry, *next;
  LL_FOREACH_SAFE2 (dropped, entry, next, next_dropped) {
    if (entry->evicted && lru->hooks.evicted) lru->hooks.evicted(entry->value);
    whr_lru_release(lru, entry);
  }
}

static bool is_over_limit(const whr_lru *lru) {
  return lru->stats.programs > lru->limits.max_programs || lru->stats.bytes > lru->limits.max_bytes;
}

static int by_age(const whr_lru_entry *a, const whr_lru_entry *b) {
  return (a->sort_stamp > b->sort_stamp) - (a->sort_stamp < b->sort_stamp);
}

static whr_lru_entry *trim(whr_lru *lru) {
  if (!is_over_limit(lru) && lru->failures <= MAX_FAILURES) return NULL;
  whr_lru_entry *dropped = NULL, *newest = NULL, *entry, *next;
  HASH_ITER (hh, lru->entries, entry, next) {
    // Stamps go on changing, and a sort needs them still.
    entry->sort_stamp = atomic_load_explicit(&entry->stamp, memory_order_relaxed);
    if (entry->state == WHR_LRU_READY && (!newest || by_age(entry, newest) > 0)) newest = entry;
  }
  HASH_SORT(lru->entries, by_age);
  HASH_ITER (hh, lru->entries, entry, next) {
    // The newest stays even if it alone is too large: else each of its launches would build.
    if (entry->state == WHR_LRU_READY && !entry->pins && entry != newest && is_over_limit(lru)) {
      drop(lru, entry, &dropped);
      entry->evicted = true;
      lru->stats.evictions++;
    } else if (entry->state == WHR_LRU_FAILED && lru->failures > MAX_FAILURES) {
      drop(lru, entry, &dropped);
    }
  }
  return dropped;
}

static void pin(whr_lru *lru, whr_lru_entry *entry) {
  if (entry->pins++ == 0) lru->stats.pinned++;
}

// Called with the lock held, and returns with it free. `entry` is in the table.
static void build(whr_lru *lru, whr_lru_entry *entry, const whr_lru_request *request) {
  whr_lock_drop(&lru->lock);
  whr_lru_product product = {0};
  whr_status status = request->build(request->argument, &product);
  whr_lock_take(&lru->lock);

  whr_lru_entry *dropped = NULL;
  lru->stats.builds += product.source == WHR_LRU_BUILT;
  lru->stats.disk_hits += product.source == WHR_LRU_FROM_DISK;
  whr_lru_touch(lru, entry);
  if (status == WHR_OK) {
    entry->state = WHR_LRU_READY;
    entry->value = product.value;
    entry->cost = product.cost;
    lru->stats.programs++;
    lru->stats.bytes += product.cost;
    if (request->pin) pin(lru, entry);
  } else {
    entry->state = WHR_LRU_FAILED;
    whr_failure_keep(&entry->failure, status);
    lru->failures++;
  }
  if (status == WHR_OK || status == WHR_ERROR_BUILD)
    dropped = trim(lru);
  else
    drop(lru, entry, &dropped);
  if (lru->stats.programs > lru->stats.peak_programs)
    lru->stats.peak_programs = lru->stats.programs;
  whr_signal_broadcast(&entry->built);
  unlock_and_release(lru, dropped);
}

static whr_lru_entry *add(whr_lru *lru, const whr_lru_request *request) {
  whr_lru_entry *entry = calloc(1, sizeof *entry + request->key_size);
  if (!entry) return NULL;
  memcpy(entry->key, request->key, request->key_size);
  atomic_init(&entry->refs, 2); // the cache's and the caller's
  HASH_ADD_KEYPTR(hh, lru->entries, entry->key, request->key_size, entry);
  if (entry->hh.tbl) return entry;
  free(entry);
  return NULL;
}

// Gives the key's entry, built or failed, with a reference. NULL if the host is out of memory.
static whr_lru_entry *find_or_build(whr_lru *lru, const whr_lru_request *request) {
  whr_lru_entry *entry;
  whr_lock_take(&lru->lock);
  HASH_FIND(hh, lru->entries, request->key, request->key_size, entry);
  if (!entry) {
    lru->stats.misses++;
    entry = add(lru, request);
    if (entry)
      build(lru, entry, request);
    else
      whr_lock_drop(&lru->lock);
    return entry;
  }

  whr_refs_add(&entry->refs);
  while (entry->state == WHR_LRU_BUILDING) whr_signal_wait(&entry->built, &lru->lock);
  whr_lru_touch(lru, entry);
  bool too_late_to_pin = false;
  if (entry->state == WHR_LRU_READY) {
    lru->stats.hits++;
    too_late_to_pin = request->pin && atomic_load(&entry->dropped);
    if (request->pin && !too_late_to_pin) pin(lru, entry);
  }
  whr_lock_drop(&lru->lock);
  if (!too_late_to_pin) return entry;
  // It was evicted between its build and our waking.
  whr_lru_release(lru, entry);
  return find_or_build(lru, request);
}

whr_status whr_lru_acquire(whr_lru *lru, const whr_lru_request *request,
                           whr_lru_entry **out_entry) {
  *out_entry = NULL;
  whr_lru_entry *entry = find_or_build(lru, request);
  if (!entry) return whr_fail_no_memory();
  whr_status status = whr_failure_raise(&entry->failure);
  if (status == WHR_OK)
    *out_entry = entry;
  else
    whr_lru_release(lru, entry);
  return status;
}

bool whr_lru_unpin(whr_lru *lru, whr_lru_filter filter, const void *argument) {
  whr_lock_take(&lru->lock);
  whr_lru_entry *entry = lru->entries;
  while (entry && !(entry->pins && filter(entry, argument))) entry = entry->hh.next;
  bool found = entry != NULL;
  if (found && --entry->pins == 0) lru->stats.pinned--;
  unlock_and_release(lru, trim(lru));
  return found;
}

static size_t drop_matching(whr_lru *lru, whr_lru_filter filter, const void *argument,
                            bool is_eviction) {
  whr_lru_entry *dropped = NULL, *entry, *next;
  whr_lock_take(&lru->lock);
  size_t before = lru->stats.programs;
  HASH_ITER (hh, lru->entries, entry, next) {
    if (entry->state != WHR_LRU_BUILDING && !(is_eviction && entry->pins) &&
        (!filter || filter(entry, argument))) {
      drop(lru, entry, &dropped);
      entry->evicted = is_eviction && entry->state == WHR_LRU_READY;
    }
  }
  size_t count = before - lru->stats.programs;
  if (is_eviction) lru->stats.evictions += count;
  unlock_and_release(lru, dropped);
  return count;
}

size_t whr_lru_evict(whr_lru *lru, whr_lru_filter filter, const void *argument) {
  return drop_matching(lru, filter, argument, true);
}

void whr_lru_discard(whr_lru *lru, whr_lru_filter filter, const void *argument) {
  drop_matching(lru, filter, argument, false);
}

void whr_lru_set_limits(whr_lru *lru, const whr_cache_limits *limits) {
  whr_lock_take(&lru->lock);
  lru->limits = *limits;
  unlock_and_release(lru, trim(lru));
}

whr_cache_limits whr_lru_get_limits(whr_lru *lru) {
  whr_lock_take(&lru->lock);
  whr_cache_limits limits = lru->limits;
  whr_lock_drop(&lru->lock);
  return limits;
}

whr_cache_stats whr_lru_get_stats(whr_lru *lru) {
  whr_lock_take(&lru->lock);
  whr_cache_stats stats = lru->stats;
  whr_lock_drop(&lru->lock);
  return stats;
}
