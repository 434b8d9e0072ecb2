// Adding nodes to a graph, and finding what each follows. All of it is under the graph's lock.
#include "runtime/buffer.h"
#include "runtime/graph.h"

#include <stdlib.h>
#include <string.h>

static bool conflict(const whr_access *a, const whr_access *b) {
  return a->buffer == b->buffer && (a->mode != WHR_ACCESS_READ || b->mode != WHR_ACCESS_READ) &&
         a->offset < b->offset + b->size && b->offset < a->offset + a->size;
}

// Looks back as far as a write to all of its bytes, which itself follows whatever came before.
static whr_status follow_accesses(const whr_graph *graph, const whr_access *access,
                                  whr_list *before) {
  bool covered = false;
  for (size_t n = graph->nodes.count; n-- && !covered;) {
    whr_node *node = graph->nodes.items[n];
    for (size_t i = 0; i < node->work->access_count; i++) {
      const whr_access *earlier = &node->work->accesses[i];
      if (!conflict(access, earlier)) continue;
      WHR_TRY(whr_list_push(before, node));
      covered |= earlier->mode != WHR_ACCESS_READ && earlier->offset <= access->offset &&
                 earlier->offset + earlier->size >= access->offset + access->size;
    }
  }
  return WHR_OK;
}

static int latest_first(const void *left, const void *right) {
  size_t a = (*(whr_node *const *)left)->index, b = (*(whr_node *const *)right)->index;
  return (a < b) - (a > b);
}

// Takes the nodes of `before` out of that list. Edges that a chain implies are left out, since
// drivers run a plain chain fastest.
static whr_status append(whr_graph *graph, whr_work *work, whr_list *before) {
  if (work->access_count && (graph->flags & WHR_GRAPH_NO_BUFFERS))
    return whr_fail(WHR_ERROR_RECORDING, "the command uses a buffer, and the graph takes none. In "
                                         "SYCL, give it assume_buffer_outlives_graph");
  for (size_t i = 0; i < work->access_count; i++)
    WHR_TRY(follow_accesses(graph, &work->accesses[i], before));
  WHR_TRY(whr_list_reserve(&graph->nodes, 1));
  whr_node *node = malloc(sizeof *node + before->count * sizeof *node->deps);
  if (!node) return whr_fail_no_memory();
  *node = (whr_node){work, graph->nodes.count, graph->nodes.count, 0};
  if (before->count) qsort((void *)before->items, before->count, sizeof(void *), latest_first);
  size_t implied_from = SIZE_MAX;
  for (size_t i = 0; i < before->count; i++) {
    const whr_node *earlier = before->items[i];
    if (earlier->index >= implied_from) continue;
    implied_from = earlier->chain_start;
    if (earlier->index + 1 == node->chain_start) node->chain_start = earlier->chain_start;
    node->deps[node->dep_count++] = earlier->index;
  }
  before->count = 0;
  whr_refs_add(&work->refs);
  return whr_list_push(&graph->nodes, node);
}

// Each root follows `before`, which then becomes all the copies.
static whr_status append_inner(whr_graph *graph, const whr_list *inner, whr_list *before) {
  size_t first = graph->nodes.count;
  whr_list edges = {0};
  whr_status status = WHR_OK;
  for (size_t n = 0; n < inner->count && status == WHR_OK; n++) {
    const whr_node *node = inner->items[n];
    size_t count = node->dep_count ? node->dep_count : before->count;
    for (size_t i = 0; i < count && status == WHR_OK; i++)
      status = whr_list_push(&edges, node->dep_count ? graph->nodes.items[first + node->deps[i]]
                                                     : before->items[i]);
    if (status == WHR_OK) status = append(graph, node->work, &edges);
  }
  whr_list_free(&edges);
  before->count = 0;
  for (size_t n = first; n < graph->nodes.count && status == WHR_OK; n++)
    status = whr_list_push(before, graph->nodes.items[n]);
  return status;
}

static whr_status follow_events(const whr_graph *graph, const whr_deps *deps, whr_list *before) {
  for (size_t i = 0; i < deps->count; i++) {
    const whr_event *event = deps->events[i];
    WHR_CHECK_HANDLE(event, EVENT);
    if (!event->recorded || event->graph_id != graph->id)
      return whr_fail(WHR_ERROR_RECORDING,
                      "dependency %zu: a recorded command can follow only its own graph's. Give "
                      "the event to the replay",
                      i);
    WHR_TRY(whr_list_push(before, graph->nodes.items[event->node]));
  }
  return WHR_OK;
}

static whr_status follow_lane(const whr_lane *lane, bool is_barrier, whr_list *before) {
  if (lane->barrier) WHR_TRY(whr_list_push(before, lane->barrier));
  for (size_t i = 0; is_barrier && i < lane->loose.count; i++)
    WHR_TRY(whr_list_push(before, lane->loose.items[i]));
  return WHR_OK;
}

