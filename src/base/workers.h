// The process's threads for work that may block. A job never waits for a free thread for long, so
// one that blocks starves no other. Idle threads end.
#ifndef WHR_BASE_WORKERS_H
#define WHR_BASE_WORKERS_H

#include <wherry/status.h>

#include <time.h>

typedef struct whr_job {
  void (*run)(struct whr_job *job);
  struct whr_job *prev, *next; ///< free for the owner's lists while the job is not posted
} whr_job;

/// Keeps a thread alive until the matching `whr_workers_unreserve`, so that posting cannot fail.
whr_status whr_workers_reserve(void);
void whr_workers_unreserve(void);

/// Needs a reservation. Any lock may be held.
void whr_workers_post(whr_job *job);

/// Waits until no job is left but the caller's own. False if `deadline` passes first.
bool whr_workers_await(const struct timespec *deadline);

/// Starts a detached thread, apart from the pool, that takes none of the program's signals. Gives
/// an error number, or 0.
int whr_thread_start(void *(*run)(void *), void *argument);

#endif
