#include "tools/doctor/child.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FINDINGS, OUTPUT, STREAM_COUNT, MAX_KEPT = 65536, POLL_MS = 10 };

static const char last_step[] = "exiting", in_program[] = "running";
static const uint64_t second = 1000000000;

unsigned child_seconds = 60;

typedef struct stream {
  int ends[2];
  char *data;
  size_t size;
} stream;

static _Noreturn void be_child(const stream *streams, int (*work)(const void *),
                               const void *argument) {
  // A group of its own lets the compilers that it starts be stopped with it.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (nothing >= 0) dup2(nothing, STDIN_FILENO);
  dup2(streams[OUTPUT].ends[1], STDOUT_FILENO);
  dup2(streams[OUTPUT].ends[1], STDERR_FILENO);
  report_to(streams[FINDINGS].ends[1]);
  int code = work(argument);
  report_step(last_step);
  exit(code); // not `_exit`: a driver's exit handlers can fail too
}

// Gives false if nothing came.
static bool drain(stream *streams, int milliseconds) {
  struct pollfd files[STREAM_COUNT];
  for (int i = 0; i < STREAM_COUNT; i++) files[i] = (struct pollfd){streams[i].ends[0], POLLIN, 0};
  bool came = false;
  if (poll(files, STREAM_COUNT, milliseconds) <= 0) return false;
  for (int i = 0; i < STREAM_COUNT; i++) {
    char excess[4096];
    size_t room = MAX_KEPT - streams[i].size;
    if (!files[i].revents) continue;
    ssize_t count = room ? read(files[i].fd, streams[i].data + streams[i].size, room)
                         : read(files[i].fd, excess, sizeof excess);
    if (count > 0 && room) streams[i].size += (size_t)count;
    came |= count > 0;
  }
  return came;
}

// It is left unreaped, so that its id still names its group.
static bool await_end(pid_t child, stream *streams, uint64_t seconds, siginfo_t *out_end) {
  for (uint64_t deadline = whr_nanoseconds() + seconds * second; whr_nanoseconds() < deadline;) {
    drain(streams, POLL_MS);
    *out_end = (siginfo_t){0};
    if (waitid(P_PID, (id_t)child, out_end, WEXITED | WNOHANG | WNOWAIT) == 0 && out_end->si_pid)
      return true;
  }
  return false;
}

static outcome watch(pid_t child, stream *streams) {
  siginfo_t end = {0};
  outcome result = {.code = -1, .hung = !await_end(child, streams, child_seconds, &end)};
  kill(-child, SIGKILL);
  // One that is stuck in the kernel's driver cannot even be killed, and is left behind.
  if (await_end(child, streams, 2, &end)) waitpid(child, NULL, 0);
  for (int i = 0; i < MAX_KEPT && drain(streams, 0);) i++;

  const char *step = report_receive(streams[FINDINGS].data, streams[FINDINGS].size);
  bool is_program = step && strcmp(step, in_program) == 0;
  if (result.hung)
    result.fault = keep("hung for %u s", child_seconds);
  else if (end.si_code != CLD_EXITED)
    result.fault = keep("crashed (%s)", strsignal(end.si_status));
  else if (is_program || (step && strcmp(step, last_step) == 0))
    result.code = end.si_status;
  else
    result.fault = keep("ended the process with code %d", end.si_status);
  if (result.fault && step && !is_program) result.fault = keep("%s while %s", result.fault, step);
  result.output = (whr_fields){streams[OUTPUT].data, streams[OUTPUT].size};
  return result;
}

outcome run_child(int (*work)(const void *), const void *argument) {
  stream streams[STREAM_COUNT];
  bool ready = true;
  for (int i = 0; i < STREAM_COUNT; i++) {
    streams[i] = (stream){{-1, -1}, keep("%*s", MAX_KEPT, ""), 0};
    memset(streams[i].data, 0, MAX_KEPT);
    ready = ready && pipe2(streams[i].ends, O_CLOEXEC) == 0;
  }
  (void)signal(SIGCHLD, SIG_DFL); // if it came ignored, no child could be waited for
  pid_t child = ready ? fork() : -1;
  if (child == 0) be_child(streams, work, argument);
  // The write ends stay open here, so `poll` always has something to sleep on.
  outcome result = child > 0 ? watch(child, streams)
                             : (outcome){.code = -1,
                                         .fault = keep("got no process: %s", strerror(errno)),
                                         .output = {"", 0}};
  for (int i = 0; i < 2 * STREAM_COUNT; i++)
    if (streams[i / 2].ends[i % 2] >= 0) close(streams[i / 2].ends[i % 2]);
  return result;
}

typedef struct program {
  const char *const *words;
  const char *setting;
} program;

static int become(const void *argument) {
  const program *self = argument;
  if (self->setting) putenv(keep("%s", self->setting));
  report_step(in_program);
  execvp(*self->words, (char *const *)self->words);
  (void)fprintf(stderr, "cannot run '%s': %m\n", *self->words);
  _exit(127);
}

outcome run_program(const char *const *words, const char *setting) {
  return run_child(become, &(program){words, setting});
}

const char *describe_outcome(const outcome *of) {
  enum { MAX_LINES = 6, MAX_LINE = 300 };
  const char *text = of->fault ? of->fault : keep("failed with code %d", of->code);
  char *rest = keep("%s", of->output.data);
  int count = 0;
  for (const char *line; count < MAX_LINES && (line = strsep(&rest, "\n"));) {
    if (!*line) continue;
    text = keep("%s\n| %.*s", text, MAX_LINE, line);
    count++;
  }
  return text;
}
