#include "compiler/preamble.h"

#include "image/source/tokens.h"

#include <string.h>
#include <sys/stat.h>

/// Like those of C++, they mean the same in any order.
static const char c_headers[] =
    "assert.h ctype.h errno.h fenv.h float.h inttypes.h limits.h locale.h math.h setjmp.h signal.h "
    "stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h wchar.h wctype.h "
    "dirent.h dlfcn.h fcntl.h getopt.h pthread.h sched.h strings.h sys/mman.h sys/resource.h "
    "sys/stat.h sys/time.h sys/types.h sys/wait.h unistd.h";

typedef enum outcome { GOES_ON, FOUND, BLOCKED } outcome;

typedef struct reader {
  const invocation *given;
  list macros;
  list open, finished; ///< of `struct stat`
} reader;

static bool is_file(const char *path, struct stat *status) {
  return stat(path, status) == 0 && !S_ISDIR(status->st_mode);
}

static bool is_same(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool has_file(const list *files, const struct stat *file) {
  LIST_EACH (const struct stat *, each, files) {
    if (is_same(each, file)) return true;
  }
  return false;
}

typedef struct search {
  const char *path; ///< NULL if there is no such file
  bool ambiguous;   ///< so only clang knows which it is
  bool own, users;  ///< whose folders have it; one that both name is the compiler's
} search;

static search find(const invocation *given, const char *name, bool quoted) {
  search result = {0};
  list own = {0}, all = {0};
  LIST_EACH (const front_option *, each, &given->options) {
    if (!is_folder(each) || (!quoted && equal(each->name, "-iquote"))) continue;
    const char *path = format("%s/%s", each->value, name);
    struct stat *file = allocate(1, sizeof *file);
    if (!is_file(path, file)) continue;
    result.ambiguous |= all.count && !has_file(&all, file);
    if (!result.path) result.path = path;
    list_add(&all, file);
    if (each->role == ROLE_OWN_FOLDER) list_add(&own, file);
  }
  result.own = own.count;
  LIST_EACH (const struct stat *, each, &all) result.users |= !has_file(&own, each);
  return result;
}

static const char *spelling(whr_token token) {
  return format("%.*s", (int)token.length, token.text);
}

// NULL if it takes a macro to know.
static const char *included_name(whr_tokens line) {
  if (!line.count) return NULL;
  whr_token last = line.items[line.count - 1];
  const char *start = line.items[0].text, *end = last.text + last.length - 1;
  bool whole = *start == '<' ? *end == '>' : *start == '"' && *end == '"' && line.count == 1;
  return whole && end > start ? format("%.*s", (int)(end - start - 1), start + 1) : NULL;
}

static outcome read_lines(reader *self, const char *path);

// NOLINTNEXTLINE(misc-no-recursion): as deep as the includes, none of which is entered twice
static outcome follow(reader *self, const char *includer, whr_tokens line) {
  const char *name = included_name(line);
  if (!name) return BLOCKED;
  bool quoted = *line.items[0].text == '"';
  const char *beside = format("%.*s%s", (int)(file_name(includer) - includer), includer, name);
  if (*name == '/') return read_lines(self, name);
  if (quoted && is_file(beside, &(struct stat){0})) return read_lines(self, beside);
  search found = find(self->given, name, quoted);
  if (equal(name, SYCL_HEADER)) return quoted && found.ambiguous ? BLOCKED : FOUND;
  if (found.own && !found.users && (!strpbrk(name, "./") || matches(name, c_headers)))
    return GOES_ON;
  return found.path && !found.ambiguous ? read_lines(self, found.path) : BLOCKED;
}

static bool may_be_defined(const reader *self, const char *name) {
  LIST_EACH (const char *, each, &self->macros) {
    if (equal(each, name)) return true;
  }
  LIST_EACH (const front_option *, each, &self->given->options) {
    if (each->role == ROLE_MACRO && equal(macro_name(each), name)) return true;
  }
  return false;
}

static whr_tokens take_line(whr_tokens *rest) {
  size_t count = 1;
  while (count < rest->count && !rest->items[count].starts_line) count++;
  return whr_tokens_take(rest, count);
}

// The one condition that is understood: an include guard, the first time.
static bool is_new_guard(const reader *self, whr_tokens line, whr_tokens rest) {
  whr_tokens next = take_line(&rest);
  return line.count == 1 && !may_be_defined(self, spelling(line.items[0])) &&
         whr_tokens_accept(&next, "#") && whr_tokens_accept(&next, "define") &&
         whr_tokens_accept(&next, spelling(line.items[0]));
}

// NOLINTNEXTLINE(misc-no-recursion): see `follow`
static outcome obey(reader *self, const char *path, whr_tokens line, whr_tokens rest) {
  if (!whr_tokens_accept(&line, "#")) return BLOCKED;
  if (whr_tokens_accept(&line, "include")) return follow(self, path, line);
  if (whr_tokens_accept(&line, "define undef")) {
    list_add(&self->macros, spelling(whr_tokens_at(line, 0)));
    return GOES_ON;
  }
  if (whr_tokens_accept(&line, "ifndef")) return is_new_guard(self, line, rest) ? GOES_ON : BLOCKED;
  if (whr_tokens_accept(&line, "pragma"))
    return whr_tokens_accept(&line, "once") ? GOES_ON : BLOCKED;
  return whr_tokens_accept(&line, "endif") ? GOES_ON : BLOCKED;
}

// NOLINTNEXTLINE(misc-no-recursion): see `follow`
static outcome read_lines(reader *self, const char *path) {
  struct stat *file = allocate(1, sizeof *file);
  if (stat(path, file) != 0 || !S_ISREG(file->st_mode)) return BLOCKED;
  if (has_file(&self->finished, file)) return GOES_ON;
  if (has_file(&self->open, file)) return BLOCKED;
  list_add(&self->open, file);
  size_t size;
  char *text = read_file(path, &size);
  whr_tokens rest = {0};
  if (strlen(text) != size || whr_tokenize(text, &rest) != WHR_OK) return BLOCKED;
  while (rest.count) {
    whr_tokens line = take_line(&rest);
    outcome result = obey(self, path, line, rest);
    if (result != GOES_ON) return result;
  }
  list_add(&self->finished, file);
  return GOES_ON;
}

preamble read_preamble(const invocation *of) {
  reader self = {.given = of};
  if (read_lines(&self, of->source) == FOUND) return (preamble){.macros = self.macros};
  return (preamble){.obstacle = "the source does not begin with <" SYCL_HEADER ">"};
}
