#include "runtime/graph_batch.h"

#include "runtime/binding.h"

#include <stdlib.h>

static const size_t none = SIZE_MAX;

static whr_status allocate(whr_context *context, size_t nodes, size_t edges,
                           whr_graph_batch **out_batch) {
  whr_graph_batch *batch =
      calloc(1, sizeof *batch + nodes * sizeof *batch->nodes + edges * sizeof *batch->edges);
  if (!batch) return whr_fail_no_memory();
  batch->context = context;
  batch->nodes = (whr_plugin_node *)(batch + 1);
  batch->edges = (size_t *)(batch->nodes + nodes);
  *out_batch = batch;
  return WHR_OK;
}

static whr_status find_kernel(whr_graph_batch *batch, const whr_action *action,
                              whr_plugin_kernel **out_kernel) {
  const whr_instance *model = action->command.instance;
  whr_instance *instance = NULL;
  for (size_t i = 0; i < batch->instances.count && !instance; i++)
    if (((whr_instance *)batch->instances.items[i])->home == model->home)
      instance = batch->instances.items[i];
  if (!instance) {
    WHR_TRY(whr_list_reserve(&batch->instances, 1));
    WHR_TRY(whr_instance_borrow_like(action->entry, model, &instance));
    batch->instances.items[batch->instances.count++] = instance;
  }
  *out_kernel = instance->handle;
  return WHR_OK;
}

// The next node, with the edges that have been given to it. Without an action it is empty.
static whr_status close_node(whr_graph_batch *batch, const whr_action *action) {
  whr_plugin_node *node = &batch->nodes[batch->count++];
  node->deps = batch->edges;
  batch->edges += node->dep_count;
  if (!action) return WHR_OK;
  const whr_command *command = &action->command;
  if (command->instance) {
    node->kind = WHR_PLUGIN_NODE_LAUNCH;
    node->range = command->data;
    node->args = command->args;
    return find_kernel(batch, action, &node->kernel);
  }
  node->kind = command->source ? WHR_PLUGIN_NODE_COPY : WHR_PLUGIN_NODE_FILL;
  node->destination = command->destination;
  node->source = command->source ? command->source : command->data;
  node->size = command->size;
  node->pattern_size = command->data_size;
  return WHR_OK;
}

static void add_edge(whr_graph_batch *batch, size_t from) {
  size_t *count = &batch->nodes[batch->count].dep_count;
  for (size_t i = 0; i < *count; i++)
    if (batch->edges[i] == from) return;
  if (from != none) batch->edges[(*count)++] = from;
}

// `ends` gets, for each of the graph's nodes, the batch's that stands for its end.
static whr_status resolve(whr_graph_batch *batch, size_t count, whr_node *const *nodes,
                          size_t *ends) {
  for (size_t n = 0, first = nodes[0]->index; n < count; n++) {
    const whr_node *node = nodes[n];
    const whr_list *actions = &node->work->actions;
    // What came before the batch has finished when it starts.
    for (size_t i = 0; i < node->dep_count && node->deps[i] >= first; i++)
      add_edge(batch, ends[node->deps[i] - first]);
    size_t *edge_count = &batch->nodes[batch->count].dep_count;
    if (!actions->count && *edge_count < 2) {
      ends[n] = *edge_count ? batch->edges[0] : none;
      *edge_count = 0;
      continue;
    }
    WHR_TRY(close_node(batch, actions->count ? actions->items[0] : NULL));
    for (size_t i = 1; i < actions->count; i++) {
      add_edge(batch, batch->count - 1);
      WHR_TRY(close_node(batch, actions->items[i]));
    }
    ends[n] = batch->count - 1;
  }
  return WHR_OK;
}

static whr_status hand_over(whr_status status, whr_graph_batch *batch,
                            whr_graph_batch **out_batch) {
  if (status == WHR_OK)
    *out_batch = batch;
  else
    whr_graph_batch_destroy(batch);
  return status;
}

whr_status whr_graph_batch_create(whr_context *context, size_t count, whr_node *const *nodes,
                                  whr_graph_batch **out_batch) {
  size_t room = 0, edges = 0;
  for (size_t n = 0; n < count; n++) {
    size_t actions = nodes[n]->work->actions.count;
    room += actions ? actions : 1;
    edges += nodes[n]->dep_count + actions;
  }
  whr_graph_batch *batch;
  WHR_TRY(allocate(context, room, edges, &batch));
  size_t *ends = calloc(count + 1, sizeof *ends);
  whr_status status = ends ? resolve(batch, count, nodes, ends) : whr_fail_no_memory();
  free(ends);
  return hand_over(status, batch, out_batch);
}

whr_status whr_graph_batch_create_one(whr_context *context, const whr_action *action,
                                      whr_graph_batch **out_batch) {
  whr_graph_batch *batch;
  WHR_TRY(allocate(context, 1, 0, &batch));
  return hand_over(close_node(batch, action), batch, out_batch);
}

