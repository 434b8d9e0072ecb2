// Races on purpose, between two calls of the mock. ThreadSanitizer must say so.
#include "runtime/support.h"

#include <sched.h>
#include <stdatomic.h>

static station stations[2];
static int unguarded;
static atomic_size_t turn; // relaxed, so that it orders nothing

static whr_status write_in_turn(size_t index) {
  while (atomic_load_explicit(&turn, memory_order_relaxed) != index) sched_yield();
  const station *at = &stations[index];
  whr_status status = whr_queue_fill(at->queue, at->slots, "", 1, 1, 0, NULL, NULL);
  unguarded++;
  if (status == WHR_OK) status = whr_queue_fill(at->queue, at->slots, "", 1, 1, 0, NULL, NULL);
  atomic_store_explicit(&turn, index + 1, memory_order_relaxed);
  return status;
}

int main(void) {
  for (size_t i = 0; i < 2; i++) stations[i] = open_station(0, 1);
  run_threads(2, write_in_turn, NULL);
  return unguarded != 2;
}
