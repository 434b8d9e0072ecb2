#include "base/trace.h"

#include "base/file.h"
#include "base/json_text.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPENING "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
#define CLOSING "\n]}\n"

enum { MAX_TEXT = 1024, FIRST_TRACK = 1 << 30 }; // no thread has so high an id

bool whr_tracing;
static pid_t process; // a forked child leaves the file alone

static whr_lock lock; // guards these two
static int file = -1;
static off_t end; // where CLOSING begins

typedef struct line {
  size_t size;
  char bytes[(WHR_TRACE_ARGS + 4) * MAX_TEXT];
} line;

WHR_PRINTF(2) static void add(line *to, const char *format, ...) {
  va_list args;
  va_start(args, format);
  to->size += (size_t)vsnprintf(to->bytes + to->size, sizeof to->bytes - to->size, format, args);
  va_end(args);
}

static void add_text(line *to, const char *key, const char *text) {
  char escaped[MAX_TEXT];
  bool is_cut = *whr_json_escape(text, escaped, sizeof escaped);
  add(to, "\"%s\":\"%s%s\"", key, escaped, is_cut ? "..." : "");
}

// The format counts in microseconds. A double would print in the program's locale.
static void add_time(line *to, const char *key, uint64_t nanoseconds) {
  add(to, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, nanoseconds / 1000, nanoseconds % 1000);
}

static void begin(line *to, char phase, uint64_t track) {
  add(to, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%" PRIu64 ",", phase, process,
      track ? track : (uint64_t)gettid());
}

static void add_label(line *to, uint64_t track, const char *kind, const char *name) {
  begin(to, 'M', track);
  add(to, "\"name\":\"%s\",\"args\":{", kind);
  add_text(to, "name", name);
  add(to, "}}");
}

static bool write_at_end(const char *bytes, size_t size) {
  return whr_write_all(file, bytes, size, end);
}

static void append(line *events) {
  if (process != getpid()) return;
  size_t size = events->size;
  add(events, CLOSING);
  whr_lock_take(&lock);
  int failure = file < 0 || write_at_end(events->bytes, events->size) ? 0 : errno;
  if (failure) {
    // What there is stays readable, as this needs no more room than it had.
    if (write_at_end(CLOSING, strlen(CLOSING)))
      (void)!ftruncate(file, end + (off_t)strlen(CLOSING));
    close(file);
    file = -1;
  }
  end += (off_t)size;
  whr_lock_drop(&lock);
  errno = failure;
  if (failure) whr_log(WHR_LOG_ERROR, "WHERRY_TRACE: the trace ends here: %m");
}

static void add_flow(line *to, const whr_trace_slice *slice, char phase, uint64_t flow) {
  if (!flow) return;
  begin(to, phase, slice->track);
  add(to, "\"cat\":\"flow\",\"name\":\"command\",\"bp\":\"e\",\"id\":%" PRIu64, flow);
  add_time(to, "ts", slice->start);
  add(to, "}");
}

void whr_trace_write(const whr_trace_slice *slice) {
  line events;
  events.size = 0;
  begin(&events, slice->end ? 'X' : 'i', slice->track);
  add(&events, "\"cat\":\"%s\",", slice->category);
  add_text(&events, "name", slice->name);
  add_time(&events, "ts", slice->start);
  if (slice->end) add_time(&events, "dur", slice->end - slice->start);
  add(&events, ",\"args\":{");
  for (size_t i = 0; i < WHR_TRACE_ARGS && slice->args[i].key; i++) {
    const whr_trace_arg *arg = &slice->args[i];
    if (i) add(&events, ",");
    if (arg->text)
      add_text(&events, arg->key, arg->text);
    else
      add(&events, "\"%s\":%" PRIu64, arg->key, arg->number);
  }
  add(&events, "}}");
  add_flow(&events, slice, 's', slice->flow_out);
  add_flow(&events, slice, 'f', slice->flow_in);
  append(&events);
}

uint64_t whr_trace_add_track(const char *name) {
  static _Atomic uint64_t count;
  uint64_t track = FIRST_TRACK + atomic_fetch_add(&count, 1);
  line events;
  events.size = 0;
  add_label(&events, track, "thread_name", name);
  append(&events);
  return track;
}

// Leaves the cause in errno, which is EWOULDBLOCK if another process is writing there.
static bool claim(const char *path) {
  struct stat status;
  file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
  if (file < 0) return false;
  // A file system without locks is still written to.
  if ((flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) && fstat(file, &status) == 0) {
    errno = ESPIPE;
    if (S_ISREG(status.st_mode) && ftruncate(file, 0) == 0) return true;
  }
  int cause = errno;
  close(file);
  errno = cause;
  return false;
}

static bool claim_numbered(const char *path, size_t head, const char *joint, const char *tail) {
  char *numbered;
  if (asprintf(&numbered, "%.*s%s%d%s", (int)head, path, joint, process, tail) < 0) return false;
  bool claimed = claim(numbered);
  free(numbered);
  return claimed;
}

static bool claim_own(const char *path) {
  const char *mark = strstr(path, "%p");
  if (mark) return claim_numbered(path, (size_t)(mark - path), "", mark + 2);
  return claim(path) || (errno == EWOULDBLOCK && claim_numbered(path, strlen(path), ".", ""));
}

whr_status whr_trace_open(void) {
  const whr_setting *setting = whr_setting_get(WHR_SETTING_TRACE);
  if (!*setting->text) return WHR_OK;
  process = getpid();
  line events;
  events.size = 0;
  add_label(&events, 0, "process_name", program_invocation_short_name);
  size_t comma = strlen(",\n");
  whr_tracing = claim_own(setting->text) && write_at_end(OPENING, strlen(OPENING));
  if (!whr_tracing)
    return whr_fail(WHR_ERROR_INVALID_SETTING, "%s='%s': cannot write an ordinary file there: %m",
                    setting->variable, setting->text);
  end = (off_t)strlen(OPENING);
  memmove(events.bytes, events.bytes + comma, events.size -= comma);
  append(&events);
  return WHR_OK;
}
