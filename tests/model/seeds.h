// Which seeds a model runs: WHERRY_TEST_SEEDS is one seed, or a range such as 1-1000.
#ifndef WHR_TESTS_MODEL_SEEDS_H
#define WHR_TESTS_MODEL_SEEDS_H

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/// Runs `body` for each, or for 1 to `usual` if none is asked for.
static inline void for_each_seed(uint64_t usual, void (*body)(uint64_t seed)) {
  uint64_t first = 1, last = usual;
  const char *text = getenv("WHERRY_TEST_SEEDS");
  if (text) {
    char *end;
    first = last = strtoull(text, &end, 10);
    if (*end == '-') last = strtoull(end + 1, &end, 10);
    if (*end || !first || last < first) {
      (void)fprintf(stderr, "WHERRY_TEST_SEEDS is '%s', and should be like 7 or 1-1000\n", text);
      exit(EXIT_FAILURE);
    }
  }
  for (uint64_t seed = first; seed <= last; seed++) {
    // Beforehand, since a crash or a hang cannot say it.
    (void)fprintf(stderr, "seed %" PRIu64 "\n", seed);
    body(seed);
  }
}

#endif
