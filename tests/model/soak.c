// Usage: wherry-soak OPERATIONS | SECONDSs
//
// Plays the model of the scheduler on four threads, with room for three programs a context, while
// contexts and images come and go around queues and buffers that last. Every result is checked. It
// fails if, after the first quarter, our memory outgrows that quarter's peak.
#include "faults/heap.h"
#include "mock/mock.h"
#include "model/footprint.h"
#include "model/model.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
  PLAYERS = 4,
  MOVES_A_ROUND = 250,
  REPORTS = 12,
  WARM_REPORTS = REPORTS / 4,
  // Queues keep spare events, as many as they have had at once up to a limit, and a rare round
  // sets a new record.
  SLACK = 512 << 10
};

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
  char *unit = NULL;
  double goal = argc == 2 ? strtod(argv[1], &unit) : 0;
  if (!(goal > 0) || (*unit && strcmp(unit, "s") != 0)) {
    (void)fputs("usage: wherry-soak OPERATIONS | SECONDSs\n", stderr);
    return 2;
  }
  const mock_control *mock = mock_open();
  whr_device *device;
  (void)whr_device_select(NULL, &device); // loads the plugins; the model reports a failure
  heap_watch(NULL);
  model_world *world = model_open(
      &(model_options){PLAYERS, true, getenv("WHERRY_TEST_NO_KERNELS") != NULL, 3, false});

  double start = seconds();
  size_t operations = 0;
  uint64_t seed = 0;
  ptrdiff_t warm_peak = 0, peak = 0;
  printf("%10s %8s %10s %10s %10s %13s\n", "operations", "seconds", "ours KiB", "peak KiB",
         "heap KiB", "resident KiB");
  for (int report = 1; report <= REPORTS; report++) {
    ptrdiff_t highest = 0;
    do {
      if (mock) mock->shuffle(seed, 2 + seed % 3 * seed % 50);
      operations += model_play(world, ++seed, MOVES_A_ROUND);
      ptrdiff_t ours = (ptrdiff_t)heap_ours().bytes;
      if (ours > highest) highest = ours;
    } while ((*unit ? seconds() - start : (double)operations) < goal * report / REPORTS);
    footprint now = footprint_now();
    printf("%10zu %8.0f %10td %10td %10td %13td\n", operations, seconds() - start, now.ours >> 10,
           highest >> 10, now.heap >> 10, now.resident >> 10);
    (void)fflush(stdout);
    if (highest > peak) peak = highest;
    if (report == WARM_REPORTS) warm_peak = peak;
  }
  model_close(world);
  printf("every result was right; our peak was %td KiB in the first quarter and %td KiB in all\n",
         warm_peak >> 10, peak >> 10);
  if (peak <= warm_peak + SLACK) return mock && mock->violations();
  puts("that is growth");
  return 1;
}
