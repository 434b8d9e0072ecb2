#include "image/agreement.h"

#include "base/error.h"
#include "base/hash.h"
#include "image/symbols.h"

#include <stdlib.h>
#include <string.h>

typedef struct whr_agreement {
  whr_digest key[2];
  size_t from, to; ///< the first variant's strong symbols in this range agree with the second's
  UT_hash_handle hh;
} whr_agreement;

static whr_status find_pair(whr_agreements *known, const whr_variant *a, const whr_variant *b,
                            whr_agreement **out_pair) {
  whr_digest key[2];
  memcpy(&key[0], &a->digest, sizeof *key);
  memcpy(&key[1], &b->digest, sizeof *key);
  HASH_FIND(hh, known->pairs, key, sizeof key, *out_pair);
  if (*out_pair) return WHR_OK;
  whr_agreement *pair = *out_pair = calloc(1, sizeof *pair);
  if (!pair) return whr_fail_no_memory();
  memcpy(pair->key, key, sizeof key);
  HASH_ADD(hh, known->pairs, key, sizeof key, pair);
  if (pair->hh.tbl) return WHR_OK;
  free(pair);
  return whr_fail_no_memory();
}

static const whr_symbol *namesake(const whr_variant *other, const whr_symbol *symbol) {
  return whr_symbol_find(other, symbol->name, strlen(symbol->name));
}

static bool both_strong(const whr_symbol *a, const whr_symbol *b) {
  return b && a->kind == WHR_SYMBOL_STRONG && b->kind == WHR_SYMBOL_STRONG;
}

// Halves `*count` until that many agree together.
static whr_status count_agreeing(const whr_variant *a, const whr_symbol **ours,
                                 const whr_variant *b, const whr_symbol **theirs, size_t *count) {
  for (whr_digest first, second; *count; *count /= 2) {
    WHR_TRY(whr_symbols_digest(a, *count, ours, &first));
    WHR_TRY(whr_symbols_digest(b, *count, theirs, &second));
    if (first.low == second.low && first.high == second.high) break;
  }
  return WHR_OK;
}

static whr_status compare_from(whr_agreement *pair, const whr_variant *a, const whr_variant *b,
                               size_t from) {
  size_t room = a->symbol_count - from, count = 0;
  const whr_symbol **ours = (const whr_symbol **)calloc(2 * room, sizeof *ours);
  if (!ours) return whr_fail_no_memory();
  const whr_symbol **theirs = ours + room;
  for (size_t s = from; s < a->symbol_count; s++) {
    ours[count] = &a->symbols[s];
    theirs[count] = namesake(b, ours[count]);
    count += s == from || both_strong(ours[count], theirs[count]);
  }
  whr_status status = count_agreeing(a, ours, b, theirs, &count);
  pair->from = from;
  pair->to = status == WHR_OK && count ? (size_t)(ours[count - 1] - a->symbols) + 1 : from;
  free((void *)ours);
  return status;
}

whr_status whr_definitions_agree(whr_agreements *known, const whr_variant *a, const whr_variant *b,
                                 const char *name, bool *out_agree) {
  *out_agree = a->digest.low == b->digest.low && a->digest.high == b->digest.high;
  if (*out_agree) return WHR_OK;
  whr_agreement *pair;
  WHR_TRY(find_pair(known, a, b, &pair));
  const whr_symbol *symbol = whr_symbol_find(a, name, strlen(name));
  size_t index = (size_t)(symbol - a->symbols);
  if (index < pair->from || index >= pair->to || !both_strong(symbol, namesake(b, symbol)))
    WHR_TRY(compare_from(pair, a, b, index));
  *out_agree = index < pair->to;
  return WHR_OK;
}

void whr_agreements_free(whr_agreements *known) { WHR_HASH_FREE(known->pairs); }
