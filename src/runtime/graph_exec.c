// Finalizing a graph, and an executable's life.
#include "runtime/graph_exec.h"

#include <inttypes.h>
#include <stdlib.h>

static bool is_same(const whr_access *a, const whr_access *b) {
  return a->buffer == b->buffer && a->offset == b->offset && a->size == b->size &&
         a->mode == b->mode && a->on_host == b->on_host;
}

// With room for `commands`, and with the accesses of all the nodes.
static whr_status add_part(whr_graph_exec *exec, size_t commands, size_t count,
                           whr_node *const *nodes, whr_part **out_part) {
  size_t accesses = 0;
  for (size_t n = 0; n < count; n++) accesses += nodes[n]->work->access_count;
  WHR_TRY(whr_list_reserve(&exec->parts, 1));
  whr_part *part =
      calloc(1, sizeof *part + commands * sizeof(whr_command) + accesses * sizeof(whr_access));
  if (!part) return whr_fail_no_memory();
  part->command_count = commands;
  part->commands = (whr_command *)(part + 1);
  part->accesses = (whr_access *)(part->commands + commands);
  for (size_t n = 0; n < count; n++)
    for (size_t i = 0; i < nodes[n]->work->access_count; i++) {
      const whr_access *access = &nodes[n]->work->accesses[i];
      size_t known = 0;
      while (known < part->access_count && !is_same(access, &part->accesses[known])) known++;
      if (known == part->access_count) part->accesses[part->access_count++] = *access;
    }
  *out_part = exec->parts.items[exec->parts.count++] = part;
  return WHR_OK;
}

static whr_status add_device_part(whr_graph_exec *exec, uint64_t flags, size_t count,
                                  whr_node *const *nodes) {
  whr_part *part;
  whr_graph_batch *batch;
  WHR_TRY(add_part(exec, 1, count, nodes, &part));
  WHR_TRY(whr_list_reserve(&exec->batches, 1));
  WHR_TRY(whr_graph_batch_create(exec->context, count, nodes, &batch));
  exec->batches.items[exec->batches.count++] = batch;
  if (!(flags & WHR_GRAPH_EXEC_PLAIN)) WHR_TRY(whr_graph_batch_offer(batch, exec->device));
  exec->driver_graph_count += batch->handle != NULL;
  part->commands[0] = whr_graph_batch_command(batch);
  return WHR_OK;
}

static whr_status add_host_part(whr_graph_exec *exec, whr_node *node) {
  const whr_list *actions = &node->work->actions;
  whr_part *part;
  WHR_TRY(add_part(exec, actions->count ? actions->count : 1, 1, &node, &part));
  for (size_t i = 0; i < actions->count; i++) {
    const whr_action *action = actions->items[i];
    part->commands[i] = action->command;
    if (!action->entry) continue;
    whr_graph_batch *batch;
    WHR_TRY(whr_list_reserve(&exec->batches, 1));
    WHR_TRY(whr_graph_batch_create_one(exec->context, action, &batch));
    exec->batches.items[exec->batches.count++] = batch;
    part->commands[i] = whr_graph_batch_command(batch);
  }
  return WHR_OK;
}

static whr_status cut(whr_graph_exec *exec, uint64_t flags) {
  whr_node *const *nodes = (whr_node *const *)exec->nodes.items;
  whr_part *empty;
  if (!exec->nodes.count) return add_part(exec, 1, 0, NULL, &empty);
  for (size_t n = 0, end; n < exec->nodes.count; n = end) {
    end = n;
    while (end < exec->nodes.count && whr_work_is_on_device(nodes[end]->work)) end++;
    WHR_TRY(end > n ? add_device_part(exec, flags, end - n, nodes + n)
                    : add_host_part(exec, nodes[end++]));
  }
  return WHR_OK;
}

static void destroy(whr_graph_exec *exec) {
  whr_event_release(exec->last);
  for (size_t i = 0; i < exec->batches.count; i++) whr_graph_batch_destroy(exec->batches.items[i]);
  for (size_t i = 0; i < exec->parts.count; i++) free(exec->parts.items[i]);
  whr_list_free(&exec->batches);
  whr_list_free(&exec->parts);
  whr_nodes_free(&exec->nodes);
  whr_slab_view_free(&exec->slabs);
  whr_context_release(exec->context);
  free(exec);
}

