// Queues, their streams and their events.
//
// A command is a position in a stream. Nothing is recorded for each one: what must outlive commands
// takes a hold on positions, and an event gets a driver event only when it needs one.
#ifndef WHR_RUNTIME_QUEUE_H
#define WHR_RUNTIME_QUEUE_H

#include "base/trace.h"
#include "base/workers.h"
#include "runtime/callbacks.h"
#include "runtime/context.h"
#include "runtime/hold.h"

#include <wherry/event.h>
#include <wherry/queue.h>

enum { WHR_FEW_INSTANCES = 16, WHR_KNOWN_WAITS = 8 };

/// A value of `flushed`. A mark takes no position, so it needs a flush that positions do not show.
#define WHR_UNFLUSHED_MARK UINT64_MAX

/// A flag of the runtime's own queues; see `whr_queue_get_side`.
#define WHR_QUEUE_SIDE ((uint64_t)1 << 7)
/// Another: its streams profile, for the program or for the trace.
#define WHR_QUEUE_TIMED ((uint64_t)1 << 6)

typedef struct whr_instance whr_instance;
typedef struct whr_parked whr_parked;
typedef struct whr_queue_error whr_queue_error;
typedef struct whr_timed whr_timed;

/// Which launches may skip the general path.
typedef enum whr_path { WHR_PATH_GENERAL, WHR_PATH_IN_ORDER, WHR_PATH_OUT_OF_ORDER } whr_path;

/// Guarded by its queue's lock.
typedef struct whr_stream {
  whr_plugin_stream *handle;
  uint64_t submitted; ///< the position of the last command; the first is 1
  whr_event *tail;    ///< the last command's event, while the user holds it
  unsigned budget;    ///< driver commands until the next checkpoint
  bool eager; ///< it profiles, or its last event was needed: the next asks the driver at once
  bool behind_barrier;
  uint64_t flushed;        ///< equal to `submitted` if the driver needs no flush
  uint64_t finished;       ///< every command up to here is known to have finished
  uint64_t host_write;     ///< the last unfinished copy to ordinary host memory, or 0
  whr_plugin_event *fence; ///< polled on behalf of holds, or NULL
  uint64_t fence_position;
  uint64_t id; ///< fixed, and never reused
  /// What it has been made to wait for in some other streams, by the low bits of their ids.
  struct whr_known_wait {
    uint64_t stream_id, position;
  } waits[WHR_KNOWN_WAITS];
  whr_timed *timed;          ///< commands that the trace has yet to get, oldest first
  uint64_t track, track_end; ///< there, and the end of its last slice
} whr_stream;

struct whr_queue {
  // Fixed.
  _Alignas(WHR_CACHE_LINE) whr_tag tag;
  whr_context *context;
  whr_device *device;
  uint64_t flags;
  __typeof__(((whr_plugin *)0)->stream_launch) launch; ///< the plugin's, a load nearer

  whr_lock lock; // guards all below but `refs` and the list, and the queue's events
  whr_path path;
  bool shared;                    ///< the program has stream 0's handle, and all commands go there
  bool imported;                  ///< the program made that handle; fixed
  bool released;                  ///< it has no user, and is destroyed once idle
  bool kept_by_events;            ///< one of `refs` is theirs; see `whr_queue_try_release`
  _Atomic(whr_graph *) recording; ///< may be read without the lock, to see that it is NULL
  whr_instance *instances;        ///< borrowed, by kernel id
  uint64_t hits;                  ///< on `instances`
  whr_stream streams[WHR_MAX_STREAMS];
  size_t stream_count;
  whr_plugin_event *barrier; ///< marks the last barrier on stream 0, for the other streams
  uint64_t barrier_position;
  whr_instance **recent; ///< most of `instances`, by the low bits of the id
  uint64_t recent_mask;
  whr_instance *few[WHR_FEW_INSTANCES]; ///< where `recent` begins
  whr_slab_view slabs;
  whr_hold *holds; ///< oldest first
  whr_hold memory_hold, last_hold;
  whr_event *spare_events;
  size_t spare_count, event_count; ///< the second includes the spares
  void *user_data;
  void (*dispose)(void *user_data);

  whr_parked *parked;         ///< oldest first
  whr_parked *parked_barrier; ///< the last of them that is a barrier, or NULL
  uint64_t parked_total;
  whr_signal unparked;
  whr_queue_error *errors; ///< of parked commands, oldest first
  size_t error_count;
  whr_status unkept_error; ///< one for which there was no room

