#include "base/lock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

static void futex(atomic_uint *word, int operation, unsigned value) {
  syscall(SYS_futex, word, operation, value, NULL, NULL, 0);
}

void whr_lock_sleep(whr_lock *lock) {
  while (atomic_exchange_explicit(&lock->state, WHR_LOCK_CONTENDED, memory_order_acquire) !=
         WHR_LOCK_FREE)
    futex(&lock->state, FUTEX_WAIT_PRIVATE, WHR_LOCK_CONTENDED);
}

void whr_lock_wake(whr_lock *lock) { futex(&lock->state, FUTEX_WAKE_PRIVATE, 1); }

void whr_signal_wait(whr_signal *signal, whr_lock *lock) {
  unsigned seen = atomic_load_explicit(&signal->serial, memory_order_relaxed);
  signal->waiters++;
  whr_lock_drop(lock);
  futex(&signal->serial, FUTEX_WAIT_PRIVATE, seen);
  whr_lock_take(lock);
  signal->waiters--;
}

void whr_signal_broadcast(whr_signal *signal) {
  if (!signal->waiters) return;
  atomic_fetch_add_explicit(&signal->serial, 1, memory_order_relaxed);
  futex(&signal->serial, FUTEX_WAKE_PRIVATE, INT_MAX);
}
