// Streams, the commands other than launches, and events.
#include "mock/state.h"

#define FLUSH_INTERVAL 64

whr_status mock_stream_create(whr_plugin_context *context, whr_plugin_device *device,
                              uint64_t flags, whr_plugin_stream **out_stream) {
  MOCK_CALL(MOCK_STREAM_CREATE);
  WHR_TRY(mock_use(&call, context, MOCK_CONTEXT, ACCESS_SHARED));
  WHR_TRY(mock_check_device(&call, context, device));
  MOCK_REQUIRE(&call, !(flags & ~(uint64_t)WHR_PLUGIN_STREAM_PROFILING), "unknown flags");
  WHR_TRY(mock_admit(&call, context));
  whr_plugin_stream *stream = mock_object_create(MOCK_STREAM, sizeof *stream, context);
  if (!stream) return mock_no_memory();
  stream->device = device;
  stream->profiling = flags & WHR_PLUGIN_STREAM_PROFILING;
  DL_APPEND(context->streams, stream);
  *out_stream = stream;
  return WHR_OK;
}

static void flush(whr_plugin_stream *stream) {
  stream->flushed = stream->submitted;
  stream->unflushed = 0;
}

void mock_stream_destroy(whr_plugin_stream *stream) {
  MOCK_CALL(MOCK_STREAM_DESTROY);
  if (mock_use(&call, stream, MOCK_STREAM, ACCESS_DESTROY) != WHR_OK) return;
  mock_pause(&call);
  if (stream->events) {
    mock_report(&call, "the stream still has events");
    return;
  }
  flush(stream);
  mock_wait(stream, stream->submitted);
  DL_DELETE(stream->object.context->streams, stream);
  mock_object_destroy(&stream->object);
}

whr_status mock_admit_command(const mock_call *call, whr_plugin_stream *stream) {
  WHR_TRY(mock_admit(call, stream->object.context));
  MOCK_REQUIRE(call, stream->unflushed < FLUSH_INTERVAL, "more than %d commands without a flush",
               FLUSH_INTERVAL);
  return WHR_OK;
}

static whr_status take_source(const whr_plugin_stream *stream, mock_command *command,
                              mock_allocation *allocation, const void *source) {
  char *bytes;
  WHR_TRY(mock_command_use(command, allocation, source, &bytes));
  if (!allocation && (stream->device->desc.flags & WHR_PLUGIN_DEVICE_READS_HOST_EARLY)) {
    command->snapshot = bytes = malloc(command->transfer.size);
    if (!bytes) return mock_no_memory();
    memcpy(bytes, source, command->transfer.size);
  }
  command->transfer.source = bytes;
  return WHR_OK;
}

whr_status mock_stream_copy(whr_plugin_stream *stream, void *destination, const void *source,
                            size_t size, whr_plugin_event **out_event) {
  MOCK_CALL(MOCK_STREAM_COPY);
  WHR_TRY(mock_use(&call, stream, MOCK_STREAM, ACCESS_ALONE));
  MOCK_REQUIRE(&call, size, "the size is 0");
  uintptr_t to = (uintptr_t)destination, from = (uintptr_t)source;
  MOCK_REQUIRE(&call, (to > from ? to - from : from - to) >= size, "the two sides overlap");
  WHR_TRY(mock_admit_command(&call, stream));
  mock_allocation *written, *read;
  WHR_TRY(mock_locate(&call, stream->object.context, destination, size, &written));
  WHR_TRY(mock_locate(&call, stream->object.context, source, size, &read));

  mock_command *command = mock_command_create(COMMAND_COPY);
  if (!command) return mock_no_memory();
  command->transfer.size = size;
  whr_status status =
      mock_command_use(command, written, destination, &command->transfer.destination);
  if (status == WHR_OK) status = take_source(stream, command, read, source);
  return mock_submit(status, stream, command, out_event);
}

whr_status mock_stream_fill(whr_plugin_stream *stream, void *destination, const void *pattern,
                            size_t pattern_size, size_t size, whr_plugin_event **out_event) {
  MOCK_CALL(MOCK_STREAM_FILL);
  WHR_TRY(mock_use(&call, stream, MOCK_STREAM, ACCESS_ALONE));
  MOCK_REQUIRE(&call,
               pattern_size && !(pattern_size & (pattern_size - 1)) &&
                   pattern_size <= stream->device->desc.max_fill_pattern,
               "the pattern has %zu bytes", pattern_size);
  MOCK_REQUIRE(&call, size, "the size is 0");
  MOCK_REQUIRE(&call, (size | (uintptr_t)destination) % pattern_size == 0,
               "the pattern's size does not divide the size and the address");
  WHR_TRY(mock_admit_command(&call, stream));
  mock_allocation *allocation;
  WHR_TRY(mock_locate(&call, stream->object.context, destination, size, &allocation));
  MOCK_REQUIRE(&call, allocation, "%p is in no allocation", destination);

  mock_command *command = mock_command_create(COMMAND_FILL);
  if (!command) return mock_no_memory();
  command->transfer.size = size;
  command->transfer.pattern_size = pattern_size;
  memcpy(command->transfer.pattern, pattern, pattern_size);
  whr_status status =
      mock_command_use(command, allocation, destination, &command->transfer.destination);
  return mock_submit(status, stream, command, out_event);
}