static whr_status finalize(whr_graph *graph, uint64_t flags, whr_graph_exec **out_exec) {
  WHR_TRY(whr_context_check_alive(graph->context));
  whr_graph_exec *exec = malloc(sizeof *exec);
  if (!exec) return whr_fail_no_memory();
  *exec = (whr_graph_exec){.tag = WHR_TAG_GRAPH_EXEC, 1, graph->context, graph->device};
  whr_refs_add(&graph->context->refs);
  whr_status status = whr_graph_copy_nodes(graph, &exec->nodes);
  // A driver may look its memory up at once.
  if (status == WHR_OK) status = whr_graph_exec_check_memory(exec);
  if (status == WHR_OK) status = cut(exec, flags);
  if (status == WHR_OK) {
    *out_exec = exec;
    return WHR_OK;
  }
  whr_failure failure = {0};
  whr_failure_keep(&failure, status);
  destroy(exec);
  return whr_failure_take(&failure);
}

whr_status whr_graph_finalize(whr_graph *graph, const whr_graph_exec_desc *desc,
                              whr_graph_exec **out_exec) {
  WHR_CLEAR_OUT(out_exec);
  WHR_CHECK_HANDLE(graph, GRAPH);
  whr_graph_exec_desc wanted;
  WHR_READ_STRUCT(wanted, desc);
  uint64_t unknown = wanted.flags & ~(uint64_t)WHR_GRAPH_EXEC_PLAIN;
  if (unknown) return whr_fail(WHR_ERROR_INVALID_VALUE, "unknown flags %#" PRIx64, unknown);
  whr_status status;
  whr_with_room(graph->context, status, finalize(graph, wanted.flags, out_exec));
  return status == WHR_OK ? status : whr_fail_in(status, "cannot finalize the graph");
}

void whr_graph_exec_retain(whr_graph_exec *exec) {
  if (whr_is(exec, WHR_TAG_GRAPH_EXEC)) whr_refs_add(&exec->refs);
}

// A wait that fails may have ended early.
static void await_replays(const whr_graph_exec *exec) {
  if (exec->last && whr_event_wait(exec->last) != WHR_OK) whr_context_finish(exec->context);
}

static whr_deferral span_disposals(const whr_graph_exec *exec) {
  whr_deferral span = {.low = UINTPTR_MAX};
  for (size_t n = 0; n < exec->nodes.count; n++) {
    const whr_list *actions = &((const whr_node *)exec->nodes.items[n])->work->actions;
    for (size_t i = 0; i < actions->count; i++) {
      uintptr_t dispose = (uintptr_t)((const whr_action *)actions->items[i])->dispose;
      if (dispose && dispose < span.low) span.low = dispose;
      if (dispose > span.high) span.high = dispose;
    }
  }
  return span;
}

static void dispose_of(void *exec) { destroy(exec); }

static void end_on_worker(whr_job *job) {
  whr_graph_exec *exec = (whr_graph_exec *)((char *)job - offsetof(whr_graph_exec, ending));
  await_replays(exec);
  bool calls_user = exec->disposals.high != 0;
  whr_disposal disposal;
  whr_disposal_begin(&disposal, calls_user ? dispose_of : NULL, exec);
  whr_deferral_end(&exec->disposals);
  if (!calls_user) destroy(exec);
  whr_disposal_finish(&disposal);
  whr_workers_unreserve();
}

// A hold would not do: it ends under a queue's lock, and this releases buffers and host tasks.
void whr_graph_exec_release(whr_graph_exec *exec) {
  if (!whr_is(exec, WHR_TAG_GRAPH_EXEC) || !whr_refs_drop(&exec->refs)) return;
  exec->tag = WHR_TAG_DEAD;
  bool finished = true;
  if (exec->last && whr_event_query(exec->last, &finished) == WHR_OK && !finished &&
      whr_workers_reserve() == WHR_OK) {
    exec->disposals = span_disposals(exec);
    whr_deferral_begin(&exec->disposals);
    exec->ending.run = end_on_worker;
    whr_workers_post(&exec->ending);
  } else {
    await_replays(exec);
    destroy(exec);
  }
}

whr_status whr_graph_exec_get_info(whr_graph_exec *exec, whr_graph_exec_info *out_info) {
  WHR_CHECK_TAG(exec, GRAPH_EXEC);
  whr_graph_exec_info info = {sizeof info,       exec->context,     exec->device,
                              exec->nodes.count, exec->parts.count, exec->driver_graph_count};
  return whr_write_struct(out_info, info);
}
