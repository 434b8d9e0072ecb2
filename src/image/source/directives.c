// The preprocessor's directives, and the questions that its conditions raise.
#include "image/source/pass.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define OPENS "if ifdef ifndef"
#define CONTINUES "elif elifdef elifndef else"

static bool at_directive(whr_tokens source) {
  return source.count && source.items->starts_line && whr_token_is(*source.items, "#");
}

static whr_tokens take_line(whr_pass *pass, whr_tokens *source) {
  size_t count = 1;
  while (count < source->count && !source->items[count].starts_line) count++;
  whr_pass_check(pass, whr_budget_spend(pass->budget, count));
  return whr_tokens_take(source, count);
}

// The directive's name; the end if the line is not a directive.
static whr_token directive_of(whr_tokens line) {
  return whr_tokens_at(line, at_directive(line) ? 1 : line.count);
}

// False if a brace closes more than `*depth` had opened.
static bool count_braces(whr_tokens line, ptrdiff_t *depth) {
  for (size_t i = 0; i < line.count && *depth >= 0; i++)
    *depth += whr_token_is(line.items[i], "{") - whr_token_is(line.items[i], "}");
  return *depth >= 0;
}

// Whether the rest of the conditional at the front of the source can bear on a signature. Most
// cannot: they enable an extension, or choose statements.
static bool matters(whr_pass *pass) {
  whr_tokens rest = pass->source;
  ptrdiff_t braces = 0;
  for (size_t depth = 1; depth && rest.count && pass->status == WHR_OK;) {
    whr_tokens line = take_line(pass, &rest);
    whr_token directive = directive_of(line);
    if (at_directive(line)) {
      depth += whr_token_is(directive, OPENS);
      depth -= whr_token_is(directive, "endif");
      if (braces ||
          !(whr_token_is(directive, OPENS " " CONTINUES " endif error warning") ||
            whr_token_is(whr_tokens_at(line, 2), "OPENCL unroll")) ||
          whr_token_is(directive, "define undef"))
        return true;
      continue;
    }
    if (!pass->in_body || pass->hides_braces || !count_braces(line, &braces)) return true;
  }
  return false;
}

static bool ask(whr_pass *pass, whr_tokens question, uint64_t hash) {
  for (size_t i = 0; i < question.count; i++)
    hash = XXH3_64bits_withSeed(question.items[i].text, question.items[i].length, hash);
  whr_answers *known = pass->answers;
  for (size_t i = 0; i < known->count; i++)
    if (known->questions[i] == hash) return known->answers[i];
  if (!matters(pass)) return false;
  if (known->count == WHR_MAX_QUESTIONS) {
    known->incomplete = true;
  } else {
    known->questions[known->count] = hash;
    known->answers[known->count++] = known->fallback;
  }
  return known->fallback;
}

static bool may_be_predefined(whr_token name) {
  static const char *const prefixes[] = {
      "__",     "_CL",   "_LP",    "_WIN", "_OPENCL", "cl_",         "cles_",  "CL_",
      "CLK_",   "FP_",   "FLT_",   "DBL_", "HALF_",   "M_",          "CHAR_",  "SCHAR_",
      "UCHAR_", "SHRT_", "USHRT_", "INT_", "UINT_",   "LONG_",       "ULONG_", "HUGE_",
      "POCL_",  "LLVM_", "NV_",    "as_",  "ATOMIC_", "MAX_WORK_DIM"};
  static const char *const guards[] = {"_H", "_H_", "_H__", "_CL", "_CL_", "_CL__"};
  if (whr_token_is(name, "__cplusplus __CUDACC__ __HIPCC__")) return false;
  for (size_t i = 0; i < WHR_COUNT(guards); i++) {
    size_t length = strlen(guards[i]);
    if (name.length > length && memcmp(name.text + name.length - length, guards[i], length) == 0)
      return false;
  }
  for (size_t i = 0; i < WHR_COUNT(prefixes); i++) {
    size_t length = strlen(prefixes[i]);
    if (name.length >= length && memcmp(name.text, prefixes[i], length) == 0) return true;
  }
  return whr_token_is(name, "NULL MAXFLOAT INFINITY NAN true linux unix");
}

// Whether the driver's compiler, or a file that was included, decides what `name` is.
static bool is_open(const whr_pass *pass, whr_token name) {
  const whr_identifier *symbol = whr_pass_find(pass, name);
  if (symbol && symbol->mentioned) return symbol->includes_before != pass->includes;
  return pass->includes || may_be_predefined(name);
}

static bool is_defined(whr_pass *pass, whr_token name) {
  if (whr_token_is(name, "__OPENCL_VERSION__")) return true;
  if (is_open(pass, name)) return ask(pass, (whr_tokens){&name, 1}, 2 * pass->includes);
  const whr_identifier *symbol = whr_pass_find(pass, name);
  return symbol && symbol->is_macro;
}

