#include "base/log.h"

#include "base/settings.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER; // guards the writes of these three
static _Atomic whr_log_level listener_level;
static whr_log_callback listener;
static void *listener_data;

static _Thread_local bool in_listener;

// A child has none of the threads that held the lock, except one that forked from a callback.
static void free_lock(void) {
  lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
  if (in_listener) pthread_rwlock_rdlock(&lock);
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, free_lock);
}

whr_status whr_log_listen(whr_log_level level, whr_log_callback callback, void *data) {
  if ((unsigned)level > WHR_LOG_DEBUG)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "%d is no log level", (int)level);
  if (in_listener) return whr_fail(WHR_ERROR_INVALID_VALUE, "a log callback cannot set another");
  pthread_rwlock_wrlock(&lock);
  listener_level = callback ? level : WHR_LOG_OFF;
  listener = callback;
  listener_data = data;
  pthread_rwlock_unlock(&lock);
  return WHR_OK;
}

static void tell_listener(whr_log_level level, const char *message) {
  pthread_rwlock_rdlock(&lock);
  in_listener = true;
  if (level <= listener_level) listener(level, message, listener_data);
  in_listener = false;
  pthread_rwlock_unlock(&lock);
}

void whr_log(whr_log_level level, const char *format, ...) {
  bool to_stderr = (size_t)level <= whr_setting_get(WHR_SETTING_LOG)->number;
  bool to_listener = level <= listener_level && !in_listener;
  if (level == WHR_LOG_OFF || !(to_stderr || to_listener)) return;
  int cause = errno;
  char *message;
  va_list args;
  va_start(args, format);
  if (vasprintf(&message, format, args) < 0) message = NULL;
  va_end(args);
  const char *text = message ? message : "a message was lost for lack of memory";
  if (to_stderr) (void)fprintf(stderr, "wherry: %s: %s\n", whr_log_level_name(level), text);
  if (to_listener) tell_listener(level, text);
  free(message);
  errno = cause;
}
