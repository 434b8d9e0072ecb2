#include "tools/json.h"

#include "base/json_text.h"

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

void json_string(const char *key, const char *text) {
  begin_item(key);
  if (!text) {
    printf("null");
    return;
  }
  putchar('"');
  for (char piece[256]; *text; (void)fputs(piece, stdout))
    text = whr_json_escape(text, piece, sizeof piece);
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
