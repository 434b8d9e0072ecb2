#include "base/text.h"

#include <limits.h>
#include <string.h>

// Not <ctype.h>: the user's locale must not change what a setting means.
static bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static int lower(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

whr_text whr_text_skip(whr_text text, int count) {
  while (count < text.size && is_space(text.data[count])) count++;
  return (whr_text){text.data + count, text.size - count};
}

static whr_text trim(whr_text text) {
  while (text.size && is_space(text.data[text.size - 1])) text.size--;
  return whr_text_skip(text, 0);
}

whr_text whr_text_of(const char *string) {
  return string ? trim((whr_text){string, (int)strnlen(string, INT_MAX)}) : (whr_text){"", 0};
}

bool whr_text_cut(whr_text *rest, char separator, whr_text *out_piece) {
  const char *found = memchr(rest->data, separator, (size_t)rest->size);
  int size = found ? (int)(found - rest->data) : rest->size;
  *out_piece = trim((whr_text){rest->data, size});
  *rest = whr_text_skip(*rest, found ? size + 1 : size);
  return found != NULL;
}

bool whr_text_is(whr_text text, const char *word) {
  for (int i = 0; i < text.size; i++)
    if (!word[i] || lower(text.data[i]) != lower(word[i])) return false;
  return word[text.size] == '\0';
}

bool whr_text_take_number(whr_text *text, size_t *out_number) {
  int digits = 0;
  *out_number = 0;
  for (; digits < text->size && text->data[digits] >= '0' && text->data[digits] <= '9'; digits++)
    if (__builtin_mul_overflow(*out_number, 10, out_number) ||
        __builtin_add_overflow(*out_number, text->data[digits] - '0', out_number))
      return false;
  *text = whr_text_skip(*text, digits);
  return digits > 0;
}
