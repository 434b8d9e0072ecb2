#include "image/source/includes.h"

#include "base/file.h"
#include "base/hash.h"
#include "image/reader.h"
#include "image/source/lines.h"
#include "image/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// A file in memory, a real one, or a source that is neither.
typedef struct file_id {
  size_t memory; // its index plus 1
  dev_t device;
  ino_t inode;
} file_id;

typedef struct seen_file {
  file_id id;
  size_t index;
  const char *flaw; // why it cannot be inlined, once that is known
  bool open;        // is being inlined now
  bool guarded;
  bool settled; // is guarded and was included unconditionally, so further copies would be empty
  UT_hash_handle hh;
} seen_file;

typedef struct inliner {
  const whr_inline_settings *settings;
  FILE *out;
  seen_file *files;
  int nesting;
  bool open;
} inliner;

// The file being copied.
typedef struct cursor {
  const char *path;
  const char *name;    // for #line: as its includer spelled it
  const char *renamed; // or the quoted name in its own last #line
  size_t line;         // of the current logical line's start
  size_t next_line;
  int conditions; // how many #if surround this line, in any file, include guards aside
  bool shifted;   // some line has been replaced
} cursor;

// Writes a string literal's contents. '?' is escaped against trigraphs. A compiler warns of a
// literal that is not UTF-8, as a file's name need not be, so `as_ascii` escapes the rest too.
static void put_escaped(FILE *out, const char *text, bool as_ascii) {
  for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
    bool plain = *at < 0x80 ? *at >= ' ' && !strchr("\"\\?\x7f", *at) : !as_ascii;
    (void)fprintf(out, plain ? "%c" : "\\%03o", *at);
  }
}

void whr_put_line_mark(FILE *out, size_t line, const char *name) {
  (void)fprintf(out, "#line %zu \"", line);
  put_escaped(out, name, true);
  (void)fputs("\"\n", out);
}

const char *whr_skip_byte_order_mark(const char *text) {
  return text + whr_text_mark_length(text, strlen(text));
}

bool whr_tells_time(const char *text) {
  return strstr(text, "__DATE__") || strstr(text, "__TIME__") || strstr(text, "__TIMESTAMP__");
}

static void resume(inliner *self, cursor *at) {
  at->shifted = true;
  if (!at->renamed)
    whr_put_line_mark(self->out, at->next_line, at->name);
  else
    (void)fprintf(self->out, "#line %zu %.*s\n", at->next_line,
                  (int)(whr_skip_token(at->renamed) - at->renamed), at->renamed);
}

static void put_line(inliner *self, whr_line line) {
  (void)fwrite(line.start, 1, (size_t)(line.end - line.start), self->out);
  if (line.end[-1] != '\n') (void)fputc('\n', self->out);
}

// The branch may never be taken, as when a header is shared with host code: let the driver decide.
static whr_status refuse_include(inliner *self, const cursor *from, whr_line line, const char *name,
                                 const char *why) {
  whr_inline_mode mode = self->settings->mode;
  if (mode == WHR_INLINE_SURVEY || (mode == WHR_INLINE_LENIENT && why)) {
    self->open |= why != NULL;
    put_line(self, line);
    return WHR_OK;
  }
  if (!why) why = "no such file; name its folder with -I";
  if (mode == WHR_INLINE_STRICT && from->conditions <= 0)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "%s:%zu: cannot inline '%s': %s", from->path,
                    from->line, name, why);
  (void)fprintf(self->out, "#error \"%s '",
                mode == WHR_INLINE_STRICT ? "wherry pack could not inline" : "cannot include");
  put_escaped(self->out, name, false);
  (void)fprintf(self->out, "': %s\"\n", why);
  return WHR_OK;
}

static bool is_real_file(const char *path, file_id *out_id) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
  *out_id = (file_id){.device = status.st_dev, .inode = status.st_ino};
  return true;
}

// Sets `*out_path` to NULL if there is no such file.
static whr_status find_include(const inliner *self, const char *includer, const char *name,
                               bool quoted, char **out_path, file_id *out_id) {
  enum { BESIDE_INCLUDER, IN_CURRENT, IN_FOLDERS };
  const whr_inline_settings *settings = self->settings;
  bool searches_current = quoted && settings->mode != WHR_INLINE_STRICT;
  const char *slash = strrchr(includer, '/');
  int kept = slash && name[0] != '/' ? (int)(slash + 1 - includer) : 0;
  for (size_t place = quoted || name[0] == '/' ? BESIDE_INCLUDER : IN_CURRENT;
       place < IN_FOLDERS + settings->folder_count; place++) {
    char *path;
    if ((place >= IN_FOLDERS
             ? asprintf(&path, "%s/%s", settings->folders[place - IN_FOLDERS], name)
             : asprintf(&path, "%.*s%s", place == IN_CURRENT ? 0 : kept, includer, name)) < 0)
      return whr_fail_no_memory();
    const whr_include *memory;
    whr_status status = whr_inline_find(settings, path, &memory);
    if (memory) out_id->memory = (size_t)(memory - settings->files) + 1;
    if (status == WHR_OK &&
        (memory || ((place != IN_CURRENT || searches_current) && is_real_file(path, out_id)))) {
      *out_path = path;
      return WHR_OK;
    }
    free(path);
    WHR_TRY(status);
  }
  return WHR_OK;
}

