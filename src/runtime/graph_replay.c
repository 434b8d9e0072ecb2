// Submitting an executable graph.
#include "runtime/graph_exec.h"
#include "runtime/parking.h"
#include "runtime/steps.h"

static bool is_gone(const whr_graph_exec *exec, const void *pointer) {
  return pointer && whr_slab_view_find(&exec->slabs, pointer) == exec->slabs.count;
}

// The side of a copy may be on another device.
static bool is_freed(const whr_graph_exec *exec, const void *pointer) {
  whr_memory_info info = {.struct_size = sizeof info};
  return is_gone(exec, pointer) && whr_memory_get_info(exec->context, pointer, &info) == WHR_OK &&
         !info.kind;
}

static const void *find_gone(const whr_graph_exec *exec, const whr_command *command) {
  for (const whr_arg *arg = command->args; arg < command->args + command->arg_count; arg++)
    if (arg->kind == WHR_ARG_POINTER && is_gone(exec, arg->data)) return arg->data;
  if (!command->reads_host && is_freed(exec, command->source)) return command->source;
  return !command->writes_host && is_freed(exec, command->destination) ? command->destination
                                                                       : NULL;
}

whr_status whr_graph_exec_check_memory(whr_graph_exec *exec) {
  if (exec->slabs.epoch == whr_context_epoch(exec->context)) return WHR_OK;
  WHR_TRY(whr_slab_view_update(&exec->slabs, exec->context, exec->device));
  for (size_t n = 0; n < exec->nodes.count; n++) {
    const whr_list *actions = &((whr_node *)exec->nodes.items[n])->work->actions;
    for (size_t i = 0; i < actions->count; i++) {
      const void *gone = find_gone(exec, &((whr_action *)actions->items[i])->command);
      if (!gone) continue;
      exec->slabs.epoch = 0;
      return whr_fail(WHR_ERROR_INVALID_POINTER,
                      "node %zu of the graph uses %p, which has been freed since it was recorded",
                      n, gone);
    }
  }
  return WHR_OK;
}

// An empty command after `deps` and the last replay, whose failure is no reason not to run again.
static whr_status open_replay(whr_queue *queue, const whr_graph_exec *exec, const whr_deps *deps,
                              whr_event **out_event) {
  void *storage[16];
  whr_list events = WHR_LIST_IN(storage);
  WHR_TRY(whr_list_reserve(&events, deps->count + 1));
  for (size_t i = 0; i < deps->count; i++) events.items[events.count++] = deps->events[i];
  if (exec->last) events.items[events.count++] = exec->last;
  whr_deps all = {.count = events.count,
                  .events = (whr_event *const *)events.items,
                  .order_only = exec->last != NULL,
                  .runs = true};
  whr_status status = whr_submit(queue, &(whr_command){0}, &all, out_event);
  whr_list_free(&events);
  return status;
}

// `exec->last` follows each command that is accepted, after a failure too.
static whr_status run_part(whr_queue *queue, whr_graph_exec *exec, const whr_part *part,
                           const whr_deps *deps) {
  whr_submission uses = {.access_count = part->access_count,
                         .accesses = part->accesses,
                         .step_count = part->command_count,
                         .dep_count = deps->count,
                         .deps = deps->events};
  whr_event *event = NULL;
  whr_status status = whr_submission_run(queue, &uses, part->commands, &event);
  if (event) {
    whr_event_release(exec->last);
    exec->last = event;
  }
  return status;
}

static whr_status run_parts(whr_queue *queue, whr_graph_exec *exec, whr_deps deps) {
  for (size_t i = 0; i < exec->parts.count; i++) {
    WHR_TRY(run_part(queue, exec, exec->parts.items[i], &deps));
    deps = (whr_deps){.count = 1, .events = &exec->last};
  }
  return WHR_OK;
}

// For a replay that its queue puts behind the last. An event that is held when the next command
// goes in costs a driver event, so the last is let go first.
static whr_status run_behind(whr_queue *queue, whr_graph_exec *exec, const whr_deps *deps) {
  whr_event_release(exec->last);
  exec->last = NULL;
  whr_failure failure = {0};
  whr_failure_keep(&failure, run_parts(queue, exec, *deps));
  // Something must still stand for the earlier replays, or else they must be over.
  if (!exec->last && whr_submit(queue, &(whr_command){0}, &(whr_deps){.runs = true}, &exec->last)) {
    whr_lock_take(&queue->lock);
    whr_parking_wait(queue);
    (void)whr_queue_finish(queue);
    whr_lock_drop(&queue->lock);
  }
  return whr_failure_take(&failure);
}

static whr_status run(whr_queue *queue, whr_graph_exec *exec, const whr_deps *deps) {
  WHR_TRY(whr_context_check_alive(queue->context));
  WHR_TRY(whr_graph_exec_check_memory(exec));
  bool follows_last =
      !exec->last || (exec->last->queue == queue && !(queue->flags & WHR_QUEUE_OUT_OF_ORDER));
  // Host tasks are on another clock, so a profile goes from one empty command to another.
  bool framed = (queue->flags & WHR_QUEUE_PROFILING) &&
                (exec->parts.count > 1 || !exec->nodes.count ||
                 !whr_work_is_on_device(((whr_node *)exec->nodes.items[0])->work));
  if (follows_last && !framed)
    return exec->last ? run_behind(queue, exec, deps) : run_parts(queue, exec, *deps);

  whr_event *opening;
  WHR_TRY(open_replay(queue, exec, deps, &opening));
  whr_status status = run_parts(queue, exec, *WHR_DEPS(1, &opening));
  if (status == WHR_OK && framed)
    status = run_part(queue, exec, &(whr_part){.command_count = 1, .commands = &(whr_command){0}},
                      WHR_DEPS(1, &exec->last));
  if (status == WHR_OK && framed)
    exec->last->previous_step = opening;
  else
    whr_event_release(opening);
  return status;
}

static whr_status record(whr_graph *graph, whr_queue *queue, const whr_graph_exec *exec,
                         const whr_deps *deps, whr_event **out_event) {
  whr_work *closing;
  WHR_TRY(whr_work_create(queue->context, NULL, &closing));
  whr_lock_take(&queue->lock);
  whr_status status = whr_graph_add(graph, queue, &exec->nodes, closing, deps, out_event);
  whr_lock_drop(&queue->lock);
  whr_work_release(closing);
  return status;
}

whr_status whr_step_replay(whr_queue *queue, whr_graph_exec *exec, const whr_deps *deps,
                           whr_event **out_event) {
  WHR_CHECK_HANDLE(queue, QUEUE);
  WHR_CHECK_TAG(exec, GRAPH_EXEC);
  WHR_TRY(whr_graph_check_queue(exec->context, exec->device, queue));
  whr_graph *graph;
  WHR_TRY(whr_graph_of_submit(queue, deps, &graph));
  if (graph) {
    whr_status status = record(graph, queue, exec, deps, out_event);
    whr_graph_release(graph);
    return status;
  }
  whr_lock_take(&exec->lock);
  whr_status status = run(queue, exec, deps);
  if (status == WHR_OK && out_event) whr_event_retain(*out_event = exec->last);
  whr_lock_drop(&exec->lock);
  return status;
}

whr_status whr_queue_replay(whr_queue *queue, whr_graph_exec *exec, size_t dep_count,
                            whr_event *const *deps, whr_event **out_event) {
  return whr_submit_result(whr_step_replay(queue, exec, WHR_DEPS(dep_count, deps), out_event),
                           out_event);
}
