// A graph's life, and beginning and ending its recordings.
#include "runtime/graph.h"

#include "runtime/buffer.h"

#include <inttypes.h>
#include <stdlib.h>

whr_status whr_graph_create(whr_context *context, const whr_graph_desc *desc,
                            whr_graph **out_graph) {
  static _Atomic uint64_t last_id;
  WHR_CLEAR_OUT(out_graph);
  WHR_CHECK_HANDLE(context, CONTEXT);
  whr_graph_desc wanted;
  WHR_READ_STRUCT(wanted, desc);
  WHR_TRY(whr_context_resolve_device(context, &wanted.device));
  uint64_t unknown = wanted.flags & ~(uint64_t)WHR_GRAPH_NO_BUFFERS;
  if (unknown) return whr_fail(WHR_ERROR_INVALID_VALUE, "unknown graph flags %#" PRIx64, unknown);
  whr_graph *graph = malloc(sizeof *graph);
  if (!graph) return whr_fail_no_memory();
  *graph = (whr_graph){.tag = WHR_TAG_GRAPH,
                       .refs = 1,
                       .context = context,
                       .device = wanted.device,
                       .flags = wanted.flags,
                       .id = atomic_fetch_add(&last_id, 1) + 1};
  whr_refs_add(&context->refs);
  *out_graph = graph;
  return WHR_OK;
}

void whr_graph_retain(whr_graph *graph) {
  if (whr_is(graph, WHR_TAG_GRAPH)) whr_refs_add(&graph->refs);
}

whr_status whr_graph_get_info(whr_graph *graph, whr_graph_info *out_info) {
  WHR_CHECK_HANDLE(graph, GRAPH);
  whr_lock_take(&graph->lock);
  whr_graph_info info = {sizeof info,  graph->context, graph->device,
                         graph->flags, graph->id,      graph->nodes.count};
  whr_lock_drop(&graph->lock);
  return whr_write_struct(out_info, info);
}

whr_status whr_graph_check_queue(const whr_context *context, const whr_device *device,
                                 const whr_queue *queue) {
  if (queue->context != context)
    return whr_fail(WHR_ERROR_INVALID_HANDLE, "the queue is of another context than the graph");
  if (queue->device == device) return WHR_OK;
  return whr_fail(WHR_ERROR_INVALID_HANDLE,
                  "the queue is on " WHR_DEVICE_FORMAT ", and the graph is for " WHR_DEVICE_FORMAT,
                  WHR_DEVICE_ARGS(queue->device), WHR_DEVICE_ARGS(device));
}

// These two need both locks.
static whr_status attach(whr_graph *graph, whr_queue *queue) {
  whr_lane *lane;
  LL_SEARCH_SCALAR(graph->lanes, lane, queue_id, queue->streams->id);
  if (!lane) {
    lane = calloc(1, sizeof *lane);
    if (!lane) return whr_fail_no_memory();
    lane->queue_id = queue->streams->id;
    LL_PREPEND(graph->lanes, lane);
  }
  whr_refs_add(&queue->refs);
  lane->queue = queue;
  queue->recording = graph;
  whr_queue_choose_path(queue);
  return WHR_OK;
}

static void detach(whr_graph *graph, whr_queue *queue) {
  bool goes_on = false;
  for (whr_lane *lane = graph->lanes; lane; lane = lane->next) {
    if (lane->queue == queue) lane->queue = NULL;
    goes_on |= lane->queue != NULL;
  }
  while (!goes_on && graph->buffers.count)
    atomic_fetch_sub(&((whr_buffer *)graph->buffers.items[--graph->buffers.count])->recordings, 1);
  queue->recording = NULL;
  whr_queue_choose_path(queue);
}

static whr_status begin(whr_graph *graph, whr_queue *queue, bool may_have_begun) {
  WHR_TRY(whr_graph_check_queue(graph->context, graph->device, queue));
  whr_status status = WHR_OK;
  whr_lock_take(&queue->lock);
  whr_lock_take(&graph->lock);
  if (!queue->recording)
    status = attach(graph, queue);
  else if (!may_have_begun)
    status = whr_fail(WHR_ERROR_RECORDING, "the queue is already recording");
  whr_lock_drop(&graph->lock);
  whr_lock_drop(&queue->lock);
  return status;
}

