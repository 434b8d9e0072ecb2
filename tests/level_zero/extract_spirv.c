// Usage: extract_spirv FATBIN PREFIX
//
// Writes each SPIR-V variant to PREFIX-N.spv, or to PREFIX-N.fp64.spv if it needs doubles.
#include "base/error.h"
#include "base/file.h"
#include "image/fatbin.h"

#include <stdio.h>
#include <stdlib.h>

static bool write_variant(const whr_variant *variant, const char *prefix, size_t index) {
  char path[4096];
  snprintf(path, sizeof path, "%s-%zu%s.spv", prefix, index,
           variant->features & WHR_FEATURE_FP64 ? ".fp64" : "");
  return whr_file_write(path, variant->code, variant->size) == WHR_OK;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  void *bytes = NULL;
  size_t size = 0, found = 0;
  whr_fatbin fatbin = {0};
  bool ok = whr_file_read(argv[1], &bytes, &size) == WHR_OK &&
            whr_fatbin_read(bytes, size, &fatbin) == WHR_OK;
  for (size_t i = 0; ok && i < fatbin.variant_count; i++)
    if (fatbin.variants[i].format == WHR_FORMAT_SPIRV)
      ok = write_variant(&fatbin.variants[i], argv[2], found++);
  if (!ok || !found) fprintf(stderr, "%s: %s\n", argv[1], ok ? "no SPIR-V" : whr_error_message());
  whr_fatbin_free(&fatbin);
  free(bytes);
  return !(ok && found);
}
