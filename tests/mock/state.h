// What the mock's files share. `mock.lock` guards every field here that can change.
#ifndef WHR_TESTS_MOCK_STATE_H
#define WHR_TESTS_MOCK_STATE_H

#include "base/error.h"
#include "base/hash.h"
#include "mock/compiler.h"
#include "mock/mock.h"
#include "mock/twins.h"
#include "mock/unseen.h"

#include <pthread.h>

#define MOCK_MAX_DEVICES 4
#define MOCK_MAX_PATTERN 128

struct whr_plugin_device {
  whr_plugin_device_desc desc;
  whr_device_info info;
};

/// The start of everything that has a handle. Its memory is reused, but never freed.
typedef struct mock_object {
  mock_type type;
  uint64_t serial; ///< never reused; 0 once destroyed
  whr_plugin_context *context;
  size_t callers; ///< calls in progress that were given it
  bool taken;     ///< by a call that must have it alone
  struct mock_object *next_spare;
  struct mock_object *address; ///< the key
  UT_hash_handle hh;
} mock_object;

struct whr_plugin_context {
  mock_object object;
  size_t device_count;
  whr_plugin_device *devices[MOCK_MAX_DEVICES];
  size_t live[MOCK_TYPE_COUNT];
  bool held, lost;
  // A launch may race with another thread's allocation, so a change binds the thread that made it
  // at once, and the others when they use the memory.
  uint64_t changed_at; ///< the serial of the latest allocation or free
  pthread_t changed_by;
  size_t largest_size; ///< of any allocation so far, or 0 once that is freed
  pthread_t largest_by;
  whr_plugin_stream *streams;
  whr_plugin_context *prev, *next;
};

typedef struct mock_allocation {
  char *address; ///< what the runtime sees
  char *bytes;   ///< where the data is; NULL once freed
  size_t size;
  uint64_t serial;
  whr_plugin_context *context;
  whr_plugin_device *device;
  whr_memory_kind kind;
  size_t in_flight;
  struct mock_allocation *prev, *next; ///< among the freed
} mock_allocation;

struct whr_plugin_program {
  mock_object object;
  whr_plugin_device *device;
  mock_code code;
  size_t kernels;
};

struct whr_plugin_kernel {
  mock_object object;
  whr_plugin_program *program;
  const whr_signature *signature;
  const mock_twin *twin; ///< NULL if it does nothing
  const mock_unit *unit;
  size_t in_flight;
  uint64_t listed_at; ///< the serial of the latest `kernel_set_allocations`, or 0
  size_t listed_count;
  uint64_t *listed; ///< the allocations' serials, sorted
};

typedef enum mock_command_kind {
  COMMAND_MARK,
  COMMAND_WAIT,
  COMMAND_LAUNCH,
  COMMAND_COPY,
  COMMAND_FILL
} mock_command_kind;

typedef struct mock_command {
  mock_command_kind kind;
  uint64_t serial;
  whr_plugin_event *event;
  whr_plugin_kernel *kernel;
  void *snapshot; ///< a source that was read early
  union {
    mock_launch launch;
    struct {
      whr_plugin_stream *stream;
      uint64_t stream_serial, position;
    } wait;
    struct {
      char *destination;
      const char *source;
      size_t size, pattern_size;
      char pattern[MOCK_MAX_PATTERN];
    } transfer;
  };
  size_t used_count, used_capacity;
  mock_allocation **used;
  struct mock_command *prev, *next;
} mock_command;

struct whr_plugin_stream {
  mock_object object;
  whr_plugin_device *device;
  bool profiling;
  mock_command *commands;                ///< the unfinished ones
  uint64_t submitted, flushed, finished; ///< positions, which count waits too
  size_t unflushed;                      ///< commands, which does not
  size_t events;
  whr_plugin_stream *prev, *next;
};

struct whr_plugin_event {
  mock_object object;
  whr_plugin_stream *stream;
  uint64_t position;
  mock_command *command; ///< NULL once finished
  bool queried;
  whr_plugin_times times;
};

typedef struct mock_entry_state {
  size_t calls;
  size_t skip, failures;
  whr_status status;
  size_t stalls, stalled;
  uint64_t resumes;
} mock_entry_state;

