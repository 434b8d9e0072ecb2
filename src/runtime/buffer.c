// A buffer's life.
#include "runtime/buffer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void destroy(whr_buffer *buffer) {
  for (size_t i = 0; i < buffer->segment_count; i++) whr_segment_free(&buffer->segments[i]);
  free(buffer->segments);
  whr_buffer_free_replicas(buffer);
  free(buffer);
}

static whr_status check_desc(const whr_buffer_desc *desc) {
  const uint64_t known = WHR_BUFFER_WRITE_BACK | WHR_BUFFER_COPY_DATA | WHR_BUFFER_NO_CONTENTS;
  const whr_status bad = WHR_ERROR_INVALID_VALUE;
  if (desc->alignment & (desc->alignment - 1))
    return whr_fail(bad, "the alignment %zu is no power of two", desc->alignment);
  if (desc->flags & ~known)
    return whr_fail(bad, "unknown buffer flags %#" PRIx64, desc->flags & ~known);
  if (desc->flags && desc->size && !desc->host_data)
    return whr_fail(bad, "the buffer's flags speak of host_data, which is NULL");
  if ((desc->flags & WHR_BUFFER_COPY_DATA) && desc->flags != WHR_BUFFER_COPY_DATA)
    return whr_fail(bad, "WHR_BUFFER_COPY_DATA goes with no other flag");
  return WHR_OK;
}

static whr_status adopt_data(whr_buffer *buffer, void *data) {
  if (!data || !buffer->size) return WHR_OK;
  if (buffer->flags & WHR_BUFFER_COPY_DATA) {
    whr_replica *host;
    WHR_TRY(whr_buffer_replica(buffer, NULL, &host));
    memcpy(host->address, data, buffer->size);
  } else {
    buffer->host.address = data;
  }
  if (buffer->flags & WHR_BUFFER_NO_CONTENTS) return WHR_OK;
  return whr_list_push(&buffer->segments->valid, &buffer->host);
}

whr_status whr_buffer_create(const whr_buffer_desc *desc, whr_buffer **out_buffer) {
  WHR_CLEAR_OUT(out_buffer);
  WHR_CHECK_PROCESS();
  WHR_CHECK_POINTER(desc);
  whr_buffer_desc wanted;
  WHR_READ_STRUCT(wanted, desc);
  WHR_TRY(check_desc(&wanted));
  if (wanted.alignment < WHR_PLUGIN_ALIGNMENT) wanted.alignment = WHR_PLUGIN_ALIGNMENT;

  whr_buffer *buffer = malloc(sizeof *buffer);
  if (!buffer) return whr_fail_no_memory();
  *buffer = (whr_buffer){.tag = WHR_TAG_BUFFER, 1, wanted.size, wanted.alignment, wanted.flags};
  buffer->segments = calloc(1, sizeof *buffer->segments);
  buffer->segment_count = buffer->segment_capacity = buffer->segments != NULL;
  whr_status status =
      buffer->segments ? adopt_data(buffer, wanted.host_data) : whr_fail_no_memory();
  if (status == WHR_OK)
    *out_buffer = buffer;
  else
    destroy(buffer);
  return status;
}

void whr_buffer_retain(whr_buffer *buffer) {
  if (whr_is(buffer, WHR_TAG_BUFFER)) whr_refs_add(&buffer->refs);
}

// False if the calling host task is in the way. Other failures have gone to their queues, and there
// is nobody here to tell.
static bool await_commands(const whr_buffer *buffer) {
  bool ended = true;
  for (size_t i = 0; i < buffer->segment_count; i++) {
    const whr_segment *segment = &buffer->segments[i];
    if (segment->writer) ended &= whr_event_wait(segment->writer) != WHR_ERROR_DEADLOCK;
    for (size_t r = 0; r < segment->readers.count; r++)
      ended &= whr_event_wait(segment->readers.items[r]) != WHR_ERROR_DEADLOCK;
  }
  return ended;
}

typedef struct late_end {
  whr_job job;
  whr_buffer *buffer;
} late_end;

static void end_late(whr_job *job) {
  whr_buffer *buffer = ((late_end *)job)->buffer;
  free(job);
  await_commands(buffer);
  destroy(buffer);
  whr_workers_unreserve();
}

// With no memory or no thread for this, the buffer is leaked, since commands still use it.
static void leave_to_worker(whr_buffer *buffer) {
  late_end *end = malloc(sizeof *end);
  if (end && whr_workers_reserve() == WHR_OK) {
    *end = (late_end){{.run = end_late}, buffer};
    whr_workers_post(&end->job);
  } else {
    free(end);
  }
}

void whr_buffer_release(whr_buffer *buffer) {
  if (!whr_is(buffer, WHR_TAG_BUFFER) || !whr_refs_drop(&buffer->refs)) return;
  buffer->tag = WHR_TAG_DEAD;
  whr_access whole = {buffer, 0, buffer->size, WHR_ACCESS_READ, true};
  if (buffer->host.address && buffer->flags & WHR_BUFFER_WRITE_BACK)
    (void)whr_access_prepare(&whole, NULL, 0);
  // Device memory needs no wait, as the pools keep it until its commands have finished.
  if (!buffer->host.address || await_commands(buffer))
    destroy(buffer);
  else
    leave_to_worker(buffer);
}

__attribute__((noinline)) static whr_status find_address(whr_buffer *buffer, whr_queue *queue,
                                                         void **out_address) {
  WHR_CLEAR_OUT(out_address);
  WHR_CHECK_HANDLE(buffer, BUFFER);
  if (queue) WHR_CHECK_HANDLE(queue, QUEUE);
  if (!buffer->size) return WHR_OK;
  whr_replica *replica;
  whr_lock_take(&buffer->lock);
  whr_status status = whr_buffer_replica(buffer, queue, &replica);
  if (status == WHR_OK) *out_address = replica->address;
  if (status == WHR_OK && queue)
    atomic_store_explicit(&buffer->latest, replica, memory_order_release);
  whr_lock_drop(&buffer->lock);
  return status;
}

whr_status whr_buffer_get_address(whr_buffer *buffer, whr_queue *queue, void **out_address) {
  if (!whr_has_tag(buffer, WHR_TAG_BUFFER) || !whr_is(queue, WHR_TAG_QUEUE) || !out_address)
    return find_address(buffer, queue, out_address);
  const whr_replica *latest = atomic_load_explicit(&buffer->latest, memory_order_acquire);
  if (!latest || !whr_replica_serves(latest, queue))
    return find_address(buffer, queue, out_address);
  *out_address = latest->address;
  return WHR_OK;
}
