// What an access to a buffer must follow, and the moves that bring it its bytes.
#include "runtime/buffer.h"
#include "runtime/steps.h"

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

// Moves run on side queues and follow the writer alone. On a user's queue they could be stuck
// behind unrelated parked commands, and every later access would be stuck with them.
static whr_status move(whr_buffer *buffer, whr_segment *segment, const whr_replica *from,
                       whr_replica *to) {
  size_t offset = segment->offset, size = whr_segment_size(buffer, segment);
  whr_deps deps = {.count = segment->writer != NULL, .events = &segment->writer};
  whr_event *moved;
  WHR_TRY(whr_list_reserve(&segment->valid, 1));
  WHR_TRY(whr_step_copy(to->mover ? to->mover : from->mover, to->address + offset,
                        from->address + offset, size, &deps, &moved));
  whr_event_release(segment->writer);
  segment->writer = moved;
  return whr_list_push(&segment->valid, to);
}

static whr_status make_valid(whr_buffer *buffer, whr_segment *segment, whr_replica *target) {
  if (!segment->valid.count || whr_list_has(&segment->valid, target)) return WHR_OK;
  for (size_t i = 0; target->mover && i < segment->valid.count; i++) {
    const whr_replica *source = segment->valid.items[i];
    if (source->mover && source->mover->context == target->mover->context)
      return move(buffer, segment, source, target);
  }
  // Between contexts the bytes go by way of the host.
  whr_replica *host;
  WHR_TRY(whr_buffer_replica(buffer, NULL, &host));
  if (!whr_list_has(&segment->valid, host))
    WHR_TRY(move(buffer, segment, segment->valid.items[0], host));
  return target == host ? WHR_OK : move(buffer, segment, host, target);
}

// A buffer that is only ever read must not collect events for ever.
static whr_status reserve_readers(whr_list *readers, size_t uses) {
  if (uses <= readers->capacity - readers->count) return WHR_OK;
  size_t kept = 0;
  for (size_t i = 0; i < readers->count; i++) {
    bool finished = false;
    (void)whr_event_query(readers->items[i], &finished); // a reader's failure harms no writer
    if (finished)
      whr_event_release(readers->items[i]);
    else
      readers->items[kept++] = readers->items[i];
  }
  readers->count = kept;
  // With room to spare, so that the next of these passes is as far off as this one was long.
  return whr_list_reserve(readers, kept + uses);
}

whr_status whr_access_prepare(const whr_access *access, whr_queue *queue, size_t uses) {
  whr_buffer *buffer = access->buffer;
  if (!access->size) return WHR_OK;
  whr_replica *target;
  WHR_TRY(whr_buffer_replica(buffer, access->on_host ? NULL : queue, &target));
  WHR_TRY(split_at(buffer, access->offset));
  WHR_TRY(split_at(buffer, access->offset + access->size));
  for (whr_span at = whr_access_span(access); at.first < at.end; at.first++) {
    if (access->mode != WHR_ACCESS_OVERWRITE) WHR_TRY(make_valid(buffer, at.first, target));
    if (access->mode == WHR_ACCESS_READ)
      WHR_TRY(reserve_readers(&at.first->readers, uses));
    else if (!at.first->valid.capacity)
      WHR_TRY(whr_list_reserve(&at.first->valid, 1));
  }
  return WHR_OK;
}

whr_status whr_access_prepare_in_place(const whr_access *access) {
  if (!access->size) return WHR_OK;
  WHR_TRY(split_at(access->buffer, access->offset));
  WHR_TRY(split_at(access->buffer, access->offset + access->size));
  for (whr_span at = whr_access_span(access); at.first < at.end; at.first++)
    WHR_TRY(reserve_readers(&at.first->readers, 1));
  return WHR_OK;
}

static whr_status add_event(whr_list *events, whr_event *event) {
  // Neighbours often have the same event. One that stays twice only costs a little.
  if (!event || (events->count && events->items[events->count - 1] == event)) return WHR_OK;
  return whr_list_push(events, event);
}

whr_status whr_access_gather(const whr_access *access, bool for_data, whr_list *events) {
  for (whr_span at = whr_access_span(access); at.first < at.end; at.first++) {
    if (for_data == (access->mode != WHR_ACCESS_OVERWRITE))
      WHR_TRY(add_event(events, at.first->writer));
    if (for_data || access->mode == WHR_ACCESS_READ) continue;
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
