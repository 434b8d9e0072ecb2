#include "image/fatbin.h"

#include "image/constants.h"
#include "image/container.h"
#include "image/symbols.h"
#include "image/text.h"
#include "image/titles.h"
#include "image/writer.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/// Why an entry is passed over.
enum { SKIP_BITCODE, SKIP_FATBINARY, SKIP_EMPTY, SKIP_UNKNOWN, SKIP_COUNT };

typedef struct collector {
  whr_fatbin *fatbin;
  whr_budget budget;
  size_t skipped[SKIP_COUNT];
} collector;

static bool is_bitcode(const void *code, size_t size) {
  return size >= 4 && memcmp(code, "BC\xC0\xDE", 4) == 0;
}

// 0 if no device could run the entry.
static uint32_t format_of(const whr_entry *entry) {
  whr_entry_text named = entry->values[WHR_KEY_FORMAT];
  if (!entry->size) return 0;
  if (named.size) {
    for (uint32_t format = 1; format <= WHR_FORMAT_OPENCL_C; format <<= 1) {
      const char *name = whr_format_name((whr_format)format);
      if (named.size == strlen(name) && memcmp(named.data, name, named.size) == 0) return format;
    }
    return 0;
  }
  switch (entry->kind) {
  case WHR_KIND_SPIRV: return WHR_FORMAT_SPIRV;
  case WHR_KIND_PTX: return WHR_FORMAT_PTX;
  case WHR_KIND_CUBIN: return WHR_FORMAT_NATIVE;
  case WHR_KIND_NONE:
  case WHR_KIND_OBJECT: // LLVM's SYCL linker calls its SPIR-V an object
    return whr_format_detect(entry->code, entry->size);
  default: return 0;
  }
}

static whr_status copy_value(const whr_entry *entry, size_t key, const char *fallback,
                             char **out_copy) {
  whr_entry_text value = entry->values[key];
  *out_copy = value.size ? strndup(value.data, value.size) : strdup(fallback);
  return *out_copy ? WHR_OK : whr_fail_no_memory();
}

static whr_status read_aspects(whr_entry_text text, uint64_t *out_aspects) {
  char digits[17] = {0};
  if (text.size && text.size < sizeof digits) memcpy(digits, text.data, text.size);
  if (strspn(digits, "0123456789abcdef") != text.size)
    return whr_fail_image("its aspects are not up to 16 hex digits");
  *out_aspects = strtoull(digits, NULL, 16);
  return WHR_OK;
}

static whr_digest digest_of(const whr_variant *variant) {
  XXH128_hash_t parts[] = {XXH3_128bits_withSeed(variant->code, variant->size, variant->format),
                           XXH3_128bits(variant->options, strlen(variant->options)),
                           XXH3_128bits(variant->constants, strlen(variant->constants))};
  XXH128_hash_t all = XXH3_128bits(parts, sizeof parts);
  return (whr_digest){all.low64, all.high64};
}

// Drivers differ in what they bear, so each gets the text as if it had been saved plainly.
static whr_status tidy(whr_variant *variant) {
  WHR_TRY(whr_text_check(variant->code, variant->size, WHR_ERROR_INVALID_IMAGE));
  variant->size = whr_text_tidy(variant->code);
  if (!variant->size) return whr_fail_image("it is empty");
  return variant->format == WHR_FORMAT_PTX ? whr_ptx_make_ascii(variant->code, variant->size)
                                           : WHR_OK;
}

static whr_status add_variant(collector *all, const whr_entry *entry, whr_format format) {
  whr_fatbin *fatbin = all->fatbin;
  WHR_TRY(whr_check_size(entry->size, format == WHR_FORMAT_OPENCL_C ? WHR_MAX_SOURCE_SIZE
                                                                    : WHR_MAX_MODULE_SIZE));
  WHR_TRY(whr_array_grow((void *)&fatbin->variants, fatbin->variant_count, sizeof(whr_variant)));
  whr_variant *variant = &fatbin->variants[fatbin->variant_count++];
  variant->format = format;
  variant->size = entry->size;
  variant->code = malloc(entry->size + 1);
  if (!variant->code) return whr_fail_no_memory();
  char *bytes = memcpy(variant->code, entry->code, entry->size);
  bytes[entry->size] = '\0';

  if (format == WHR_FORMAT_PTX || format == WHR_FORMAT_OPENCL_C) WHR_TRY(tidy(variant));

  whr_target target = {0};
  if (format == WHR_FORMAT_PTX) target = whr_ptx_target(bytes, variant->size);
  if (format == WHR_FORMAT_NATIVE) target = whr_cubin_target(bytes, variant->size);
  WHR_TRY(copy_value(entry, WHR_KEY_TRIPLE, "", &variant->triple));
  WHR_TRY(copy_value(entry, WHR_KEY_ARCH, target.arch, &variant->arch));
  WHR_TRY(copy_value(entry, WHR_KEY_UNIT, "", &variant->unit));
  WHR_TRY(copy_value(entry, WHR_KEY_OPTIONS, "", &variant->options));
  WHR_TRY(copy_value(entry, WHR_KEY_CONSTANTS, "", &variant->constants));
  WHR_TRY(copy_value(entry, WHR_KEY_TITLES, "", &variant->titles));
  WHR_TRY(read_aspects(entry->values[WHR_KEY_ASPECTS], &variant->aspects));

  if (format == WHR_FORMAT_SPIRV) WHR_TRY(whr_spirv_read(variant, &all->budget));
  if (format == WHR_FORMAT_PTX) WHR_TRY(whr_ptx_read(variant));
  WHR_TRY(whr_titles_read(variant));
  variant->digest = digest_of(variant);
  whr_symbols_sort(variant);
  return whr_specs_complete(variant, &all->budget);
}

