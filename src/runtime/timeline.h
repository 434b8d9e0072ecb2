// What queues put in the trace: each command's submit and its run on the device, and each wait.
#ifndef WHR_RUNTIME_TIMELINE_H
#define WHR_RUNTIME_TIMELINE_H

#include "base/clock.h"
#include "runtime/submit.h"

/// These need the queue's lock. This one is `command->issue`, and keeps the command's driver events
/// until it has finished. If `event` is not NULL they are its own.
whr_status whr_timeline_issue(whr_queue *queue, whr_stream *stream, const whr_command *command,
                              whr_event *event);

/// Takes over the driver events of an event that ends before its command has been written.
void whr_timeline_inherit(whr_event *event);

/// Writes the stream's commands that are known to have finished.
void whr_timeline_reached(whr_queue *queue, whr_stream *stream);

/// The same for those that the driver says have finished.
void whr_timeline_poll(whr_queue *queue, whr_stream *stream);

/// Waits for the rest, and writes them.
void whr_timeline_close(whr_queue *queue, whr_stream *stream);

/// Writes a wait that began at `start`, and what has finished on any queue of `context`, which may
/// be NULL. The caller holds no lock of a context.
void whr_timeline_waited(whr_context *context, const char *name, uint64_t start);

#endif
