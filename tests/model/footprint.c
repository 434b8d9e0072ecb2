#include "model/footprint.h"

#include "faults/heap.h"
#include "runtime/support.h"

#include <malloc.h>
#include <stdio.h>

static ptrdiff_t resident_bytes(void) {
  static const char label[] = "RssAnon:";
  char line[256];
  ptrdiff_t kib = -1;
  FILE *file = fopen("/proc/self/status", "re");
  while (file && kib < 0 && fgets(line, sizeof line, file))
    if (strncmp(line, label, strlen(label)) == 0) kib = strtol(line + strlen(label), NULL, 10);
  if (!file || kib < 0) abort();
  (void)fclose(file);
  return kib << 10;
}

footprint footprint_now(void) {
  malloc_trim(0);
  return (footprint){(ptrdiff_t)heap_ours().bytes, (ptrdiff_t)heap_in_use(), resident_bytes()};
}

footprint footprint_of(const char *name, void (*cycle)(void)) {
  const char *text = getenv("WHERRY_TEST_CYCLES");
  long cycles = text ? strtol(text, NULL, 10) : 12;
  assert_true(cycles > 0);
  cycle();
  heap_watch(NULL);
  for (long i = 0; i < 3 + cycles / 4; i++) cycle();
  footprint before = footprint_now();
  for (long i = 0; i < cycles; i++) cycle();
  footprint after = footprint_now();
  footprint each = {(after.ours - before.ours) / cycles, (after.heap - before.heap) / cycles,
                    (after.resident - before.resident) / cycles};
  print_message("%s leaves, in bytes and over %ld cycles: ours %td, heap %td, resident %td\n", name,
                cycles, each.ours, each.heap, each.resident);
  return each;
}

void footprint_expect_small(const char *name, void (*cycle)(void)) {
  footprint each = footprint_of(name, cycle);
  assert_true(each.ours <= 0);
  assert_true(each.heap <= 16 << 10);
}
