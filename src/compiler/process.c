#include "compiler/process.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *folder;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  (void)remove(path);
  return 0;
}

static void make_folder(void) {
  const char *parent = getenv("TMPDIR");
  char *path = format("%s/wherry-XXXXXX", parent && *parent ? parent : P_tmpdir);
  if (!mkdtemp(path)) fail("cannot make the temporary folder '%s': %s", path, strerror(errno));
  folder = path;
}

// Gives the worker's wait status, or the signal that stopped the work.
static int wait_for_descendants(pid_t worker, const sigset_t *signals) {
  int result = 0, stopped_by = 0;
  for (;;) {
    int received = sigwaitinfo(signals, NULL), status;
    if (received > 0 && received != SIGCHLD) {
      stopped_by = received;
      if (worker) kill(worker, SIGTERM);
    }
    pid_t child;
    while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
      if (child != worker) continue;
      result = status;
      worker = 0;
    }
    // After a success, what is left is no work of ours: a linker's or a launcher's server.
    if (child < 0 || (!worker && !result)) return stopped_by ? stopped_by : result;
  }
}

void supervise(void) {
  static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2};
  sigset_t signals, before;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  for (size_t i = 0; i < COUNT(endings); i++) {
    struct sigaction action;
    sigaction(endings[i], NULL, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, endings[i]);
  }
  (void)signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &signals, &before);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  make_folder();

  pid_t worker = fork();
  if (worker == 0) {
    (void)signal(SIGTERM, SIG_DFL);
    sigdelset(&before, SIGTERM);
    sigprocmask(SIG_SETMASK, &before, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setenv("TMPDIR", folder, 1);
    return;
  }
  int cause = errno, status = worker > 0 ? wait_for_descendants(worker, &signals) : 0;
  nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  if (worker < 0) fail("cannot start a process: %s", strerror(cause));
  if (WIFEXITED(status)) finish(WEXITSTATUS(status));
  if (!sigismember(&signals, WTERMSIG(status)) && WTERMSIG(status) != SIGPIPE)
    fail("stopped by a signal: %s", strsignal(WTERMSIG(status)));
  sigprocmask(SIG_SETMASK, &before, NULL);
  (void)raise(WTERMSIG(status));
  finish(128 + WTERMSIG(status));
}

char *temporary(const char *name) {
  static unsigned count;
  const char *own = format("%s/%d-%u", folder, (int)getpid(), count++);
  if (mkdir(own, 0700) != 0) fail("cannot make the folder '%s': %s", own, strerror(errno));
  return format("%s/%s", own, name);
}

pid_t start_child(const char *log) {
  (void)fflush(NULL);
  pid_t parent = getpid(), child = fork();
  if (child < 0) fail("cannot start a process: %s", strerror(errno));
  if (child) return child;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent) finish(1);
  if (log) {
    int file = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0 || dup2(file, STDERR_FILENO) < 0)
      fail("cannot write '%s': %s", log, strerror(errno));
  }
  return 0;
}

// A command that came from a response file may be too long to pass in any other way.
static char *write_response_file(const list *command) {
  char *path = temporary("arguments");
  FILE *file = fopen(path, "we");
  if (!file) fail("cannot write '%s': %s", path, strerror(errno));
  for (size_t i = 1; i < command->count; i++) {
    (void)fputc('"', file);
    for (const char *c = command->items[i]; *c; c++) {
      if (*c == '"' || *c == '\\') (void)fputc('\\', file);
      (void)fputc(*c, file);
    }
    (void)fputs("\"\n", file);
  }
  if (fclose(file) != 0) fail("cannot write '%s': %s", path, strerror(errno));
  return path;
}

void become(const list *command) {
  const char *program = command->items[0];
  execvp(program, (char **)command->items);
  if (errno == E2BIG && folder)
    execlp(program, program, format("@%s", write_response_file(command)), NULL);
  fail("cannot run '%s': %s", program, strerror(errno));
}

pid_t start_program(const list *command, const char *log) {
  pid_t child = start_child(log);
  if (!child) become(command);
  return child;
}

int wait_for(pid_t child) {
  int status;
  while (waitpid(child, &status, 0) < 0)
    if (errno != EINTR) fail("cannot wait for a process: %s", strerror(errno));
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int run(const list *command) { return wait_for(start_program(command, NULL)); }

void cancel(pid_t child) {
  kill(child, SIGKILL);
  wait_for(child);
}

size_t processor_count(void) {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set) : 1;
}
