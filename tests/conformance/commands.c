// Commands, with the flushes that the runtime promises.
#include "conformance/harness.h"

void flush(lane *on) {
  OK(plugin->stream_flush(on->stream));
  on->unflushed = 0;
}

static whr_plugin_stream *next_command(lane *on) {
  if (on->unflushed == 64) flush(on);
  on->unflushed++;
  return on->stream;
}

void launch(lane *on, instance *kernel, const whr_range *range, const whr_arg *args,
            whr_plugin_event **out_event) {
  list_allocations(on, kernel);
  OK(plugin->stream_launch(next_command(on), kernel->kernel, range, args, out_event));
}

void copy(lane *on, void *to, const void *from, size_t size, whr_plugin_event **out_event) {
  OK(plugin->stream_copy(next_command(on), to, from, size, out_event));
}

void fill(lane *on, void *to, const void *pattern, size_t pattern_size, size_t size,
          whr_plugin_event **out_event) {
  OK(plugin->stream_fill(next_command(on), to, pattern, pattern_size, size, out_event));
}

void mark(lane *on, whr_plugin_event **out_event) {
  OK(plugin->stream_mark(next_command(on), out_event));
}

void wait_event(lane *on, whr_plugin_event *event) {
  OK(plugin->stream_wait_event(on->stream, event));
}

void finish(lane *on) {
  whr_plugin_event *event = NULL;
  mark(on, &event);
  flush(on);
  whr_status status = plugin->event_wait(event);
  event_drop(&event);
  OK(status);
}

void transfer(lane *on, void *to, const void *from, size_t size) {
  copy(on, to, from, size, NULL);
  finish(on);
}

void *zeroed(lane *on, size_t size) {
  void *pointer = allocate(on, WHR_MEMORY_DEVICE, size);
  fill(on, pointer, "", 1, size, NULL);
  finish(on);
  return pointer;
}

uint32_t read_u32(lane *on, const void *from) {
  uint32_t value = 0xDEADBEEF;
  transfer(on, &value, from, sizeof value);
  return value;
}

bool has_finished(whr_plugin_event *event) {
  bool finished = false;
  OK(plugin->event_query(event, &finished));
  return finished;
}
