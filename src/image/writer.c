#include "image/writer.h"

#include "image/container.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OFFLOAD_KIND_SYCL = 8 };

static void store(unsigned char *bytes, size_t width, uint64_t value) {
  for (size_t i = 0; i < width; i++, value >>= 8) bytes[i] = (unsigned char)value;
}

static whr_entry_text text_or(const char *text, const char *fallback) {
  if (!text) text = fallback;
  return (whr_entry_text){text, strlen(text)};
}

// Gives the blob's size, and fills `blob`, which is zeroed, unless it is NULL.
static size_t lay_out(const whr_entry *entry, unsigned char *blob) {
  const size_t table = WHR_HEADER_SIZE + WHR_ENTRY_SIZE;
  size_t at = table + (size_t)WHR_KEY_COUNT * WHR_STRING_SIZE_V1;
  for (size_t i = 0; i < 2 * (size_t)WHR_KEY_COUNT; i++) {
    whr_entry_text text = i % 2 ? entry->values[i / 2] : text_or(whr_key_names[i / 2], "");
    if (blob) {
      store(blob + table + 8 * i, 8, at);
      memcpy(blob + at, text.data, text.size);
    }
    at += text.size + 1;
  }
  size_t code = whr_round_up(at, WHR_BLOB_ALIGNMENT);
  size_t size = whr_round_up(code + entry->size, WHR_BLOB_ALIGNMENT);
  if (!blob) return size;

  store(blob, 4, WHR_BLOB_MAGIC);
  store(blob + WHR_HEADER_VERSION, 4, 1);
  store(blob + WHR_HEADER_BLOB_SIZE, 8, size);
  store(blob + WHR_HEADER_ENTRIES, 8, WHR_HEADER_SIZE);
  store(blob + WHR_HEADER_EXTENT, 8, WHR_ENTRY_SIZE);
  unsigned char *fields = blob + WHR_HEADER_SIZE;
  store(fields, 2, entry->kind);
  store(fields + WHR_ENTRY_OFFLOAD_KIND, 2, OFFLOAD_KIND_SYCL);
  store(fields + WHR_ENTRY_STRINGS, 8, table);
  store(fields + WHR_ENTRY_STRING_COUNT, 8, WHR_KEY_COUNT);
  store(fields + WHR_ENTRY_CODE, 8, code);
  store(fields + WHR_ENTRY_CODE_SIZE, 8, entry->size);
  memcpy(blob + code, entry->code, entry->size);
  return size;
}

static size_t write_item(const whr_pack_item *item, size_t following, unsigned char *blob) {
  whr_entry entry = {.code = item->code, .size = item->size};
  whr_target target = {0};
  const char *triple = "";
  if (item->format == WHR_FORMAT_SPIRV) {
    entry.kind = WHR_KIND_SPIRV;
    triple = "spirv64-unknown-unknown";
  } else if (item->format == WHR_FORMAT_PTX) {
    entry.kind = WHR_KIND_PTX;
    target = whr_ptx_target(item->code, item->size);
  } else if (item->format == WHR_FORMAT_NATIVE) {
    target = whr_cubin_target(item->code, item->size);
    entry.kind = target.arch[0] ? WHR_KIND_CUBIN : WHR_KIND_OBJECT;
  }
  if (target.arch[0]) triple = target.opencl ? "nvptx64-nvidia-nvcl" : "nvptx64-nvidia-cuda";

  char count[24], aspects[17];
  (void)snprintf(aspects, sizeof aspects, "%.0" PRIx64, item->aspects);
  (void)snprintf(count, sizeof count, "%zu", following);
  entry.values[WHR_KEY_TRIPLE] = text_or(item->triple, triple);
  entry.values[WHR_KEY_ARCH] = text_or(item->arch, target.arch);
  entry.values[WHR_KEY_FORMAT] = text_or(whr_format_name(item->format), "");
  entry.values[WHR_KEY_UNIT] = text_or(item->unit, "");
  entry.values[WHR_KEY_OPTIONS] = text_or(item->options, "");
  entry.values[WHR_KEY_CONSTANTS] = text_or(item->constants, "");
  entry.values[WHR_KEY_ASPECTS] = text_or(aspects, "");
  entry.values[WHR_KEY_TITLES] = text_or(item->titles, "");
  entry.values[WHR_KEY_FOLLOWING] = text_or(count, "");
  whr_checksum checksum = blob ? whr_entry_checksum(&entry) : (whr_checksum){0};
  entry.values[WHR_KEY_CHECKSUM] = (whr_entry_text){checksum.digits, sizeof checksum.digits - 1};
  return lay_out(&entry, blob);
}

whr_pack_item whr_pack_item_of(const whr_variant *variant) {
  return (whr_pack_item){variant->format,  variant->code,  variant->size,    variant->triple,
                         variant->arch,    variant->unit,  variant->options, variant->constants,
                         variant->aspects, variant->titles};
}

whr_status whr_fatbin_write(size_t count, const whr_pack_item *items, void **out_data,
                            size_t *out_size) {
  *out_data = NULL;
  *out_size = 0;
  if (!count || !items)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "a fat binary needs at least one module");

  size_t size = 0;
  for (size_t i = 0; i < count; i++) {
    uint32_t format = items[i].format;
    if (!format || format > WHR_FORMAT_OPENCL_C || (format & (format - 1)))
      return whr_fail(WHR_ERROR_INVALID_VALUE, "module %zu: 0x%x is not a format", i, format);
    if (!items[i].code || !items[i].size)
      return whr_fail(WHR_ERROR_INVALID_VALUE, "module %zu is empty", i);
    if (whr_check_size(items[i].size, WHR_MAX_MODULE_SIZE) != WHR_OK)
      return whr_fail_in(WHR_ERROR_INVALID_IMAGE, "module %zu", i);
    size += write_item(&items[i], count - 1 - i, NULL);
    if (whr_check_size(size, WHR_MAX_FILE_SIZE) != WHR_OK)
      return whr_fail_in(WHR_ERROR_INVALID_IMAGE, "the fat binary");
  }

  unsigned char *data = calloc(size, 1);
  if (!data) return whr_fail_no_memory();
  for (size_t i = 0, at = 0; i < count; i++) at += write_item(&items[i], count - 1 - i, data + at);
  *out_data = data;
  *out_size = size;
  return WHR_OK;
}
