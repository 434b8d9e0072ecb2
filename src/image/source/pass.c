// The memory and the names of a pass.
#include "image/source/pass.h"

#include <stdlib.h>

typedef struct whr_block {
  struct whr_block *next;
  max_align_t data[];
} whr_block;

bool whr_pass_check(whr_pass *pass, whr_status status) {
  if (pass->status == WHR_OK) pass->status = status;
  return pass->status == WHR_OK;
}

bool whr_pass_add(whr_pass *pass, whr_tokens *tokens, whr_token token) {
  return whr_pass_check(pass, whr_budget_spend(pass->budget, sizeof token / 2)) &&
         whr_pass_check(pass, whr_tokens_add(tokens, token));
}

void *whr_pass_alloc(whr_pass *pass, size_t size) {
  if (!whr_pass_check(pass, whr_budget_spend(pass->budget, size))) return NULL;
  whr_block *block = calloc(1, sizeof *block + size);
  if (!block) {
    whr_pass_check(pass, whr_fail_no_memory());
    return NULL;
  }
  LL_PREPEND(pass->blocks, block);
  return block->data;
}

whr_identifier *whr_pass_find(const whr_pass *pass, whr_token name) {
  whr_identifier *symbol = NULL;
  if (name.kind == WHR_TOKEN_NAME || name.kind == WHR_TOKEN_MACRO_END)
    HASH_FIND(hh, pass->symbols, name.text, name.length, symbol);
  return symbol;
}

whr_identifier *whr_pass_declare(whr_pass *pass, whr_token name) {
  whr_identifier *symbol = whr_pass_find(pass, name);
  if (symbol || name.kind != WHR_TOKEN_NAME) return symbol;
  symbol = whr_pass_alloc(pass, sizeof *symbol);
  if (!symbol) return NULL;
  HASH_ADD_KEYPTR(hh, pass->symbols, name.text, name.length, symbol);
  if (symbol->hh.tbl) return symbol;
  whr_pass_check(pass, whr_fail_no_memory());
  return NULL;
}

void whr_pass_free(whr_pass *pass) {
  HASH_CLEAR(hh, pass->symbols);
  whr_block *block, *next;
  LL_FOREACH_SAFE (pass->blocks, block, next) {
    free(block);
  }
  free(pass->pending.items);
}