  whr_refs refs; ///< handles and parked commands; together they hold the context

  // Guarded by the context's `queues_lock`.
  unsigned waiters; ///< threads in `whr_context_finish`, for which it must stay in the list
  whr_queue *prev, *next;
};

struct whr_event {
  _Alignas(WHR_CACHE_LINE) whr_tag tag;
  whr_refs refs;
  whr_queue *queue;

  // Guarded by the queue's lock. It is parked, or has a stream, or has ended on the host.
  whr_parked *parked;
  whr_job *waiters; ///< parked commands that follow it
  whr_failure failure;
  whr_stream *stream;
  uint64_t position;
  whr_plugin_event *handle; ///< once set, fixed until the event dies
  /// For the profile of a command that is several to the driver. Of a finished command without a
  /// `handle`, the mark that the program was given in its place.
  whr_plugin_event *first;
  bool needed;
  bool recorded; ///< into a graph; fixed
  union {
    whr_plugin_times task_times; ///< of a host task
    struct {
      uint64_t graph_id;
      size_t node;
    }; ///< of a recorded command
  };
  whr_event *next_spare;
  whr_timed *timed; ///< the trace needs `handle` and `first` too

  /// The step before it in a submission that is profiled, or the writer before a buffer's move. A
  /// reference, and fixed once that is submitted.
  whr_event *previous_step;
};

// ---- stream.c. These need the queue's lock.

/// Over the program's handle, unless `native` is NULL.
whr_status whr_stream_open(whr_queue *queue, const whr_native_desc *native);

/// Counts whatever the program has put on stream 0's handle as one command.
whr_status whr_stream_admit_native(whr_queue *queue);

/// Waits for the stream's commands, and frees all that it and its queue's holds keep.
void whr_streams_close(whr_queue *queue);

WHR_COLD void whr_stream_checkpoint(whr_queue *queue, whr_stream *stream);

/// Counts a command that the driver has taken.
static inline void whr_stream_advance(whr_queue *queue, whr_stream *stream) {
  stream->submitted++;
  if (--stream->budget == 0) whr_stream_checkpoint(queue, stream);
}

static inline bool whr_stream_is_idle(const whr_stream *stream) {
  return stream->finished == stream->submitted;
}

/// A driver event for all commands so far. It takes no position.
whr_status whr_stream_mark(whr_queue *queue, whr_stream *stream, whr_plugin_event **out_event);
whr_status whr_stream_flush(whr_queue *queue, whr_stream *stream);

/// Records that all commands up to `position` have finished, and ends the holds that allows.
void whr_stream_reached(whr_queue *queue, whr_stream *stream, uint64_t position);

/// Records that the last command writes to ordinary host memory.
void whr_stream_note_host_write(whr_queue *queue, whr_stream *stream);

/// A wait must not end while its command runs, since its caller goes on to free what that uses. So
/// after one has failed, this naps without the lock and says to try again. `*tries` starts at 0. A
/// driver that goes on refusing has lost its device, and `*status` then says so.
WHR_COLD bool whr_queue_insist(whr_queue *queue, whr_status *status, unsigned *tries);

/// Evaluates `wait` until it succeeds or the device is lost.
#define whr_insisting(queue, status, wait)                                                         \
  for (unsigned tries = 0;                                                                         \
       WHR_UNLIKELY(((status) = (wait)) != WHR_OK) && whr_queue_insist(queue, &(status), &tries);) \
  continue

/// These wait for all that the driver has been given, and drop the lock meanwhile.
whr_status whr_stream_finish(whr_queue *queue, whr_stream *stream);
whr_status whr_queue_finish(whr_queue *queue);

bool whr_queue_is_idle(const whr_queue *queue);

/// Calls `end` once every command so far has finished, parked ones included; maybe at once.
void whr_queue_hold(whr_queue *queue, whr_hold *hold, whr_hold_end end);

/// The same for the commands that the driver has been given.
void whr_queue_hold_issued(whr_queue *queue, whr_hold *hold);

/// Asks the driver, without waiting, whether holds can end.
void whr_queue_poll(whr_queue *queue);

/// The same for all commands so far, whether or not anything holds them.
whr_status whr_queue_poll_all(whr_queue *queue);

// ---- queue.c

