// The users' `dispose` functions, which the runtime calls at a time of its own choosing, and so
// might call after their library has been closed.
#ifndef WHR_RUNTIME_CALLBACKS_H
#define WHR_RUNTIME_CALLBACKS_H

#include <pthread.h>
#include <stdint.h>

/// A call that this thread is about to make.
typedef struct whr_disposal {
  void (*dispose)(void *data); ///< may be NULL
  void *data;
  uint64_t serial;
  pthread_t thread;
  struct whr_disposal *prev, *next; // guarded by a lock under which no other is taken
} whr_disposal;

/// From now on no library with kernels is unmapped. The caller may hold any lock.
void whr_disposal_begin(whr_disposal *disposal, void (*dispose)(void *data), void *data);

/// Makes the call. The caller holds no lock.
void whr_disposal_finish(whr_disposal *disposal);

/// Stands for calls that a thread of the runtime has yet to begin, to functions from `low` to
/// `high`. A library that has one of those is not unmapped before `whr_deferral_end`.
typedef struct whr_deferral {
  uintptr_t low, high;
  struct whr_deferral *prev, *next; // guarded likewise
} whr_deferral;

void whr_deferral_begin(whr_deferral *deferral);
void whr_deferral_end(whr_deferral *deferral);

/// For code between these addresses that is about to go: waits for its host tasks and deferrals,
/// disposes of the queues' user data that needs it, and waits for the disposals that other threads
/// have begun.
void whr_callbacks_close(uintptr_t start, uintptr_t end);

#endif
