// The harness's side of the plugin ABI, and checks that any thread can make.
#include "conformance/harness.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

const whr_plugin *plugin;
void *plugin_library;

static _Thread_local char message[16384];
static _Thread_local whr_status reported;
static _Thread_local bool is_worker;
static atomic_bool worker_failed;

__attribute__((format(printf, 2, 3))) static whr_status host_fail(whr_status status,
                                                                  const char *format, ...) {
  char text[sizeof message];
  va_list args;
  va_start(args, format);
  vsnprintf(text, sizeof text, format, args);
  va_end(args);
  memcpy(message, text, strlen(text) + 1);
  return reported = status;
}

__attribute__((format(printf, 2, 3))) static void host_log(whr_log_level level, const char *format,
                                                           ...) {
  if (level > WHR_LOG_WARNING) return;
  char text[1024];
  va_list args;
  va_start(args, format);
  vsnprintf(text, sizeof text, format, args);
  va_end(args);
  fprintf(stderr, "the plugin logs: %s\n", text);
}

const char *plugin_message(void) { return message; }

whr_status plugin_start(const char *path, uint32_t abi_version) {
  static whr_plugin_host host = {sizeof host, 0, WHR_PLUGIN_ABI_REVISION, host_fail, host_log};
  host.abi_version = abi_version;
  plugin_library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void *init = plugin_library ? dlsym(plugin_library, "whr_plugin_init") : NULL;
  if (!init) return host_fail(WHR_ERROR_IO, "%s", dlerror());
  return ((whr_plugin_init_fn)init)(&host, &plugin);
}

static _Noreturn void give_up(const char *file, int line) {
  if (is_worker) {
    print_error("in a thread, at %s:%d\n", file, line);
    worker_failed = true;
    pthread_exit(NULL);
  }
  _fail(file, line);
  abort();
}

void check_status(whr_status got, whr_status wanted, const char *what, const char *file, int line) {
  whr_status through_host = reported;
  reported = WHR_OK;
  if (got != wanted)
    print_error("%s gave status %d, not %d: %s\n", what, (int)got, (int)wanted, got ? message : "");
  else if (got != WHR_OK && (through_host != got || !message[0]))
    print_error("%s did not give its status and a message to host->fail\n", what);
  else
    return;
  give_up(file, line);
}

void check_equal(uint64_t got, uint64_t wanted, const char *what, const char *file, int line) {
  if (got == wanted) return;
  print_error("%s is %" PRIu64 ", not %" PRIu64 "\n", what, got, wanted);
  give_up(file, line);
}

void *check_pointer(void *pointer, const char *what, const char *file, int line) {
  if (pointer) return pointer;
  print_error("%s is NULL\n", what);
  give_up(file, line);
}

typedef struct worker {
  pthread_t thread;
  pthread_barrier_t *start;
  size_t index;
  void (*body)(size_t index, void *data);
  void *data;
} worker;

static void *work(void *argument) {
  const worker *self = argument;
  is_worker = true;
  pthread_barrier_wait(self->start);
  self->body(self->index, self->data);
  return NULL;
}

void run_threads(size_t count, void (*body)(size_t index, void *data), void *data) {
  worker workers[MAX_THREADS];
  pthread_barrier_t start;
  EQUAL(count <= MAX_THREADS, true);
  EQUAL(pthread_barrier_init(&start, NULL, (unsigned)count), 0);
  worker_failed = false;
  for (size_t i = 0; i < count; i++) {
    workers[i] = (worker){.start = &start, .index = i, .body = body, .data = data};
    EQUAL(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
  }
  for (size_t i = 0; i < count; i++) pthread_join(workers[i].thread, NULL);
  pthread_barrier_destroy(&start);
  EQUAL(worker_failed, false);
}