/// `whr_queue_create`, over the program's handle unless `native` is NULL.
whr_status whr_queue_open(whr_context *context, const whr_queue_desc *desc,
                          const whr_native_desc *native, whr_queue **out_queue);

/// Needs the queue's lock.
static inline void whr_queue_choose_path(whr_queue *queue) {
  queue->path = queue->parked || queue->recording || queue->shared || whr_tracing ? WHR_PATH_GENERAL
                : queue->flags & WHR_QUEUE_OUT_OF_ORDER ? WHR_PATH_OUT_OF_ORDER
                                                        : WHR_PATH_IN_ORDER;
}

/// Gives up a reference, unless that would end the queue. Needs the lock. Events take none, which
/// spares each submit two atomic operations: those that outlive the last reference inherit it.
bool whr_queue_try_release(whr_queue *queue);

/// Keeps the thread's failure for `whr_queue_take_error`. Needs the queue's lock.
void whr_queue_keep_error(whr_queue *queue, whr_status status);

/// Detaches the user's data, and begins its disposal. Needs the lock.
void whr_queue_take_user_data(whr_queue *queue, whr_disposal *out_disposal);

/// A reference to the out-of-order queue that the runtime itself uses on `queue`'s context and
/// device. Its streams are dear, so it lasts as long as the context, which it holds only while
/// anyone has a reference. Needs no lock.
whr_status whr_queue_get_side(whr_queue *queue, whr_queue **out_side);

static inline bool whr_queue_is_timed(const whr_queue *queue) {
  return queue->flags & WHR_QUEUE_TIMED;
}

static inline bool whr_queue_is_side(const whr_queue *queue) {
  return queue->flags & WHR_QUEUE_SIDE;
}

/// True if only side queues keep the context. Needs no lock.
bool whr_context_is_abandoned(whr_context *context);

/// These two need the context's `queues_lock`, or the context to be dying.
void whr_queue_destroy(whr_queue *queue);

/// Polls every queue, and destroys the released ones that are idle.
void whr_queues_poll(whr_context *context);

// ---- event.c. These need the lock of the event's queue.

/// An event of no command yet. `whr_event_discard` undoes it.
whr_status whr_event_create(whr_queue *queue, whr_event **out_event);
void whr_event_discard(whr_event *event);

/// The same if the queue has a spare, for an event that is placed at once. Spares are kept clean
/// but for their place, so that this has little to write.
static inline whr_event *whr_event_take_spare(whr_queue *queue) {
  whr_event *event = queue->spare_events;
  queue->spare_events = event->next_spare;
  queue->spare_count--;
  event->tag = WHR_TAG_EVENT;
  atomic_store_explicit(&event->refs, 1, memory_order_relaxed);
  return event;
}

/// Makes it the event of the stream's last command.
static inline void whr_event_place(whr_event *event, whr_stream *stream) {
  event->stream = stream;
  event->position = stream->submitted;
  stream->tail = event;
}

static inline bool whr_event_is_finished(const whr_event *event) {
  return event->stream && event->position <= event->stream->finished;
}

/// Needs no lock if the caller has seen, under it, that the event is not parked.
static inline bool whr_event_has_failed(const whr_event *event) {
  return event->failure.status != WHR_OK;
}

/// Gives an unfinished event of a stream its driver event, if it has none yet.
static inline whr_status whr_event_materialize(whr_event *event) {
  // A late mark costs more than an event asked for with the command.
  event->needed = event->stream->eager = true;
  // Only a stream's last command can lack a driver event, so the mark covers no later one.
  return event->handle ? WHR_OK : whr_stream_mark(event->queue, event->stream, &event->handle);
}

/// Comes before each command. If the last one's event is still held, this is its last chance of a
/// mark of its own.
static inline whr_status whr_stream_close_tail(whr_stream *stream) {
  whr_event *tail = stream->tail;
  if (!tail) return WHR_OK;
  if (tail->position > stream->finished) WHR_TRY(whr_event_materialize(tail));
  stream->tail = NULL;
  return WHR_OK;
}

/// Materializes it and flushes, so that the host and other streams can wait for it.
whr_status whr_event_expose(whr_event *event);

void whr_events_free_spares(whr_queue *queue);

/// True if their queue alone makes `later`, which was submitted later, end after `earlier`. This
/// one takes the lock itself.
bool whr_event_follows(const whr_event *later, const whr_event *earlier);

#endif
