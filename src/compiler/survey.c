#include "compiler/survey.h"

#include "base/file.h"
#include "base/hash.h"
#include "compiler/process.h"
#include "image/source/tokens.h"
#include "image/translation.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct member {
  UT_hash_handle hh;
} member;

/// Strings in the order of their first appearance.
typedef struct string_set {
  member *members;
  list strings;
} string_set;

static void set_add(string_set *set, const char *text, size_t size) {
  member *found;
  HASH_FIND(hh, set->members, text, size, found);
  if (found) return;
  found = allocate(1, sizeof *found);
  const char *copy = memcpy(allocate(size, 1), text, size);
  HASH_ADD_KEYPTR(hh, set->members, copy, size, found);
  list_add(&set->strings, copy);
}

// From the standard input, as a file would be one more thing for the result to depend on.
bool run_on_header(const invocation *given, const char *const *goal) {
  static const char text[] = "#include <" SYCL_HEADER ">\n";
  const char *source = temporary("header.cpp"), *log = temporary("header.log");
  write_file(source, text, strlen(text));
  list command = header_command(given);
  list_add_until_null(&command, goal);
  list_add_each(&command, "-x", "c++", "-");
  pid_t child = start_child(log);
  if (!child) {
    if (!freopen(source, "r", stdin)) finish(1);
    become(&command);
  }
  return wait_for(child) == 0 && !*read_file(log, NULL);
}

static void collect_every_word(const char *at, const char *end, string_set *words) {
  for (; at < end; at++) {
    const char *start = at;
    while (at < end && (isalnum((unsigned char)*at) || *at == '_' || *at == '$')) at++;
    if (at != start) set_add(words, start, (size_t)(at - start));
  }
}

// Skipped lines are read too, and so is whatever the tokenizer, which is C's, could take for
// something else: raw strings and digit separators. Too much only makes a header less widely
// shared.
static void collect(char *text, string_set *words, string_set *names) {
  for (const char *at = text; (at = strstr(at, "include"));) {
    at += strspn(at, "include_next");
    at += strspn(at, " \t(");
    if (*at == '<' || *at == '"') set_add(names, at + 1, strcspn(at + 1, ">\"\n"));
  }
  whr_tokens tokens = {0};
  if (whr_tokenize(text, &tokens) != WHR_OK) fail("out of memory");
  bool has_raw_string = false;
  for (size_t i = 0; i < tokens.count; i++) {
    whr_token token = tokens.items[i];
    if (token.kind == WHR_TOKEN_NAME || *token.text == '\'')
      collect_every_word(token.text, token.text + token.length, words);
    has_raw_string |= token.text[token.length] == '"' && whr_token_is(token, "R LR uR UR u8R");
  }
  if (has_raw_string) collect_every_word(text, text + strlen(text), words);
  free(tokens.items);
}

// Each file is entered by a line such as: # 1 "/usr/include/math.h" 1 3
static list entered_files(const char *text, const char **out_obstacle) {
  static const char mark[] = "\n# 1 \"";
  string_set files = {0};
  for (const char *at = text; (at = strstr(at, mark));) {
    at += strlen(mark) - 1;
    const char *path = take_quoted(&at);
    if (!starts_with(at, " 1") || matches(path, "<built-in> <command?line>")) continue;
    // Its warnings would be lost, or its path would be spelled otherwise.
    if (!starts_with(at, " 1 3") || *path != '/')
      *out_obstacle = format("'%s' is not a system header with an absolute path", path);
    set_add(&files, path, strlen(path));
  }
  return files.strings;
}

struct timespec file_time_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return now;
}

static bool is_before(struct timespec a, struct timespec b) {
  return a.tv_sec < b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec < b.tv_nsec);
}

// A time in the future is that of another machine's clock, and says nothing.
static bool was_written_since(const char *path, const struct timespec *since) {
  struct stat status;
  struct timespec now;
  if (stat(path, &status) != 0) return true;
  clock_gettime(CLOCK_REALTIME, &now);
  return !is_before(status.st_ctim, *since) && !is_before(now, status.st_ctim);
}

