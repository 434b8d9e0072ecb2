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

whr_status whr_step_replay(whr_queue *queue, whr_graph_exec *exec, const whr_deps *deps,
                           whr_event **out_event);

/// No build may keep other threads from a buffer. So a submission first borrows the instances that
/// its launches lack, and passes that list to each; see `whr_binding_borrow_ahead`.
void whr_step_borrow_ahead(whr_queue *queue, const whr_launch *launch, whr_instance **borrowed);
whr_status whr_step_launch_generally(whr_queue *queue, const whr_launch *launch,
                                     const whr_deps *deps, whr_event **out_event,
                                     whr_instance **borrowed);

/// The general path of `whr_queue_submit`.
whr_status whr_submission_take(whr_queue *queue, const whr_submission *submission,
                               whr_event **out_event);

/// Runs `commands` in the place of a checked submission's steps. `*out_last` gets the event of the
/// last that was accepted, after a failure too.
whr_status whr_submission_run(whr_queue *queue, const whr_submission *submission,
                              const whr_command *commands, whr_event **out_last);

/// True of a fill that is one command to the driver.
bool whr_command_is_plain_fill(const whr_command *command);

#endif
