// Turns a compiler's options into the directives that they stand for.
#include "image/source/pass.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

static const char predefined[] = "#define __kernel_exec(x, type) __kernel\n"
                                 "#define kernel_exec(x, type) __kernel\n";
static const char include[] = "#include\n";

// Copies one word without its double quotes, and gives the end of the copy.
static char *copy_word(const char **options, char *to) {
  const char *from = *options + strspn(*options, BLANKS);
  for (bool quoted = false; *from && (quoted || !strchr(BLANKS, *from)); from++) {
    if (*from == '"')
      quoted = !quoted;
    else
      *to++ = (char)(strchr(BLANKS, *from) ? ' ' : *from);
  }
  *options = from;
  return to;
}

char *whr_source_prelude(const char *options) {
  // The option that grows most is "-D", to "#define  1\n".
  char *prelude = malloc(sizeof predefined + 6 * strlen(options) + sizeof include);
  if (!prelude) return NULL;
  char *to = stpcpy(prelude, predefined);
  bool includes = false;
  while (*(options += strspn(options, BLANKS))) {
    bool defines = strncmp(options, "-D", 2) == 0;
    if (!defines && strncmp(options, "-U", 2) != 0) {
      includes |= strncmp(options, "-include", 8) == 0 || strncmp(options, "-imacros", 8) == 0;
      copy_word(&options, to);
      continue;
    }
    options += 2;
    char *word = stpcpy(to, defines ? "#define " : "#undef ");
    to = copy_word(&options, word);
    char *equals = memchr(word, '=', (size_t)(to - word));
    if (equals) *equals = ' ';
    to = stpcpy(to, defines && !equals ? " 1\n" : "\n");
  }
  stpcpy(to, includes ? include : "");
  return prelude;
}
