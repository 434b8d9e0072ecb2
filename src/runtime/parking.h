// Commands that the driver cannot be given yet, because they wait for what it cannot see: a host
// task, a mapped buffer, another context's work, or a write to host memory that it would read too
// early. Host tasks are parked too, until they have run. No submit blocks on any of this.
//
// A parked command takes no thread while it follows another parked one: it is on that one's list.
// After that a worker waits for device work alone, which always ends, and issues it.
#ifndef WHR_RUNTIME_PARKING_H
#define WHR_RUNTIME_PARKING_H

#include "runtime/submit.h"

/// These need the queue's lock. This one copies the command and retains its dependencies. A
/// launch's instance needs no reference, since giving that back takes a hold. `event` may be NULL.
whr_status whr_parking_add(whr_queue *queue, const whr_command *command, const whr_deps *deps,
                           whr_event *event);

/// Starts `hold` when every command that is parked now has left.
void whr_parking_add_hold(whr_queue *queue, whr_hold *hold);

/// These wait until every command that is parked now has left, or the event's, and drop the lock
/// meanwhile. They fail if the calling thread's own host task is in the way.
whr_status whr_parking_wait(whr_queue *queue);
whr_status whr_parking_await(whr_event *event);

/// As the first, unless one of them waits for what only the host can end.
void whr_parking_settle(whr_queue *queue);

/// Whether an unfinished host task has a function between these addresses.
bool whr_parking_has_task_in(const whr_queue *queue, uintptr_t start, uintptr_t end);

void whr_parking_forget_event(whr_parked *parked);

/// Fails as `whr_parking_await` would, and says whether the event is the calling thread's own host
/// task. It needs no lock.
whr_status whr_parking_check_wait(const whr_event *event, bool *out_is_own);

/// An event of no context, which finishes when the host opens it. These two need no lock, and the
/// caller keeps a reference until it has opened it.
whr_status whr_gate_create(whr_event **out_gate);
void whr_gate_open(whr_event *gate, whr_status status);

#endif
