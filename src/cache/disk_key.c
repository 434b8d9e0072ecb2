#include "cache/disk_key.h"

#include <string.h>

// As a header only, so that libwherry needs no more libraries.
#define XXH_INLINE_ALL
#include <xxhash.h>

whr_disk_key whr_disk_digest(const void *data, size_t size) {
  XXH128_hash_t hash = XXH3_128bits(size ? data : "", size);
  return (whr_disk_key){hash.high64, hash.low64};
}

whr_disk_key whr_disk_key_of(const char *kind) {
  whr_disk_key key = {0, WHR_DISK_FORMAT};
  whr_disk_key_add_text(&key, kind);
  return key;
}

void whr_disk_key_add(whr_disk_key *key, const void *data, size_t size) {
  const whr_disk_key pair[] = {*key, whr_disk_digest(data, size)};
  *key = whr_disk_digest(pair, sizeof pair);
}

void whr_disk_key_add_text(whr_disk_key *key, const char *text) {
  whr_disk_key_add(key, text, strlen(text));
}

void whr_disk_key_add_number(whr_disk_key *key, uint64_t number) {
  whr_disk_key_add(key, &number, sizeof number);
}
