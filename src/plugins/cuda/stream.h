// A stream is one CUDA stream, which does not synchronize with the default one.
#ifndef WHR_CUDA_STREAM_H
#define WHR_CUDA_STREAM_H

#include "event.h"

typedef struct nv_host_copy nv_host_copy;

// No lock: the runtime makes one call at a time, and `stream_finish` reads only the first two.
struct whr_plugin_stream {
  CUstream handle;
  CUcontext context; ///< the site's, a load nearer
  nv_site *site;
  bool timed, borrowed;
  bool needs_context; ///< to be current for a launch
  nv_event_cache events;
  nv_stage *stage;               ///< pinned memory for copies, or NULL
  nv_host_copy *oldest, *newest; ///< given to the driver's thread
};

whr_status nv_stream_create(whr_plugin_context *context, whr_plugin_device *device, uint64_t flags,
                            whr_plugin_stream **out_stream);
whr_status nv_stream_import(whr_plugin_context *context, whr_plugin_device *device, uint64_t flags,
                            void *handle, bool owned, whr_plugin_stream **out_stream);
void nv_stream_destroy(whr_plugin_stream *stream);
whr_status nv_stream_mark(whr_plugin_stream *stream, whr_plugin_event **out_event);
whr_status nv_stream_wait_event(whr_plugin_stream *stream, whr_plugin_event *event);
whr_status nv_stream_flush(whr_plugin_stream *stream);
whr_status nv_stream_finish(whr_plugin_stream *stream);

/// Makes `*event` if it is NULL, and starts its times if the stream profiles.
whr_status nv_command_prepare_event(whr_plugin_stream *stream, whr_plugin_event **event);
/// Takes the event back, and gives `status`.
WHR_COLD whr_status nv_command_abandon(whr_status status, whr_plugin_event **event);

// These two go round a command, with the stream's context current. `out_event` may be NULL.
static inline whr_status nv_command_begin(whr_plugin_stream *stream, whr_plugin_event **out_event) {
  if (!out_event) return WHR_OK;
  *out_event = nv_event_take(&stream->events);
  return *out_event && !stream->timed ? WHR_OK : nv_command_prepare_event(stream, out_event);
}

static inline whr_status nv_command_end(whr_plugin_stream *stream, whr_status status,
                                        whr_plugin_event **out_event) {
  if (!out_event) return status;
  if (status != WHR_OK) return nv_command_abandon(status, out_event);
  CUresult result = nv.cuEventRecord((*out_event)->handle, stream->handle);
  // The command is in the stream by now, so this must not be a failure that invites a second try.
  return result ? nv_command_abandon(nv_check_outcome("cuEventRecord", result), out_event) : WHR_OK;
}

#endif
