#include "image/text.h"

#include "base/error.h"

#include <string.h>

// Neither byte of their mark occurs in UTF-8. Without a mark, code begins with ASCII.
bool whr_text_is_wide(const void *data, size_t size) {
  const unsigned char *text = data;
  if (size >= 2 && text[0] >= 0xFE && text[0] + text[1] == 0xFE + 0xFF) return true;
  return size >= 4 && !text[0] != !text[1] && !text[0] == !text[2] && !text[1] == !text[3];
}

whr_status whr_text_check(const char *text, size_t size, whr_status bad_status) {
  if (whr_text_is_wide(text, size))
    return whr_fail(bad_status, "it is UTF-16 or UTF-32: save it as UTF-8");
  size_t length = strnlen(text, size);
  for (size_t i = length; i < size; i++)
    if (text[i]) return whr_fail(bad_status, "it is not text: byte %zu is a NUL", length);
  return WHR_OK;
}

// A tool that adds a mark may not have looked for one.
size_t whr_text_mark_length(const char *text, size_t size) {
  size_t length = 0;
  while (size - length >= 3 && memcmp(text + length, "\xEF\xBB\xBF", 3) == 0) length += 3;
  return length;
}

size_t whr_text_tidy(char *text) {
  size_t size = strlen(text);
  const char *from = text + whr_text_mark_length(text, size);
  if (from == text && !memchr(text, '\r', size)) return size;
  char *to = text;
  for (; *from; from++)
    if (*from != '\r' || from[1] != '\n') *to++ = (char)(*from == '\r' ? '\n' : *from);
  *to = '\0';
  return (size_t)(to - text);
}
