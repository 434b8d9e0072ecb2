// The shortcut for a launch with buffers: each is used whole, and is where it is needed already.
#include "runtime/buffer.h"
#include "runtime/steps.h"

enum { MAX_ACCESSES = 16, MAX_DEPS = 48 };

// The buffer's lock is held. Gives the replica, or NULL if the access needs more than a place in
// the record.
static whr_replica *find_settled(const whr_access *access, const whr_queue *queue) {
  const whr_buffer *buffer = access->buffer;
  const whr_segment *segment = buffer->segments;
  if (buffer->segment_count != 1 ||
      (access->mode == WHR_ACCESS_READ && segment->readers.count == segment->readers.capacity))
    return NULL;
  for (size_t i = 0; i < segment->valid.count; i++)
    if (whr_replica_serves(segment->valid.items[i], queue)) return segment->valid.items[i];
  return NULL;
}

// It takes the lock only if that is free, so the order of the buffers does not matter.
static whr_replica *claim(const whr_access *access, const whr_queue *queue) {
  whr_buffer *buffer = access->buffer;
  if (!whr_has_tag(buffer, WHR_TAG_BUFFER) || access->offset || access->size != buffer->size ||
      access->on_host || access->mode < WHR_ACCESS_READ || access->mode > WHR_ACCESS_OVERWRITE ||
      !whr_lock_try(&buffer->lock))
    return NULL;
  whr_replica *replica = find_settled(access, queue);
  if (!replica) whr_lock_drop(&buffer->lock);
  return replica;
}

// Else the upload of a buffer that is only read would keep every launch off its own shortcut. False
// if the writer has failed, or is a move to another replica: the general path knows of those.
__attribute__((noinline)) static bool settle_writer(whr_segment *segment, const whr_queue *queue) {
  return whr_segment_forget_finished_writer(segment) == WHR_OK &&
         (!segment->writer ||
          whr_replica_serves(segment->valid.items[segment->valid.count - 1], queue));
}

/// The events whose data is needed grow down from the middle, and those that are only followed up.
typedef struct both_ends {
  whr_event **first, **end;
  whr_event *room[MAX_DEPS + MAX_ACCESSES];
} both_ends;

static bool gather(const whr_access *access, const whr_queue *queue, both_ends *deps) {
  whr_segment *segment = access->buffer->segments;
  if (segment->writer && WHR_UNLIKELY(segment->writer->queue != queue) &&
      !settle_writer(segment, queue))
    return false;
  if (segment->writer && access->mode != WHR_ACCESS_OVERWRITE) *--deps->first = segment->writer;
  if (access->mode == WHR_ACCESS_READ) return true;
  size_t count = segment->readers.count;
  if (count >= (size_t)(deps->room + MAX_DEPS + MAX_ACCESSES - deps->end)) return false;
  if (segment->writer && access->mode == WHR_ACCESS_OVERWRITE) *deps->end++ = segment->writer;
  for (size_t i = 0; i < count; i++) *deps->end++ = segment->readers.items[i];
  return true;
}

static bool is_one_launch(const whr_queue *queue, const whr_submission *submission) {
  return whr_is(queue, WHR_TAG_QUEUE) && !queue->recording && submission &&
         submission->struct_size == sizeof *submission && submission->step_count == 1 &&
         submission->steps && submission->steps->kind == WHR_STEP_LAUNCH &&
         !(submission->scratch_count | submission->dep_count) && submission->accesses &&
         submission->access_count - 1 < MAX_ACCESSES;
}

// After a launch that failed, or that would have had to build under the buffers' locks.
WHR_COLD static whr_status back_out(whr_status status, whr_queue *queue,
                                    const whr_submission *submission, whr_event **out_event) {
  for (size_t i = 0; i < submission->access_count; i++)
    whr_lock_drop(&submission->accesses[i].buffer->lock);
  return status == WHR_ERROR_NO_KERNEL ? whr_submission_take(queue, submission, out_event)
                                       : whr_submit_result(status, out_event);
}

whr_status whr_queue_submit(whr_queue *queue, const whr_submission *submission,
                            whr_event **out_event) {
  if (!is_one_launch(queue, submission) || !out_event)
    return whr_submission_take(queue, submission, out_event);
  const whr_access *accesses = submission->accesses;
  size_t count = submission->access_count, claimed = 0;
  whr_replica *replicas[MAX_ACCESSES];
  both_ends ends;
  whr_event **middle = ends.first = ends.end = ends.room + MAX_ACCESSES;
  do {
    replicas[claimed] = claim(&accesses[claimed], queue);
    if (WHR_UNLIKELY(!replicas[claimed] || !gather(&accesses[claimed], queue, &ends))) {
      for (claimed += replicas[claimed] != NULL; claimed--;)
        whr_lock_drop(&accesses[claimed].buffer->lock);
      return whr_submission_take(queue, submission, out_event);
    }
  } while (++claimed < count);

  whr_deps deps = {.count = (size_t)(ends.end - ends.first),
                   .events = ends.first,
                   .order_only = (size_t)(ends.end - middle),
                   .only_ready = true,
                   .runs = true};
  whr_status status = whr_step_launch(queue, submission->steps->as.launch, &deps, out_event);
  if (WHR_UNLIKELY(status != WHR_OK)) return back_out(status, queue, submission, out_event);
  for (size_t i = 0; i < count; i++) {
    whr_buffer *buffer = accesses[i].buffer;
    if (accesses[i].mode == WHR_ACCESS_READ)
      whr_segment_record_read(buffer->segments, *out_event);
    else
      whr_segment_record_write(buffer->segments, replicas[i], *out_event);
    whr_lock_drop(&buffer->lock);
  }
  return WHR_OK;
}
