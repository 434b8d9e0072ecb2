#include "tools/source.h"

#include "base/error.h"
#include "base/file.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_RESULT_SIZE (64L << 20)
#define MAX_NESTING 200

typedef struct seen_file {
  dev_t device;
  ino_t inode;
  bool open;    // is being inlined now
  bool settled; // is guarded and was included unconditionally, so further copies would be empty
} seen_file;

typedef struct inliner {
  const source_settings *settings;
  FILE *out;
  seen_file *files;
  size_t file_count;
  int nesting;
} inliner;

// The file being copied.
typedef struct cursor {
  const char *path;
  const char *name; // for #line: as its includer spelled it
  size_t line;      // of the current logical line's start
  size_t next_line;
  int conditions; // how many #if surround this line, in any file, include guards aside
} cursor;

// A logical line: spliced lines and comments that span lines belong to it.
typedef struct logical_line {
  const char *start, *end;
  const char *directive; // what follows the '#', or NULL
} logical_line;

static const char *skip_splice(const char *at) {
  if (at[0] != '\\') return at;
  return at[1] == '\n' ? at + 2 : at[1] == '\r' && at[2] == '\n' ? at + 3 : at;
}

static const char *skip_comment(const char *at) {
  if (at[0] == '/' && at[1] == '*') {
    const char *end = strstr(at + 2, "*/");
    return end ? end + 2 : at + strlen(at);
  }
  if (at[0] != '/' || at[1] != '/') return at;
  while (*at && *at != '\n') at = skip_splice(at) == at ? at + 1 : skip_splice(at);
  return at;
}

// Stays on the line.
static const char *skip_blanks(const char *at) {
  for (const char *before = NULL; before != at;) {
    before = at;
    at = skip_comment(skip_splice(at + strspn(at, " \t\r\f\v")));
  }
  return at;
}

static const char *skip_space(const char *at) {
  for (at = skip_blanks(at); *at == '\n';) at = skip_blanks(at + 1);
  return at;
}

static const char *skip_token(const char *at) {
  char quote = *at++;
  if (quote != '"' && quote != '\'') return at;
  while (*at && *at != '\n' && *at != quote)
    at = skip_splice(at) != at ? skip_splice(at) : at + (at[0] == '\\' && at[1] ? 2 : 1);
  return *at == quote ? at + 1 : at;
}

static logical_line read_line(const char *start) {
  const char *at = skip_blanks(start);
  logical_line line = {start, NULL, *at == '#' ? skip_blanks(at + 1) : NULL};
  while (*at && *at != '\n') at = skip_blanks(skip_token(at));
  line.end = *at ? at + 1 : at;
  return line;
}

static size_t word_length(const char *at) {
  size_t length = 0;
  while (isalnum((unsigned char)at[length]) || at[length] == '_') length++;
  return length;
}

// What follows `word`, if `at` (which may be NULL) starts with it; else NULL.
static const char *after_word(const char *at, const char *word) {
  size_t length = strlen(word);
  if (!at || word_length(at) != length || strncmp(at, word, length) != 0) return NULL;
  return skip_blanks(at + length);
}

static int nesting_change(const char *directive) {
  if (after_word(directive, "endif")) return -1;
  return after_word(directive, "if") || after_word(directive, "ifdef") ||
         after_word(directive, "ifndef");
}

static bool is_pragma_once(const char *directive) {
  return after_word(after_word(directive, "pragma"), "once") != NULL;
}

static bool has_pragma_once(const char *text) {
  for (logical_line line = read_line(text); *line.start; line = read_line(line.end))
    if (is_pragma_once(line.directive)) return true;
  return false;
}

// Whether all of the text is inside "#ifndef X, #define X ... #endif".
static bool has_include_guard(const char *text) {
  logical_line line = read_line(skip_space(text));
  const char *tested = after_word(line.directive, "ifndef");
  const char *defined = after_word(read_line(skip_space(line.end)).directive, "define");
  if (!tested || !defined || word_length(tested) != word_length(defined) ||
      strncmp(tested, defined, word_length(tested)) != 0)
    return false;
  for (int depth = 1; depth && *line.end;) {
    line = read_line(line.end);
    depth += nesting_change(line.directive);
    if (depth == 1 && line.directive && !strncmp(line.directive, "el", 2)) return false;
  }
  return !*skip_space(line.end);
}