static whr_status collect(const whr_entry *entry, void *user) {
  collector *all = user;
  if (entry->version > all->fatbin->container_version)
    all->fatbin->container_version = entry->version;

  uint32_t format = format_of(entry);
  if (format) {
    whr_status status = add_variant(all, entry, (whr_format)format);
    return status == WHR_OK ? status
                            : whr_fail_in(status, "%s", whr_format_name((whr_format)format));
  }
  if (!entry->size)
    all->skipped[SKIP_EMPTY]++;
  else if (entry->kind == WHR_KIND_BITCODE || is_bitcode(entry->code, entry->size))
    all->skipped[SKIP_BITCODE]++;
  else
    all->skipped[entry->kind == WHR_KIND_FATBINARY ? SKIP_FATBINARY : SKIP_UNKNOWN]++;
  return WHR_OK;
}

static whr_status fail_nothing_usable(const collector *all) {
  static const char *const names[SKIP_COUNT] = {"of LLVM bitcode",
                                                "in CUDA's or HIP's own container", "without code",
                                                "of an unknown format"};
  whr_error_set("the fat binary holds no spirv, ptx, native or opencl-c code");
  const char *joint = ", only";
  for (size_t i = 0; i < SKIP_COUNT; i++) {
    if (!all->skipped[i]) continue;
    whr_error_append("%s %zu %s %s", joint, all->skipped[i],
                     all->skipped[i] == 1 ? "entry" : "entries", names[i]);
    joint = " and";
  }
  return WHR_ERROR_INVALID_IMAGE;
}

static whr_status fail_not_an_image(const unsigned char *data, size_t size) {
  if (size < 4) return whr_fail_image("it is empty or cut short: it has %zu bytes", size);
  whr_error_set("it is neither a fat binary nor a SPIR-V module: ");
  whr_format format = whr_format_detect(data, size);
  if (format == WHR_FORMAT_PTX)
    whr_error_append("it is PTX, which 'wherry pack' makes a fat binary of");
  else if (format == WHR_FORMAT_NATIVE)
    whr_error_append("it is an ELF file");
  else if (is_bitcode(data, size))
    whr_error_append("it is LLVM bitcode");
  else
    whr_error_append("it begins with %02x %02x %02x %02x", data[0], data[1], data[2], data[3]);
  return WHR_ERROR_INVALID_IMAGE;
}

static whr_status check_names_differ(const whr_variant *variant) {
  size_t *order;
  WHR_TRY(whr_variant_sort_kernels(variant, &order));
  whr_status status = WHR_OK;
  for (size_t i = 1; i < variant->kernel_count && status == WHR_OK; i++) {
    const char *name = variant->kernels[order[i]].name;
    if (strcmp(name, variant->kernels[order[i - 1]].name) == 0)
      status = whr_fail_image("%s: kernel '%s' is defined twice", whr_format_name(variant->format),
                              name);
  }
  free(order);
  return status;
}

static whr_status read_all(const void *data, size_t size, whr_fatbin *fatbin) {
  WHR_TRY(whr_check_size(size, WHR_MAX_FILE_SIZE));
  collector all = {.fatbin = fatbin, .budget = whr_budget_for(size)};
  if (size >= 4 && whr_load(data, 4) == WHR_BLOB_MAGIC)
    WHR_TRY(whr_container_walk(data, size, &all.budget, collect, &all));
  else if (whr_format_detect(data, size) == WHR_FORMAT_SPIRV)
    WHR_TRY(collect(&(whr_entry){.kind = WHR_KIND_SPIRV, .code = data, .size = size}, &all));
  else
    return fail_not_an_image(data, size);

  if (!fatbin->variant_count) return fail_nothing_usable(&all);
  WHR_TRY(whr_siblings_resolve(fatbin, &all.budget));
  for (size_t i = 0; i < fatbin->variant_count; i++)
    WHR_TRY(check_names_differ(&fatbin->variants[i]));
  return WHR_OK;
}

whr_status whr_fatbin_read(const void *data, size_t size, whr_fatbin *out_fatbin) {
  *out_fatbin = (whr_fatbin){0};
  if (!data && size) return whr_fail(WHR_ERROR_INVALID_VALUE, "the image's data is NULL");
  whr_status status = read_all(data, size, out_fatbin);
  if (status != WHR_OK) whr_fatbin_free(out_fatbin);
  return status;
}

void whr_fatbin_free(whr_fatbin *fatbin) {
  for (size_t i = 0; i < fatbin->variant_count; i++) whr_variant_free(&fatbin->variants[i]);
  free(fatbin->variants);
  *fatbin = (whr_fatbin){0};
}
