// Accesses to a buffer by the calling thread. Each has a gate, which later commands wait for.
#include "runtime/buffer.h"

#include "runtime/parking.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct whr_mapping {
  whr_buffer *buffer; ///< a reference
  whr_event *gate;
  pthread_t thread;

  // Under the buffer's lock.
  size_t holds;      ///< the user's, and one for each mapping whose heir it is
  whr_list heirs;    ///< later mappings of its thread, which took its place instead of waiting
  whr_status status; ///< for the gate
  struct whr_mapping *prev, *next;
};

// Bytes that are valid in one replica.
typedef struct piece {
  const whr_replica *replica;
  size_t offset, size;
} piece;

typedef struct piece_list {
  piece *items;
  size_t count;
} piece_list;

static whr_status find_pieces(const whr_access *access, piece_list *pieces) {
  whr_buffer *buffer = access->buffer;
  WHR_TRY(whr_access_prepare_in_place(access));
  pieces->items = calloc(buffer->segment_count, sizeof *pieces->items);
  if (!pieces->items) return whr_fail_no_memory();
  buffer->reads_in_place++;
  for (whr_span at = whr_access_span(access); at.first < at.end; at.first++) {
    const whr_replica *from = whr_segment_source(buffer, at.first);
    if (!from) continue;
    pieces->items[pieces->count++] =
        (piece){from, at.first->offset, whr_segment_size(buffer, at.first)};
  }
  return WHR_OK;
}

static whr_mapping *find_own(const whr_mapping *mapping, const whr_event *gate) {
  whr_mapping *other;
  DL_FOREACH (mapping->buffer->mappings, other)
    if (other->gate == gate) return pthread_equal(other->thread, mapping->thread) ? other : NULL;
  return NULL;
}

// A thread that waited for its own mapping would wait for ever, so those leave the list. A write
// erases them from the buffer's record, so its gate must stay shut for as long as theirs.
static whr_status pass_own(whr_mapping *mapping, const whr_access *access, whr_list *before,
                           size_t for_data) {
  for (size_t i = 0; i < before->count; i++) {
    whr_mapping *own = find_own(mapping, before->items[i]);
    if (!own) continue;
    if (own->status != WHR_OK && i < for_data)
      return whr_fail(own->status, "an earlier mapping of these bytes failed");
    before->items[i] = NULL;
    if (access->mode == WHR_ACCESS_READ) continue;
    WHR_TRY(whr_list_push(&own->heirs, mapping));
    mapping->holds++;
  }
  return WHR_OK;
}

// Likewise a host task may read what it has written so far. Any other wait that it cannot make must
// fail now, while the record still has the commands that the mapping would replace.
static whr_status pass_own_task(const whr_access *access, whr_list *before) {
  for (size_t i = 0; i < before->count; i++) {
    bool is_own = false;
    whr_status status =
        before->items[i] ? whr_parking_check_wait(before->items[i], &is_own) : WHR_OK;
    if (is_own && access->mode == WHR_ACCESS_READ)
      before->items[i] = NULL;
    else
      WHR_TRY(status);
  }
  return WHR_OK;
}

// Takes the mapping's place among the buffer's accesses, then waits for those before it. With
// `pieces` the bytes stay where they are.
static whr_status await_turn(whr_mapping *mapping, const whr_access *access, piece_list *pieces) {
  whr_buffer *buffer = access->buffer;
  void *storage[16];
  whr_list before = WHR_LIST_IN(storage);
  whr_lock_take(&buffer->lock);
  DL_PREPEND(buffer->mappings, mapping);
  whr_status status = pieces ? find_pieces(access, pieces) : whr_access_prepare(access, NULL, 1);
  if (status == WHR_OK) status = whr_access_gather(access, NULL, true, &before);
  size_t for_data = before.count;
  if (status == WHR_OK) status = whr_access_gather(access, NULL, false, &before);
  if (status == WHR_OK) status = pass_own(mapping, access, &before, for_data);
  if (status == WHR_OK) status = pass_own_task(access, &before);
  if (status != WHR_OK) before.count = 0;
  for (size_t i = 0; i < before.count; i++) whr_event_retain(before.items[i]);
  if (status == WHR_OK) whr_access_record(access, NULL, mapping->gate);
  whr_access_merge(access);
  whr_lock_drop(&buffer->lock);

  whr_failure failure = {0};
  whr_failure_keep(&failure, status);
  for (size_t i = 0; i < before.count; i++) {
    if (!before.items[i]) continue;
    whr_status waited = whr_event_wait(before.items[i]);
    if (i < for_data) whr_failure_keep(&failure, waited);
    whr_event_release(before.items[i]);
  }
  whr_list_free(&before);
  return whr_failure_take(&failure);
}

static void drop_hold(whr_mapping *mapping, whr_mapping **ended) {
  if (--mapping->holds) return;
  DL_DELETE(mapping->buffer->mappings, mapping);
  DL_APPEND(*ended, mapping);
}

