// What the programs that valgrind runs have in common. callgrind instruments between START and
// STOP, collects inside a function called bench_measured, and writes one profile at each DUMP.
#ifndef WHR_BENCH_MEASURED_H
#define WHR_BENCH_MEASURED_H

#if __has_include(<valgrind/callgrind.h>) && !defined(__SYCL_DEVICE_ONLY__)
#include <valgrind/callgrind.h>
#else
#define CALLGRIND_START_INSTRUMENTATION
#define CALLGRIND_STOP_INSTRUMENTATION
#define CALLGRIND_DUMP_STATS
#define VALGRIND_PRINTF(...)
#endif

#include <time.h>

enum { BENCH_BATCH = 100, BENCH_WARM_UP = 5 };

static inline double bench_nanoseconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static inline int bench_by_value(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

#endif
