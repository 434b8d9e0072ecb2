// The expansion of macros.
#include "image/source/pass.h"

#include <stdlib.h>
#include <string.h>

static const whr_token end_token = {.text = ""};

static whr_token next_unexpanded(whr_pass *pass) {
  while (pass->status == WHR_OK && pass->pending.count) {
    whr_token token = pass->pending.items[pass->pending.count - 1];
    if (token.kind == WHR_TOKEN_END) return token; // it stays until whr_pass_expand removes it
    pass->pending.count--;
    if (token.kind != WHR_TOKEN_MACRO_END) return token;
    whr_pass_find(pass, token)->expanding = false;
  }
  return pass->status == WHR_OK ? whr_pass_next_in_source(pass) : end_token;
}

// Gives NULL unless the token is a macro to expand. Within its own expansion it never again is.
static whr_identifier *macro_of(whr_pass *pass, whr_token *token) {
  if (!whr_pass_check(pass, whr_budget_spend(pass->budget, 1 + token->length / 8))) return NULL;
  whr_identifier *symbol = token->final ? NULL : whr_pass_find(pass, *token);
  if (!symbol || !symbol->is_macro) return NULL;
  token->final = symbol->expanding;
  return token->final ? NULL : symbol;
}

static void push(whr_pass *pass, whr_token below, whr_tokens tokens) {
  whr_pass_add(pass, &pass->pending, below);
  for (size_t i = tokens.count; i-- > 0;) whr_pass_add(pass, &pass->pending, tokens.items[i]);
}

void whr_pass_expand(whr_pass *pass, whr_tokens tokens, whr_tokens *out) {
  if (pass->depth == WHR_MAX_MACRO_NESTING) {
    whr_pass_check(pass, whr_fail_image("its macros nest more than the limit of %d deep",
                                        WHR_MAX_MACRO_NESTING));
    return;
  }
  size_t below = pass->pending.count;
  pass->depth++;
  push(pass, end_token, tokens);
  for (whr_token token; (token = whr_pass_next(pass)).kind != WHR_TOKEN_END;)
    whr_pass_add(pass, out, token);
  pass->pending.count = below;
  pass->depth--;
}

/// One use of a macro.
typedef struct call {
  whr_identifier macro; ///< a copy, as a directive among the arguments may redefine it
  whr_tokens arguments; ///< with an end token for each comma between them
  whr_tokens result;
  bool doubtful;
} call;

static void collect_arguments(whr_pass *pass, call *use) {
  size_t depth = 0, commas = use->macro.variadic ? use->macro.params.count / 2 : SIZE_MAX;
  for (whr_token token; (token = next_unexpanded(pass)).kind != WHR_TOKEN_END;) {
    if (whr_token_is(token, ")") && !depth--) return;
    depth += whr_token_is(token, "(");
    if (!depth && commas && whr_token_is(token, ",")) {
      commas--;
      token = end_token;
    }
    macro_of(pass, &token);
    whr_pass_add(pass, &use->arguments, token);
  }
}

static bool find_argument(whr_pass *pass, const call *use, whr_token name, whr_tokens *out) {
  whr_tokens params = use->macro.params;
  if (name.kind != WHR_TOKEN_NAME ||
      !whr_pass_check(pass, whr_budget_spend(pass->budget, params.count / 4)))
    return false;
  size_t index = 0;
  for (; index < params.count; index += 2) {
    whr_token param = params.items[index];
    if (whr_token_is(param, "...")
            ? whr_token_is(name, "__VA_ARGS__")
            : param.length == name.length && memcmp(param.text, name.text, name.length) == 0)
      break;
  }
  if (index >= params.count) return false;

  whr_tokens rest = use->arguments;
  for (size_t i = 0; i <= index; i += 2) {
    size_t count = 0;
    while (whr_tokens_at(rest, count).kind != WHR_TOKEN_END) count++;
    *out = whr_tokens_take(&rest, count);
    whr_tokens_take(&rest, 1);
  }
  return whr_pass_check(pass,
                        whr_budget_spend(pass->budget, (use->arguments.count - rest.count) / 4));
}

