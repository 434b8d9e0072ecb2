#include "life/child.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

bool start_child(int code, ...) {
  (void)fflush(NULL);
  pid_t child = fork();
  assert_true(child >= 0);
  if (child) {
    int status = -1;
    waitpid(child, &status, 0);
    if (status != W_EXITCODE(code, 0)) fail_msg("the child ended with status %#x", status);
    return false;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setenv("CMOCKA_TEST_ABORT", "1", 1);
  static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) (void)signal(faults[i], SIG_DFL);
  va_list variables;
  va_start(variables, code);
  for (char *each; (each = va_arg(variables, char *));) putenv(each);
  va_end(variables);
  return true;
}

static bool leaks_allowed;

// NOLINTNEXTLINE(bugprone-reserved-identifier): LeakSanitizer asks by this name
__attribute__((visibility("default"))) int __lsan_is_turned_off(void) { return leaks_allowed; }

void allow_leaks(void) {
  leaks_allowed = true;
  int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  assert_true(nowhere >= 0);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
  close(nowhere);
}

void insist(bool right) {
  if (!right) _exit(9);
}

static struct {
  char status_file[64];
  void (*action)(void);
} watched;

static bool is_asleep(void) {
  char text[256] = "";
  int file = open(watched.status_file, O_RDONLY | O_CLOEXEC);
  insist(file >= 0 && read(file, text, sizeof text - 1) > 0);
  close(file);
  return strstr(text, ") S ") != NULL;
}

static void *watch(void *unused) {
  while (!is_asleep()) sched_yield();
  watched.action();
  for (;;) pause();
  return unused;
}

void when_waiting(void (*action)(void)) {
  (void)snprintf(watched.status_file, sizeof watched.status_file, "/proc/self/task/%d/stat",
                 gettid());
  watched.action = action;
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, watch, NULL), 0);
}

size_t by_request(size_t quick, size_t full) { return getenv("WHERRY_TEST_FULL") ? full : quick; }

size_t count_entries(const char *folder) {
  size_t count = 0;
  DIR *entries = opendir(folder);
  insist(entries != NULL);
  for (const struct dirent *each; (each = readdir(entries));) count += *each->d_name != '.';
  closedir(entries);
  return count;
}
