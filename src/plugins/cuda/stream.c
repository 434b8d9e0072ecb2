#include "stream.h"

#include "transfer.h"

#include <stdlib.h>

static bool is_default(CUstream handle) { return !handle || handle == CU_STREAM_LEGACY; }

static whr_status wrap(nv_site *site, uint64_t flags, CUstream handle, bool owned,
                       whr_plugin_stream **out_stream) {
  whr_plugin_stream *stream = malloc(sizeof *stream);
  if (!stream) return nv_out_of_memory("a stream");
  *stream = (whr_plugin_stream){.handle = handle,
                                .context = site->handle,
                                .site = site,
                                .timed = flags & WHR_PLUGIN_STREAM_PROFILING,
                                .borrowed = !owned || is_default(handle),
                                .needs_context = is_default(handle)};
  *out_stream = stream;
  return WHR_OK;
}

whr_status nv_stream_import(whr_plugin_context *context, whr_plugin_device *device, uint64_t flags,
                            void *handle, bool owned, whr_plugin_stream **out_stream) {
  if (handle == CU_STREAM_PER_THREAD)
    return nv_fail(WHR_ERROR_INVALID_VALUE,
                   "CU_STREAM_PER_THREAD cannot be a queue, which several threads feed");
  nv_site *site = nv_site_of(context, device);
  CUcontext its = site->handle;
  if (!is_default(handle)) NV_TRY(cuStreamGetCtx, handle, &its);
  if (its != site->handle)
    return nv_fail(WHR_ERROR_INVALID_HANDLE, "the CUstream is of another context");
  return wrap(site, flags, handle, owned, out_stream);
}

whr_status nv_stream_create(whr_plugin_context *context, whr_plugin_device *device, uint64_t flags,
                            whr_plugin_stream **out_stream) {
  nv_site *site = nv_site_of(context, device);
  NV_ENTER(site->handle);
  CUstream handle;
  NV_TRY(cuStreamCreate, &handle, CU_STREAM_NON_BLOCKING);
  whr_status status = wrap(site, flags, handle, true, out_stream);
  if (status != WHR_OK) NV_RELEASE(cuStreamDestroy, handle);
  return status;
}

void nv_stream_destroy(whr_plugin_stream *stream) {
  NV_ENTER(stream->context);
  NV_RELEASE(cuStreamSynchronize, stream->handle);
  nv_transfers_close(stream);
  nv_event_cache_close(stream->site, &stream->events);
  if (!stream->borrowed) NV_RELEASE(cuStreamDestroy, stream->handle);
  free(stream);
}

whr_status nv_command_abandon(whr_status status, whr_plugin_event **event) {
  nv_event_destroy(*event);
  *event = NULL;
  return status;
}

whr_status nv_command_prepare_event(whr_plugin_stream *stream, whr_plugin_event **event) {
  if (!*event)
    WHR_TRY(nv_event_take_from_site(stream->site, &stream->events, stream->timed, event));
  if (!stream->timed) return WHR_OK;
  whr_status status = nv_clock_stamp(*event);
  if (status == WHR_OK) status = NV_CHECK(cuEventRecord, (*event)->start, stream->handle);
  return status == WHR_OK ? status : nv_command_abandon(status, event);
}

whr_status nv_stream_mark(whr_plugin_stream *stream, whr_plugin_event **out_event) {
  NV_ENTER(stream->context);
  WHR_TRY(nv_command_begin(stream, out_event));
  return nv_command_end(stream, WHR_OK, out_event);
}

whr_status nv_stream_wait_event(whr_plugin_stream *stream, whr_plugin_event *event) {
  NV_ENTER(stream->context);
  return NV_CHECK(cuStreamWaitEvent, stream->handle, event->handle, CU_EVENT_WAIT_DEFAULT);
}

// The driver holds no command back.
whr_status nv_stream_flush(whr_plugin_stream *stream) {
  if (stream->oldest) nv_transfers_reap(stream);
  return WHR_OK;
}

whr_status nv_stream_finish(whr_plugin_stream *stream) {
  NV_ENTER(stream->context);
  return nv_check_wait("cuStreamSynchronize", nv.cuStreamSynchronize(stream->handle));
}