static whr_status find_seen(inliner *self, file_id id, seen_file **out_file) {
  HASH_FIND(hh, self->files, &id, sizeof id, *out_file);
  if (*out_file) return WHR_OK;
  seen_file *file = *out_file = malloc(sizeof *file);
  if (!file) return whr_fail_no_memory();
  *file = (seen_file){.id = id, .index = HASH_COUNT(self->files)};
  HASH_ADD(hh, self->files, id, sizeof id, file);
  if (file->hh.tbl) return WHR_OK;
  free(file);
  return whr_fail_no_memory();
}

// It tidies `text`.
static whr_status copy_file(inliner *self, const cursor *from, cursor at, seen_file *file,
                            char *text);

static whr_status load(const inliner *self, const char *path, file_id id, char **out_text,
                       size_t *out_size) {
  const whr_inline_settings *settings = self->settings;
  if (id.memory) {
    *out_size = strlen(settings->files[id.memory - 1].text);
    *out_text = strdup(settings->files[id.memory - 1].text);
    return *out_text ? WHR_OK : whr_fail_no_memory();
  }
  WHR_TRY(whr_file_read(path, (void **)out_text, out_size));
  return settings->on_include ? settings->on_include(settings->user, path) : WHR_OK;
}

// Sets `*out_why` if the file cannot be inlined. A file is read again only to be written again, so
// the limit on the result bounds the work.
static whr_status copy_found(inliner *self, const cursor *from, cursor at, file_id id,
                             const char **out_why) {
  seen_file *file;
  WHR_TRY(find_seen(self, id, &file));
  if (file->settled && self->settings->mode == WHR_INLINE_SURVEY)
    (void)fprintf(self->out, "#file %zu\n", file->index);
  if (file->settled || (file->open && file->guarded)) return WHR_OK;
  *out_why = file->open ? "it includes itself" : file->flaw;
  if (*out_why) return WHR_OK;
  char *text = NULL;
  size_t size = 0;
  whr_status status = load(self, at.path, id, &text, &size);
  if (status == WHR_OK && whr_text_check(text, size, WHR_ERROR_INVALID_VALUE) != WHR_OK)
    *out_why = file->flaw = whr_text_is_wide(text, size)
                                ? "it is UTF-16 or UTF-32; save it as UTF-8"
                                : "it is not text";
  else if (status == WHR_OK)
    status = copy_file(self, from, at, file, text);
  free(text);
  return status;
}

static whr_status copy_include(inliner *self, const cursor *from, whr_line line,
                               const char *operand) {
  bool quoted = operand[0] == '"';
  bool literal = quoted || operand[0] == '<';
  char *name = literal ? strndup(operand + 1, strcspn(operand + 1, quoted ? "\"\n" : ">\n"))
                       : strndup(operand, whr_word_length(operand));
  if (!name) return whr_fail_no_memory();
  const char *why = literal ? NULL : "a macro gives the name; spell it out";
  char *path = NULL;
  file_id id = {0};
  whr_status status = literal ? find_include(self, from->path, name, quoted, &path, &id) : WHR_OK;
  if (path)
    status = copy_found(
        self, from, (cursor){.path = path, .name = *name == '/' ? basename(name) : name}, id, &why);
  if (status == WHR_OK && (!path || why)) status = refuse_include(self, from, line, name, why);
  free(path);
  free(name);
  return status;
}

// Follows a #line of the source's own, so that ours keep to it.
static void renumber(cursor *at, const char *operand) {
  if (!operand || !isdigit((unsigned char)*operand)) return;
  char *rest;
  at->next_line = strtoul(operand, &rest, 10);
  rest += strspn(rest, " \t");
  if (*rest == '"') at->renamed = rest;
}

static bool needs_preprocessor(whr_line line) {
  static const char query[] = "__has_include";
  return whr_after_word(line.directive, "include_next") ||
         whr_after_word(line.directive, "import") || whr_after_word(line.directive, "embed") ||
         (line.directive &&
          memmem(line.start, (size_t)(line.end - line.start), query, strlen(query)));
}

