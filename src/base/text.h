// Pieces of the short texts that people type: settings and selectors.
#ifndef WHR_BASE_TEXT_H
#define WHR_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/// Not terminated. Print it with "%.*s".
typedef struct whr_text {
  const char *data;
  int size;
} whr_text;

/// `string` without the white space around it; empty for NULL.
whr_text whr_text_of(const char *string);

/// Moves what precedes the first `separator` from `rest` to `out_piece`, trimmed. False if there
/// is no separator: then the piece is all of `rest`.
bool whr_text_cut(whr_text *rest, char separator, whr_text *out_piece);

/// Takes `count` characters, and the white space after them, off the front.
whr_text whr_text_skip(whr_text text, int count);

/// Compares without regard to ASCII letter case.
bool whr_text_is(whr_text text, const char *word);

/// Takes decimal digits off the front. False if there are none, or if they overflow.
bool whr_text_take_number(whr_text *text, size_t *out_number);

#endif
