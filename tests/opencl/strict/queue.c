// Queues: which commands have been flushed, and which the program has seen finish.
#include "strict.h"

#include <utlist.h>

/// A command's place. It names its queue by serial, as it may outlive the record.
typedef struct point {
  uint64_t queue, position;
} point;

typedef struct touch {
  allocation *memory;
  bool used;
  struct touch *next;
} touch;

typedef struct queue {
  uint64_t serial;
  uint64_t submitted, flushed; ///< positions; the first command has 1
  command *unfinished;
  bool released; ///< the record lives on for `unfinished`
  struct queue *prev, *next;
} queue;

struct command {
  queue *owner; ///< NULL if the queue was not live
  uint64_t position;
  touch *touches;
  bool reaches_device_memory;
  void *staging;
  command *prev, *next;
  cl_uint wait_count;
  point waits[];
};

static queue *queues;
static uint64_t last_serial;

static queue *queue_by_serial(uint64_t serial) {
  queue *found;
  DL_SEARCH_SCALAR(queues, found, serial, serial);
  return found;
}

static queue *queue_by_handle(cl_command_queue handle) {
  const object *record = object_find(OBJECT_QUEUE, handle);
  return record ? record->state : NULL;
}

static point point_of(cl_event event) {
  strict_lock();
  const object *record = object_find(OBJECT_EVENT, event);
  point place = record ? *(const point *)record->state : (point){0};
  strict_unlock();
  return place;
}

static void forget_if_idle(queue *line) {
  if (!line->released || line->unfinished) return;
  DL_DELETE(queues, line);
  free(line);
}

static void discard(command *work) {
  touch *entry, *next;
  LL_FOREACH_SAFE (work->touches, entry, next) {
    allocation_leave(entry->memory, entry->used);
    free(entry);
  }
  if (work->reaches_device_memory) device_memory_leave();
  free(work->staging);
  free(work);
}

/// The program now knows that `place` has finished, and so has all that it waited for.
static void see_finished(point place) {
  strict_lock();
  for (queue *line; (line = queue_by_serial(place.queue));) {
    command *work = line->unfinished;
    if (!work || work->position > place.position) break;
    DL_DELETE(line->unfinished, work);
    if (line->flushed < work->position) line->flushed = work->position;
    forget_if_idle(line);
    for (cl_uint i = 0; i < work->wait_count; i++) see_finished(work->waits[i]);
    discard(work);
  }
  strict_unlock();
}

static void require_flushed(point place, const char *action) {
  strict_lock();
  const queue *line = queue_by_serial(place.queue);
  if (line && line->flushed < place.position)
    violation("%s an event whose queue has had no clFlush since", action);
  strict_unlock();
}

command *command_begin(cl_command_queue handle, cl_uint wait_count, const cl_event *waits) {
  command *work = strict_alloc(sizeof *work + wait_count * sizeof *work->waits);
  strict_lock();
  work->owner = queue_by_handle(handle);
  work->wait_count = wait_count;
  for (cl_uint i = 0; i < wait_count; i++) {
    work->waits[i] = point_of(waits[i]);
    if (work->owner && work->waits[i].queue != work->owner->serial)
      require_flushed(work->waits[i], "another queue waits for");
  }
  return work;
}

void command_touch(command *work, allocation *memory, bool used) {
  if (!memory) return;
  touch *entry = strict_alloc(sizeof *entry);
  *entry = (touch){memory, used, work->touches};
  work->touches = entry;
  allocation_enter(memory, used);
}

void command_reach_device_memory(command *work) {
  work->reaches_device_memory = true;
  device_memory_enter();
}

cl_int command_end(command *work, cl_int code, const cl_event *event) {
  queue *line = work->owner;
  if (code == CL_SUCCESS && line) {
    work->position = ++line->submitted;
    DL_APPEND(line->unfinished, work);
    if (event) {
      point *place = strict_alloc(sizeof *place);
      *place = (point){line->serial, work->position};
      object_add(OBJECT_EVENT, *event, place, free);
    }
  } else {
    discard(work);
  }
  strict_unlock();
  return code;
}

static void drop_queue(void *state) {
  queue *line = state;
  line->released = true;
  line->flushed = line->submitted;
  forget_if_idle(line);
}

static cl_command_queue CL_API_CALL create_queue(cl_context context, cl_device_id device,
                                                 const cl_queue_properties *properties,
                                                 cl_int *code) {
  cl_command_queue handle =
      driver.clCreateCommandQueueWithProperties(context, device, properties, code);
  if (!handle) return NULL;
  queue *line = strict_alloc(sizeof *line);
  strict_lock();
  line->serial = ++last_serial;
  DL_APPEND(queues, line);
  object_add(OBJECT_QUEUE, handle, line, drop_queue);
  strict_unlock();
  return handle;
}

/// It stands for the only command of a queue that is not there.
static cl_event CL_API_CALL create_user_event(cl_context context, cl_int *code) {
  cl_event handle = driver.clCreateUserEvent(context, code);
  if (!handle) return NULL;
  point *place = strict_alloc(sizeof *place);
  strict_lock();
  *place = (point){++last_serial, 1};
  object_add(OBJECT_EVENT, handle, place, free);
  strict_unlock();
  return handle;
}

/// Gives the last command so far.
static point note_flush(cl_command_queue handle) {
  point last = {0};
  strict_lock();
  queue *line = queue_by_handle(handle);
  if (line) {
    line->flushed = line->submitted;
    last = (point){line->serial, line->submitted};
  }
  strict_unlock();
  return last;
}

