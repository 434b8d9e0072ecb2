// The tokens of OpenCL C, and the constant expressions made of them.
#ifndef WHR_IMAGE_SOURCE_TOKENS_H
#define WHR_IMAGE_SOURCE_TOKENS_H

#include "image/reader.h"

typedef enum whr_token_kind {
  WHR_TOKEN_END,
  WHR_TOKEN_NAME,
  WHR_TOKEN_NUMBER,
  WHR_TOKEN_OTHER,
  WHR_TOKEN_MACRO_END ///< within the preprocessor only; `text` is the macro's name
} whr_token_kind;

typedef struct whr_token {
  const char *text;
  uint32_t length;
  uint8_t kind; ///< a `whr_token_kind`
  bool starts_line : 1;
  bool follows_space : 1;
  bool final : 1;    ///< names a macro, but is not to be expanded
  bool doubtful : 1; ///< from a macro that an #include may have changed since
} whr_token;

/// A list that grows, or a part of one that is being read.
typedef struct whr_tokens {
  whr_token *items;
  size_t count;
} whr_tokens;

/// Joins the continued lines of `text` and makes its spaces plain, in place. Then it appends its
/// tokens, which point into it.
whr_status whr_tokenize(char *text, whr_tokens *tokens);
whr_token whr_token_make(const char *text, size_t length);
whr_status whr_tokens_add(whr_tokens *tokens, whr_token token);

/// Whether the token is one of `words`, which single spaces separate.
bool whr_token_is(whr_token token, const char *words);

/// The token at `index`, or the end.
static inline whr_token whr_tokens_at(whr_tokens tokens, size_t index) {
  return index < tokens.count ? tokens.items[index] : (whr_token){.text = ""};
}

/// Removes at most `count` tokens from the front, and gives them.
whr_tokens whr_tokens_take(whr_tokens *tokens, size_t count);
/// Removes the first token if it is one of `words`.
bool whr_tokens_accept(whr_tokens *tokens, const char *words);
/// Removes all up to and including the first of `words` outside brackets; gives what was before it.
whr_tokens whr_tokens_take_until(whr_tokens *tokens, const char *words);

/// False unless the value is the same for every compiler and device: names, overflow and the
/// wrapping of unsigned numbers are not guessed at.
bool whr_evaluate(whr_tokens expression, int32_t *out_value);

#endif
