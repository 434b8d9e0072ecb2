#include "engine.h"

#include "allocation.h"
#include "event.h"

#include <utlist.h>

// A real device does not stand still while the host submits, and memory would grow without bound.
enum { MAX_BACKLOG = 16384 };

typedef struct zt_command {
  zt_work *work;
  zt_object *recorded_in;
  zt_timeline *timeline;
  uint64_t position;
  zt_signal *signal;
  bool host_scope, timed;   // Copied, since a counter-based event may go before its command.
  zt_signal *ended, *begun; // The uses on either side of a reset.
  struct zt_command *prev, *next;
  uint32_t wait_count;
  zt_signal *waits[]; // Those not yet passed.
} zt_command;

// What a host call waits for: a signal, or else a timeline up to a position.
typedef struct wait_goal {
  zt_object *owner;
  zt_signal *signal;
  zt_timeline *timeline;
  uint64_t position;
} wait_goal;

// One thread at a time runs commands. It drops the lock, but only it moves or frees a command.
static bool driving;
static zt_command *ran;    // Hidden from the host until the OpenCL queue has drained.
static ze_result_t broken; // A violation found while running, for the wait to return.
static uint64_t retired_commands;

zt_signal *zt_signal_create(bool fired) {
  zt_signal *signal = zt_alloc(sizeof *signal);
  signal->fired = fired;
  return zt_signal_retain(signal);
}

zt_signal *zt_signal_retain(zt_signal *signal) {
  signal->references++;
  return signal;
}

void zt_signal_release(zt_signal *signal) {
  if (signal && !--signal->references) free(signal);
}

bool zt_signal_done(const zt_signal *signal) { return signal->fired && !signal->by; }

void zt_timeline_init(zt_timeline *timeline, zt_object *owner, zt_device *device,
                      bool synchronous) {
  *timeline = (zt_timeline){.owner = owner, .device = device, .synchronous = synchronous};
  DL_APPEND(owner->context->timelines, timeline);
}

void zt_timeline_remove(zt_timeline *timeline) {
  DL_DELETE(timeline->owner->context->timelines, timeline);
}

// Adds 1 or -1 to the count of everything that the command keeps busy.
static void count_use(const zt_command *command, int change) {
  size_t step = (size_t)change;
  const zt_work *work = command->work;
  zt_timeline *timeline = command->timeline;
  for (size_t i = 0; i < work->use_count; i++) work->uses[i]->users += step;
  if (command->recorded_in) command->recorded_in->users += step;
  timeline->owner->users += step;
  timeline->owner->context->object.users += step;
  timeline->pending += step;
  zt_counters.pending_commands += step;
  if (work->operation == ZT_LAUNCH) zt_counters.pending_launches += step;
}

ze_result_t zt_submit(zt_timeline *timeline, zt_work *work, zt_object *recorded_in) {
  zt_event *event = work->signal;
  bool pooled = event && !zt_event_counter_based(event);
  ZT_REQUIRE(!pooled || !event->signal->by, HANDLE_OBJECT_IN_USE, "event-reuse",
             "an unfinished command already signals it");
  ZT_REQUIRE(!pooled || !event->signal->fired, INVALID_SYNCHRONIZATION_OBJECT, "event-reuse",
             "it is still signalled from its last use");

  zt_command *command = zt_alloc(sizeof *command + work->wait_count * sizeof(zt_signal *));
  command->work = work;
  command->recorded_in = recorded_in;
  command->timeline = timeline;
  command->position = ++timeline->submitted;
  command->wait_count = work->wait_count;
  for (uint32_t i = 0; i < work->wait_count; i++) {
    command->waits[i] = zt_signal_retain(work->waits[i]->signal);
    command->waits[i]->waiters++;
  }
  zt_shuffle((void **)command->waits, command->wait_count);
  if (event) {
    if (!pooled) zt_signal_release(zt_event_renew(event));
    command->signal = zt_signal_retain(event->signal);
    command->signal->by = command;
    command->host_scope = event->host_scope;
    command->timed = event->pool && event->pool->timestamps;
  }
  // With no signal submitted yet, which use a reset ends is known only when it runs.
  if (work->operation == ZT_RESET && (work->reset->signal->fired || work->reset->signal->by)) {
    command->ended = zt_event_renew(work->reset);
    command->begun = zt_signal_retain(work->reset->signal);
    command->begun->reset = command;
  }
  count_use(command, 1);
  DL_APPEND(timeline->waiting, command);
  zt_wake();
  return ZE_RESULT_SUCCESS;
}

static void pass_wait(zt_command *command) {
  zt_signal *signal = command->waits[--command->wait_count];
  signal->waiters--;
  zt_signal_release(signal);
}