whr_status whr_graph_begin_recording(whr_graph *graph, whr_queue *queue) {
  WHR_CHECK_HANDLE(graph, GRAPH);
  WHR_CHECK_HANDLE(queue, QUEUE);
  return begin(graph, queue, false);
}

// The caller has a reference to the queue. False if that records into another graph.
static bool end(whr_graph *graph, whr_queue *queue) {
  whr_lock_take(&queue->lock);
  const whr_graph *recording = queue->recording;
  if (recording == graph) {
    whr_lock_take(&graph->lock);
    detach(graph, queue);
    whr_lock_drop(&graph->lock);
  }
  whr_lock_drop(&queue->lock);
  if (recording == graph) whr_queue_release(queue);
  return !recording || recording == graph;
}

static void end_all(whr_graph *graph) {
  for (;;) {
    whr_lock_take(&graph->lock);
    const whr_lane *lane = graph->lanes;
    while (lane && !lane->queue) lane = lane->next;
    whr_queue *queue = lane ? lane->queue : NULL;
    whr_queue_retain(queue);
    whr_lock_drop(&graph->lock);
    if (!queue) return;
    end(graph, queue);
    whr_queue_release(queue);
  }
}

whr_status whr_graph_end_recording(whr_graph *graph, whr_queue *queue) {
  WHR_CHECK_HANDLE(graph, GRAPH);
  if (!queue) {
    end_all(graph);
    return WHR_OK;
  }
  WHR_CHECK_HANDLE(queue, QUEUE);
  if (end(graph, queue)) return WHR_OK;
  return whr_fail(WHR_ERROR_RECORDING, "the queue is recording into another graph");
}

void whr_graph_release(whr_graph *graph) {
  if (!whr_is(graph, WHR_TAG_GRAPH) || !whr_refs_drop(&graph->refs)) return;
  end_all(graph);
  graph->tag = WHR_TAG_DEAD;
  whr_lane *lane, *next;
  LL_FOREACH_SAFE (graph->lanes, lane, next) {
    whr_list_free(&lane->loose);
    free(lane);
  }
  whr_list_free(&graph->buffers);
  whr_nodes_free(&graph->nodes);
  whr_context_release(graph->context);
  free(graph);
}

static whr_graph *graph_of(whr_queue *queue) {
  if (!queue->recording) return NULL;
  whr_lock_take(&queue->lock);
  whr_graph *graph = queue->recording;
  if (graph && !whr_refs_try_add(&graph->refs)) graph = NULL;
  whr_lock_drop(&queue->lock);
  return graph;
}

whr_status whr_queue_get_graph(whr_queue *queue, whr_graph **out_graph) {
  WHR_CLEAR_OUT(out_graph);
  WHR_CHECK_HANDLE(queue, QUEUE);
  *out_graph = graph_of(queue);
  return WHR_OK;
}

whr_status whr_graph_spread(whr_queue *queue, whr_event *recorded) {
  if (queue->recording) return WHR_OK; // adding the node checks that it is the same graph
  whr_graph *graph = graph_of(recorded->queue);
  whr_status status = graph && graph->id == recorded->graph_id
                          ? begin(graph, queue, true)
                          : whr_fail(WHR_ERROR_RECORDING,
                                     "its command was recorded into a graph, and that has ended");
  whr_graph_release(graph);
  return status;
}

whr_status whr_graph_of_submit(whr_queue *queue, const whr_deps *deps, whr_graph **out_graph) {
  if (deps->count && !deps->events) return whr_fail(WHR_ERROR_INVALID_VALUE, "deps is NULL");
  for (size_t i = 0; i < deps->count; i++) {
    whr_event *event = deps->events[i];
    if (whr_is(event, WHR_TAG_EVENT) && event->recorded)
      WHR_TRY(whr_deps_judge(deps, i, whr_graph_spread(queue, event)));
  }
  *out_graph = graph_of(queue);
  return WHR_OK;
}
