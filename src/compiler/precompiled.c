// The header cache has two entries for each set of options that shape the headers: their survey,
// and the precompiled header for the state that the survey found. All is tried in a process of its
// own, so whatever goes wrong there, the plain command follows.
#include "compiler/precompiled.h"

#include "base/settings.h"
#include "cache/disk.h"
#include "cache/disk_folder.h"
#include "compiler/attributes.h"
#include "compiler/preamble.h"
#include "compiler/process.h"
#include "compiler/survey.h"
#include "image/translation.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
  LEAST_ROOM = 64 << 20, ///< in less, the host's header and the device's would evict each other
  RETRY_SECONDS = 3600   ///< after a header could not be made or kept
};

/// How the attempt's process ends. Any other status is a fault.
enum { PARSED = 0, TRAPPED = 100, DECLINED };

typedef struct attempt {
  const parse *wanted;
  int notes; ///< the user's standard error, or -1
  invocation given;
} attempt;

static void tell(const attempt *self, const char *what, const char *why) {
  if (self->notes >= 0)
    dprintf(self->notes, "wherry-c++: %s: precompiled header %s%s\n", self->wanted->title, what,
            why);
}

_Noreturn static void decline(const attempt *self, const char *why) {
  tell(self, "not used: ", why);
  finish(DECLINED);
}

static void check_room(const attempt *self) {
  int folder;
  if (whr_disk_open(true, &folder) != WHR_OK) decline(self, whr_error_message());
  close(folder);
  if (whr_disk_limit() < LEAST_ROOM || !whr_disk_may_write(LEAST_ROOM))
    decline(self, "the header cache needs 64 MiB");
}

// Making what cannot be kept would slow every compile.
static void check_writable(const attempt *self) {
  if (faccessat(AT_FDCWD, whr_disk_path(), W_OK, AT_EACCESS) != 0)
    decline(self, format("'%s' cannot be written", whr_disk_path()));
}

static whr_disk_key key_of(const attempt *self, const char *kind) {
  whr_disk_key key = whr_disk_key_of(kind);
  struct stat program;
  if (stat(self->given.program, &program) != 0) decline(self, "clang's file cannot be found");
  whr_disk_key_add_text(&key, WHR_RELEASE);
  whr_disk_key_add_text(&key, self->given.version);
  whr_disk_key_add_number(&key, (uint64_t)program.st_size);
  whr_disk_key_add_number(&key, (uint64_t)program.st_mtime);
  list command = header_command(&self->given);
  LIST_EACH (const char *, word, &command) whr_disk_key_add_text(&key, word);
  return key;
}

static const char *label_of(const attempt *self, const char *kind) {
  const char *label = format("%s of <" SYCL_HEADER ">:", kind);
  LIST_EACH (const front_option *, each, &self->given.options) {
    if (matches(each->name, "-fsycl-is-* -O* -std=*"))
      label = format("%s %s", label, each->name);
    else if (each->role == ROLE_MACRO && each->shapes_headers)
      label = format("%s %s%s", label, each->name, macro_name(each));
  }
  return label;
}

// Says whether more options now shape the headers, which then need another survey.
static bool take_mentioned_options(attempt *self, const survey *found) {
  bool any = false;
  LIST_EACH (front_option *, each, &self->given.options) {
    if (each->shapes_headers) continue;
    each->shapes_headers = each->role == ROLE_MACRO
                               ? has_word(found, macro_name(each))
                               : is_folder(each) && has_name_in(found, each->value);
    any |= each->shapes_headers;
  }
  return any;
}

static survey fetch_survey(const attempt *self) {
  whr_disk_key key = key_of(self, "header survey");
  whr_disk_claim *claim;
  size_t size;
  const char *data = whr_disk_get_or_claim(&key, &size, &claim);
  survey found = data ? survey_from_bytes(data, size) : (survey){0};
  if (data && is_current(&found, &self->given, NULL)) return found;
  check_writable(self);
  found = make_survey(&self->given);
  if (found.words) {
    data = survey_to_bytes(&found, &size);
    whr_disk_put(&key, label_of(self, "survey"), data, size);
  }
  whr_disk_unclaim(claim);
  if (!found.words) decline(self, found.obstacle);
  return found;
}

