#include "base/json_text.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

// The length of the character at `at`, or 0 if it is cut, overlong, a surrogate or past U+10FFFF.
static int utf8_length(const unsigned char *at) {
  static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  if (*at < 0x80) return 1;
  if (*at < 0xc0 || *at >= 0xf8) return 0;
  int length = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
  uint32_t code = *at & (0x7fU >> length);
  for (int i = 1; i < length; i++) {
    if ((at[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (at[i] & 0x3fU);
  }
  bool surrogate = code >= 0xd800 && code < 0xe000;
  return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

const char *whr_json_escape(const char *text, char *out, size_t room) {
  const unsigned char *at = (const unsigned char *)text;
  for (const char *end = out + room; *at && end - out >= (ptrdiff_t)sizeof "\\ufffd";) {
    int length = utf8_length(at);
    if (!length || *at < 0x20) {
      out += snprintf(out, (size_t)(end - out), "\\u%04x", length ? *at : 0xfffd);
    } else {
      if (*at == '"' || *at == '\\') *out++ = '\\';
      out = mempcpy(out, at, (size_t)length);
    }
    at += length ? length : 1;
  }
  *out = '\0';
  return (const char *)at;
}