static cl_int CL_API_CALL flush(cl_command_queue handle) {
  return note_flush(handle).queue ? driver.clFlush(handle) : CL_INVALID_COMMAND_QUEUE;
}

static cl_int CL_API_CALL finish(cl_command_queue handle) {
  point last = note_flush(handle);
  if (!last.queue) return CL_INVALID_COMMAND_QUEUE;
  cl_int code = driver.clFinish(handle);
  see_finished(last);
  return code;
}

static cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event *events) {
  for (cl_uint i = 0; i < count; i++)
    if (!point_of(events[i]).queue) return CL_INVALID_EVENT;
  cl_int code = driver.clWaitForEvents(count, events);
  for (cl_uint i = 0; i < count; i++) see_finished(point_of(events[i]));
  return code;
}

static cl_int CL_API_CALL get_event_info(cl_event event, cl_event_info parameter, size_t capacity,
                                         void *out_value, size_t *out_size) {
  point place = point_of(event);
  if (!place.queue) return CL_INVALID_EVENT;
  cl_int code = driver.clGetEventInfo(event, parameter, capacity, out_value, out_size);
  if (code == CL_SUCCESS && parameter == CL_EVENT_COMMAND_EXECUTION_STATUS && out_value) {
    require_flushed(place, "the host polls");
    if (*(const cl_int *)out_value <= CL_COMPLETE) see_finished(place);
  }
  return code;
}

static cl_int CL_API_CALL enqueue_marker(cl_command_queue handle, cl_uint wait_count,
                                         const cl_event *waits, cl_event *event) {
  command *work = command_begin(handle, wait_count, waits);
  return command_end(work, driver.clEnqueueMarkerWithWaitList(handle, wait_count, waits, event),
                     event);
}

static cl_int CL_API_CALL enqueue_barrier(cl_command_queue handle, cl_uint wait_count,
                                          const cl_event *waits, cl_event *event) {
  command *work = command_begin(handle, wait_count, waits);
  return command_end(work, driver.clEnqueueBarrierWithWaitList(handle, wait_count, waits, event),
                     event);
}

/// False for ordinary host memory.
static bool touch_span(command *work, const char *start, size_t size) {
  allocation *memory = allocation_at(start);
  if (!memory || start == memory->start + memory->size) return false;
  if (size > memory->size - (size_t)(start - memory->start))
    violation("a copy or fill of %zu bytes at %p runs past its allocation", size, (void *)start);
  command_touch(work, memory, true);
  return true;
}

// USM and SVM have the same two calls.
#define COPY_PARAMETERS                                                                            \
  cl_command_queue handle, cl_bool blocking, void *to, const void *from, size_t size,              \
      cl_uint wait_count, const cl_event *waits, cl_event *event
#define FILL_PARAMETERS                                                                            \
  cl_command_queue handle, void *to, const void *pattern, size_t pattern_size, size_t size,        \
      cl_uint wait_count, const cl_event *waits, cl_event *event

static cl_int copy(clEnqueueMemcpyINTEL_fn call, COPY_PARAMETERS) {
  command *work = command_begin(handle, wait_count, waits);
  touch_span(work, to, size);
  if (!touch_span(work, from, size) && strict_personality == PERSONALITY_DISCRETE)
    from = work->staging = memcpy(strict_alloc(size), from, size);
  cl_int code =
      command_end(work, call(handle, CL_FALSE, to, from, size, wait_count, waits, event), event);
  return blocking && code == CL_SUCCESS ? finish(handle) : code;
}

static cl_int fill(clEnqueueMemFillINTEL_fn call, FILL_PARAMETERS) {
  command *work = command_begin(handle, wait_count, waits);
  touch_span(work, to, size);
  return command_end(work, call(handle, to, pattern, pattern_size, size, wait_count, waits, event),
                     event);
}

static cl_int CL_API_CALL copy_svm(COPY_PARAMETERS) {
  return copy(driver.clEnqueueSVMMemcpy, handle, blocking, to, from, size, wait_count, waits,
              event);
}

static cl_int CL_API_CALL copy_usm(COPY_PARAMETERS) {
  return copy(driver_usm.clEnqueueMemcpyINTEL, handle, blocking, to, from, size, wait_count, waits,
              event);
}

static cl_int CL_API_CALL fill_svm(FILL_PARAMETERS) {
  return fill(driver.clEnqueueSVMMemFill, handle, to, pattern, pattern_size, size, wait_count,
              waits, event);
}

static cl_int CL_API_CALL fill_usm(FILL_PARAMETERS) {
  return fill(driver_usm.clEnqueueMemFillINTEL, handle, to, pattern, pattern_size, size, wait_count,
              waits, event);
}

void wrap_queues(cl_icd_dispatch *table) {
  table->clCreateCommandQueueWithProperties = create_queue;
  table->clCreateUserEvent = create_user_event;
  table->clFlush = flush;
  table->clFinish = finish;
  table->clWaitForEvents = wait_for_events;
  table->clGetEventInfo = get_event_info;
  table->clEnqueueMarkerWithWaitList = enqueue_marker;
  table->clEnqueueBarrierWithWaitList = enqueue_barrier;
  table->clEnqueueSVMMemcpy = copy_svm;
  table->clEnqueueSVMMemFill = fill_svm;
  strict_usm.clEnqueueMemcpyINTEL = copy_usm;
  strict_usm.clEnqueueMemFillINTEL = fill_usm;
}
