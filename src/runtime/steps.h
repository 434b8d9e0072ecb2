// The commands that a submission is made of, with dependencies that may be for order alone.
#ifndef WHR_RUNTIME_STEPS_H
#define WHR_RUNTIME_STEPS_H

#include "runtime/submit.h"

#include <wherry/submit.h>

/// Each checks its arguments, the queue included. The caller holds no lock of a context.
whr_status whr_step_launch(whr_queue *queue, const whr_launch *launch, const whr_deps *deps,
                           whr_event **out_event);
whr_status whr_step_copy(whr_queue *queue, void *destination, const void *source, size_t size,
                         const whr_deps *deps, whr_event **out_event);
whr_status whr_step_fill(whr_queue *queue, void *destination, const void *pattern,
                         size_t pattern_size, size_t count, const whr_deps *deps,
                         whr_event **out_event);
whr_status whr_step_host_task(whr_queue *queue, const whr_host_task *task, const whr_deps *deps,
                              whr_event **out_event);

#endif
