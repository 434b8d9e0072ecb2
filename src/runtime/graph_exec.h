// An executable graph: its nodes in the order of recording, cut into parts that run in turn.
#ifndef WHR_RUNTIME_GRAPH_EXEC_H
#define WHR_RUNTIME_GRAPH_EXEC_H

#include "runtime/graph_batch.h"

/// One submission: a batch, or the commands of a node that needs the host.
typedef struct whr_part {
  size_t command_count, access_count;
  whr_command *commands;
  whr_access *accesses;
} whr_part;

struct whr_graph_exec {
  // Fixed.
  whr_tag tag;
  whr_refs refs;
  whr_context *context;
  whr_device *device;
  whr_list nodes, batches, parts; ///< there is at least one part
  size_t driver_graph_count;
  whr_job ending;
  whr_deferral disposals; ///< of its host tasks, while that is posted

  whr_lock lock;       // guards the rest. It is held for a whole submit, and taken before any other
  whr_event *last;     ///< of the last replay, a reference; or NULL
  whr_slab_view slabs; ///< as of the last check that its memory is still there
};

/// Fails if memory that a node names has gone back to the driver. It looks only when the slabs have
/// changed. Needs the lock, unless nobody else has the executable yet.
whr_status whr_graph_exec_check_memory(whr_graph_exec *exec);

#endif
