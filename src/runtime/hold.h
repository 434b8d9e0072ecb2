// Something that must outlive the commands that a queue had been given at some moment.
#ifndef WHR_RUNTIME_HOLD_H
#define WHR_RUNTIME_HOLD_H

#include <wherry/types.h>

/// An out-of-order queue is up to this many in-order streams.
enum { WHR_MAX_STREAMS = 4 };

typedef struct whr_hold whr_hold;

/// Runs under the queue's lock, and may free the hold.
typedef void (*whr_hold_end)(whr_queue *queue, whr_hold *hold);

struct whr_hold {
  uint64_t until[WHR_MAX_STREAMS]; ///< a position in each stream
  whr_hold_end end;
  whr_hold *prev, *next;
};

#endif
