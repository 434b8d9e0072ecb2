// The preprocessor's lines, found in tidy text that stays as it is.
#ifndef WHR_IMAGE_SOURCE_LINES_H
#define WHR_IMAGE_SOURCE_LINES_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/// Spliced lines, and comments that span lines, belong to it.
typedef struct whr_line {
  const char *start, *end;
  const char *directive; ///< what follows the '#', or NULL
} whr_line;

whr_line whr_line_read(const char *start);

/// Passes over a backslash that ends its line. Compilers forgive blanks after it.
static inline const char *whr_skip_splice(const char *at) {
  if (*at != '\\') return at;
  const char *end = at + 1 + strspn(at + 1, " \t");
  return *end == '\n' ? end + 1 : at;
}

/// Passes over a literal in quotes, or else one character.
const char *whr_skip_token(const char *at);

size_t whr_word_length(const char *at);

/// What follows `word`, if `at` (which may be NULL) starts with it; else NULL.
const char *whr_after_word(const char *at, const char *word);

/// 1 if the line opens a conditional, -1 if it closes one, else 0.
int whr_line_nesting(whr_line line);

bool whr_line_is_pragma_once(whr_line line);
bool whr_has_pragma_once(const char *text);

/// Whether all of the text is inside "#ifndef X, #define X ... #endif".
bool whr_has_include_guard(const char *text);

#endif