static void end_mapping(whr_mapping *mapping, whr_status status) {
  whr_buffer *buffer = mapping->buffer;
  whr_mapping *ended = NULL, *each, *next;
  whr_lock_take(&buffer->lock);
  mapping->status = status;
  drop_hold(mapping, &ended);
  DL_FOREACH (ended, each)
    for (size_t i = 0; i < each->heirs.count; i++) drop_hold(each->heirs.items[i], &ended);
  whr_lock_drop(&buffer->lock);
  DL_FOREACH_SAFE (ended, each, next) {
    whr_gate_open(each->gate, each->status);
    whr_event_release(each->gate);
    whr_list_free(&each->heirs);
    free(each);
    whr_buffer_release(buffer);
  }
}

static whr_status begin_mapping(const whr_access *access, piece_list *pieces,
                                whr_mapping **out_mapping) {
  whr_mapping *mapping = malloc(sizeof *mapping);
  if (!mapping) return whr_fail_no_memory();
  *mapping = (whr_mapping){.buffer = access->buffer, .thread = pthread_self(), .holds = 1};
  whr_status status = whr_gate_create(&mapping->gate);
  if (status != WHR_OK) {
    free(mapping);
    return status;
  }
  whr_buffer_retain(mapping->buffer);
  status = await_turn(mapping, access, pieces);
  if (status == WHR_OK)
    *out_mapping = mapping;
  else // The gate may now stand for a failed writer, so it must fail too.
    end_mapping(mapping, status);
  return status;
}

static bool needs_move(const whr_access *access) {
  whr_buffer *buffer = access->buffer;
  bool needs = false;
  whr_lock_take(&buffer->lock);
  for (whr_span at = whr_access_span(access); at.first < at.end && !needs; at.first++) {
    const whr_list *valid = &at.first->valid;
    const whr_event *arrival =
        whr_list_has(valid, &buffer->host) ? whr_segment_arrival(at.first, &buffer->host) : NULL;
    needs = arrival ? whr_queue_is_side(arrival->queue)
                    : valid->count && !whr_list_has(valid, &buffer->host);
  }
  whr_lock_drop(&buffer->lock);
  return needs;
}

// A write that fails spoils its bytes, so they are fetched by a read, which does not.
static whr_status fetch_for_write(whr_access access) {
  if (access.mode != WHR_ACCESS_WRITE || !needs_move(&access)) return WHR_OK;
  whr_mapping *mapping;
  access.mode = WHR_ACCESS_READ;
  WHR_TRY(begin_mapping(&access, NULL, &mapping));
  end_mapping(mapping, WHR_OK);
  return WHR_OK;
}

whr_status whr_buffer_map(const whr_access *access, void **out_address, whr_mapping **out_mapping) {
  WHR_CLEAR_OUT(out_mapping);
  WHR_CLEAR_OUT(out_address);
  WHR_CHECK_PROCESS();
  WHR_CHECK_POINTER(access);
  WHR_TRY(whr_access_check(access));
  if (atomic_load(&access->buffer->recordings))
    return whr_fail(WHR_ERROR_RECORDING, "cannot map the buffer: a graph that is being recorded "
                                         "uses it, and those commands have not run");
  whr_access on_host = *access;
  on_host.on_host = true;
  void *base;
  WHR_TRY(whr_buffer_get_address(access->buffer, NULL, &base));
  whr_status status = fetch_for_write(on_host);
  if (status == WHR_OK) status = begin_mapping(&on_host, NULL, out_mapping);
  if (status != WHR_OK) return whr_fail_in(status, "cannot map the buffer");
  *out_address = base ? (char *)base + access->offset : NULL;
  return WHR_OK;
}

void whr_buffer_unmap(whr_mapping *mapping) {
  if (mapping && !whr_forked) end_mapping(mapping, WHR_OK);
}

static whr_status read_piece(const piece *from, char *to) {
  const char *source = from->replica->address + from->offset;
  if (!from->replica->mover) {
    if (to != source) memmove(to, source, from->size);
    return WHR_OK;
  }
  whr_event *copied;
  WHR_TRY(whr_queue_copy(from->replica->mover, to, source, from->size, 0, NULL, &copied));
  whr_status status = whr_event_wait(copied);
  whr_event_release(copied);
  return status;
}

whr_status whr_buffer_read(whr_buffer *buffer, size_t offset, size_t size, void *destination) {
  WHR_CHECK_PROCESS();
  whr_access access = {buffer, offset, size, WHR_ACCESS_READ, true};
  WHR_TRY(whr_access_check(&access));
  if (!size) return WHR_OK;
  WHR_CHECK_POINTER(destination);
  piece_list pieces = {0};
  whr_mapping *mapping = NULL;
  whr_status status = begin_mapping(&access, &pieces, &mapping);
  for (size_t i = 0; status == WHR_OK && i < pieces.count; i++)
    status = read_piece(&pieces.items[i], (char *)destination + (pieces.items[i].offset - offset));
  whr_lock_take(&buffer->lock);
  buffer->reads_in_place -= pieces.items != NULL;
  whr_lock_drop(&buffer->lock);
  whr_buffer_unmap(mapping);
  free(pieces.items);
  return status == WHR_OK ? WHR_OK : whr_fail_in(status, "cannot read the buffer");
}
