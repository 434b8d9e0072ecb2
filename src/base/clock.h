// Times and deadlines, on a clock that nobody sets.
#ifndef WHR_BASE_CLOCK_H
#define WHR_BASE_CLOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

static inline uint64_t whr_nanoseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static inline struct timespec whr_in_seconds(size_t seconds) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  time.tv_sec += (time_t)(seconds < INT32_MAX ? seconds : INT32_MAX);
  return time;
}

static inline bool whr_has_passed(const struct timespec *deadline) {
  struct timespec now = whr_in_seconds(0);
  return now.tv_sec != deadline->tv_sec ? now.tv_sec > deadline->tv_sec
                                        : now.tv_nsec >= deadline->tv_nsec;
}

/// False once `deadline` has passed. A wait can end early, so call it in a loop.
static inline bool whr_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                  const struct timespec *deadline) {
  return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, deadline) == 0;
}

#endif
