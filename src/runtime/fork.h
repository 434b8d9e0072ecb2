// A child that is forked once the drivers are loaded has none of their threads, and may have any of
// our locks held for ever. So it is refused before it takes one.
#ifndef WHR_RUNTIME_FORK_H
#define WHR_RUNTIME_FORK_H

#include "base/lock.h"

/// True in such a child. It is written while the process has one thread.
extern __attribute__((visibility("hidden"))) bool whr_forked;

WHR_COLD void whr_fork_explain(void);

#define WHR_CHECK_PROCESS()                                                                        \
  do {                                                                                             \
    if (WHR_UNLIKELY(whr_forked)) {                                                                \
      whr_fork_explain();                                                                          \
      return WHR_ERROR_FORKED;                                                                     \
    }                                                                                              \
  } while (0)

/// From now on every child is refused.
void whr_fork_note_use(void);

/// With `whr_units_lock`, the process-wide locks of calls that need no device. Until the first use
/// a fork waits for them, so that the child finds them free.
extern whr_lock whr_images_lock, whr_callbacks_lock, *const whr_gates_lock;

#endif
