// The functions of mock.h.
#include "mock/state.h"

static void unlock(const int *unused) {
  (void)unused;
  pthread_cond_broadcast(&mock.changed);
  pthread_mutex_unlock(&mock.lock);
}

/// Holds the lock until the function returns, and then wakes whoever waits for a change.
#define LOCKED __attribute__((cleanup(unlock))) const int locked = pthread_mutex_lock(&mock.lock)

static size_t read_count(const size_t *count) {
  pthread_mutex_lock(&mock.lock);
  size_t value = *count;
  pthread_mutex_unlock(&mock.lock);
  return value;
}

static void write_count(size_t *count, size_t value) {
  LOCKED;
  *count = value;
}

static void await_count(const size_t *count, size_t least) {
  LOCKED;
  while (*count < least) pthread_cond_wait(&mock.changed, &mock.lock);
}

static size_t sum(const size_t *counts, size_t length) {
  LOCKED;
  size_t total = 0;
  for (size_t i = 0; i < length; i++) total += counts[i];
  return total;
}

static void reset(void) {
  LOCKED;
  for (size_t i = 0; i <= MOCK_ANY_ENTRY; i++) {
    mock_entry_state *entry = &mock.entries[i];
    *entry = (mock_entry_state){.stalled = entry->stalled, .resumes = entry->resumes + 1};
  }
  whr_plugin_context *context;
  DL_FOREACH (mock.contexts, context) context->held = false;
  mock.held = false;
  mock.kernels_to_loss = mock.shuffle_odds = 0;
  mock.memory_cap = mock.program_cap = MOCK_UNLIMITED;
  mock.violations = 0;
  mock.last_violation[0] = '\0';
}

static size_t live(mock_type type) {
  return type == MOCK_TYPE_COUNT ? sum(mock.live, MOCK_TYPE_COUNT) : read_count(&mock.live[type]);
}

static size_t bytes(whr_memory_kind kind) {
  return kind ? read_count(&mock.bytes[kind]) : sum(mock.bytes, WHR_MEMORY_SHARED + 1);
}

static size_t calls(mock_entry entry) { return read_count(&mock.entries[entry].calls); }
static size_t pending(void) { return read_count(&mock.pending); }
static size_t violations(void) { return read_count(&mock.violations); }
static size_t failures_left(mock_entry entry) { return read_count(&mock.entries[entry].failures); }
static size_t blocked(void) { return read_count(&mock.blocked); }
static size_t stalled(mock_entry entry) { return read_count(&mock.entries[entry].stalled); }
static void stall(mock_entry entry, size_t count) {
  write_count(&mock.entries[entry].stalls, count);
}
static void lose_at_kernel(size_t skip) { write_count(&mock.kernels_to_loss, skip + 1); }
static void cap_memory(size_t size) { write_count(&mock.memory_cap, size); }
static void cap_programs(size_t count) { write_count(&mock.program_cap, count); }
static void await_blocked(size_t count) { await_count(&mock.blocked, count); }
static void await_stalled(mock_entry entry, size_t count) {
  await_count(&mock.entries[entry].stalled, count);
}

static const char *last_violation(void) {
  static _Thread_local char copy[sizeof mock.last_violation];
  LOCKED;
  return memcpy(copy, mock.last_violation, sizeof copy);
}

static void inject(mock_entry entry, size_t skip, size_t count, whr_status status) {
  LOCKED;
  mock.entries[entry].skip = skip;
  mock.entries[entry].failures = count;
  mock.entries[entry].status = status;
}

static whr_plugin_context *newest_context(void) {
  LOCKED;
  return mock.contexts;
}

static void set_held(whr_plugin_context *context, bool held) {
  LOCKED;
  *(context ? &context->held : &mock.held) = held;
}

static void hold(whr_plugin_context *context) { set_held(context, true); }
static void release(whr_plugin_context *context) { set_held(context, false); }

static void run(void) {
  LOCKED;
  whr_plugin_context *context;
  DL_FOREACH (mock.contexts, context) mock_run_flushed(context);
}

static void shuffle(uint64_t seed, size_t odds) {
  LOCKED;
  mock.dice = seed;
  mock.shuffle_odds = odds;
}

static void resume(mock_entry entry) {
  LOCKED;
  mock.entries[entry].stalls = 0;
  mock.entries[entry].resumes++;
}

static void lose(whr_plugin_context *only) {
  LOCKED;
  whr_plugin_context *context;
  DL_FOREACH (mock.contexts, context) {
    if (!only || only == context) mock_lose(context);
  }
}

static void *compile(const whr_plugin_module *module, size_t *out_size) {
  whr_plugin_build build = {.module_count = 1, .modules = module, .options = ""};
  return mock_native_write(&build, out_size);
}

WHR_API const mock_control whr_mock_control;
const mock_control whr_mock_control = {.reset = reset,
                                       .live = live,
                                       .bytes = bytes,
                                       .calls = calls,
                                       .pending = pending,
                                       .violations = violations,
                                       .last_violation = last_violation,
                                       .inject = inject,
                                       .failures_left = failures_left,
                                       .newest_context = newest_context,
                                       .hold = hold,
                                       .release = release,
                                       .blocked = blocked,
                                       .await_blocked = await_blocked,
                                       .run = run,
                                       .shuffle = shuffle,
                                       .stall = stall,
                                       .resume = resume,
                                       .stalled = stalled,
                                       .await_stalled = await_stalled,
                                       .lose = lose,
                                       .lose_at_kernel = lose_at_kernel,
                                       .cap_memory = cap_memory,
                                       .cap_programs = cap_programs,
                                       .compile = compile};
