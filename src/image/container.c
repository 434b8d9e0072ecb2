#include "image/container.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

const char *const whr_key_names[WHR_KEY_COUNT] = {
    "wherry.checksum",  "triple",           "arch",
    "wherry.format",    "wherry.unit",      "wherry.options",
    "wherry.following", "wherry.constants", "wherry.aspects",
    "wherry.titles"};

typedef struct walker {
  whr_budget *budget;
  whr_entry_visitor visit;
  void *user;
  size_t entry_count;
  bool expects_more; ///< the latest entry was not the last that its writer wrote

  const unsigned char *blob;
  size_t blob_size;
  uint32_t version;
} walker;

whr_checksum whr_entry_checksum(const whr_entry *entry) {
  uint64_t hash = XXH3_64bits_withSeed(entry->code, entry->size, entry->kind);
  for (size_t key = WHR_KEY_CHECKSUM + 1; key < WHR_KEY_COUNT; key++)
    if (key < WHR_KEY_CONSTANTS || entry->values[key].size)
      hash = XXH3_64bits_withSeed(entry->values[key].data, entry->values[key].size, hash);
  whr_checksum checksum;
  (void)snprintf(checksum.digits, sizeof checksum.digits, "%016" PRIx64, hash);
  return checksum;
}

static whr_status read_terminated(const walker *walk, uint64_t offset, whr_entry_text *out_text) {
  if (offset >= walk->blob_size) return whr_fail_image("a string lies outside its blob");
  const char *text = (const char *)walk->blob + offset;
  size_t size = strnlen(text, walk->blob_size - offset);
  if (size == walk->blob_size - offset) return whr_fail_image("a string has no end");
  *out_text = (whr_entry_text){text, size};
  return whr_budget_spend(walk->budget, size + 1);
}

static whr_status read_value(const walker *walk, const unsigned char *string,
                             whr_entry_text *out_text) {
  uint64_t offset = whr_load(string + 8, 8);
  if (walk->version == 1) return read_terminated(walk, offset, out_text);
  uint64_t size = whr_load(string + 16, 8);
  if (!whr_fits(offset, size, 1, walk->blob_size))
    return whr_fail_image("a string lies outside its blob");
  *out_text = (whr_entry_text){(const char *)walk->blob + offset, size};
  return WHR_OK;
}

static whr_status read_strings(const walker *walk, const unsigned char *fields, whr_entry *entry) {
  uint64_t offset = whr_load(fields + WHR_ENTRY_STRINGS, 8);
  uint64_t count = whr_load(fields + WHR_ENTRY_STRING_COUNT, 8);
  size_t width = walk->version == 1 ? WHR_STRING_SIZE_V1 : WHR_STRING_SIZE_V2;
  if (!whr_fits(offset, count, width, walk->blob_size))
    return whr_fail_image("its table of strings lies outside its blob");
  WHR_TRY(whr_budget_spend(walk->budget, count * width));

  for (size_t key = 0; key < WHR_KEY_COUNT; key++) entry->values[key].data = "";
  for (size_t i = 0; i < count; i++) {
    const unsigned char *string = walk->blob + offset + i * width;
    whr_entry_text name, value;
    WHR_TRY(read_terminated(walk, whr_load(string, 8), &name));
    WHR_TRY(read_value(walk, string, &value));
    for (size_t key = 0; key < WHR_KEY_COUNT; key++) {
      if (strcmp(name.data, whr_key_names[key]) != 0) continue;
      WHR_TRY(whr_budget_spend(walk->budget, value.size));
      entry->values[key] = value;
    }
  }
  return WHR_OK;
}

