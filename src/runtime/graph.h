// Graphs, and the queues that record into them. A graph's lock comes after a queue's.
#ifndef WHR_RUNTIME_GRAPH_H
#define WHR_RUNTIME_GRAPH_H

#include "runtime/graph_work.h"

#include <wherry/graph.h>

/// Constant once it is in a graph.
typedef struct whr_node {
  whr_work *work; ///< a reference
  size_t index;
  size_t chain_start; ///< it follows every node from this one on, if not directly
  size_t dep_count;
  size_t deps[]; ///< indices of earlier nodes, distinct and descending
} whr_node;

/// What a graph remembers of one queue, from one recording to the next too.
typedef struct whr_lane {
  uint64_t queue_id;
  whr_queue *queue;  ///< a reference while it records, else NULL
  whr_node *barrier; ///< the last node that all later ones follow, or NULL
  whr_list loose;    ///< the nodes since
  struct whr_lane *next;
} whr_lane;

struct whr_graph {
  whr_tag tag;
  whr_refs refs; ///< a queue that records into it has none
  whr_context *context;
  whr_device *device;
  uint64_t flags, id;

  whr_lock lock; // guards all below
  whr_list nodes;
  whr_lane *lanes;
  whr_list buffers; ///< that the recording under way has used; each has it in its count
};

/// Fails unless `queue` has that context and device.
whr_status whr_graph_check_queue(const whr_context *context, const whr_device *device,
                                 const whr_queue *queue);

/// For a dependency that was recorded: makes `queue` record too, if the event's own queue still is.
/// The caller holds no lock.
whr_status whr_graph_spread(whr_queue *queue, whr_event *recorded);

/// Gives a reference to the graph that a submit with `deps` is recorded into, or NULL if it runs.
/// The caller holds no lock.
whr_status whr_graph_of_submit(whr_queue *queue, const whr_deps *deps, whr_graph **out_graph);

// ---- graph_nodes.c

/// `whr_submit_locked` for a command that is recorded.
WHR_COLD whr_status whr_graph_record(whr_queue *queue, const whr_command *command,
                                     const whr_deps *deps, whr_event **out_event);

/// Adds `work` as one command of `queue`, after the nodes of another graph if `inner` has any. On
/// failure the graph is as it was. Needs the queue's lock.
whr_status whr_graph_add(whr_graph *graph, whr_queue *queue, const whr_list *inner, whr_work *work,
                         const whr_deps *deps, whr_event **out_event);

/// Gives copies of the nodes so far. `whr_nodes_free` also takes those of a graph, and needs the
/// caller to hold no lock.
whr_status whr_graph_copy_nodes(whr_graph *graph, whr_list *out_nodes);
void whr_nodes_free(whr_list *nodes);

#endif