typedef struct mock_state {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  const whr_plugin_host *host;
  uint64_t serial; ///< also the devices' clock
  whr_plugin_context *contexts;
  size_t live[MOCK_TYPE_COUNT];
  size_t bytes[WHR_MEMORY_SHARED + 1];
  size_t pending, blocked;
  bool held;
  size_t kernels_to_loss; ///< 0 for never
  uint64_t dice;
  size_t shuffle_odds;
  size_t memory_cap, program_cap;
  mock_entry_state entries[MOCK_ANY_ENTRY + 1];
  size_t violations;
  char last_violation[512];
} mock_state;

extern mock_state mock;

// call.c

/// One call of an entry. It holds the lock, except where it blocks.
typedef struct mock_call {
  mock_entry entry;
  size_t object_count;
  mock_object *objects[2];
  bool took[2];
} mock_call;

#define MOCK_CALL(entry)                                                                           \
  __attribute__((cleanup(mock_call_end))) mock_call call = mock_call_begin(entry)
mock_call mock_call_begin(mock_entry entry);
void mock_call_end(mock_call *call);

typedef enum mock_access { ACCESS_SHARED, ACCESS_ALONE, ACCESS_DESTROY } mock_access;

/// Checks a handle, and notes that the call uses it.
whr_status mock_use(mock_call *call, void *handle, mock_type type, mock_access access);
/// Stalls the call if a test asked for that.
void mock_pause(const mock_call *call);
/// The same, then gives an injected failure or the loss of `context`, which may be NULL.
whr_status mock_admit(const mock_call *call, whr_plugin_context *context);

void mock_report(const mock_call *call, const char *format, ...) WHR_PRINTF(2);
#define mock_violation(call, ...) (mock_report(call, __VA_ARGS__), WHR_ERROR_DRIVER)
#define mock_fail(status, ...) (mock.host->fail(status, "mock: " __VA_ARGS__), (status))
#define mock_no_memory() mock_fail(WHR_ERROR_OUT_OF_HOST_MEMORY, "the host is out of memory")
#define mock_lost() mock_fail(WHR_ERROR_DEVICE_LOST, "the device was lost")

/// Returns a violation from the entry unless the runtime has kept a promise.
#define MOCK_REQUIRE(call, condition, ...)                                                         \
  do {                                                                                             \
    if (!(condition)) return mock_violation(call, __VA_ARGS__);                                    \
  } while (0)

/// Zeroed, at the address of the latest one destroyed. NULL if out of memory.
void *mock_object_create(mock_type type, size_t size, whr_plugin_context *context);
void mock_object_destroy(mock_object *object);
const char *mock_type_name(mock_type type);

// context.c
whr_status mock_check_device(const mock_call *call, const whr_plugin_context *context,
                             const whr_plugin_device *device);

// plugin.c
bool mock_is_device(const whr_plugin_device *device);

// memory.c
/// Finds the allocation of `context` that holds all of a range; NULL for ordinary memory.
whr_status mock_locate(const mock_call *call, const whr_plugin_context *context,
                       const void *pointer, size_t size, mock_allocation **out_allocation);

// schedule.c
mock_command *mock_command_create(mock_command_kind kind);
void mock_command_destroy(mock_command *command);
/// Keeps `allocation` in flight, and gives the place where the data of `pointer` really is.
whr_status mock_command_use(mock_command *command, mock_allocation *allocation, const void *pointer,
                            char **out_bytes);
/// Takes the command over, and destroys it unless `status` is WHR_OK.
whr_status mock_submit(whr_status status, whr_plugin_stream *stream, mock_command *command,
                       whr_plugin_event **out_event);
/// Runs the stream up to `position`, unless it is held.
void mock_advance(whr_plugin_stream *stream, uint64_t position);
/// The same, but blocks while it is held. Ends early only at a loss.
void mock_wait(whr_plugin_stream *stream, uint64_t position);
void mock_run_flushed(whr_plugin_context *context);
void mock_shuffle(void);
void mock_lose(whr_plugin_context *context);

// stream.c
/// The first steps of an entry that adds a command.
whr_status mock_admit_command(const mock_call *call, whr_plugin_stream *stream);

// The entries, as mock_context_create and so on.
#define MOCK_DECLARE(upper, lower) __typeof__(*((whr_plugin *)NULL)->lower) mock_##lower;
MOCK_ENTRIES(MOCK_DECLARE)
#undef MOCK_DECLARE

#endif