static void retire(zt_command *command) {
  while (command->wait_count) pass_wait(command);
  if (command->signal) command->signal->by = NULL;
  if (command->begun) command->begun->reset = NULL;
  zt_signal_release(command->signal);
  zt_signal_release(command->ended);
  zt_signal_release(command->begun);
  count_use(command, -1);
  if (!command->recorded_in) zt_work_free(command->work);
  free(command);
  retired_commands++;
}

static void retire_all(zt_command **list) {
  for (zt_command *command = *list, *next; command; command = next) {
    next = command->next;
    retire(command);
  }
  *list = NULL;
}

static void lose(zt_timeline *timeline) {
  zt_context *context = timeline->owner->context;
  if (context->lost) return;
  context->lost = timeline->device;
  context->lost->lost_contexts++;
}

static void check_opencl(zt_timeline *timeline, cl_int error) {
  if (!error) return;
  zt_note("OpenCL failed with %d while running a command, so the device is lost", error);
  lose(timeline);
}

static void finish_launches(zt_timeline *timeline) {
  zt_unlock();
  cl_int error = zt_opencl_finish();
  zt_lock();
  check_opencl(timeline, error);
}

static ze_result_t run_reset(zt_command *command) {
  zt_event *event = command->work->reset;
  if (command->begun)
    command->begun->reset = NULL;
  else if (event->signal->fired)
    command->ended = zt_event_renew(event);
  else
    return ZE_RESULT_SUCCESS;
  ZT_REQUIRE(command->ended->fired && !command->ended->waiters, HANDLE_OBJECT_IN_USE, "event-reset",
             "an appended reset is not ordered after the event's signal and all its waiters");
  return ZE_RESULT_SUCCESS;
}

static ze_result_t fire(zt_command *command) {
  zt_signal *signal = command->signal;
  if (command->host_scope) command->timeline->unflushed = false;
  signal->unflushed = command->timeline->unflushed;
  signal->fired = true;
  ZT_REQUIRE(!signal->reset, HANDLE_OBJECT_IN_USE, "event-reuse",
             "a signal is not ordered after the appended reset of its event");
  return ZE_RESULT_SUCCESS;
}

static void keep_error(ze_result_t result) {
  if (result) broken = result;
}

static void complete(zt_command *command) {
  zt_timeline *timeline = command->timeline;
  const zt_context *context = timeline->owner->context;
  const zt_work *work = command->work;
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot see that the command is listed.
  DL_DELETE(timeline->started, command);
  DL_APPEND(ran, command);
  if (context->lost) return;
  if (work->operation == ZT_LAUNCH && ++zt_counters.launches_executed == zt_lose_at) {
    lose(timeline);
    return;
  }
  if (command->timed) {
    finish_launches(timeline);
    command->signal->stamps.kernelStart = zt_kernel_timestamp();
  }
  if (work->operation == ZT_RESET)
    keep_error(run_reset(command));
  else if (work->operation != ZT_MARK)
    check_opencl(timeline, zt_work_run(work));
  if (command->timed) {
    finish_launches(timeline);
    command->signal->stamps.kernelEnd = zt_kernel_timestamp();
  }
  timeline->unflushed |= work->writes_host;
  if (command->signal && !context->lost) keep_error(fire(command));
}

// Completes what has started, up to `position`, in a seeded order.
static void complete_started(zt_timeline *timeline, uint64_t position) {
  size_t count = 0;
  zt_command *command = timeline->started;
  for (; command && command->position <= position; command = command->next) count++;
  if (!count) return;
  void **order = zt_alloc(count * sizeof *order);
  command = timeline->started;
  for (size_t i = 0; i < count && command; i++, command = command->next) order[i] = command;
  zt_shuffle(order, count);
  for (size_t i = 0; i < count; i++) complete(order[i]);
  free(order);
}

static bool start_through(zt_timeline *timeline, uint64_t position);

// False if the signal waits for the host, for a command not yet submitted, or for itself.
static bool make_fire(zt_signal *signal) {
  if (signal->fired) return true;
  zt_command *command = signal->by;
  if (!command || !start_through(command->timeline, command->position)) return false;
  if (!signal->fired) complete(command);
  return signal->fired;
}

static bool start_next(zt_timeline *timeline) {
  zt_command *command = timeline->waiting;
  while (command->wait_count) {
    if (!make_fire(command->waits[command->wait_count - 1])) return false;
    pass_wait(command);
  }
  if (command->work->after_all) complete_started(timeline, command->position);
  DL_DELETE(timeline->waiting, command);
  DL_APPEND(timeline->started, command);
  // These take no time, so nothing can overtake them.
  if (command->work->operation <= ZT_RESET) complete(command);
  return true;
}