// Writes a string literal's contents. '?' is escaped against trigraphs.
static void put_escaped(FILE *out, const char *text) {
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    (void)fprintf(out, iscntrl(*at) || strchr("\"\\?", *at) ? "\\%03o" : "%c", *at);
}

static void put_line_mark(FILE *out, size_t line, const char *name) {
  (void)fprintf(out, "#line %zu \"", line);
  put_escaped(out, name);
  (void)fputs("\"\n", out);
}

// The branch may never be taken, as when a header is shared with host code: let the driver decide.
static whr_status refuse_include(inliner *self, const cursor *from, const char *name,
                                 const char *why) {
  if (from->conditions <= 0)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "%s:%zu: cannot inline '%s': %s", from->path,
                    from->line, name, why);
  (void)fputs("#error \"wherry pack could not inline '", self->out);
  put_escaped(self->out, name);
  (void)fprintf(self->out, "': %s\"\n", why);
  return WHR_OK;
}

// Sets `*out_path` to NULL if there is no such file.
static whr_status find_include(const inliner *self, const char *includer, const char *name,
                               bool quoted, char **out_path) {
  // Place 0 is the includer's folder.
  for (size_t place = !quoted && name[0] != '/'; place <= self->settings->folder_count; place++) {
    const char *slash = strrchr(includer, '/');
    int kept = slash && name[0] != '/' ? (int)(slash + 1 - includer) : 0;
    if ((place ? asprintf(out_path, "%s/%s", self->settings->folders[place - 1], name)
               : asprintf(out_path, "%.*s%s", kept, includer, name)) < 0) {
      *out_path = NULL;
      return whr_fail_no_memory();
    }
    struct stat status;
    if (stat(*out_path, &status) == 0 && S_ISREG(status.st_mode)) return WHR_OK;
    free(*out_path);
  }
  *out_path = NULL;
  return WHR_OK;
}

static whr_status find_seen(inliner *self, const char *path, size_t *out_index) {
  struct stat status;
  if (stat(path, &status) != 0) return whr_fail(WHR_ERROR_IO, "cannot read '%s': %m", path);
  for (*out_index = 0; *out_index < self->file_count; ++*out_index) {
    const seen_file *file = &self->files[*out_index];
    if (file->device == status.st_dev && file->inode == status.st_ino) return WHR_OK;
  }
  seen_file *grown = reallocarray(self->files, self->file_count + 1, sizeof *grown);
  if (!grown) return whr_fail_no_memory();
  self->files = grown;
  grown[self->file_count++] = (seen_file){.device = status.st_dev, .inode = status.st_ino};
  return WHR_OK;
}

static whr_status copy_file(inliner *self, const cursor *from, const char *path, const char *name,
                            const char *text);

static whr_status copy_include(inliner *self, const cursor *from, const char *operand) {
  bool quoted = operand[0] == '"';
  bool literal = quoted || operand[0] == '<';
  char *name = literal ? strndup(operand + 1, strcspn(operand + 1, quoted ? "\"\n" : ">\n"))
                       : strndup(operand, word_length(operand));
  if (!name) return whr_fail_no_memory();
  char *path = NULL;
  void *text = NULL;
  size_t size = 0;
  whr_status status = literal ? find_include(self, from->path, name, quoted, &path) : WHR_OK;
  if (status == WHR_OK && !path)
    status = refuse_include(self, from, name,
                            literal ? "no such file; name its folder with -I"
                                    : "a macro gives the name; spell it out");
  if (path) status = whr_file_read(path, &text, &size);
  if (text) status = self->settings->on_include(self->settings->user, path);
  if (text && status == WHR_OK)
    status = strlen(text) == size ? copy_file(self, from, path, name, text)
                                  : refuse_include(self, from, name, "it is not text");
  put_line_mark(self->out, from->next_line, from->name);
  free(text);
  free(path);
  free(name);
  return status;
}

