// The input is a PTX module, and after a NUL perhaps another to link it with.
#include "fuzz.h"

#include "image/symbols.h"
#include "plugins/cuda/adapt.h"

static size_t count_lines(const char *text) {
  size_t count = 0;
  for (; *text; text++) count += *text == '\n';
  return count;
}

static void adapt_for_cuda(const whr_variant *variant) {
  nv_dialect dialect = {0};
  nv_ptx_survey(variant->code, variant->size, &dialect);
  char *text = nv_ptx_adapt(variant->code, variant->size, &dialect);
  REQUIRE(text && count_lines(text) <= count_lines(variant->code));
  free(text);
}

// The readers check only the outline of PTX, and leave the rest to the driver. So what is merged
// from nonsense may be refused, but never holds a kernel that its parts did not.
static void merge(size_t count, const whr_fatbin *modules) {
  whr_ptx_text texts[2];
  size_t kernels = 0, size;
  for (size_t i = 0; i < count; i++) {
    texts[i] = (whr_ptx_text){modules[i].variants->code, modules[i].variants->size};
    kernels += modules[i].variants->kernel_count;
  }
  char *code;
  REQUIRE(ACCEPTS(whr_ptx_merge(count, texts, &code, &size)) && strlen(code) == size);
  whr_fatbin merged;
  if (fuzz_read_code(modules->variants, code, size, &merged))
    REQUIRE(merged.variants->kernel_count <= kernels);
  whr_fatbin_free(&merged);
  free(code);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_fields fields = fuzz_split(data, size);
  whr_fatbin modules[2];
  size_t count = 0;
  for (; count < COUNT(modules); count++) {
    const char *text = fields.text[count];
    if (!fuzz_read_code(&(whr_variant){.format = WHR_FORMAT_PTX}, text, strlen(text),
                        &modules[count]))
      break;
  }
  if (count) {
    fuzz_rewrite(modules->variants);
    adapt_for_cuda(modules->variants);
    merge(count, modules);
  }
  while (count) whr_fatbin_free(&modules[--count]);
  fuzz_fields_free(&fields);
  return 0;
}