// The recursion is no deeper than there are timelines: meeting one again is a cycle.
static bool start_through(zt_timeline *timeline, uint64_t position) {
  const zt_context *context = timeline->owner->context;
  while (!context->lost && timeline->waiting && timeline->waiting->position <= position) {
    if (timeline->advancing) return false;
    timeline->advancing = true;
    bool started = start_next(timeline);
    timeline->advancing = false;
    if (!started) return false;
  }
  return !context->lost;
}

static bool reached(const wait_goal *goal) {
  if (goal->signal) return zt_signal_done(goal->signal);
  return !goal->timeline->pending || goal->timeline->retired_through >= goal->position;
}

// Runs what the goal needs, as far as that is possible now.
static ze_result_t drive(const wait_goal *goal) {
  if (driving || zt_held) return ZE_RESULT_SUCCESS;
  driving = true;
  broken = ZE_RESULT_SUCCESS;
  bool drained = false;
  if (goal->signal) {
    make_fire(goal->signal);
  } else if (start_through(goal->timeline, goal->position)) {
    complete_started(goal->timeline, goal->position);
    drained = true;
  }
  bool progressed = ran != NULL;
  if (progressed) {
    finish_launches(ran->timeline);
    zt_hide_device_memory();
    retire_all(&ran);
  }
  if (drained && goal->timeline->retired_through < goal->position)
    goal->timeline->retired_through = goal->position;
  zt_context *context = goal->owner->context;
  for (zt_timeline *lost = context->lost ? context->timelines : NULL; lost; lost = lost->next) {
    retire_all(&lost->started);
    retire_all(&lost->waiting);
  }
  driving = false;
  // The lock is dropped only to run something, so nobody slept on `driving` otherwise.
  if (progressed) zt_wake();
  return broken;
}

static ze_result_t status(const wait_goal *goal) {
  const zt_context *context = goal->owner->context;
  ZT_TRY(zt_context_status(context));
  return !context->lost && reached(goal) ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

static uint64_t after(uint64_t delay) {
  uint64_t now = zt_now();
  return delay > UINT64_MAX - now ? UINT64_MAX : now + delay;
}

static ze_result_t block(const wait_goal *goal, uint64_t timeout) {
  uint64_t deadline = after(timeout), stuck_at = 0, seen = 0;
  for (;;) {
    uint64_t before = retired_commands;
    ZT_TRY(drive(goal));
    if (status(goal) != ZE_RESULT_NOT_READY || zt_now() >= deadline) return status(goal);
    if (retired_commands != before) continue; // A wake-up may have come while the lock was down.
    if (!stuck_at || seen != retired_commands || driving || zt_held) {
      stuck_at = after(zt_config.stuck_ms * 1000000);
      seen = retired_commands;
    }
    bool endless = timeout == UINT64_MAX && zt_config.stuck_ms;
    ZT_REQUIRE(!endless || zt_now() < stuck_at, UNKNOWN, "stuck",
               "nothing can end this wait: an event is never signalled, or waits form a cycle");
    zt_sleep(endless ? stuck_at : deadline);
  }
}

static ze_result_t pursue(const wait_goal *goal, uint64_t *polls, uint64_t timeout) {
  if (status(goal) != ZE_RESULT_NOT_READY) return status(goal);
  if (!timeout && ++*polls < zt_config.polls) return ZE_RESULT_NOT_READY;
  *polls = 0;
  goal->owner->users++;
  ze_result_t result = timeout ? block(goal, timeout) : drive(goal);
  goal->owner->users--;
  return result ? result : status(goal);
}

ze_result_t zt_wait_signal(zt_object *owner, zt_signal *signal, uint64_t timeout) {
  zt_signal_retain(signal)->waiters++;
  ze_result_t result =
      pursue(&(wait_goal){.owner = owner, .signal = signal}, &signal->polls, timeout);
  signal->waiters--;
  zt_signal_release(signal);
  return result;
}

ze_result_t zt_wait_timeline(zt_timeline *timeline, uint64_t timeout) {
  wait_goal all = {.owner = timeline->owner, .timeline = timeline, .position = timeline->submitted};
  ZT_TRY(pursue(&all, &timeline->polls, timeout));
  timeline->unflushed = false;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zt_after_submit(zt_timeline *timeline) {
  if (timeline->synchronous) return zt_wait_timeline(timeline, UINT64_MAX);
  if (timeline->pending < MAX_BACKLOG) return ZE_RESULT_SUCCESS;
  return drive(&(wait_goal){.owner = timeline->owner,
                            .timeline = timeline,
                            .position = timeline->submitted - MAX_BACKLOG / 2});
}
