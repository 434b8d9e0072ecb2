// Commands that the driver cannot be given yet, because they wait for what it cannot see: another
// context's work, or a write to host memory that it would read too early. A thread of the queue's
// own waits on the host and issues them in order, so that no submit blocks.
#ifndef WHR_RUNTIME_PARKING_H
#define WHR_RUNTIME_PARKING_H

#include "runtime/submit.h"

/// These need the queue's lock. This one copies the command and retains its dependencies. A
/// launch's instance needs no reference, since giving that back takes a hold. `event` may be NULL.
whr_status whr_parking_add(whr_queue *queue, const whr_command *command, const whr_deps *deps,
                           whr_event *event);

/// Starts `hold` when the last command that is parked now has been issued.
void whr_parking_add_hold(whr_queue *queue, whr_hold *hold);

void whr_parking_forget_event(whr_parked *parked);

#endif