whr_status mock_stream_mark(whr_plugin_stream *stream, whr_plugin_event **out_event) {
  MOCK_CALL(MOCK_STREAM_MARK);
  WHR_TRY(mock_use(&call, stream, MOCK_STREAM, ACCESS_ALONE));
  MOCK_REQUIRE(&call, out_event, "a mark has no event");
  WHR_TRY(mock_admit_command(&call, stream));
  mock_command *command = mock_command_create(COMMAND_MARK);
  return command ? mock_submit(WHR_OK, stream, command, out_event) : mock_no_memory();
}

static whr_status use_flushed_event(mock_call *call, whr_plugin_event *event) {
  WHR_TRY(mock_use(call, event, MOCK_EVENT, ACCESS_SHARED));
  WHR_TRY(mock_admit(call, event->object.context));
  MOCK_REQUIRE(call, event->stream->flushed >= event->position,
               "the event's stream has not been flushed");
  return WHR_OK;
}

whr_status mock_stream_wait_event(whr_plugin_stream *stream, whr_plugin_event *event) {
  MOCK_CALL(MOCK_STREAM_WAIT_EVENT);
  WHR_TRY(mock_use(&call, stream, MOCK_STREAM, ACCESS_ALONE));
  WHR_TRY(use_flushed_event(&call, event));
  MOCK_REQUIRE(&call, event->object.context == stream->object.context,
               "the event is of another context");
  MOCK_REQUIRE(&call, event->stream != stream, "the event is of the same stream");
  mock_command *command = mock_command_create(COMMAND_WAIT);
  if (!command) return mock_no_memory();
  command->wait.stream = event->stream;
  command->wait.stream_serial = event->stream->object.serial;
  command->wait.position = event->position;
  return mock_submit(WHR_OK, stream, command, NULL);
}

whr_status mock_stream_flush(whr_plugin_stream *stream) {
  MOCK_CALL(MOCK_STREAM_FLUSH);
  WHR_TRY(mock_use(&call, stream, MOCK_STREAM, ACCESS_ALONE));
  WHR_TRY(mock_admit(&call, stream->object.context));
  flush(stream);
  if (stream->flushed > MOCK_BACKLOG) mock_advance(stream, stream->flushed - MOCK_BACKLOG);
  return WHR_OK;
}

whr_status mock_stream_finish(whr_plugin_stream *stream) {
  MOCK_CALL(MOCK_STREAM_FINISH);
  WHR_TRY(mock_use(&call, stream, MOCK_STREAM, ACCESS_SHARED));
  uint64_t position = stream->submitted;
  WHR_TRY(mock_admit(&call, stream->object.context));
  flush(stream);
  mock_wait(stream, position);
  return stream->object.context->lost ? mock_lost() : WHR_OK;
}

whr_status mock_event_wait(whr_plugin_event *event) {
  MOCK_CALL(MOCK_EVENT_WAIT);
  WHR_TRY(use_flushed_event(&call, event));
  mock_wait(event->stream, event->position);
  return event->object.context->lost ? mock_lost() : WHR_OK;
}

whr_status mock_event_query(whr_plugin_event *event, bool *out_finished) {
  MOCK_CALL(MOCK_EVENT_QUERY);
  WHR_TRY(use_flushed_event(&call, event));
  if (event->queried) mock_advance(event->stream, event->position);
  event->queried = true;
  if (event->object.context->lost) return mock_lost();
  *out_finished = !event->command;
  if (*out_finished) unseen_finished(event->object.context);
  return WHR_OK;
}

whr_status mock_event_get_times(whr_plugin_event *event, whr_plugin_times *out_times) {
  MOCK_CALL(MOCK_EVENT_GET_TIMES);
  WHR_TRY(mock_use(&call, event, MOCK_EVENT, ACCESS_SHARED));
  MOCK_REQUIRE(&call, event->stream->profiling, "the stream does not profile");
  MOCK_REQUIRE(&call, !event->command, "the event has not finished");
  WHR_TRY(mock_admit(&call, event->object.context));
  *out_times = event->times;
  return WHR_OK;
}

void mock_event_destroy(whr_plugin_event *event) {
  MOCK_CALL(MOCK_EVENT_DESTROY);
  if (mock_use(&call, event, MOCK_EVENT, ACCESS_DESTROY) != WHR_OK) return;
  mock_pause(&call);
  if (event->command) event->command->event = NULL;
  event->stream->events--;
  mock_object_destroy(&event->object);
}
