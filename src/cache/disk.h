// The disk cache: bytes by key, shared by the user's processes. docs/disk-cache.md has the format.
//
// Every fault is a miss or an entry not written, with a line in the log, so nothing here fails.
// The settings are applied inside: with the cache off, every lookup misses.
#ifndef WHR_CACHE_DISK_H
#define WHR_CACHE_DISK_H

#include "cache/disk_key.h"

#include <stdbool.h>

/// The right to build one key, for which other threads and processes wait.
typedef struct whr_disk_claim whr_disk_claim;

/// False if the settings turn the cache off or leave it no folder: then a key is not worth making.
bool whr_disk_is_on(void);

/// Gives the entry's bytes for the caller to `free`, with a NUL after them; NULL on a miss.
void *whr_disk_get(const whr_disk_key *key, size_t *out_size);

/// The same, but on a miss it first waits, for a bounded time, for whoever is building that key.
/// After a miss the caller builds, puts, and passes `*out_claim`, which may be NULL, to
/// `whr_disk_unclaim`, even if the build failed. After a hit it is NULL.
void *whr_disk_get_or_claim(const whr_disk_key *key, size_t *out_size, whr_disk_claim **out_claim);

/// From any thread. Accepts NULL, and leaves the thread's error message alone.
void whr_disk_unclaim(whr_disk_claim *claim);

/// Writes or replaces an entry, and evicts others if need be. `label` tells a person what it is.
void whr_disk_put(const whr_disk_key *key, const char *label, const void *data, size_t size);

/// For an entry that is sound, yet of no use to the caller.
void whr_disk_remove(const whr_disk_key *key);

#endif
