// A mutex and a condition on futexes. Zeroed is ready, and neither needs destroying. They stand in
// for pthread's because they inline: taking and dropping one costs a launch 6 instructions.
#ifndef WHR_BASE_LOCK_H
#define WHR_BASE_LOCK_H

#include "base/error.h"

#include <stdatomic.h>

#define WHR_CACHE_LINE 64

/// The lowest bit says that it is held, so taking it is one instruction.
enum { WHR_LOCK_FREE = 0, WHR_LOCK_HELD = 1, WHR_LOCK_CONTENDED = 3 };

typedef struct whr_lock {
  atomic_uint state;
} whr_lock;

typedef struct whr_signal {
  atomic_uint serial;
  unsigned waiters; // guarded by the lock that waiters pass
} whr_signal;

WHR_COLD void whr_lock_sleep(whr_lock *lock);
WHR_COLD void whr_lock_wake(whr_lock *lock);

static inline bool whr_lock_try(whr_lock *lock) {
  return !(atomic_fetch_or_explicit(&lock->state, 1U, memory_order_acquire) & 1U);
}

static inline void whr_lock_take(whr_lock *lock) {
  if (!whr_lock_try(lock)) whr_lock_sleep(lock);
}

/// Touches no memory once the lock is free, so the next holder may free it.
static inline void whr_lock_drop(whr_lock *lock) {
  if (atomic_exchange_explicit(&lock->state, WHR_LOCK_FREE, memory_order_release) != WHR_LOCK_HELD)
    whr_lock_wake(lock);
}

/// Both need `lock` held. A wait can end early, so call it in a loop.
void whr_signal_wait(whr_signal *signal, whr_lock *lock);
void whr_signal_broadcast(whr_signal *signal);

#endif