// Gives a file of the attempt's own, which no eviction can take from under clang.
static const char *fetch_header(const attempt *self, const survey *found) {
  whr_disk_key key = key_of(self, "precompiled header");
  whr_disk_key_add(&key, &found->state, sizeof found->state);
  const char *path = temporary("sycl.pch");
  whr_disk_claim *claim;
  size_t size;
  const char *data = whr_disk_get_or_claim(&key, &size, &claim);
  // An entry of this size is the time of a failure.
  int64_t now = time(NULL), failed = 0;
  if (data && size != sizeof failed) {
    write_file(path, data, size);
    tell(self, "found", "");
    return path;
  }
  if (data) memcpy(&failed, data, sizeof failed);
  if (failed <= now && now < failed + RETRY_SECONDS)
    decline(self, "it could not be made or kept within the last hour");
  check_writable(self);

  struct timespec start = file_time_now();
  bool made = run_on_header(&self->given,
                            (const char *const[]){"-emit-pch", "-fno-pch-timestamp",
                                                  "-fpch-instantiate-templates", "-o", path, NULL});
  bool sound = is_current(found, &self->given, &start);
  if (made && sound) {
    data = read_file(path, &size);
    whr_disk_put(&key, label_of(self, "precompiled form"), data, size);
  }
  if (sound && !(made && whr_disk_get(&key, &size) && size != sizeof now))
    whr_disk_put(&key, label_of(self, "failed precompilation"), &now, sizeof now);
  whr_disk_unclaim(claim);
  if (!sound) decline(self, "a header is being written");
  if (!made) decline(self, "<" SYCL_HEADER "> does not compile alone without a message");
  tell(self, "made", "");
  return path;
}

static int run_with(const attempt *self, const char *const *more, const char *log) {
  list command = {0};
  list_add_all(&command, self->wanted->command);
  for (; *more; more++) list_add_each(&command, "-Xclang", *more);
  return wait_for(start_program(&command, log));
}

// The parse writes it too, and a second rule would stay in a pipe.
static bool can_be_rewritten(const char *path) {
  struct stat status;
  return !equal(path, "-") && (lstat(path, &status) != 0 || S_ISREG(status.st_mode));
}

static survey prepare(attempt *self) {
  self->given = invocation_of(self->wanted->command);
  if (self->given.obstacle) decline(self, self->given.obstacle);
  if (self->given.dependency_file && !can_be_rewritten(self->given.dependency_file))
    decline(self, "the dependencies do not go to a plain file");
  preamble before = read_preamble(&self->given);
  if (before.obstacle) decline(self, before.obstacle);
  check_room(self);
  survey found = fetch_survey(self);
  while (take_mentioned_options(self, &found)) found = fetch_survey(self);
  if (found.obstacle) decline(self, found.obstacle);
  LIST_EACH (const char *, name, &before.macros) {
    if (has_word(&found, name))
      decline(self, format("the macro '%s' comes first, and the headers have that word", name));
  }
  return found;
}

static int try_parse(attempt *self, const char *log) {
  survey found = prepare(self);
  const char *header = fetch_header(self, &found);
  int status = run_with(self, (const char *const[]){"-include-pch", header, NULL}, log);
  (void)remove(header);
  const char *said = read_file(log, NULL);
  if (status && self->wanted->has_traps && fell_into_attribute_trap(said)) return TRAPPED;
  if (status) decline(self, "errors are shown as a plain parse finds them");
  // They would be said to be included from the standard input.
  list_add(&found.files, "<stdin>");
  LIST_EACH (const char *, file, &found.files) {
    if (strstr(said, file)) decline(self, "a warning points into the headers");
  }
  // With a precompiled header, clang lists other files, in another order.
  if (self->given.dependency_file &&
      run_with(self, (const char *const[]){"-Eonly", NULL}, temporary("rule.log")) != 0)
    decline(self, "the dependencies cannot be listed");
  return PARSED;
}

// Another bad setting is for the program that needs it to report, and only turns the cache off.
static bool is_wanted(void) {
  whr_disk_select(WHR_DISK_HEADERS);
  if (whr_settings_load() != WHR_OK && starts_with(whr_error_message(), "WHERRY_HEADER_CACHE"))
    fail("%s", whr_error_message());
  return whr_disk_is_on();
}

pid_t start_parse(const parse *wanted) {
  if (!is_wanted()) return start_program(wanted->command, wanted->log);
  attempt self = {wanted, wanted->title ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3) : -1, {0}};
  pid_t child = start_child(wanted->log);
  if (child) {
    if (self.notes >= 0) close(self.notes);
    return child;
  }
  const char *log = temporary("parse.log"), *faults = temporary("faults.log");
  child = start_child(faults);
  if (!child) finish(try_parse(&self, log));
  int status = wait_for(child);
  if (status == PARSED || status == TRAPPED) {
    (void)fputs(read_file(log, NULL), stderr);
    finish(status == TRAPPED);
  }
  if (status != DECLINED) tell(&self, "not used, after a fault. ", read_file(faults, NULL));
  become(wanted->command);
}
