// Usage: exit_test handler|destructor works|refused
//
// Uses the device from an exit handler that is older than the loader, or from a destructor. That
// works, unless the loader has layers: they are gone by then, so the use is refused. Either way
// everything can be released.
#include "level_zero/app.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static app a;
static whr_status expected;

static void expect(whr_status status, whr_status wanted) {
  if (status == wanted) return;
  fprintf(stderr, "%s, and not %s: %s\n", whr_status_name(status), whr_status_name(wanted),
          whr_last_error());
  _exit(1);
}

static void use_late(void) {
  if (!a.context) return;
  expect(app_add(&a, a.sums, NULL), expected);
  if (expected == WHR_OK) expect(whr_queue_wait(a.queue), WHR_OK);
  app_close(&a);
}

__attribute__((destructor)) static void use_last(void) { use_late(); }

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  expected = strcmp(argv[2], "works") == 0 ? WHR_OK : WHR_ERROR_DEVICE_LOST;
  if (strcmp(argv[1], "handler") == 0 && atexit(use_late) != 0) return 1;
  expect(app_open(0, &a), WHR_OK);
  expect(app_add(&a, a.sums, NULL), WHR_OK);
  expect(whr_queue_wait(a.queue), WHR_OK);
  expect(app_add(&a, a.sums, NULL), WHR_OK);
  return 0;
}
