#include "wait.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <time.h>

enum {
  /// How long an unrelated command stays behind a gate once some thread needs it. The command in
  /// front might be spinning until then.
  PATIENCE_NS = 200 * 1000 * 1000,
  NS_PER_SECOND = 1000 * 1000 * 1000,
  /// Gates cost other threads their overlap, so after one this many waits do without.
  SHY_WAITS = 256,
  /// About 25 us in all, where a sleep and a wake take 60.
  POLLS = 64,
  PAUSES_PER_POLL = 8
};

// One for the process, as the driver has one pool of threads for all its contexts.
static struct {
  pthread_mutex_t lock; // guards the rest, and each stream's `busy`. The atomics are read without
  whr_plugin_stream *_Atomic busy; ///< a list
  const whr_plugin_stream *lent;   ///< whose event a thread waits for in the driver, or NULL
  _Atomic int64_t deadline;        ///< of the gates of the other streams; 0 if there are none
  unsigned shy_waits;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (int64_t)time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static whr_status waited(const char *call, cl_int code) {
  return code == CL_SUCCESS ? WHR_OK : ocl_fail_wait(call, code);
}

// ---- Busy streams and their gates. These need the lock.

static void open_gate(whr_plugin_stream *stream) {
  if (!stream->busy.gate) return;
  clSetUserEventStatus(stream->busy.gate, CL_COMPLETE);
  clReleaseEvent(stream->busy.gate);
  stream->busy.gate = NULL;
}

static void open_gates(const whr_plugin_stream *except) {
  for (whr_plugin_stream *stream = pool.busy; stream; stream = stream->busy.next)
    if (stream != except) open_gate(stream);
  atomic_store_explicit(&pool.deadline, 0, memory_order_relaxed);
}

static whr_status add_gate(whr_plugin_stream *stream) {
  cl_int code;
  stream->busy.gate = clCreateUserEvent(stream->context->handle, &code);
  if (code != CL_SUCCESS) return ocl_fail("clCreateUserEvent", code);
  code = clEnqueueBarrierWithWaitList(stream->queue, 1, &stream->busy.gate, NULL);
  if (code != CL_SUCCESS) {
    open_gate(stream);
    return ocl_fail_submit(stream->queue, "clEnqueueBarrierWithWaitList", code);
  }
  pool.shy_waits = SHY_WAITS;
  if (!pool.deadline) pool.deadline = now() + PATIENCE_NS;
  return WHR_OK;
}

static whr_status enlist(whr_plugin_stream *stream) {
  if (stream->busy.link) return WHR_OK;
  whr_status status = pool.lent ? add_gate(stream) : WHR_OK;
  if (status != WHR_OK) return status;
  whr_plugin_stream *next = pool.busy;
  atomic_store_explicit(&stream->busy.next, next, memory_order_relaxed);
  if (next) next->busy.link = &stream->busy.next;
  stream->busy.link = &pool.busy;
  atomic_store_explicit(&pool.busy, stream, memory_order_relaxed);
  return WHR_OK;
}

static void delist(whr_plugin_stream *stream) {
  if (!stream->busy.link) return;
  whr_plugin_stream *next = stream->busy.next;
  atomic_store_explicit(stream->busy.link, next, memory_order_relaxed);
  if (next) next->busy.link = stream->busy.link;
  stream->busy.link = NULL;
}

/// Takes the stream for idle, unless a command has begun since it had this tail.
static bool rest(whr_plugin_stream *stream, uintptr_t tail) {
  if (stream->busy.exposed || !atomic_compare_exchange_strong(&stream->tail, &tail, OCL_TAIL_IDLE))
    return false;
  delist(stream);
  return true;
}

/// A tail may be a destroyed event, whose address another stream's has now.
static bool rest_at(whr_plugin_stream *stream, cl_event event) {
  cl_command_queue queue = NULL;
  if (atomic_load_explicit(&stream->tail, memory_order_relaxed) == (uintptr_t)event)
    clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
  return queue == stream->queue && rest(stream, (uintptr_t)event);
}

// ---- Streams

whr_status ocl_stream_wake(whr_plugin_stream *stream) {
  pthread_mutex_lock(&pool.lock);
  whr_status status = enlist(stream);
  if (status != WHR_OK) stream->tail = OCL_TAIL_IDLE;
  pthread_mutex_unlock(&pool.lock);
  return status;
}

whr_status ocl_stream_expose(whr_plugin_stream *stream) {
  if (!stream->borrows_waiters) return WHR_OK;
  pthread_mutex_lock(&pool.lock);
  whr_status status = enlist(stream);
  if (status == WHR_OK) stream->busy.exposed = true;
  pthread_mutex_unlock(&pool.lock);
  return status;
}

static bool has_gates(void) { return atomic_load_explicit(&pool.deadline, memory_order_relaxed); }

static bool has_other_feeder(const whr_plugin_stream *stream) {
  uintptr_t feeder = atomic_load_explicit(&stream->feeder, memory_order_relaxed);
  return feeder && feeder != (uintptr_t)pthread_self();
}

whr_status ocl_stream_flush(whr_plugin_stream *stream) {
  uintptr_t feeder = has_other_feeder(stream) ? OCL_SEVERAL_FEEDERS : (uintptr_t)pthread_self();
  atomic_store_explicit(&stream->feeder, feeder, memory_order_relaxed);
  return waited("clFlush", clFlush(stream->queue));
}

static whr_status finish(const whr_plugin_stream *stream) {
  // clFinish is the quickest wait, but it returns only when the queue is empty, which another
  // thread can put off for ever.
  if (!has_other_feeder(stream) && !has_gates()) return waited("clFinish", clFinish(stream->queue));
  // Not `ocl_stream_mark`, as another thread may be in the middle of a command.
  cl_event mark;
  cl_int code = clEnqueueMarkerWithWaitList(stream->queue, 0, NULL, &mark);
  if (code != CL_SUCCESS)
    return ocl_fail_submit(stream->queue, "clEnqueueMarkerWithWaitList", code);
  whr_status status = waited("clFlush", clFlush(stream->queue));
  if (status == WHR_OK) status = ocl_event_wait((whr_plugin_event *)mark);
  clReleaseEvent(mark);
  return status;
}

whr_status ocl_stream_finish(whr_plugin_stream *stream) {
  if (!stream->borrows_waiters) return finish(stream);
  // If the tail is still this call's token afterwards, no command has come meanwhile.
  uintptr_t tail = stream->tail, token = (uintptr_t)&tail;
  bool placed = tail > OCL_TAIL_OPEN && atomic_compare_exchange_strong(&stream->tail, &tail, token);
  whr_status status = finish(stream);
  if (!placed) return status;
  pthread_mutex_lock(&pool.lock);
  if (status != WHR_OK || !rest(stream, token))
    atomic_compare_exchange_strong(&stream->tail, &token, OCL_TAIL_UNKNOWN);
  pthread_mutex_unlock(&pool.lock);
  return status;
}

void ocl_stream_drain(whr_plugin_stream *stream) {
  if (stream->borrows_waiters && has_gates()) (void)finish(stream);
  clFinish(stream->queue);
  if (!stream->borrows_waiters) return;
  pthread_mutex_lock(&pool.lock);
  open_gate(stream);
  delist(stream);
  pthread_mutex_unlock(&pool.lock);
}

// ---- Events

static whr_status read_state(cl_event event, bool *out_finished) {
  cl_int state;
  cl_int code =
      clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
  if (code != CL_SUCCESS) return ocl_fail_wait("clGetEventInfo", code);
  if (state < 0)
    return ocl_host->fail(WHR_ERROR_DEVICE_LOST, "clGetEventInfo says that a command ended with %s",
                          ocl_name(state).text);
  *out_finished = state == CL_COMPLETE;
  return WHR_OK;
}

static bool any_busy(void) { return atomic_load_explicit(&pool.busy, memory_order_relaxed); }

/// A stream that stays listed only makes waits slower, so this never queues for the lock.
static void note_finished(cl_event event) {
  if (!any_busy() || pthread_mutex_trylock(&pool.lock) != 0) return;
  whr_plugin_stream *stream = pool.busy;
  while (stream && !rest_at(stream, event)) stream = stream->busy.next;
  pthread_mutex_unlock(&pool.lock);
}

static void open_overdue_gates(void) {
  if (!has_gates()) return;
  pthread_mutex_lock(&pool.lock);
  if (pool.deadline && now() >= pool.deadline) open_gates(pool.lent);
  pthread_mutex_unlock(&pool.lock);
}

whr_status ocl_event_query(whr_plugin_event *event, bool *out_finished) {
  whr_status status = read_state((cl_event)event, out_finished);
  if (status != WHR_OK) return status;
  if (*out_finished)
    note_finished((cl_event)event);
  else
    open_overdue_gates();
  return WHR_OK;
}

static void CL_CALLBACK post(cl_event event, cl_int state, void *ended) {
  (void)event, (void)state;
  sem_post(ended);
}

static void await_post(sem_t *ended) {
  // A gate that is added from now on comes after the event.
  for (int64_t deadline; (deadline = pool.deadline); open_overdue_gates()) {
    const struct timespec until = {deadline / NS_PER_SECOND, deadline % NS_PER_SECOND};
    if (sem_clockwait(ended, CLOCK_MONOTONIC, &until) == 0) return;
  }
  while (sem_wait(ended) != 0 && errno == EINTR) continue;
}

static void pause_briefly(void) {
#ifdef __x86_64__
  for (int i = 0; i < PAUSES_PER_POLL; i++) __builtin_ia32_pause();
#endif
}

/// Waits outside the driver, where the thread cannot be handed a later command.
static whr_status sleep_on(cl_event event) {
  bool finished = false;
  whr_status status;
  for (int i = 0; i < POLLS; i++, pause_briefly()) {
    status = read_state(event, &finished);
    if (status != WHR_OK || finished) return status;
  }
  sem_t ended;
  sem_init(&ended, 0, 0);
  cl_int code = clSetEventCallback(event, CL_COMPLETE, post, &ended);
  if (code == CL_SUCCESS) await_post(&ended);
  sem_destroy(&ended);
  if (code != CL_SUCCESS) return ocl_fail("clSetEventCallback", code);
  // The callback may come just before the state changes, and a query must not then say "running".
  while ((status = read_state(event, &finished)) == WHR_OK && !finished) sched_yield();
  return status;
}

/// Whether the calling thread may wait in the driver. If so, `reclaim_thread` must follow.
static bool lend_thread(cl_event event) {
  if (!any_busy()) return false;
  pthread_mutex_lock(&pool.lock);
  whr_plugin_stream *stream = pool.busy;
  bool lent =
      !pool.shy_waits && !pool.lent && stream && !stream->busy.next && rest_at(stream, event);
  if (lent) pool.lent = stream;
  if (pool.shy_waits) pool.shy_waits--;
  pthread_mutex_unlock(&pool.lock);
  return lent;
}

static void reclaim_thread(void) {
  pthread_mutex_lock(&pool.lock);
  open_gates(NULL);
  pool.lent = NULL;
  pthread_mutex_unlock(&pool.lock);
}

whr_status ocl_event_wait(whr_plugin_event *event) {
  cl_event handle = (cl_event)event;
  bool lent = lend_thread(handle);
  if (!lent && ocl_event_borrows_waiters(handle)) {
    whr_status status = sleep_on(handle);
    if (status == WHR_OK) note_finished(handle);
    return status;
  }
  cl_int code = clWaitForEvents(1, &handle);
  if (lent) reclaim_thread();
  return waited("clWaitForEvents", code);
}
