// The input is a fat binary. Seeds without checksums let mutations reach what the entries hold.
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  whr_fatbin fatbin;
  if (!fuzz_read(data, size, &fatbin)) return 0;
  fuzz_round_trip(&fatbin);
  // Native code is never rewritten, and may not be readable without its sibling.
  for (const whr_variant *v = fatbin.variants; v < fatbin.variants + fatbin.variant_count; v++)
    if (*v->constants && v->format != WHR_FORMAT_NATIVE) fuzz_rewrite(v);
  whr_fatbin_free(&fatbin);
  return 0;
}