static void paste(whr_pass *pass, whr_token *left, whr_token right) {
  size_t length = (size_t)left->length + right.length;
  char *text = whr_pass_alloc(pass, length + 1);
  if (!text) return;
  memcpy(mempcpy(text, left->text, left->length), right.text, right.length);
  bool doubtful = left->doubtful || right.doubtful;
  *left = whr_token_make(text, length);
  left->doubtful = doubtful;
}

static void substitute(whr_pass *pass, call *use) {
  whr_tokens body = use->macro.body, *result = &use->result;
  size_t left_begin = 0; // where in the result the left side of a ## begins
  while (body.count && pass->status == WHR_OK) {
    bool pastes = whr_tokens_accept(&body, "##");
    whr_tokens piece = whr_tokens_take(&body, 1);
    whr_token token = whr_tokens_at(piece, 0), string = whr_token_make("\"\"", 2);
    if (!pastes) left_begin = result->count;

    if (use->macro.takes_arguments && whr_token_is(token, "#")) {
      whr_tokens_take(&body, 1);
      piece = (whr_tokens){&string, 1}; // no signature depends on what a string says
    } else if (find_argument(pass, use, token, &piece) && !pastes &&
               !whr_token_is(whr_tokens_at(body, 0), "##")) {
      whr_pass_expand(pass, piece, result);
      continue;
    }
    if (pastes && result->count > left_begin) {
      whr_token *left = &result->items[result->count - 1];
      if (use->macro.variadic && whr_token_is(*left, ",")) // GNU C's ", ## __VA_ARGS__"
        result->count -= !piece.count;
      else if (piece.count)
        paste(pass, left, *whr_tokens_take(&piece, 1).items);
    }
    for (size_t i = 0; i < piece.count; i++) whr_pass_add(pass, result, piece.items[i]);
  }
  for (size_t i = 0; i < result->count; i++) result->items[i].doubtful |= use->doubtful;
}

// A function's body is read only to find its end, and its macros can expand a thousandfold.
static bool may_end_body(whr_pass *pass, whr_identifier *macro, size_t depth) {
  if (!macro || !macro->is_macro) return false;
  if (macro->judged_at == pass->definitions) return macro->may_end_body;
  macro->judged_at = pass->definitions;
  macro->may_end_body = macro->structural || depth == WHR_MAX_MACRO_NESTING;
  whr_pass_check(pass, whr_budget_spend(pass->budget, macro->body.count));
  for (size_t i = 0; i < macro->body.count && !macro->may_end_body; i++) {
    whr_token token = macro->body.items[i];
    macro->may_end_body = (pass->hides_braces && whr_token_is(token, "##")) ||
                          may_end_body(pass, whr_pass_find(pass, token), depth + 1);
  }
  return macro->may_end_body;
}

whr_token whr_pass_next(whr_pass *pass) {
  for (;;) {
    whr_token name = next_unexpanded(pass);
    whr_identifier *macro = macro_of(pass, &name);
    if (!macro || (pass->in_body && !pass->depth && !may_end_body(pass, macro, 0))) return name;

    call use = {.macro = *macro,
                .doubtful = name.doubtful || macro->includes_before != pass->includes};
    if (use.macro.takes_arguments) {
      whr_token after = next_unexpanded(pass);
      if (!whr_token_is(after, "(")) {
        if (after.kind != WHR_TOKEN_END) whr_pass_add(pass, &pass->pending, after);
        return name;
      }
      collect_arguments(pass, &use);
    }
    substitute(pass, &use);
    name.kind = WHR_TOKEN_MACRO_END;
    push(pass, name, use.result);
    macro->expanding = true;
    free(use.arguments.items);
    free(use.result.items);
  }
}
