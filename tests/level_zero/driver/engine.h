// Commands in flight, and the order in which they run.
//
// Nothing runs until the host waits, and then only what that wait is entitled to. Commands start
// in the order of their timeline. A started command does its work as late as possible, so a later
// one overtakes it unless an event, a barrier or an in-order list forbids that.
#ifndef ZT_ENGINE_H
#define ZT_ENGINE_H

#include "work.h"

/// One use of an event, from one reset to the next. Commands refer to this and not to the event.
typedef struct zt_signal {
  size_t references;
  size_t waiters;           // Commands that have not started, and threads.
  struct zt_command *by;    // Will fire it, or has and is not yet retired.
  struct zt_command *reset; // An appended reset that has to run before this use begins.
  bool fired;
  bool unflushed; // It fired without host scope, after writes that the host could read.
  uint64_t polls;
  ze_kernel_timestamp_data_t stamps;
} zt_signal;

/// The commands of a queue or an immediate list.
typedef struct zt_timeline {
  zt_object *owner;
  zt_device *device;
  bool synchronous;
  struct zt_command *waiting; // Not started, oldest first.
  struct zt_command *started; // Started, with their work still to do.
  size_t pending;             // These, and those that ran and are not yet retired.
  uint64_t submitted, retired_through, polls;
  bool advancing; // Being started further up the call stack.
  bool unflushed; // It wrote memory that the host could read, and no host scope has followed.
  struct zt_timeline *prev, *next;
} zt_timeline;

zt_signal *zt_signal_create(bool fired);
zt_signal *zt_signal_retain(zt_signal *signal);
void zt_signal_release(zt_signal *signal);
/// Whether the host can see that it fired.
bool zt_signal_done(const zt_signal *signal);

void zt_timeline_init(zt_timeline *timeline, zt_object *owner, zt_device *device, bool synchronous);
void zt_timeline_remove(zt_timeline *timeline);

/// Puts `work` in flight. It belongs to `recorded_in`; if that is NULL, a success takes it over.
ze_result_t zt_submit(zt_timeline *timeline, zt_work *work, zt_object *recorded_in);
/// Ends a call that submitted: a synchronous timeline waits, and a long backlog starts to run.
ze_result_t zt_after_submit(zt_timeline *timeline);

/// A timeout of 0 is a query. These drop the lock.
ze_result_t zt_wait_signal(zt_object *owner, zt_signal *signal, uint64_t timeout);
ze_result_t zt_wait_timeline(zt_timeline *timeline, uint64_t timeout);

#endif
