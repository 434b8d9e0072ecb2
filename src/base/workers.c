#include "base/workers.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/hash.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>

// Past this many, a new thread is slow to start, so a flood of jobs does not become one of threads.
enum { EAGER_THREADS = 32 };

typedef struct sleeper {
  pthread_cond_t called;
  bool is_called;
  struct sleeper *prev, *next;
} sleeper;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; // guards all below
static pthread_cond_t ran = PTHREAD_COND_INITIALIZER;
static whr_job *jobs;
// The latest is called first. If they took turns, a trickle of jobs would keep them all alive.
static sleeper *sleepers;
static size_t threads, reservations;
static size_t available; // threads that are in no job

static _Thread_local bool is_worker;

bool whr_workers_await(const struct timespec *deadline) {
  pthread_mutex_lock(&mutex);
  bool busy, in_time = true;
  while ((busy = jobs || available + is_worker < threads) && in_time)
    in_time = whr_wait_until(&ran, &mutex, deadline);
  pthread_mutex_unlock(&mutex);
  return !busy;
}

static int start_thread(void);

// False if a second has passed without a call.
static bool await_call(void) {
  sleeper self = {.called = PTHREAD_COND_INITIALIZER};
  struct timespec deadline = whr_in_seconds(1);
  DL_PREPEND(sleepers, &self);
  while (!self.is_called && whr_wait_until(&self.called, &mutex, &deadline)) continue;
  if (!self.is_called) DL_DELETE(sleepers, &self);
  pthread_cond_destroy(&self.called);
  // NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): whoever calls has unlisted it
  return self.is_called;
}

// NULL if the thread should end.
static whr_job *next_job(void) {
  while (!jobs)
    if (!await_call() && !jobs && (threads > 1 || !reservations)) return NULL;
  whr_job *job = jobs;
  DL_DELETE(jobs, job);
  return job;
}

static void *work(void *is_late) {
  if (is_late) nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  is_worker = true;
  pthread_mutex_lock(&mutex);
  for (whr_job *job = next_job(); job; job = next_job()) {
    // If no thread can be had, the other jobs wait for one of those that there are.
    if (--available == 0 && jobs) start_thread();
    pthread_mutex_unlock(&mutex);
    job->run(job);
    pthread_mutex_lock(&mutex);
    available++;
    pthread_cond_broadcast(&ran);
  }
  available--;
  threads--;
  pthread_mutex_unlock(&mutex);
  return NULL;
}

int whr_thread_start(void *(*run)(void *), void *argument) {
  // The program's signals are not for these threads, but a fault in a host task is.
  sigset_t blocked, before;
  sigfillset(&blocked);
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  pthread_t thread;
  int error = pthread_create(&thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (!error) pthread_detach(thread);
  return error;
}

static int start_thread(void) {
  int error = whr_thread_start(work, threads < EAGER_THREADS ? NULL : &threads);
  if (error) return error;
  threads++;
  available++;
  return 0;
}

whr_status whr_workers_reserve(void) {
  pthread_mutex_lock(&mutex);
  int error = threads ? 0 : start_thread();
  if (!error) reservations++;
  pthread_mutex_unlock(&mutex);
  if (!error) return WHR_OK;
  return whr_fail(WHR_ERROR_OUT_OF_HOST_MEMORY, "cannot start a thread: %s", strerror(error));
}

void whr_workers_unreserve(void) {
  pthread_mutex_lock(&mutex);
  reservations--;
  pthread_mutex_unlock(&mutex);
}

void whr_workers_post(whr_job *job) {
  pthread_mutex_lock(&mutex);
  DL_APPEND(jobs, job);
  sleeper *latest = sleepers;
  if (latest) {
    DL_DELETE(sleepers, latest);
    latest->is_called = true;
    pthread_cond_signal(&latest->called);
  } else if (!available) {
    start_thread();
  }
  pthread_mutex_unlock(&mutex);
}