static whr_status copy_lines(inliner *self, cursor *at, const char *text) {
  for (logical_line line = read_line(text); *line.start; line = read_line(line.end)) {
    at->line = at->next_line;
    for (const char *c = line.start; c < line.end; c++) at->next_line += *c == '\n';
    at->conditions += nesting_change(line.directive);
    const char *operand = after_word(line.directive, "include");
    if (operand) {
      WHR_TRY(copy_include(self, at, operand));
    } else if (is_pragma_once(line.directive)) {
      put_line_mark(self->out, at->next_line, at->name);
    } else {
      (void)fwrite(line.start, 1, (size_t)(line.end - line.start), self->out);
      if (line.end[-1] != '\n') (void)fputc('\n', self->out);
    }
  }
  return WHR_OK;
}

static whr_status copy_file(inliner *self, const cursor *from, const char *path, const char *name,
                            const char *text) {
  if (!strncmp(text, "\xef\xbb\xbf", 3)) text += 3; // a byte order mark is valid only at the start
  size_t index = 0;
  WHR_TRY(find_seen(self, path, &index));
  bool once = has_pragma_once(text);
  bool guard = has_include_guard(text);
  seen_file *file = &self->files[index];
  if (file->settled || (file->open && (once || guard))) return WHR_OK;
  if (file->open) return refuse_include(self, from, name, "it includes itself");
  if (self->nesting == MAX_NESTING || ftell(self->out) > MAX_RESULT_SIZE)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "%s:%zu: the includes pass %d levels or %ld MiB",
                    from->path, from->line, MAX_NESTING, MAX_RESULT_SIZE >> 20);
  file->open = true;
  file->settled = (once || guard) && from->conditions <= 0;

  bool wrap = once && !file->settled;
  if (wrap) (void)fprintf(self->out, "#ifndef WHR_ONCE_%zu\n#define WHR_ONCE_%zu\n", index, index);
  put_line_mark(self->out, 1, name[0] == '/' ? strrchr(name, '/') + 1 : name);
  cursor at = {path, name, 0, 1, from->conditions - guard};
  self->nesting++;
  whr_status status = copy_lines(self, &at, text);
  self->nesting--;
  self->files[index].open = false;
  if (wrap) (void)fputs("#endif\n", self->out);
  return status;
}

// Definitions go in the text, as drivers disagree on how build options are quoted.
static whr_status put_definition(FILE *out, const char *definition) {
  size_t name_length = word_length(definition);
  size_t length = strlen(definition);
  if (!name_length || isdigit((unsigned char)definition[0]) ||
      !strchr("=(", definition[name_length]) || strpbrk(definition, "\r\n") ||
      definition[length - 1] == '\\')
    return whr_fail(WHR_ERROR_INVALID_VALUE, "-D '%s' is not NAME or NAME=VALUE on one line",
                    definition);
  const char *equals = strchrnul(definition, '=');
  (void)fprintf(out, "#define %.*s %s\n", (int)(equals - definition), definition,
                *equals ? equals + 1 : "1");
  return WHR_OK;
}

whr_status source_inline(const source_settings *settings, const char *path, const char *text,
                         char **out_text, size_t *out_size) {
  inliner self = {.settings = settings, .out = open_memstream(out_text, out_size)};
  if (!self.out) return whr_fail_no_memory();
  whr_status status = WHR_OK;
  for (size_t i = 0; i < settings->definition_count && status == WHR_OK; i++)
    status = put_definition(self.out, settings->definitions[i]);
  const cursor top = {.path = path};
  if (status == WHR_OK) status = copy_file(&self, &top, path, basename(path), text);
  bool failed = ferror(self.out);
  if ((fclose(self.out) != 0 || failed) && status == WHR_OK) status = whr_fail_no_memory();
  free(self.files);
  if (status != WHR_OK) {
    free(*out_text);
    *out_text = NULL;
  }
  return status;
}
