/// Submitting several commands as one, with the buffers that they use.
#ifndef WHERRY_SUBMIT_H
#define WHERRY_SUBMIT_H

#include <wherry/buffer.h>
#include <wherry/queue.h>

typedef enum whr_step_kind {
  WHR_STEP_LAUNCH = 1,
  WHR_STEP_COPY = 2,
  WHR_STEP_FILL = 3,
  WHR_STEP_HOST_TASK = 4,
  WHR_STEP_REPLAY = 5
} whr_step_kind;

/// Each is the arguments of the `whr_queue_` call of the same name.
typedef struct whr_step {
  whr_step_kind kind;
  union {
    const whr_launch *launch;
    struct {
      void *destination;
      const void *source;
      size_t size;
    } copy;
    struct {
      void *destination;
      const void *pattern;
      size_t pattern_size, count;
    } fill;
    const whr_host_task *host_task; ///< only as the last step
    whr_graph_exec *replay;         ///< only alone, and with no accesses or scratch
  } as;
} whr_step;

typedef struct whr_submission {
  size_t struct_size;
  size_t step_count; ///< with none, it only waits and moves the buffers
  const whr_step *steps;
  size_t access_count;
  const whr_access *accesses;
  size_t dep_count;
  whr_event *const *deps;
  /// Allocations of the queue's context for these steps alone. If the submit succeeds they are
  /// freed: once the steps have run, or with the last graph that holds them.
  size_t scratch_count;
  void *const *scratch;
  const char *unrecordable; ///< if not NULL, why a graph must refuse it
} whr_submission;

/// Runs the steps one after another, on any kind of queue, once the dependencies and the accesses
/// that it follows have finished. The event is that of the last step, and its profile spans the
/// steps on the device. If a step is refused, those before it still run. Steps reach the buffers at
/// the addresses of `whr_buffer_get_address`.
WHR_API whr_status whr_queue_submit(whr_queue *queue, const whr_submission *submission,
                                    whr_event **out_event);

#endif