// Of the nodes from `first` on. Only the reservation can fail.
static whr_status note_buffers(whr_graph *graph, size_t first) {
  size_t count = 0;
  for (size_t n = first; n < graph->nodes.count; n++)
    count += ((whr_node *)graph->nodes.items[n])->work->access_count;
  WHR_TRY(whr_list_reserve(&graph->buffers, count));
  for (size_t n = first; n < graph->nodes.count; n++) {
    const whr_work *work = ((whr_node *)graph->nodes.items[n])->work;
    for (size_t i = 0; i < work->access_count; i++) {
      whr_buffer *buffer = work->accesses[i].buffer;
      if (whr_list_has(&graph->buffers, buffer)) continue;
      graph->buffers.items[graph->buffers.count++] = buffer;
      atomic_fetch_add(&buffer->recordings, 1);
    }
  }
  return WHR_OK;
}

static whr_status add(whr_graph *graph, const whr_queue *queue, const whr_list *inner,
                      whr_work *work, const whr_deps *deps, whr_list *before) {
  size_t first = graph->nodes.count;
  bool is_barrier = work->is_barrier || !(queue->flags & WHR_QUEUE_OUT_OF_ORDER);
  whr_lane *lane = graph->lanes;
  while (lane->queue_id != queue->streams->id) lane = lane->next;
  WHR_TRY(whr_list_reserve(&lane->loose, 1));
  WHR_TRY(follow_events(graph, deps, before));
  WHR_TRY(follow_lane(lane, is_barrier, before));
  if (inner && inner->count) WHR_TRY(append_inner(graph, inner, before));
  WHR_TRY(append(graph, work, before));
  // Another thread may have ended the recording since this command began.
  if (lane->queue) WHR_TRY(note_buffers(graph, first));
  whr_node *node = graph->nodes.items[graph->nodes.count - 1];
  if (!is_barrier) return whr_list_push(&lane->loose, node);
  lane->barrier = node;
  lane->loose.count = 0;
  return WHR_OK;
}

static void free_node(whr_node *node) {
  whr_work_release(node->work);
  free(node);
}

whr_status whr_graph_add(whr_graph *graph, whr_queue *queue, const whr_list *inner, whr_work *work,
                         const whr_deps *deps, whr_event **out_event) {
  whr_event *event = NULL;
  if (out_event) WHR_TRY(whr_event_create(queue, &event));
  whr_list before = {0};
  whr_lock_take(&graph->lock);
  size_t first = graph->nodes.count;
  whr_status status = add(graph, queue, inner, work, deps, &before);
  // The caller still holds each work, so none ends under these locks.
  while (status != WHR_OK && graph->nodes.count > first)
    free_node(graph->nodes.items[--graph->nodes.count]);
  size_t last = graph->nodes.count - 1;
  work->accepted = status == WHR_OK;
  whr_lock_drop(&graph->lock);
  whr_list_free(&before);
  if (event && status != WHR_OK) whr_event_discard(event);
  if (!event || status != WHR_OK) return status;

  // It is a command that has ended on the host, and whoever asks how is told why not to.
  event->recorded = true;
  event->graph_id = graph->id;
  event->node = last;
  whr_failure_keep(&event->failure, whr_fail(WHR_ERROR_RECORDING,
                                             "the event's command was recorded into a graph, "
                                             "and does not run by itself. Use a replay's event"));
  *out_event = event;
  return WHR_OK;
}

whr_status whr_graph_record(whr_queue *queue, const whr_command *command, const whr_deps *deps,
                            whr_event **out_event) {
  if (deps->draft) return whr_work_add(deps->draft, queue, command);
  whr_work *work;
  WHR_TRY(whr_work_create(queue->context, NULL, &work));
  whr_status status = whr_work_add(work, queue, command);
  if (status == WHR_OK)
    status = whr_graph_add(queue->recording, queue, NULL, work, deps, out_event);
  whr_work_release(work);
  return status;
}

whr_status whr_graph_copy_nodes(whr_graph *graph, whr_list *out_nodes) {
  whr_lock_take(&graph->lock);
  whr_status status = whr_list_reserve(out_nodes, graph->nodes.count);
  for (size_t n = 0; n < graph->nodes.count && status == WHR_OK; n++) {
    const whr_node *node = graph->nodes.items[n];
    size_t size = sizeof *node + node->dep_count * sizeof *node->deps;
    whr_node *copy = malloc(size);
    if (copy) whr_refs_add(&node->work->refs);
    status = copy ? whr_list_push(out_nodes, memcpy(copy, node, size)) : whr_fail_no_memory();
  }
  whr_lock_drop(&graph->lock);
  return status;
}

void whr_nodes_free(whr_list *nodes) {
  for (size_t n = 0; n < nodes->count; n++) free_node(nodes->items[n]);
  whr_list_free(nodes);
}
