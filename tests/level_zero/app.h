// A small program on the public C API: one queue, and `add` on four integers.
#ifndef WHR_TESTS_LEVEL_ZERO_APP_H
#define WHR_TESTS_LEVEL_ZERO_APP_H

#include <wherry/wherry.h>

typedef struct app {
  whr_context *context;
  whr_queue *queue;
  whr_image *image;
  whr_kernel *add;
  int *sums; // four, in host memory, zero at first
} app;

/// Uses the default device.
whr_status app_open(uint64_t queue_flags, app *a);

/// Adds 1 to each of the four integers at `p`.
whr_status app_add(const app *a, int *p, whr_event **out_event);

void app_close(app *a);

#endif
