// Putting a checked command on a queue: its dependencies, its stream and its event.
#ifndef WHR_RUNTIME_SUBMIT_H
#define WHR_RUNTIME_SUBMIT_H

#include "runtime/queue.h"

typedef struct whr_command whr_command;
typedef struct whr_work whr_work;

/// What a command gives the driver. Each field is NULL if nobody wants it.
typedef struct whr_command_events {
  whr_plugin_event **last;
  whr_plugin_event **first; ///< set only by a command that is several to the driver
} whr_command_events;

/// Those that `event`, which may be NULL, should have with its command.
static inline whr_command_events whr_submit_events(const whr_queue *queue, const whr_stream *stream,
                                                   whr_event *event) {
  // A later mark would cover the program's own work too.
  return (whr_command_events){event && (stream->eager || queue->shared) ? &event->handle : NULL,
                              event && whr_queue_is_timed(queue) ? &event->first : NULL};
}

struct whr_command {
  /// Gives the command to the driver under the queue's lock, and advances the stream for each
  /// driver command. NULL for an empty command.
  whr_status (*issue)(whr_queue *queue, whr_stream *stream, const whr_command *command,
                      whr_command_events events);
  const char *name; ///< for the trace, unless it is a launch
  bool is_barrier, is_host_task;
  bool reads_host, writes_host; ///< ordinary host memory

  // What parking must copy. `args` point to their own values.
  size_t arg_count;
  const whr_arg *args;
  size_t data_size;
  const void *data; ///< a launch's range, a fill's pattern, or a `whr_host_task`

  whr_instance *instance;
  void *destination;
  const void *source;
  size_t size;
};

/// Gives `head_size` zeroed bytes with a copy of `command` at `offset`, followed by what that
/// points to. The caller frees them. NULL if there is no memory.
void *whr_command_clone(const whr_command *command, size_t head_size, size_t offset);

typedef struct whr_deps {
  size_t count;
  whr_event *const *events;
  size_t order_only; ///< the last so many may fail without failing the command
  bool must_park;    ///< one is unfinished work of another context, or is parked on another queue
  bool only_ready;   ///< a launch that would have to build gives `WHR_ERROR_NO_KERNEL` in its place

  // A command of several steps decides for them all whether they are recorded.
  bool runs;       ///< even if the queue has begun to record
  whr_work *draft; ///< takes the command, which gets no event
} whr_deps;

#define WHR_DEPS(dep_count, deps) (&(whr_deps){.count = (dep_count), .events = (deps)})

/// Checks the events, and readies those of other queues to be waited for. The caller holds no lock.
whr_status whr_deps_prepare(whr_queue *queue, whr_deps *deps);

/// What it means for the command that its dependency `index` gave `status`.
whr_status whr_deps_judge(const whr_deps *deps, size_t index, whr_status status);

/// The rest need the queue's lock. This one issues or parks a command.
whr_status whr_submit_locked(whr_queue *queue, const whr_command *command, const whr_deps *deps,
                             whr_event **out_event);

/// True of a host task, and of a copy whose source the driver would read before it is written.
bool whr_submit_must_wait_on_host(const whr_queue *queue, const whr_command *command,
                                  const whr_deps *deps);

/// The stream of an out-of-order queue for a command, or NULL if it should have a new one. A chain
/// stays on its stream, where the driver need not be told of it. Other work is spread out.
static inline whr_stream *whr_submit_pick_stream(whr_queue *queue, size_t dep_count,
                                                 whr_event *const *deps) {
  for (size_t i = 0; i < dep_count; i++)
    if (deps[i]->queue == queue && deps[i]->stream && deps[i]->stream->tail == deps[i])
      return deps[i]->stream;
  whr_stream *best = NULL;
  uint64_t least = UINT64_MAX;
  for (size_t i = 0; i < queue->stream_count; i++) {
    uint64_t unfinished = queue->streams[i].submitted - queue->streams[i].finished;
    if (!unfinished) return &queue->streams[i];
    if (unfinished >= least) continue;
    least = unfinished;
    best = &queue->streams[i];
  }
  return queue->stream_count == WHR_MAX_STREAMS ? best : NULL;
}

/// The two halves of issuing: choosing a stream and making it wait, then the command itself.
/// `event` may be NULL.
whr_status whr_submit_order(whr_queue *queue, const whr_command *command, const whr_deps *deps,
                            whr_stream **out_stream);
whr_status whr_submit_issue(whr_queue *queue, whr_stream *stream, const whr_command *command,
                            whr_event *event);

/// Sends all later commands to stream 0, behind those so far, for the program to add its own work.
whr_status whr_submit_share(whr_queue *queue);

/// All of a submit, for a caller that holds no lock.
whr_status whr_submit(whr_queue *queue, const whr_command *command, const whr_deps *deps,
                      whr_event **out_event);

/// Ends a public submit call. `*out_event` is cleared last, as it may be one of the dependencies.
static inline whr_status whr_submit_result(whr_status status, whr_event **out_event) {
  if (status != WHR_OK && out_event) *out_event = NULL;
  return status;
}

#endif
