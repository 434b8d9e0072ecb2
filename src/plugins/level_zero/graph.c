#include "graph.h"

#include "kernel.h"
#include "stream.h"

#include <stdlib.h>

enum { MAX_COPIES = 8 };

// The stream signals `gate`, which the list begins by waiting for, and then waits for `done`.
typedef struct list_copy {
  ze_command_list_handle_t list;
  ze_fence_handle_t fence;
  ze_event_handle_t gate, done;
  whr_plugin_event *joined; // the stream's, after its wait; held. NULL if the copy is ready
  bool executed;            // else the queue refused it, and the stream waited for `gate`
} list_copy;

// No lock: the runtime makes one call at a time.
struct whr_plugin_graph {
  whr_plugin_context *context;
  whr_plugin_device *device;
  whr_plugin_graph_desc desc;
  ze_command_queue_handle_t queue;
  ze_event_pool_handle_t pool;
  uint32_t count, oldest; // the copies are used in turn
  list_copy copies[MAX_COPIES];
};

#define TRY(name, ...)                                                                             \
  do {                                                                                             \
    ze_result_t tried = LZ_CALL(name, __VA_ARGS__);                                                \
    if (tried != ZE_RESULT_SUCCESS)                                                                \
      return lz_failure(lz_context_fail(graph->context, #name, tried));                            \
  } while (0)

static whr_status append_node(const whr_plugin_graph *graph, ze_command_list_handle_t list,
                              const whr_plugin_node *node) {
  switch (node->kind) {
  case WHR_PLUGIN_NODE_EMPTY: return WHR_OK;
  case WHR_PLUGIN_NODE_LAUNCH: return lz_kernel_record(list, node->kernel, node->range, node->args);
  case WHR_PLUGIN_NODE_COPY:
    TRY(zeCommandListAppendMemoryCopy, list, node->destination, node->source, node->size, NULL, 0,
        NULL);
    return WHR_OK;
  case WHR_PLUGIN_NODE_FILL:
    TRY(zeCommandListAppendMemoryFill, list, node->destination, node->source, node->pattern_size,
        node->size, NULL, 0, NULL);
    return WHR_OK;
  }
  return lz_failure(
      lz_host->fail(WHR_ERROR_UNSUPPORTED, "a graph has a node of kind %d", (int)node->kind));
}

// Commands between two barriers may overlap.
static whr_status record(const whr_plugin_graph *graph, list_copy *copy) {
  TRY(zeCommandListAppendBarrier, copy->list, NULL, 1, &copy->gate);
  for (size_t n = 0, since_barrier = 0; n < graph->desc.node_count; n++) {
    const whr_plugin_node *node = whr_plugin_node_at(&graph->desc, n);
    for (size_t i = 0; i < node->dep_count; i++) {
      if (node->deps[i] < since_barrier) continue;
      TRY(zeCommandListAppendBarrier, copy->list, NULL, 0, NULL);
      since_barrier = n;
    }
    if (node->kind == WHR_PLUGIN_NODE_EMPTY && since_barrier == n) since_barrier++;
    whr_status status = append_node(graph, copy->list, node);
    if (status != WHR_OK) return status;
  }
  TRY(zeCommandListAppendBarrier, copy->list, copy->done, 0, NULL);
  TRY(zeCommandListClose, copy->list);
  return WHR_OK;
}

static whr_status open_copy(const whr_plugin_graph *graph, list_copy *copy) {
  ze_event_desc_t event = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                           .index = 2 * graph->count,
                           .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                           .wait = ZE_EVENT_SCOPE_FLAG_HOST};
  TRY(zeEventCreate, graph->pool, &event, &copy->gate);
  event.index++;
  TRY(zeEventCreate, graph->pool, &event, &copy->done);
  TRY(zeFenceCreate, graph->queue, &(ze_fence_desc_t){.stype = ZE_STRUCTURE_TYPE_FENCE_DESC},
      &copy->fence);
  const ze_command_list_desc_t list = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                       .commandQueueGroupOrdinal = graph->device->compute_ordinal};
  TRY(zeCommandListCreate, graph->context->handle, graph->device->handle, &list, &copy->list);
  return record(graph, copy);
}

// For a call without which a list in flight would be destroyed or forgotten.
#define INSIST(result, ...)                                                                        \
  for (int tries = 1; ((result) = LZ_CALL(__VA_ARGS__)) != ZE_RESULT_SUCCESS &&                    \
                      lz_result_status(result) != WHR_ERROR_DEVICE_LOST && tries < LZ_LAST_TRIES;  \
       tries++)                                                                                    \
  continue

static void close_copy(const whr_plugin_graph *graph, const list_copy *copy) {
  if (copy->joined && lz_event_wait_last(copy->joined) == WHR_OK && copy->executed &&
      !atomic_load(&graph->context->lost)) {
    ze_result_t result;
    INSIST(result, zeFenceHostSynchronize, copy->fence, UINT64_MAX);
    lz_log_failure("zeFenceHostSynchronize", result);
  }
  lz_event_release(copy->joined);
  if (copy->list) LZ_RELEASE(zeCommandListDestroy, copy->list);
  if (copy->fence) LZ_RELEASE(zeFenceDestroy, copy->fence);
  if (copy->done) LZ_RELEASE(zeEventDestroy, copy->done);
  if (copy->gate) LZ_RELEASE(zeEventDestroy, copy->gate);
}