whr_status whr_graph_batch_offer(whr_graph_batch *batch, const whr_device *device) {
  whr_context *context = batch->context;
  // A driver's graph would keep the list of allocations that its kernels had then.
  if (batch->count < 2 || !context->plugin->graph_create ||
      (device->desc.flags & WHR_PLUGIN_DEVICE_LISTS_ALLOCATIONS))
    return WHR_OK;
  for (size_t i = 0; i < batch->instances.count; i++)
    WHR_CALL(context, kernel_set_allocations, ((whr_instance *)batch->instances.items[i])->handle,
             0, NULL);
  whr_plugin_graph_desc desc = {sizeof desc, batch->count, sizeof *batch->nodes, batch->nodes};
  whr_plugin_graph *handle = NULL;
  whr_status status =
      whr_call(context, graph_create, context->handle, device->desc.handle, &desc, &handle);
  if (status == WHR_OK) batch->handle = handle;
  return status == WHR_ERROR_UNSUPPORTED ? WHR_OK : status;
}

static whr_status issue_node(whr_context *context, whr_plugin_stream *stream,
                             const whr_plugin_node *node, whr_plugin_event **out_event) {
  if (node->kind == WHR_PLUGIN_NODE_LAUNCH)
    return whr_call(context, stream_launch, stream, node->kernel, node->range, node->args,
                    out_event);
  if (node->kind == WHR_PLUGIN_NODE_COPY)
    return whr_call(context, stream_copy, stream, node->destination, node->source, node->size,
                    out_event);
  return whr_call(context, stream_fill, stream, node->destination, node->source, node->pattern_size,
                  node->size, out_event);
}

static whr_status refresh(whr_queue *queue, whr_graph_batch *batch) {
  uint64_t epoch = whr_context_epoch(queue->context);
  for (size_t i = 0; batch->epoch != epoch && i < batch->instances.count; i++)
    WHR_TRY(whr_binding_refresh(queue, batch->instances.items[i]));
  batch->epoch = epoch;
  return WHR_OK;
}

// After a lack of memory the caller would try again from the start, and run the first nodes twice.
// So the second try is made here, and its failure has a status that invites no third.
WHR_COLD static whr_status resume(whr_status status, whr_queue *queue, whr_stream *stream,
                                  whr_graph_batch *batch, size_t at, whr_plugin_event **out_event) {
  whr_lock_drop(&queue->lock);
  bool again = whr_context_made_room(queue->context, status);
  whr_lock_take(&queue->lock);
  if (again) {
    status = whr_stream_close_tail(stream); // of another thread's command
    if (status == WHR_OK) status = refresh(queue, batch);
    if (status == WHR_OK)
      status = issue_node(queue->context, stream->handle, &batch->nodes[at], out_event);
  }
  if (status == WHR_OK || status == WHR_ERROR_DEVICE_LOST) return status;
  return whr_fail_in(WHR_ERROR_DRIVER, "a replay stopped after %zu commands", at);
}

// The stream's order stands for the edges. An empty node is never the first.
static whr_status issue_each(whr_queue *queue, whr_stream *stream, whr_graph_batch *batch,
                             whr_command_events events) {
  size_t last = batch->count - 1;
  while (!batch->nodes[last].kind) last--;
  for (size_t i = 0; i <= last; i++) {
    if (!batch->nodes[i].kind) continue;
    whr_plugin_event **event = i == last ? events.last : i ? NULL : events.first;
    whr_status status = issue_node(queue->context, stream->handle, &batch->nodes[i], event);
    if (WHR_UNLIKELY(status != WHR_OK))
      WHR_TRY(i ? resume(status, queue, stream, batch, i, event) : status);
    whr_stream_advance(queue, stream);
  }
  return WHR_OK;
}

static whr_status issue(whr_queue *queue, whr_stream *stream, const whr_command *command,
                        whr_command_events events) {
  whr_graph_batch *batch = command->destination;
  WHR_TRY(refresh(queue, batch));
  if (batch->handle) {
    whr_status status =
        whr_call(queue->context, stream_run_graph, stream->handle, batch->handle, events.last);
    if (status == WHR_OK) whr_stream_advance(queue, stream);
    if (status != WHR_ERROR_UNSUPPORTED) return status;
  }
  return issue_each(queue, stream, batch, events);
}

whr_command whr_graph_batch_command(whr_graph_batch *batch) {
  return (whr_command){.issue = batch->count ? issue : NULL, .name = "graph", .destination = batch};
}

void whr_graph_batch_destroy(whr_graph_batch *batch) {
  if (batch->handle) batch->context->plugin->graph_destroy(batch->handle);
  for (size_t i = 0; i < batch->instances.count; i++)
    whr_instance_return(batch->instances.items[i]);
  whr_list_free(&batch->instances);
  free(batch);
}
