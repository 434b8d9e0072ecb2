#include "runtime/graph_work.h"

#include "runtime/steps.h"

#include <stdlib.h>
#include <string.h>

whr_status whr_work_create(whr_context *context, const whr_submission *submission,
                           whr_work **out_work) {
  size_t accesses = submission ? submission->access_count : 0;
  size_t blocks = submission ? submission->scratch_count : 0;
  whr_work *work = malloc(sizeof *work + accesses * sizeof(whr_access) + blocks * sizeof(void *));
  if (!work) return whr_fail_no_memory();
  *work = (whr_work){.refs = 1, context, .access_count = accesses, .scratch_count = blocks};
  work->accesses = (whr_access *)(work + 1);
  work->scratch = (void **)(work->accesses + accesses);
  for (size_t i = 0; i < blocks; i++) work->scratch[i] = submission->scratch[i];
  for (size_t i = 0; i < accesses; i++) {
    work->accesses[i] = submission->accesses[i];
    whr_buffer_retain(work->accesses[i].buffer);
  }
  *out_work = work;
  return WHR_OK;
}

static bool reaches(const whr_queue *queue, const void *pointer) {
  whr_memory_info info = {.struct_size = sizeof info};
  return whr_memory_get_info(queue->context, pointer, &info) == WHR_OK && info.kind &&
         whr_device_reaches(queue->device, info.device);
}

static bool is_on_device(const whr_queue *queue, const whr_command *command) {
  if (command->instance) return true;
  if (command->source)
    return reaches(queue, command->source) && reaches(queue, command->destination);
  return whr_command_is_plain_fill(command);
}

whr_status whr_work_add(whr_work *work, const whr_queue *queue, const whr_command *command) {
  work->is_barrier |= command->is_barrier;
  if (!command->issue && !command->is_host_task) return WHR_OK;
  WHR_TRY(whr_list_reserve(&work->actions, 1));
  whr_action *action = whr_command_clone(command, sizeof *action, offsetof(whr_action, command));
  if (!action) return whr_fail_no_memory();
  action->on_device = is_on_device(queue, command);
  if (command->instance) {
    action->entry = command->instance->entry;
    whr_refs_add(&action->entry->refs);
  }
  if (command->is_host_task) {
    whr_host_task *task = (whr_host_task *)action->command.data;
    action->dispose = task->dispose;
    task->dispose = NULL;
  }
  return whr_list_push(&work->actions, action);
}

bool whr_work_is_on_device(const whr_work *work) {
  for (size_t i = 0; i < work->actions.count; i++)
    if (!((const whr_action *)work->actions.items[i])->on_device) return false;
  for (size_t i = 0; i < work->access_count; i++)
    if (work->accesses[i].on_host) return false;
  return true;
}

void whr_work_release(whr_work *work) {
  if (!work || !whr_refs_drop(&work->refs)) return;
  for (size_t i = 0; i < work->actions.count; i++) {
    whr_action *action = work->actions.items[i];
    if (action->entry) whr_lru_release(&work->context->cache, action->entry);
    if (action->dispose && work->accepted)
      action->dispose(((const whr_host_task *)action->command.data)->argument);
    free(action);
  }
  whr_list_free(&work->actions);
  for (size_t i = 0; i < work->access_count; i++) whr_buffer_release(work->accesses[i].buffer);
  for (size_t i = 0; work->accepted && i < work->scratch_count; i++)
    (void)whr_memory_free(work->context, work->scratch[i]);
  free(work);
}
