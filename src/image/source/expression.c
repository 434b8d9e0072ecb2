// Integer constant expressions, in which a part may be unknown.
#include "image/source/tokens.h"

#include <stdlib.h>
#include <string.h>

#define UNKNOWN INT64_MIN

typedef struct evaluator {
  whr_tokens rest;
  size_t depth;
  bool malformed, has_unsigned, has_negative;
} evaluator;

static int64_t conditional(evaluator *e);

// Within this range, the 64 bits of #if and the 32 of an int agree.
static int64_t checked(evaluator *e, int64_t value) {
  if (value < -INT32_MAX || value > INT32_MAX) return UNKNOWN;
  e->has_negative |= value < 0;
  return value;
}

static int64_t number(evaluator *e, whr_token token) {
  char text[24] = {0}, *suffix;
  if (token.length >= sizeof text) return UNKNOWN;
  memcpy(text, token.text, token.length);
  int64_t value = strtoll(text, &suffix, 0);
  e->has_unsigned |= strpbrk(suffix, "uU") != NULL;
  return suffix[strspn(suffix, "uUlL")] ? UNKNOWN : checked(e, value);
}

static int64_t operand(evaluator *e) {
  whr_token token = whr_tokens_at(whr_tokens_take(&e->rest, 1), 0);
  if (token.kind == WHR_TOKEN_NUMBER) return number(e, token);
  if (token.kind == WHR_TOKEN_NAME) return UNKNOWN;
  if (!whr_token_is(token, "( ! ~ - +") || e->depth >= WHR_MAX_EXPRESSION_NESTING) {
    e->malformed = true;
    return UNKNOWN;
  }
  e->depth++;
  int64_t value = *token.text == '(' ? conditional(e) : operand(e);
  e->depth--;
  if (*token.text == '(') e->malformed |= !whr_tokens_accept(&e->rest, ")");
  if (value == UNKNOWN) return value;
  switch (*token.text) {
  case '!': return !value;
  case '~': return checked(e, ~value);
  case '-': return checked(e, -value);
  default: return value;
  }
}

static int64_t apply(whr_token op, int64_t a, int64_t b) {
  bool unknown = a == UNKNOWN || b == UNKNOWN;
  if (whr_token_is(op, "&&")) return !a || !b ? 0 : unknown ? UNKNOWN : 1;
  if (whr_token_is(op, "||"))
    return (a && a != UNKNOWN) || (b && b != UNKNOWN) ? 1 : unknown ? UNKNOWN : 0;
  if (unknown) return UNKNOWN;
  if (whr_token_is(op, "<< >>"))
    return a < 0 || b < 0 || b > 31 ? UNKNOWN : *op.text == '<' ? a << b : a >> b;
  switch (*op.text) {
  case '|': return a | b;
  case '^': return a ^ b;
  case '&': return a & b;
  case '=': return a == b;
  case '!': return a != b;
  case '<': return a < b || (op.length == 2 && a == b);
  case '>': return a > b || (op.length == 2 && a == b);
  case '+': return a + b;
  case '-': return a - b;
  case '*': return a * b;
  case '/': return b ? a / b : UNKNOWN;
  default: return b ? a % b : UNKNOWN;
  }
}

static int64_t binary(evaluator *e, size_t level) {
  static const char *const levels[] = {"||",    "&&",        "|",     "^",   "&",
                                       "== !=", "< > <= >=", "<< >>", "+ -", "* / %"};
  if (level == WHR_COUNT(levels)) return operand(e);
  int64_t value = binary(e, level + 1);
  while (!e->malformed) {
    whr_token op = whr_tokens_at(e->rest, 0);
    if (!whr_tokens_accept(&e->rest, levels[level])) break;
    value = checked(e, apply(op, value, binary(e, level + 1)));
  }
  return value;
}

static int64_t conditional(evaluator *e) {
  int64_t condition = binary(e, 0);
  if (e->depth >= WHR_MAX_EXPRESSION_NESTING || !whr_tokens_accept(&e->rest, "?")) return condition;
  e->depth++;
  int64_t yes = conditional(e);
  e->malformed |= !whr_tokens_accept(&e->rest, ":");
  int64_t no = conditional(e);
  e->depth--;
  return condition == UNKNOWN ? UNKNOWN : condition ? yes : no;
}

bool whr_evaluate(whr_tokens expression, int32_t *out_value) {
  for (size_t i = 0; i < expression.count; i++)
    if (expression.items[i].doubtful) return false;
  evaluator e = {.rest = expression};
  int64_t value = conditional(&e);
  if (value == UNKNOWN || e.malformed || e.rest.count || (e.has_unsigned && e.has_negative))
    return false;
  *out_value = (int32_t)value;
  return true;
}
