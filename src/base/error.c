#include "base/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Short messages need no heap, so that "out of memory" can be told. Build logs go to the heap.
static _Thread_local char short_message[256];
static pthread_key_t long_message;
static bool have_key;

static void create_key(void) { have_key = pthread_key_create(&long_message, free) == 0; }

static char *get_long_message(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_key);
  return have_key ? pthread_getspecific(long_message) : NULL;
}

const char *whr_error_message(void) {
  const char *message = get_long_message();
  return message ? message : short_message;
}

// The message becomes `before`, the formatted text, `separator` and `after`.
static void compose(const char *before, const char *separator, const char *after,
                    const char *format, va_list args) {
  char middle[sizeof short_message];
  char whole[sizeof short_message];
  va_list again;
  va_copy(again, args);
  int length = vsnprintf(middle, sizeof middle, format, args);
  char *long_middle = length >= (int)sizeof middle ? malloc((size_t)length + 1) : NULL;
  if (long_middle) (void)vsnprintf(long_middle, (size_t)length + 1, format, again);
  va_end(again);

  const char *text = long_middle ? long_middle : middle;
  char *long_whole = NULL;
  length = snprintf(whole, sizeof whole, "%s%s%s%s", before, text, separator, after);
  if (length >= (int)sizeof whole &&
      asprintf(&long_whole, "%s%s%s%s", before, text, separator, after) < 0)
    long_whole = NULL;
  free(long_middle);

  free(get_long_message());
  if (!have_key || pthread_setspecific(long_message, long_whole) != 0) free(long_whole);
  memcpy(short_message, whole, sizeof whole);
}

#define COMPOSE(before, separator, after)                                                          \
  va_list args;                                                                                    \
  va_start(args, format);                                                                          \
  compose(before, separator, after, format, args);                                                 \
  va_end(args)

void whr_error_set(const char *format, ...) { COMPOSE("", "", ""); }
void whr_error_prefix(const char *format, ...) { COMPOSE("", ": ", whr_error_message()); }
void whr_error_append(const char *format, ...) { COMPOSE(whr_error_message(), "", ""); }

whr_status whr_error_report(whr_status status, const char *format, ...) {
  COMPOSE("", "", "");
  return status;
}

void whr_failure_keep(whr_failure *failure, whr_status status) {
  if (failure->status != WHR_OK || status == WHR_OK) return;
  failure->status = status;
  failure->message = strdup(whr_error_message());
}

whr_status whr_failure_raise(const whr_failure *failure) {
  if (failure->status == WHR_OK) return WHR_OK;
  return whr_fail(failure->status, "%s",
                  failure->message ? failure->message : whr_status_name(failure->status));
}

void whr_failure_clear(whr_failure *failure) {
  free(failure->message);
  *failure = (whr_failure){0};
}

whr_status whr_failure_take(whr_failure *failure) {
  whr_status status = whr_failure_raise(failure);
  whr_failure_clear(failure);
  return status;
}
