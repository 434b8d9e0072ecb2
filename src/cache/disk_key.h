// Keys of the disk cache: a 128-bit digest of a sequence of fields.
#ifndef WHR_CACHE_DISK_KEY_H
#define WHR_CACHE_DISK_KEY_H

#include <stddef.h>
#include <stdint.h>

/// Of the entries' layout. It is part of every key, so versions share a folder without a clash.
enum { WHR_DISK_FORMAT = 1 };

typedef struct whr_disk_key {
  uint64_t high, low;
} whr_disk_key;

/// Begins a key. `kind` keeps one user's keys apart from another's.
whr_disk_key whr_disk_key_of(const char *kind);

/// Each call adds one field: ("ab", "c") and ("a", "bc") give different keys.
void whr_disk_key_add(whr_disk_key *key, const void *data, size_t size);
void whr_disk_key_add_text(whr_disk_key *key, const char *text);
void whr_disk_key_add_number(whr_disk_key *key, uint64_t number);

/// Adds `member` to a set, which begins as zeros and does not depend on the order of its members.
static inline void whr_disk_key_join(whr_disk_key *set, whr_disk_key member) {
  set->high += member.high;
  set->low += member.low;
}

/// The plain XXH3 digest of 128 bits.
whr_disk_key whr_disk_digest(const void *data, size_t size);

#endif