// 'y' or 'n' for each name.
static const char *presence(const survey *of, const char *path) {
  char *marks = memset(allocate(of->names.count, 1), 'n', of->names.count);
  int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  struct stat status;
  for (size_t i = 0; folder >= 0 && i < of->names.count; i++)
    if (fstatat(folder, of->names.items[i], &status, 0) == 0 && !S_ISDIR(status.st_mode))
      marks[i] = 'y';
  if (folder >= 0) close(folder);
  return marks;
}

bool has_name_in(const survey *of, const char *folder) { return strchr(presence(of, folder), 'y'); }

static bool find_state(const survey *of, const invocation *given, const struct timespec *since,
                       whr_disk_key *out_state) {
  *out_state = whr_disk_key_of("headers");
  LIST_EACH (const char *, path, &of->files) {
    void *text;
    size_t size;
    if (whr_file_read(path, &text, &size) != WHR_OK) return false;
    whr_disk_key_add(out_state, text, size);
    free(text);
    if (since && was_written_since(path, since)) return false;
  }
  string_set folders = {0};
  LIST_EACH (const front_option *, each, &given->options) {
    if (is_folder(each) && each->shapes_headers)
      set_add(&folders, each->value, strlen(each->value));
  }
  LIST_EACH (const char *, folder, &folders.strings)
    whr_disk_key_add_text(out_state, presence(of, folder));
  return true;
}

bool is_current(const survey *of, const invocation *given, const struct timespec *since) {
  whr_disk_key state;
  return find_state(of, given, since, &state) && memcmp(&state, &of->state, sizeof state) == 0;
}

bool has_word(const survey *in, const char *word) {
  return strstr(in->words, format(" %s ", word));
}

static const char *spaced(const list *words) {
  size_t size = 1;
  LIST_EACH (const char *, each, words) size += strlen(each) + 1;
  char *text = allocate(size, 1), *end = stpcpy(text, " ");
  LIST_EACH (const char *, each, words) end = stpcpy(stpcpy(end, each), " ");
  return text;
}

survey make_survey(const invocation *given) {
  struct timespec start = file_time_now();
  const char *path = temporary("header.ii");
  if (!run_on_header(given, (const char *const[]){"-E", "-dD", "-dI", "-o", path, NULL}))
    return (survey){.obstacle = "<" SYCL_HEADER "> cannot be preprocessed alone"};
  char *text = read_file(path, NULL);
  (void)remove(path);
  survey result = {0};
  result.files = entered_files(text, &result.obstacle);
  // The output adds the predefined macros, and the words and names that macros make.
  string_set words = {0}, names = {0};
  collect(text, &words, &names);
  LIST_EACH (const char *, file, &result.files) collect(read_file(file, NULL), &words, &names);
  result.words = spaced(&words.strings);
  LIST_EACH (const char *, name, &names.strings) {
    if (*name) list_add(&result.names, name);
  }
  static const char *const volatiles[] = {"__DATE__", "__TIME__", "__TIMESTAMP__", "__BASE_FILE__"};
  for (size_t i = 0; i < COUNT(volatiles); i++)
    if (has_word(&result, volatiles[i])) result.obstacle = format("a header has %s", volatiles[i]);
  if (!result.files.count || !find_state(&result, given, &start, &result.state))
    return (survey){.obstacle = "a header is being written"};
  return result;
}

// The state, then fields: the obstacle, the words, and two lists that each end in an empty one.
char *survey_to_bytes(const survey *of, size_t *out_size) {
  char *data = NULL;
  FILE *out = open_text(&data, out_size);
  (void)fwrite(&of->state, sizeof of->state, 1, out);
  put_field(out, of->obstacle ? of->obstacle : "");
  put_field(out, of->words);
  LIST_EACH (const char *, each, &of->files) put_field(out, each);
  put_field(out, "");
  LIST_EACH (const char *, each, &of->names) put_field(out, each);
  put_field(out, "");
  close_text(out);
  return data;
}

survey survey_from_bytes(const char *data, size_t size) {
  survey result = {.words = ""};
  if (size < sizeof result.state) return result;
  memcpy(&result.state, data, sizeof result.state);
  whr_fields rest = {data + sizeof result.state, size - sizeof result.state};
  const char *field = whr_fields_take(&rest);
  if (*field) result.obstacle = field;
  result.words = whr_fields_take(&rest);
  while (*(field = whr_fields_take(&rest))) list_add(&result.files, field);
  while (*(field = whr_fields_take(&rest))) list_add(&result.names, field);
  return result;
}