// It goes in as the oldest, and so is the next to be used.
static whr_status add_copy(whr_plugin_graph *graph) {
  list_copy copy = {0};
  whr_status status = open_copy(graph, &copy);
  if (status != WHR_OK) {
    close_copy(graph, &copy);
    return status;
  }
  for (uint32_t i = graph->count++; i > graph->oldest; i--) graph->copies[i] = graph->copies[i - 1];
  graph->copies[graph->oldest] = copy;
  return WHR_OK;
}

static whr_status open_graph(whr_plugin_graph *graph) {
  whr_plugin_context *context = graph->context;
  const ze_command_queue_desc_t queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                         .ordinal = graph->device->compute_ordinal,
                                         .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  TRY(zeCommandQueueCreate, context->handle, graph->device->handle, &queue, &graph->queue);
  const ze_event_pool_desc_t pool = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                     .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                     .count = 2 * MAX_COPIES};
  TRY(zeEventPoolCreate, context->handle, &pool, 1, &graph->device->handle, &graph->pool);
  return add_copy(graph);
}

whr_status lz_graph_create(whr_plugin_context *context, whr_plugin_device *device,
                           const whr_plugin_graph_desc *desc, whr_plugin_graph **out_graph) {
  whr_plugin_graph *graph = malloc(sizeof *graph);
  if (!graph) return lz_out_of_memory("a graph");
  *graph = (whr_plugin_graph){.context = context, .device = device, .desc = *desc};
  whr_status status = open_graph(graph);
  if (status == WHR_OK)
    *out_graph = graph;
  else
    lz_graph_destroy(graph);
  return status;
}

void lz_graph_destroy(whr_plugin_graph *graph) {
  for (uint32_t i = 0; i < graph->count; i++) close_copy(graph, &graph->copies[i]);
  if (graph->pool) LZ_RELEASE(zeEventPoolDestroy, graph->pool);
  if (graph->queue) LZ_RELEASE(zeCommandQueueDestroy, graph->queue);
  free(graph);
}

// The list's last command has run, so its fence is a moment away at most.
static whr_status rewind_copy(const whr_plugin_graph *graph, list_copy *copy) {
  if (copy->executed) {
    TRY(zeFenceHostSynchronize, copy->fence, UINT64_MAX);
    TRY(zeFenceReset, copy->fence);
    copy->executed = false;
  }
  TRY(zeEventHostReset, copy->done);
  TRY(zeEventHostReset, copy->gate);
  lz_event_release(copy->joined);
  copy->joined = NULL;
  return WHR_OK;
}

static whr_status ready_oldest(whr_plugin_graph *graph) {
  list_copy *copy = &graph->copies[graph->oldest];
  if (!copy->joined) return WHR_OK;
  bool finished = false;
  whr_status status = lz_event_query(copy->joined, &finished);
  if (status != WHR_OK) return status;
  if (finished) return rewind_copy(graph, copy);
  if (graph->count < MAX_COPIES) return add_copy(graph);
  return lz_failure(
      lz_host->fail(WHR_ERROR_UNSUPPORTED, "every copy of the graph's list is in flight"));
}

// Once the gate is in the stream, only an event behind it can tell when it may be reset.
static whr_status execute(whr_plugin_stream *stream, whr_plugin_graph *graph, list_copy *copy) {
  TRY(zeCommandListAppendBarrier, stream->list, copy->gate, stream->wait_count,
      stream->wait_count ? &stream->previous : NULL);
  ze_result_t result =
      LZ_CALL(zeCommandQueueExecuteCommandLists, graph->queue, 1, &copy->list, copy->fence);
  copy->executed = result == ZE_RESULT_SUCCESS;
  ze_result_t joined;
  INSIST(joined, zeCommandListAppendBarrier, stream->list, stream->spare->handle, 1,
         copy->executed ? &copy->done : &copy->gate);
  if (joined != ZE_RESULT_SUCCESS) {
    atomic_store(&graph->context->lost, true);
    return lz_failure(
        lz_host->fail(WHR_ERROR_DEVICE_LOST,
                      "zeCommandListAppendBarrier failed with %s while a graph was in flight",
                      lz_result_name(joined)));
  }
  lz_stream_commit(stream, &copy->joined);
  graph->oldest = (graph->oldest + 1) % graph->count;
  if (copy->executed) return WHR_OK;
  return lz_failure(lz_context_fail(graph->context, "zeCommandQueueExecuteCommandLists", result));
}

whr_status lz_graph_run(whr_plugin_stream *stream, whr_plugin_graph *graph,
                        whr_plugin_event **out_event) {
  whr_plugin_event *opening = NULL;
  whr_status status = ready_oldest(graph);
  list_copy *copy = &graph->copies[graph->oldest];
  if (status == WHR_OK && out_event && stream->shelf->timed)
    status = lz_stream_mark(stream, &opening);
  if (status == WHR_OK) status = lz_stream_prepare(stream, true);
  if (status == WHR_OK) status = execute(stream, graph, copy);
  if (status != WHR_OK || !out_event) {
    lz_event_release(opening);
    return status;
  }
  copy->joined->opening = opening;
  lz_event_retain(*out_event = copy->joined);
  return WHR_OK;
}
