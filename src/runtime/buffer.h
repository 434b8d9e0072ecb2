// Buffers: their copies, and for each range of bytes who has used it and where it is valid.
#ifndef WHR_RUNTIME_BUFFER_H
#define WHR_RUNTIME_BUFFER_H

#include "base/list.h"
#include "runtime/queue.h"

#include <wherry/buffer.h>

/// All of a buffer's bytes, in one place. It lasts as long as the buffer, and is fixed for as long
/// as the program has its context. After that it may be vacated, and then serve another.
typedef struct whr_replica {
  /// NULL on the host, and if it is vacant. Set last, so that it can be read without the lock.
  whr_context *_Atomic context;
  whr_device *device;
  whr_queue *mover; ///< the side queue of those two, a reference; or NULL
  char *address;
  struct whr_replica *next;
} whr_replica;

static inline bool whr_replica_serves(const whr_replica *replica, const whr_queue *queue) {
  return atomic_load(&replica->context) == queue->context && replica->device == queue->device;
}

/// Bytes that have had the same accesses. It ends where the next begins.
typedef struct whr_segment {
  size_t offset;
  whr_event *writer; ///< the last write or move, a reference; or NULL
  whr_list readers;  ///< events since then, references
  whr_list valid;    ///< replicas, in the order of their moves; none while uninitialized
} whr_segment;

struct whr_buffer {
  whr_tag tag;
  whr_refs refs;
  size_t size, alignment;
  uint64_t flags;
  bool owns_host;
  whr_replica *_Atomic latest; ///< the device's whose address was last asked for, or NULL
  atomic_size_t recordings;    ///< under way that have used it

  whr_lock lock;    // guards all below. Buffers are locked by address, before any other lock
  whr_replica host; ///< heads the list; its address is NULL until one is needed
  size_t segment_count, segment_capacity;
  whr_segment *segments;
  whr_mapping *mappings; ///< those that commands still wait for, the newest first
  size_t reads_in_place; ///< under way; they use replicas without the lock
};

/// Checks the handle, range and mode.
whr_status whr_access_check(const whr_access *access);

/// The rest need the buffer's lock. This one finds or allocates the replica for `queue`, or the
/// host's if that is NULL.
whr_status whr_buffer_replica(whr_buffer *buffer, whr_queue *queue, whr_replica **out_replica);

void whr_buffer_free_replicas(whr_buffer *buffer);

// An access goes through three stages. Those of one command all end each stage before the next.

/// Starts moving its bytes to `queue`'s replica. `uses` is how many accesses the command has.
whr_status whr_access_prepare(const whr_access *access, whr_queue *queue, size_t uses);

/// The same for a read that takes the bytes from wherever they are, and so moves nothing.
whr_status whr_access_prepare_in_place(const whr_access *access);

/// Adds, without references, the events whose data it needs, or else those that it only follows.
whr_status whr_access_gather(const whr_access *access, const whr_queue *queue, bool for_data,
                             whr_list *events);

/// Cannot fail. A command's reads are recorded before its writes.
void whr_access_record(const whr_access *access, whr_queue *queue, whr_event *event);

/// The segments that an access touches.
typedef struct whr_span {
  whr_segment *first, *end;
} whr_span;
whr_span whr_access_span(const whr_access *access);

static inline size_t whr_segment_size(const whr_buffer *buffer, const whr_segment *segment) {
  bool is_last = segment + 1 == buffer->segments + buffer->segment_count;
  return (is_last ? buffer->size : segment[1].offset) - segment->offset;
}

/// Joins the segments in and beside it that one write has made alike.
void whr_access_merge(const whr_access *access);

void whr_segment_free(whr_segment *segment);

/// These two ask the driver, without waiting. The second gives the writer's failure.
void whr_segment_forget_ended_readers(whr_segment *segment);
whr_status whr_segment_forget_finished_writer(whr_segment *segment);

/// Starts the moves that bring its bytes to `target`, if they are initialized.
whr_status whr_segment_make_valid(whr_buffer *buffer, whr_segment *segment, whr_replica *target);
void whr_segment_undo_failed_moves(whr_segment *segment);

/// The best of its valid replicas to copy to the host from, or NULL.
whr_replica *whr_segment_source(whr_buffer *buffer, const whr_segment *segment);

/// The write or move that fills a valid replica, or NULL if that has finished.
whr_event *whr_segment_arrival(const whr_segment *segment, const whr_replica *replica);

static inline void whr_segment_release_readers(whr_segment *segment) {
  while (segment->readers.count)
    whr_event_release(segment->readers.items[--segment->readers.count]);
}

/// These two need room in the segment's lists.
void whr_segment_record_read(whr_segment *segment, whr_event *event);

static inline void whr_segment_record_write(whr_segment *segment, whr_replica *replica,
                                            whr_event *event) {
  whr_refs_add(&event->refs);
  whr_event_release(segment->writer);
  segment->writer = event;
  whr_segment_release_readers(segment);
  segment->valid.items[0] = replica;
  segment->valid.count = 1;
}

#endif
