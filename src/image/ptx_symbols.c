// What a PTX module declares outside its functions, and its specialization constants.
#include "image/ptx_symbols.h"
#include "image/constants.h"
#include "image/symbols.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// These have no end mark: they run up to the next directive.
static void skip_directive(scanner *in, whr_ptx_statement *statement) {
  statement->is_header = !is(in, ".file");
  do {
    statement->end = in->at;
    advance(in);
  } while (in->length && (*in->token != '.' || is_digit(in->token[1])));
}

static void note_token(const scanner *in, whr_ptx_statement *statement) {
  if (is(in, ".extern")) statement->kind = WHR_SYMBOL_IMPORT;
  if (is(in, ".visible")) statement->kind = WHR_SYMBOL_STRONG;
  if (IS_ANY(in, ".weak", ".common")) statement->kind = WHR_SYMBOL_WEAK;
  if (is(in, ".entry")) statement->kind = WHR_SYMBOL_PRIVATE;
  statement->is_function |= IS_ANY(in, ".entry", ".func");
  statement->is_shared |= is(in, ".shared");
  if (!is_name(in)) return;
  statement->name = in->token;
  statement->name_length = in->length;
}

bool whr_ptx_next_statement(scanner *in, whr_ptx_statement *out_statement) {
  whr_ptx_statement *statement = out_statement;
  *statement = (whr_ptx_statement){.begin = in->token, .kind = WHR_SYMBOL_PRIVATE};
  if (!in->length) return false;
  statement->is_debug = IS_ANY(in, ".file", ".section");
  if (IS_ANY(in, ".version", ".target", ".address_size", ".file")) {
    skip_directive(in, statement);
    return true;
  }
  bool declares = !IS_ANY(in, ".section", ".pragma", ".alias");
  bool is_func = false, has_initializer = false, in_pragma = false, ended = false;
  for (size_t depth = 0; in->length && !ended; advance(in)) {
    char first = *in->token;
    statement->end = in->at;
    if (first == '(' || first == '{') depth++;
    if ((first == ')' || first == '}') && depth) depth--;
    if (depth) continue;
    if (declares && !statement->name) note_token(in, statement);
    is_func |= is(in, ".func");
    if (is_func && (first == ')' || in->token == statement->name))
      statement->signature_end = in->at;
    has_initializer |= first == '=';
    statement->has_body = first == '}' && !has_initializer;
    ended = statement->has_body || (first == ';' && !in_pragma);
    in_pragma = statement->is_function && first != ';' && (in_pragma || is(in, ".pragma"));
  }
  return true;
}

// ".loc 1 2 3", and perhaps ", function_name LABEL+4, inlined_at 1 2 3".
bool whr_ptx_skip_location(scanner *in) {
  if (!accept(in, ".loc")) return false;
  while (in->length && (is_digit(*in->token) || IS_ANY(in, ",", "+", "inlined_at") ||
                        accept(in, "function_name")))
    advance(in);
  return true;
}

static bool is_the_drivers(const whr_ptx_statement *statement) {
  scanner name = {.token = statement->name, .length = statement->name_length};
  return statement->is_shared || IS_ANY(&name, "vprintf", "malloc", "free", "__assertfail") ||
         starts(&name, "cuda") || starts(&name, "__cuda");
}

whr_status whr_ptx_read_symbols(whr_variant *variant) {
  scanner in = scan(variant->code, variant->size);
  for (whr_ptx_statement each; whr_ptx_next_statement(&in, &each);) {
    if (!each.name) continue;
    if (each.kind == WHR_SYMBOL_IMPORT ? is_the_drivers(&each) : each.is_function && !each.has_body)
      continue;
    WHR_TRY(whr_symbols_add(variant, strndup(each.name, each.name_length), each.kind,
                            (size_t)(each.begin - in.begin)));
  }
  return WHR_OK;
}

// A slot is "0x<8 digits>; // whr.constant <id>". Inlining may repeat one.
whr_status whr_ptx_read_constants(whr_variant *variant) {
  enum { DIGITS = 8 };
  static const char mark[] = "; // whr.constant ";
  const char *code = variant->code;
  for (const char *at = code; (at = find_text(at, code + variant->size, mark)); at++) {
    const char *number = at + strlen(mark), *value = at - code >= DIGITS + 2 ? at - DIGITS : NULL;
    unsigned long long id = strtoull(number, NULL, 10);
    if (!value || value[-1] != 'x' || strspn(value, "0123456789abcdefABCDEF") != DIGITS ||
        !is_digit(*number) || id > UINT32_MAX)
      return whr_fail_image("a constant is not written as '0x<8 digits>%s<id>'", mark);
    WHR_TRY(whr_slots_add(variant, (whr_slot){.id = (uint32_t)id,
                                              sizeof(uint32_t),
                                              (size_t)(value - code),
                                              strtoull(value, NULL, 16)}));
    WHR_TRY(whr_specs_add(variant, (whr_spec){.id = (uint32_t)id, .size = sizeof(uint32_t)}));
    WHR_TRY(whr_specs_add_leaf(variant, (whr_leaf){variant->slot_count - 1, 0, sizeof(uint32_t)}));
  }
  return WHR_OK;
}

// Compilers put the function's position in its module into these names.
static size_t unnumbered_start(const scanner *in) {
  size_t skip = starts(in, "$L__BB") ? 6 : starts(in, "__local_depot") ? 13 : 0;
  if (starts(in, "prototype_")) skip = 10;
  while (skip && skip < in->length && is_digit(in->token[skip])) skip++;
  return skip;
}

whr_status whr_ptx_digest(const whr_variant *variant, size_t count,
                          const whr_symbol *const *symbols, whr_digest *out_digest) {
  size_t *numbers = calloc(variant->symbol_count, 2 * sizeof *numbers);
  if (!numbers) return whr_fail_no_memory();
  size_t *met = numbers + variant->symbol_count;
  for (size_t n = 0; n < count; n++) {
    met[n] = (size_t)(symbols[n] - variant->symbols);
    numbers[met[n]] = 1;
  }
  XXH3_state_t hash;
  XXH3_INITSTATE(&hash);
  XXH3_128bits_reset(&hash);
  for (size_t n = 0; n < count; n++) {
    size_t place = variant->symbols[met[n]].place;
    scanner in = scan((const char *)variant->code + place, variant->size - place), rest = in;
    whr_ptx_statement statement;
    whr_ptx_next_statement(&rest, &statement);
    for (; in.length && in.token < statement.end; advance(&in)) {
      while (whr_ptx_skip_location(&in)) continue;
      size_t skip = unnumbered_start(&in);
      XXH3_128bits_update(&hash, in.token + skip, in.length - skip);
      XXH3_128bits_update(&hash, " ", 1);
      const whr_symbol *used = whr_symbol_find(variant, in.token, in.length);
      if (!used || numbers[used - variant->symbols]) continue;
      met[count] = (size_t)(used - variant->symbols);
      numbers[met[count++]] = 1;
    }
  }
  free(numbers);
  XXH128_hash_t all = XXH3_128bits_digest(&hash);
  *out_digest = (whr_digest){all.low64, all.high64};
  return WHR_OK;
}
