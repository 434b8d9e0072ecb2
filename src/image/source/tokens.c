#include "image/source/tokens.h"

#include "image/source/lines.h"

#include <string.h>

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_letter(char c) {
  return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '$' || (c & 0x80);
}

// clang takes Unicode's spaces for blanks, and code that was pasted from a page is full of them.
static size_t wide_space_length(const char *at) {
  const unsigned char *c = (const unsigned char *)at;
  if (c[0] == 0xC2) return c[1] == 0x85 || c[1] == 0xA0 ? 2 : 0;
  if ((c[0] & 0xF0) != 0xE0 || (c[1] & 0xC0) != 0x80 || (c[2] & 0xC0) != 0x80) return 0;
  unsigned point = (c[0] & 0x0FU) << 12 | (c[1] & 0x3FU) << 6 | (c[2] & 0x3FU);
  bool is_space = (point >= 0x2000 && point <= 0x200A) || point == 0x1680 || point == 0x180E ||
                  point == 0x2028 || point == 0x2029 || point == 0x202F || point == 0x205F ||
                  point == 0x3000;
  return is_space ? 3 : 0;
}

static void simplify(char *text) {
  char *to = text;
  for (const char *from = text; *from;) {
    const char *after = whr_skip_splice(from);
    if (after != from) {
      from = after;
      continue;
    }
    size_t space = *from & 0x80 ? wide_space_length(from) : 0;
    *to++ = (char)(space ? ' ' : *from);
    from += space ? space : 1;
  }
  *to = '\0';
}

static const char *token_end(const char *at) {
  char first = *at++;
  if (is_letter(first)) {
    while (is_letter(*at) || is_digit(*at)) at++;
  } else if (is_digit(first) || (first == '.' && is_digit(*at))) {
    while (is_letter(*at) || is_digit(*at) || *at == '.' ||
           ((*at == '+' || *at == '-') && strchr("eEpP", at[-1])))
      at++;
  } else if (first == '"' || first == '\'') {
    // One that is not closed ends with its line, as prose under "#if 0" needs.
    while (*at && *at != '\n' && *at != first) at += at[0] == '\\' && at[1] ? 2 : 1;
    if (*at == first) at++;
  } else if (first == '.' && at[0] == '.' && at[1] == '.') {
    at += 2;
  } else if ((*at == first && strchr("#&|<>+-", first)) || (*at == '=' && strchr("<>=!", first))) {
    at++;
  }
  return at;
}

whr_token whr_token_make(const char *text, size_t length) {
  whr_token_kind kind = is_letter(*text)  ? WHR_TOKEN_NAME
                        : is_digit(*text) ? WHR_TOKEN_NUMBER
                                          : WHR_TOKEN_OTHER;
  return (whr_token){.text = text, .length = (uint32_t)length, .kind = (uint8_t)kind};
}

whr_status whr_tokenize(char *text, whr_tokens *tokens) {
  simplify(text);
  bool starts_line = true;
  for (const char *at = text, *previous_end = NULL; *at;) {
    if (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
      starts_line |= *at++ == '\n';
    } else if (at[0] == '/' && at[1] == '/') {
      at = strchrnul(at, '\n');
    } else if (at[0] == '/' && at[1] == '*') {
      for (at += 2; *at && !(at[0] == '*' && at[1] == '/');) at++;
      if (*at) at += 2;
    } else {
      const char *end = token_end(at);
      whr_token token = whr_token_make(at, (size_t)(end - at));
      token.starts_line = starts_line;
      token.follows_space = at != previous_end;
      WHR_TRY(whr_tokens_add(tokens, token));
      starts_line = false;
      at = previous_end = end;
    }
  }
  return WHR_OK;
}

whr_status whr_tokens_add(whr_tokens *tokens, whr_token token) {
  WHR_TRY(whr_array_grow((void *)&tokens->items, tokens->count, sizeof token));
  tokens->items[tokens->count++] = token;
  return WHR_OK;
}

bool whr_token_is(whr_token token, const char *words) {
  for (const char *end = words; *words; words = *end ? end + 1 : end) {
    for (end = words; *end && *end != ' ';) end++;
    if (end - words == token.length && *words == *token.text &&
        memcmp(words, token.text, token.length) == 0)
      return true;
  }
  return false;
}

whr_tokens whr_tokens_take(whr_tokens *tokens, size_t count) {
  whr_tokens front = {tokens->items, count < tokens->count ? count : tokens->count};
  if (front.count) tokens->items += front.count;
  tokens->count -= front.count;
  return front;
}

bool whr_tokens_accept(whr_tokens *tokens, const char *words) {
  return whr_token_is(whr_tokens_at(*tokens, 0), words) && whr_tokens_take(tokens, 1).count;
}

whr_tokens whr_tokens_take_until(whr_tokens *tokens, const char *words) {
  size_t count = 0;
  for (size_t depth = 0; count < tokens->count; count++) {
    whr_token token = tokens->items[count];
    if (!depth && whr_token_is(token, words)) break;
    depth += whr_token_is(token, "( [ {");
    depth -= depth && whr_token_is(token, ") ] }");
  }
  whr_tokens front = whr_tokens_take(tokens, count);
  whr_tokens_take(tokens, 1);
  return front;
}
