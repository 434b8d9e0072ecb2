// Making a buffer's replicas, and giving up those of contexts that the program has dropped.
#include "runtime/buffer.h"

#include <stdlib.h>

static void vacate(whr_replica *replica) {
  if (!replica->mover) return;
  whr_memory_free(replica->mover->context, replica->address);
  whr_queue_release(replica->mover);
  replica->mover = NULL;
}

void whr_buffer_free_replicas(whr_buffer *buffer) {
  whr_replica *replica, *next;
  LL_FOREACH_SAFE (buffer->host.next, replica, next) {
    vacate(replica);
    free(replica);
  }
  if (buffer->owns_host) free(buffer->host.address);
}

// Events keep their contexts too. A failed writer stays, as its bytes are spoiled.
static void forget_ended_events(whr_segment *segment) {
  whr_segment_forget_ended_readers(segment);
  if (segment->writer) whr_segment_forget_finished_writer(segment);
  whr_segment_undo_failed_moves(segment);
}

// True if every byte of the replica is safe on the host. If not, that is begun.
static bool evacuate(whr_buffer *buffer, const whr_replica *replica) {
  bool is_safe = true;
  for (whr_segment *at = buffer->segments; at < buffer->segments + buffer->segment_count; at++) {
    if (!whr_list_has(&at->valid, replica)) continue;
    whr_replica *host;
    is_safe &= whr_buffer_replica(buffer, NULL, &host) == WHR_OK &&
               whr_segment_make_valid(buffer, at, host) == WHR_OK && !at->writer;
  }
  return is_safe;
}

static void retire_if_abandoned(whr_buffer *buffer, whr_replica *replica) {
  whr_context *context = replica->mover->context;
  if (!whr_context_is_abandoned(context) || !evacuate(buffer, replica)) return;
  // Importing the driver's handle can revive the context, and its new user takes no lock to look.
  atomic_store(&replica->context, NULL);
  if (!whr_context_is_abandoned(context)) {
    atomic_store(&replica->context, context);
    return;
  }
  for (whr_segment *at = buffer->segments; at < buffer->segments + buffer->segment_count; at++) {
    size_t kept = 0;
    for (size_t i = 0; i < at->valid.count; i++)
      if (at->valid.items[i] != replica) at->valid.items[kept++] = at->valid.items[i];
    at->valid.count = kept;
  }
  vacate(replica);
}

// Else a buffer that lasts would keep every context that has ever used it.
static void retire_abandoned(whr_buffer *buffer, const whr_context *newcomer) {
  bool has_other = false;
  whr_replica *replica;
  LL_FOREACH (buffer->host.next, replica)
    has_other |= replica->mover && replica->mover->context != newcomer;
  if (!has_other || buffer->reads_in_place) return;
  for (size_t i = 0; i < buffer->segment_count; i++) forget_ended_events(&buffer->segments[i]);
  LL_FOREACH (buffer->host.next, replica)
    if (replica->mover) retire_if_abandoned(buffer, replica);
}

static whr_status add_device_replica(whr_buffer *buffer, whr_queue *queue,
                                     whr_replica **out_replica) {
  retire_abandoned(buffer, queue->context);
  whr_replica *replica;
  LL_SEARCH_SCALAR(buffer->host.next, replica, mover, NULL);
  if (!replica) {
    replica = calloc(1, sizeof *replica);
    if (!replica) return whr_fail_no_memory();
    LL_PREPEND(buffer->host.next, replica);
  }
  whr_queue *mover = NULL;
  void *address = NULL;
  whr_status status = whr_queue_get_side(queue, &mover);
  if (status == WHR_OK)
    status = whr_memory_alloc(queue->context, queue->device, WHR_MEMORY_DEVICE, buffer->size,
                              buffer->alignment, &address);
  if (status != WHR_OK) {
    whr_queue_release(mover);
    return status;
  }
  replica->mover = mover;
  replica->address = address;
  replica->device = queue->device;
  atomic_store(&replica->context, queue->context);
  *out_replica = replica;
  return WHR_OK;
}

whr_status whr_buffer_replica(whr_buffer *buffer, whr_queue *queue, whr_replica **out_replica) {
  if (queue) {
    for (*out_replica = buffer->host.next; *out_replica; *out_replica = (*out_replica)->next)
      if (whr_replica_serves(*out_replica, queue)) return WHR_OK;
    return add_device_replica(buffer, queue, out_replica);
  }
  if (!buffer->host.address) {
    void *address;
    if (posix_memalign(&address, buffer->alignment, buffer->size) != 0)
      return whr_fail(WHR_ERROR_OUT_OF_HOST_MEMORY,
                      "the host has no memory for a buffer of %zu bytes", buffer->size);
    buffer->host.address = address;
    buffer->owns_host = true;
  }
  *out_replica = &buffer->host;
  return WHR_OK;
}
