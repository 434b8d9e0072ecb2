// Recorded commands that need nothing of the host, resolved down to the plugin's arguments. To a
// queue they are one command.
#ifndef WHR_RUNTIME_GRAPH_BATCH_H
#define WHR_RUNTIME_GRAPH_BATCH_H

#include "runtime/graph.h"

// No lock: each replay of an executable is issued after the one before.
typedef struct whr_graph_batch {
  whr_context *context;
  whr_list instances; ///< its own, one for each kernel
  uint64_t epoch;     ///< the context's when they last heard of the slabs
  size_t count;
  whr_plugin_node *nodes; ///< they point into the actions
  size_t *edges;
  whr_plugin_graph *handle; ///< or NULL
} whr_graph_batch;

/// Of `count` consecutive nodes that are on the device; or of one launch. Neither needs a lock.
whr_status whr_graph_batch_create(whr_context *context, size_t count, whr_node *const *nodes,
                                  whr_graph_batch **out_batch);
whr_status whr_graph_batch_create_one(whr_context *context, const whr_action *action,
                                      whr_graph_batch **out_batch);

/// Makes it a graph of the driver's, unless the plugin declines.
whr_status whr_graph_batch_offer(whr_graph_batch *batch, const whr_device *device);

whr_command whr_graph_batch_command(whr_graph_batch *batch);

/// No unfinished command may use it.
void whr_graph_batch_destroy(whr_graph_batch *batch);

#endif
