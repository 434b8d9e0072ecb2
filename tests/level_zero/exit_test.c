// Usage: exit_test handler|destructor works|refused
//        exit_test library FILE
//
// Uses the device from an exit handler that is older than the loader, or from a destructor. That
// works, unless the loader has layers: they are gone by then, so the use is refused. For a library
// loaded later, the C library's order decides. In every case everything can be released.
#include "level_zero/app.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static app a;
static bool may_work, may_refuse, left_to_library;

static void expect(bool right, whr_status status) {
  if (right) return;
  fprintf(stderr, "unexpected %s: %s\n", whr_status_name(status), whr_last_error());
  _exit(1);
}

static void works(whr_status status) { expect(status == WHR_OK, status); }

static void use_late(void) {
  if (!a.context) return;
  whr_status status = app_add(&a, a.sums, NULL);
  if (status == WHR_OK) status = whr_queue_wait(a.queue);
  expect(status == WHR_OK ? may_work : may_refuse && status == WHR_ERROR_DEVICE_LOST, status);
  app_close(&a);
}

__attribute__((destructor)) static void use_last(void) {
  if (!left_to_library) use_late();
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  left_to_library = strcmp(argv[1], "library") == 0;
  may_work = strcmp(argv[2], "refused") != 0;
  may_refuse = strcmp(argv[2], "works") != 0;
  if (strcmp(argv[1], "handler") == 0 && atexit(use_late) != 0) return 1;
  works(app_open(0, &a));
  works(app_add(&a, a.sums, NULL));
  works(whr_queue_wait(a.queue));
  works(app_add(&a, a.sums, NULL));
  if (!left_to_library) return 0;
  void *library = dlopen(argv[2], RTLD_NOW);
  void (**hook)(void) = library ? (void (**)(void))dlsym(library, "late_hook") : NULL;
  if (hook) *hook = use_late;
  return !hook;
}
