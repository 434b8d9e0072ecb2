// The input is a fat binary. Seeds without checksums let mutations reach what the entries hold.
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  whr_fatbin fatbin;
  if (!fuzz_read(data, size, &fatbin)) return 0;
  fuzz_round_trip(&fatbin);
  for (size_t i = 0; i < fatbin.variant_count; i++)
    if (*fatbin.variants[i].constants) fuzz_rewrite(&fatbin.variants[i]);
  whr_fatbin_free(&fatbin);
  return 0;
}
