/// Graphs: record commands once, and replay them for less than submitting them again.
///
/// While a queue records, its commands are checked as usual, and their programs built, but they
/// become nodes of the graph and do not run. A node follows what its command would have followed:
/// its dependencies, the queue's order and barriers, and earlier accesses to its buffers.
///
/// Arguments, ranges and patterns are captured when they are recorded. Memory is read and written
/// at each replay, so it must stay valid until the last has finished, ordinary host memory too.
/// Programs and buffers are kept alive. A host task runs at each replay, and is disposed of once.
///
/// `WHR_ERROR_RECORDING` is for what makes no sense with a recording: waiting for a recording
/// queue; waiting for, querying or profiling a recorded command's event; depending on one from
/// outside its graph's recording, or on any other event from inside; mapping a buffer that a
/// recording under way has used.
#ifndef WHERRY_GRAPH_H
#define WHERRY_GRAPH_H

#include <wherry/queue.h>

typedef enum whr_graph_flags {
  /// Commands with accesses to buffers are refused, for a caller whose buffers may not be kept.
  WHR_GRAPH_NO_BUFFERS = 1 << 0
} whr_graph_flags;

typedef struct whr_graph_desc {
  size_t struct_size;
  whr_device *device; ///< may be NULL in a context of one device
  uint64_t flags;     ///< `whr_graph_flags`
} whr_graph_desc;

typedef struct whr_graph_info {
  size_t struct_size;
  whr_context *context; ///< not retained
  whr_device *device;
  uint64_t flags;
  uint64_t id; ///< above that of every earlier graph
  size_t node_count;
} whr_graph_info;

typedef enum whr_graph_exec_flags {
  /// The driver is given each command at each replay, even if it has graphs of its own.
  WHR_GRAPH_EXEC_PLAIN = 1 << 0
} whr_graph_exec_flags;

typedef struct whr_graph_exec_desc {
  size_t struct_size;
  uint64_t flags; ///< `whr_graph_exec_flags`
} whr_graph_exec_desc;

typedef struct whr_graph_exec_info {
  size_t struct_size;
  whr_context *context; ///< not retained
  whr_device *device;
  size_t node_count;
  size_t part_count;         ///< a replay is so many submissions; nodes that need the host cut it
  size_t driver_graph_count; ///< the parts that are graphs of the driver's own
} whr_graph_exec_info;

WHR_API whr_status whr_graph_create(whr_context *context, const whr_graph_desc *desc,
                                    whr_graph **out_graph);
WHR_API void whr_graph_retain(whr_graph *graph);

/// The last release ends every recording into it.
WHR_API void whr_graph_release(whr_graph *graph);

WHR_API whr_status whr_graph_get_info(whr_graph *graph, whr_graph_info *out_info);

/// `queue` has the graph's context and device, and is not recording. Several queues may record at
/// once. One also begins to when it is given a command that depends on a recording queue's event.
WHR_API whr_status whr_graph_begin_recording(whr_graph *graph, whr_queue *queue);

/// Of every queue if `queue` is NULL. Does nothing to a queue that is not recording.
WHR_API whr_status whr_graph_end_recording(whr_graph *graph, whr_queue *queue);

/// Gives the graph that the queue records into, which the caller releases; NULL if there is none.
WHR_API whr_status whr_queue_get_graph(whr_queue *queue, whr_graph **out_graph);

/// Makes the nodes so far ready to run. The graph may go on growing, or be released.
WHR_API whr_status whr_graph_finalize(whr_graph *graph, const whr_graph_exec_desc *desc,
                                      whr_graph_exec **out_exec);
WHR_API void whr_graph_exec_retain(whr_graph_exec *exec);

/// Replays that were submitted still run. This does not wait for them.
WHR_API void whr_graph_exec_release(whr_graph_exec *exec);

WHR_API whr_status whr_graph_exec_get_info(whr_graph_exec *exec, whr_graph_exec_info *out_info);

/// Runs all the nodes as one command of `queue`, which has the graph's context and device. It also
/// follows the previous replay of `exec`, on whichever queue. If `queue` is recording, the nodes
/// are added to its graph.
WHR_API whr_status whr_queue_replay(whr_queue *queue, whr_graph_exec *exec, size_t dep_count,
                                    whr_event *const *deps, whr_event **out_event);

#endif
