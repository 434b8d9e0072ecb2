// Fat binaries made from others at run time.
#include "image/fatbin.h"
#include "image/writer.h"
#include "kernels/kernels.h"
#include "test_stamp.h"
#include "test_stamp_other.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *pack(const whr_fatbin *fatbin, uint32_t formats, size_t *out_size) {
  whr_pack_item *items = calloc(fatbin->variant_count, sizeof *items);
  if (!items) return NULL;
  size_t count = 0;
  for (size_t i = 0; i < fatbin->variant_count; i++) {
    const whr_variant *variant = &fatbin->variants[i];
    if (!(variant->format & formats)) continue;
    items[count++] = (whr_pack_item){.format = variant->format,
                                     .code = variant->code,
                                     .size = variant->size,
                                     .triple = variant->triple,
                                     .arch = variant->arch,
                                     .unit = variant->unit,
                                     .options = variant->options};
  }
  void *data = NULL;
  if (count == 0 || whr_fatbin_write(count, items, &data, out_size) != WHR_OK) data = NULL;
  free(items);
  return data;
}

static bool replace(whr_variant *variant, const void *from, const void *to, size_t size,
                    size_t step) {
  bool found = false;
  char *code = variant->code;
  for (size_t at = 0; at + size <= variant->size; at += step) {
    if (memcmp(code + at, from, size) != 0) continue;
    memcpy(code + at, to, size);
    found = true;
  }
  return found;
}

static bool patch(whr_variant *variant, unsigned stamp) {
  uint32_t from = TEST_STAMP_BASE, to = TEST_STAMP_BASE + stamp;
  if (variant->format == WHR_FORMAT_SPIRV)
    return replace(variant, &from, &to, sizeof from, sizeof from);
  char from_text[16], to_text[16];
  snprintf(from_text, sizeof from_text, "%u", from);
  snprintf(to_text, sizeof to_text, "%u", to);
  return replace(variant, from_text, to_text, strlen(from_text), 1);
}

void *test_stamped(unsigned stamp, bool other, size_t *out_size) {
  whr_fatbin fatbin;
  if (stamp >= TEST_STAMP_LIMIT ||
      whr_fatbin_read(other ? test_stamp_other : test_stamp,
                      other ? test_stamp_other_size : test_stamp_size, &fatbin) != WHR_OK)
    return NULL;
  bool patched = true;
  for (size_t i = 0; i < fatbin.variant_count; i++) patched &= patch(&fatbin.variants[i], stamp);
  void *data = patched ? pack(&fatbin, UINT32_MAX, out_size) : NULL;
  whr_fatbin_free(&fatbin);
  return data;
}

void *test_only_formats(const void *fatbin, size_t size, uint32_t formats, size_t *out_size) {
  whr_fatbin read;
  if (whr_fatbin_read(fatbin, size, &read) != WHR_OK) return NULL;
  void *data = pack(&read, formats, out_size);
  whr_fatbin_free(&read);
  return data;
}
