// Copies and fills.
#include "runtime/steps.h"

#include <stdlib.h>
#include <string.h>

static whr_status copy_on(whr_queue *queue, whr_stream *stream, void *destination,
                          const void *source, size_t size, whr_plugin_event **out_event) {
  WHR_CALL(queue->context, stream_copy, stream->handle, destination, source, size, out_event);
  whr_stream_advance(queue, stream);
  return WHR_OK;
}

static whr_status issue_copy(whr_queue *queue, whr_stream *stream, const whr_command *command,
                             whr_command_events events) {
  return copy_on(queue, stream, command->destination, command->source, command->size, events.last);
}

static whr_status locate(whr_queue *queue, const char *role, const void *pointer, size_t size,
                         whr_place *out_place) {
  whr_status status = whr_memory_locate(queue->context, pointer, size, out_place);
  return status == WHR_OK ? status : whr_fail_in(status, "the %s", role);
}

whr_status whr_step_copy(whr_queue *queue, void *destination, const void *source, size_t size,
                         const whr_deps *deps, whr_event **out_event) {
  WHR_CHECK_HANDLE(queue, QUEUE);
  if (!size) return whr_submit(queue, &(whr_command){0}, deps, out_event);
  whr_place to, from;
  WHR_TRY(locate(queue, "destination of a copy", destination, size, &to));
  WHR_TRY(locate(queue, "source of a copy", source, size, &from));
  if ((uintptr_t)destination - (uintptr_t)source < size ||
      (uintptr_t)source - (uintptr_t)destination < size)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "a copy of %zu bytes from %p to %p overlaps itself",
                    size, source, destination);
  whr_command command = {.issue = issue_copy,
                         .name = "copy",
                         .reads_host = from.kind == WHR_MEMORY_UNKNOWN,
                         .writes_host = to.kind == WHR_MEMORY_UNKNOWN,
                         .destination = destination,
                         .source = source,
                         .size = size};
  return whr_submit(queue, &command, deps, out_event);
}

whr_status whr_queue_copy(whr_queue *queue, void *destination, const void *source, size_t size,
                          size_t dep_count, whr_event *const *deps, whr_event **out_event) {
  whr_status status =
      whr_step_copy(queue, destination, source, size, WHR_DEPS(dep_count, deps), out_event);
  return whr_submit_result(status, out_event);
}

static whr_status issue_fill(whr_queue *queue, whr_stream *stream, const whr_command *command,
                             whr_command_events events) {
  WHR_CALL(queue->context, stream_fill, stream->handle, command->destination, command->data,
           command->data_size, command->size, events.last);
  whr_stream_advance(queue, stream);
  return WHR_OK;
}

bool whr_command_is_plain_fill(const whr_command *command) { return command->issue == issue_fill; }

typedef struct fill_seed {
  whr_hold hold;
  char bytes[];
} fill_seed;

static void free_seed(whr_queue *queue, whr_hold *hold) {
  (void)queue;
  free(hold);
}

// For a pattern that the driver cannot fill with: copies some of it in, then doubles that in place.
static whr_status issue_doubling(whr_queue *queue, whr_stream *stream, const whr_command *command,
                                 whr_command_events events) {
  enum { SEED_SIZE = 64 << 10 };
  char *destination = command->destination;
  size_t size = command->size, period = command->data_size;
  size_t done = size < SEED_SIZE ? size : (SEED_SIZE + period - 1) / period * period;
  fill_seed *seed = malloc(sizeof *seed + done);
  if (!seed) return whr_fail_no_memory();
  for (size_t at = 0; at < done; at += period) memcpy(seed->bytes + at, command->data, period);

  // A try that ran out of memory may have left one.
  if (events.first && *events.first) events.first = NULL;
  whr_status status = copy_on(queue, stream, destination, seed->bytes, done,
                              done == size ? events.last : events.first);
  whr_queue_hold(queue, &seed->hold, free_seed);
  for (size_t step; status == WHR_OK && done < size; done += step) {
    step = done < size - done ? done : size - done;
    status = copy_on(queue, stream, destination + done, destination, step,
                     done + step == size ? events.last : NULL);
  }
  return status;
}

// The longest pattern that the driver takes and that gives the same bytes, or 0.
static size_t driver_pattern_size(const whr_device *device, const void *destination,
                                  const char *pattern, size_t size) {
  size_t bits = size | (uintptr_t)destination | device->desc.max_fill_pattern;
  size_t period = bits & -bits;
  return memcmp(pattern, pattern + period, size - period) == 0 ? period : 0;
}

whr_status whr_step_fill(whr_queue *queue, void *destination, const void *pattern,
                         size_t pattern_size, size_t count, const whr_deps *deps,
                         whr_event **out_event) {
  WHR_CHECK_HANDLE(queue, QUEUE);
  WHR_CHECK_POINTER(pattern);
  size_t size;
  if (!pattern_size) return whr_fail(WHR_ERROR_INVALID_VALUE, "the pattern of a fill has size 0");
  if (__builtin_mul_overflow(pattern_size, count, &size))
    return whr_fail(WHR_ERROR_INVALID_VALUE, "a fill of %zu times %zu bytes overflows a size_t",
                    count, pattern_size);
  if (!size) return whr_submit(queue, &(whr_command){0}, deps, out_event);
  whr_place place;
  WHR_TRY(locate(queue, "destination of a fill", destination, size, &place));
  if (place.kind == WHR_MEMORY_UNKNOWN || !whr_device_reaches(queue->device, place.device))
    return whr_fail(WHR_ERROR_INVALID_POINTER,
                    "the destination of a fill, %p, is not memory that this context allocated for "
                    "the host or for " WHR_DEVICE_FORMAT,
                    destination, WHR_DEVICE_ARGS(queue->device));
  size_t period = driver_pattern_size(queue->device, destination, pattern, pattern_size);
  whr_command command = {.issue = period ? issue_fill : issue_doubling,
                         .name = "fill",
                         .data_size = period ? period : pattern_size,
                         .data = pattern,
                         .destination = destination,
                         .size = size};
  return whr_submit(queue, &command, deps, out_event);
}

whr_status whr_queue_fill(whr_queue *queue, void *destination, const void *pattern,
                          size_t pattern_size, size_t count, size_t dep_count,
                          whr_event *const *deps, whr_event **out_event) {
  whr_status status = whr_step_fill(queue, destination, pattern, pattern_size, count,
                                    WHR_DEPS(dep_count, deps), out_event);
  return whr_submit_result(status, out_event);
}
