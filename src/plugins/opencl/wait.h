// Waiting for an event without waiting for later commands.
//
// Intel's CPU runtime puts a thread in clWaitForEvents to work. That is its quickest wait by far,
// and gives a kernel one more core, but the thread may be handed any command of the device. So
// there the driver's wait is used only for the last command of the only busy stream. Until it
// returns, a stream that is given work first gets a gate: a barrier on a user event. Every other
// wait sleeps outside the driver.
#ifndef WHR_OPENCL_WAIT_H
#define WHR_OPENCL_WAIT_H

#include "error.h"

#include <stdatomic.h>

/// What a stream's `tail` is, if not its last command's event or the token of a finish.
enum {
  OCL_TAIL_IDLE,   ///< the next command must list the stream as busy. Only where `borrows_waiters`
  OCL_TAIL_OPEN,   ///< a command is going in
  OCL_TAIL_UNKNOWN ///< the last command has no event
};

OCL_COLD whr_status ocl_stream_wake(whr_plugin_stream *stream);

/// These two go round each command. `event` is its event, or NULL.
static inline whr_status ocl_command_begin(whr_plugin_stream *stream) {
  bool idle = atomic_exchange(&stream->tail, OCL_TAIL_OPEN) == OCL_TAIL_IDLE;
  return __builtin_expect(idle, 0) ? ocl_stream_wake(stream) : WHR_OK;
}

static inline void ocl_command_end(whr_plugin_stream *stream, whr_plugin_event *const *event) {
  atomic_store_explicit(&stream->tail, event ? (uintptr_t)*event : OCL_TAIL_UNKNOWN,
                        memory_order_release);
}

/// Ends a command for which `call` gave `code`.
static inline whr_status ocl_command_result(whr_plugin_stream *stream, const char *call,
                                            cl_int code, whr_plugin_event *const *event) {
  ocl_command_end(stream, code == CL_SUCCESS ? event : NULL);
  return code == CL_SUCCESS ? WHR_OK : ocl_fail_submit(stream->queue, call, code);
}

/// The program has the stream's handle, so from now on it counts as busy.
whr_status ocl_stream_expose(whr_plugin_stream *stream);

/// Waits for a stream that gets no more commands, and forgets it.
void ocl_stream_drain(whr_plugin_stream *stream);

#endif
