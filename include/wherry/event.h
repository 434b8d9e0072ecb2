/// An event stands for one submitted command.
#ifndef WHERRY_EVENT_H
#define WHERRY_EVENT_H

#include <wherry/status.h>

/// Nanoseconds on the device's clock, or for a host task on the host's; `submit <= start <= end`.
typedef struct whr_event_profile {
  size_t struct_size;
  uint64_t submit; ///< when the driver was given the command
  uint64_t start;
  uint64_t end;
} whr_event_profile;

WHR_API void whr_event_retain(whr_event *event);

/// Does not wait, and does not cancel the command.
WHR_API void whr_event_release(whr_event *event);

/// Gives the command's queue, not retained. The event keeps it alive.
WHR_API whr_status whr_event_get_queue(whr_event *event, whr_queue **out_queue);

/// Waits for the command and never for later ones. Returns the command's failure, if any.
WHR_API whr_status whr_event_wait(whr_event *event);

/// Says whether the command has finished, without waiting. Asking in a loop makes progress. Returns
/// the command's failure, if any.
WHR_API whr_status whr_event_query(whr_event *event, bool *out_finished);

/// Waits, then gives the command's times. Its queue must have `WHR_QUEUE_PROFILING`.
WHR_API whr_status whr_event_get_profile(whr_event *event, whr_event_profile *out_profile);

#endif
