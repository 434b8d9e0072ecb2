// The input is a SPIR-V module, less the bytes after its last whole word.
#include "fuzz.h"

#include "image/writer.h"
#include "plugins/level_zero/spirv.h"

static void require_same_when_swapped(const uint8_t *data, size_t size, const whr_fatbin *fatbin) {
  uint8_t *swapped = (uint8_t *)fuzz_copy(data, size);
  for (size_t i = 0; i < size; i++) swapped[i] = data[i ^ 3];
  whr_fatbin again;
  REQUIRE(fuzz_read(swapped, size, &again));
  fuzz_require_same(fatbin, &again);
  whr_fatbin_free(&again);
  free(swapped);
}

static void list_missing_imports(const whr_variant *variant) {
  const whr_plugin_module module = {
      .format = WHR_FORMAT_SPIRV, .data = variant->code, .size = variant->size};
  char *list = lz_spirv_missing_imports(&(whr_plugin_build){.module_count = 1, .modules = &module});
  REQUIRE(!list || strchr(list, '\''));
  free(list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  size -= size % 4;
  whr_fatbin fatbin;
  if (whr_format_detect(data, size) != WHR_FORMAT_SPIRV || !fuzz_read(data, size, &fatbin))
    return 0;
  require_same_when_swapped(data, size, &fatbin);
  fuzz_rewrite(fatbin.variants);
  list_missing_imports(fatbin.variants);
  whr_fatbin_free(&fatbin);
  return 0;
}