static whr_status copy_lines(inliner *self, cursor *at, const char *text) {
  for (whr_line line = whr_line_read(text); *line.start; line = whr_line_read(line.end)) {
    at->line = at->next_line;
    for (const char *c = line.start; c < line.end; c++) at->next_line += *c == '\n';
    at->conditions += whr_line_nesting(line);
    self->open |= needs_preprocessor(line);
    renumber(at, whr_after_word(line.directive, "line"));
    const char *operand = whr_after_word(line.directive, "include");
    bool replaced = operand || whr_line_is_pragma_once(line);
    if (operand) WHR_TRY(copy_include(self, at, line, operand));
    if (!replaced) put_line(self, line);
    // The marks in a branch that is not taken have no effect.
    bool ends_branch =
        whr_line_nesting(line) < 0 || (line.directive && strncmp(line.directive, "el", 2) == 0);
    if (replaced || (at->shifted && ends_branch)) resume(self, at);
  }
  return WHR_OK;
}

static whr_status copy_file(inliner *self, const cursor *from, cursor at, seen_file *file,
                            char *text) {
  size_t size = whr_text_tidy(text);
  bool once = whr_has_pragma_once(text), guard = whr_has_include_guard(text);
  bool survey = self->settings->mode == WHR_INLINE_SURVEY;
  size_t index = file->index;
  if (survey) (void)fprintf(self->out, "#file %zu %d\n", index, once);
  if (self->nesting == WHR_MAX_INCLUDE_NESTING)
    return whr_fail(WHR_ERROR_INVALID_VALUE,
                    "%s:%zu: the includes nest more than the limit of %d deep", from->name,
                    from->line, WHR_MAX_INCLUDE_NESTING);
  if ((size_t)ftell(self->out) + size > WHR_MAX_SOURCE_SIZE)
    return whr_fail(WHR_ERROR_INVALID_VALUE,
                    "%s: with its includes, the source passes the limit of %zu MiB", at.name,
                    WHR_MAX_SOURCE_SIZE / WHR_MIB);
  file->open = true;
  file->guarded = once || guard;
  file->settled = survey || (file->guarded && from->conditions <= 0);

  bool wrap = once && !file->settled;
  if (wrap) (void)fprintf(self->out, "#ifndef WHR_ONCE_%zu\n#define WHR_ONCE_%zu\n", index, index);
  whr_put_line_mark(self->out, 1, at.name);
  at.next_line = 1;
  at.conditions = from->conditions - guard;
  self->nesting++;
  whr_status status = copy_lines(self, &at, text);
  self->nesting--;
  file->open = false;
  if (wrap) (void)fputs("#endif\n", self->out);
  return status;
}

whr_status whr_macro_check(whr_macro macro) {
  char *line;
  int size = asprintf(&line, "%s\n;", macro.text);
  if (size < 0) return whr_fail_no_memory();
  bool ends = whr_line_read(line).end == line + size - 1;
  free(line);
  size_t length = whr_word_length(macro.text);
  if (ends && length && !isdigit((unsigned char)*macro.text) && !strpbrk(macro.text, "\r\n") &&
      strchr(macro.undefines ? "" : "=(", macro.text[length]))
    return WHR_OK;
  return whr_fail(WHR_ERROR_INVALID_VALUE,
                  macro.undefines ? "-U '%s' is not a name"
                                  : "-D '%s' is not NAME or NAME=VALUE on one line",
                  macro.text);
}

// Macros go in the text, as drivers disagree on how build options are quoted. The empty line is for
// a value that ends in another spelling of a backslash.
static whr_status put_macro(FILE *out, whr_macro macro) {
  WHR_TRY(whr_macro_check(macro));
  const char *equals = strchrnul(macro.text, '=');
  if (macro.undefines)
    (void)fprintf(out, "#undef %s\n", macro.text);
  else
    (void)fprintf(out, "#define %.*s %s\n\n", (int)(equals - macro.text), macro.text,
                  *equals ? equals + 1 : "1");
  return WHR_OK;
}

whr_status whr_inline(const whr_inline_settings *settings, const char *path, const char *name,
                      const char *text, whr_inlined *out_result) {
  whr_inlined result = {0};
  *out_result = result;
  inliner self = {.settings = settings, .out = open_memstream(&result.text, &result.size)};
  if (!self.out) return whr_fail_no_memory();
  whr_status status = WHR_OK;
  for (size_t i = 0; i < settings->macro_count && status == WHR_OK; i++)
    status = put_macro(self.out, settings->macros[i]);
  file_id id = {0};
  if (path) (void)is_real_file(path, &id);
  const cursor top = {.path = path ? path : "", .name = name};
  seen_file *file;
  char *copy = strdup(text);
  if (status == WHR_OK) status = copy ? find_seen(&self, id, &file) : whr_fail_no_memory();
  if (status == WHR_OK) status = copy_file(&self, &top, top, file, copy);
  free(copy);
  status = whr_memory_stream_close(self.out, status, &result.text);
  WHR_HASH_FREE(self.files);
  result.open = self.open;
  if (status == WHR_OK) *out_result = result;
  return status;
}
