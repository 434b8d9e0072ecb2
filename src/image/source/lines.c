#include "image/source/lines.h"

#include <ctype.h>
#include <string.h>

static const char *skip_comment(const char *at) {
  if (at[0] == '/' && at[1] == '*') {
    const char *end = strstr(at + 2, "*/");
    return end ? end + 2 : at + strlen(at);
  }
  if (at[0] != '/' || at[1] != '/') return at;
  while (*at && *at != '\n') at = whr_skip_splice(at) == at ? at + 1 : whr_skip_splice(at);
  return at;
}

// Stays on the line.
static const char *skip_blanks(const char *at) {
  for (const char *before = NULL; before != at;) {
    before = at;
    at = skip_comment(whr_skip_splice(at + strspn(at, " \t\r\f\v")));
  }
  return at;
}

static const char *skip_space(const char *at) {
  for (at = skip_blanks(at); *at == '\n';) at = skip_blanks(at + 1);
  return at;
}

const char *whr_skip_token(const char *at) {
  char quote = *at++;
  if (quote != '"' && quote != '\'') return at;
  while (*at && *at != '\n' && *at != quote)
    at = whr_skip_splice(at) != at ? whr_skip_splice(at) : at + (at[0] == '\\' && at[1] ? 2 : 1);
  return *at == quote ? at + 1 : at;
}

whr_line whr_line_read(const char *start) {
  const char *at = skip_blanks(start);
  whr_line line = {start, NULL, *at == '#' ? skip_blanks(at + 1) : NULL};
  while (*at && *at != '\n') at = skip_blanks(whr_skip_token(at));
  line.end = *at ? at + 1 : at;
  return line;
}

size_t whr_word_length(const char *at) {
  size_t length = 0;
  while (isalnum((unsigned char)at[length]) || at[length] == '_') length++;
  return length;
}

const char *whr_after_word(const char *at, const char *word) {
  size_t length = strlen(word);
  if (!at || whr_word_length(at) != length || strncmp(at, word, length) != 0) return NULL;
  return skip_blanks(at + length);
}

int whr_line_nesting(whr_line line) {
  const char *directive = line.directive;
  if (whr_after_word(directive, "endif")) return -1;
  return whr_after_word(directive, "if") || whr_after_word(directive, "ifdef") ||
         whr_after_word(directive, "ifndef");
}

bool whr_line_is_pragma_once(whr_line line) {
  return whr_after_word(whr_after_word(line.directive, "pragma"), "once") != NULL;
}

bool whr_has_pragma_once(const char *text) {
  for (whr_line line = whr_line_read(text); *line.start; line = whr_line_read(line.end))
    if (whr_line_is_pragma_once(line)) return true;
  return false;
}

bool whr_has_include_guard(const char *text) {
  whr_line line = whr_line_read(skip_space(text));
  const char *tested = whr_after_word(line.directive, "ifndef");
  const char *defined = whr_after_word(whr_line_read(skip_space(line.end)).directive, "define");
  if (!tested || !defined || whr_word_length(tested) != whr_word_length(defined) ||
      strncmp(tested, defined, whr_word_length(tested)) != 0)
    return false;
  for (int depth = 1; depth && *line.end;) {
    line = whr_line_read(line.end);
    depth += whr_line_nesting(line);
    if (depth == 1 && line.directive && !strncmp(line.directive, "el", 2)) return false;
  }
  return !*skip_space(line.end);
}
