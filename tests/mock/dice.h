// Random numbers that are the same everywhere for one seed.
#ifndef WHR_TESTS_MOCK_DICE_H
#define WHR_TESTS_MOCK_DICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/// SplitMix64, for which any state is a good seed.
static inline uint64_t dice_roll(uint64_t *dice) {
  uint64_t bits = *dice += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

static inline size_t dice_below(uint64_t *dice, size_t limit) { return dice_roll(dice) % limit; }
static inline bool dice_one_in(uint64_t *dice, size_t odds) { return dice_below(dice, odds) == 0; }

#endif
