#include "tools/json.h"

#include <inttypes.h>
#include <stdio.h>

static int depth;
static bool follows_item;

static void begin_item(const char *key) {
  if (depth) printf("%s\n%*s", follows_item ? "," : "", 2 * depth, "");
  if (key) printf("\"%s\": ", key);
  follows_item = true;
}

void json_open(const char *key, char bracket) {
  begin_item(key);
  putchar(bracket);
  depth++;
  follows_item = false;
}

void json_close(char bracket) {
  depth--;
  if (follows_item) printf("\n%*s", 2 * depth, "");
  printf("%c%s", bracket, depth ? "" : "\n");
  follows_item = true;
}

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

void json_string(const char *key, const char *text) {
  begin_item(key);
  if (!text) {
    printf("null");
    return;
  }
  putchar('"');
  for (const unsigned char *at = (const unsigned char *)text; *at;) {
    int length = utf8_length(at);
    if (!length || *at < 0x20)
      printf("\\u%04x", length ? *at : 0xfffd);
    else
      printf("%s%.*s", *at == '"' || *at == '\\' ? "\\" : "", length, (const char *)at);
    at += length ? length : 1;
  }
  putchar('"');
}

void json_number(const char *key, uint64_t number) {
  begin_item(key);
  printf("%" PRIu64, number);
}

void json_bool(const char *key, bool value) {
  begin_item(key);
  printf("%s", value ? "true" : "false");
}

void json_nonzero(const char *key, uint64_t number) {
  if (number)
    json_number(key, number);
  else
    json_string(key, NULL);
}

void json_sizes(const char *key, const size_t sizes[3]) {
  begin_item(key);
  printf("[%zu, %zu, %zu]", sizes[0], sizes[1], sizes[2]);
}

void json_bits(const char *key, uint64_t bits, const char *(*name_of)(uint64_t)) {
  json_open(key, '[');
  for (; bits; bits &= bits - 1) {
    const char *name = name_of ? name_of(bits & -bits) : NULL;
    if (name)
      json_string(NULL, name);
    else
      json_number(NULL, bits & -bits);
  }
  json_close(']');
}
