// Bringing a segment's bytes to another replica.
//
// A move becomes the segment's writer, and keeps the writer before it as its `previous_step`. So
// that chain, from the newest, has the events that filled the valid replicas, from the last; where
// it ends early, the rest have finished. A move that fails is thus taken back, and harms no copy.
#include "runtime/buffer.h"
#include "runtime/steps.h"

static bool is_move(const whr_event *event) { return event && whr_queue_is_side(event->queue); }

static bool is_lost(const whr_replica *replica) {
  return replica->mover && atomic_load(&replica->mover->context->lost);
}

typedef enum fate { UNKNOWN, SUCCEEDED, FAILED } fate;

// As far as is known without asking the driver.
static fate fate_of(const whr_event *event) {
  whr_queue *queue = event->queue;
  whr_lock_take(&queue->lock);
  fate known = UNKNOWN;
  if (!event->parked) {
    if (!event->stream || whr_event_is_finished(event)) known = SUCCEEDED;
    if (whr_event_has_failed(event) || (known == UNKNOWN && atomic_load(&queue->context->lost)))
      known = FAILED;
  }
  whr_lock_drop(&queue->lock);
  return known;
}

void whr_segment_undo_failed_moves(whr_segment *segment) {
  while (is_move(segment->writer) && fate_of(segment->writer) == FAILED) {
    whr_event *failed = segment->writer;
    whr_event_retain(segment->writer = failed->previous_step);
    whr_event_release(failed);
    segment->valid.count--;
  }
}

whr_event *whr_segment_arrival(const whr_segment *segment, const whr_replica *replica) {
  whr_event *event = segment->writer;
  for (size_t i = segment->valid.count; is_move(event) && segment->valid.items[--i] != replica;)
    event = event->previous_step;
  return event;
}

whr_replica *whr_segment_source(whr_buffer *buffer, const whr_segment *segment) {
  const whr_list *valid = &segment->valid;
  if (!valid->count) return NULL;
  if (whr_list_has(valid, &buffer->host)) return &buffer->host;
  size_t i = 0;
  while (i + 1 < valid->count && is_lost(valid->items[i])) i++;
  return valid->items[i];
}

// Moves run on side queues and follow the writer alone. On a user's queue they could be stuck
// behind unrelated parked commands, and every later access would be stuck with them.
static whr_status move(whr_buffer *buffer, whr_segment *segment, const whr_replica *from,
                       whr_replica *to) {
  // An event keeps its queue, so one that has nothing more to say is let go.
  if (segment->writer && fate_of(segment->writer) == SUCCEEDED) {
    whr_event_release(segment->writer);
    segment->writer = NULL;
  }
  size_t offset = segment->offset, size = whr_segment_size(buffer, segment);
  whr_deps deps = {.count = segment->writer != NULL, .events = &segment->writer};
  whr_event *moved;
  WHR_TRY(whr_list_reserve(&segment->valid, 1));
  WHR_TRY(whr_step_copy(to->mover ? to->mover : from->mover, to->address + offset,
                        from->address + offset, size, &deps, &moved));
  moved->previous_step = segment->writer;
  segment->writer = moved;
  return whr_list_push(&segment->valid, to);
}

whr_status whr_segment_make_valid(whr_buffer *buffer, whr_segment *segment, whr_replica *target) {
  whr_segment_undo_failed_moves(segment);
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
    WHR_TRY(move(buffer, segment, whr_segment_source(buffer, segment), host));
  return target == host ? WHR_OK : move(buffer, segment, host, target);
}
