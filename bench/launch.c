// Times warm launches. The cases take turns in one process, so that a noisy machine is as noisy
// for each. scripts/bench runs one case under callgrind.
#include "measured.h"
#include "subject.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CASES = 16 };

typedef struct bench_case {
  const char *name;
  bench_style style;
  int programs, hot, contexts;
  const char *help;
} bench_case;

static const bench_case cases[] = {
    {"one", BENCH_PLAIN, 1, 1, 1, "no event, with 1 program cached"},
    {"thousand", BENCH_PLAIN, 1000, 1, 1, "the same with 1,000 programs cached"},
    {"alternate", BENCH_PLAIN, 8, 8, 2, "8 programs in turn, over 2 contexts"},
    {"event", BENCH_EVENT, 1, 1, 1, "with an event that is dropped"},
    {"wait", BENCH_ROUNDTRIP, 1, 1, 1, "waiting for each launch"},
    {"graph", BENCH_GRAPH, 1, 1, 1, "in a replayed graph of 100"},
    {"allocate", BENCH_ALLOCATE, 1, 1, 1, "allocating and freeing 1 MiB in place of a launch"},
};

static bench_subject *bench_raw(whr_device *device, bench_style style, int programs, int hot,
                                int contexts) {
#ifdef BENCH_HAS_CUDA
  whr_device_info info = {.struct_size = sizeof info};
  BENCH_CHECK(whr_device_get_info(device, &info));
  if (strcmp(info.backend, "cuda") == 0) return bench_cuda(device, style, programs, hot, contexts);
#endif
  return bench_opencl(device, style, programs, hot, contexts);
}

typedef struct entrant {
  const char *name;
  const bench_case *kind;
  bench_subject *subject;
  double *submit, *whole; // nanoseconds a launch in each round, without and with the final wait
} entrant;

_Noreturn void bench_fail(const char *what, const char *why) {
  (void)fprintf(stderr, "wherry-bench: %s: %s\n", what, why);
  exit(1);
}

static _Noreturn void usage(void) {
  (void)fputs(
      "usage: wherry-bench ROUNDS LAUNCHES CASE...\n"
      "Each round makes LAUNCHES launches of each case, then waits for them. raw-CASE is\n"
      "the same through OpenCL or CUDA. The ratio is to the first entry of the same case, as\n"
      "the median over the rounds.\n",
      stderr);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    (void)fprintf(stderr, "  %-10s %s\n", cases[i].name, cases[i].help);
  exit(2);
}

static int parse_count(const char *text) {
  char *end;
  long count = strtol(text, &end, 10);
  if (*end || count < 1 || count > 40000) usage();
  return (int)count;
}

static entrant enter(const char *name, whr_device *device, int rounds, int launches) {
  const bench_case *kind = cases;
  static const char raw[] = "raw-";
  bool is_raw = strncmp(name, raw, strlen(raw)) == 0;
  while (strcmp(kind->name, is_raw ? name + strlen(raw) : name) != 0)
    if (++kind == cases + sizeof cases / sizeof *cases) usage();
  if (kind->style == BENCH_GRAPH && launches % BENCH_GRAPH_SIZE)
    bench_fail(name, "LAUNCHES must be a multiple of 100");
  entrant new = {name, kind,
                 (is_raw ? bench_raw : bench_wherry)(device, kind->style, kind->programs, kind->hot,
                                                     kind->contexts),
                 calloc((size_t)rounds, sizeof(double)), calloc((size_t)rounds, sizeof(double))};
  if (!new.submit || !new.whole) bench_fail("set-up", "out of memory");
  return new;
}

static double now(void) { return bench_nanoseconds(CLOCK_MONOTONIC); }

// callgrind collects inside this function only.
__attribute__((noinline)) void bench_measured(bench_subject *subject, int launches) {
  subject->launch(subject, launches);
  __asm__ volatile(""); // no tail call
}

static void run_round(const entrant *entered, int round, int launches) {
  double start = now();
  bench_measured(entered->subject, launches);
  entered->submit[round] = (now() - start) / launches;
  entered->subject->wait(entered->subject);
  entered->whole[round] = (now() - start) / launches;
}

// Of `values`, each divided by its fellow in `divisors` if that is not NULL.
static double median(const double *values, const double *divisors, int count) {
  double *sorted = calloc((size_t)count, sizeof *sorted);
  if (!sorted) bench_fail("report", "out of memory");
  for (int i = 0; i < count; i++) sorted[i] = divisors ? values[i] / divisors[i] : values[i];
  qsort(sorted, (size_t)count, sizeof *sorted, bench_by_value);
  double middle = sorted[count / 2];
  free(sorted);
  return middle;
}

static void report(const entrant *entrants, int count, int rounds) {
  printf("%-14s %10s %14s %7s\n", "case", "submit ns", "with wait ns", "ratio");
  for (const entrant *each = entrants; each < entrants + count; each++) {
    printf("%-14s %10.0f %14.0f", each->name, median(each->submit, NULL, rounds),
           median(each->whole, NULL, rounds));
    const entrant *raw = entrants;
    while (raw->kind != each->kind) raw++;
    if (raw < each) printf(" %7.3f", median(each->whole, raw->whole, rounds));
    putchar('\n');
  }
}

int main(int argc, char **argv) {
  static entrant entrants[MAX_CASES];
  int count = argc - 3;
  if (count < 1 || count > MAX_CASES) usage();
  int rounds = parse_count(argv[1]), launches = parse_count(argv[2]);
  whr_device *device;
  whr_device_info info = {.struct_size = sizeof info};
  BENCH_CHECK(whr_device_select(NULL, &device));
  BENCH_CHECK(whr_device_get_info(device, &info));
  printf("%s:%u %s, driver %s\n", info.backend, info.index, info.name, info.driver_version);
  for (int i = 0; i < count; i++) entrants[i] = enter(argv[3 + i], device, rounds, launches);

  for (int round = 0; round < BENCH_WARM_UP; round++)
    for (int i = 0; i < count; i++) run_round(&entrants[i], 0, launches);
  CALLGRIND_START_INSTRUMENTATION;
  for (int round = 0; round < rounds; round++)
    for (int i = 0; i < count; i++) run_round(&entrants[(i + round) % count], round, launches);
  CALLGRIND_DUMP_STATS;
  CALLGRIND_STOP_INSTRUMENTATION;

  for (int i = 0; i < count; i++)
    if (entrants[i].subject->total(entrants[i].subject) !=
        (long)(BENCH_WARM_UP + rounds) * launches)
      bench_fail(entrants[i].name, "the result is wrong");
  report(entrants, count, rounds);
  return 0;
}
