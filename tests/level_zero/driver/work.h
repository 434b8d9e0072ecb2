// What an append records, and how it is carried out.
#ifndef ZT_WORK_H
#define ZT_WORK_H

#include "device.h"
#include "opencl.h"

typedef enum zt_operation {
  ZT_MARK, // Only waits and signals.
  ZT_RESET,
  ZT_LAUNCH,
  ZT_COPY,
  ZT_FILL,
  ZT_WRITE_CLOCK,
  ZT_READ_STAMPS,
} zt_operation;

typedef struct zt_box {
  char *origin;
  size_t row_pitch, slice_pitch;
} zt_box;

/// Constant once appended. A regular list submits the same work many times.
typedef struct zt_work {
  zt_operation operation;
  bool after_all;   // It starts only once all that is before it has completed.
  bool writes_host; // It may write memory that the host can read.
  uint64_t recorded_at;
  struct zt_event *signal, **waits;
  uint32_t wait_count;
  zt_object **uses; // Must outlive it.
  size_t use_count;
  union {
    struct zt_event *reset;
    zt_launch launch;
    struct {
      zt_box to, from;
      size_t width, height, depth;
    } copy;
    struct {
      char *to, *pattern;
      size_t size, pattern_size;
    } fill;
    void *clock;
    struct {
      char **to; // For each of the first `count` uses, which are the events.
      uint32_t count;
    } stamps;
  };
  struct zt_work *prev, *next; // In a regular list.
} zt_work;

void zt_work_use(zt_work *work, zt_object *object);
void zt_work_free(zt_work *work);
/// Does the work, or queues it if it is a launch. Drops the lock.
cl_int zt_work_run(const zt_work *work);

#endif
