// What an access to a buffer must follow.
#include "runtime/buffer.h"

#include <stdlib.h>
#include <string.h>

whr_status whr_access_check(const whr_access *access) {
  WHR_CHECK_TAG(access->buffer, BUFFER);
  size_t size = access->buffer->size;
  if (access->offset > size || access->size > size - access->offset)
    return whr_fail(WHR_ERROR_INVALID_VALUE,
                    "%zu bytes at offset %zu pass the end of a buffer of %zu", access->size,
                    access->offset, size);
  if (access->mode < WHR_ACCESS_READ || access->mode > WHR_ACCESS_OVERWRITE)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "%d is no access mode", (int)access->mode);
  return WHR_OK;
}

void whr_segment_free(whr_segment *segment) {
  whr_event_release(segment->writer);
  whr_segment_release_readers(segment);
  whr_list_free(&segment->readers);
  whr_list_free(&segment->valid);
}

// The segment that holds the byte at `offset`.
static size_t segment_at(const whr_buffer *buffer, size_t offset) {
  size_t low = 0;
  for (size_t left = buffer->segment_count; left > 1; left -= left / 2)
    if (buffer->segments[low + left / 2].offset <= offset) low += left / 2;
  return low;
}

whr_span whr_access_span(const whr_access *access) {
  whr_buffer *buffer = access->buffer;
  if (!access->size) return (whr_span){buffer->segments, buffer->segments};
  return (whr_span){buffer->segments + segment_at(buffer, access->offset),
                    buffer->segments + segment_at(buffer, access->offset + access->size - 1) + 1};
}

static whr_status split_at(whr_buffer *buffer, size_t offset) {
  size_t at = segment_at(buffer, offset);
  if (offset == buffer->size || buffer->segments[at].offset == offset) return WHR_OK;
  whr_segment *all = buffer->segments;
  if (buffer->segment_count == buffer->segment_capacity) {
    all = reallocarray(all, 2 * buffer->segment_capacity, sizeof *all);
    if (!all) return whr_fail_no_memory();
    buffer->segments = all;
    buffer->segment_capacity *= 2;
  }

  whr_segment rest = {.offset = offset, .writer = all[at].writer};
  // The clones keep the room that was reserved for this command.
  whr_status status = whr_list_clone(&all[at].valid, &rest.valid);
  if (status == WHR_OK) status = whr_list_clone(&all[at].readers, &rest.readers);
  if (status != WHR_OK) {
    whr_list_free(&rest.valid);
    return status;
  }
  whr_event_retain(rest.writer);
  for (size_t i = 0; i < rest.readers.count; i++) whr_event_retain(rest.readers.items[i]);
  memmove(all + at + 2, all + at + 1, (buffer->segment_count++ - at - 1) * sizeof *all);
  all[at + 1] = rest;
  return WHR_OK;
}

void whr_segment_forget_ended_readers(whr_segment *segment) {
  whr_list *readers = &segment->readers;
  size_t kept = 0;
  for (size_t i = 0; i < readers->count; i++) {
    bool finished = false;
    // A reader's failure harms no writer.
    if (whr_event_query(readers->items[i], &finished) == WHR_ERROR_DEVICE_LOST || finished)
      whr_event_release(readers->items[i]);
    else
      readers->items[kept++] = readers->items[i];
  }
  readers->count = kept;
}

whr_status whr_segment_forget_finished_writer(whr_segment *segment) {
  bool finished = false;
  WHR_TRY(whr_event_query(segment->writer, &finished));
  if (!finished) return WHR_OK;
  whr_event_release(segment->writer);
  segment->writer = NULL;
  return WHR_OK;
}

// A buffer that is only ever read must not collect events for ever.
static whr_status reserve_readers(whr_segment *segment, size_t uses) {
  whr_list *readers = &segment->readers;
  if (uses <= readers->capacity - readers->count) return WHR_OK;
  whr_segment_forget_ended_readers(segment);
  // With room to spare, so that the next of these passes is as far off as this one was long, and
  // one reader on each stream needs none.
  return whr_list_reserve(readers, readers->count + uses);
}

whr_status whr_access_prepare(const whr_access *access, whr_queue *queue, size_t uses) {
  whr_buffer *buffer = access->buffer;
  if (!access->size) return WHR_OK;
  whr_replica *target;
  WHR_TRY(whr_buffer_replica(buffer, access->on_host ? NULL : queue, &target));
  WHR_TRY(split_at(buffer, access->offset));
  WHR_TRY(split_at(buffer, access->offset + access->size));
  for (whr_span at = whr_access_span(access); at.first < at.end; at.first++) {
    if (access->mode != WHR_ACCESS_OVERWRITE)
      WHR_TRY(whr_segment_make_valid(buffer, at.first, target));
    if (access->mode == WHR_ACCESS_READ)
      WHR_TRY(reserve_readers(at.first, uses));
    else if (!at.first->valid.capacity)
      WHR_TRY(whr_list_reserve(&at.first->valid, 1));
  }
  return WHR_OK;
}

