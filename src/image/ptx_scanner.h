// Cuts PTX into tokens. Its names are short, so only .c files include it.
#ifndef WHR_IMAGE_PTX_SCANNER_H
#define WHR_IMAGE_PTX_SCANNER_H

#include <stdbool.h>
#include <string.h>

typedef struct scanner {
  const char *begin, *at, *end;
  const char *token; ///< a directive, a word, a string or one other character
  size_t length;     ///< 0 at the end
  bool unterminated; ///< the text ended within a comment or a string
} scanner;

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

static inline bool is_word(char c) {
  return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '$';
}

// Not memmem, which a sanitizer has look at all the rest of the text each time.
static inline const char *find_text(const char *from, const char *end, const char *text) {
  for (; (from = memchr(from, *text, (size_t)(end - from))); from++)
    if ((size_t)(end - from) >= strlen(text) && memcmp(from, text, strlen(text)) == 0) break;
  return from;
}

static inline void skip_past(scanner *in, const char *from, const char *closer) {
  const char *found = find_text(from, in->end, closer);
  in->at = found ? found + strlen(closer) : in->end;
  if (!found && *closer != '\n') in->unterminated = true;
}

static inline void skip_blanks(scanner *in) {
  while (in->at < in->end) {
    bool slash = *in->at == '/' && in->end - in->at > 1;
    if (*in->at == ' ' || (*in->at >= '\t' && *in->at <= '\r'))
      in->at++;
    else if (*in->at == '#' || (slash && in->at[1] == '/'))
      skip_past(in, in->at, "\n");
    else if (slash && in->at[1] == '*')
      skip_past(in, in->at + 2, "*/");
    else
      return;
  }
}

static inline void advance(scanner *in) {
  skip_blanks(in);
  in->token = in->at;
  if (in->at < in->end) {
    char first = *in->at++;
    if (first == '"') {
      while (in->at < in->end && *in->at != '"')
        in->at += *in->at == '\\' && in->end - in->at > 1 ? 2 : 1;
      skip_past(in, in->at, "\"");
    } else if (first == '.' || first == '%' || is_word(first)) {
      while (in->at < in->end && is_word(*in->at)) in->at++;
    }
  }
  in->length = (size_t)(in->at - in->token);
}

static inline scanner scan(const void *code, size_t size) {
  scanner in = {.begin = code, .at = code, .end = (const char *)code + size};
  advance(&in);
  return in;
}

static inline bool starts(const scanner *in, const char *text) {
  return in->length >= strlen(text) && memcmp(in->token, text, strlen(text)) == 0;
}

static inline bool is(const scanner *in, const char *text) {
  return in->length == strlen(text) && starts(in, text);
}

static inline bool is_any(const scanner *in, const char *const *texts) {
  while (*texts && !is(in, *texts)) texts++;
  return *texts != NULL;
}

#define IS_ANY(in, ...) is_any(in, (const char *const[]){__VA_ARGS__, NULL})

static inline bool is_name(const scanner *in) {
  return in->length && !is_digit(*in->token) && (is_word(*in->token) || *in->token == '%');
}

static inline bool accept(scanner *in, const char *text) {
  if (!is(in, text)) return false;
  advance(in);
  return true;
}

#endif
