// uthash and utlist, set up never to exit: after a failed add, the item's `hh.tbl` is NULL.
#ifndef WHR_BASE_HASH_H
#define WHR_BASE_HASH_H

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

/// Empties a table whose items each came from `malloc`, with a handle called `hh`.
#define WHR_HASH_FREE(head)                                                                        \
  do {                                                                                             \
    __typeof__(head) item_ = (head);                                                               \
    HASH_CLEAR(hh, head);                                                                          \
    for (__typeof__(head) next_; item_; item_ = next_) {                                           \
      next_ = item_->hh.next;                                                                      \
      free(item_);                                                                                 \
    }                                                                                              \
  } while (0)

#endif