static bool holds(whr_pass *pass, whr_tokens condition) {
  whr_tokens decided = {0}, expanded = {0};
  while (condition.count) {
    whr_token token = *whr_tokens_take(&condition, 1).items;
    if (whr_token_is(token, "defined")) {
      bool bracketed = whr_tokens_accept(&condition, "(");
      whr_token name = whr_tokens_at(whr_tokens_take(&condition, bracketed ? 2 : 1), 0);
      token = whr_token_make(is_defined(pass, name) ? "1" : "0", 1);
    }
    whr_pass_add(pass, &decided, token);
  }
  whr_pass_expand(pass, decided, &expanded);
  uint64_t seed = 2 * pass->includes + 1;
  for (size_t i = 0; i < expanded.count; i++) {
    whr_token *token = &expanded.items[i];
    // Two doubtful macros are two questions, even if they were given the same value.
    if (token->doubtful) seed = seed * 31 + pass->source.count;
    if (token->kind == WHR_TOKEN_NAME && !token->doubtful && !is_open(pass, *token))
      *token = whr_token_make("0", 1);
  }
  int32_t value;
  if (!whr_evaluate(expanded, &value)) value = ask(pass, expanded, seed);
  free(decided.items);
  free(expanded.items);
  return value != 0;
}

// Skips lines, and gives the first of `directives` that belongs to the present conditional.
static whr_tokens skip_to(whr_pass *pass, const char *directives) {
  for (size_t depth = 0; pass->source.count;) {
    whr_tokens line = take_line(pass, &pass->source);
    whr_token directive = directive_of(line);
    if (!depth && whr_token_is(directive, directives)) return line;
    depth += whr_token_is(directive, OPENS);
    depth -= depth && whr_token_is(directive, "endif");
  }
  return (whr_tokens){0};
}

static void choose_branch(whr_pass *pass, whr_tokens line) {
  for (; line.count && pass->status == WHR_OK; line = skip_to(pass, CONTINUES " endif")) {
    whr_token directive = directive_of(whr_tokens_take(&line, 2));
    if (whr_token_is(directive, "else endif")) return;
    if (whr_token_is(directive, "if elif")
            ? holds(pass, line)
            : is_defined(pass, whr_tokens_at(line, 0)) == whr_token_is(directive, "ifdef elifdef"))
      return;
  }
}

static void define(whr_pass *pass, whr_tokens line, bool is_macro) {
  whr_identifier *macro = whr_pass_declare(pass, whr_tokens_at(whr_tokens_take(&line, 1), 0));
  if (!macro) return;
  macro->mentioned = true;
  macro->includes_before = pass->includes;
  macro->is_macro = is_macro;
  macro->takes_arguments = !whr_tokens_at(line, 0).follows_space && whr_tokens_accept(&line, "(");
  macro->params = macro->takes_arguments ? whr_tokens_take_until(&line, ")") : (whr_tokens){0};
  macro->variadic = whr_token_is(whr_tokens_at(macro->params, macro->params.count - 1), "...");
  if (macro->variadic && macro->params.count % 2 == 0) macro->params.count--; // "name..."
  macro->body = line;
  pass->definitions++;

  ptrdiff_t braces = 0;
  macro->structural = !count_braces(line, &braces) || braces;
  pass->hides_braces |= macro->structural;
  for (size_t i = 0; i < line.count; i++)
    macro->structural |= whr_token_is(line.items[i], WHR_KERNEL_WORDS);
}

static void obey(whr_pass *pass, whr_tokens line) {
  whr_token directive = directive_of(line), subject = whr_tokens_at(line, 2);
  if (whr_token_is(directive, OPENS)) {
    choose_branch(pass, line);
  } else if (whr_token_is(directive, CONTINUES)) {
    skip_to(pass, "endif");
  } else if (whr_token_is(directive, "define undef")) {
    whr_tokens_take(&line, 2);
    define(pass, line, whr_token_is(directive, "define"));
  } else if (whr_token_is(directive, "include include_next import")) {
    pass->includes++;
  } else if (whr_token_is(directive, "pragma")) {
    pass->packs |= whr_token_is(subject, "pack options align ms_struct");
    pass->answers->incomplete |= whr_token_is(subject, "pop_macro");
  }
}

whr_token whr_pass_next_in_source(whr_pass *pass) {
  while (pass->status == WHR_OK && at_directive(pass->source))
    obey(pass, take_line(pass, &pass->source));
  return whr_tokens_at(whr_tokens_take(&pass->source, pass->status == WHR_OK), 0);
}