static whr_status read_entry(walker *walk, const unsigned char *fields) {
  uint64_t offset = whr_load(fields + WHR_ENTRY_CODE, 8);
  uint64_t size = whr_load(fields + WHR_ENTRY_CODE_SIZE, 8);
  if (!whr_fits(offset, size, 1, walk->blob_size))
    return whr_fail_image("its code lies outside its blob");
  WHR_TRY(whr_check_size(size, WHR_MAX_MODULE_SIZE)); // before its checksum is worked out
  WHR_TRY(whr_budget_spend(walk->budget, size + WHR_ENTRY_SIZE));

  whr_entry entry = {.version = walk->version,
                     .kind = (uint16_t)whr_load(fields, 2),
                     .code = walk->blob + offset,
                     .size = size};
  WHR_TRY(read_strings(walk, fields, &entry));

  // Damage to the table can hide the checksum, but not the text of its key.
  const char *key = whr_key_names[WHR_KEY_CHECKSUM];
  whr_entry_text stored = entry.values[WHR_KEY_CHECKSUM],
                 following = entry.values[WHR_KEY_FOLLOWING];
  if (stored.size || (walk->version == 1 && memmem(walk->blob, offset, key, strlen(key) + 1))) {
    whr_checksum actual = whr_entry_checksum(&entry);
    if (stored.size != strlen(actual.digits) ||
        memcmp(stored.data, actual.digits, stored.size) != 0)
      return whr_fail_image("it is damaged: its checksum does not match");
    // The code comes last, so a blob that goes on after it has swallowed the next one.
    if (walk->version == 1 && walk->blob_size - offset - size >= WHR_HEADER_SIZE)
      return whr_fail_image("it is damaged: its blob is longer than its contents");
  }
  walk->expects_more = following.size && following.data[0] != '0';
  return walk->visit(&entry, walk->user);
}

static whr_status read_blob(walker *walk, size_t available) {
  const unsigned char *header = walk->blob;
  if (available < WHR_HEADER_SIZE)
    return whr_fail_image("the fat binary is cut short: %zu bytes are too few for a header",
                          available);
  walk->version = (uint32_t)whr_load(header + WHR_HEADER_VERSION, 4);
  if (walk->version != 1 && walk->version != 2)
    return whr_fail_image("the fat binary has version %" PRIu32 ", and only 1 and 2 are known",
                          walk->version);
  uint64_t size = whr_load(header + WHR_HEADER_BLOB_SIZE, 8);
  if (size > available)
    return whr_fail_image("the fat binary is cut short: a blob of %" PRIu64 " bytes has only %zu",
                          size, available);
  walk->blob_size = size;

  uint64_t offset = whr_load(header + WHR_HEADER_ENTRIES, 8);
  uint64_t extent = whr_load(header + WHR_HEADER_EXTENT, 8);
  uint64_t count = walk->version == 1 ? 1 : extent;
  if (offset < WHR_HEADER_SIZE || !whr_fits(offset, count, WHR_ENTRY_SIZE, size) ||
      (walk->version == 1 && (extent < WHR_ENTRY_SIZE || !whr_fits(offset, extent, 1, size))))
    return whr_fail_image("the fat binary is damaged: its entries lie outside their blob");
  if (count > WHR_MAX_ENTRIES - walk->entry_count)
    return whr_fail_image("the fat binary has more than the limit of %d entries", WHR_MAX_ENTRIES);
  for (size_t i = 0; i < count; i++, walk->entry_count++) {
    whr_status status = read_entry(walk, header + offset + i * WHR_ENTRY_SIZE);
    if (status != WHR_OK) return whr_fail_in(status, "entry %zu", walk->entry_count);
  }
  return WHR_OK;
}

whr_status whr_container_walk(const void *data, size_t size, whr_budget *budget,
                              whr_entry_visitor visit, void *user) {
  const unsigned char *bytes = data;
  walker walk = {.budget = budget, .visit = visit, .user = user};
  for (size_t at = 0; at < size;) {
    if (size - at >= 4 && whr_load(bytes + at, 4) != WHR_BLOB_MAGIC)
      return whr_fail_image("the fat binary is damaged: byte %zu begins neither a blob nor padding",
                            at);
    walk.blob = bytes + at;
    WHR_TRY(read_blob(&walk, size - at));
    at += walk.blob_size;
    while (at < size && bytes[at] == 0) at++; // a linker aligns each blob
  }
  if (walk.expects_more)
    return whr_fail_image("the fat binary is cut short: more was written after entry %zu",
                          walk.entry_count - 1);
  return WHR_OK;
}
