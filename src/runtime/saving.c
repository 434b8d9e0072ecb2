#include "runtime/saving.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/settings.h"
#include "base/workers.h"

#include <stdlib.h>

enum {
  MAX_SAVES = 64, // at once: a file system that hangs must not cost a thread for each build
  MAX_EXIT_HANDLERS = 64,
  MOMENT_SECONDS = 1
};

typedef struct save {
  whr_saving_request request; // fixed
  bool fetching;              // the driver's program is in use, or is being destroyed
  bool owns_program, owns_context;
  struct save *prev, *next;
} save;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; // guards all below, and each save's flags
static pthread_cond_t progressed = PTHREAD_COND_INITIALIZER;
static save *saves;
static size_t save_count, exit_handlers;
static enum { RUNNING, EXITING, DRIVERS_GONE } phase;

// A child has none of the threads.
static void forget_parents_saves(void) {
  mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  progressed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  saves = NULL;
  save_count = 0;
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, forget_parents_saves);
}

// Nothing is lost with a write but time, so by default it gets less than other work.
static void wait_at_exit(void) {
  const whr_setting *wait = whr_setting_get(WHR_SETTING_EXIT_WAIT);
  struct timespec deadline = whr_in_seconds(wait->is_default ? MOMENT_SECONDS : wait->number);
  pthread_mutex_lock(&mutex);
  if (phase == RUNNING) {
    phase = EXITING;
    while (saves && whr_wait_until(&progressed, &mutex, &deadline)) continue;
    phase = DRIVERS_GONE;
  }
  pthread_mutex_unlock(&mutex);
}

static bool is_fetching_from(const whr_plugin_context *context) {
  const save *each = saves;
  while (each && !(each->fetching && each->request.context == context)) each = each->next;
  return each != NULL;
}

static void end_fetch(save *self) {
  const whr_saving_request *request = &self->request;
  pthread_mutex_lock(&mutex);
  if (self->owns_program && phase != DRIVERS_GONE) {
    pthread_mutex_unlock(&mutex);
    request->plugin->program_destroy(request->program);
    pthread_mutex_lock(&mutex);
  }
  self->fetching = false;
  bool is_last = self->owns_context && phase != DRIVERS_GONE && !is_fetching_from(request->context);
  pthread_cond_broadcast(&progressed);
  pthread_mutex_unlock(&mutex);
  if (is_last) request->plugin->context_destroy(request->context);
}

static void write_entry(save *self) {
  const whr_saving_request *request = &self->request;
  void *binary = NULL;
  size_t size = 0;
  whr_status status = request->plugin->program_get_binary(request->program, &binary, &size);
  if (status != WHR_OK)
    whr_log(status == WHR_ERROR_UNSUPPORTED ? WHR_LOG_INFO : WHR_LOG_WARNING,
            "disk cache: not saving %s: %s", request->label, whr_error_message());
  end_fetch(self);
  if (status == WHR_OK) {
    if (whr_sampled_stamp(request->sampled, &binary, &size))
      whr_disk_put(&request->key, request->label, binary, size);
    free(binary);
  }
  whr_disk_unclaim(request->claim);
}

static void *run(void *argument) {
  save *self = argument;
  if (self->request.program)
    write_entry(self);
  else
    whr_sampled_note(self->request.sampled);

  pthread_mutex_lock(&mutex);
  DL_DELETE(saves, self);
  free(self);
  save_count--;
  pthread_cond_broadcast(&progressed);
  pthread_mutex_unlock(&mutex);
  return NULL;
}

// Handlers run newest first, and a compiler registers its destructors as it is first used. So one
// that is registered after a build runs while the driver is still whole.
static bool watch_exit(void) {
  pthread_mutex_lock(&mutex);
  bool wanted = phase == RUNNING && exit_handlers++ < MAX_EXIT_HANDLERS;
  pthread_mutex_unlock(&mutex);
  return !wanted || atexit(wait_at_exit) == 0;
}

void whr_saving_start(const whr_saving_request *request) {
  save *self = watch_exit() ? malloc(sizeof *self) : NULL;
  if (self) *self = (save){.request = *request, .fetching = request->program != NULL};
  pthread_mutex_lock(&mutex);
  bool started = self && phase == RUNNING && save_count < MAX_SAVES && !whr_thread_start(run, self);
  if (started) {
    DL_APPEND(saves, self);
    save_count++;
  }
  pthread_mutex_unlock(&mutex);
  if (started) return;
  whr_log(WHR_LOG_INFO, "disk cache: not saving %s: it cannot be given a thread", request->label);
  whr_disk_unclaim(request->claim);
  free(self);
}

void whr_saving_start_note(whr_sampled *sampled) {
  pthread_mutex_lock(&mutex);
  const save *each = saves;
  while (each && (each->request.program || each->request.sampled != sampled)) each = each->next;
  pthread_mutex_unlock(&mutex);
  if (!each && sampled->files.count)
    whr_saving_start(&(whr_saving_request){.sampled = sampled, .label = "the compiler's digest"});
}

void whr_saving_destroy_program(const whr_plugin *plugin, whr_plugin_program *program) {
  pthread_mutex_lock(&mutex);
  save *user = saves;
  // One that owns its program may have destroyed it, and the driver may have reused the address.
  while (user && !(user->fetching && !user->owns_program && user->request.program == program))
    user = user->next;
  if (user) user->owns_program = true;
  pthread_mutex_unlock(&mutex);
  if (!user) plugin->program_destroy(program);
}

void whr_saving_destroy_context(const whr_plugin *plugin, whr_plugin_context *context) {
  struct timespec deadline = whr_in_seconds(MOMENT_SECONDS);
  pthread_mutex_lock(&mutex);
  while (phase != DRIVERS_GONE && is_fetching_from(context) &&
         whr_wait_until(&progressed, &mutex, &deadline))
    continue;
  bool in_use = is_fetching_from(context);
  for (save *each = saves; each; each = each->next)
    if (each->fetching && each->request.context == context) each->owns_context = true;
  pthread_mutex_unlock(&mutex);
  if (!in_use) plugin->context_destroy(context);
}

void whr_saving_finish(void) {
  pthread_mutex_lock(&mutex);
  while (saves) pthread_cond_wait(&progressed, &mutex);
  pthread_mutex_unlock(&mutex);
}
