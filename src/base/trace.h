// The file of WHERRY_TRACE, in the JSON format that Perfetto and Chrome read. Each slice is written
// as it ends, and the file is whole after each, so it needs no memory and survives a crash.
#ifndef WHR_BASE_TRACE_H
#define WHR_BASE_TRACE_H

#include <wherry/status.h>

/// Set before any device is known. Nothing below is called unless it is true, but for the first.
extern __attribute__((visibility("hidden"))) bool whr_tracing;

/// Opens the file, if the settings name one.
whr_status whr_trace_open(void);

/// A value to show with a slice: `text`, or `number` if that is NULL. The key needs no escaping.
typedef struct whr_trace_arg {
  const char *key, *text;
  uint64_t number;
} whr_trace_arg;

enum { WHR_TRACE_ARGS = 4 };

typedef struct whr_trace_slice {
  const char *category, *name;
  uint64_t track;             ///< of `whr_trace_add_track`, or 0 for the calling thread's
  uint64_t start, end;        ///< on `whr_nanoseconds`; an `end` of 0 makes it an instant
  uint64_t flow_out, flow_in; ///< an arrow leads from one slice to another with the same number
  whr_trace_arg args[WHR_TRACE_ARGS]; ///< up to the first without a key
} whr_trace_slice;

/// These take a lock under which no other is taken. A long text is cut.
void whr_trace_write(const whr_trace_slice *slice);
uint64_t whr_trace_add_track(const char *name);

#endif