whr_status whr_access_prepare_in_place(const whr_access *access) {
  if (!access->size) return WHR_OK;
  WHR_TRY(split_at(access->buffer, access->offset));
  WHR_TRY(split_at(access->buffer, access->offset + access->size));
  for (whr_span at = whr_access_span(access); at.first < at.end; at.first++) {
    whr_segment_undo_failed_moves(at.first);
    WHR_TRY(reserve_readers(at.first, 1));
  }
  return WHR_OK;
}

static whr_status add_event(whr_list *events, whr_event *event) {
  // Neighbours often have the same event. One that stays twice only costs a little.
  if (!event || (events->count && events->items[events->count - 1] == event)) return WHR_OK;
  return whr_list_push(events, event);
}

// An access does not need a move to another replica, and so does not fail with it.
static whr_event *find_needed(const whr_access *access, const whr_queue *queue,
                              const whr_segment *segment) {
  if (access->mode == WHR_ACCESS_OVERWRITE) return NULL;
  if (segment->valid.count < 2) return segment->writer;
  if (access->on_host)
    return whr_segment_arrival(segment, whr_segment_source(access->buffer, segment));
  for (size_t i = 0; i < segment->valid.count; i++)
    if (whr_replica_serves(segment->valid.items[i], queue))
      return whr_segment_arrival(segment, segment->valid.items[i]);
  return segment->writer;
}

whr_status whr_access_gather(const whr_access *access, const whr_queue *queue, bool for_data,
                             whr_list *events) {
  if (!for_data && access->mode == WHR_ACCESS_READ) return WHR_OK;
  for (whr_span at = whr_access_span(access); at.first < at.end; at.first++) {
    whr_event *needed = find_needed(access, queue, at.first);
    if (for_data) {
      WHR_TRY(add_event(events, needed));
      continue;
    }
    if (at.first->writer != needed) WHR_TRY(add_event(events, at.first->writer));
    for (size_t i = 0; i < at.first->readers.count; i++)
      WHR_TRY(add_event(events, at.first->readers.items[i]));
  }
  return WHR_OK;
}

void whr_segment_record_read(whr_segment *segment, whr_event *event) {
  enum { LOOK_BACK = 16 };
  whr_list *readers = &segment->readers;
  whr_event_retain(event);
  // A later reader stands for an earlier one that it follows.
  for (size_t back = 1; back <= readers->count && back <= LOOK_BACK; back++) {
    void **earlier = &readers->items[readers->count - back];
    if (!whr_event_follows(event, *earlier)) continue;
    whr_event_release(*earlier);
    *earlier = readers->items[--readers->count];
    break;
  }
  readers->items[readers->count++] = event;
}

void whr_access_record(const whr_access *access, whr_queue *queue, whr_event *event) {
  whr_replica *replica = NULL;
  // It was found when the access was prepared, so this allocates nothing.
  if (!access->size ||
      (access->mode != WHR_ACCESS_READ &&
       whr_buffer_replica(access->buffer, access->on_host ? NULL : queue, &replica)))
    return;
  for (whr_span at = whr_access_span(access); at.first < at.end; at.first++)
    if (access->mode == WHR_ACCESS_READ)
      whr_segment_record_read(at.first, event);
    else
      whr_segment_record_write(at.first, replica, event);
}

static bool are_alike(const whr_segment *left, const whr_segment *right) {
  return left->writer == right->writer && !left->readers.count && !right->readers.count &&
         left->valid.count == 1 && right->valid.count == 1 &&
         left->valid.items[0] == right->valid.items[0];
}

void whr_access_merge(const whr_access *access) {
  if (!access->size) return;
  whr_buffer *buffer = access->buffer;
  whr_segment *end = buffer->segments + buffer->segment_count;
  whr_span at = whr_access_span(access);
  if (at.first > buffer->segments) at.first--;
  if (at.end < end) at.end++;
  whr_segment *kept = at.first;
  while (++at.first < at.end)
    if (are_alike(kept, at.first))
      whr_segment_free(at.first);
    else
      *++kept = *at.first;
  if (++kept == at.end) return;
  memmove(kept, at.end, (size_t)(end - at.end) * sizeof *kept);
  buffer->segment_count -= (size_t)(at.end - kept);
}
