#include "model/player.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((format(printf, 2, 0))) static void say(const player *p, const char *format,
                                                      va_list args) {
  flockfile(stderr);
  if (p) fprintf(stderr, "seed %" PRIu64 ", player %zu: ", p->seed, p->index);
  vfprintf(stderr, format, args);
  fputc('\n', stderr);
  funlockfile(stderr);
}

void model_fail(const player *p, const char *format, ...) {
  va_list args;
  va_start(args, format);
  say(p, format, args);
  va_end(args);
  // Other threads are still at work, and may be blocked for good.
  _Exit(EXIT_FAILURE);
}

void model_trace(const player *p, const char *format, ...) {
  if (!p->world->options.trace) return;
  va_list args;
  va_start(args, format);
  say(p, format, args);
  va_end(args);
}

void model_compare(const player *p, const char *what, const uint32_t *actual,
                   const uint32_t *expected, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (actual[i] != expected[i])
      model_fail(p, "word %zu of %s is %#" PRIx32 ", and in order it would be %#" PRIx32, i, what,
                 actual[i], expected[i]);
}
